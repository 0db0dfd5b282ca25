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
