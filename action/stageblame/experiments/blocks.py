"""What blocks: drops that repeat on fresh draws, and single cases that must not break."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from stageblame.evidence.levels import RELIABLE_DRAWS, breaks, falls_through
from stageblame.experiments.notebook import Notebook, Pair, Unit, means
from stageblame.experiments.redraws import gated
from stageblame.experiments.study import BASE, Contrast, Measure, SetName, Study

Rule: TypeAlias = Literal["drop", "floor", "critical", "strict", "crash"]


@dataclass(frozen=True)
class Block:
    rule: Rule
    measure: Measure
    pairs: Sequence[Pair]
    """The evidence, which swaps then split among the edits."""
    cases: Sequence[str] = ()
    """The cases that reliably break, where the block rests on them."""


def tiny_measures(study: Study, pairs: Mapping[Measure, Sequence[Pair]]) -> list[Measure]:
    return [
        measure
        for measure in gated(study, pairs)
        if measure.category is None and study.is_too_small(len(pairs[measure]))
    ]


def case_blocks(
    book: Notebook, pairs: Mapping[Measure, Sequence[Pair]], found: Collection[Block]
) -> list[Block]:
    """Blocks that need no significance, for the stages that `found` does not already cover."""
    study = book.study
    covered = {(block.measure.set, block.measure.stage) for block in found}
    tiny = tiny_measures(study, pairs)
    suspects = {
        measure: suspect
        for measure, paired in pairs.items()
        if (measure.set, measure.stage) not in covered
        and measure not in study.ungated
        and (suspect := _suspect(study, measure, paired, measure in tiny))
    }
    reliable = _reliable_breaks(book, {measure: cases for measure, (_, cases) in suspects.items()})

    blocks = []
    named: set[tuple[SetName, str]] = set()
    for measure, (rule, _) in suspects.items():
        cases = list(dict.fromkeys(pair.unit.case for pair in reliable[measure]))
        if rule == "floor" and not _sinks_category(study, measure, pairs[measure], cases):
            continue
        # One break shows in several scores, and is reported under the first.
        if not named.issuperset((measure.set, case) for case in cases):
            named.update((measure.set, case) for case in cases)
            blocks.append(Block(rule, measure, reliable[measure], cases))
    return blocks


def _suspect(
    study: Study, measure: Measure, pairs: Sequence[Pair], tiny: bool
) -> tuple[Rule, list[str]] | None:
    broke = [pair.unit.case for pair in pairs if breaks(pair.difference)]
    if not broke:
        return None
    if measure.score == "runs":
        return ("crash", broke) if measure.stage in study.code_stages else None
    if measure.category is not None:
        return ("floor", broke) if _sinks_category(study, measure, pairs, broke) else None
    if tiny or measure.stage in study.strict:
        return "strict", broke
    critical = {case.id for case in study.sets[measure.set] if case.critical}
    return "critical", [case for case in broke if case in critical]


def _sinks_category(study: Study, measure: Measure, pairs: Sequence[Pair], cases: Collection[str]) -> bool:
    """Whether these losses alone, against all the gains, take the category through its floor."""
    if measure.stage not in study.floors:
        return False
    base, _ = means(pairs)
    moved = sum(pair.difference for pair in pairs if pair.difference > 0 or pair.unit.case in cases)
    return falls_through(study.floors[measure.stage], base, base + moved / len(pairs))


def _reliable_breaks(book: Notebook, suspects: Mapping[Measure, list[str]]) -> dict[Measure, list[Pair]]:
    """The fresh draws of the cases that break in every one. Noise is dropped at its first miss.

    A draw that went unscored, or never reached the stage, clears no case. Most of the draws must count.
    """
    study = book.study
    contrasts = {Contrast(measure, BASE, study.head): cases for measure, cases in suspects.items()}
    drawn: dict[Contrast, list[Pair]] = {}
    for draws in (1, 2, 4, RELIABLE_DRAWS):
        drawn = book.compare(
            "checking the cases that must not break",
            {
                contrast: [Unit(case, (study.fresh(draw),)) for case in cases for draw in range(draws)]
                for contrast, cases in contrasts.items()
            },
        )
        for contrast, pairs in drawn.items():
            held = {pair.unit.case for pair in pairs if not breaks(pair.difference)}
            contrasts[contrast] = [case for case in contrasts[contrast] if case not in held]
    reliable = {}
    for contrast, pairs in drawn.items():
        counted = Counter(pair.unit.case for pair in pairs)
        broken = {case for case in contrasts[contrast] if counted[case] > RELIABLE_DRAWS / 2}
        reliable[contrast.measure] = [pair for pair in pairs if pair.unit.case in broken]
    return reliable
