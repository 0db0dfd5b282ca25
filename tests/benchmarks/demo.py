"""Time `stageblame demo`, and measure the memory of all its processes together (Linux only)."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

SECONDS, MEBIBYTES = 20, 300


def memory(pid):
    """In MiB, with pages that processes share counted once."""
    with suppress(OSError, StopIteration):
        process = Path("/proc", str(pid))
        lines = (process / "smaps_rollup").read_text().splitlines()
        own = next(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1024
        children = [child for task in process.glob("task/*/children") for child in task.read_text().split()]
        return own + sum(map(memory, children))
    return 0


def measure(example):
    command = [Path(sys.executable).with_name("stageblame"), "demo", example]
    started, peak = time.monotonic(), 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as demo:
        while demo.poll() is None:
            peak = max(peak, memory(demo.pid))
            time.sleep(0.05)
    if demo.returncode:
        sys.exit(f"stageblame demo {example} exited with {demo.returncode}")
    return time.monotonic() - started, peak


def main():
    met = True
    for example in ("support", "handoff"):
        seconds, peak = measure(example)
        print(f"demo {example}: {seconds:.1f} s (target {SECONDS}), {peak:.0f} MiB (target {MEBIBYTES})")
        met &= seconds < SECONDS and peak < MEBIBYTES
    sys.exit(0 if met else "A target was missed.")


if __name__ == "__main__":
    main()
