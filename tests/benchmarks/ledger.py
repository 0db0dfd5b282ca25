"""Time the decorator, and `fixtures sample` and `fixtures drift` on a million records (Linux only)."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from stageblame.ledger import Ledger

RECORDS, SECONDS, MEBIBYTES, MICROSECONDS = 1_000_000, 30, 200, 100
SUPPORT = Path(__file__).parents[2] / "fixtures" / "support"


def cases(stage):
    return [json.loads(line) for line in (SUPPORT / "fixtures" / f"{stage}.jsonl").read_text().splitlines()]


def write_ledger(path, records):
    """The worst case: every record is of the one stage, with the largest input, and no two are alike."""
    known = cases("draft")
    with path.open("w") as file:
        for n in range(records):
            case = known[n % len(known)]
            given = case["input"] | {"message": f"{case['input']['message']} Ticket {n}."}
            print(
                json.dumps({"run": n, "stage": "draft", "input": given, "output": case["expect"]}), file=file
            )


def measure(*args):
    config = SUPPORT / "stageblame.toml"
    command = [Path(sys.executable).with_name("stageblame"), "fixtures", *args, "--config", config]
    started = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"stageblame fixtures {args[0]} failed")
    return time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def decorator_cost(path, calls=20_000):
    case = cases("draft")[0]
    stage = Ledger(path).stage("draft")(lambda message, account, category: case["expect"])
    started = time.process_time()
    for _ in range(calls):
        stage(**case["input"])
    return (time.process_time() - started) / calls * 1e6


def main(folder):
    cost = decorator_cost(folder / "calls.jsonl")
    print(f"decorator: {cost:.0f} µs a call (target {MICROSECONDS})")
    met, ledger = cost < MICROSECONDS, folder / "ledger.jsonl"
    for records in (RECORDS // 10, RECORDS):
        write_ledger(ledger, records)
        for args in (["sample", "--stage", "draft", "--out", folder / f"{records}.jsonl"], ["drift"]):
            seconds, cpu, peak = measure(*args, ledger)
            print(f"{args[0]}, {records:,} records: {seconds:.1f} s ({cpu:.1f} of CPU), {peak:.0f} MiB")
            met &= seconds < SECONDS and peak < MEBIBYTES
    sys.exit(0 if met else f"A target was missed: {SECONDS} s, {MEBIBYTES} MiB or {MICROSECONDS} µs.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
