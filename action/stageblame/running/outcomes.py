"""How a call is named, and the ways in which it can end."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from stageblame.errors import StageblameError
from stageblame.values import Json


class Draw(NamedTuple):
    """Which sample a call is. Cases never share one, or they would not be independent."""

    set: str
    case: str
    label: str


@dataclass(frozen=True, slots=True)
class Answer:
    output: Json
    grades: Mapping[str, float] | None = None
    """The stage's own scores on the rubric, from 0 to 1."""
    native: Json = None
    """What JSON loses of a Python stage's work: its result's types and its changes to its arguments."""
    envelope: Json = None
    """What self-graded code returned before its grades were taken off, which its own caller expects."""


FailureKind: TypeAlias = Literal[
    "template", "rejected", "refusal", "cut off", "empty", "load", "crash", "timeout", "parse", "contract"
]


@dataclass(frozen=True, slots=True)
class Failure:
    """The stage's own fault, which counts against its conformance."""

    kind: FailureKind
    reason: str
    output: Json = None


Outcome: TypeAlias = Answer | Failure


class Unmeasured(Exception):
    """A broken measurement: neither a wrong answer nor a right one, and never cached."""

    def __init__(self, reason: str, *, lasting: bool = False) -> None:
        super().__init__(reason)
        self.reason = reason
        self.lasting = lasting


class RunStopped(StageblameError):
    """No later call can succeed either: a bad key, a spent quota or a lasting outage."""


class CapReached(Exception):
    """The next call would go past `max_calls`."""
