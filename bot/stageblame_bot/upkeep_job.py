"""The scheduled job: look for rotten fixtures and an untrue judge, and say so in one issue."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from stageblame.changes.pipeline import read_pipeline
from stageblame.errors import StageblameError
from stageblame.jobs.fixtures import drift
from stageblame.jobs.judge import calibrate
from stageblame.redaction import redact
from stageblame.report.text import Text, quote, say
from stageblame.report.views.markdown import inline
from stageblame.report.words import calibrating, judge, rot
from stageblame_bot.api import IssuesApi
from stageblame_bot.revisions import git_credentials
from stageblame_bot.runner import Annotation, add_to_summary
from stageblame_bot.settings import Inputs, Job, job_options
from stageblame_bot.upkeep_issue import LONGEST_LIST, keep_issue


@dataclass
class Chores:
    due: list[Text] = field(default_factory=list)
    failed: list[Text] = field(default_factory=list)
    """What could not be checked, which is not the same as being in order."""
    noted: list[Text] = field(default_factory=list)

    def fail(self, what: str, error: Exception) -> None:
        self.failed.append(say(f"Could not check {what}: {{}}", quote(redact(str(error)), 1000)))

    def markdown(self) -> str:
        heading = "The yardstick needs attention" if self.due or self.failed else "Nothing needs attention"
        items = [f"- {inline(each)}" for each in self.failed + self.due]
        notes = [f"\n> {inline(each)}" for each in self.noted]
        lines, size = [], 0
        for line in items + notes:
            if (size := size + len(line.encode()) + 1) > LONGEST_LIST:
                lines.append("\n*Shortened to fit. The job's log has the rest.*")
                break
            lines.append(line)
        return "\n".join([f"### {heading}\n", *lines])


def keep_up(inputs: Inputs, job: Job, annotations: list[Annotation]) -> int:
    """The issue is the alarm, so the job fails only when something could not be checked."""
    chores = Chores()
    if inputs.ledger:
        try:
            _audit_fixtures(inputs.config, inputs.ledger, chores)
        except (StageblameError, OSError) as error:
            chores.fail("the fixtures", error)
    else:
        chores.noted.append(say("With no {} input, the fixtures were not checked.", "ledger"))
    try:
        _audit_judge(inputs, job, chores)
    except StageblameError as error:
        chores.fail("the judge", error)

    print(*chores.failed, *chores.due, *chores.noted, sep="\n")
    add_to_summary(job, chores.markdown())
    annotations += [Annotation("error", str(problem)) for problem in chores.failed]
    body = f"{chores.markdown()}\n\n<sub>From [this run]({job.run_url}). Each run rewrites this text.</sub>"
    keep_issue(IssuesApi(inputs, job), inputs.label, body, needed=bool(chores.due or chores.failed))
    return 2 if chores.failed else 0


def _audit_fixtures(config: Path, ledger: Path, chores: Chores) -> None:
    for audit in drift(config, ledger):
        if audit.rot:
            template = "{} has rotted: {}. Refresh it with {}."
            chores.due.append(
                say(template, str(audit.path), rot.listing(audit.rot), "stageblame fixtures sample")
            )
        elif not audit.records:
            chores.noted.append(say("The ledger has no records to compare {} with.", str(audit.path)))


def _audit_judge(inputs: Inputs, job: Job, chores: Chores) -> None:
    options = replace(job_options(inputs, job), git_env=git_credentials(inputs, job))
    with options.repository() as repository:
        has_judge = read_pipeline(repository, options.config, None).config.judge is not None
    if has_judge:
        found = calibrate(options)
        (chores.noted if found.judge.status == "calibrated" else chores.due).append(judge.status(found.judge))
        chores.noted += calibrating.backlog(found)
    elif not inputs.ledger:
        raise StageblameError("the config has none, so upkeep has nothing to do. Set the `ledger` input.")
