"""Whole checks, where the verdict turns on reading both revisions rightly."""

from tests.changes.pipelines import one_stage

SCORED = 'fixtures = "cases.jsonl"\nmetric = "exact"'
CASES = [{"id": f"c{n}", "input": {"word": f"w{n}"}, "expect": f"w{n}"} for n in range(12)]


def test_a_config_generated_in_ci_gates_and_the_report_says_so(project, model):
    model.reply = lambda request: request.text.split()[-1] if "Repeat" in request.text else "no"
    project.commit({"p.md": "Repeat {{ word }}"})
    project.write({"stageblame.toml": one_stage(f'prompt = "p.md"\n{SCORED}'), "cases.jsonl": CASES})
    project.write({"p.md": "Ignore {{ word }}"})
    result = project.check()
    assert (result.exit_code, result.report["blamed"]) == (1, ["only"])
    assert result.notes("untracked_config")


def test_a_stage_that_must_always_run_is_never_served_from_the_cache(project, model):
    model.reply = lambda request: request.text
    config = one_stage(f'prompt = "p.md"\nalways_run = true\n{SCORED}')
    project.commit({"stageblame.toml": config, "p.md": "{{ word }}", "cases.jsonl": CASES})
    assert [project.check().report["usage"]["model_calls"] for _ in range(2)] == [len(CASES)] * 2


def test_a_fixture_that_lacks_a_variable_is_named(project, model):
    cases = [*CASES, {"id": "odd-one", "input": {"text": "w"}, "expect": "w"}]
    config = one_stage(f'prompt = "p.md"\n{SCORED}')
    project.commit({"stageblame.toml": config, "p.md": "{{ word }}", "cases.jsonl": cases})
    project.write({"p.md": "Say {{ word }}"})
    result = project.check()
    assert (result.exit_code, model.requests) == (2, [])
    assert "odd-one" in result.stderr
    assert "p.md:1: 'word' is undefined" in result.stderr


DATED = """
import os

def stage(word):
    return word if os.environ["TODAY"] == "Monday" else "closed"
"""


def test_a_base_cached_on_another_day_does_not_get_a_harmless_edit_blocked(project, monkeypatch):
    config = one_stage(f'python = "app:stage"\n{SCORED}')
    project.commit({"stageblame.toml": config, "app.py": DATED, "cases.jsonl": CASES})
    monkeypatch.setenv("TODAY", "Monday")
    assert project.run().stage("only")["frozen"]["correctness"]["head"] == 1

    monkeypatch.setenv("TODAY", "Tuesday")
    project.edit("app.py", "return word", "return word.strip()")
    result = project.check()
    assert (result.exit_code, result.stage("only")["frozen"]["correctness"]["delta"]) == (0, 0)
    assert result.notes("drift")


def test_equal_scores_on_both_sides_give_an_interval_with_some_width(project, model):
    model.reply = lambda request: request.text.split()[-1]
    config = one_stage(f'prompt = "p.md"\n{SCORED}')
    project.commit({"stageblame.toml": config, "p.md": "Repeat {{ word }}", "cases.jsonl": CASES})
    project.edit("p.md", "Repeat", "Say")
    correctness = project.check().stage("only")["frozen"]["correctness"]
    low, high = correctness["interval"]
    assert (correctness["delta"], correctness["p"]) == (0, 1)
    assert -0.3 < low < -0.2
    assert 0.2 < high < 0.3
