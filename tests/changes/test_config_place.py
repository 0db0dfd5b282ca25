"""Where the config is, and whether git holds it."""

import pytest

from tests.changes.pipelines import CONFIG, FILES, change, one_stage, refusal, touched

NO_CONFIG = {name: content for name, content in FILES.items() if name != "stageblame.toml"}


def test_a_config_in_a_sub_folder_reaches_files_above_it(project, monkeypatch):
    project.commit({**NO_CONFIG, "evals/check.toml": one_stage('prompt = "../prompts/classify.md"')})
    project.edit("prompts/categories.md", "other", "rest")
    assert touched(project, "--config", "evals/check.toml") == {"only": ["prompts/categories.md"]}
    monkeypatch.chdir("evals")
    assert touched(project, "--config", "check.toml") == {"only": ["prompts/categories.md"]}


def test_a_config_in_a_folder_that_does_not_exist_is_named(project):
    project.commit(FILES)
    assert "There is no evlas/check.toml" in refusal(project, "--config", "evlas/check.toml")


def test_a_pipeline_that_moved_is_compared_with_its_old_self(project):
    project.commit(FILES)
    project.write(dict.fromkeys(FILES) | {f"app/{name}": content for name, content in FILES.items()})
    project.edit("app/prompts/extract.md", "Extract", "Pull")
    with change("app/stageblame.toml") as found:
        assert (found.base.path, found.untracked_config) == ("stageblame.toml", False)
        assert (list(found.touched), found.yardstick) == (["extract"], ())


def test_renaming_the_config_does_not_shed_its_gate(project):
    project.commit(FILES)
    project.write({"stageblame.toml": None, "checks.toml": CONFIG + "[gate]\nalpha = 0.0001\n"})
    with change("checks.toml") as found:
        assert (found.base.config.gate.alpha, found.yardstick) == (0.02, ("gate",))


def test_a_config_that_is_first_committed_has_no_base(project):
    base = project.commit(NO_CONFIG)
    project.commit(FILES)
    with change(base=base) as found:
        assert (found.base, found.base_problem, found.untracked_config) == (None, None, False)


@pytest.mark.parametrize("ignore", ["", "stageblame.toml\nfixtures/\n"])
@pytest.mark.parametrize("head", [None, "HEAD"])
def test_a_config_generated_in_ci_applies_to_both_sides(project, ignore, head):
    generated = {name: FILES[name] for name in ("stageblame.toml", "fixtures/classify.jsonl")}
    base = project.commit({name: FILES[name] for name in FILES.keys() - generated} | {".gitignore": ignore})
    project.commit({"prompts/extract.md": "Pull from {{ message }}"})
    project.write(generated)
    with change(base=base, head=head) as found:
        assert (list(found.touched), found.untracked_config, found.base_commit) == (["extract"], True, base)
        assert [case.id for case in found.base.cases("fixtures/classify.jsonl")] == ["a"]


def test_an_untracked_script_that_comes_with_the_config_is_the_same_on_both_sides(project):
    project.commit(NO_CONFIG)
    project.write({"stageblame.toml": one_stage('command = ["./run"]'), "run": "cat"})
    (project.root / "run").chmod(0o755)
    assert touched(project) == {}


def test_a_config_in_an_ignored_folder_still_starts_workers_in_their_own_revision(project):
    project.commit({**NO_CONFIG, ".gitignore": "build/\n"})
    project.write({"build/s.toml": one_stage('python = "accounts:normalise"'), "build/note.txt": "kept"})
    project.edit("helpers.py", "strip", "lower")
    with change("build/s.toml") as found:
        start = found.base.revision.folder() / "build"
        assert "strip" in (start / "../helpers.py").read_text()
        assert (start / "note.txt").read_text() == "kept"


def test_ignored_files_serve_both_sides_and_are_part_of_the_version(project):
    project.commit({**FILES, ".gitignore": "prompts/categories.md\nhelpers.py\n.env\nnode_modules/\n"})
    project.write({".env": "A=1", "node_modules/x/index.js": "x"})
    with change() as found:
        assert found.touched == {}
        before = found.base.stages
        assert (found.base.revision.folder() / ".env").read_text() == "A=1"
        assert (found.base.revision.folder() / "node_modules/x/index.js").read_text() == "x"
    project.edit("prompts/categories.md", "other", "rest")
    project.edit("helpers.py", "strip", "lower")
    with change() as found:
        assert found.base.stages["classify"].digest != before["classify"].digest
        assert found.base.stages["normalise"].code.digest != before["normalise"].code.digest


def test_code_that_writes_to_an_ignored_file_leaves_the_checkout_alone(project):
    project.commit({**FILES, ".gitignore": "logs/\nnode_modules/\nvenv/\n"})
    project.write({"logs/calls.log": "", **{f"logs/{number}.log": "" for number in range(300)}})
    project.write({"node_modules/x/index.js": "", "venv/pyvenv.cfg": ""})
    with change() as found:
        folder = found.head.revision.folder()
        (folder / "logs/calls.log").write_text("called")
        assert (folder / "node_modules").is_symlink()
        assert (folder / "venv").is_symlink()
    assert (project.root / "logs/calls.log").read_text() == ""
