"""What counts as the result of a chain."""

from collections.abc import Mapping

import jmespath
from jmespath.exceptions import JMESPathError

from stageblame.experiments.arms import Chain
from stageblame.experiments.yardstick import FixtureSet
from stageblame.running.chain import Turn
from stageblame.running.outcomes import Answer, Failure, Outcome
from stageblame.values import Json


def end_of_chain(
    case_input: Json, turns: Mapping[str, Turn], returned: Outcome | None, chain: Chain, fixtures: FixtureSet
) -> Turn | None:
    """The result, with the input that it is judged against. `returned` is the orchestrator's, if there is one."""
    config = fixtures.owner.config
    last = config.stages[-1].name
    final = returned or next((turn.outcome for turn in reversed(turns.values())), None)
    if final is None or isinstance(final, Failure):
        return final and Turn(case_input, final)
    if config.integration and config.integration.output:
        outputs = {name: turn.outcome.output for name, turn in turns.items()}
        return Turn(
            case_input,
            _select(config.integration.output, {"input": case_input, "output": final.output, **outputs}),
        )
    if fixtures.has_own_result:
        return Turn(case_input, final)
    if last not in turns:
        was_skipped = last in chain.stages and returned is None
        return (
            None
            if was_skipped
            else Turn(next(reversed(turns.values())).input if turns else case_input, final)
        )
    if returned and not _has_shape_of(final.output, turns[last].outcome.output):
        return turns[last]  # the orchestrator wraps it, and the last stage's metric could not read that
    return Turn(turns[last].input, final)


def _select(expression: str, outputs: Json) -> Outcome:
    try:
        return Answer(jmespath.search(expression, outputs))
    except JMESPathError as error:
        return Failure("template", f"the `output` of [integration] failed: {error}")


def _has_shape_of(value: Json, model: Json) -> bool:
    return type(value) is type(model) and (not isinstance(model, dict) or model.keys() <= value.keys())
