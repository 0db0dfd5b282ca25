"""Replace e-mail addresses, phone and card numbers and keys with stand-ins of the same kind.

Stand-ins are numbered in the order in which they appear, so they say nothing about what they replace.
"""

import re
from collections import defaultdict
from typing import Literal, TypeAlias

from stageblame.redaction import MARK, SECRET_NAME, Secrets
from stageblame.values import Json

Kind: TypeAlias = Literal["key", "email", "card", "phone"]

_START, _END = r"(?<![\w$€£#/+.,-])", r"(?![\w/]|[.,-]\d)"
_PHONE_WORD = r"\b(?i:(?:tele|cell)?phone|tel|mobile|cell|fax|whatsapp|call|ring|text)\b"
_FILLER = r"(?:[ .:#]|\b(?i:me|us|back|on|at|is|no|number)\b){1,12}"
_PATTERNS: list[tuple[Kind, str]] = [
    ("key", r"(-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z))"),
    (
        "key",
        r"\b((?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza)[\w-]{16,})",
    ),
    ("key", r"\b((?:hf|npm|gsk)_[A-Za-z\d]{30,}|A[KS]IA[A-Z\d]{16}\b|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)"),
    ("key", r"\bBearer ((?=[\w.~+/-]*\d)[\w.~+/=-]{16,})"),
    ("key", r"://[^\s/:@]*:([^\s/@]+)(?=@)"),
    (
        "key",
        r"""(?i:api[ _-]?key|access[ _-]?key|secret|token|password)["']?(?: is |\s?[:=]\s?)["']?"""
        r"""((?=[^\s"'&,;]{0,200}\d)(?=[^\s"'&,;]{0,200}[A-Za-z])[^\s"'&,;]{6,}[^\s"'&,;.])""",
    ),
    ("email", r"(?<![\w.%+-])(\w[\w.%+-]{0,63}(?:'[\w.%+-]{1,63})?(?:@|%40)(?:[\w-]+\.)+[^\W\d_]{2,})"),
    ("card", _START + r"([2-6]\d{3}([ -]?)\d{6}\2\d{4,5}|[2-6]\d{3}([ -]?)\d{4}\3\d{4}\3\d{4})" + _END),
    ("phone", r"(?<![\w+])(\+[1-9](?:[ .-]?\(?\d\)?){7,14})" + _END),
    ("phone", _START + r"((?:1[ .-])?(?:\([2-9]\d\d\) ?|[2-9]\d\d[.-])\d{3}[ .-]\d{4})" + _END),
    ("phone", _START + r"([2-9]\d\d \d{3} \d{4}|\(?0[1-9]\d{1,3}\)? \d{3,4} ?\d{3,4})" + _END),
    ("phone", _START + r"(0[1-9](?:[ .]\d\d){4})" + _END),
    (
        "phone",
        _PHONE_WORD
        + _FILLER
        + r"((?!\d{4}-\d\d-\d\d|\d\d?[.-]\d\d?[.-]\d{2,4}\b)\(?\d(?:[ .)-]{0,2}\d){6,14})"
        + _END,
    ),
]
_COMPILED = [(kind, re.compile(pattern)) for kind, pattern in _PATTERNS]
_NAMES_A_REFERENCE = re.compile(
    r"\b(order|invoice|ref|reference|tracking|ticket|serial|sku|id)(\W{1,3}(number|no|id|is))*\W{0,4}$",
    re.IGNORECASE,
)
_REFERENCE_FIELD = re.compile(r"order|invoice|tracking|serial|sku|(^|_)(id|ref|reference)$")
_PHONE_FIELD = re.compile(r"(^|_)((tele|cell)?phone|tel|mobile|fax|msisdn)(_?(number|no))?s?$")
_CARD_FIELD = re.compile(r"(^|_)(card|cc|pan)(_?(number|no))?$")
_OUR_OWN = re.compile(r"person\d+@example\.com|\+1 \d{3} 555 01\d\d|0000 0000 0000 \d{4}|\[key-\d+\]")


class Anonymiser:
    """One for each case, so that a value has the same stand-in in the input and the output."""

    def __init__(self, secrets: Secrets | None = None) -> None:
        self._secrets = secrets or Secrets()
        self._seen: defaultdict[Kind, dict[str, str]] = defaultdict(dict)
        self._spellings: dict[str, str] = {}

    @property
    def replaced(self) -> int:
        return len(set(self._spellings.values()))

    def clean(self, value: Json) -> Json:
        """The first pass finds the values, so that the second also gets them where nothing marks them."""
        self._clean(value, "")
        return self._clean(value, "")

    def _clean(self, value: Json, field: str) -> Json:
        if isinstance(value, dict):
            # In sorted order, so that the numbering does not depend on the order of the keys.
            cleaned = {key: self._clean(value[key], _snake_case(key)) for key in sorted(value)}
            return {self._in_text(key, ""): cleaned[key] for key in value}
        if isinstance(value, list):
            return [self._clean(item, field) for item in value]
        if isinstance(value, bool) or not isinstance(value, str | int):
            return value
        if kind := _kind_by_field(field, value):
            stand_in = self._stand_in(kind, str(value))
            return stand_in if isinstance(value, str) else int(_digits(stand_in))
        return self._in_text(value, field) if isinstance(value, str) else value

    def _in_text(self, text: str, field: str) -> str:
        for kind, pattern in _COMPILED:
            text = pattern.sub(lambda found, kind=kind: self._replace(kind, found, field), text)  # type: ignore[misc]
        for spelling, stand_in in self._spellings.items():
            if len(spelling) >= 7 and spelling in text:
                text = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", stand_in, text)
        return str(self._secrets.from_output(text))

    def _replace(self, kind: Kind, found: re.Match[str], field: str) -> str:
        value, start = found[1], found.start(1)
        if kind in ("card", "phone") and value[0] not in "+(":
            before = found.string[max(0, start - 40) : start]
            is_reference = _NAMES_A_REFERENCE.search(before) or (
                not before and _REFERENCE_FIELD.search(field)
            )
            if is_reference or (kind == "card" and not _passes_luhn(_digits(value))):
                return found[0]
        return found.string[found.start() : start] + self._stand_in(kind, value)

    def _stand_in(self, kind: Kind, value: str) -> str:
        if _OUR_OWN.fullmatch(value) or value == MARK:
            return value
        seen = self._seen[kind]
        same = {"key": value, "email": value.lower(), "card": _digits(value), "phone": _digits(value)[-9:]}
        n = len(seen) + 1
        stand_ins = {
            "key": f"[key-{n}]",
            "email": f"person{n}@example.com",
            "card": f"0000 0000 0000 {n:04}",
            "phone": f"+1 {202 + n // 100} 555 01{n % 100:02}",
        }
        self._spellings[value] = seen.setdefault(same[kind], stand_ins[kind])
        return self._spellings[value]


def _kind_by_field(field: str, value: str | int) -> Kind | None:
    text = str(value)
    if isinstance(value, str) and SECRET_NAME.search(field) and len(text) >= 6 and not field.endswith("auth"):
        return "key"
    if re.fullmatch(r"[+(]?[\d ().-]{7,25}", text):
        if _PHONE_FIELD.search(field):
            return "phone"
        if _CARD_FIELD.search(field) and len(_digits(text)) >= 13:
            return "card"
    return None


def _snake_case(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", key).lower()


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return sum(doubled) % 10 == 0
