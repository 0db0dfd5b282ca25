import csv
from pathlib import Path

import pytest
from click.testing import CliRunner

from stageblame import cli
from stageblame.upkeep.sheet import read_sheet, write_sheet
from tests.upkeep.desk import rows, set_up

SET, SHEET = Path("classify.jsonl"), Path("sheet.csv")
CASES = [
    {"id": id, "input": {"message": "Grüße"}, "proposed": {"category": "billing"}, "by": 1} for id in "abc"
]


def review(keys, *args):
    return CliRunner().invoke(cli.main, ["fixtures", "review", *args], input=keys, catch_exceptions=False)


def labels():
    return [case.get("expect", {}).get("category") for case in rows(SET)]


def test_labels_are_confirmed_edited_or_skipped_and_the_next_review_resumes(project):
    set_up(project, CASES)
    assert review("yseaccess\n").stdout.endswith("classify.jsonl: 2 confirmed, 1 left to review.\n")
    assert labels() == ["billing", None, "access"]
    assert rows(SET)[0] == {
        "id": "a",
        "input": {"message": "Grüße"},
        "by": 1,
        "expect": {"category": "billing"},
    }
    assert "b, 1 of 1" in review("y").stdout
    assert review("").stdout == "No label awaits review.\n"


def test_going_back_takes_a_confirmation_back_and_quitting_keeps_the_rest(project):
    set_up(project, CASES)
    review("yybq")
    assert labels() == ["billing", None, None]
    assert rows(SET)[1] == CASES[1]


def test_a_label_of_the_wrong_shape_is_asked_for_again(project):
    set_up(project, [{"id": "a", "input": "\x1b[2J[red]", "proposed": {"n": 1, "m": 2}}])
    shown = review('e[1]\ne{"n": 3}\n').stdout
    assert "not shaped like the output" in shown
    assert "\\x1b[2J[red]" in shown
    assert rows(SET)[0]["expect"] == {"n": 3}


def test_confirming_a_yaml_case_keeps_the_comments(project):
    project.write(
        {"set.yaml": "# ours\n- id: a  # odd\n  input: no\n  proposed: x\n\n# next\n- {id: b, input: hi}\n"}
    )
    review("y", "set.yaml")
    assert Path("set.yaml").read_text() == (
        "# ours\n# odd\n- id: a\n  input: 'no'\n  expect: x\n\n# next\n- {id: b, input: hi}\n"
    )


@pytest.mark.parametrize(
    "saved",
    [
        "id,input,proposed,ok,correction\na,,2-Jan,y,\nb,,,,\nc,,,,access\n",
        "\ufeffLabels\r\n\r\n ID ;Correction;OK;mine\r\nc; access ;n;?\r\n;;;\r\na;;TRUE\r\n",
    ],
    ids=["as exported", "rearranged in a spreadsheet"],
)
def test_answers_come_back_from_a_sheet(project, saved):
    set_up(project, CASES)
    review("", "--export", "sheet.csv")
    assert SHEET.read_text("utf-8-sig").startswith(
        "id,input,proposed,ok,correction\na,message: Grüße,billing,,\n"
    )
    SHEET.write_bytes(saved.encode())
    assert review("", "--export", "sheet.csv").exit_code == 2
    for _ in range(2):
        assert review("", "--import", "sheet.csv").exit_code == 0
        assert labels() == ["billing", None, "access"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("z,y,", "sheet.csv:3: classify.jsonl has no case `z`"),
        ("b,,Billing", "sheet.csv:3: no other case has the label `Billing`. Change it to `billing`"),
        ("b,maybe,", "sheet.csv:3: `ok` is `maybe`"),
        ("a,,access", "sheet.csv:3: `a` is answered twice"),
        ("b,,one,two", "sheet.csv:3: the row has more cells"),
    ],
)
def test_a_faulty_sheet_changes_nothing(project, row, message):
    set_up(project, CASES)
    SHEET.write_text(f"id,ok,correction\na,y,\n{row}\n")
    assert message in review("", "--import", "sheet.csv").stderr
    assert rows(SET) == CASES


def test_no_cell_can_become_a_formula_and_each_comes_back(tmp_path):
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", "x\t=1", "x;=1", "x\n=1", "'=1", "'tis", "a, =b", "＝1"]
    write_sheet(tmp_path / "sheet.csv", [{"text": text, "n": "1"} for text in texts])
    for delimiter in ",;\t":
        with (tmp_path / "sheet.csv").open(encoding="utf-8-sig", newline="") as file:
            starts = {cell.strip()[:1] for row in csv.reader(file, delimiter=delimiter) for cell in row}
        assert not starts & set("=+-@＝")
    assert [cells["text"] for _, cells in read_sheet(tmp_path / "sheet.csv", ["text", "n"])] == texts
