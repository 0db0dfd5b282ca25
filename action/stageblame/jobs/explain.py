"""Name the stage at fault in each low-scoring run."""

from collections.abc import Sequence
from pathlib import Path

from stageblame.changes.pipeline import Pipeline, read_pipeline
from stageblame.errors import StageblameError
from stageblame.experiments.attribution import Evidence
from stageblame.experiments.inquiry import inquire
from stageblame.experiments.preflight import check_fixtures
from stageblame.experiments.scope import Scope
from stageblame.experiments.yardstick import FixtureSet, integration_set
from stageblame.jobs.equipment import equipped, usage_of
from stageblame.jobs.options import Options
from stageblame.redaction import redact
from stageblame.report.build.explanation import build_explanation
from stageblame.report.explanation import Explanation
from stageblame.report.model import Usage
from stageblame.running.cache import Cache
from stageblame.upkeep.production_runs import ProductionRuns

CHEAPEST_FIRST: Sequence[Evidence] = ("self-grades", "labels", "replay")
LOW = 0.5


def explain(
    options: Options, evidence: Sequence[Evidence] = CHEAPEST_FIRST, below: float = LOW
) -> Explanation:
    """The runs of the integration set. Whatever stops the work is in the result's `errors`."""
    try:
        with options.repository() as repository, Cache(options.cache) as cache:
            head = read_pipeline(repository, options.config, options.head)
            check_fixtures(head)
            fixtures = _scorable_runs(head)
            scope = Scope(None, head, {None: fixtures}, {})
            with equipped(options, cache, scope) as equipment:
                inquiry = inquire(scope, equipment, evidence, below)
                if inquiry.errors:
                    equipment.runner.expire_crashes()
            return build_explanation(inquiry, head.config, fixtures.path, below, usage_of(equipment))
    except StageblameError as error:
        return _failed(error, below)


def explain_ledger(options: Options, ledger: Path, below: float, *, judge: bool) -> Explanation:
    """Recorded runs. No model is called, unless the judge is to grade those that have no final grade."""
    try:
        with options.repository() as repository:
            head = read_pipeline(repository, options.config, options.head)
            runs = ProductionRuns(ledger, head, below)
            if not judge:
                return build_explanation(runs.inquire(None), head.config, str(ledger), below, Usage())
            if not (head.config.judge and head.config.rubric):
                raise StageblameError(f"--judge needs [judge] and [rubric] in {head.path}. Add them.")
            with (
                Cache(options.cache) as cache,
                equipped(options, cache, Scope(None, head, {}, {})) as equipment,
            ):
                inquiry = runs.inquire(equipment)
            return build_explanation(inquiry, head.config, str(ledger), below, usage_of(equipment))
    except StageblameError as error:
        return _failed(error, below)


def _failed(error: StageblameError, below: float) -> Explanation:
    return Explanation(errors=[redact(str(error))], below=below)


def _scorable_runs(head: Pipeline) -> FixtureSet:
    fixtures = integration_set(head)
    if fixtures is None:
        raise StageblameError(
            f"There are no runs to explain. In {head.path}, add [integration] with its `fixtures`, "
            "or give --ledger FILE."
        )
    if not fixtures.rulers[None].labels:
        last = head.config.stages[-1].name
        raise StageblameError(
            f"Nothing says whether a run ends well. Give the cases in {fixtures.path} an `expect` for "
            f'`{last}`, or give that stage `metric = "rubric"`.'
        )
    return fixtures
