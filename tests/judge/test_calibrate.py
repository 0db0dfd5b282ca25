import json
import random

import pytest

from stageblame.evidence.agreement import Ratings, agreement
from stageblame.experiments import calibration
from tests.judge.desk import GRADES, fair, graded, harsh, hates_brevity


@pytest.fixture
def calibrate(desk, project, tmp_path):
    def run(*args):
        saved = tmp_path / "calibration.json"
        result = project.cli("judge", "calibrate", "--json", saved, *args)
        return result, saved.exists() and json.loads(saved.read_text())

    return run


def test_kappa_is_cohens_on_one_dimension():
    table = {(5, 5): 20, (5, 1): 5, (1, 5): 10, (1, 1): 15}
    rated = [Ratings({"a": ours}, {"a": its}) for (ours, its), count in table.items() for _ in range(count)]

    found = agreement(rated, ["a"])

    assert (found.rate, found.kappa, found.lean) == pytest.approx((0.7, 0.4, 0.4))


def test_a_judge_with_one_fixed_grade_for_each_dimension_gets_no_kappa():
    rated = [Ratings({"a": 5 - (n < 4), "b": 2 + (n < 4)}, {"a": 5, "b": 2}) for n in range(40)]

    found = agreement(rated, ["a", "b"])

    assert (found.rate, found.kappa) == pytest.approx((0.9, 0))


def test_the_interval_holds_when_a_texts_dimensions_all_err_together():
    dice, names = random.Random(0), "abcdef"

    def covers():
        rated = [
            Ratings(dict.fromkeys(names, 5), dict.fromkeys(names, 5 - (dice.random() < 0.2)))
            for _ in range(40)
        ]
        low, high = agreement(rated, names).interval
        return low <= 0.8 <= high

    assert sum(covers() for _ in range(200)) >= 180


def test_each_dimension_and_month_is_reported_and_only_recent_texts_decide(desk, project, calibrate):
    project.write({GRADES: graded(month="2020-01") + graded(month="2020-02") + graded(5, by="synthetic")})
    desk.judge = lambda output: (
        fair(output) | ({"tone": 3} if "2020-01" in output or "rude" in output else {})
    )

    result, found = calibrate()

    judge = found["judge"]
    assert (result.exit_code, judge["status"], found["left_out"]) == (0, "overdue", 5)
    assert (judge["agreement"]["texts"], judge["agreement"]["rate"]) == (40, 0.875)
    assert {name: each["rate"] for name, each in judge["dimensions"].items()} == {"accuracy": 1, "tone": 0.75}
    assert [(month, each["rate"]) for month, each in judge["months"].items()] == [
        ("2020-01", 0.5),
        ("2020-02", 0.875),
    ]
    assert "tone 40 75% (60 to 86) 0.43 +0.25" in " ".join(result.stdout.split())


@pytest.mark.parametrize(
    ("now", "status"), [("2026-12", "calibrated"), ("2027-01", "calibrated"), ("2027-02", "overdue")]
)
def test_grades_fall_overdue_once_a_whole_month_has_none(project, calibrate, monkeypatch, now, status):
    monkeypatch.setattr(calibration, "this_month", lambda: now)
    project.write({GRADES: graded(10, month="2026-12")})

    assert calibrate()[1]["judge"]["status"] == status


def test_drift_is_seen_through_a_warm_cache_and_the_next_check_knows(desk, project, calibrate):
    assert calibrate()[0].exit_code == 0
    desk.judge = harsh
    assert calibrate()[0].exit_code == 1
    desk.model.requests.clear()
    desk.draft("brief")

    assert project.check().report["judge"]["status"] == "failing"
    assert desk.judge_calls("person") == 0


def test_an_interrupted_calibration_resumes(desk, calibrate):
    stopped, _ = calibrate("--max-calls", 25)
    finished, _ = calibrate()

    assert (stopped.exit_code, finished.exit_code, desk.judge_calls()) == (2, 0, 40)


@pytest.mark.parametrize(("minimum", "exit_code"), [(0.5, 0), (0.51, 1)])
def test_the_minimum_is_the_configs(desk, project, calibrate, minimum, exit_code):
    project.edit("stageblame.toml", "[judge]", f"[judge]\nmin_agreement = {minimum}")
    desk.judge = hates_brevity

    assert calibrate()[0].exit_code == exit_code


def test_a_candidate_is_compared_on_the_same_texts(desk, calibrate):
    desk.judge = hates_brevity

    result, found = calibrate("--candidate", "openai:candidate")

    assert (result.exit_code, found["candidate"]["status"]) == (1, "calibrated")
    assert (found["change"]["delta"], found["change"]["movement"]) == (0.5, "better")
    assert "The candidate openai:candidate is better" in result.stdout


def test_with_no_grades_it_says_how_to_start_and_calls_nothing(desk, project, calibrate):
    project.write({GRADES: None})

    result, _ = calibrate()

    assert (result.exit_code, desk.judge_calls()) == (2, 0)
    assert "stageblame judge sample" in " ".join(result.stdout.split())


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"by": None}, "`by` does not say who or what"),
        ({"month": "01/2027"}, "Write it as YYYY-MM"),
        ({"grades": {"accuracy": 5}}, "`tone` has no grade"),
        ({"grades": {"accuracy": 4.5, "tone": 5}}, "`accuracy` has the grade `4.5`"),
        ({"grades": {"accuracy": True, "tone": 5}}, "`accuracy` has the grade `true`"),
        ({"grades": {"acuracy": 5, "tone": 5}}, "Change it to `accuracy`"),
        ({"expected": "x"}, "Change it to `expect`"),
        ({"id": graded()[0]["id"]}, "is repeated from line 1"),
    ],
)
def test_a_fault_in_the_grades_is_named_with_its_line(project, calibrate, change, words):
    first, second, *rest = graded()
    project.write({GRADES: [first, second | change, *rest]})

    result, _ = calibrate()

    assert result.exit_code == 2
    assert f"{GRADES}:2: " in result.stderr
    assert words in result.stderr


def test_a_file_saved_on_windows_gives_the_same_result(project, calibrate):
    clean = calibrate()[1]["judge"]
    rows = [
        text | {"by": "Person", "grades": {k: f"{v}" for k, v in text["grades"].items()}} for text in graded()
    ]
    project.write({GRADES: "\r\n\r\n".join(map(json.dumps, rows)).encode("utf-8-sig")})

    assert calibrate()[1]["judge"] == clean
