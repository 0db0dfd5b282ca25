"""One fixture."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from stageblame.values import Json

PROPOSED = "proposed"
"""The key of a recorded output that nobody has confirmed as the label."""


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

    @property
    def awaits_review(self) -> bool:
        return self.expect is None and PROPOSED in self.extra

    @property
    def label_or_proposal(self) -> Json:
        return self.extra[PROPOSED] if self.awaits_review else self.expect
