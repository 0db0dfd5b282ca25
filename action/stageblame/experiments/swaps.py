"""Chains that mix base and head: each edit's share of a change, and the effect of a revert."""

import itertools
from collections.abc import Hashable, Iterator, Sequence

from stageblame.evidence import shapley
from stageblame.evidence.signflip import Differences, drop_p
from stageblame.experiments.notebook import Notebook, Pair, differences
from stageblame.experiments.study import BASE, Arm, Contrast, Measure

_PURPOSE = "swapping the edits"


def split(book: Notebook, measure: Measure, pairs: Sequence[Pair]) -> dict[str, Differences]:
    """Each edit's share of each pair's difference, on the same draws, so the shares sum to the total."""
    edits = book.study.edits
    weights = [shapley.weights(edits, seed=pair.unit.case) for pair in pairs]
    book.measure(
        _PURPOSE,
        ((measure, Arm(mix), pair.unit) for pair, mixes in zip(pairs, weights, strict=True) for mix in mixes),
    )
    shares: dict[str, dict[Hashable, float]] = {edit: {} for edit in edits}
    for key, pair, mixes in zip(differences(measure, pairs), pairs, weights, strict=True):
        # A mix that ends before the measured stage says nothing about it, so it counts as the base.
        scores = {
            mix: pair.before if (score := book.score(measure, Arm(mix), pair.unit)) is None else score
            for mix in mixes
        }
        for edit, share in shapley.shares(mixes, scores).items():
            shares[edit][key] = share
    return dict(shares)


def swap(book: Notebook, contrast: Contrast, pairs: Sequence[Pair]) -> list[Pair]:
    """The contrast, on the cases and draws of `pairs`."""
    return book.compare(_PURPOSE, {contrast: [pair.unit for pair in pairs]})[contrast]


def total(pairs: Sequence[Pair]) -> float:
    return sum(pair.difference for pair in pairs)


def smallest_revert(
    book: Notebook, measure: Measure, pairs: Sequence[Pair], worst_first: Sequence[str]
) -> Sequence[str]:
    """The fewest edits without which most of the drop is gone, and what is left is not significant."""
    study = book.study
    for revert in _reverts(worst_first):
        left = swap(book, Contrast(measure, BASE, study.head.without(*revert)), pairs)
        if total(left) > total(pairs) / 2 and drop_p(differences(measure, left)) > study.alpha:
            return revert
    return worst_first


def _reverts(worst_first: Sequence[str]) -> Iterator[Sequence[str]]:
    """Smallest first: every subset of the worst few, then ever more of the rest."""
    few = worst_first[: shapley.EXACT_UP_TO]
    for size in range(1, len(worst_first)):
        yield from itertools.combinations(few, size) if size <= len(few) else [worst_first[:size]]
