"""Count the fields and list items that an output shares with its label."""

import re
from collections import Counter
from dataclasses import dataclass, field

from stageblame.scoring.compare import Mismatch, first_mismatch, named_pairs
from stageblame.scoring.fields import MISSING, join, named, shown
from stageblame.values import Json, as_text


@dataclass(slots=True)
class Overlap:
    """Null, like absence, is no item: leaving out what is not there earns nothing and costs nothing."""

    right: int = 0
    missed: list[tuple[str, str]] = field(default_factory=list)
    """The path and the reason, for each expected item that the output lacks."""
    extra: list[tuple[str, str]] = field(default_factory=list)

    @property
    def precision(self) -> float:
        given = self.right + len(self.extra)
        return self.right / given if given else float(not self.missed)

    @property
    def recall(self) -> float:
        expected = self.right + len(self.missed)
        return self.right / expected if expected else 1.0

    @property
    def f1(self) -> float:
        wrong = len(self.missed) + len(self.extra)
        return 2 * self.right / (2 * self.right + wrong) if wrong else 1.0

    def add(self, expected: Json, got: Json, path: str) -> None:
        absent = got is None or got is MISSING
        if isinstance(expected, dict | list):
            if not isinstance(got, type(expected)):
                if not absent:
                    self.extra.append((path, Mismatch(path, expected, got).why))
                got = type(expected)()
            self._add_members(expected, got, path)
        elif (mismatch := first_mismatch(expected, got, path)) is None:
            self.right += expected is not None
        else:
            if expected is not None:
                self.missed.append((path, mismatch.why))
            if not absent:
                self.extra.append((path, mismatch.why))

    def add_phrases(self, phrases: list[Json], text: str, path: str) -> None:
        for phrase in phrases:
            if re.search(rf"(?<![A-Za-z0-9]){re.escape(as_text(phrase))}(?![A-Za-z0-9])", text):
                self.right += 1
            else:
                self.missed.append((path, f"{named(path)} lacks {shown(phrase)}"))

    def _add_members(self, expected: Json, got: Json, path: str) -> None:
        if isinstance(expected, dict):
            for key, want, have in named_pairs(expected, got):
                self.add(want, have, join(path, key))
            return
        missed, extra = _unpaired(expected, got)
        self.right += len(expected) - len(missed)
        self.missed += [(path, f"{named(path)} lacks {shown(item)}") for item in missed]
        self.extra += [(path, f"{named(path)} has the extra {shown(item)}") for item in extra]


def _unpaired(expected: list[Json], got: list[Json]) -> tuple[list[Json], list[Json]]:
    """What is left of each list once as many items as possible are paired, in any order."""
    if not any(isinstance(item, dict | list) for item in expected + got):
        want, have = (Counter((isinstance(item, bool), item) for item in side) for side in (expected, got))
        return [item for _, item in (want - have).elements()], [item for _, item in (have - want).elements()]
    fits = [[at for at, have in enumerate(got) if not first_mismatch(want, have)] for want in expected]
    taken_by: dict[int, int] = {}

    # A label that names few keys fits several items, so a later label may need it to take another (Kuhn).
    def pair(label: int, tried: set[int]) -> bool:
        untried = [at for at in fits[label] if at not in tried]
        tried.update(untried)
        for at in sorted(untried, key=taken_by.__contains__):
            if at not in taken_by or pair(taken_by[at], tried):
                taken_by[at] = label
                return True
        return False

    missed = [want for label, want in enumerate(expected) if not pair(label, set())]
    return missed, [have for at, have in enumerate(got) if at not in taken_by]
