"""Split a change among edits, so that the shares sum to the total."""

import itertools
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TypeAlias

Weights: TypeAlias = Mapping[frozenset[str], Mapping[str, float]]
"""For each mix of edits that must be run: the weight of its score in each edit's share."""

EXACT_UP_TO = 4


def weights(edits: tuple[str, ...], seed: str) -> Weights:
    """Shapley's: what an edit adds to those before it, averaged over the orders of the edits.

    Past four edits, each case takes one seeded order and its reverse. The mean over the cases is
    still unbiased, and the mixes to run grow linearly with the edits.
    """
    if len(edits) <= EXACT_UP_TO:
        return _over_all_orders(edits)
    order = random.Random(seed).sample(edits, len(edits))
    return _over([order, order[::-1]])


def shares(weights: Weights, scores: Mapping[frozenset[str], float]) -> dict[str, float]:
    total: dict[str, float] = {}
    for mix, by_edit in weights.items():
        for edit, weight in by_edit.items():
            total[edit] = total.get(edit, 0.0) + weight * scores[mix]
    # Rounding turns what cancels into a true zero, which the sign tests leave out.
    return {edit: round(share, 12) for edit, share in total.items()}


@cache
def _over_all_orders(edits: tuple[str, ...]) -> Weights:
    return _over(list(itertools.permutations(edits)))


def _over(orders: Sequence[Sequence[str]]) -> Weights:
    counts: dict[frozenset[str], Counter[str]] = {}
    for order in orders:
        for position, edit in enumerate(order):
            counts.setdefault(frozenset(order[:position]), Counter())[edit] -= 1
            counts.setdefault(frozenset(order[: position + 1]), Counter())[edit] += 1
    return {mix: {edit: n / len(orders) for edit, n in count.items()} for mix, count in counts.items()}
