"""The steps that every reader of a user's file shares: bytes to text, text to JSON, and typos."""

import difflib
import json
import math
import re
from collections import Counter
from collections.abc import Iterable

from stageblame.errors import InputError
from stageblame.values import Json

MAX_DEPTH = 100
MEBIBYTE = 2**20
SKIMMER = json.JSONDecoder(parse_int=str)
"""For finding where a value ends. It reads no integer, so one that is too long cannot stop it."""

_PASTED = {
    r"^```": "Remove the Markdown code fence",
    r"^(<{7}|={7}|>{7})": "Resolve the merge conflict",
    r"^version https://git-lfs": "Commit the file itself: this is a Git LFS pointer",
    r"(^|[:=,{\[]) *\xa0|\xa0 *[:=]": "Replace the no-break spaces with ordinary ones",
    r"[:=,{\[] *[“”‘’]": "Replace the curly quotes with straight ones",
}


class BadValue(ValueError):
    """A fault that is found where its file and line are not known."""

    def __init__(self, problem: str, fix: str) -> None:
        super().__init__(problem)
        self.problem = problem
        self.fix = fix

    def at(self, path: str, line: int | None) -> InputError:
        return InputError(path, line, self.problem, self.fix)


class TooDeep(BadValue):
    def __init__(self) -> None:
        super().__init__(f"a value is nested more than {MAX_DEPTH} levels deep", "Flatten it")


def decode(data: bytes, path: str, limit: int) -> str:
    """UTF-8 text of at most `limit` bytes, with Unix line ends."""
    if len(data) > limit:
        raise InputError(path, None, f"the file is larger than {limit // MEBIBYTE} MiB", "Make it smaller")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(path, line, "the text is not UTF-8", "Save the file as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known word of which this one may be a misspelling."""
    by_lowercase = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower(), by_lowercase, n=1, cutoff=cutoff)
    return by_lowercase[close[0]] if close else None


def suggest(word: str, known: Iterable[str]) -> str:
    """The fix for an unknown word: the nearest known one, or else all of them."""
    names = list(known)
    if close := nearest(word, names):
        return f"Change it to `{close}`"
    return "Use one of " + ", ".join(f"`{name}`" for name in names)


def parse_json(text: str) -> Json:
    """Raises JSONDecodeError, or BadValue for what `json.loads` would let through or lose."""
    try:
        value = _DECODER.decode(text)
    except RecursionError:
        raise TooDeep from None
    check_portable(value, text)
    return value


def check_portable(value: Json, text: str) -> None:
    """Refuse a value, parsed from this JSON text, that could not be passed on or written out."""
    if text.count("[") + text.count("{") > MAX_DEPTH and too_deep(value):
        raise TooDeep
    if "\\ud" in text or "\\uD" in text:
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise BadValue("a \\u escape holds half of a character", "Complete or remove it") from None


def bad_syntax(text: str, line: int, problem: str, fix: str) -> BadValue:
    """Parsers describe what they expected. Where the line shows what went wrong, give the fix for that."""
    written = text.split("\n", line)[:line][-1]
    seen = (cure for pattern, cure in _PASTED.items() if re.search(pattern, written))
    return BadValue(problem, next(seen, fix))


def invalid_json(error: json.JSONDecodeError, fix: str = "Correct the syntax") -> BadValue:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if after.startswith(("//", "/*", "#")):
        fix = "Remove the comment"
    elif before.endswith(",") and after.startswith(("]", "}")):
        fix = "Remove the trailing comma"
    elif after.startswith(("'", "True", "False", "None")):
        fix = "Write JSON, not Python: double quotes, true, false and null"
    problem = f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}"
    return bad_syntax(error.doc, error.lineno, problem, fix)


def too_deep(value: Json) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return False
        level = [part for item in containers for part in (item.values() if isinstance(item, dict) else item)]
    return True


def _object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    value = dict(pairs)
    if len(value) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise BadValue(f"the key `{key}` appears twice in one object", "Keep one of them")
    return value


def _float(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise BadValue(f"`{text[:20]}` is not a number that JSON can hold", "Write null, or put it in quotes")
    return number


def _int(text: str) -> int:
    _float(text)
    return int(text)


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=_float, parse_int=_int, parse_constant=_float
)
