"""All that the stand-in knows of English: words, sentences, quotations and negation."""

import re
from functools import lru_cache

COMMON = frozenset(
    re.findall(
        r"\w+",
        """a about am an and any are as at be been but by can could customer did do does for from had has have
        how i if in is it its me my no not of on one or our please s so t than that the their them there they
        this to us was we were what when where which who why will with would you your""",
    )
)
WORD = re.compile(r"[^\W_]+")
ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$")
FIGURE = re.compile(r"\d+(?:[.,-]\d+)*")
QUOTATION = re.compile(r'["“]([^"“”]+)["”]')
SENTENCE = re.compile(r'(?m)(?>["“][^"“”\n]*["”]|.)+?(?:(?<=[.!?])|(?<=[.!?]["”])|$)(?!\S)')
NEGATION = re.compile(r"\b(?:not|never|no|avoid|remove|drop|except|without)\b|n['’]t\b", re.IGNORECASE)
WORD_LIMIT = re.compile(r"\b(?:at most|under|up to|within|(?:more|fewer) than) (\d+) words", re.IGNORECASE)


@lru_cache(maxsize=4096)
def stems(text: str) -> frozenset[str]:
    """The words that carry meaning, with "charged" and "charges" made the same."""
    return frozenset(ENDING.sub("", word) for word in WORD.findall(text.lower()) if word not in COMMON)


def names(text: str, name: str) -> bool:
    """Whether the text speaks of a name: "the renewal date" speaks of `renewal_date`."""
    return bool(stems(name)) and stems(name) <= stems(text)


def says(text: str, phrase: str) -> bool:
    return phrase.lower() in text.lower()


def figures(text: str) -> frozenset[str]:
    return frozenset(FIGURE.findall(text))


def sentences(text: str) -> list[str]:
    """A quotation stays whole, however many full stops it holds."""
    return [sentence.strip() for sentence in SENTENCE.findall(text) if sentence.strip()]


def quotations(text: str) -> list[str]:
    return QUOTATION.findall(text)


def unquoted(text: str) -> str:
    return QUOTATION.sub("", text)


def forbids(sentence: str) -> bool:
    return NEGATION.search(unquoted(sentence)) is not None


def word_limit(text: str) -> int | None:
    return min(map(int, WORD_LIMIT.findall(text)), default=None)


def shortened(text: str, instructions: str) -> str:
    """The text, cut at the word limit that the instructions set, if they set one."""
    return " ".join(text.split()[: word_limit(instructions)])
