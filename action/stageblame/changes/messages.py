"""The forms that a prompt file takes: text, a list of chat messages, or one key among several prompts."""

import re
from typing import NamedTuple

from stageblame.changes.documents import STRUCTURED, line_holding, parse_document
from stageblame.errors import InputError
from stageblame.reading import suggest
from stageblame.values import Json

ROLES = {role: role for role in ("system", "developer", "user", "assistant")} | {
    "human": "user",
    "ai": "assistant",
}


class Message(NamedTuple):
    role: str
    template: str
    path: str
    file_text: str

    @property
    def body(self) -> str:
        """Without the newline that ends the file, which Jinja drops too."""
        return self.template.removesuffix("\n")

    def line(self, within: int | None) -> int | None:
        """The file's line for a line of the template, which may be a string somewhere inside it."""
        if within is None or self.template == self.file_text:
            return within
        return line_holding(self.file_text, self.template.split("\n")[:within][-1].strip())


def split_key(reference: str) -> tuple[str, str | None]:
    """`prompts.yaml#classify` as a path and a key. Any other `#` is part of the file's name."""
    path, _, key = reference.partition("#")
    return (path, key) if key and path.lower().endswith(STRUCTURED) else (reference, None)


def read_messages(text: str, path: str, key: str | None, role: str) -> list[Message]:
    """A bare string is one message in `role`."""
    value = parse_document(text, path) if path.lower().endswith(STRUCTURED) else text
    if key is not None:
        value = _select(value, key, path)
    match value:
        case str():
            return [Message(role, value, path, text)]
        case [_, *_] as items:
            return [_message(item, number, path, text) for number, item in enumerate(items, 1)]
        case {"messages": [_, *_] as items}:
            return [_message(item, number, path, text) for number, item in enumerate(items, 1)]
        case dict() if value:
            prefix = f"{key}." if key else ""
            fix = f"Name one of its keys ({', '.join(value)}), as in #{prefix}{next(iter(value))}"
            raise InputError(path, None, f"{key or 'the file'} holds a table, not one prompt", fix)
        case _:
            fix = "Write it as text, or as a list of messages with a role and content"
            raise InputError(path, None, f"{key or 'the file'} holds no prompt", fix)


def _select(value: Json, key: str, path: str) -> Json:
    table = value if isinstance(value, dict) else {}
    if key in table:
        return table[key]
    for dot in re.finditer(r"\.", key):
        if key[: dot.start()] in table:
            return _select(table[key[: dot.start()]], key[dot.end() :], path)
    fix = suggest(key, table) if table else "Remove it from the prompt's path"
    raise InputError(path, None, f"there is no key {key!r}", fix)


def _message(item: Json, number: int, path: str, text: str) -> Message:
    match item:
        case {"role": str(role), "content": str(content), **rest} if role in ROLES and not rest:
            return Message(ROLES[role], content, path, text)
        case _:
            fix = "Give it just a role (system, developer, user or assistant) and text as its content"
            raise InputError(path, None, f"item {number} of the list is not a chat message", fix)
