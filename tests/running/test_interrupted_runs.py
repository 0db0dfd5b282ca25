"""Whole runs, through the command line, with something going wrong on the way."""

import json
import os
import random
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.fakes.model import OPENAI_KEY, Fault, Raw, outage

CASES = 60
CONFIG = """
[model]
name = "openai:small"
headers_env = { X-Gateway = "GATEWAY_PASS" }

[[stages]]
name = "answer"
prompt = "answer.md"
timeout = 1
fixtures = "cases.jsonl"
metric = { type = "exact" }
"""
GATEWAY_PASS = "opensesame4242"


def number(request):
    return int(request.text.split()[-1])


def answer(request):
    return "no" if "Guess" in request.text and number(request) % 3 == 0 else "yes"


@pytest.fixture(autouse=True)
def _pull_request(project, model, monkeypatch):
    monkeypatch.setenv("GATEWAY_PASS", GATEWAY_PASS)
    cases = [{"id": f"c{n}", "input": {"n": n}, "expect": "yes"} for n in range(CASES)]
    project.commit({"stageblame.toml": CONFIG, "answer.md": "Think about {{ n }}", "cases.jsonl": cases})
    project.write({"answer.md": "Guess about {{ n }}"})
    model.reply = answer


def start(*args, before="", **environment):
    script = f"{before}\nfrom stageblame.cli import main\nmain()"
    return subprocess.Popen(
        [sys.executable, "-c", script, *args],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def findings(run):
    return {key: value for key, value in run.report.items() if key != "usage"}


@pytest.mark.slow
def test_faults_on_a_tenth_of_calls_give_the_report_of_a_clean_run(project, model, tmp_path):
    clean = project.check("--cache", tmp_path / "clean")
    calls, chance = len(model.requests), random.Random(0)
    faults = [outage(429), outage(500), *Fault]
    model.reply = lambda request: chance.choice(faults) if chance.random() < 0.1 else answer(request)
    faulty = project.check("--cache", tmp_path / "faulty")

    assert clean.report["blamed"] == ["answer"]
    assert len(model.requests) > 2 * calls
    assert findings(faulty) == findings(clean)


def test_a_rerun_makes_no_call_and_needs_neither_key_nor_sdk(project, model, tmp_path):
    first = project.check()
    model.requests.clear()
    no_sdks = "import sys; sys.modules.update(openai=None, anthropic=None, aiohttp=None, genai_prices=None)"
    rerun = start(
        "check", "--json", tmp_path / "rerun.json", before=no_sdks, OPENAI_API_KEY="", GATEWAY_PASS=""
    )
    _, errors = rerun.communicate()

    assert rerun.returncode == 1, errors
    assert json.loads((tmp_path / "rerun.json").read_text())["stages"] == first.report["stages"]
    assert not model.requests


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM], ids=lambda how: how.name)
def test_after_a_signal_only_the_calls_in_flight_are_repeated(project, model, tmp_path, how):
    project.edit("stageblame.toml", "timeout = 1", "timeout = 600")
    stuck, scratch = threading.Semaphore(0), tmp_path / "scratch"
    scratch.mkdir()

    def reply(request):
        if number(request) < 25:
            return "yes"
        stuck.release()
        return Fault.STALL

    model.reply = reply
    process = start("run", "--concurrency", "4", TMPDIR=str(scratch))
    try:
        assert all(stuck.acquire(timeout=60) for _ in range(4))
        process.send_signal(how)
        _, errors = process.communicate(timeout=60)
    finally:
        process.kill()
    model.requests.clear()
    model.reply = answer

    assert project.run().exit_code == 0
    assert sorted(map(number, model.requests)) == list(range(25, CASES))
    if how != signal.SIGKILL:
        assert process.returncode == 130
        assert "Traceback" not in errors
        assert not list(scratch.iterdir())


def test_scoring_one_revision_by_pass_or_fail_loads_no_numerical_library():
    run = start("run", before="import sys; sys.modules.update(numpy=None, scipy=None)")
    _, errors = run.communicate()
    assert run.returncode == 0, errors


def test_a_spent_quota_is_reported_as_billing(project, model):
    model.reply = lambda request: Raw(429, {"error": {"type": "insufficient_quota", "message": "No."}})
    run = project.check("--concurrency", 4)

    assert (run.exit_code, run.report["verdict"]) == (2, "error")
    assert "billing" in run.stderr
    assert len(model.requests) <= 4


def test_a_pull_request_that_replaces_a_retired_model_can_merge(project, model):
    project.edit("stageblame.toml", "openai:small", "openai:new")
    model.reply = lambda request: "yes" if request.body["model"] == "new" else Raw(404, "No such model")
    run = project.check("--concurrency", 4)

    assert (run.exit_code, run.report["verdict"]) == (0, "inconclusive")
    assert sum(request.body["model"] == "small" for request in model.requests) <= 4


def test_a_corrupt_cache_changes_no_finding(project, tmp_path):
    clean = project.check("--cache", tmp_path / "cache")
    for path in (tmp_path / "cache").glob("*.sqlite3"):
        path.write_bytes(path.read_bytes().replace(b'"no"', b'"ok"'))
    run = project.check("--cache", tmp_path / "cache")

    assert run.report["stages"] == clean.report["stages"]
    assert "corrupt" in run.stderr
    assert "corrupt" in run.notes("cache_trouble")[0]["items"][0]
    assert "Trouble with the cache" in run.markdown


ECHOING_STAGE = """
import os

def run(n):
    secrets = os.environ["OPENAI_API_KEY"] + " " + os.environ["GATEWAY_PASS"]
    if n % 2:
        raise ValueError(secrets)
    return secrets
"""


@pytest.mark.parametrize("echoed_by", ["an error", "the model", "a code stage"])
def test_an_echoed_secret_reaches_no_cache_report_or_log(project, model, tmp_path, echoed_by):
    def reply(request):
        key = request.headers["Authorization"]
        secrets = f"{key} {key[7:20]}****{key[-4:]} {request.headers['X-Gateway']}"
        if "Think" in request.text:
            return "yes"
        return Raw(401, {"error": {"message": secrets}}) if echoed_by == "an error" else secrets

    model.reply = reply
    if echoed_by == "a code stage":
        project.edit("stageblame.toml", 'prompt = "answer.md"\ntimeout = 1', 'python = "stage:run"')
        project.write({"stage.py": ECHOING_STAGE})
    run = project.check("--cache", tmp_path / "cache", "--html", tmp_path / "report.html")

    files = [*tmp_path.glob("report.*"), *Path(tmp_path, "cache").iterdir()]
    written = run.stdout + run.stderr + "".join(path.read_text("latin-1") for path in files)
    assert "redacted" in json.dumps(run.report)
    assert OPENAI_KEY[:13] not in written
    assert GATEWAY_PASS not in written
