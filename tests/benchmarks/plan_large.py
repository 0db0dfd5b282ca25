"""Time `plan`, and writing a revision out for workers, in a repository of 5,000 Python files.

Run from the repository's root: python -m tests.benchmarks.plan_large
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from stageblame.changes.repository import Repository
from tests.changes.pipelines import FILES
from tests.project import Project

RUNS = 5


def plan(project):
    command = [sys.executable, "-m", "stageblame", "plan", "--cache", project.root.parent / "cache"]
    subprocess.run(command, cwd=project.root, check=True, capture_output=True)


def write_out(project):
    with Repository(project.root) as repository:
        repository.revision(None).folder()


def median_seconds(job, project):
    seconds = []
    for _ in range(RUNS):
        start = time.perf_counter()
        job(project)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(Path(scratch) / "repo")
        project.write({f"app/part{n // 50}/module{n}.py": f"VALUE = {n}\n" * 100 for n in range(5000)})
        time.sleep(1)  # git hashes again any file that is as new as its index
        project.commit(FILES)
        project.edit("helpers.py", "strip", "lower")
        for job in (plan, write_out):
            print(f"{job.__name__}: {median_seconds(job, project):.2f} s")


if __name__ == "__main__":
    main()
