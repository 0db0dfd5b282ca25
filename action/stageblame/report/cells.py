"""Tables, as cells of text that any view can lay out."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from stageblame.report.text import Text, say

Tone: TypeAlias = Literal["good", "bad", "plain"]


class Cell(NamedTuple):
    text: Text = Text()
    aside: Text = Text()
    """Goes in brackets, beside the text or under it."""
    tone: Tone = "plain"
    notes: tuple[Text, ...] = ()
    """A few words each, in small print under the rest."""
    title: str = ""
    """In place of the column's, where a narrow screen turns the row into a list."""


class Column(NamedTuple):
    title: str
    numeric: bool = True


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: list[list[Cell]]


def table(columns: list[Column], rows: list[list[Cell]]) -> Table | None:
    """Without the columns that have nothing in them."""
    used = [index for index in range(len(columns)) if any(row[index].text for row in rows)]
    return Table([columns[i] for i in used], [[row[i] for i in used] for row in rows]) if used else None


def named(name: str) -> Cell:
    return Cell(say("{}", name))
