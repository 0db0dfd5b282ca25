"""Putting a conclusion on the pull request. A failure here is a warning, and never changes the verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from stageblame.jobs.options import Options
from stageblame.redaction import redact
from stageblame.report.text import clipped
from stageblame_bot.acceptance import Acceptance, standing_acceptance
from stageblame_bot.api import JOB_LOGIN, ApiError, PullRequestApi, patiently
from stageblame_bot.gate import Conclusion, from_acceptance
from stageblame_bot.guilty_lines import GuiltyLines, suggest_restoring
from stageblame_bot.runner import Annotation
from stageblame_bot.settings import Inputs, Job
from stageblame_bot.sticky import Record, compose, find_stickies

T = TypeVar("T")

_STATES = ("success", "failure", "error")  # by exit code


class Outdated(Exception):
    """A later push or run speaks for the pull request now."""


@dataclass(frozen=True)
class Conversation:
    """One job's dealings with one pull request."""

    api: PullRequestApi
    inputs: Inputs
    job: Job
    annotations: list[Annotation]

    def acceptance(self, options: Options) -> Acceptance | None:
        def look() -> Acceptance | None:
            comments = self.api.comments()
            sticky = find_stickies(self.api, comments).get(self.inputs.label)
            return standing_acceptance(self.api, comments, sticky, options)

        return self._attempt("look for an acceptance", "pull-requests: read", look)

    def post(
        self, conclusion: Conclusion, head: str, options: Options, guilty: Sequence[GuiltyLines]
    ) -> Conclusion:
        """Returns the conclusion that stands, since an acceptance can arrive while the check runs."""
        if self.inputs.comment:
            try:
                comment = partial(self._comment, conclusion, head, options)
                conclusion = self._attempt("post the comment", "pull-requests: write", comment) or conclusion
            except Outdated:
                print("A later push or run has taken over this pull request, so nothing was posted.")
                return conclusion
        self._attempt("set the commit status", "statuses: write", partial(self._status, conclusion, head))
        if guilty and self.inputs.comment and not conclusion.acceptance:
            suggest = partial(suggest_restoring, self.api, head, guilty)
            self._attempt("comment on the guilty lines", "pull-requests: write", suggest)
        return conclusion

    def _comment(self, conclusion: Conclusion, head: str, options: Options) -> Conclusion:
        run = (self.job.run_id, self.job.run_attempt)
        if self.api.has_moved_from(head):
            raise Outdated
        comments = self.api.comments()
        sticky = find_stickies(self.api, comments).get(self.inputs.label)
        if sticky and sticky.record.run > run:
            raise Outdated
        if conclusion.edits and (late := standing_acceptance(self.api, comments, sticky, options)):
            conclusion = from_acceptance(late)

        if accepted := conclusion.acceptance:
            record = accepted.sticky.record.model_copy(update={"run": run, "head": head})
            body = compose(record, accepted.sticky.report, accepted.banner())
        else:
            record = Record(
                label=self.inputs.label,
                run=run,
                head=head,
                verdict=conclusion.verdict,
                blamed=conclusion.blamed,
                changed=conclusion.changed,
                edits=conclusion.edits,
                last_comment=max((comment.id for comment in comments), default=0),
            )
            if sticky and (sticky.record.verdict, sticky.record.edits) == (record.verdict, record.edits):
                # The same result again, so a command whose job is still starting up answers it too.
                record = record.model_copy(update={"last_comment": sticky.record.last_comment})
            body = compose(record, conclusion.markdown)

        if sticky:
            self.api.edit_comment(sticky.id, body)
        elif conclusion.is_news:
            self._start_comment(body)
        return conclusion

    def _start_comment(self, body: str) -> None:
        author = self.api.add_comment(body)
        if author.endswith("[bot]") and author not in (JOB_LOGIN, self.inputs.comment_author):
            advice = f"Set `comment-author: {author}`, or the next run will not know this comment as its own."
            self.annotations.append(Annotation("warning", advice))

    def _status(self, conclusion: Conclusion, head: str) -> None:
        # Not named as the job is: a check and a status of one name must both pass.
        context = f"stageblame/verdict ({self.inputs.label})" if self.inputs.label else "stageblame/verdict"
        storable = "".join(each if ord(each) <= 0xFFFF else "?" for each in conclusion.headline)
        link = {"target_url": self.job.run_url} if self.job.run_id else {}
        status = {
            "state": _STATES[conclusion.exit_code(self.inputs.fail_on)],
            "context": context,
            "description": clipped(storable, 140),
        }
        self.api.set_status(head, status | link)

    def _attempt(self, purpose: str, permission: str, step: Callable[[], T]) -> T | None:
        try:
            return patiently(step)
        except Outdated:
            raise
        except ApiError as error:
            advice = f" That takes `{permission}`; a fork's job can only read." if error.refused else ""
            problem = f"{error}.{advice}"
        except Exception as error:  # noqa: BLE001 - PyGithub raises whatever an odd reply trips over
            problem = redact(f"{type(error).__name__}: {error}")
        self.annotations.append(Annotation("warning", f"Could not {purpose}: {problem}"))
        return None
