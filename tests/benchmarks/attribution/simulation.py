"""A simulated pipeline that stands in for the real lab, under the product's own experiments and gate.

Each stage gets each case right with a chance of its own. Answers are memoised as real ones are: by the
stage's version, the case, its input and the draw.
"""

import random
from dataclasses import dataclass, field
from functools import cache

from stageblame.changes.hunks import Hunk
from stageblame.datasets.case import Case
from stageblame.experiments.study import BASE, FIRST_DRAW, Measure, Result, Study, Trial

RIGHT, WRONG = "right", "wrong"
ALTERED = "right, in a form that a later stage may trip over"
RECOVERABLE = "wrong, in a way that the next stage makes up for"
HUNKS = [Hunk("prompt.md", line, line, "") for line in (1, 3, 5, 7)]
measure = cache(Measure)


@dataclass(frozen=True)
class Noise:
    """An end-to-end score, and the share of results that flip between identical runs."""

    mean: float
    flips: float

    def chance(self, rng, stages):
        """One stage's chance on one case, from the beta law that gives the chain those two figures."""
        mean, square = self.mean ** (1 / stages), (self.mean - self.flips / 2) ** (1 / stages)
        weight = mean * (1 - mean) / (square - mean**2) - 1
        return rng.betavariate(mean * weight, (1 - mean) * weight)


@dataclass
class Behaviour:
    """One version of one stage. Each mapping is by case."""

    chance: dict
    emits: dict = field(default_factory=dict)
    """What it gives in place of a plainly right answer."""
    trips: bool = False
    """Whether an altered input makes it fail."""
    grade: dict | None = None
    """The score of a right answer, if not 1."""


class Simulation:
    refreshed = False
    inseparable = ()

    def __init__(self, seed, noise, cases, frozen, stages=4):
        self.rng = random.Random(seed)
        self.noise = noise
        self.stages = [f"stage{number}" for number in range(stages)]
        self.ids = {None: [f"i{n}" for n in range(cases)]}
        self.ids |= {stage: [f"f{n}" for n in range(frozen)] for stage in self.stages}
        self.base = {
            stage: Behaviour({case: self.new_chance() for case in self.ids[None] + self.ids[stage]})
            for stage in self.stages
        }
        self.head = {}
        self.guilty_hunk = {}
        self.shared = ()
        self.answers = {}
        self.calls = 0
        self._warm = []

    def new_chance(self):
        return self.noise.chance(self.rng, len(self.stages))

    def study(self):
        edits = tuple(stage for stage in self.stages if stage in self.head)
        sets = {name: [Case(case, None) for case in self.ids[name]] for name in (None, *edits)}
        return Study(sets, edits, alpha=0.02, versions="fresh", shared=self.shared)

    def warm(self):
        """Fill the cache as a run on the default branch would, unless that was already done."""
        if self._warm:
            return
        self.run("", [Trial(name, case, BASE, FIRST_DRAW) for name, ids in self.ids.items() for case in ids])
        self._warm, self.calls = list(self.answers), 0

    def run(self, purpose, trials):
        return [self._result(trial) for trial in trials]

    def hunks(self, stage):
        return [(hunk,) for hunk in HUNKS] if stage in self.guilty_hunk else []

    def is_only_hunks(self, stage):
        return True

    def drop_superseded(self):
        return False

    def refresh(self):
        self.refreshed = True
        for key in self._warm:
            del self.answers[key]

    def _result(self, trial):
        name, case, arm, draw, until = trial
        scores, state, score = {}, RIGHT, 0.0
        for stage in [name] if name else self.stages:
            undone = arm.undone[1] if arm.undone and arm.undone[0] == stage else frozenset()
            edited = stage in arm.edits and len(undone) < len(HUNKS)
            acts_edited = edited and self.guilty_hunk.get(stage) not in undone
            behaviour = (self.head if acts_edited else self.base)[stage]
            key = (stage, edited and (undone,), case, state, draw)
            if key not in self.answers:
                self.calls += 1
                self.answers[key] = self._answer(behaviour, case, state)
            state = self.answers[key]
            score = float(state in (RIGHT, ALTERED)) * (behaviour.grade[case] if behaviour.grade else 1)
            scores[measure(name, stage, "conformance")] = 1.0
            scores[measure(name, stage, "correctness")] = score
            if stage == until:
                return Result(scores)
        if name is None:
            scores[measure(None, None, "conformance")] = 1.0
            scores[measure(None, None, "correctness")] = score
        return Result(scores)

    def _answer(self, behaviour, case, given):
        if given == WRONG or (given == ALTERED and behaviour.trips):
            return WRONG
        return behaviour.emits.get(case, RIGHT) if self.rng.random() < behaviour.chance[case] else WRONG
