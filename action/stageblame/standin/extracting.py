"""Fill one field of a JSON reply from the way in which the prompt describes it."""

import re

from stageblame.standin.choosing import matching
from stageblame.standin.prompt import Prompt, text_of
from stageblame.standin.words import names, sentences, shortened
from stageblame.values import Json

OPTIONS = re.compile(r"\bone of:? ([^.;\n]+)", re.IGNORECASE)
EXAMPLE = re.compile(r"\b(?:like|such as) (\S*\d\S*?)[.,;]?(?:\s|$)")
LIST = re.compile(r"\b(?:list|every|all)\b", re.IGNORECASE)
COPY = re.compile(r"\b(?:copy|whole|full)\b", re.IGNORECASE)


def extract(prompt: Prompt, name: str, description: str) -> Json:
    if options := options_in(description):
        return next((option for option in options if names(prompt.text, option)), None)
    if example := EXAMPLE.search(description):
        found = re.search(_shape(example[1]), prompt.text)
        return found and found[0]
    if name in prompt.fields:
        return _within_limit(prompt.fields[name], description)
    source = _source(prompt, description)
    if COPY.search(description):
        return _within_limit(source, description)
    matches = matching(sentences(source), f"{name} {description}")
    if LIST.search(description):
        return [sentence for sentence in sentences(source) if sentence in matches]
    return _within_limit(matches[0], description) if matches else None


def options_in(text: str) -> list[str]:
    """The options after "one of"."""
    listed = OPTIONS.search(text)
    options = [option.strip("`\"' ") for option in re.split(r",? or |, ", listed[1])] if listed else []
    return [option for option in options if option != "null"] if len(options) > 1 else []


def _shape(example: str) -> str:
    """A pattern for anything that differs from the example only in its digits."""
    return r"\d+".join(map(re.escape, re.split(r"\d+", example)))


def _source(prompt: Prompt, description: str) -> str:
    """The parts of the material that the description speaks of, or else all of it."""
    parts = [value for name, value in prompt.fields.items() if names(description, name)]
    return text_of(parts) if parts else prompt.text


def _within_limit(value: Json, description: str) -> Json:
    return shortened(value, description) if isinstance(value, str) else value
