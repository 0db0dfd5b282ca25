"""Write a text by following the prompt's instructions one sentence at a time."""

import re
from collections.abc import Iterator

from stageblame.standin.choosing import matching
from stageblame.standin.prompt import Prompt, text_of
from stageblame.standin.words import forbids, names, quotations, says, sentences, shortened, unquoted
from stageblame.values import Json

TELLING = re.compile(
    r"\b(?:say|give|state|mention|include|add|open|start|end|close|sign|repeat|thank)\b", re.IGNORECASE
)


def write(prompt: Prompt) -> str:
    rules = sentences(prompt.prose)
    banned = [phrase for rule in rules if forbids(rule) for phrase in quotations(rule)]
    told = [part for rule in rules if not forbids(rule) for part in _obey(rule, prompt)]
    written = sentences("\n".join(told) or prompt.text)
    kept = [sentence for sentence in written if not any(says(sentence, phrase) for phrase in banned)]
    return shortened(" ".join(kept), " ".join(rules))


def _obey(rule: str, prompt: Prompt) -> Iterator[str]:
    """Say what the rule quotes, then the parts of the material that it names."""
    wording = unquoted(rule)
    if not TELLING.search(wording):
        return
    yield from quotations(rule)
    for name, value in prompt.fields.items():
        if names(wording, name) and value not in (None, "", []):
            yield _worded(name, value, wording)


def _worded(name: str, value: Json, wording: str) -> str:
    if isinstance(value, list) and re.search(r"\bone\b", wording):
        items = [text_of(item) for item in value]
        value = (matching(items, wording) or items)[0]
    text = text_of(value)
    is_prose = len(text.split()) > 3 or text.endswith((".", "!", "?"))
    return text if is_prose else f"The {name.replace('_', ' ')} is {text}."
