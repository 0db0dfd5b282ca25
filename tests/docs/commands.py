"""Run each page's commands in order, in the demo's repository. Slow, so it is `make test-docs`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from stageblame.jobs.demo import GIT_SETTINGS, build_repository, stand_in
from tests.docs.pages import PAGES, blocks

PLACEHOLDERS = {"LEDGER": "ledger.jsonl", "NAME": "classify", "FILE": "sampled.jsonl"}


def commands(page):
    """All but an import, which waits for a person to fill in the sheet."""
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    return [line for line in lines if line.startswith(("stageblame ", "git ")) and "--import" not in line]


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_of_a_page_run(page, tmp_path, shared_cache):
    root = tmp_path / "desk"
    build_repository(root)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(command):
        for placeholder, value in PLACEHOLDERS.items():
            command = command.replace(placeholder, value)
        env = os.environ | GIT_SETTINGS | {"PATH": path, "XDG_CACHE_HOME": str(shared_cache)}
        done = subprocess.run(
            command, shell=True, cwd=root, env=env, input="q", capture_output=True, text=True
        )
        # These three say with exit code 1 that they found something.
        findings = command.startswith(
            ("stageblame check", "stageblame fixtures drift", "stageblame judge calibrate")
        )
        assert done.returncode in ((0, 1) if findings else (0,)), f"{command}\n{done.stdout}{done.stderr}"

    with stand_in():
        for command in ["stageblame run --ledger LEDGER", *commands(page)]:
            run(command)
