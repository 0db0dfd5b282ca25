"""Keep the judge true: draw texts for a person to grade, and hold the judge to their grades."""

import os
import re
from pathlib import Path

from stageblame.changes.pipeline import Pipeline, read_pipeline
from stageblame.config.load import load_config
from stageblame.config.schema import PROVIDERS, Judge, Model
from stageblame.errors import StageblameError
from stageblame.experiments.calibration import Examiner, Standing, reference_of, this_month
from stageblame.experiments.notebook import Undecided
from stageblame.experiments.preflight import check_fixtures
from stageblame.experiments.scope import scope_of_revision
from stageblame.jobs.equipment import equipped, usage_of
from stageblame.jobs.options import Options
from stageblame.ledger import rubric_hash
from stageblame.report.build.calibration import calibrated, change
from stageblame.report.build.judge import standing_report
from stageblame.report.calibration import CalibratedJudge, Calibration
from stageblame.running.cache import Cache
from stageblame.running.outcomes import CapReached
from stageblame.upkeep.judge_grades import GradesFile
from stageblame.upkeep.judge_sample import Output, Rotation, from_fixtures, from_ledger
from stageblame.upkeep.ledger import read_ledger


def grades_file(options: Options) -> GradesFile:
    with options.repository() as repository:
        return _grades_file(read_pipeline(repository, options.config, None))


def sample(options: Options, ledger: Path | None, size: int, *, anonymised: bool) -> tuple[int, GradesFile]:
    """Bring this month's texts up to `size`. Returns how many were added."""
    with options.repository() as repository:
        pipeline = read_pipeline(repository, options.config, None)
        file, month = _grades_file(pipeline), this_month()
        stored = file.on_rubric()
        missing = size - sum(text.month == month and text.by in (None, "person") for text in stored)
        if missing <= 0:
            return 0, file
        rotation = Rotation(month, rubric_hash(file.rubric), stored)
        if ledger:
            records = read_ledger(ledger, pipeline.config.stages)
            drawn = from_ledger(records, pipeline.config, rotation, missing)
        else:
            drawn = _run_fixtures(options, pipeline, rotation, missing)
    if drawn:
        file.save(rotation.text(output, anonymised=anonymised) for output in drawn)
    elif all(text.month != month for text in stored):
        raise StageblameError(
            f"{ledger or 'The fixtures'} gave no output that the judge grades. Give a stage "
            '`metric = "rubric"`, and see with `stageblame run` that it works.'
        )
    return len(drawn), file


def calibrate(options: Options, candidate: str | None = None) -> Calibration:
    """The judge always grades afresh, since a cached grade cannot show that it has drifted."""
    with options.repository() as repository, Cache(options.cache) as cache:
        pipeline = read_pipeline(repository, options.config, options.head)
        current, rubric = _settings(pipeline).model, pipeline.config.rubric
        models = [current, *([_candidate(candidate, current)] if candidate else [])]
        reference = reference_of(pipeline)
        with equipped(options, cache, scope_of_revision(pipeline, only=())) as equipment:
            examiners = [Examiner(equipment, model, rubric) for model in models]
            try:
                rated = (
                    [each.rate(reference.texts, each.next_draw) for each in examiners] if reference else []
                )
            except Undecided as problem:
                raise StageblameError(f"The judge could not be calibrated: {problem}.") from None
        if reference:
            judges = [
                calibrated(each.stamp, its, reference, pipeline)
                for each, its in zip(examiners, rated, strict=True)
            ]
        else:
            report = standing_report(examiners[0].stamp, Standing("uncalibrated"), pipeline)
            judges = [CalibratedJudge(**dict(report), dimensions={}, months={})]
        graded = sum(bool(text.grades) for text in pipeline.graded)
        return Calibration(
            judge=judges[0],
            candidate=judges[1] if judges[1:] else None,
            change=change(rated[0], rated[1], reference) if reference and candidate else None,
            waiting=sum(not text.grades and text.rubric == rubric_hash(rubric) for text in pipeline.graded),
            left_out=graded - len(reference.texts) if reference else 0,
            usage=usage_of(equipment),
        )


def _settings(pipeline: Pipeline) -> Judge:
    if pipeline.config.judge is None or not pipeline.config.rubric:
        raise StageblameError(f"{pipeline.path} has no judge. Add a [judge] and a [rubric] table.")
    return pipeline.config.judge


def _grades_file(pipeline: Pipeline) -> GradesFile:
    path = pipeline.revision.checkout / pipeline.workspace.resolve(_settings(pipeline).grades)
    return GradesFile(Path(os.path.relpath(path)), pipeline.config.rubric)


def _run_fixtures(options: Options, pipeline: Pipeline, rotation: Rotation, size: int) -> list[Output]:
    check_fixtures(pipeline)
    scope = scope_of_revision(pipeline)
    with Cache(options.cache) as cache, equipped(options, cache, scope) as equipment:
        try:
            return from_fixtures(scope, equipment, rotation, size)
        except CapReached:
            raise StageblameError("The cap on calls was reached. Raise --max-calls.") from None


def _candidate(given: str, current: Model) -> Model:
    """A bare name keeps the judge's other settings, unless they are for another provider."""
    if (named := re.fullmatch(r"(\w+):\S+", given)) and named[1] in PROVIDERS:
        same_provider = current.name.startswith(f"{named[1]}:")
        return current.model_copy(update={"name": given}) if same_provider else Model(name=given)
    if Path(given).is_file() and (judge := load_config(Path(given).read_bytes(), given).judge):
        return judge.model
    raise StageblameError(
        f"The candidate `{given}` is not a judge. "
        "Give openai:NAME, anthropic:NAME, or the path of a config that has a [judge]."
    )
