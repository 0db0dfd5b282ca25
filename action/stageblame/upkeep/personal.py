"""Find e-mail addresses, phone and card numbers and keys, and pass over dates, amounts and order numbers."""

import re
from collections.abc import Iterator
from typing import Literal, TypeAlias

from stageblame.redaction import SECRET_NAME

Kind: TypeAlias = Literal["key", "email", "card", "phone"]

# Not \w in the Unicode sense: Chinese and Japanese put no space around an address or a number.
_LETTERS = r"A-Za-z\u00c0-\u052f"
_START, _END = r"(?<![\w$€£#+])(?<!\w[/-])(?<!\d[.,])", r"(?!\w|[.,/-]\d)"
_DATE = r"\d{4}-\d\d-\d\d|\d\d?[ .-]\d\d?[ .-]\d{4}\b"
_UNQUOTED = r"""[^\s"'&,;]"""
_KEYS = [
    r"(-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z))",
    r"\b((?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza)"
    r"(?=[\w-]{0,200}[\dA-Z])[\w-]{16,})",
    r"\b((?:hf|npm|gsk)_[A-Za-z\d]{30,}|A[KS]IA[A-Z\d]{16}\b|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)",
    r"\bBearer ((?=[\w.~+/-]*\d)[\w.~+/=-]{16,})",
    r"://[^\s/:@]*:([^\s/@]+)(?=@)",
    r"""(?i:api[ _-]?key|access[ _-]?key|secret|token|password)["']?(?: is | ?[:=] ?)["']?"""
    rf"((?={_UNQUOTED}{{0,200}}\d)(?={_UNQUOTED}{{0,200}}[A-Za-z]){_UNQUOTED}{{6,}}(?<!\.))",
]
_LOCAL = rf"[\w{_LETTERS}.%+-]"
_DOMAIN = rf"(?:[\w{_LETTERS}-]+\.)+[{_LETTERS}]{{2,}}"
_NO_ADDRESS = re.compile(r"^git@|@\dx\.\w+$")
"""A git remote, or an image such as logo@2x.png."""
_EMAIL = rf"([\w{_LETTERS}]{_LOCAL}{{0,63}}(?:'{_LOCAL}{{1,63}})?(?:@|%40){_DOMAIN})"
_CARDS = [r"[2-6]\d{3}[ -]?\d{4}[ -]?\d{4}[ -]?\d{4}", r"3\d{3}[ -]?\d{6}[ -]?\d{4,5}"]
_PHONES = [
    r"\+[1-9](?:[ .-]?\(0\))?(?:[ .-]?\(\d{1,4}\)|[ .-]?\d){6,14}(?<!\d{4}\.\d\d)",
    r"(?:1[ .-])?(?:\([2-9]\d\d\) ?|[2-9]\d\d[ .-])\d{3}[ .-]\d{4}",
    r"(?:0[1-9]\d{1,3}[ -]|\(0[1-9]\d{0,3}\) ?)\d{3,4}[ -]?\d{3,4}",
    r"0[1-9](?:[ .]\d\d){4}",
    r"0[1-9]\d{1,3} ?/ ?\d{6,8}",
]
_ANNOUNCED_PHONE = (
    r"(?:\b(?i:(?:tele|cell)?phone|tel|mobile|cell|fax|whatsapp|call|ring|reach|text|contact|my number)\b"
    r"|电话|電話|手机)(?:[ .:#：]|\b(?i:me|us|back|on|at|is|no|number)\b){0,12}"
    rf"((?!{_DATE})\d(?:[ .-]?\d){{6,14}}){_END}"
)
_SOURCES: dict[Kind, list[str]] = {
    "key": _KEYS,
    "email": [rf"(?<![\w{_LETTERS}]){_EMAIL}"],
    "card": [f"{_START}({card}){_END}" for card in _CARDS],
    "phone": [*(f"{_START}({phone}){_END}" for phone in _PHONES), _ANNOUNCED_PHONE],
}
_PATTERNS = [(kind, re.compile(source, re.ASCII)) for kind in _SOURCES for source in _SOURCES[kind]]

_REFERENCE = r"order|invoice|ref|reference|tracking|ticket|serial|sku|id"
_ANNOUNCES_REFERENCE = re.compile(rf"(?i)\b({_REFERENCE})(\W{{1,3}}(number|no|id|is))*\W{{0,4}}$")
_REFERENCE_FIELD = re.compile(rf"(^|_)({_REFERENCE})(_?(number|no))?$")
_PHONE_FIELD = re.compile(r"(^|_)((tele|cell)?phone|tel|mobile|fax|msisdn)(_?(number|no))?s?$")
_CARD_FIELD = re.compile(r"(^|_)(card|cc|pan)(_?(number|no))?$")


def personal_values(text: str, key: str) -> Iterator[tuple[Kind, str]]:
    """`key` is the one that the text stands under, which can settle what bare digits are."""
    if kind := kind_by_key(text, key):
        yield kind, text
        return
    for kind, pattern in _PATTERNS:
        for found in list(pattern.finditer(text)):
            start, end = found.span(1)
            if _is_personal(kind, found, _snake_case(key)):
                yield kind, found[1]
                text = text[:start] + "\0" * (end - start) + text[end:]


def kind_by_key(text: str, key: str) -> Kind | None:
    field = _snake_case(key)
    may_be_a_word = field.endswith(("token", "auth", "authorization")) and re.fullmatch(r"\D{,19}", text)
    if SECRET_NAME.search(field) and len(text) >= 6 and not may_be_a_word:
        return "key"
    if re.fullmatch(r"[+(]?\d[\d ().-]{6,24}", text):
        if _PHONE_FIELD.search(field):
            return "phone"
        if _CARD_FIELD.search(field) and len(digits(text)) >= 13:
            return "card"
    return None


def digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _snake_case(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", key).lower()


def _is_personal(kind: Kind, found: re.Match[str], field: str) -> bool:
    if kind in ("key", "email"):
        return not _NO_ADDRESS.search(found[1])
    before = found.string[max(0, found.start(1) - 40) : found.start(1)]
    is_reference = _ANNOUNCES_REFERENCE.search(before) if before else _REFERENCE_FIELD.search(field)
    if is_reference and found[1][0] not in "+(":
        return False
    return kind != "card" or _passes_luhn(digits(found[1]))


def _passes_luhn(number: str) -> bool:
    doubled = (sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(number)))
    return sum(doubled) % 10 == 0
