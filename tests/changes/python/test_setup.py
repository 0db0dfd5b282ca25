"""Stages that the orchestrator's module sets up when it is imported."""

import pytest

CASES = [{"id": str(n), "input": n, "expect": "kind"} for n in range(12)]
FILES = {
    "stageblame.toml": """
        [[stages]]
        name = "count"
        python = "steps:count"

        [[stages]]
        name = "reply"
        python = "steps:reply"
        fixtures = "cases.jsonl"

        [integration]
        fixtures = "chain.jsonl"
        python = "main:run"
    """,
    "cases.jsonl": CASES,
    "chain.jsonl": [case | {"expect": {"reply": "kind"}} for case in CASES],
    "steps.py": """
        import os
        STYLE = {}
        def count(n): return n
        def reply(n): return STYLE.get("tone") or os.environ.get("TONE", "kind")
    """,
}
MAIN = "import os\nimport steps\n{}\ndef run(n): return steps.reply(steps.count(n))\n"


@pytest.mark.parametrize(
    ("line", "touched"),
    [("steps.STYLE['tone'] = 'kind'", ["reply"]), ("os.environ['TONE'] = 'kind'", ["count", "reply"])],
)
def test_an_edit_to_the_set_up_is_measured_in_the_stage(project, line, touched):
    project.commit(FILES | {"main.py": MAIN.format(line)})
    project.edit("main.py", "kind", "rude")

    run = project.check()

    assert [stage["name"] for stage in run.report["stages"] if stage["changed"]] == touched
    assert run.report["blamed"] == ["reply"]
    assert f"{run.report['usage']['code_calls']} calls of code stages" in " ".join(run.stdout.split())
    assert "no model calls" not in run.stdout


def test_a_library_that_only_the_orchestrator_imports_touches_no_stage(project):
    project.commit(FILES | {"main.py": MAIN.format("")})
    project.write({"main.py": MAIN.format("import click")})

    assert [stage["name"] for stage in project.check().report["stages"] if stage["changed"]] == []


@pytest.mark.parametrize("line", ["import not_installed", "def ("])
def test_no_stage_is_blamed_when_the_module_that_sets_it_up_stops_importing(project, line):
    main = MAIN.format("os.environ['TONE'] = 'kind'")
    project.commit(FILES | {"main.py": main})
    project.write({"main.py": main + line})

    run = project.check()

    assert (run.exit_code, run.report["blamed"]) == (2, [])
    assert "The orchestrator can no longer be imported" in run.stderr
