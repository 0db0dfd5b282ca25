"""One fixture."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from stageblame.values import Json


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    input: Json
    expect: Json = None
    """None when the case has no confirmed label."""
    critical: bool = False
    tags: tuple[str, ...] = ()
    extra: Mapping[str, Json] = field(default_factory=dict, compare=False)
    """Other keys, which are kept and ignored."""
    line: int | None = field(default=None, compare=False)
