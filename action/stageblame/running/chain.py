"""Pass one case through the stages, as the config wires them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeAlias

import jmespath
from jmespath.exceptions import JMESPathError

from stageblame.config.schema import Stage
from stageblame.running.outcomes import Failure, Outcome
from stageblame.values import Json


class CallStage(Protocol):
    async def __call__(self, stage: str, stage_input: Json, repeat: int = 0) -> Outcome:
        """`repeat` counts the earlier calls of this stage on this input, in this case."""


class Turn(NamedTuple):
    input: Json
    outcome: Outcome


Turns: TypeAlias = Mapping[str, Sequence[Turn]]
"""By stage. Only the user's own orchestrator can give a stage more than one."""


async def run_chain(stages: Iterable[Stage], case_input: Json, call: CallStage) -> Turns:
    """The turn of each stage that ran. A skipped stage has none, and a failure ends the case."""
    turns: dict[str, list[Turn]] = {}
    outputs = {"input": case_input}
    previous = case_input
    for stage in stages:
        try:
            if not runs(stage, outputs):
                continue
            stage_input = input_of(stage, outputs, previous)
        except JMESPathError as error:
            turns[stage.name] = [Turn(None, Failure("template", f"its `input` or `when` failed: {error}"))]
            break
        outcome = await call(stage.name, stage_input)
        turns[stage.name] = [Turn(stage_input, outcome)]
        if isinstance(outcome, Failure):
            break
        outputs[stage.name] = previous = outcome.output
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
