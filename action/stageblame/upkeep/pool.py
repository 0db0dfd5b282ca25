"""A seeded sample of distinct inputs that leaves out no category or shape, in constant memory.

Inputs are ranked by a hash, and the lowest win. So the sample does not depend on the order of the
records, and changes little as a ledger grows.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from stageblame.upkeep.ledger import Record
from stageblame.upkeep.shapes import MOST_CATEGORIES, Path, fingerprint, may_be_category, nodes
from stageblame.values import Json, type_name

_MOST_TRAITS = 2000
_RANKS_REMEMBERED = 20_000


class Candidate(NamedTuple):
    rank: str
    record: Record
    traits: list[Hashable]
    """Its categories, the shapes in its input, and the input's short values."""


class Pool:
    def __init__(self, size: int, seed: int, identify: Callable[[Record], str]) -> None:
        """Records that `identify` gives one name are duplicates. It is asked about few of them."""
        self._size, self._salt, self._identify = size, f"{seed} ", identify
        self._lowest: dict[str, Candidate] = {}
        self._cutoff = "~"
        self._settled: set[str] = set()
        self._by_category: dict[Hashable, Candidate] = {}
        self._by_shape: dict[Hashable, Candidate] = {}
        self._by_value: defaultdict[Path, dict[Hashable, Candidate]] = defaultdict(dict)
        self._free_text: set[Path] = set()

    def offer(self, record: Record, categories: list[Hashable]) -> None:
        shapes: list[Hashable] = []
        values = []
        for path, node in nodes(record.input):
            if type(node) is dict:
                shapes.append((path, frozenset(node)))
            else:
                shapes.append((path, type_name(node), node in ("", [])))
                if path not in self._free_text and may_be_category(node):
                    values.append((path, node))
        candidate = Candidate(fingerprint(record.input, self._salt), record, [*categories, *shapes, *values])
        _keep_lowest(self._by_category, categories, candidate)
        _keep_lowest(self._by_shape, shapes, candidate)
        for trait in values:
            self._note_value(trait, candidate)
        if candidate.rank < self._cutoff and candidate.rank not in self._settled:
            self._admit(candidate)

    def finalists(self) -> list[Record]:
        """Every record that may be drawn."""
        kept = [
            *self._lowest.values(),
            *(each for examples, _ in self._wishes() for each in examples.values()),
        ]
        return [candidate.record for candidate in kept]

    def draw(self) -> list[tuple[Record, bool]]:
        """Each record, and whether it took the place of a random one for the sake of something rare."""
        wishes = self._wishes()
        rare: dict[str, Candidate] = {}
        granted: set[Hashable] = set()
        while True:
            random = [(name, each) for name, each in _ranked(self._lowest) if name not in rare]
            chosen = dict(random[: self._size - len(rare)]) | rare
            have = granted.union(*(each.traits for each in chosen.values()))
            missing = [
                (order, examples[trait].rank, examples[trait])
                for order, (examples, room) in enumerate(wishes)
                if len(rare) < room
                for trait in examples.keys() - have
            ]
            if not missing:
                return [(chosen[name].record, name in rare) for name in sorted(chosen)]
            *_, example = min(missing, key=lambda wish: wish[:2])
            granted.update(example.traits)
            rare.setdefault(self._identify(example.record), example)

    def _wishes(self) -> list[tuple[dict[Hashable, Candidate], int]]:
        """An example of each trait, most wanted first, and how much of the sample may go to such examples."""
        size = self._size
        by_value = {trait: each for values in self._by_value.values() for trait, each in values.items()}
        return [
            (self._by_shape, size // 2),
            (self._by_category, size),
            (self._by_shape, size),
            (by_value, size // 4),
        ]

    def _note_value(self, trait: tuple[Path, Json], candidate: Candidate) -> None:
        path = trait[0]
        if path in self._by_value or len(self._by_value) + len(self._free_text) < _MOST_TRAITS:
            _keep_lowest(self._by_value[path], (trait,), candidate)
            if len(self._by_value[path]) > MOST_CATEGORIES:
                self._free_text.add(path)
                del self._by_value[path]

    def _admit(self, candidate: Candidate) -> None:
        if len(self._settled) > _RANKS_REMEMBERED:
            self._settled.clear()
        if not candidate.record.error:
            self._settled.add(candidate.rank)
        _keep_lowest(self._lowest, (self._identify(candidate.record),), candidate, room=2 * self._size + 1)
        if len(self._lowest) > 2 * self._size:
            ranked = _ranked(self._lowest)
            self._lowest, self._cutoff = dict(ranked[: self._size]), ranked[self._size][1].rank


def _ranked(candidates: dict[str, Candidate]) -> list[tuple[str, Candidate]]:
    return sorted(candidates.items(), key=lambda item: item[1].rank)


def _keep_lowest(
    kept: dict[Json, Candidate], keys: Iterable[Json], new: Candidate, room: int = _MOST_TRAITS
) -> None:
    """Of two records of one input, the first that has an output wins."""
    rank = new.rank
    for key in keys:
        if (old := kept.get(key)) is None:
            if len(kept) < room:
                kept[key] = new
        elif rank < old.rank or (rank == old.rank and old.record.error):
            kept[key] = new
