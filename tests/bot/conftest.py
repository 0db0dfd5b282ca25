import sys

import pytest

from stageblame.changes import history
from stageblame_bot import api
from tests.bot.team import Team
from tests.fakes.github import serving


@pytest.fixture
def github(project, request):
    with serving(project.root, getattr(request, "param", "")) as github:
        yield github


@pytest.fixture
def pauses(monkeypatch):
    """The waits between retries, which are noted instead of taken."""
    noted = []
    monkeypatch.setattr(api, "sleep", noted.append)
    monkeypatch.setattr(history, "sleep", noted.append)
    return noted


@pytest.fixture
def team(project, github, model, capfd, tmp_path, pauses):
    return Team(project, github, model, capfd, tmp_path)


@pytest.fixture
def scripted_pip(tmp_path, monkeypatch):
    """Environments come without pip, which is slow to add. This one runs requirements.txt as a script."""
    programs = {
        "python3": f'exec {sys.executable} "$@" --without-pip',
        "pip": 'grep -v "^-" "$3" | SITE=$(echo "$VIRTUAL_ENV"/lib/*/site-packages) sh -e',
    }
    (tmp_path / "bin").mkdir()
    for name, script in programs.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
