"""Time stageblame-bot on the support example against the fake GitHub: python -m tests.benchmarks.bot"""

import os
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from stageblame.jobs.demo import build_repository, stand_in
from tests.fakes.actions import Actions, git
from tests.fakes.github import serving

BOT = Path(sys.executable).with_name("stageblame-bot")
RUNS = 5


def start(step):
    return subprocess.Popen([BOT], env=os.environ | step.environment, stdout=subprocess.PIPE, text=True)


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(actions, name, trigger, runs=1, **inputs):
    """Each run has a fresh depth-1 checkout, so its time includes fetching the base."""
    walls, cpus = [], []
    for _ in range(runs):
        step = actions.prepare(trigger, **inputs)
        actions.github.requests.clear()
        began, cpu = time.perf_counter(), children_cpu()
        with start(step) as bot:
            actions.finish(step, log=bot.communicate()[0], exit_code=bot.returncode)
        walls.append(time.perf_counter() - began)
        cpus.append(children_cpu() - cpu)
    wall, cpu, requests = statistics.median(walls), statistics.median(cpus), len(actions.github.requests)
    print(f"{name:<26}{wall:6.2f} s{cpu:7.2f} s of CPU{requests:4} requests   exit {step.exit_code}")


def measure_cancelling(actions, trigger):
    with start(actions.prepare(trigger)) as bot:
        while "calls" not in (line := bot.stdout.readline()):
            assert line, "the check ended before it showed any progress"
        began = time.perf_counter()
        bot.send_signal(signal.SIGINT)
        bot.communicate()
    print(f"{'cancelled in mid-check':<26}{time.perf_counter() - began:6.2f} s to exit {bot.returncode}")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        origin, cache = Path(scratch, "origin"), Path(scratch, "cache")
        demo = build_repository(origin)
        git(origin, "switch", "--create", "docs", "main")
        (origin / "NOTES.md").write_text("Nothing that a stage reads.\n")
        git(origin, "add", "NOTES.md")
        git(origin, "commit", "--message", "Add notes")
        with serving(origin) as github, stand_in():
            actions = Actions(github, Path(scratch))
            measure(actions, "touches nothing", actions.pull_request("docs"), RUNS)
            two_edits = actions.pull_request(demo.branch)
            measure_cancelling(actions, two_edits)
            measure(actions, "two edits, empty cache", two_edits, cache=cache)
            measure(actions, "two edits, cached", two_edits, RUNS, cache=cache)
            measure(
                actions, "accept command", actions.comment("maintainer", "/stageblame accept Deliberate.")
            )
            measure(actions, "accepted re-run", two_edits.again(), RUNS)


if __name__ == "__main__":
    main()
