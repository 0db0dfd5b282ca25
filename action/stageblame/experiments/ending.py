"""What counts as the result of a chain."""

import json
from collections.abc import Sequence

import jmespath
from jmespath.exceptions import JMESPathError

from stageblame.experiments.arms import Chain
from stageblame.experiments.yardstick import FixtureSet
from stageblame.running.chain import Turn, Turns
from stageblame.running.outcomes import Answer, Failure, Outcome
from stageblame.values import Json, digest


def end_of_chain(
    case_input: Json, turns: Turns, returned: Outcome | None, chain: Chain, fixtures: FixtureSet
) -> Turn | None:
    """The result, with the input that it is judged against. `returned` is the orchestrator's."""
    latest = next((each[-1] for each in reversed(list(turns.values()))), None)
    final = returned or (latest.outcome if latest else None)
    if final is None:
        return None
    if isinstance(final, Answer) and chain.output:
        outputs = {name: each[-1].outcome.output for name, each in turns.items()}
        final = _select(chain.output, {"input": case_input, "output": final.output, **outputs})
    if isinstance(final, Failure) or fixtures.has_own_result:
        return Turn(case_input, final)

    last = fixtures.owner.config.stages[-1].name
    if last not in turns:
        was_skipped = last in chain.stages and returned is None
        return None if was_skipped else Turn(latest.input if latest else case_input, final)
    source = _source_of(final.output, turns[last])
    if returned and not _has_shape_of(final.output, source.outcome.output):
        return source  # the orchestrator wraps it, and the last stage's metric could not read that
    return Turn(source.input, final)


def _select(expression: str, outputs: Json) -> Outcome:
    try:
        return Answer(jmespath.search(expression, outputs))
    except JMESPathError as error:
        return Failure("template", f"the `output` of [integration] failed: {error}")


def _source_of(result: Json, turns: Sequence[Turn]) -> Turn:
    """Of several calls, one whose output the result holds, or else the last."""
    held = [
        turn for turn in turns if len(turns) > 1 and json.dumps(turn.outcome.output) in json.dumps(result)
    ]
    return min(held, key=lambda turn: digest(turn.input), default=turns[-1])


def _has_shape_of(value: Json, model: Json) -> bool:
    return type(value) is type(model) and (not isinstance(model, dict) or model.keys() <= value.keys())
