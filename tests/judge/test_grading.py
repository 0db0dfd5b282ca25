"""Drawing the month's texts, and grading them on the screen or in a spreadsheet."""

import csv
import json

import pytest
from click.testing import CliRunner

from stageblame import cli
from stageblame.jobs import judge as job
from tests.judge.desk import GRADES, Desk


@pytest.fixture
def desk(project, model):
    desk = Desk(project, model, cases=30, chain=True)
    project.commit({GRADES: None})
    return desk


def stored(project):
    return [json.loads(line) for line in (project.root / GRADES).read_text().splitlines()]


def review(keys, *args):
    return CliRunner().invoke(cli.main, ["judge", "review", *args], input=keys, catch_exceptions=False)


def exported(project, size=3):
    project.cli("judge", "sample", "--size", size)
    project.cli("judge", "review", "--export", "sheet.csv")
    with (project.root / "sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def import_rows(project, rows, title="", delimiter=","):
    with (project.root / "sheet.csv").open("w", newline="") as file:
        file.write(title)
        writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return project.cli("judge", "review", "--import", "sheet.csv")


def test_a_sample_has_forty_ungraded_texts_and_is_drawn_once_a_month(desk, project):
    result = project.cli("judge", "sample")
    first = stored(project)
    project.cli("judge", "sample")

    assert result.stdout.startswith(f"40 texts added to {GRADES}")
    assert len({text["output"] for text in first}) == 40
    assert all(text["output"] == f"fine {text['input']}" and "grades" not in text for text in first)
    assert (stored(project), desk.judge_calls()) == (first, 0)


def test_the_next_month_starts_with_the_cases_that_were_not_drawn(desk, project, monkeypatch):
    for month in ("2027-01", "2027-02"):
        monkeypatch.setattr(job, "this_month", lambda month=month: month)
        project.cli("judge", "sample")

    assert len(stored(project)) == 80
    assert len({text["output"] for text in stored(project)[:60]}) == 60


def test_a_case_with_no_output_yields_its_place(desk, project):
    desk.draft("{{ input[5] if input[0] == 't' else 1 / 0 }}")

    project.cli("judge", "sample", "--size", 20)

    assert [text["id"].split("/")[0] for text in stored(project)] == ["draft"] * 20


def test_a_ledgers_texts_come_without_personal_data_repeats_errors_or_the_judges_grades(desk, project):
    record = {"run": "r", "stage": "draft", "input": "I am jo@corp.test", "output": "Hi jo@corp.test"}
    others = [record | {"stage": "sort"}, record | {"output": "half", "error": "timeout"}]
    project.write({"ledger.jsonl": [record | {"final_grades": {"tone": 1}}, record, *others]})

    project.cli("judge", "sample", "ledger.jsonl")

    [text] = stored(project)
    assert (text["input"], text["output"]) == ("I am person1@example.com", "Hi person1@example.com")
    assert set(text) == {"id", "month", "rubric", "stage", "input", "output"}
    assert not desk.model.requests


def test_the_screen_saves_each_text_and_resumes(desk, project):
    project.cli("judge", "sample", "--size", 3)

    first = review("1b54" + "s" + "2q")
    after_first = [text.get("grades") for text in stored(project)]
    second = review("3321", "--by", "model")

    assert "Is polite." in first.stdout
    assert after_first == [{"accuracy": 5, "tone": 4}, None, None]
    assert second.stdout.endswith(f"2 texts graded in {GRADES}.\n")
    assert [(text["by"], *text["grades"].values()) for text in stored(project)] == [
        ("person", 5, 4),
        ("model", 3, 3),
        ("model", 2, 1),
    ]


def test_the_loop_from_sample_to_calibration(desk, project):
    project.cli("judge", "sample", "--size", 10)
    review("55" * 9 + "54")

    result = project.cli("judge", "calibrate")

    assert result.exit_code == 0
    assert "The judge matches 95%" in result.stdout


def test_grades_come_back_from_a_resorted_european_sheet_and_the_texts_stay_as_they_were(desk, project):
    desk.draft("=HYPERLINK(1)")
    first, second, third = exported(project)
    texts = [text["output"] for text in stored(project)]
    first |= {"accuracy (1-5)": "4,0", "tone (1-5)": " 2 ", "output": "mangled"}
    third |= {"accuracy (1-5)": "1", "tone (1-5)": "5"}

    result = import_rows(project, [third, second, first], title="Grades for May\r\n", delimiter=";")

    assert second["output"].startswith("'=")
    assert result.stdout.startswith(f"2 texts graded in {GRADES}. 1 left")
    assert [text.get("grades") for text in stored(project)] == [
        {"accuracy": 4, "tone": 2},
        None,
        {"accuracy": 1, "tone": 5},
    ]
    assert [text["output"] for text in stored(project)] == texts


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"tone (1-5)": ""}, "`tone` has no grade"),
        ({"tone (1-5)": "4,5"}, "`tone` has the grade `4,5`"),
        ({"id": "lost"}, "has no text `lost`"),
    ],
)
def test_one_wrong_row_saves_nothing(desk, project, change, words):
    first, second = (row | {"accuracy (1-5)": "5", "tone (1-5)": "5"} for row in exported(project, 2))

    result = import_rows(project, [first, second | change])

    assert (result.exit_code, words in result.stderr) == (2, True)
    assert not any("grades" in text for text in stored(project))


def test_neither_a_sheet_nor_a_grade_is_overwritten(desk, project):
    [row] = exported(project, 1)
    again = project.cli("judge", "review", "--export", "sheet.csv")
    review("55")

    stale = import_rows(project, [row | {"accuracy (1-5)": "1", "tone (1-5)": "1"}])

    assert (again.exit_code, stale.exit_code) == (2, 2)
    assert stored(project)[0]["grades"] == {"accuracy": 5, "tone": 5}
