"""The grades file in the checkout, and the two ways to fill it in: on the screen, or in a spreadsheet."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from stageblame.datasets.graded import GradedText, Grader, read_graded, read_grades
from stageblame.errors import InputError
from stageblame.ledger import rubric_hash
from stageblame.reading import BadValue
from stageblame.upkeep.review import Quit, choose, readable, show
from stageblame.upkeep.saving import save_json_lines
from stageblame.upkeep.sheet import read_sheet, write_sheet
from stageblame.values import Json

_SCALE = {"1": "fails it", "2": "poor", "3": "partly", "4": "nearly", "5": "meets it fully"}


@dataclass(frozen=True)
class GradesFile:
    path: Path
    rubric: Mapping[str, str]

    def texts(self) -> tuple[GradedText, ...]:
        return read_graded(self.path.read_bytes(), str(self.path), self.rubric) if self.path.exists() else ()

    def on_rubric(self) -> list[GradedText]:
        return [text for text in self.texts() if text.rubric == rubric_hash(self.rubric)]

    def waiting(self) -> list[GradedText]:
        """The newest month's first."""
        ungraded = [text for text in self.on_rubric() if not text.grades]
        return sorted(ungraded, key=lambda text: text.month, reverse=True)

    def save(self, changed: Iterable[GradedText]) -> None:
        """Into the file as it is now, which may have been edited during a long review."""
        texts = {text.id: text for text in (*self.texts(), *changed)}
        save_json_lines(self.path, (text.row() for text in texts.values()))


def review(file: GradesFile, by: Grader) -> int:
    """Returns how many texts were graded. Each is saved at once."""
    waiting, graded = file.waiting(), 0
    with suppress(Quit):
        for number, text in enumerate(waiting, 1):
            if grades := _ask(f"Text {number} of {len(waiting)}", text, file.rubric):
                file.save([replace(text, by=by, grades=grades)])
                graded += 1
    return graded


def _ask(heading: str, text: GradedText, rubric: Mapping[str, str]) -> dict[str, int] | None:
    grades: dict[str, int] = {}
    while left := [name for name in rubric if name not in grades]:
        show(heading, {**_parts(text), f"Your grade for {left[0]}": rubric[left[0]]})
        match choose({**_SCALE, "s": "skip this text", **({"b": "back"} if grades else {})}):
            case "s":
                return None
            case "b":
                grades.popitem()
            case key:
                grades[left[0]] = int(key)
    return grades


def _parts(text: GradedText) -> dict[str, Json]:
    """What the judge is shown, and no more."""
    expected = {} if text.expect in (None, {}) else {"expected": text.expect}
    return {"input": text.input, **expected, "output": text.output}


def export_sheet(file: GradesFile, path: Path) -> int:
    rows = [
        {
            "id": text.id,
            **dict.fromkeys(("input", "expected", "output"), ""),
            **{title: readable(value) for title, value in _parts(text).items()},
            **dict.fromkeys(_columns(file.rubric).values(), ""),
            "rubric": readable(dict(file.rubric)),
        }
        for text in file.waiting()
    ]
    if rows:
        write_sheet(path, rows)
    return len(rows)


def import_sheet(file: GradesFile, path: Path, by: Grader) -> int:
    """Returns how many texts were graded. If any row is wrong, none is."""
    columns = _columns(file.rubric)
    texts = {text.id: text for text in file.on_rubric()}
    graded = []
    for line, row in read_sheet(path, ["id", *columns.values()]):
        written = {name: row[column] for name, column in columns.items()}
        if not any(written.values()):
            continue
        try:
            grades = read_grades(written, file.rubric)
        except BadValue as error:
            raise error.at(str(path), line) from None
        if (text := texts.get(row["id"])) is None:
            problem = f"{file.path} has no text `{row['id']}` on today's rubric"
            raise InputError(str(path), line, problem, "Restore the id, or remove the row")
        if not text.grades:
            texts[text.id] = replace(text, by=by, grades=grades)
            graded.append(texts[text.id])
        elif text.grades != grades:
            fix = f"Remove the row, or correct the grades in {file.path}"
            raise InputError(str(path), line, f"`{text.id}` already has other grades", fix)
    if graded:
        file.save(graded)
    return len(graded)


def _columns(rubric: Mapping[str, str]) -> dict[str, str]:
    return {name: f"{name} (1-5)" for name in rubric}
