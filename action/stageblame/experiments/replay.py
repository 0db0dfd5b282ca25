"""Change one stage's output in a low-scoring run, run the rest again, and see whether the run recovers.

A run can recover by luck, because the later stages and the judge are drawn afresh. So each change is set
against a control, which keeps the stage's output and draws the same later calls afresh.
"""

from collections.abc import Collection, Generator, Iterator
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from stageblame.evidence.levels import RELIABLE_DRAWS
from stageblame.experiments.attribution import Clue, Run, first_seen_in
from stageblame.experiments.study import Arm
from stageblame.experiments.yardstick import FixtureSet
from stageblame.running.outcomes import Answer
from stageblame.scoring.fields import MISSING
from stageblame.scoring.repair import repaired

FIRST_DRAWS = 3
DECISIVE_LEAD = 4
"""A stage is at fault once changing its output has recovered the run this many more times than keeping it."""

Outcome = TypeVar("Outcome")
Replay: TypeAlias = Generator[list[tuple[Arm, int]], list[bool], Outcome]
"""Asks for numbered draws of arms, and is told which of them recovered. So all runs can share a batch."""


class Probe(NamedTuple):
    stage: str
    changed: Arm
    control: Arm


class Tally(NamedTuple):
    draws: int
    changed: int
    control: int

    @property
    def verdict(self) -> Literal["at fault", "cleared", "unsure"]:
        lead = self.changed - self.control
        if lead <= 0 or self.control >= FIRST_DRAWS:
            return "cleared"
        return "at fault" if lead >= DECISIVE_LEAD else "unsure"


def replay(run: Run, fixtures: FixtureSet, inseparable: Collection[str]) -> Replay[Clue]:
    """Repairing any stage after the fault recovers the run too, so the earliest is the one to name."""
    # A fresh draw cannot clear a stage: one that is always wrong on this input is wrong again.
    checked = {stage for stage in run.steps if _repair(run, stage, fixtures) is not MISSING}
    checked.difference_update(inseparable)
    unsure, by_luck = [], False
    for probe in _probes(run, fixtures):
        if probe.stage in inseparable:
            continue
        tally = yield from _measure(probe)
        if tally.verdict == "at fault":
            if probe.changed.repaired is None:  # the same input gave a good output, so the input is sound
                return Clue("replay", _detail(probe, tally), probe.stage)
            return first_seen_in(probe.stage, run, checked, "replay", _detail(probe, tally))
        if tally.verdict == "unsure":
            checked.discard(probe.stage)
            unsure.append((probe, tally))
        by_luck = len(probe.control.kept) == len(run.steps) and tally.control >= FIRST_DRAWS
    if by_luck:
        return Clue("replay", "the same output scores well when it is graded again")
    if unsure:
        detail = ". ".join(_detail(*each) for each in unsure)
        stages = tuple(probe.stage for probe, _ in unsure)
        return Clue("replay", f"too few recoveries to rule out luck: {detail}", suspects=stages)
    return Clue("replay", "no one stage's repair or fresh draw recovers the run")


def departures(run: Run, fixtures: FixtureSet) -> set[str]:
    """The stages whose output a repair would change."""
    return {probe.stage for probe in _probes(run, fixtures) if probe.changed.repaired}


def calls_to_confirm(run: Run, stage: str, fixtures: FixtureSet) -> int:
    """What a replay takes with an empty cache, if it finds `stage` at fault and meets no noise."""
    is_judged = fixtures.rulers[None].metric.type == "rubric"

    def calls(arm: Arm) -> int:
        return len(run.steps) - len(arm.kept) + is_judged

    return sum(
        DECISIVE_LEAD * (calls(probe.changed) + calls(probe.control))
        if probe.stage == stage
        else FIRST_DRAWS * calls(probe.changed)
        for probe in _probes(run, fixtures)
        if probe.stage == stage or stage not in probe.control.kept
    )


def _probes(run: Run, fixtures: FixtureSet) -> Iterator[Probe]:
    """A repair from the label where that changes the output, and otherwise a fresh draw."""
    earlier: frozenset[str] = frozenset()
    for stage, step in run.steps.items():
        control = Arm(kept=earlier | {stage})
        repair = _repair(run, stage, fixtures)
        if repair is not MISSING and repair != step.outcome.output:
            yield Probe(stage, control._replace(repaired=stage), control)
        elif repair is MISSING or repair != fixtures.rulers[stage].labels[run.id]:
            yield Probe(stage, Arm(kept=earlier), control)
        earlier = control.kept


def _measure(probe: Probe) -> Replay[Tally]:
    first = range(FIRST_DRAWS)
    changed = sum((yield [(probe.changed, draw) for draw in first]))
    control = sum((yield [(probe.control, draw) for draw in first])) if changed else 0
    tally = Tally(FIRST_DRAWS, changed, control)
    while tally.verdict == "unsure" and tally.draws < RELIABLE_DRAWS:
        changed, control = yield [(probe.changed, tally.draws), (probe.control, tally.draws)]
        tally = Tally(tally.draws + 1, tally.changed + changed, tally.control + control)
    return tally


def _repair(run: Run, stage: str, fixtures: FixtureSet) -> object:
    ruler, outcome = fixtures.rulers[stage], run.steps[stage].outcome
    if not isinstance(outcome, Answer):
        return MISSING
    return repaired(ruler.metric, outcome.output, ruler.labels.get(run.id))


def _detail(probe: Probe, tally: Tally) -> str:
    change = "repaired from its label" if probe.changed.repaired else "drawn afresh"
    return (
        f"with {probe.stage} {change} the run recovers {tally.changed} times of {tally.draws}, "
        f"and with its output kept {tally.control}"
    )
