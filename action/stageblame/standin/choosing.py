"""Choose between options by the words that they share with a text."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

from stageblame.standin.words import forbids, sentences, stems

HESITATION = 0.3
"""The most that noise adds to an option's score, in shared words: enough to settle only a close call."""


class Choice(NamedTuple):
    name: str
    confidence: float


def classify(text: str, definitions: Mapping[str, str], dice: Random) -> Choice:
    said = stems(text)
    scores = {
        name: sum(weights[word] for word in sorted(said & weights.keys())) + dice.uniform(0, HESITATION)
        for name, weights in _weights(tuple(definitions.items())).items()
    }
    best, *others = sorted(scores, key=scores.__getitem__, reverse=True)
    margin = scores[best] - (scores[others[0]] if others else 0)
    return Choice(best, round(1 - 0.5 / (1 + margin), 2))


@lru_cache(maxsize=64)
def _weights(definitions: tuple[tuple[str, str], ...]) -> dict[str, dict[str, float]]:
    """A word counts for less the more definitions use it, and against one that rules it out."""
    signs = {name: _signs(name, meaning) for name, meaning in definitions}
    uses = Counter(word for words in signs.values() for word in words)
    return {name: {word: sign / uses[word] for word, sign in words.items()} for name, words in signs.items()}


def _signs(name: str, meaning: str) -> dict[str, int]:
    """The first sentence defines. A later one that is negated, such as "Not refunds.", rules out."""
    signs = dict.fromkeys(stems(name), 1)
    for position, sentence in enumerate(sentences(meaning)):
        sign = -1 if position and forbids(sentence) else 1
        signs = dict.fromkeys(stems(sentence), sign) | signs
    return signs


def matching(candidates: Sequence[str], description: str) -> list[str]:
    """The candidates that share a word with the description: most words first, then as they came."""
    shared = {candidate: len(stems(candidate) & stems(description)) for candidate in candidates}
    return sorted(filter(shared.get, shared), key=lambda candidate: -shared[candidate])
