"""Templates with Python's `{name}` placeholders, read as `str.format` reads them."""

import re
from collections.abc import Mapping

from jinja2.sandbox import SandboxedFormatter

from stageblame.changes.messages import Message
from stageblame.changes.templates import Sandbox
from stageblame.errors import InputError
from stageblame.values import Json

PLACEHOLDER_OR_BRACE = re.compile(
    r"\{\{|\}\}|\{(?P<name>[^\W\d][\w -]*)(?:[.\[!:](?:[^{}\n]|\{\w+\})*)?\}|(?P<stray>[{}])"
)


class Placeholders:
    def __init__(self, message: Message) -> None:
        self.names: set[str] = set()
        self._text = message.body
        self._formatter = SandboxedFormatter(Sandbox())
        for found in PLACEHOLDER_OR_BRACE.finditer(self._text):
            if found["stray"]:
                line = message.line(self._text.count("\n", 0, found.start()) + 1)
                fix = "Write a placeholder as {name}, and double every other brace"
                raise InputError(message.path, line, f"this {found[0]} is not part of a placeholder", fix)
            if found["name"]:
                self.names.add(found["name"])

    def render(self, variables: Mapping[str, Json]) -> str:
        return self._formatter.vformat(self._text, (), variables)
