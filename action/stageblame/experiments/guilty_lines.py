"""Which of the edits inside a blamed stage did the harm."""

import itertools
import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from stageblame.changes.hunks import Hunk
from stageblame.experiments.blocks import Block
from stageblame.experiments.notebook import Notebook, Pair
from stageblame.experiments.retest import retest
from stageblame.experiments.study import Arm, Contrast
from stageblame.experiments.swaps import swap, total

Group: TypeAlias = tuple[Hunk, ...]

_ARMS_AT_ONCE = 6


class MeasuredHunk(NamedTuple):
    hunk: Hunk
    delta: float
    guilty: bool


def find_guilty_lines(book: Notebook, stage: str, block: Block) -> list[MeasuredHunk]:
    """Worst first. Each delta is in the score that blocked."""
    groups = book.lab.hunks(stage)
    if not groups:
        return []
    head = book.study.head
    caused = swap(book, Contrast(block.measure, head.without(stage), head), block.pairs)
    if total(caused) >= 0:
        caused = list(block.pairs)  # another edit breaks the same cases
    # Evidence from a few chosen cases is scaled back to the whole set.
    weight = len(block.cases) / len(book.study.sets[block.measure.set]) if block.cases else 1.0
    if len(groups) == 1 and book.lab.is_only_hunks(stage):
        found = [MeasuredHunk(hunk, total(caused) / len(caused), True) for hunk in groups[0]]
    else:
        found = list(_Search(book, stage, block, caused, groups).among(groups))
    weighed = (each._replace(delta=each.delta * weight) for each in found)
    return sorted(weighed, key=lambda each: (not each.guilty, each.delta))


class _Search:
    def __init__(
        self, book: Notebook, stage: str, block: Block, caused: Sequence[Pair], groups: Sequence[Group]
    ) -> None:
        self._book, self._stage, self._measure, self._caused = book, stage, block.measure, caused
        self._all = frozenset(itertools.chain(*groups))

    def among(self, groups: Sequence[Group]) -> Iterator[MeasuredHunk]:
        """Many edits are tried in batches, and only a guilty batch is opened."""
        size = math.ceil(len(groups) / _ARMS_AT_ONCE)
        batches = [groups[start : start + size] for start in range(0, len(groups), size)]
        verdicts = self._try([frozenset(itertools.chain(*batch)) for batch in batches])
        for batch, (delta, guilty) in zip(batches, verdicts, strict=True):
            if len(batch) == 1:
                yield from (MeasuredHunk(hunk, delta, guilty) for hunk in batch[0])
            elif guilty:
                yield from self.among(batch)

    def _try(self, batches: Sequence[frozenset[Hunk]]) -> list[tuple[float, bool]]:
        """Undo each batch. If none helps, several may break the same cases, so apply each alone."""
        undone = [Contrast(self._measure, self._undoing(batch), self._undoing(())) for batch in batches]
        alone = [
            Contrast(self._measure, self._undoing(self._all), self._undoing(self._all - batch))
            for batch in batches
        ]
        for contrasts, whole_set in ((undone, False), (alone, False), (undone, True)):
            suspects = dict.fromkeys(contrasts, self._caused)
            outcome = retest(self._book, "finding the guilty lines", suspects, whole_set=whole_set)
            if outcome.confirmed:
                break
        return [(outcome.effects[contrast], contrast in outcome.confirmed) for contrast in contrasts]

    def _undoing(self, hunks: Collection[Hunk]) -> Arm:
        return Arm(self._book.study.head.edits, (self._stage, frozenset(hunks)) if hunks else None)
