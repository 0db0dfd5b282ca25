"""Keep secrets out of what is stored or shown, and leave all other text as it is."""

import os
import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from stageblame.values import Json, as_text

MARK = "[redacted]"

SECRET_NAME = re.compile(
    r"(?:^|[_-])(?:(?:API|ACCESS|PRIVATE|SECRET)[_-]?KEY|SECRET|TOKEN|PASSWORD|PASSWD|AUTH|AUTHORIZATION)\d*$",
    re.IGNORECASE,
)
# As likely to be SORT_KEY as STRIPE_KEY, so the value has to look random too.
_DOUBTFUL_NAME = re.compile(r"KEY|SECRET|TOKEN|CREDENTIAL|HEADERS|_PAT$", re.IGNORECASE)
_RANDOM = re.compile(r"(?<![A-Za-z\d])(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{16,}")
_URL_PASSWORD = re.compile(r"(?<=://)[^\s/:@]*:([^\s/]+)(?=@)")
_KEY_SHAPED = re.compile(
    r"\b(?:sk-[\w-]*\*{3,}[\w-]*|(?:sk-|gh[pousr]_|github_pat_|AIza)(?=[\w-]*\d)[\w-]{16,})"
    r"|(?<=Bearer )(?=[\w.~+/-]*\d)[\w.~+/=-]{16,}"
)
_MASK = re.compile(r"\*{3}|\.{3}|…")
_MASKED = re.compile(r"(?<![\w-])([\w-]*)(?:\*{3,}|\.{3}|…)([\w-]*)")
_KEY_START = re.compile(r"[\w-]{20}")
"""A secret that starts like this is long enough to be known from a part of it."""

_declared: set[str] = set()


def declare_secret(value: str) -> None:
    """Add a secret that its variable's name does not give away, such as a header's value."""
    _declared.add(value)


def redact(text: str) -> str:
    """For errors and logs: drop the known secrets, and whatever is shaped like a key."""
    return Secrets().from_error(text)


class Secrets:
    """The secrets that are known at this moment."""

    def __init__(self, values: Iterable[str] | None = None) -> None:
        if values is None:
            values = {part for value in (*_declared, *_in_environment()) for part in _spellings(value)}
        self._values = sorted(filter(_is_distinctive, values), key=len, reverse=True)
        self._starts = {secret: found[0] for secret in self._values if (found := _KEY_START.match(secret))}
        self._words = [secret for secret in self._values if not any(map(str.isdigit, secret))]

    def except_words_in(self, given: Json) -> "Secrets":
        """A header may hold plain words, such as a team's name. A call that is given them may say them."""
        text = as_text(given) if self._words else ""
        said = {words for words in self._words if words in text}
        return Secrets(set(self._values) - said) if said else self

    def from_output(self, value: Json) -> Json:
        """Outputs are scored, so only known secrets go: a key-shaped answer may be the right one."""
        match value:
            case str():
                return self._from_text(value, telling=8)
            case list():
                return [self.from_output(item) for item in value]
            case dict():
                return {self.from_output(key): self.from_output(item) for key, item in value.items()}
        return value

    def from_error(self, text: str) -> str:
        text = _URL_PASSWORD.sub(MARK, self._from_text(text, telling=4))
        return _KEY_SHAPED.sub(MARK, text)

    def _from_text(self, text: str, telling: int) -> str:
        for secret in self._values:
            text = text.replace(secret, MARK)
        for start in self._starts.values():
            if start in text:
                text = re.sub(start + r"[\w*-]*", MARK, text)
        if self._starts and _MASK.search(text):
            text = _MASKED.sub(lambda found: MARK if self._is_masked(found, telling) else found[0], text)
        return text

    def _is_masked(self, found: re.Match[str], telling: int) -> bool:
        start, end = found.groups()
        return len(start + end) >= telling and any(
            secret.startswith(start) and secret.endswith(end) for secret in self._starts
        )


def _in_environment() -> Iterator[str]:
    for name, value in os.environ.items():
        if SECRET_NAME.search(name) or (_DOUBTFUL_NAME.search(name) and _RANDOM.search(value)):
            yield value
        yield from _URL_PASSWORD.findall(value)


def _spellings(value: str) -> set[str]:
    value = value.strip()
    return {value, unquote(value), re.sub(r"^.*\b(?:Bearer|Basic|Token) +", "", value)}


def _is_distinctive(value: str) -> bool:
    """Local servers take keys such as `test` or `not-needed`, which ordinary text may hold too."""
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return len(value) >= (8 if mixed else 13)
