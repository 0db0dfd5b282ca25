import socket

import pytest

from stageblame.running.lanes import Setback, Stalled, Throttled, Unreachable
from stageblame.running.outcomes import Failure, RunStopped
from stageblame.running.providers.refusals import Rejected
from tests.fakes.model import OPENAI_KEY, Fault, Raw
from tests.running.workers.harness import run_python

REPLIES = {
    "limited": (Raw(429, {"error": {"message": "Slow down."}}, {"Retry-After": "7"}), Throttled),
    "down": (Raw(503, "<html>"), Setback),
    "reset": (Fault.RESET, Setback),
    "spent": (Raw(429, {"error": {"type": "insufficient_quota"}}), RunStopped),
    "refused": (Raw(401, {"error": {"message": f"Incorrect API key: {OPENAI_KEY}"}}), RunStopped),
    "retired": (Raw(404, {"error": {"code": "model_not_found"}}), Rejected),
    "malformed": (Raw(400, {"error": {"message": "Unknown parameter."}}), Failure),
}
CLIENTS = {
    "openai": "import openai; client = openai.OpenAI(max_retries=0)\n"
    "def send(body): client.chat.completions.create(**body)",
    "requests": "import requests\ndef send(body): requests.post(URL, json=body).raise_for_status()",
    "urllib": "import urllib.request\ndef send(body): urllib.request.urlopen(URL, json.dumps(body).encode())",
}
STAGE = """
import json, os
URL = os.environ["OPENAI_BASE_URL"] + "/chat/completions"

def stage(text):
    try:
        send({"model": "m", "messages": [{"role": "user", "content": text}]})
    except Exception as error:
        caught = error
    raise RuntimeError("The stage failed") from ExceptionGroup("All tries failed", [caught])
"""


@pytest.mark.parametrize("client", CLIENTS)
def test_a_services_error_is_a_broken_measurement_however_it_is_wrapped(project, model, client):
    model.reply = lambda request: REPLIES[request.text][0]
    found = run_python(project, CLIENTS[client] + STAGE, REPLIES)
    assert [type(each) for each in found] == [expected for _, expected in REPLIES.values()]
    assert found[0].retry_after == 7
    assert OPENAI_KEY not in repr(found)


def test_a_server_that_is_down_or_silent_is_a_broken_measurement(project):
    source = "import urllib.request\ndef stage(url): urllib.request.urlopen(url, timeout=0.2)"
    with socket.socket() as closed, socket.create_server(("127.0.0.1", 0)) as silent:
        closed.bind(("127.0.0.1", 0))
        urls = [f"http://127.0.0.1:{each.getsockname()[1]}" for each in (closed, silent)]
        assert [type(each) for each in run_python(project, source, urls)] == [Unreachable, Setback]


@pytest.mark.parametrize(
    "setup", ["import openai; openai.OpenAI()", "import os; os.environ['OPENAI_API_KEY']"]
)
def test_a_key_that_is_missing_at_import_stops_the_run(project, setup):
    [found] = run_python(project, f"{setup}\ndef stage(x): ...", [1])
    assert isinstance(found, RunStopped)
    assert "OPENAI_API_KEY" in str(found)


def test_the_stages_own_errors_are_crashes_even_when_they_sound_like_a_services(project, model):
    model.reply = lambda request: Raw(404, "No such account")
    source = """
        import os, urllib.request

        class AppError(Exception):
            status_code = 500

        def stage(n):
            if n == 0: raise ValueError("cannot classify: my API key is missing and I get a 429 rate limit")
            if n == 1: raise AppError
            if n == 2: raise TimeoutError
            urllib.request.urlopen(os.environ["OPENAI_BASE_URL"], b"{}")
    """
    assert [each.kind for each in run_python(project, source, range(4))] == ["crash"] * 4


@pytest.mark.slow
@pytest.mark.parametrize(
    "stage", ["def stage(act): run(act)", "async def stage(act): await to_thread(run, act)"]
)
def test_running_out_of_time_on_one_request_is_a_broken_measurement_but_an_endless_loop_of_them_is_not(
    project, model, stage
):
    model.reply = lambda request: Fault.STALL if request.text == "waits" else "ok"
    source = (
        CLIENTS["urllib"]
        + STAGE
        + f"""
import time
from asyncio import to_thread
def run(act):
    while True:
        send({{"model": "m", "messages": [{{"role": "user", "content": act}}]}})
        time.sleep(0.05)
{stage}"""
    )
    waiting, looping = run_python(project, source, ["waits", "loops"], timeout=3)
    assert (type(waiting), looping.kind) == (Stalled, "timeout")
