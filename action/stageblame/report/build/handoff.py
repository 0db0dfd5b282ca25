"""How what a stage hands on has changed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from stageblame.values import Json, type_name

_LENGTH_RATIO = 1.5


class Shift(NamedTuple):
    field: str
    how: str


# A change of shape explains more than a change of value, which every rewording brings.
_VAGUE = {"it has other values": 0.6, "it is longer": 0.8, "it is shorter": 0.8, "it is new": 0.9}


def likeliest_shift(
    broke: Iterable[tuple[Json, Json]], held: Iterable[tuple[Json, Json]]
) -> tuple[Shift, int] | None:
    """From base and head outputs: the change most typical of the cases that broke, and on how many."""
    (in_broke, broken), (in_held, intact) = _count(broke), _count(held)

    def typical(shift: Shift) -> float:
        lift = in_broke[shift] / broken - in_held[shift] / max(intact, 1) / 2
        return lift * _VAGUE.get(shift.how, 1.0)

    shift = max(in_broke, key=typical, default=None)
    return None if shift is None else (shift, in_broke[shift])


def shifts(base: Json, head: Json, field: str = "") -> Iterator[Shift]:
    if isinstance(base, dict) and isinstance(head, dict):
        for key in base | head:
            path = f"{field}.{key}" if field else key
            if key in base and key in head:
                yield from shifts(base[key], head[key], path)
            else:
                yield Shift(path, "it is gone" if key in base else "it is new")
    elif (was := type_name(base)) != (now := type_name(head)):
        yield Shift(field, f"it was {was} and is now {now}")
    elif isinstance(base, list) and len(base) == len(head):
        for before, after in zip(base, head, strict=True):
            yield from shifts(before, after, f"{field}[]")
    elif isinstance(base, list) or (isinstance(base, str) and _lengths_differ(base, head)):
        yield Shift(field, "it is longer" if len(head) > len(base) else "it is shorter")
    elif base != head:
        yield Shift(field, "it has other values")


def _lengths_differ(base: str, head: str) -> bool:
    """One label in place of another is a new value, whatever their lengths."""
    shorter, longer = sorted((base, head), key=len)
    return " " in longer and len(longer) > _LENGTH_RATIO * len(shorter)


def _count(outputs: Iterable[tuple[Json, Json]]) -> tuple[Counter[Shift], int]:
    found = [dict.fromkeys(shifts(base, head)) for base, head in outputs]
    return Counter(shift for in_case in found for shift in in_case), len(found)
