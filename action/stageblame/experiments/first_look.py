"""One draw of every case on both sides, and whether it can be trusted as a measurement."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from stageblame.datasets.case import Case
from stageblame.evidence.levels import TOLERATED_UNSCORED
from stageblame.evidence.signflip import drop_p
from stageblame.experiments.notebook import Notebook, Pair, Unit
from stageblame.experiments.study import BASE, Measure, Result, SetName, describe_set
from stageblame.running.outcomes import Failure


@dataclass(frozen=True)
class Look:
    """One set's results at one draw, by case. Unscored cases are in neither side."""

    base: Mapping[str, Result]
    head: Mapping[str, Result]
    pairs: dict[Measure, list[Pair]]
    unscored: Mapping[str, str]
    """The cause, by case."""
    base_problem: str | None = None
    errors: Sequence[str] = field(default_factory=list)


def read_look(book: Notebook, name: SetName, draw: str) -> Look:
    study = book.study
    base, head = book.results(name, BASE, draw), book.results(name, study.head, draw)
    base_down, head_down = _stages_down(base), _stages_down(head)
    # A stage that is down on a rare branch leaves the base fit to compare with.
    widely_down = (down.reason for down in base_down.values() if down.cases > len(base) / 2)
    base_problem = _lasting_outage(base) or next(widely_down, None)
    if base_problem or name in study.head_only:
        base = {}
    # Where the base runs, a stage that head cannot run is a regression, and is left to the gate.
    is_gated_in_chain = name is not None and None in study.sets and None not in study.head_only
    is_gated = base or (is_gated_in_chain and not base_problem)
    errors = [down.reason for stage, down in head_down.items() if stage in base_down or not is_gated]
    errors += _unscored_errors(name, study.sets[name], base, head, study.alpha)

    unscored = {
        case: run.unscored.reason for side in (base, head) for case, run in side.items() if run.unscored
    }
    if errors:
        return Look({}, {}, {}, unscored, errors=errors)  # a mean of what is left would mislead
    base, head = ({case: run for case, run in side.items() if case not in unscored} for side in (base, head))
    return Look(base, head, pair_up(base, head, draw), unscored, base_problem)


def pair_up(base: Mapping[str, Result], head: Mapping[str, Result], draw: str) -> dict[Measure, list[Pair]]:
    pairs = defaultdict(list)
    for case, result in base.items():
        unit, after = Unit(case, (draw,)), head[case].scores
        for measure, before in result.scores.items():
            if measure in after:
                pairs[measure].append(Pair(unit, before, after[measure]))
    return dict(pairs)


class _Down(NamedTuple):
    cases: int
    reason: str


def _stages_down(results: Mapping[str, Result]) -> dict[str, _Down]:
    """The stages that fail to load or mostly crash."""
    turns: Counter[str] = Counter()
    crashes: defaultdict[str, list[Result]] = defaultdict(list)
    for result in results.values():
        for measure, ran in result.scores.items():
            if measure.score == "runs" and measure.stage:
                turns[measure.stage] += 1
                if not ran:
                    crashes[measure.stage].append(result)
    return {
        stage: _Down(
            len(crashed), f"{stage} cannot run on {len(crashed)} of {turns[stage]} cases: {failure.reason}"
        )
        for stage, crashed in crashes.items()
        if len(crashed) > turns[stage] / 2 and isinstance(failure := crashed[0].steps[stage].outcome, Failure)
    }


def _lasting_outage(results: Mapping[str, Result]) -> str | None:
    lasting = [run.unscored.reason for run in results.values() if run.unscored and run.unscored.lasting]
    return lasting[0] if len(lasting) > len(results) / 2 else None


def _unscored_errors(
    name: SetName, cases: Sequence[Case], base: Mapping[str, Result], head: Mapping[str, Result], alpha: float
) -> list[str]:
    at_base, at_head = (
        {case: run.unscored for case, run in side.items() if run.unscored} for side in (base, head)
    )
    lost = at_base | at_head
    if not lost:
        return []
    cause = Counter(error.reason for error in lost.values()).most_common(1)[0][0]
    if len(lost) > TOLERATED_UNSCORED * len(cases):
        return [f"{len(lost)} of {len(cases)} cases in {describe_set(name)} could not be scored: {cause}"]
    if critical := next((case.id for case in cases if case.critical and case.id in lost), None):
        return [
            f"Critical case {critical} in {describe_set(name)} could not be scored: {lost[critical].reason}"
        ]
    if base and drop_p({case: (case in at_base) - (case in at_head) for case in lost}) <= alpha:
        counts = f"{len(at_head)} cases in {describe_set(name)} unscored, and base {len(at_base)}"
        return [f"Head left {counts}: {cause}"]
    return []
