import io
import re
from pathlib import Path

import pytest

from stageblame.report.model import Note, Plan, PlannedStage
from stageblame.report.views.terminal import print_plan, print_report
from tests.report.reports import (
    BASE,
    alone,
    compared,
    drop,
    edited,
    regression,
    report,
    scores,
    share,
    stage,
    two_edits,
)
from tests.report.states import STATES, TOTAL_FALLEN


@pytest.fixture(autouse=True)
def _eighty_plain_columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    for name in ("FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)


def test_a_regression(capsys):
    print_report(two_edits())

    expected = Path(__file__).with_name("expected") / "two_edits.txt"
    assert capsys.readouterr().out == expected.read_text(encoding="utf-8")


def test_one_revision_has_each_stages_two_numbers_beside_the_end_to_end_score(capsys):
    print_report(STATES["one revision"])

    assert (
        capsys.readouterr().out
        == """\
The pipeline scores 85.0 end to end

                         Correctness,
                               frozen    Correctness,
Stage       Conformance        inputs    in the chain
─────────────────────────────────────────────────────
extract             100            95              94
                           (89 to 99)      (88 to 98)
classify            100            88              85
                           (82 to 92)      (79 to 89)
end to end                                       85.0
                                       (79.0 to 89.0)

The stages' frozen scores multiply to 83.6, a rough floor; the chain measures
85.0. The weakest stage is classify: repairing it would gain 9.0 points.

e4f5a6b · no model calls
"""
    )


def test_one_revision_shows_conformance_that_is_lower_only_in_the_chain(capsys):
    draft = stage("draft", frozen=scores(alone(0.9)), in_chain=scores(alone(0.7), conformance=alone(0.8)))

    print_report(report("pass", draft, command="run"))

    assert "(80 in the chain)" in capsys.readouterr().out


def test_a_plan_gives_each_reason_and_the_calls_to_come(capsys):
    reasons = [
        "app/accounts.py changed in normalise and lookup_tier, which it reaches through app/stages.py",
        "env changed",
    ]
    stages = [
        PlannedStage(name="extract", changed=False, changed_by=[]),
        PlannedStage(
            name="normalise",
            changed=True,
            changed_by=["app/accounts.py", "env"],
            reasons=reasons,
            frozen_cases=100,
        ),
        PlannedStage(
            name="polish", changed=True, changed_by=["prompts/polish.md"], status="added", frozen_cases=5
        ),
    ]
    notes = [Note(kind="strict_set", stage="polish", count=5)]

    print_plan(
        Plan(stages=stages, integration_cases=400, model_calls=1205, code_calls=1000, notes=notes, base=BASE)
    )

    assert (
        capsys.readouterr().out
        == """\
This change touches normalise and polish

extract    untouched
normalise  changed    app/accounts.py changed in normalise and lookup_tier,
                      which it reaches through app/stages.py
                      env changed
polish     added      prompts/polish.md

A check would run 105 frozen cases and 400 integration cases. With an empty
cache, its first look makes at most 1,205 model calls and 1,000 code calls.

With only 5 cases, the frozen set of polish is too small for a test, so any case
that reliably breaks blocks.

a1b2c3d → working tree
"""
    )


def test_a_plan_that_touches_nothing_says_so(capsys):
    print_plan(Plan(stages=[PlannedStage(name="extract", changed=False, changed_by=[])]))

    assert capsys.readouterr().out.startswith(
        "No stage is touched\n\nextract  untouched\n\nA check would run no case"
    )


@pytest.mark.parametrize("state", STATES)
def test_every_state_fits_80_columns(capsys, state):
    print_report(STATES[state])

    output = capsys.readouterr().out
    assert max(map(len, output.splitlines())) <= 80
    assert "…" not in output


def test_a_table_too_wide_for_the_screen_loses_no_name_and_no_number(capsys):
    name = "extract_the_account_details"
    fallen = compared(0.9975, 0.6125, "worse", n=400)
    wide = edited(
        name, frozen=scores(fallen, conformance=fallen, invariants=fallen), share=share(-0.07, "worse")
    )

    print_report(regression(wide, blamed=[name], blocks=[drop()], end_to_end=TOTAL_FALLEN))

    table = capsys.readouterr().out.split("\n\n")[1]
    assert max(map(len, table.splitlines())) <= 80
    assert name in table
    assert table.count("99.8 → 61.3") == table.count("(−38.5; −42.5 to −34.5)") == 3


def test_a_terminal_gets_the_same_words_in_colour(capsys, monkeypatch):
    print_report(two_edits())
    plain = capsys.readouterr().out
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")

    print_report(two_edits())

    coloured = capsys.readouterr().out
    assert "\x1b[1;31mREGRESSION" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured).split() == plain.split()


def test_a_pipe_that_is_not_utf8_keeps_the_signs(monkeypatch):
    pipe = io.TextIOWrapper(io.BytesIO(), encoding="ascii", write_through=True)
    monkeypatch.setattr("sys.stdout", pipe)

    print_report(two_edits())

    assert b"(-9; -15 to -3)" in pipe.buffer.getvalue()


def test_a_narrow_terminal_does_not_put_the_end_to_end_score_down_to_frozen_inputs(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "50")

    print_report(two_edits())

    shown = capsys.readouterr().out
    assert "\nend to end\n  Correctness  91.0 → 84.0\n" in shown
    assert "\n  Change       −7.0 (−9.9 to −4.1)\n" in shown
    assert not re.search("^inputs", shown, re.MULTILINE), "a title that wraps keeps its indent"
