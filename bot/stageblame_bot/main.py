"""`stageblame-bot`: the program behind both actions."""

import os
from contextlib import chdir
from pathlib import Path

from stageblame.changes.ownership import handing_back
from stageblame.errors import StageblameError
from stageblame.redaction import redact
from stageblame.report.model import Report
from stageblame.report.views.markdown import render_markdown
from stageblame_bot.accept_job import answer_comment
from stageblame_bot.cancellation import cancellable
from stageblame_bot.check_job import CheckJob
from stageblame_bot.crashes import explained
from stageblame_bot.events import Baseline, NewComment, Nothing, read_event
from stageblame_bot.install import Installer
from stageblame_bot.runner import Annotation, add_to_summary, guarded_log, set_outputs, withhold_from_children
from stageblame_bot.settings import Inputs, Job, cache_folder, read_inputs, read_job


def main() -> int:
    """Exits with 0 to let the change merge, 1 when the verdict blocks it, and 2 when there is none."""
    with guarded_log() as annotations:
        job = None
        try:
            job = read_job(os.environ)
            return _dispatch(read_inputs(os.environ), job, annotations)
        except KeyboardInterrupt:
            problem = "The job was cancelled. The answers received so far are in the cache."
        except Exception as error:  # noqa: BLE001 - Python's own exit code, 1, would read as a regression
            problem = redact(str(explained(error)))
        annotations.append(Annotation("error", problem))
        if job:
            add_to_summary(job, render_markdown(Report(verdict="error", errors=[problem])))
            set_outputs(job, {"verdict": "error"})
        return 2


def _dispatch(inputs: Inputs, job: Job, annotations: list[Annotation]) -> int:
    withhold_from_children(inputs.github_token)
    event = read_event(job)
    if inputs.upkeep and not isinstance(event, Baseline):
        raise StageblameError(
            "Upkeep is for the default branch. Trigger it on `schedule`, in a workflow of its own."
        )
    if inputs.ledger and not inputs.upkeep:
        raise StageblameError("Only upkeep reads the input `ledger`. Remove it, or set `upkeep: true`.")
    match event:
        case Nothing(why):
            print(why)
            return 0
        case NewComment() as comment:
            return answer_comment(comment, inputs, job)
        case _:
            with (
                chdir(job.workspace),
                handing_back(job.workspace, _other_mounts(inputs, job)),
                Installer(inputs.install, inputs.config) as installer,
                cancellable(installer.cancel),
            ):
                if inputs.upkeep:
                    from stageblame_bot.upkeep_job import keep_up  # a check need not pay for its imports

                    return keep_up(inputs, job, annotations)
                check_job = CheckJob(event, inputs, job, installer, annotations)
                return check_job.fill_shard() if inputs.shard else check_job.judge()


def _other_mounts(inputs: Inputs, job: Job) -> list[Path]:
    """The runner's folders, besides the workspace, that we or the user's code write to."""
    folders = [cache_folder(inputs, job), Path.home() if job.in_container else None]
    return [folder for folder in folders if folder]
