"""Which edits caused the blocks, and what reverting them measures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from stageblame.evidence.gate import significant_drops
from stageblame.evidence.shapley import EXACT_UP_TO
from stageblame.evidence.signflip import Differences
from stageblame.experiments.blocks import Block
from stageblame.experiments.notebook import Notebook, Pair, differences, means
from stageblame.experiments.retest import retest
from stageblame.experiments.study import BASE, END_TO_END, WIRING, Arm, Contrast, Measure, Study
from stageblame.experiments.swaps import smallest_revert, split, swap, total


@dataclass
class Blame:
    """Filled in step by step, so that what was found survives a cap on calls."""

    guilty: dict[str, Block] = field(default_factory=dict)
    """Each blamed edit, with the block that shows it most directly."""
    pair: Sequence[str] = ()
    """Blamed edits that do no harm alone."""
    shares: Mapping[str, Differences] = field(default_factory=dict)
    """Of the end-to-end change."""
    revert: Sequence[str] = ()
    score_after_revert: float | None = None
    doubted: bool = False
    """Whether fresh draws failed to repeat a suspicion at once, as they would after a provider's drift."""


def blame_directly(study: Study, blocks: Sequence[Block], blame: Blame) -> None:
    """What takes no call: a block on frozen inputs is its stage's, and the only edit is behind any."""
    for block in _nearest_first(blocks):
        if edit := block.measure.set or (study.edits[0] if len(study.edits) == 1 else None):
            blame.guilty.setdefault(edit, block)


def assign_blame(
    book: Notebook, blocks: Sequence[Block], pairs: Mapping[Measure, Sequence[Pair]], blame: Blame
) -> None:
    if len(book.study.edits) > 1:
        for block in _nearest_first(blocks):
            if block.measure.set is None:
                _blame_in_chain(book, block, blame)
    if end_to_end := pairs.get(END_TO_END):
        blame.shares = split(book, END_TO_END, end_to_end)
        if blame.guilty:
            _advise(book, end_to_end, blame)


def _nearest_first(blocks: Sequence[Block]) -> list[Block]:
    """The nearer a score is to the stage, the fewer calls it takes to look into."""
    return sorted(blocks, key=lambda b: (b.measure.set is None, b.measure.stage is None, b.rule != "drop"))


def _blame_in_chain(book: Notebook, block: Block, blame: Blame) -> None:
    """A share alone is no proof: of two edits that need each other, one gets a large negative share."""
    study = book.study
    shares = split(book, block.measure, block.pairs)
    worst_first = sorted(study.edits, key=lambda edit: sum(shares[edit].values()))
    needed = smallest_revert(book, block.measure, block.pairs, worst_first)
    significant = significant_drops(shares, study.alpha)
    partners = [edit for edit in worst_first[:EXACT_UP_TO] if _is_partner(book, block, edit)]
    suspects = [edit for edit in worst_first if edit in {*needed, *significant, *partners}]

    guilty = [edit for edit in suspects if edit in blame.guilty or _harms(book, block, edit, needed, blame)]
    tied = {edit for edit in study.edits if edit in book.lab.inseparable or edit == WIRING}
    guilty = [edit for edit in guilty or needed if edit not in tied or len(tied) == 1]
    for edit in guilty:
        blame.guilty.setdefault(edit, block)
    if len(guilty) > 1:
        harmless_alone = [edit for edit in guilty if _is_harmless_alone(book, block, edit)]
        blame.pair = harmless_alone if len(harmless_alone) > 1 else blame.pair


def _harms(book: Notebook, block: Block, edit: str, needed: Sequence[str], blame: Blame) -> bool:
    """Whether, on fresh draws, the edit harms head, or harms it once the other culprits are gone."""
    head = book.study.head
    contexts = dict.fromkeys([head, head.without(*(other for other in needed if other != edit))])
    contrasts = [Contrast(block.measure, context.without(edit), context) for context in contexts]
    swapped = {contrast: swap(book, contrast, block.pairs) for contrast in contrasts}
    suspects = {contrast: pairs for contrast, pairs in swapped.items() if total(pairs) < 0}
    if not suspects:
        return False
    outcome = retest(book, "confirming the blame", suspects)
    blame.doubted |= outcome.took_whole_set
    return bool(outcome.confirmed)


def _is_partner(book: Notebook, block: Block, edit: str) -> bool:
    """Half of a pair gets only half the drop as its share, which is often too little to be significant."""
    head = book.study.head
    at_head = swap(book, Contrast(block.measure, head.without(edit), head), block.pairs)
    return total(at_head) < total(block.pairs) / 2 and _is_harmless_alone(book, block, edit)


def _is_harmless_alone(book: Notebook, block: Block, edit: str) -> bool:
    alone = swap(book, Contrast(block.measure, BASE, Arm(frozenset([edit]))), block.pairs)
    return total(alone) > total(block.pairs) / 3 and not significant_drops(
        {edit: dict(enumerate(pair.difference for pair in alone))}, book.study.alpha
    )


def _advise(book: Notebook, end_to_end: Sequence[Pair], blame: Blame) -> None:
    study = book.study
    revert = set(blame.guilty).difference(blame.pair[1:])
    revert.update(*(stages for stages in study.shared if stages & revert))
    # An edit that only adapts to a reverted one has to go with it.
    others = [edit for edit in study.edits if edit not in revert]
    for also in ([], *([edit] for edit in others), others):
        mended = study.head.without(*revert, *also)
        beside_head = swap(book, Contrast(END_TO_END, study.head, mended), end_to_end)
        if not significant_drops({END_TO_END: differences(END_TO_END, beside_head)}, study.alpha):
            break
    if reverted := swap(book, Contrast(END_TO_END, BASE, mended), end_to_end):
        blame.revert = [edit for edit in study.edits if edit not in mended.edits]
        _, blame.score_after_revert = means(reverted)
