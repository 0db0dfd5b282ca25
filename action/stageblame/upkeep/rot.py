"""Whether a frozen set still looks like what its stage receives.

Each share (of inputs that have a key, a type, a null or a category) is compared by Fisher's exact
test, with Bonferroni's correction. A difference must be both large and beyond noise.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from stageblame.datasets.case import Case
from stageblame.report.model import Rot, RotKind
from stageblame.upkeep.anonymise import Anonymiser
from stageblame.upkeep.shapes import MOST_CATEGORIES, Path, dotted, fingerprint, may_be_category, nodes
from stageblame.values import Json, as_text, type_name

FALSE_ALARMS = 0.01
RARE = "rare"
"""The tag of a case that is in its set on purpose, and so says nothing about the mix."""

_KEPT = 2000
_LEAST_GAP: dict[RotKind, float] = {
    "gained": 0.05,
    "lost": 0.05,
    "type": 0.05,
    "presence": 0.1,
    "nulls": 0.1,
    "mix": 0.15,
    "labels": 0.15,
}
_DATE_OR_ID = re.compile(r"\d\D*\d\D*\d")


class _Trait(NamedTuple):
    path: Path
    kind: str
    """`present`, `filled`, `type`, `value` or `label`."""
    value: str | None = None


@dataclass(frozen=True)
class Profile:
    counts: Counter[_Trait]
    """How many inputs have each trait."""
    weight: float = 1.0
    """How many independent observations each of them is worth."""
    is_typical: bool = True


class Traffic:
    """A fixed-size random sample of the distinct inputs that a stage receives, as a set is."""

    def __init__(self) -> None:
        self.records = 0
        self._kept: dict[str, set[_Trait]] = {}
        self._repeats: Counter[str] = Counter()
        self._cutoff = "~"

    def add(self, given: Json, label: str | None = None) -> None:
        self.records += 1
        if (rank := fingerprint(given)) >= self._cutoff:
            return
        if rank in self._kept:
            self._repeats[rank] += 1
            return
        self._kept[rank] = _traits(given, label)
        if len(self._kept) > _KEPT:
            self._cutoff = sorted(self._kept)[_KEPT * 3 // 4]
            self._kept = {rank: traits for rank, traits in self._kept.items() if rank < self._cutoff}
            self._repeats = Counter({rank: n for rank, n in self._repeats.items() if rank in self._kept})

    def profile(self) -> Profile:
        """Where few inputs were seen only once, few are still unseen (Good, 1953), so noise is small."""
        distinct = max(len(self._kept), 1)
        once = distinct - len(self._repeats)
        weight = 1 + self._repeats.total() / distinct
        return Profile(_count(self._kept.values()), min(weight, distinct / once) if once else weight)


def profile_of_set(cases: Sequence[Case], labels: Sequence[str | None] | None = None) -> Profile:
    labelled = list(zip(cases, labels or [None] * len(cases), strict=True))
    typical = [(case, label) for case, label in labelled if RARE not in case.tags]
    counts = _count(_traits(case.input, label) for case, label in typical or labelled)
    return Profile(counts, is_typical=bool(typical))


class Gap(NamedTuple):
    kind: RotKind
    trait: _Trait
    frozen: tuple[int, int]
    """So many of so many."""
    live: tuple[int, int]

    @property
    def shares(self) -> tuple[float, float]:
        return self.frozen[0] / self.frozen[1], self.live[0] / self.live[1]

    @property
    def size(self) -> float:
        return self.shares[1] - self.shares[0]


def find_rot(
    stage: str | None, frozen: Profile, live: Profile, alpha: float, before: Sequence[Gap] | None = None
) -> list[Rot]:
    """The largest finding of each kind for each field. One is new if it was under half as large `before`."""
    compared = gaps(frozen, live)
    was = {gap.trait: gap.size for gap in before or ()}
    largest: dict[tuple[Path, RotKind], Gap] = {}
    for gap in sorted(compared, key=lambda gap: (round(abs(gap.size), 9), gap.size)):
        counts = frozen.is_typical or gap.kind in ("gained", "lost")
        is_large = abs(gap.size) >= _LEAST_GAP[gap.kind]
        if counts and is_large and _p(gap, live.weight) * len(compared) <= alpha:
            largest[gap.trait.path, gap.kind] = gap
    found = [
        Rot(
            stage=stage,
            kind=gap.kind,
            field=Anonymiser().clean(dotted(gap.trait.path)),
            value=Anonymiser().clean(gap.trait.value),
            frozen=gap.shares[0],
            live=gap.shares[1],
            new=before is not None and was.get(gap.trait, 0) / gap.size < 0.5,
        )
        for gap in largest.values()
    ]
    return sorted(found, key=lambda rot: (list(_LEAST_GAP).index(rot.kind), rot.field))


def gaps(frozen: Profile, live: Profile) -> list[Gap]:
    """Each share is taken among the inputs that could have the trait, so a lost object is one finding."""
    found = []
    sides = frozen.counts, live.counts
    categories = _categories(frozen) & _categories(live)
    for trait in sorted(frozen.counts.keys() | live.counts.keys(), key=repr):
        for kind, among in _questions(trait, categories):
            (then, of_then), (now, of_now) = ((side[trait], side[among]) for side in sides)
            if of_then and of_now:
                named: RotKind = "gained" if not then else "lost" if not now else kind
                found.append(
                    Gap(named if kind == "presence" else kind, trait, (then, of_then), (now, of_now))
                )
    return found


def _questions(trait: _Trait, categories: set[Path]) -> Iterator[tuple[RotKind, _Trait]]:
    path = trait.path
    match trait.kind, trait.value:
        case "present", _ if path and path[-1] is not None:
            yield "presence", _Trait(path[:-1], "type", type_name({}))
        case "type", "null":
            yield "nulls", _Trait(path, "present")
        case "type", _:
            yield "type", _Trait(path, "filled")
        case "value", _ if path in categories:
            yield "mix", _Trait(path, "filled")
        case "label", str():
            yield "labels", _Trait(path, "label")


def _categories(profile: Profile) -> set[Path]:
    """The fields that mostly hold one of a few short values."""
    values: defaultdict[Path, list[int]] = defaultdict(list)
    for trait, count in profile.counts.items():
        if trait.kind == "value":
            values[trait.path].append(count)
    return {
        path
        for path, counts in values.items()
        if len(counts) <= min(MOST_CATEGORIES, sum(counts) * profile.weight / 2)
        and sum(counts) >= 0.9 * profile.counts[_Trait(path, "filled")]
    }


def _traits(given: Json, label: str | None) -> set[_Trait]:
    traits = set() if label is None else {_Trait((), "label"), _Trait((), "label", label)}
    for path, node in nodes(given):
        traits |= _traits_of_node(path, type_name(node), as_text(node) if may_be_category(node) else None)
    return traits


@lru_cache(maxsize=4096)
def _traits_of_node(path: Path, type: str, short_value: str | None) -> set[_Trait]:
    traits = {_Trait(path, "present"), _Trait(path, "type", type)}
    if type != "null":
        traits.add(_Trait(path, "filled"))
    if short_value is not None and not _DATE_OR_ID.search(short_value):
        traits.add(_Trait(path, "value", short_value))
    return traits


def _count(inputs: Iterable[set[_Trait]]) -> Counter[_Trait]:
    return Counter(chain.from_iterable(inputs))


def _p(gap: Gap, weight: float) -> float:
    """Twice the smaller tail. SciPy's own would add most of a second to every check."""
    (hits, size), (live_hits, live_size) = gap.frozen, (round(count * weight) for count in gap.live)
    total, total_hits = size + live_size, hits + live_hits
    tail = (
        range(max(0, total_hits - live_size), hits + 1)
        if gap.size > 0
        else range(hits, min(size, total_hits) + 1)
    )
    ways = (_log_ways(total_hits, k) + _log_ways(total - total_hits, size - k) for k in tail)
    return 2 * sum(math.exp(each - _log_ways(total, size)) for each in ways)


def _log_ways(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
