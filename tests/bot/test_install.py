from pathlib import Path

import pytest

from stageblame.changes.repository import Repository
from stageblame_bot.install import Installer
from stageblame_bot.requirements import find_recipe
from tests.bot.team import CODE_STAGE

pytestmark = pytest.mark.usefixtures("scripted_pip")

LOCAL_PACKAGE = (
    'mkdir $SITE/own.dist-info; echo \'{"url": "file:///own"}\' > $SITE/own.dist-info/direct_url.json'
)


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({"requirements.txt": "a", "bots/requirements.txt": "b"}, ("bots", "-r requirements.txt")),
        ({"requirements.txt": "a", "uv.lock": "b", "bots/pyproject.toml": "[project]"}, (".", "uv sync")),
        ({"pyproject.toml": "[project]", "bots/pyproject.toml": "[tool.ruff]"}, (".", "-r pyproject.toml")),
        ({"docs/requirements.txt": "a"}, None),
    ],
)
def test_nearest_and_most_exact_file_is_installed(project, files, found):
    with Repository(project.root) as repository:
        recipe = find_recipe(repository.revision(project.commit(files)), "bots")

    assert (recipe.folder == found[0] and found[1] in recipe.command) if found else recipe is None


@pytest.mark.parametrize(
    ("setting", "requirements", "edit", "shared"),
    [
        ("auto", "true", {"stage.py": "pass"}, True),
        ("auto", "true", {"requirements.txt": "true 2"}, False),
        ("auto", "-r deps/all.txt # the rest\r\ntrue", {"pins.txt": "b"}, False),
        ("auto", LOCAL_PACKAGE, {"stage.py": "pass"}, False),
        ("true", "true", {"stage.py": "pass"}, False),
    ],
    ids=["same", "different", "a nested include differs", "a package of the repository's", "own command"],
)
def test_sides_share_an_environment_only_when_that_is_safe(project, setting, requirements, edit, shared):
    base = project.commit(
        {"requirements.txt": requirements, "deps/all.txt": "-c ../pins.txt", "pins.txt": "a"}
    )
    head = project.commit(edit)

    with Repository(project.root) as repository, Installer(setting, Path("stageblame.toml")) as installer:
        pythons = {installer.interpreter(repository.revision(commit), base) for commit in (base, head)}

    assert len(pythons) == (1 if shared else 2)


def test_install_none_uses_the_python_on_the_jobs_path(project, tmp_path):
    commit = project.commit({"requirements.txt": "false"})

    with Repository(project.root) as repository, Installer("none", Path("stageblame.toml")) as installer:
        assert installer.interpreter(repository.revision(commit), None) == str(tmp_path / "bin/python3")


@pytest.mark.parametrize(
    ("base", "head", "verdict"),
    [
        ("true", "echo No matching distribution; false", "error"),
        ("echo No matching distribution; false", "true", "inconclusive"),
        ("echo Retrying: No matching distribution; false", "true", "error"),
    ],
    ids=["head is broken", "head repairs a broken base", "the index is down"],
)
def test_failed_install_is_never_a_score(team, base, head, verdict):
    files = {"stageblame.toml": CODE_STAGE, "echo.py": "def run(message): return message"}
    team.commit(files | {"requirements.txt": base}, "main")

    step = team.push({"requirements.txt": head})

    assert step.outputs["verdict"] == verdict
    assert "No matching distribution" in step.summary


def test_base_that_fails_to_install_once_does_not_let_a_regression_through(team, tmp_path):
    flaky = f"test -e {tmp_path}/tried || {{ touch {tmp_path}/tried; echo Hash mismatch; false; }}"
    files = {"stageblame.toml": CODE_STAGE, "echo.py": "def run(message): return message"}
    team.commit(files | {"requirements.txt": flaky}, "main")

    step = team.push({"requirements.txt": "true", "echo.py": "def run(message): return 'no idea'"})

    assert step.outputs["verdict"] == "regression"


def test_nothing_is_installed_when_no_python_stage_runs(team):
    team.commit({"requirements.txt": "false"}, "main")

    step = team.push({"draft.md": "Answer {{ input }}"})

    assert step.exit_code == 0
    assert "Installing" not in step.log
