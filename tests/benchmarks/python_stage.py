"""What workers add to a call, and how they cope when every case goes wrong.

Run with `python -m tests.benchmarks.python_stage`.
"""

import asyncio
import contextlib
import statistics
import tempfile
import time
from pathlib import Path

from tests.project import Project
from tests.running.workers.harness import CONFIG, config, working

INPUT = {"message": "I was charged twice for my renewal. " * 10}
STAGES = """
    import asyncio, ctypes, os, time
    def echo(message): return message
    async def echo_async(message): return message
    def wait(message): time.sleep(0.5)
    async def wait_async(message): await asyncio.sleep(0.5)
    def die(message): os._exit(1)
    def freeze(message): ctypes.PyDLL(None).sleep(600)
"""


async def one_at_a_time(call):
    times = []
    for _ in range(3000):
        began = time.perf_counter()
        await call()
        times.append(time.perf_counter() - began)
    return f"median {statistics.median(times) * 1000:.3f} ms a call"


def together(count):
    async def measure(call):
        began = time.perf_counter()
        await asyncio.gather(*(call() for _ in range(count)))
        return f"{count} cases in {time.perf_counter() - began:.2f} s"

    return measure


RUNS = [
    ("sync, returns at once", "echo", one_at_a_time),
    ("async, returns at once", "echo_async", one_at_a_time),
    ("sync, waits 0.5 s", "wait", together(64)),
    ("async, waits 0.5 s", "wait_async", together(64)),
    ("kills its worker", "die", together(400)),
    ("holds the GIL, 1 s limit", "freeze", together(400)),
]


async def main(project):
    for label, function, measure in RUNS:
        project.commit({"app.py": STAGES, CONFIG: config(python=f"app:{function}", timeout=1)})
        async with working(project) as (workers, pipeline):

            def call(stage=pipeline.stages["it"]):
                return workers.run_stage(stage, INPUT)

            await call()
            print(f"{label:28}{await measure(call)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder, "repo"))
        with contextlib.chdir(project.root):
            asyncio.run(main(project))
