"""The same 4,000 cases, checks and concurrency under stageblame and under each peer."""

import json
import os
from pathlib import Path

from tests.benchmarks.speed.model import serving
from tests.benchmarks.speed.workbench import STAGEBLAME, cases, medians, pipeline, timed

CASES = 4000
PEERS = Path(__file__).with_name("peers")
PYTHON = str(Path(".venv-peers/bin/python").absolute())
NODE = Path(".tools/promptfoo/bin").absolute()
COMMANDS = {
    "stageblame": [STAGEBLAME, "run", "--stage", "stage0"],
    "bare aiohttp (the limit)": [PYTHON, PEERS / "with_aiohttp.py"],
    "pydantic-evals": [PYTHON, PEERS / "with_pydantic_evals.py"],
    "promptfoo": [NODE / "promptfoo", "eval", "--max-concurrency", "64", "--no-table", "--no-progress-bar"],
    "Inspect": [PYTHON, PEERS / "with_inspect.py"],
}
PROMPTFOO_OFFLINE = {
    f"PROMPTFOO_DISABLE_{what}": "1" for what in ("TELEMETRY", "UPDATE", "REMOTE_GENERATION", "SHARING")
}


def promptfoo_config():
    checks = [
        {"type": "is-json"},
        {"type": "javascript", "value": "JSON.parse(output).label === context.vars.label"},
    ]
    return {
        "prompts": ["{}\n{{ given }}\nAnswer in JSON."],
        "providers": ["openai:chat:gpt-4o-mini"],
        "defaultTest": {"assert": checks},
        "tests": [{"vars": {"given": json.dumps(case), "label": case["label"]}} for case in cases(CASES)],
    }


def cpu_beside_peers():
    env = PROMPTFOO_OFFLINE | {"PATH": f"{NODE}:{os.environ['PATH']}"}
    with serving() as model, pipeline(stages=1, frozen=CASES) as project:
        project.commit({"promptfooconfig.json": promptfoo_config()})
        rounds = [
            {name: timed(run, project, model, **env) for name, run in COMMANDS.items()} for _ in range(3)
        ]
    readings = {name: medians(each[name] for each in rounds) for name in COMMANDS}
    ours = readings["stageblame"].cpu
    print("| Tool | Calls | CPU | Against ours | Wall | Memory |\n|---|--:|--:|--:|--:|--:|")
    for name, (wall, cpu, mebibytes, calls) in readings.items():
        print(
            f"| {name} | {calls:,} | {cpu:.1f} s | {cpu / ours:.1f}× | {wall:.1f} s | {mebibytes:,.0f} MiB |"
        )
    ratio = ours / min(readings[peer].cpu for peer in list(COMMANDS)[2:])
    yield "CPU for 4,000 cases, against the fastest peer", "at most 0.5×", f"{ratio:.2f}×", ratio <= 0.5
