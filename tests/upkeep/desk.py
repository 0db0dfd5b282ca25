"""A two-stage support desk, and its traffic."""

import json
import random

CONFIG = """
[model]
name = "openai:toy"

[[stages]]
name = "classify"
prompt = "classify.md"
contract = "contract.json"
fixtures = "classify.jsonl"
metric = { type = "accuracy", field = "category" }

[[stages]]
name = "draft"
prompt = "draft.md"
"""


def set_up(project, cases=None):
    files = {"stageblame.toml": CONFIG, "classify.md": "{{ message }}", "draft.md": "{{ category }}"}
    project.write(files | {"contract.json": {"type": "object"}, "classify.jsonl": cases or ""})


def record(n, category="billing", **given):
    given = {"message": f"Question {n}", "tier": "gold"} | given
    return {"run": f"r{n}", "stage": "classify", "input": given, "output": {"category": category, "p": 0.7}}


def traffic(count, seed=0, null_rate=0.2, billing=0.3):
    dice = random.Random(seed)
    return [
        record(
            f"{seed}-{n}",
            "billing" if dice.random() < billing else dice.choice(["access", "other"]),
            tier=None if dice.random() < null_rate else dice.choice(["gold", "basic", "free"]),
            account={"age": n, "tags": [{"name": "new"}]} | ({"vat": "yes"} if dice.random() < 0.5 else {}),
        )
        for n in range(count)
    ]


def as_cases(records):
    return [
        {"id": each["run"], "input": each["input"], "expect": {"category": each["output"]["category"]}}
        for each in records
    ]


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8-sig").splitlines() if line]


def sample(project, *args, ledger="ledger.jsonl", out="new.jsonl", size=40):
    target = () if "--integration" in args or "--stage" in args else ("--stage", "classify")
    return project.cli("fixtures", "sample", ledger, *target, "--size", size, "--out", out, *args)
