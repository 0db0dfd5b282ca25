"""The marketing example, through the command line and on the stand-in."""

import json

import pytest

from stageblame.jobs.demo import commit_example, examples_folder, stand_in

PLANTED = json.loads((examples_folder() / "marketing" / "planted.json").read_text())


@pytest.fixture
def marketing(project):
    commit_example(project.root, "marketing")
    with stand_in():
        yield project


@pytest.fixture
def one_of_each_fault(marketing):
    lines = (marketing.root / "fixtures" / "hard-briefs.jsonl").read_text().splitlines()
    cases = {PLANTED[case["id"]]["fault"]: case for case in map(json.loads, lines)}
    marketing.write({"fixtures/briefs.jsonl": list(cases.values())})
    return marketing


def found(result):
    assert result.exit_code == 0, result.stderr
    return {PLANTED[run["id"]]["fault"]: (run["stage"], run["evidence"]) for run in result.report["runs"]}


def test_the_demo_names_the_planted_stage_by_self_grades_with_no_further_call(project, tmp_path):
    result = project.cli("demo", "marketing", "--json", tmp_path / "r.json", "--keep", tmp_path / "kept")

    assert result.exit_code == 0, result.stderr
    report = json.loads((tmp_path / "r.json").read_text())
    faulty = {case: truth["stage"] for case, truth in PLANTED.items() if case[0] == "b" and truth["stage"]}
    assert {run["id"]: run["stage"] for run in report["runs"]} == faulty
    assert report["totals"] == {
        "by_stage": {"outline": 6, "draft": 6, "polish": 4},
        "by_dimension": {"compliance": 8, "accuracy": 6, "tone": 2},
        "by_owner": {"strategy": 6, "copywriting": 6, "editing": 4},
        "by_evidence": {"self-grades": 16},
        "not_singled_out": 0,
    }
    assert report["usage"]["model_calls"] == 20 * (4 + 1)
    assert result.stdout.startswith("16 of 20 runs score low")
    assert f"about {report['replay_calls']} calls" in " ".join(result.stdout.split())
    assert "In 16 of these 16 runs" in result.stderr
    assert "explain --cache" in result.stderr
    assert not (tmp_path / "kept" / "planted.json").exists()


def test_the_demo_refuses_a_file_that_it_would_not_write(project):
    result = project.cli("demo", "marketing", "--html", "page.html")
    assert (result.exit_code, "only --json" in result.stderr) == (2, True)


def test_by_default_each_run_gets_the_cheapest_evidence_that_settles_it(one_of_each_fault):
    assert found(one_of_each_fault.explain()) == {
        "wrong claim structure": ("outline", "self-grades"),
        "unapproved claim": ("draft", "self-grades"),
        "issue in the brief": ("polish", "self-grades"),
        "wrong offer": ("intake", "labels"),
        "long proof": ("outline", "replay"),
    }
    assert one_of_each_fault.explain().report["usage"]["model_calls"] == 0


def test_self_grades_alone_miss_an_overconfident_stage_and_say_so(one_of_each_fault):
    result = one_of_each_fault.explain("--evidence", "self-grades")
    assert found(result)["wrong offer"] == (None, None)
    assert "the evidence does not single out a stage" in result.stdout


def test_replay_names_every_planted_stage_for_about_the_calls_that_were_announced(one_of_each_fault):
    cheap = one_of_each_fault.explain("--evidence", "labels")
    result = one_of_each_fault.explain("--evidence", "replay")

    faults = {truth["fault"]: (truth["stage"], "replay") for truth in PLANTED.values() if truth["stage"]}
    assert found(result) == faults
    assert result.report["usage"]["model_calls"] == pytest.approx(cheap.report["replay_calls"], rel=0.1)
    assert result.report["replay_calls"] == 0


def test_a_cap_that_stops_the_replay_leaves_a_delayed_fault_unnamed(one_of_each_fault):
    result = one_of_each_fault.explain("--max-calls", 6 * 5)

    assert result.exit_code == 2
    assert "the cap on calls was reached" in result.stderr
    named = {PLANTED[run["id"]]["fault"]: run["stage"] for run in result.report["runs"]}
    assert (named["long proof"], named["unapproved claim"]) == (None, "draft")


def test_the_ledger_of_a_run_is_explained_as_the_run_itself_is(one_of_each_fault, tmp_path):
    one_of_each_fault.run("--ledger", tmp_path / "ledger.jsonl")
    recorded = one_of_each_fault.explain("--ledger", tmp_path / "ledger.jsonl")
    live = one_of_each_fault.explain("--evidence", "self-grades")

    assert recorded.report["totals"]["by_stage"], recorded.stderr
    assert recorded.report["totals"] == live.report["totals"]


def test_run_check_and_explain_show_what_self_grading_costs(one_of_each_fault, tmp_path):
    project = one_of_each_fault
    project.edit("stageblame.toml", 'owner = "research"', "self_grade = false")
    project.commit()
    run, explained = (
        project.run("--html", tmp_path / "page.html"),
        project.explain("--evidence", "self-grades"),
    )
    project.edit("prompts/polish.md", "You are the last", "You are the very last")
    check = project.check()

    tokens = run.report["usage"]["self_grading_tokens"]
    assert set(tokens) == {"outline", "draft", "polish"}
    assert explained.report["usage"]["self_grading_tokens"] == tokens, "cached answers count too"
    assert check.report["usage"]["self_grading_tokens"]["polish"] >= 2 * tokens["polish"]
    for result in (run, explained, check):
        total = sum(result.report["usage"]["self_grading_tokens"].values())
        assert f"self-grading adds an estimated {total:,} tokens" in " ".join(result.stdout.split())
    assert "cached answers included" in check.markdown
    assert f"{tokens['draft']:,} in " in (tmp_path / "page.html").read_text()
