import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from stageblame.running.outcomes import Answer
from tests.running.workers.harness import CONFIG, config, outcomes, run_python

MISCHIEF = """
    import asyncio, ctypes, os, re, signal, sys, time
    {at_import}

    {define} stage(act):
        if act == "prints": print('{{"id": 1}}\\n' * 100_000); os.write(2, b"x" * 100_000)
        if act == "reads": input()
        if act == "exits": sys.exit(3)
        if act == "dies": os._exit(4)
        if act == "faults": ctypes.string_at(0)
        if act == "is killed": os.kill(os.getpid(), signal.SIGKILL)
        if act == "eats": bytearray(2**46)
        if act == "floods": return "x" * 2**24
        if act == "sleeps": time.sleep(600)
        if act == "holds the GIL": ctypes.PyDLL(None).sleep(600)
        {pause}(0.05)
        return act
"""
SYNC = MISCHIEF.format(define="def", pause="time.sleep", at_import="")
ASYNC = MISCHIEF.format(define="async def", pause="await asyncio.sleep", at_import="")
UNFORKABLE = MISCHIEF.format(
    define="def",
    pause="helper.submit(time.sleep, 0).result(); time.sleep",
    at_import="import concurrent.futures as f; helper = f.ThreadPoolExecutor(1); helper.submit(int)",
)


@pytest.mark.slow
@pytest.mark.parametrize("source", [SYNC, ASYNC], ids=["sync", "async"])
def test_a_case_that_wrecks_its_worker_fails_alone(project, source):
    reasons = {
        "reads": "EOFError",
        "exits": "SystemExit: 3",
        "dies": "exited with status 4",
        "faults": "signal 11",
        "is killed": "too much memory",
        "eats": "MemoryError",
        "floods": "larger than 16 MiB",
    }
    found = run_python(project, source, ["innocent", "prints", *reasons, "innocent"])
    assert [*found[:2], found[-1]] == [Answer("innocent"), Answer("prints"), Answer("innocent")]
    for failure, reason in zip(found[2:-1], reasons.values(), strict=True):
        assert failure.kind == "crash"
        assert reason in failure.reason


@pytest.mark.slow
@pytest.mark.parametrize(("source", "act"), [(ASYNC, "sleeps"), (SYNC, "holds the GIL")], ids=["loop", "GIL"])
def test_a_case_that_freezes_its_worker_times_out_alone(project, source, act):
    before, frozen, after = run_python(project, source, ["a", act, "b"], timeout=1.5)
    assert (before, frozen.kind, after) == (Answer("a"), "timeout", Answer("b"))


def test_code_that_starts_a_thread_at_import_still_has_it_when_run_alone(project):
    before, dead, after = run_python(project, UNFORKABLE, ["a", "dies", "b"], timeout=30)
    assert (before, dead.kind, after) == (Answer("a"), "crash", Answer("b"))


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
def test_when_every_case_kills_its_worker_the_code_is_not_imported_for_each(project, tmp_path):
    imports = tmp_path / "imports"
    source = f"import os\nprint(1, file=open({str(imports)!r}, 'a'))\ndef stage(x): os._exit(1)"
    assert {each.kind for each in run_python(project, source, range(100))} == {"crash"}
    assert len(imports.read_text().split()) <= 4


@pytest.mark.slow
def test_the_time_limit_does_not_count_the_import(project):
    source = "import time\ntime.sleep(1.2)\ndef stage(x): return x"
    assert run_python(project, source, [1], timeout=1) == [Answer(1)]


def test_a_worker_that_dies_at_import_is_a_load_failure(project):
    [found] = run_python(project, "import os\nos._exit(9)\ndef stage(x): ...", [1])
    assert (found.kind, found.reason) == ("load", "cannot load app:stage: its process exited with status 9")


def test_an_interpreter_that_is_missing_stops_the_run_with_its_path(project):
    project.commit({"app.py": "def stage(x): ...", CONFIG: config(python="app:stage")})
    [error] = outcomes(project, [1], python=project.root / "absent")
    assert f"Cannot start {project.root / 'absent'}" in str(error)


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_run(project, tmp_path, ending):
    pipe = tmp_path / "held-open-by-every-process"
    os.mkfifo(pipe)
    source = f"""
        import ctypes, subprocess
        def stage(x):
            held = open({str(pipe)!r}, "w")
            subprocess.Popen(["sleep", "600"], stdout=held)
            print("started", file=held, flush=True)
            ctypes.PyDLL(None).sleep(600)
    """
    project.commit({"app.py": source, CONFIG: config(python="app:stage")})
    script = (
        "import pathlib, signal, types; from tests.running.workers.harness import outcomes;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "outcomes(types.SimpleNamespace(root=pathlib.Path.cwd()), [1])"
    )
    env = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[3]), "TMPDIR": str(tmp_path)}
    with (
        subprocess.Popen([sys.executable, "-c", script], env=env, stderr=subprocess.DEVNULL) as run,
        pipe.open() as held,
    ):
        assert held.readline() == "started\n"
        run.send_signal(ending)
        assert select.select([held], [], [], 60)[0]
        assert held.read() == ""


@pytest.mark.slow
def test_an_async_stage_that_keeps_blocking_its_loop_is_given_a_process_for_each_case(project):
    source = "import os, time\nasync def stage(x): time.sleep(0.3); return os.getpid()"
    assert len({each.output for each in run_python(project, source, range(8))}) > 2
