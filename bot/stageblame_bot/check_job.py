"""The job that checks a change, or scores the default branch."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from stageblame.errors import StageblameError
from stageblame.jobs.check import check, failed, fill_shard
from stageblame.jobs.plan import plan
from stageblame.jobs.run import run
from stageblame.report.model import Report
from stageblame.report.views.terminal import print_report
from stageblame_bot.acceptance import Acceptance
from stageblame_bot.api import PullRequestApi
from stageblame_bot.crashes import explained
from stageblame_bot.events import Baseline, Measured, MergeGroup, PullRequest
from stageblame_bot.gate import Conclusion, from_acceptance, from_report
from stageblame_bot.guilty_lines import GuiltyLines, locate
from stageblame_bot.install import Installer
from stageblame_bot.outputs import save_reports, verdict_outputs
from stageblame_bot.posting import Conversation
from stageblame_bot.revisions import commits, git_credentials
from stageblame_bot.runner import Annotation, add_to_summary, set_outputs
from stageblame_bot.settings import Inputs, Job, job_options


class CheckJob:
    def __init__(
        self, event: Measured, inputs: Inputs, job: Job, installer: Installer, annotations: list[Annotation]
    ) -> None:
        self._event = event
        self._inputs = inputs
        self._job = job
        self._installer = installer
        self._annotations = annotations
        self._options = job_options(inputs, job)
        number = event.number if isinstance(event, PullRequest | MergeGroup) else None
        self._conversation = (
            Conversation(PullRequestApi(inputs, job, number), inputs, job, annotations) if number else None
        )

    def fill_shard(self) -> int:
        """Only the last, unsharded job gives a verdict or posts anything."""
        if isinstance(self._event, Baseline):
            raise StageblameError("Only a check can be sharded. Remove `shard` from the baseline's job.")
        self._find_commits()
        if self._acceptance():
            done = "A maintainer has accepted these edits, so this shard has nothing to do."
        else:
            done = f"This shard made {fill_shard(self._options).model_calls:,} model calls for the cache."
        print(done)
        add_to_summary(self._job, done)
        return 0

    def judge(self) -> int:
        conclusion, report = self._conclude()
        add_to_summary(self._job, conclusion.markdown)
        self._save_reports(conclusion, report)
        guilty = self._guilty_lines(report) if report else []
        if self._conversation and isinstance(self._event, PullRequest):
            measured = conclusion
            conclusion = self._conversation.post(measured, self._event.head, self._options, guilty)
            if conclusion.acceptance and not measured.acceptance:
                add_to_summary(self._job, conclusion.acceptance.banner())
        set_outputs(self._job, verdict_outputs(conclusion))
        exit_code = conclusion.exit_code(self._inputs.fail_on)
        if report and not conclusion.acceptance:
            self._annotations[:0] = _annotations(report, conclusion.headline, guilty, blocks=exit_code != 0)
        return exit_code

    def _conclude(self) -> tuple[Conclusion, Report | None]:
        try:
            self._find_commits()
            if acceptance := self._acceptance():
                conclusion = from_acceptance(acceptance)
                print(conclusion.headline)
                return conclusion, None
            report = run(self._options) if isinstance(self._event, Baseline) else check(self._options)
        except Exception as error:  # noqa: BLE001 - or an earlier push's green comment would stay up
            report = failed(Report(verdict="error"), explained(error))
        print_report(report)
        conclusion = from_report(report, self._event, self._inputs.label)
        if conclusion.exit_code(self._inputs.fail_on) != 1:
            return conclusion, report
        if isinstance(self._event, PullRequest):
            return replace(conclusion, edits=plan(self._options).edits), report
        # The queue's first look can miss: GitHub failed, or only running a stage showed that it is touched.
        acceptance = self._acceptance()
        return from_acceptance(acceptance) if acceptance else conclusion, report

    def _save_reports(self, conclusion: Conclusion, report: Report | None) -> None:
        if not self._job.output:
            return
        try:
            set_outputs(self._job, save_reports(self._job, conclusion, report))
        except OSError as error:
            self._annotations.append(Annotation("warning", f"Could not save the reports: {error}"))

    def _find_commits(self) -> None:
        self._options = replace(self._options, git_env=git_credentials(self._inputs, self._job))
        with self._options.repository() as repository:
            base, head = commits(repository, self._event, self._job)
        interpreter = partial(self._installer.interpreter, base=base)
        self._options = replace(self._options, base=base, head=head, interpreter=interpreter)

    def _acceptance(self) -> Acceptance | None:
        if not self._conversation or not self._inputs.comment:
            return None
        return self._conversation.acceptance(self._options)

    def _guilty_lines(self, report: Report) -> list[GuiltyLines]:
        if not report.blamed or not report.head:
            return []
        head = self._event.head if isinstance(self._event, PullRequest) else report.head
        try:
            with self._options.repository() as repository:
                return list(locate(repository, report, report.head, head))
        except StageblameError as error:
            self._annotations.append(Annotation("warning", f"Could not place the guilty lines: {error}"))
            return []


def _annotations(
    report: Report, headline: str, guilty: Sequence[GuiltyLines], *, blocks: bool
) -> Iterator[Annotation]:
    if report.verdict == "pass":
        return
    note = Annotation("error" if blocks else "warning", "\n".join([headline, *report.errors]))
    places = [replace(note, file=each.hunk.path, lines=(each.hunk.start, each.hunk.end)) for each in guilty]
    placed = {each.stage for each in guilty}
    unplaced = (stage for stage in report.stages if stage.name in report.blamed and stage.name not in placed)
    places += [replace(note, file=stage.source) for stage in unplaced]
    yield from places or [note]
