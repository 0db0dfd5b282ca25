"""Have a person settle a set's proposed labels, in the terminal or in a spreadsheet."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from stageblame.datasets.case import PROPOSED, Case
from stageblame.errors import InputError
from stageblame.reading import BadValue
from stageblame.upkeep import review
from stageblame.upkeep.proposals import categories, confirmed, editable, read_label
from stageblame.upkeep.set_file import Row, SetFile
from stageblame.upkeep.shapes import MOST_CATEGORIES
from stageblame.upkeep.sheet import read_sheet, write_sheet
from stageblame.values import Json

_YES = {"y", "yes", "x", "ok", "true", "1", "✓", "✔"}
_NO = {"", "n", "no", "false", "0"}


def awaiting(path: Path) -> list[Case]:
    return [case for case in SetFile(path).cases if case.awaits_review]


def review_on_screen(path: Path) -> None:
    """Each answer is saved at once. Raises review.Quit."""
    file = SetFile(path)
    cases = [case for case in file.cases if case.awaits_review]
    known = categories(file.cases)
    position = 0
    while position < len(cases):
        case, row = cases[position], file.rows[cases[position].id]
        heading = f"{path}: {case.id}, {position + 1} of {len(cases)}"
        key, label = _ask(heading, case, known, can_go_back=position > 0)
        if key == "b":
            position -= 1
            _update(path, {cases[position].id: file.rows[cases[position].id]})
            continue
        if label is not None:
            _update(path, {case.id: confirmed(row, label)})
        position += 1


def _ask(heading: str, case: Case, known: Sequence[str], *, can_go_back: bool) -> tuple[str, Json]:
    proposed = case.extra[PROPOSED]
    choices = {"y": "confirm"} if proposed is not None else {}
    choices |= {"e": "edit", "s": "skip"} | ({"b": "back"} if can_go_back else {})
    panels = {
        "Input": case.input,
        "Proposed label": "None: the stage failed." if proposed is None else proposed,
    }
    if 1 < len(known) <= MOST_CATEGORIES:
        panels["Labels in this set"] = ", ".join(known)
    draft = editable(proposed)
    while True:
        review.show(heading, panels)
        if (key := review.choose(choices)) != "e":
            return key, proposed if key == "y" else None
        if (text := review.edit(draft)) is not None:
            try:
                return key, read_label(draft := text, proposed, known)
            except BadValue as error:
                panels["Not saved"] = f"{error.problem}. {error.fix}."


def _update(path: Path, rows: Mapping[str, Row]) -> None:
    """Only the labels change, in the file as it is now, so that an edit made meanwhile is kept."""
    file = SetFile(path)
    changed = {
        id: {key: value for key, value in file.rows[id].items() if key not in ("expect", PROPOSED)}
        | {key: row[key] for key in ("expect", PROPOSED) if key in row}
        for id, row in rows.items()
        if id in file.rows
    }
    file.save({**file.rows, **changed})


def export_labels(path: Path, sheet: Path) -> None:
    rows = [
        {
            "id": case.id,
            "input": review.readable(case.input),
            "proposed": editable(case.extra[PROPOSED]),
            "ok": "",
            "correction": "",
        }
        for case in awaiting(path)
    ]
    write_sheet(sheet, rows)


def import_labels(path: Path, sheet: Path) -> None:
    """All rows or none. A proposal is taken from the set, since spreadsheets rewrite dates and numbers."""
    file = SetFile(path)
    cases, known = {case.id: case for case in file.cases}, categories(file.cases)
    settled: dict[str, Row] = {}
    for line, cells in read_sheet(sheet, ["id", "ok", "correction"]):
        id = cells["id"]
        try:
            if not _is_answered(cells):
                continue
            if id not in cases:
                raise BadValue(f"{path} has no case `{id}`", "Restore the id, or export the sheet again")
            row = confirmed(file.rows[id], _label(cases[id], cells["correction"], known))
            if settled.setdefault(id, row) != row:
                raise BadValue(f"`{id}` is answered twice, differently", "Keep one of the rows")
        except BadValue as error:
            raise error.at(str(sheet), line) from None
    if not settled:
        raise InputError(
            str(sheet), None, "no row is answered", "Put y under `ok`, or a label under `correction`"
        )
    file.save({**file.rows, **{id: row for id, row in settled.items() if cases[id].awaits_review}})


def _is_answered(cells: Mapping[str, str]) -> bool:
    if cells["ok"].lower() not in _YES | _NO:
        raise BadValue(f"`ok` is `{cells['ok'][:40]}`", "Write y, or leave it empty")
    return bool(cells["correction"]) or cells["ok"].lower() in _YES


def _label(case: Case, correction: str, known: Sequence[str]) -> Json:
    current = case.label_or_proposal
    label = read_label(correction, current, known) if correction else current
    if not case.awaits_review and label != current:
        raise BadValue(
            f"`{case.id}` is already confirmed with another label", "Clear the row, or edit the set"
        )
    if label is None and case.awaits_review:
        raise BadValue(f"`{case.id}` has no proposed label to confirm", "Write one under `correction`")
    return label
