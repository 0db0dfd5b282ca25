"""Tell a prompt's instructions from the material that they are about."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random

from stageblame.values import Json, as_text

BLOCK = re.compile(r"<(\w+)>([^<]*(?:<(?!/?\1>)[^<]*)*)</\1>")
DEFINITION = re.compile(
    r"^[ \t]*(?:[-*]|\d+\.) +[`*]*(\w[\w -]*?)[`*]*: +(.+(?:\n +[^-*\d\s].*)*)", re.MULTILINE
)
LABELLED_LINE = re.compile(r"(?m)^(\w[\w ]{0,30}): +(.+)")
INSTRUCTION_TAGS = frozenset({"instructions", "task", "rules", "format", "categories", "fields"})


@dataclass(frozen=True)
class Prompt:
    instructions: str
    material: Mapping[str, Json]
    """What each tagged block holds, by its tag."""

    @cached_property
    def definitions(self) -> dict[str, str]:
        """The list items of the form `- name: meaning`."""
        return {name: " ".join(meaning.split()) for name, meaning in DEFINITION.findall(self.instructions)}

    @cached_property
    def fields(self) -> dict[str, Json]:
        return dict(fields_of(self.material))

    @cached_property
    def cases_at_hand(self) -> set[str]:
        """The definitions whose name is a value in the material, such as its category."""
        return self.definitions.keys() & map(text_of, self.fields.values())

    @cached_property
    def text(self) -> str:
        return text_of(self.material)

    @cached_property
    def prose(self) -> str:
        """The instructions, a paragraph or list item to a line. Only definitions at hand are kept."""
        text = DEFINITION.sub(
            lambda item: f"\n{item[2]}\n" if item[1] in self.cases_at_hand else "", self.instructions
        )
        return "\n".join(" ".join(part.split()) for part in re.split(r"\n\n|\n[-*] ", text))

    def dice(self, purpose: str) -> Random:
        """Noise that is the same for the same prompt, and new after any edit to it."""
        return Random(json.dumps([self.instructions, self.material, purpose]))


def read_prompt(messages: Sequence[str]) -> Prompt:
    whole = "\n\n".join(messages)
    material = {tag: _parsed(body) for tag, body in BLOCK.findall(whole) if tag not in INSTRUCTION_TAGS}
    instructions = BLOCK.sub(lambda block: "" if block[1] in material else block[2], whole)
    return Prompt(instructions, material) if material else _untagged(messages)


def _untagged(messages: Sequence[str]) -> Prompt:
    """With no tags to go by, the material is the last message, or else its last paragraph."""
    *before, last = messages
    if not before or DEFINITION.search(last):
        *paragraphs, last = last.strip().split("\n\n")
        before += paragraphs
    labelled = LABELLED_LINE.findall(last)
    if len(labelled) == len(last.strip().splitlines()):
        return Prompt("\n\n".join(before), {label: _parsed(value) for label, value in labelled})
    return Prompt("\n\n".join(before), {"text": _parsed(last)})


def _parsed(text: str) -> Json:
    try:
        return json.loads(text)
    except ValueError:
        return text.strip()


def fields_of(value: Json) -> Iterator[tuple[str, Json]]:
    """Every named value, however deep, that is not itself an object."""
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from fields_of(inner) if isinstance(inner, Mapping) else [(name, inner)]


def text_of(value: Json) -> str:
    """The values without their names, one to a line."""
    if isinstance(value, Mapping):
        return text_of(list(value.values()))
    if isinstance(value, list):
        return "\n".join(map(text_of, value))
    return "" if value is None else as_text(value)
