import os

import pytest

from tests.project import Project

pytest_plugins = ["tests.fakes.model"]


@pytest.fixture(autouse=True)
def _clean_environment(monkeypatch, tmp_path):
    """No test sees the developer's keys, git settings or cache."""
    for name in os.environ:
        if name.startswith(("OPENAI_", "ANTHROPIC_", "GITHUB_", "INPUT_", "GIT_", "VIRTUAL_ENV")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user-cache"))


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project(tmp_path / "repo")
    monkeypatch.chdir(project.root)
    return project
