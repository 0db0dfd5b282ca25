"""How the judge's standing bears on a verdict."""

import json

import pytest

from tests.judge.desk import GRADES, Desk, fair, graded, harsh, hates_brevity


def said(run):
    return " ".join(run.stdout.split())


def assert_a_rerun_is_free_and_the_same(desk, first):
    desk.model.requests.clear()
    again = desk.project.check()
    assert not desk.model.requests
    assert {**again.report, "usage": None} == {**first.report, "usage": None}


def test_a_drop_that_a_sound_judge_sees_blocks_with_the_agreement_in_every_view(desk, project, tmp_path):
    desk.draft("wrong")

    run = project.check("--html", tmp_path / "report.html")

    assert (run.exit_code, run.report["blamed"]) == (1, ["draft"])
    for view in (said(run), run.markdown, (tmp_path / "report.html").read_text()):
        assert "agreement 100%" in view
    assert desk.judge_calls("person") == 40
    assert_a_rerun_is_free_and_the_same(desk, run)


@pytest.mark.parametrize(("style", "marked"), [("{{ 'rude' if input == 'topic1' }}", True), ("wrong", False)])
def test_only_a_change_within_the_disagreement_is_marked(desk, project, style, marked):
    desk.judge = lambda output: fair(output) | ({"tone": 4} if "brief rude" in output else {})
    desk.draft(style)

    row = next(line for line in project.check().markdown.splitlines() if line.startswith("| `draft`"))

    assert "agreement 88%" in row
    assert ("within disagreement" in row) == marked


def test_the_judge_is_not_called_unless_a_judged_score_is_measured(desk, project):
    project.write({"README.md": "Help"})
    assert project.check().report["judge"] is None
    project.write({"sort.md": "Classify: {{ input }}"})
    assert project.check().report["judge"] is None
    assert desk.judge_calls() == 0


def test_a_harmless_change_takes_the_calibration_from_the_baseline(desk, project):
    project.run()
    desk.model.requests.clear()
    desk.draft("brief")

    assert project.check().report["judge"]["status"] == "calibrated"
    assert desk.judge_calls() == 16


@pytest.mark.parametrize("cached", [False, True], ids=["cold", "drifted after the baseline"])
def test_a_drop_that_only_a_failing_judge_sees_is_an_error_that_blames_no_stage(desk, project, cached):
    if cached:
        assert project.run().report["judge"]["status"] == "calibrated"
    desk.judge = hates_brevity
    desk.draft("brief")

    run = project.check()

    assert (run.exit_code, run.report["blamed"], run.report["blocks"]) == (2, [], [])
    assert run.markdown.splitlines()[0].endswith("Could not measure this change: the judge is failing")
    assert "Recalibrate" in run.stderr
    assert "it matches 50%" in run.markdown
    assert_a_rerun_is_free_and_the_same(desk, run)


def test_a_judge_that_turns_harsh_after_the_baseline_is_named_and_no_stage_is(desk, project):
    project.run()
    desk.judge = harsh
    desk.draft("brief")

    run = project.check()

    assert (run.report["verdict"], run.report["blamed"]) == ("error", [])
    assert "Recalibrate" in run.stderr
    assert "The judge has drifted" in run.markdown
    assert not run.notes("drift")
    assert run.stage("draft")["frozen"]["correctness"]["delta"] == 0
    assert_a_rerun_is_free_and_the_same(desk, run)


def test_a_failing_judge_that_never_saw_a_drop_leaves_the_change_inconclusive(desk, project):
    desk.judge = harsh
    desk.draft("brief")

    assert "Inconclusive: nothing blocks, but the judge is failing" in project.check().markdown


@pytest.mark.parametrize(("then", "now"), [(fair, harsh), (harsh, fair)], ids=["harsher", "kinder"])
def test_drift_is_found_either_way_with_no_grades_at_all(desk, project, then, now):
    project.commit({GRADES: None})
    desk.judge = then
    project.run()
    desk.judge = now
    desk.draft("brief")

    run = project.check()

    assert (run.exit_code, run.report["judge"]["drifted"]) == (0, True)
    assert run.stage("draft")["frozen"]["correctness"]["delta"] == 0
    assert "The judge is uncalibrated" in said(run)


def test_a_judge_that_turns_kinder_does_not_hide_a_drop(project, model):
    def topic(output):
        return int(output.rpartition("topic")[2])

    desk = Desk(project, model, cases=32)
    project.commit({GRADES: None})
    desk.judge = lambda output: fair("wrong" if topic(output) >= 20 else output)
    project.run()
    desk.judge = lambda output: fair("wrong" if "brief" in output and topic(output) < 12 else output)
    desk.draft("brief")

    run = project.check()

    assert (run.exit_code, run.report["blamed"], run.report["judge"]["drifted"]) == (1, ["draft"], True)


