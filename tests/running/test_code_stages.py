import asyncio
import threading
import time
from pathlib import Path

import pytest

from stageblame.changes.pipeline import read_pipeline
from stageblame.changes.repository import Repository
from stageblame.running.cache import Cache
from stageblame.running.outcomes import Answer, Draw, Unmeasured
from tests.running.harness import Asked, settled, with_runner

CONFIG = '[[stages]]\nname = "look"\npython = "stage:run"\n'
# A path that comes from the input can be seen only at run time.
READER = "def run(path):\n    return open(path).read()\n"


def call(*calls, then=lambda runner: None):
    """Make the (revision, input) calls together."""

    async def job(runner):
        with Repository(Path.cwd()) as repository:
            stages = {rev: read_pipeline(repository, Path("stageblame.toml"), rev).stages for rev, _ in calls}
            waits = [runner.call(stages[rev]["look"], input, Draw("s", "c", "0")) for rev, input in calls]
            asked = Asked(await asyncio.gather(*map(settled, waits)), runner)
        then(runner)
        return asked

    return with_runner(job)


@pytest.fixture
def sides(project):
    """Two revisions that differ only in a file outside the stage's known dependencies."""
    config = {"app/stageblame.toml": CONFIG, "app/stage.py": READER}
    return project.commit(config | {"a.txt": "old", "b.txt": "same"}), project.commit({"a.txt": "new"})


def test_a_passing_error_in_a_code_stage_is_retried(project, tmp_path):
    stage = """
        import os

        def run(marker):
            if os.system(f"mkdir '{marker}' 2>/dev/null") == 0:
                raise ConnectionResetError
            return "ok"
        """
    head = project.commit({"stageblame.toml": CONFIG, "stage.py": stage})
    asked = call((head, str(tmp_path / "tried")))

    assert asked.only.output == "ok"
    assert asked.runner.usage.code_calls == 1


def test_a_service_that_stays_down_leaves_the_case_unmeasured(project):
    head = project.commit(
        {"stageblame.toml": CONFIG, "stage.py": "def run(x):\n    raise ConnectionResetError"}
    )

    assert isinstance(call((head, 1)).only, Unmeasured)


def test_a_crash_is_cached_until_it_is_put_down_to_the_machine(project, monkeypatch):
    head = project.commit({"stageblame.toml": CONFIG, "stage.py": "import os\nrun = lambda x: os.environ[x]"})
    assert call((head, "REGION")).only.kind == "crash"

    monkeypatch.setenv("REGION", "eu")
    assert call((head, "REGION"), then=lambda runner: runner.expire_crashes()).only.kind == "crash"
    assert call((head, "REGION")).only.output == "eu"


def test_a_stage_that_fails_to_load_is_not_cached(project, monkeypatch):
    stage = "import os\nos.environ['REGION']\nrun = lambda x: x"
    head = project.commit({"stageblame.toml": CONFIG, "stage.py": stage})
    assert call((head, 1)).only.kind == "load"

    monkeypatch.setenv("REGION", "eu")
    assert isinstance(call((head, 1)).only, Answer)


def test_an_answer_is_served_only_where_the_files_that_it_opened_are_the_same(sides, monkeypatch):
    monkeypatch.chdir("app")
    base, head = sides
    assert call((base, "../b.txt")).outputs == ["same"]
    calls = [(rev, f"../{name}.txt") for name in "ab" for rev in (base, head)]

    first = call(*calls)
    assert first.outputs == ["old", "new", "same", "same"]
    assert first.runner.usage.code_calls == 2

    again = call(*calls)
    assert again.outputs == first.outputs
    assert again.runner.usage.code_calls == 0
    with Cache(None) as cache:
        assert list(cache.opened().values()) == [{"a.txt", "b.txt"}]


ASKS_A_SERVER = """
import os, urllib.request

def run(n):
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"], b'{"messages": []}')
    urllib.request.urlopen(request).read()
    return n
"""


@pytest.mark.slow
def test_waiting_for_a_server_that_takes_one_call_at_a_time_is_not_a_hang(project, model):
    server = threading.Lock()

    def reply(request):
        with server:
            time.sleep(0.1)
        return "ok"

    model.reply = reply
    head = project.commit({"stageblame.toml": CONFIG + "timeout = 1", "stage.py": ASKS_A_SERVER})

    assert call(*((head, n) for n in range(14))).outputs == list(range(14))
