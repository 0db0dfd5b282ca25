"""Ask a stage for grades beside its output, and take them off again."""

import copy
import json
from collections.abc import Mapping
from dataclasses import replace

from stageblame.config.contract import subschemas
from stageblame.running.outcomes import Answer, Failure, FailureKind, Outcome
from stageblame.scoring.fields import shown
from stageblame.scoring.rubric import SCALE, block, closed_object, grades_schema, reply_shape, score_of
from stageblame.values import Json

_CHARACTERS_A_TOKEN = 4
_DEFINITIONS = ("$defs", "definitions")


def request_paragraph(rubric: Mapping[str, str], *, in_text: bool) -> str:
    output = "as a JSON string" if in_text else "the JSON value itself"
    return (
        f"Then grade your own answer on each dimension of this rubric.\n{block('rubric', dict(rubric))}\n"
        f'Reply with only the JSON object {{"output": ANSWER, "grades": {reply_shape(rubric)}}}, '
        f"where ANSWER is your answer, {output}, and each GRADE is {SCALE}."
    )


def with_paragraph(messages: list[dict[str, str]], paragraph: str) -> list[dict[str, str]]:
    *earlier, last = messages
    if last["role"] != "user":
        return [*messages, {"role": "user", "content": paragraph}]
    return [*earlier, {**last, "content": f"{last['content'].rstrip()}\n\n{paragraph}"}]


def extra_tokens(paragraph: str, rubric: Mapping[str, str]) -> int:
    """An estimate of what self-grading adds to one call, in its request and its reply."""
    wrapping = json.dumps({"output": "", "grades": dict.fromkeys(rubric, 5)})
    return (len(paragraph) + len(wrapping)) // _CHARACTERS_A_TOKEN


def envelope_schema(contract: Json, rubric: Mapping[str, str]) -> Json:
    """The contract moves down a level, so its references must follow. Providers want definitions on top."""
    output = {"type": "string"} if contract is None else copy.deepcopy(contract)
    for _, inner in subschemas(output):
        reference = inner.get("$ref", "")
        if reference == "#" or (reference.startswith("#/") and reference.split("/")[1] not in _DEFINITIONS):
            inner["$ref"] = f"#/properties/output{reference[1:]}"
    on_top = {key: output.pop(key) for key in ("$schema", "$id", *_DEFINITIONS) if key in output}
    return on_top | closed_object({"output": output, "grades": grades_schema(rubric)})


def take_off(envelope: Answer, rubric: Mapping[str, str], fault: FailureKind) -> Outcome:
    match envelope.output:
        case {"output": output, "grades": grades}:
            return graded(replace(envelope, output=output), grades, rubric, fault)
    return Failure(fault, 'a self-graded stage must return {"output": ..., "grades": ...}', envelope.output)


def graded(answer: Answer, grades: Json, rubric: Mapping[str, str], fault: FailureKind) -> Outcome:
    if not isinstance(grades, dict):
        return Failure(fault, f"the self-grades are {shown(grades)}, not an object", answer.output)
    if foreign := [name for name in grades if name not in rubric]:
        problem = f"the self-grade {shown(foreign[0])} is not a dimension of the rubric ({', '.join(rubric)})"
        return Failure(fault, problem, answer.output)
    scores = {}
    for name in rubric:
        if (score := score_of(grades.get(name))) is None:
            given = shown(grades[name]) if name in grades else "missing"
            return Failure(fault, f"the self-grade for {name} is {given}, expected 1 to 5", answer.output)
        scores[name] = score
    return replace(answer, grades=scores)