def test_the_writers_drift_is_not_put_down_to_the_judge(desk, project, model):
    project.run()
    before = model.reply
    model.reply = lambda r: before(r) + " wrong" if r.body["model"] == "writer" else before(r)
    desk.draft("brief")

    run = project.check()

    assert (run.exit_code, run.report["judge"]["drifted"], len(run.notes("drift"))) == (0, False, 1)


def test_a_failing_judge_does_not_excuse_a_drop_in_an_unjudged_score(project, model):
    desk = Desk(project, model, chain=True)
    desk.judge = hates_brevity
    desk.draft("brief")
    project.write({"sort.md": "Sort: other {{ input }}"})

    run = project.check()

    assert (run.exit_code, run.report["blamed"]) == (1, ["sort"])
    assert "not held against any stage" in run.markdown


@pytest.mark.parametrize("judge", [hates_brevity, harsh], ids=["which sees the drop", "which misses it"])
def test_an_untouched_stages_score_stands_in_for_a_failing_judge_at_the_end(project, model, judge):
    desk = Desk(project, model, chain=True)
    project.edit(
        "stageblame.toml", 'name = "sort"', 'name = "read"\nprompt = "read.md"\n[[stages]]\nname = "sort"'
    )
    project.commit({"read.md": "Read: {{ input }}"})
    desk.judge = judge
    project.write({"read.md": "Read: brief {{ input }}"})

    run = project.check()

    assert (run.exit_code, run.report["blamed"]) == (1, ["read"])
    assert [(block["where"], block["stage"]) for block in run.report["blocks"]] == [("in_chain", "sort")]


def test_a_drop_is_not_blamed_when_the_judge_will_not_grade_the_reference_texts(desk, project):
    desk.judge = lambda output: "No." if "person" in output else fair(output)
    desk.draft("wrong")

    run = project.check()

    assert (run.exit_code, run.report["blamed"], run.report["judge"]["status"]) == (2, [], "unchecked")
    assert "40 of 40 texts went ungraded" in run.markdown


def test_a_change_cannot_discredit_the_judge_by_editing_the_grades(desk, project):
    project.write({GRADES: [text | {"grades": {"accuracy": 3, "tone": 3}} for text in graded()]})
    alone = project.check()
    desk.draft("wrong")
    run = project.check()

    assert alone.notes("yardstick")[0]["items"] == run.notes("yardstick")[0]["items"] == [GRADES]
    assert (run.exit_code, run.report["judge"]["agreement"]["rate"]) == (1, 1)


def test_a_change_that_swaps_the_judge_is_told_so_and_graded_by_the_bases(desk, project):
    project.edit("stageblame.toml", "openai:judge", "openai:candidate")
    desk.draft("wrong")

    run = project.check()

    assert (run.report["judge"]["model"], run.notes("yardstick")[0]["items"]) == ("openai:judge", ["judge"])
    assert all(request.body["model"] != "candidate" for request in desk.model.requests)


def test_texts_that_only_wait_for_grades_move_no_yardstick(desk, project):
    project.cli("judge", "sample", "--size", 45)

    assert not project.check().notes("yardstick")


def test_a_broken_grades_file_fails_its_own_change_but_not_the_repair(desk, project):
    project.write({GRADES: json.dumps(graded()[0] | {"by": "me"})})
    broken = project.check()
    project.commit()
    project.write({GRADES: graded()})

    assert broken.exit_code == 2
    assert f"{GRADES}:1: `by`" in broken.stderr
    assert project.check().exit_code == 0


@pytest.mark.parametrize(
    ("texts", "status", "words"),
    [
        (graded(month="2020-01"), "overdue", "the newest are from `2020-01`"),
        (
            graded(month="2020-01", by="synthetic"),
            "calibrated",
            "of synthetic grades on 40 texts. That is not",
        ),
        (graded(by="model"), "calibrated", "of model-labelled grades on 40 texts. That is not"),
        (graded(9), "uncalibrated", "judge uncalibrated"),
        (
            [text | {"rubric": "another"} for text in graded()],
            "uncalibrated",
            "too few grades on this rubric",
        ),
    ],
)
def test_neglect_and_the_source_of_the_grades_show_in_the_comment(desk, project, texts, status, words):
    project.commit({GRADES: texts})
    desk.draft("brief")

    run = project.check()

    assert (run.exit_code, run.report["judge"]["status"]) == (0, status)
    assert words in run.markdown
    assert "people's grades" not in run.markdown or status == "overdue"
