"""Pass one case through the stages, as the config or the user's own function wires them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Protocol

import jmespath
from jmespath.exceptions import JMESPathError

from stageblame.changes.pipeline import Pipeline
from stageblame.changes.stage import Code, StageVersion
from stageblame.config.schema import Stage
from stageblame.running.outcomes import Failure, Outcome
from stageblame.running.workers.pool import Workers
from stageblame.values import Json, digest


class CallStage(Protocol):
    async def __call__(self, stage: str, stage_input: Json, repeat: int = 0) -> Outcome:
        """`repeat` counts the earlier calls of this stage on this input, in this case."""


class Turn(NamedTuple):
    input: Json
    outcome: Outcome


async def run_chain(stages: Iterable[Stage], case_input: Json, call: CallStage) -> dict[str, Turn]:
    """The turn of each stage that ran. A skipped stage has none, and a failure ends the case."""
    turns: dict[str, Turn] = {}
    outputs = {"input": case_input}
    previous = case_input
    for stage in stages:
        try:
            if not runs(stage, outputs):
                continue
            stage_input = input_of(stage, outputs, previous)
        except JMESPathError as error:
            turns[stage.name] = Turn(None, Failure("template", f"its `input` or `when` failed: {error}"))
            break
        outcome = await call(stage.name, stage_input)
        turns[stage.name] = Turn(stage_input, outcome)
        if isinstance(outcome, Failure):
            break
        outputs[stage.name] = previous = outcome.output
    return turns


async def run_orchestrated(
    workers: Workers,
    orchestrator: Code,
    stages: Mapping[str, StageVersion],
    yardstick: Pipeline,
    case_input: Json,
    call: CallStage,
) -> tuple[dict[str, Turn], Outcome]:
    """The turn that stands for each stage that the user's function called, and what that returned."""
    integration = yardstick.config.integration
    assert integration, "only an integration set has an orchestrator"
    made: Counter[str] = Counter()
    calls: list[tuple[str, Json, Outcome]] = []

    async def step(stage: str, stage_input: Json) -> Outcome:
        key = digest(stage, stage_input)
        made[key] += 1
        outcome = await call(stage, stage_input, made[key] - 1)
        calls.append((stage, stage_input, outcome))
        return outcome

    returned = await workers.orchestrate(
        orchestrator,
        {name: stage.code for name, stage in stages.items() if stage.code},
        case_input,
        integration.timeout,
        step,
        examples={
            stage.name: yardstick.cases(stage.fixtures)[0].input
            for stage in yardstick.config.stages
            if stage.fixtures
        },
        observe=lambda *in_place: calls.append(in_place),
    )
    return _standing_turns(calls), returned


def _standing_turns(calls: Iterable[tuple[str, Json, Outcome]]) -> dict[str, Turn]:
    """A stage's last call stands for it, unless it failed on some input and no retry made up for that."""
    after_retries = {(stage, digest(given)): Turn(given, outcome) for stage, given, outcome in calls}
    turns: dict[str, Turn] = {}
    for (stage, _), turn in after_retries.items():
        if stage not in turns or not isinstance(turns[stage].outcome, Failure):
            turns[stage] = turn
    return turns


def runs(stage: Stage, outputs: Mapping[str, Json]) -> bool:
    # JMESPath's idea of truth is not Python's: 0 is true.
    return stage.when is None or not jmespath.search(f"!({stage.when})", outputs)


def input_of(stage: Stage, outputs: Mapping[str, Json], previous: Json) -> Json:
    if stage.input is None:
        return previous
    if isinstance(stage.input, str):
        return jmespath.search(stage.input, outputs)
    return {key: jmespath.search(expression, outputs) for key, expression in stage.input.items()}
