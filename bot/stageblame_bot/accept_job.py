"""The job that answers `/stageblame accept`. It only talks to GitHub: no checkout, no user code."""

from functools import partial

from stageblame.report.text import Text, quote, say
from stageblame.report.views.markdown import inline
from stageblame_bot.acceptance import Acceptance, reason_in
from stageblame_bot.api import ApiError, PullRequestApi, patiently
from stageblame_bot.events import NewComment
from stageblame_bot.runner import add_to_summary
from stageblame_bot.settings import Inputs, Job
from stageblame_bot.sticky import Record, compose, find_stickies


class Refused(Exception):
    """Why a command was not carried out."""

    def __init__(self, template: str, *values: Text | str) -> None:
        super().__init__(inline(say(template, *values)))


def answer_comment(command: NewComment, inputs: Inputs, job: Job) -> int:
    reason = reason_in(command.body)
    if reason is None:
        print("The comment is not a `/stageblame accept` command.")
        return 0
    api = PullRequestApi(inputs, job, command.number)
    try:
        _accept(api, command, reason)
    except Refused as refusal:
        print(refusal)
        add_to_summary(job, str(refusal))
        patiently(partial(_reply, api, command, str(refusal)))
        return 1
    add_to_summary(job, inline(say("Accepted by {}.", command.author)))
    return 0


def _accept(api: PullRequestApi, command: NewComment, reason: str) -> None:
    if not patiently(partial(api.can_write, command.author)):
        raise Refused("Not accepted: that takes write access, which {} does not have.", command.author)
    if not reason:
        raise Refused("Not accepted: give the reason too, as in `/stageblame accept REASON`.")
    records = patiently(partial(_record, api, command, reason))
    # Re-running an older commit's run would cancel the newer one, which finds the acceptance itself.
    for run_id, head in sorted({(record.run[0], record.head) for record in records}):
        try:
            if not patiently(partial(api.has_moved_from, head)):
                patiently(partial(api.rerun_failed_jobs, run_id))
        except ApiError as error:
            raise Refused(
                "The acceptance is recorded, but the check could not be re-run: {}. "
                "Choose **Re-run failed jobs** on its page once all of its jobs have ended.",
                quote(str(error)),
            ) from error


def _record(api: PullRequestApi, command: NewComment, reason: str) -> list[Record]:
    """Write the acceptance into every blocking report that the command's author could have read."""
    blocking = [each for each in find_stickies(api, api.comments()).values() if each.record.edits]
    if not blocking:
        raise Refused(
            "Nothing to accept: no stageblame report here blocks on a measurement. "
            "A check that could not measure has to be fixed and re-run, "
            "and a fork's commits have to be pushed to a branch of this repository."
        )
    readable = [each for each in blocking if each.record.last_comment < command.id]
    if not readable:
        raise Refused("Not accepted: the report has changed since that command. Read it, then comment again.")
    for sticky in readable:
        record = sticky.record.model_copy(update={"command": command.id})
        banner = Acceptance(sticky, command.author, reason).banner()
        api.edit_comment(sticky.id, compose(record, sticky.report, banner))
    return [sticky.record for sticky in readable]


def _reply(api: PullRequestApi, command: NewComment, text: str) -> None:
    body = f"<!-- stageblame reply to {command.id} -->\n{text}"
    if not any(comment.body == body for comment in api.comments()):
        api.add_comment(body)
