"""Check two pull requests on a real model and real queries: `python -m tests.real.banking77 FOLDER`.

FOLDER holds train.csv of Banking77 (Casanueva, Temčinas, Gerz, Henderson and Vulić, 2020; CC BY 4.0).
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from tests.project import Project
from tests.real import llama

PIPELINE = Path(__file__).parent / "pipeline"
QUERIES_PER_INTENT = 8
TEAMS = {
    "card_arrival": "cards",
    "exchange_rate": "currency",
    "age_limit": "onboarding",
    "change_pin": "pins",
    "terminate_account": "closures",
    "request_refund": "refunds",
    "lost_or_stolen_phone": "security",
    "apple_pay_or_google_pay": "wallets",
}


def sample(data):
    with data.open(encoding="utf-8", newline="") as file:
        rows = list(enumerate(csv.DictReader(file), 1))
    dice = Random(1)
    return [
        {
            "id": f"row-{number}",
            "input": {"query": row["text"].strip()},
            "expect": {"classify": {"intent": intent}, "route": {"team": team}},
        }
        for intent, team in TEAMS.items()
        for number, row in dice.sample([r for r in rows if r[1]["category"] == intent], QUERIES_PER_INTENT)
    ]


def contract(key, options):
    properties = {key: {"type": "string", "enum": list(options)}}
    return {"type": "object", "properties": properties, "required": [key], "additionalProperties": False}


def commit_pipeline(project, data):
    shutil.copytree(PIPELINE, project.root, dirs_exist_ok=True)
    contracts = {"classify.json": contract("intent", TEAMS), "route.json": contract("team", TEAMS.values())}
    project.commit({**contracts, "integration.jsonl": sample(data)})


def reword_the_router(project):
    project.edit(
        "route.yaml", "Each intent is handled by one team at the bank.", "One team handles each intent."
    )


def drop_the_classifiers_examples(project):
    prompt = project.root / "classify.yaml"
    *lines, query = prompt.read_text("utf-8").splitlines(keepends=True)
    prompt.write_text("".join(line for line in lines if not line.startswith("- {")) + query, "utf-8")


def check(project, cache, title):
    print(f"\n{title}", flush=True)
    report, started = project.root.parent / "report.json", time.monotonic()
    report.unlink(missing_ok=True)
    # llama.cpp answers two calls at a time, and more would only wait in its queue.
    options = ["--base", "main", "--cache", cache, "--concurrency", "2", "--json", report]
    done = subprocess.run([Path(sys.executable).with_name("stageblame"), "check", *options], cwd=project.root)
    print(f"Exit {done.returncode} after {time.monotonic() - started:.0f} s.", flush=True)
    return done.returncode, json.loads(report.read_text("utf-8"))


def check_both_pull_requests(project, cache):
    reword_the_router(project)
    exit_code, report = check(project, cache, "The harmless edit alone: the router's prompt is reworded.")
    assert exit_code == 0, "the harmless edit was blocked, or could not be measured"
    assert report["end_to_end"]["base"] > 0.7, "the model is too weak at base for the test to mean anything"

    drop_the_classifiers_examples(project)
    exit_code, report = check(project, cache, "With the harmful edit: the classifier loses its examples.")
    assert exit_code == 1, "the harmful edit was not blocked"
    assert report["blamed"] == ["classify"], f"blamed {report['blamed']}, not the harmful edit alone"
    print("\nThe harmless edit passed. The harmful one was blocked, and only it was blamed.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="holds Banking77's train.csv")
    parser.add_argument("--cache", type=Path, help="keep the answers here, to go on after an interruption")
    parser.add_argument("--port", type=int, default=8091)
    args = parser.parse_args()
    if not args.folder or not (args.folder / "train.csv").is_file():
        print(
            "Skipped: Banking77 was not found. Run `make real BANKING77=FOLDER`, where FOLDER has train.csv."
        )
        return
    if not llama.SERVER.exists() and not shutil.which("micromamba"):
        print("Skipped: micromamba, which installs llama.cpp, is not on PATH.")
        return
    llama.install()
    with tempfile.TemporaryDirectory() as scratch, llama.serving(args.port) as url:
        os.environ.update(OPENAI_BASE_URL=url, OPENAI_API_KEY="unused", no_proxy=llama.HOST)
        project = Project(Path(scratch, "repo"))
        commit_pipeline(project, args.folder / "train.csv")
        check_both_pull_requests(project, (args.cache or Path(scratch, "cache")).resolve())


if __name__ == "__main__":
    main()
