"""Replace personal values with stand-ins of the same kind.

Stand-ins are numbered in the order in which they are found, so they say nothing about what they replace.
"""

import re
from collections import defaultdict

from stageblame.redaction import Secrets
from stageblame.upkeep.personal import Kind, digits, kind_by_key, personal_values
from stageblame.values import Json

_PHONE_DIGITS = 9
"""So many last digits are the same with and without a country code."""


class Anonymiser:
    """One for each case, so that a value has the same stand-in in the input and the output."""

    def __init__(self, secrets: Secrets | None = None) -> None:
        self._secrets = secrets or Secrets()
        self._seen: defaultdict[Kind, dict[str, str]] = defaultdict(dict)
        self._stand_ins: dict[str, str] = {}

    @property
    def replaced(self) -> int:
        return len(set(self._stand_ins.values()))

    def clean(self, value: Json) -> Json:
        """A value that is recognised in one place is replaced in all, even where nothing marks it."""
        self._find(value, "")
        if self._stand_ins:
            spellings = map(re.escape, sorted(self._stand_ins, key=len, reverse=True))
            pattern = re.compile(rf"(?<![A-Za-z\d])(?:{'|'.join(spellings)}|\d{{9,15}})(?!\d)")
            value = self._replace(value, pattern)
        return self._secrets.from_output(value)

    def _find(self, value: Json, key: str) -> None:
        if isinstance(value, dict):
            for name in sorted(value):  # so that the numbering does not depend on the order of the keys
                self._find(name, "")
                self._find(value[name], name)
        elif isinstance(value, list):
            for item in value:
                self._find(item, key)
        elif isinstance(value, str):
            for kind, spelling in personal_values(value, key):
                self._note(kind, spelling)
        elif isinstance(value, int) and (named := kind_by_key(str(value), key)) in ("phone", "card"):
            self._note(named, str(value))

    def _note(self, kind: Kind, spelling: str) -> None:
        n = len(self._seen[kind]) + 1
        identity, stand_in = {
            "key": (spelling, f"[key-{n}]"),
            "email": (spelling.lower(), f"person{n}@example.com"),
            "card": (digits(spelling), f"1000 0000 0000 {n:04}"),
            "phone": (digits(spelling)[-_PHONE_DIGITS:], f"+1 {202 + n // 100} 555 01{n % 100:02}"),
        }[kind]
        self._stand_ins[spelling] = self._seen[kind].setdefault(identity, stand_in)

    def _replace(self, value: Json, pattern: re.Pattern[str]) -> Json:
        match value:
            case dict():
                return {
                    self._replace(key, pattern): self._replace(item, pattern) for key, item in value.items()
                }
            case list():
                return [self._replace(item, pattern) for item in value]
            case str():
                return pattern.sub(self._stand_in_for, value)
            case int() if str(value) in self._stand_ins and self._stand_ins[str(value)][0] != "[":
                return int(digits(self._stand_ins[str(value)]))
        return value

    def _stand_in_for(self, found: re.Match[str]) -> str:
        return self._stand_ins.get(found[0]) or self._seen["phone"].get(found[0][-_PHONE_DIGITS:], found[0])
