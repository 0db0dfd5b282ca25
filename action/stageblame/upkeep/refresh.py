"""Merge a sample into a set, keeping every label that someone has confirmed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from stageblame.datasets.case import PROPOSED, Case
from stageblame.upkeep.rot import RARE
from stageblame.upkeep.sampling import Drawn, case_id
from stageblame.upkeep.set_file import Row, SetFile
from stageblame.upkeep.shapes import Path, dotted, nodes
from stageblame.values import Json


@dataclass(frozen=True)
class Refresh:
    """What a set would become. Nothing is written until `save`."""

    file: SetFile
    rows: Mapping[str, Row]
    drawn: int
    replaced: int
    """Personal values in the new cases."""
    kept: int
    """Confirmed cases outside the sample that stay, and `pruned` those that go."""
    pruned: int
    gained: Sequence[str]
    lost: Sequence[str]

    @property
    def awaiting_review(self) -> int:
        return sum(PROPOSED in row and row.get("expect") is None for row in self.rows.values())

    def save(self) -> None:
        self.file.save(self.rows)


def merge(
    sample: Sequence[Drawn], file: SetFile, current: SetFile, name_of: Callable[[Json], str], *, prune: bool
) -> Refresh:
    """`current` is the set that the config names, which may be `file` itself."""
    confirmed = {case.id: file.rows[case.id] for case in file.cases if not case.awaits_review}
    own, elsewhere = _by_input(file, name_of), _by_input(current, name_of)
    rows: dict[str, Row] = {}
    replaced = 0
    for drawn in sample:
        name = case_id(drawn.input)
        mine, other = own.get(name), elsewhere.get(name)
        if mine and not (mine.awaits_review and other and not other.awaits_review):
            rows[mine.id] = file.rows[mine.id]
        elif other:
            id = mine.id if mine else name if other.id in file.rows else other.id
            rows[id] = current.rows[other.id] | {"id": id}
        else:
            tags = {"tags": [RARE]} if drawn.is_rare else {}
            rows[name] = {"id": name, "input": drawn.input, PROPOSED: drawn.proposed, **tags}
            replaced += drawn.replaced
    others = {id: row for id, row in confirmed.items() if id not in rows}
    old_keys = _keys(case.input for case in file.cases or current.cases)
    new_keys = _keys(drawn.input for drawn in sample) if old_keys else set()
    return Refresh(
        file=file,
        rows=rows if prune else others | rows,
        drawn=len(rows),
        replaced=replaced,
        kept=0 if prune else len(others),
        pruned=len(others) if prune else 0,
        gained=_outermost(new_keys - old_keys),
        lost=_outermost(old_keys - new_keys),
    )


def _by_input(file: SetFile, name_of: Callable[[Json], str]) -> dict[str, Case]:
    """An exact match wins. A sampled case whose input was then edited is still known by its id."""
    found = {case.id: case for case in file.cases}
    confirmed_last = sorted(file.cases, key=lambda case: not case.awaits_review)
    for name in (name_of, case_id):
        found |= {name(case.input): case for case in confirmed_last}
    return found


def _keys(inputs: Iterable[Json]) -> set[Path]:
    return {path for given in inputs for path, _ in nodes(given)}


def _outermost(paths: set[Path]) -> list[str]:
    return sorted(dotted(path) for path in paths if path[:-1] not in paths)
