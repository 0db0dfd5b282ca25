import asyncio
import itertools
import socket
import threading
import time
from collections import Counter

import pytest

from stageblame.config.schema import Model
from stageblame.running.lanes import ATTEMPTS, Lane, Stalled
from stageblame.running.outcomes import Answer, CapReached, RunStopped, Unmeasured
from stageblame.running.providers.refusals import interpret
from stageblame.running.traffic import Pace, Traffic
from tests.fakes.model import Fault, Raw, completion, outage
from tests.running.harness import CLAUDE, GPT, ask, echo, question, with_runner

FAULTS = [
    Raw(429, {"error": {"code": "rate_limit_exceeded"}}),
    Raw(500, ""),
    Raw(502, "<html>Bad gateway</html>"),
    Raw(529, {"error": {"type": "overloaded_error"}}),
    Raw(200, '{"choices": [{"mess'),
    Raw(200, {"choices": []}),
    Raw(200, {"error": {"code": 502, "message": "Upstream"}}),
    completion("half", "error"),
    *Fault,
]


@pytest.mark.parametrize("which", [GPT, CLAUDE])
def test_every_passing_fault_is_retried_to_the_clean_answer(model, which):
    pending = dict(enumerate(FAULTS))
    model.reply = lambda request: pending.pop(int(request.text), request.text)
    asked = ask(range(len(FAULTS)), which, seconds=0.5)

    assert asked.outputs == [str(case) for case in range(len(FAULTS))]
    assert asked.runner.usage.model_calls == len(FAULTS)


def test_cases_that_keep_failing_are_unmeasured_and_alone_are_called_again(model):
    model.reply = lambda request: outage() if request.text in "37" else "ok"
    results = ask(range(10)).results

    assert [case for case in range(10) if isinstance(results[case], Unmeasured)] == [3, 7]
    assert not results[3].lasting
    assert "503" in results[3].reason

    model.requests.clear()
    model.reply = lambda request: "ok"
    assert ask(range(10)).outputs == ["ok"] * 10
    assert sorted(request.text for request in model.requests) == ["3", "7"]


def test_a_rerun_left_with_only_the_cases_that_always_fail_is_no_outage(model):
    model.reply = lambda request: outage() if int(request.text) % 10 == 0 else "ok"
    for _ in range(2):
        results = ask(range(50), concurrency=8).results + ask(range(50), concurrency=4).results
        assert Counter(map(type, results)) == {Answer: 90, Unmeasured: 10}


def test_a_server_that_refuses_a_share_of_calls_at_any_pace_is_not_slowed_to_a_crawl(monkeypatch):
    now, pace = [1.0], Pace()
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    for call in range(300):
        now[0] += max(pace.gap, 0.001)
        if call % 3:
            pace.speed_up()
        else:
            pace.slow_down(now[0])

    assert pace.gap < 0.01


def test_a_retry_waits_as_long_as_the_server_asks(model):
    times = []

    def reply(request):
        times.append(time.monotonic())
        return "ok" if len(times) > 1 else Raw(429, "", {"Retry-After": "0.2"})

    model.reply = reply
    assert ask().only == Answer("ok")
    assert times[1] - times[0] >= 0.2


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"retry-after": "3"}, 3),
        ({"retry-after": "3", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"retry-after": "soon"}, None),
    ],
)
def test_each_form_of_retry_after_is_read(headers, wait):
    assert interpret("m", "KEY", 429, "", headers).retry_after == wait


@pytest.mark.parametrize("reply", [outage(), outage(429), Fault.RESET])
def test_a_server_that_is_down_stops_the_run_before_most_cases_are_tried(model, reply):
    model.reply = lambda request: reply
    stopped = ask(range(1000), concurrency=4).results[-1]

    assert isinstance(stopped, RunStopped)
    assert "is not answering" in str(stopped)
    assert len(model.requests) <= 8 * ATTEMPTS


def test_a_closed_port_stops_the_run_even_for_one_case():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        stopped = ask(model=Model(name=GPT.name, base_url=url)).only

    assert isinstance(stopped, RunStopped)
    assert url in str(stopped)


def test_a_strict_rate_limit_loses_no_case_and_is_not_hammered(model):
    lock, last = threading.Lock(), [0.0]

    def reply(request):
        with lock:
            if time.monotonic() - last[0] < 0.01:
                return Raw(429, "", {"retry-after-ms": "50"})
            last[0] = time.monotonic()
        return "ok"

    model.reply = reply
    assert ask(range(80), concurrency=32).outputs == ["ok"] * 80
    assert len(model.requests) < 4 * 80


def test_waiting_for_a_server_that_takes_one_call_at_a_time_is_not_a_stall():
    async def main():
        lane, server, attempts = Lane("server", Traffic(64, 0)), asyncio.Lock(), itertools.count()

        async def reply():
            next(attempts)
            async with server:
                await asyncio.sleep(0.02)

        await asyncio.gather(*(lane.run(lambda: lane.within(0.4, reply())) for _ in range(40)))
        return next(attempts)

    assert asyncio.run(main()) == 40


def test_a_server_that_stalls_under_load_is_sent_fewer_calls_at_once():
    async def main():
        lane, busy = Lane("server", Traffic(64, 0)), Counter()

        async def reply():
            busy["now"] += 1
            crowded = busy["now"] > 8
            await asyncio.sleep(0)
            busy["now"] -= 1
            if crowded:
                raise Stalled("late")
            return "ok"

        return await asyncio.gather(*(lane.run(reply) for _ in range(200)))

    assert asyncio.run(main()) == ["ok"] * 200


def test_concurrency_is_reached_and_bounded_over_all_models_together(model):
    together, lock, busy = threading.Barrier(4, timeout=30), threading.Lock(), Counter()

    def reply(request):
        with lock:
            busy["now"] += 1
            busy["most"] = max(busy["most"], busy["now"])
        together.wait()
        with lock:
            busy["now"] -= 1
        return "ok"

    async def job(runner):
        await asyncio.gather(*(question(runner, n, Model(name=f"openai:{n % 2}")) for n in range(24)))

    model.reply = reply
    with_runner(job, concurrency=4)
    assert busy["most"] == 4


def test_the_answers_in_flight_at_the_cap_are_saved(model):
    async def job(runner):
        async with asyncio.TaskGroup() as group:
            for case in range(10):
                group.create_task(question(runner, case))

    model.reply = echo
    with pytest.raises(ExceptionGroup) as raised:
        with_runner(job, concurrency=2, max_calls=6)

    assert raised.group_contains(CapReached)
    assert ask(range(6), max_calls=0).outputs == list("012345")
    assert len(model.requests) == 6
