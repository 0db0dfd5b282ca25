"""Find the significant drops, drawing again only the cases that flipped."""

from collections.abc import Mapping, Sequence

from stageblame.evidence.gate import significant_drops, worth_redrawing
from stageblame.evidence.levels import LOOKS, falls_through, flips
from stageblame.experiments.notebook import Notebook, Pair, Unit, differences, means
from stageblame.experiments.study import BASE, END_TO_END, Contrast, Measure, Study


def gated(study: Study, pairs: Mapping[Measure, Sequence[Pair]]) -> list[Measure]:
    """The scores whose drop blocks. An unchanged stage's counts if its cases mostly have no end score."""
    measures = [measure for measure in pairs if measure not in study.ungated]
    ended = {pair.unit.case for pair in pairs[END_TO_END]} if END_TO_END in measures else set()

    def gates(measure: Measure) -> bool:
        if measure.category is not None:
            return measure.stage in study.floors
        if measure.stage is None or measure.stage in study.edits:
            return True
        return sum(pair.unit.case in ended for pair in pairs[measure]) <= len(pairs[measure]) / 2

    return [measure for measure in measures if measure.score != "runs" and gates(measure)]


def find_drops(book: Notebook, pairs: dict[Measure, list[Pair]]) -> list[Measure]:
    """Sharpens `pairs` in place, so that what was learnt survives a cap on calls."""
    study = book.study
    family = undecided = gated(study, pairs)
    first = {measure: pairs[measure] for measure in family}
    drops: list[Measure] = []
    for draws, spend in LOOKS.items():
        steady = False
        if draws > 1:
            sharper, steady = _redraw(book, {measure: first[measure] for measure in undecided}, draws)
            pairs.update(sharper)
        # Where every re-draw repeats the first, so would the rest: this look is the last.
        spend = max(LOOKS.values()) if steady else spend
        tests = {measure: differences(measure, pairs[measure]) for measure in family}
        drops += [measure for measure in significant_drops(tests, study.alpha, spend) if measure not in drops]
        if steady or draws == max(LOOKS):
            break
        undecided = [
            measure
            for measure in undecided
            if measure not in drops
            and _would_block(study, measure, pairs[measure])
            and worth_redrawing(tests[measure], draws, study.alpha)
        ]
    return [measure for measure in drops if _would_block(study, measure, pairs[measure])]


def _would_block(study: Study, measure: Measure, pairs: Sequence[Pair]) -> bool:
    return measure.category is None or falls_through(study.floors[measure.stage], *means(pairs))


def _redraw(
    book: Notebook, first: Mapping[Measure, Sequence[Pair]], draws: int
) -> tuple[dict[Measure, list[Pair]], bool]:
    """The sharper pairs, and whether every new draw only repeated the first."""
    again = book.compare(
        "re-drawing the cases that flipped",
        {
            Contrast(measure, BASE, book.study.head): [
                Unit(pair.unit.case, (str(draw),))
                for pair in pairs
                if flips(pair.difference)
                for draw in range(1, draws)
            ]
            for measure, pairs in first.items()
        },
    )
    sharper, steady = {}, True
    for contrast, redrawn in again.items():
        by_case: dict[str, list[Pair]] = {pair.unit.case: [pair] for pair in first[contrast.measure]}
        for pair in redrawn:
            steady &= pair[1:] == by_case[pair.unit.case][0][1:]
            by_case[pair.unit.case].append(pair)
        sharper[contrast.measure] = [over_flipping_draws(drawn) for drawn in by_case.values()]
    return sharper, steady


def over_flipping_draws(drawn: Sequence[Pair]) -> Pair:
    """Average one case over those of its draws that flip, if the first one did.

    Given that the first draw flipped, any flipping draw could have come first, so this is unbiased.
    The plain mean of the re-draws is not: it blocks changes that only lower the noise.
    """
    if not flips(drawn[0].difference):
        return drawn[0]
    flipping = [pair for pair in drawn if flips(pair.difference)]
    draws = tuple(pair.unit.draws[0] for pair in flipping)
    return Pair(Unit(drawn[0].unit.case, draws), *means(flipping))
