import pytest

from stageblame.running.workers.pool import Workers

FILES = {
    "stageblame.toml": '[[stages]]\nname = "shout"\npython = "app:shout"\nfixtures = "cases.jsonl"\n',
    "cases.jsonl": [{"id": "1", "input": "hello"}],
    "app.py": "import limits\ndef shout(text):\n    return text.upper()\n",
    "limits.py": "import os\nSIZE = int('3')\n",
    "script.py": "SIZE = 3\n",
}


def test_an_edit_to_unused_code_that_raises_at_import_is_an_error(project):
    project.commit(FILES)
    project.edit("limits.py", "'3'", "'three'")

    run = project.check()

    assert (run.exit_code, run.report["verdict"]) == (2, "error")
    assert "shout can no longer be imported" in run.stderr
    assert "ValueError" in run.stderr


@pytest.mark.parametrize(
    ("base", "head"),
    [("'3'", "'4'"), ("'three'", "'four'"), ("'3'", "os.environ['OPENAI_API_KEY']")],
    ids=["it still imports", "it never did", "a fork has no key"],
)
def test_an_edit_that_does_not_break_the_import_passes(project, base, head):
    project.commit(FILES | {"limits.py": f"import os\nSIZE = int({base})\n"})
    project.edit("limits.py", base, head)

    assert project.check().exit_code == 0


def test_an_edit_to_a_module_that_no_stage_imports_starts_no_worker(project, monkeypatch):
    monkeypatch.delattr(Workers, "load")
    project.commit(FILES)
    project.edit("script.py", "3", "1 / 0")

    assert project.check().exit_code == 0


def test_a_file_that_only_unused_code_reads_at_import_is_covered_too(project):
    project.commit(FILES | {"limits.py": "SIZE = int(open('size.txt').read())\n", "size.txt": "3"})
    project.write({"size.txt": "three"})

    assert "shout can no longer be imported" in project.check().stderr


def test_an_edit_that_stops_the_orchestrator_from_importing_is_an_error(project):
    integration = '[integration]\nfixtures = "cases.jsonl"\npython = "main:run"\n'
    main = "import app, script\ndef run(text):\n    return app.shout(text)\n"
    project.commit(FILES | {"stageblame.toml": FILES["stageblame.toml"] + integration, "main.py": main})
    project.edit("script.py", "3", "1 / 0")

    run = project.check()

    assert run.exit_code == 2
    assert "The orchestrator can no longer be imported" in run.stderr
