"""A scratch pipeline for the loopback model, and a stopwatch for commands run in it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.project import Project

STAGEBLAME = str(Path(sys.executable).with_name("stageblame"))
MESSAGE = "I was charged twice for my renewal last month, and I would like one of the payments back."


class Reading(NamedTuple):
    wall: float
    cpu: float
    mebibytes: float
    calls: int


def medians(readings):
    return Reading(*map(median, zip(*readings, strict=True)))


def cases(count, first=0):
    labels = ("billing", "renewal", "access")
    return [{"n": n, "label": labels[n % 3], "message": MESSAGE} for n in range(first, first + count)]


def prompt(stage, **settings):
    return f"{json.dumps({'stage': stage, **settings})}\n{{{{ input | tojson }}}}\nAnswer in JSON.\n"


@contextmanager
def pipeline(stages, frozen, integration=0, first=0, **settings):
    names = [f"stage{number}" for number in range(stages)]
    config = '[model]\nname = "openai:gpt-4o-mini"\n'
    files = {"contract.json": {"type": "object", "required": ["label"]}}
    for name in names:
        config += f'[[stages]]\nname = "{name}"\nprompt = "{name}.md"\ncontract = "contract.json"\n'
        config += 'fixtures = "frozen.jsonl"\nmetric = { type = "exact" }\n'
        files[f"{name}.md"] = prompt(name, **settings)
    files["frozen.jsonl"] = [
        {"id": str(case["n"]), "input": case, "expect": {"label": case["label"]}}
        for case in cases(frozen, first + integration)
    ]
    if integration:
        config += '[integration]\nfixtures = "integration.jsonl"\n'
        files["integration.jsonl"] = [
            {
                "id": str(case["n"]),
                "input": case,
                "expect": {name: {"label": case["label"]} for name in names},
            }
            for case in cases(integration, first)
        ]
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(Path(scratch) / "repo")
        project.commit({"stageblame.toml": config, **files})
        yield project


def timed(command, project, model, home=None, exit_codes=(0,), **env):
    """`home` holds the tool's cache. With none, it starts with an empty one."""
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile() as output:
        home = str(home or empty)
        env |= {
            "OPENAI_BASE_URL": model.url,
            "OPENAI_API_KEY": "benchmark",
            "HOME": home,
            "XDG_CACHE_HOME": home,
        }
        calls, began = model.calls(), time.perf_counter()
        process = subprocess.Popen(
            command, cwd=project.root, env=os.environ | env, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in exit_codes:
            output.seek(0)
            sys.exit(f"{command} exited with {process.returncode}:\n{output.read().decode()[-3000:]}")
    return Reading(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, model.calls() - calls)
