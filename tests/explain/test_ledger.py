import pytest

from stageblame.ledger import Ledger, rubric_hash
from tests.fakes.model import outage

RUBRIC = {"facts": "True.", "tone": "Polite."}
CONFIG = """
model = "openai:small"
judge = { model = "openai:judge" }
rubric = { facts = "True.", tone = "Polite." }
stages = [{ name = "plan", prompt = "p.md", owner = "@acme/plans" }, { name = "write", prompt = "p.md" }]
"""


def record(run, stage, facts=1, **more):
    grades = {"grades": {"facts": facts, "tone": 1}, "rubric": rubric_hash(RUBRIC)}
    return {"run": run, "stage": stage, "input": "in", "output": f"text of {run}", **grades, **more}


def final(facts):
    return {"final_grades": {"facts": facts, "tone": 1}}


@pytest.fixture
def explain(project, model):
    project.commit({"stageblame.toml": CONFIG, "p.md": "{{ input }}"})

    def explain(records, *args):
        project.write({"runs.jsonl": records} if records else {})
        return project.explain("--ledger", "runs.jsonl", *args)

    return explain


def named(result):
    assert result.exit_code == 0, result.stderr
    return {run["id"]: run["stage"] for run in result.report["runs"]}


def test_runs_recorded_by_the_decorator_are_explained_with_no_call(project, model, explain):
    ledger = Ledger(project.root / "runs.jsonl", rubric=RUBRIC)

    def work(facts):
        return {"output": "text", "grades": {"facts": facts, "tone": 5}}

    for run, grades in {"fine": (5, 5), "early": (2, 1), "late": (5, 1)}.items():
        with ledger.run(run):
            for stage, facts in zip(("plan", "write"), grades, strict=True):
                ledger.stage(stage)(work)(facts)
        ledger.grade({"facts": grades[-1], "tone": 5}, run)
    result = explain(None)

    assert named(result) == {"early": "plan", "late": "write"}
    assert (result.report["scored"], result.report["totals"]["by_owner"]) == (3, {"@acme/plans": 1})
    assert not model.requests


def test_interleaved_runs_retries_and_errors_are_told_apart(explain):
    records = [
        record("retried", "plan", error="Timeout"),
        record("crashed", "plan"),
        record("retried", "plan"),
        record("low", "write", 0, **final(0)),
        record("crashed", "write", error="KeyError: 'x'"),
        record("retried", "write"),
        record("low", "plan", 0),
    ]
    result = explain(records)
    assert named(result) == {"crashed": "write", "low": "plan"}
    assert "1 run was left out" in result.stdout


def test_grades_under_another_rubric_are_not_compared(explain):
    result = explain(
        [
            record("old", "plan", 0, rubric="earlier"),
            record("old", "write", 0, rubric="earlier"),
            record("old", "output", **final(0)),
            record("mixed", "plan", 1, rubric="earlier"),
            record("mixed", "write", 0, **final(0)),
            record("unrecorded plan", "write", 0, **final(0)),
        ]
    )
    assert named(result) == {"old": None, "mixed": None, "unrecorded plan": None}
    assert "no stage graded itself under the rubric" in " ".join(result.stdout.split())


def test_the_judge_grades_only_the_runs_without_a_final_grade_and_only_when_asked(model, explain):
    model.reply = lambda request: {"facts": 1 if "text of bad" in request.text else 5, "tone": 5}
    records = [
        record(run, stage, int(run == "good")) for run in ("bad", "good") for stage in ("plan", "write")
    ]

    unasked = explain(records)
    assert (unasked.exit_code, "--judge" in unasked.stderr, model.requests) == (2, True, [])

    records += [record("graded", "write", **final(1)), record("cut short", "plan")]
    for _ in range(2):
        result = explain(records, "--judge")
        assert (named(result), len(model.requests)) == ({"bad": "plan"}, 2)
    assert (result.report["scored"], result.report["unscored"]) == (3, {"write has no record": 1})


def test_a_failing_judge_or_the_cap_is_an_error(model, explain):
    records = [record("a", "plan"), record("a", "write")]
    capped = explain(records, "--judge", "--max-calls", 0)
    assert (capped.exit_code, "cap on calls" in capped.stderr) == (2, True)

    model.reply = lambda request: outage()
    failed = explain(records, "--judge")
    assert (failed.exit_code, failed.report["runs"]) == (2, [])
    assert "1 of 1 runs could not be graded" in failed.stderr


def test_the_threshold_can_be_raised(explain):
    records = [record("fair", "plan"), record("fair", "write", 0.5, **final(0.5))]
    assert named(explain(records)) == {}
    assert named(explain(records, "--below", 75)) == {"fair": "write"}


def test_recorded_text_stays_text_and_keys_stay_out(explain, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "k3y-0f-the-sh0p-1234567890")
    error = "[red]denied\x1b[2J for k3y-0f-the-sh0p-1234567890"
    result = explain([record("::error::x", "plan", error=error)])
    assert "[red]denied\\x1b[2J" in result.stdout
    assert "\n::error" not in result.stdout
    assert "k3y-0f" not in result.stdout + str(result.report)


@pytest.mark.parametrize(
    ("args", "message"),
    [(["--judge"], "goes with --ledger"), (["--ledger", "p.md", "--evidence", "replay"], "not replayed")],
)
def test_options_that_do_not_go_together_are_refused(project, explain, args, message):
    result = project.explain(*args)
    assert (result.exit_code, message in result.stderr) == (2, True)
