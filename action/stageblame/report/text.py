"""Sentences that remember which of their words came from outside, for each view to escape its own way."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

_NAME_LENGTH = 160
_QUOTE_LENGTH = 400
_HANDLE = re.compile(r"@[A-Za-z0-9]+([-_][A-Za-z0-9]+)*(/[A-Za-z0-9]+([-_.][A-Za-z0-9]+)*)?")
# Control codes, characters that hide or reorder text, and lone surrogates, which UTF-8 cannot hold.
_UNSEEN = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u2028-\u202e\u2060-\u2069\ufeff\ufffe\uffff\ud800-\udfff]"
)


class Span(NamedTuple):
    kind: Literal["own", "strong", "mention", "name", "quote"]
    """`name` and `quote` are outside text: an identifier, and prose such as an error message."""
    text: str


@dataclass(frozen=True)
class Text:
    """One line of words."""

    spans: tuple[Span, ...] = ()

    def __add__(self, other: "Text") -> "Text":
        return Text(self.spans + other.spans)

    def __bool__(self) -> bool:
        return bool(self.spans)

    def __str__(self) -> str:
        return "".join(span.text for span in self.spans)

    def capitalised(self) -> "Text":
        """With a capital first letter, unless it starts with a name."""
        first, *rest = self.spans
        if first.kind != "own":
            return self
        return Text((Span("own", first.text[0].upper() + first.text[1:]), *rest))


def say(template: str, *values: Text | str) -> Text:
    """Fill each `{}` of our own words. A bare string is a name from outside, so the default is safe."""
    first, *rest = template.split("{}")
    text = _own(first)
    for value, words in zip(values, rest, strict=True):
        text += (value if isinstance(value, Text) else _outside("name", value, _NAME_LENGTH)) + _own(words)
    return text


def quote(prose: str, length: int = _QUOTE_LENGTH) -> Text:
    return _outside("quote", prose, length)


def strong(text: Text) -> Text:
    """Emphasis, for our own words and numbers only."""
    if any(span.kind != "own" for span in text.spans):
        raise ValueError(f"only our own words can be emphasised: {text}")
    return Text((Span("strong", str(text)),)) if text else text


def mention(owner: str) -> Text:
    """The only text that may notify anyone, and only if it is a user's or a team's handle."""
    return Text((Span("mention", owner),)) if _HANDLE.fullmatch(owner) else say("{}", owner)


def joined(separator: str, parts: Iterable[Text]) -> Text:
    present = [part for part in parts if part]
    return say(separator.join(["{}"] * len(present)), *present)


def listed(items: Sequence[Text | str], most: int = 6) -> Text:
    """`a`, `a and b`, `a, b and c`, or the first few and a count of the rest."""
    parts = [say("{}", item) for item in items]
    if len(parts) > most:
        parts[most - 1 :] = [say(f"{len(parts) - most + 1:,} more")]
    return joined(" and ", [joined(", ", parts[:-1]), *parts[-1:]])


def visible(text: str) -> str:
    """Spell out the characters that would act on the reader's screen instead of showing on it."""
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def inert(output: str) -> str:
    """Break up what a CI runner would obey: `::` at the start of a line, and `##[` anywhere in one."""
    return re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1: ", output).replace("##[", "## [")


def printable(text: str) -> str:
    """Fit for a terminal or a log as it is."""
    return inert(visible(text))


def _own(words: str) -> Text:
    return Text((Span("own", words),) if words else ())


def _outside(kind: Literal["name", "quote"], text: str, length: int) -> Text:
    line = " ".join(visible(text).split())
    return Text((Span(kind, clipped(line, length) or '""'),))
