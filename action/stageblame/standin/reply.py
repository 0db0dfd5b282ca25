"""Work out what kind of reply a prompt asks for, and make it."""

import re
from collections.abc import Mapping, Sequence

from stageblame.standin.choosing import Choice, classify
from stageblame.standin.extracting import extract, options_in
from stageblame.standin.grading import Work, grade
from stageblame.standin.prompt import Prompt, read_prompt, text_of
from stageblame.standin.writing import write
from stageblame.values import Json, as_text

CHOOSING = re.compile(
    r"\b(?:classify|categori[sz]e|choose|pick|decide|sort|label|route|one of)\b", re.IGNORECASE
)
EXAMPLE_KEY = re.compile(r'[{,]\s*"(\w+)"\s*:')


def reply(messages: Sequence[str], schema: Json = None) -> str:
    prompt = read_prompt(messages)
    properties = (schema or {}).get("properties", {})
    rubric = prompt.material.get("rubric")
    if not isinstance(rubric, dict):
        return as_text(_answer(prompt, list(properties)))
    if "output" in prompt.material:
        return as_text(_judge(prompt, rubric))
    keys = properties.get("output", {}).get("properties", {})
    return as_text(_answer_and_grade(prompt, list(keys), rubric))


def _judge(prompt: Prompt, rubric: Mapping[str, str]) -> Json:
    seen = prompt.material
    work = Work(text_of(seen.get("input")), text_of(seen["output"]), seen.get("expected"))
    return grade(work, rubric, prompt.dice("grade"))


def _answer_and_grade(prompt: Prompt, keys: Sequence[str], rubric: Mapping[str, str]) -> Json:
    """The paragraphs about grading are set aside while the task itself is done."""
    paragraphs = prompt.instructions.split("\n\n")
    task = Prompt(
        "\n\n".join(paragraph for paragraph in paragraphs if not re.search("rubric|grades", paragraph)),
        {tag: value for tag, value in prompt.material.items() if tag != "rubric"},
    )
    output = _answer(task, keys)
    return {"output": output, "grades": grade(Work(task.text, text_of(output)), rubric, task.dice("grade"))}


def _answer(prompt: Prompt, keys: Sequence[str]) -> Json:
    keys = keys or _keys(prompt)
    choice = _choice(prompt, keys)
    if not keys:
        return choice.name if choice else write(prompt)
    answer: dict[str, Json] = {}
    for key in keys:
        if key in prompt.definitions:
            answer[key] = extract(prompt, key, prompt.definitions[key])
        elif choice and key == "confidence":
            answer[key] = choice.confidence
        elif choice and choice.name not in answer.values():
            answer[key] = choice.name
        else:
            answer[key] = write(prompt)
    return answer


def _keys(prompt: Prompt) -> list[str]:
    """The keys of a JSON reply: those of the example, or else the fields listed."""
    if "json" not in prompt.instructions.lower():
        return []
    return list(dict.fromkeys(EXAMPLE_KEY.findall(prompt.instructions) or prompt.definitions))


def _choice(prompt: Prompt, keys: Sequence[str]) -> Choice | None:
    """A list of definitions is one to choose from, unless the material has already chosen."""
    defined = {name: meaning for name, meaning in prompt.definitions.items() if name not in keys}
    options = defined or dict.fromkeys(options_in(prompt.prose), "")
    is_asked = CHOOSING.search(prompt.prose) or (keys and not prompt.cases_at_hand)
    return classify(prompt.text, options, prompt.dice("choose")) if options and is_asked else None
