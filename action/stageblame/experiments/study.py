"""The vocabulary of an experiment: what is measured, on which versions, and by whom."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol, TypeAlias

from stageblame.changes.hunks import Hunk
from stageblame.datasets.case import Case
from stageblame.evidence.levels import too_small
from stageblame.running.outcomes import Draw, Outcome, Unmeasured
from stageblame.scoring.grade import Grade
from stageblame.values import Json

SetName: TypeAlias = str | None
"""A stage's name for its frozen set, or None for the integration set."""

Score: TypeAlias = Literal["conformance", "correctness", "invariants", "runs"]
OF_CONTENT: tuple[Score, ...] = ("correctness", "invariants")

WIRING = "wiring"
FIRST_DRAW = "0"


def describe_set(name: SetName) -> str:
    return "the integration set" if name is None else f"the frozen set of {name}"


def draw_of(name: SetName, case: str, label: str) -> Draw:
    return Draw("integration" if name is None else f"frozen {name}", case, label)


class Measure(NamedTuple):
    set: SetName
    stage: str | None
    """None for the end of the chain."""
    score: Score
    category: str | None = None


END_TO_END = Measure(None, None, "correctness")
CHAIN_COMPLETES = Measure(None, None, "conformance")


class Arm(NamedTuple):
    """A version of the pipeline: the base with some of the edits, one of them perhaps partly undone."""

    edits: frozenset[str] = frozenset()
    undone: tuple[str, frozenset[Hunk]] | None = None
    kept: frozenset[str] = frozenset()
    """In a replay: the stages that answer as they did at the first draw."""
    repaired: str | None = None
    """In a replay: the stage whose output is corrected from its label."""

    def without(self, *edits: str) -> "Arm":
        return Arm(self.edits.difference(edits))


BASE = Arm()


class Contrast(NamedTuple):
    """The question: is `after` worse than `before`?"""

    measure: Measure
    before: Arm
    after: Arm


class Trial(NamedTuple):
    set: SetName
    case: str
    arm: Arm
    draw: str
    until: str | None = None
    """The stage after which the chain may stop, because nothing later is being measured."""


@dataclass(frozen=True, slots=True)
class Step:
    """One stage's part in a trial, or with no stage, the chain's result."""

    input: Json
    outcome: Outcome
    grade: Grade | None = None
    invariants: Grade | None = None


@dataclass(frozen=True, slots=True)
class Result:
    scores: Mapping[Measure, float]
    steps: Mapping[str | None, Step] = field(default_factory=dict)
    unscored: Unmeasured | None = None


@dataclass(frozen=True)
class Study:
    """What a run compares, and by which rules."""

    sets: Mapping[SetName, Sequence[Case]]
    edits: tuple[str, ...]
    """The changed stages in the chain's order, and the wiring if it changed."""
    alpha: float
    versions: str = ""
    """Names both sides together, so that their fresh draws are always made at the same time."""
    head_only: frozenset[SetName] = frozenset()
    """Sets that the base has no counterpart for."""
    strict: frozenset[str] = frozenset()
    code_stages: frozenset[str] = frozenset()
    floors: Mapping[str | None, float] = field(default_factory=dict)
    shared: tuple[frozenset[str], ...] = ()
    """Groups of stages that one and the same edit changed."""
    judged: frozenset[Measure] = frozenset()
    ungated: frozenset[Measure] = frozenset()
    """Scores that cannot block, because their judge is not to be believed."""

    @property
    def head(self) -> Arm:
        return Arm(frozenset(self.edits))

    def is_too_small(self, cases: int) -> bool:
        """Each set is a test to correct for, and so is each edit's own score in the chain."""
        return too_small(cases, len(self.sets) + (len(self.edits) if None in self.sets else 0), self.alpha)

    def fresh(self, draw: int) -> str:
        return f"{self.versions}:{draw}"

    def first_look(self) -> list[Trial]:
        return [
            Trial(name, case.id, arm, FIRST_DRAW)
            for name, cases in self.sets.items()
            for case in cases
            for arm in ((self.head,) if name in self.head_only else (BASE, self.head))
        ]


class Lab(Protocol):
    """Where trials are run: on the real pipeline, or in a simulation."""

    @property
    def refreshed(self) -> bool:
        """Whether old answers were already dropped for this change, in this run or an earlier one."""

    @property
    def inseparable(self) -> Collection[str]:
        """The stages that run inside the user's orchestrator, and so at its revision."""

    def run(self, purpose: str, trials: Sequence[Trial]) -> list[Result]: ...

    def hunks(self, stage: str) -> list[tuple[Hunk, ...]]:
        """The stage's edits, in groups that can each be undone alone."""

    def is_only_hunks(self, stage: str) -> bool:
        """Whether undoing every hunk gives back the base's stage."""

    def drop_superseded(self) -> bool:
        """Forget the answers of model versions that are gone. True if any had been used."""

    def refresh(self) -> None:
        """Forget the answers from earlier runs that this one used."""
