"""Whether the cached base still says what the provider says."""

from collections.abc import Sequence

from stageblame.evidence.gate import could_show_a_drop, significant_drops, significant_rises
from stageblame.evidence.signflip import drop_p
from stageblame.experiments.first_look import Look, pair_up
from stageblame.experiments.notebook import Notebook, Pair, Unit, differences, gains, losses
from stageblame.experiments.study import BASE, Contrast, Measure, SetName

# These decide only whether the base is drawn again, so they spend none of alpha.
_FEW_CASES, _MANY_CASES = 8, 24
_REPEATED_SHARE = 1 / 3
_SUSPICIOUS_P = 0.05


def base_has_moved(book: Notebook, name: SetName, first: Look) -> bool:
    book.draw_afresh(name, BASE)
    draw = book.study.fresh(0)
    then_and_now = pair_up(first.base, book.results(name, BASE, draw), draw)
    tests = {measure: differences(measure, pairs) for measure, pairs in then_and_now.items()}
    return bool(significant_drops(tests, book.study.alpha) or significant_rises(tests, book.study.alpha))


def gains_look_stale(book: Notebook, measure: Measure, pairs: Sequence[Pair]) -> bool:
    """A provider that has improved lends head gains over the cached base, which can hide its losses.

    On fresh draws of both sides those gains vanish, and the losses remain.
    """
    study = book.study
    contrast = Contrast(measure, BASE, study.head)

    def afresh(cases: Sequence[str]) -> list[Pair]:
        units = [Unit(case, (study.fresh(0),)) for case in cases]
        return book.compare("checking that gains hide no losses", {contrast: units})[contrast]

    def repeat(cases: Sequence[str]) -> bool:
        few = cases[:_FEW_CASES]
        seen = sum(pair.difference for pair in pairs if pair.unit.case in few)
        return sum(pair.difference for pair in afresh(few)) / seen > _REPEATED_SHARE

    lost, gained = losses(pairs), gains(pairs)
    if not gained or not could_show_a_drop(len(lost), study.alpha) or not repeat(lost) or repeat(gained):
        return False
    both_kinds = afresh(lost[:_MANY_CASES] + gained[:_MANY_CASES])
    return drop_p(differences(measure, both_kinds)) <= _SUSPICIOUS_P
