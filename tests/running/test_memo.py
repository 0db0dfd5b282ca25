import asyncio
import itertools
import time

import pytest

from stageblame.config.schema import Model
from stageblame.running.outcomes import Answer
from tests.running.harness import GPT, ask, question, with_runner


@pytest.fixture
def model(model):
    """No two replies are alike."""
    serial = itertools.count()
    model.reply = lambda request: str(next(serial))
    return model


def expire_superseded_after(texts):
    async def job(runner):
        for text in texts:
            await question(runner, text)
        return runner.expire_superseded()

    return with_runner(job)


def test_five_repeats_are_five_calls_and_a_rerun_makes_none(model):
    first = [ask(label=str(repeat)).only for repeat in range(5)]

    assert [ask(label=str(repeat)).only for repeat in range(5)] == first
    assert len({answer.output for answer in first}) == len(model.requests) == 5


def test_two_stages_with_one_request_never_share_a_result(model):
    assert ask(purpose="extract").only != ask(purpose="classify").only


def test_another_parameter_or_address_is_another_call_and_another_key_is_not(model, monkeypatch):
    first = ask(model=Model(name=GPT.name, params={"a": 1, "b": 2})).only
    monkeypatch.setenv("OPENAI_API_KEY", "rotated")

    assert ask(model=Model(name=GPT.name, params={"b": 2, "a": 1})).only == first
    assert ask(model=Model(name=GPT.name, params={"a": 1, "b": 3})).only != first
    assert ask(model=Model(name=GPT.name, params={"a": 1, "b": 2}, base_url=model.url)).only != first


def test_two_waiters_share_one_call_even_if_the_first_leaves(model):
    async def job(runner):
        first, second = (asyncio.create_task(question(runner, "hi")) for _ in range(2))
        await asyncio.sleep(0)
        first.cancel()
        return await second

    assert with_runner(job) == Answer("0")
    assert len(model.requests) == 1


def test_an_unusable_answer_is_not_cached(model):
    assert [ask(usable=lambda text: text != "0").only.output for _ in range(3)] == ["0", "1", "1"]


def test_answers_expire_after_a_week(model, monkeypatch):
    now = time.time()
    outputs = []
    for days in (0, 6.9, 7.1, 7.2):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 86400)
        outputs += ask().outputs

    assert outputs == ["0", "0", "1", "1"]


def test_a_new_model_version_expires_the_old_ones_answers(model):
    ask("ab")
    model.version = "fake-2"

    assert expire_superseded_after("ac")
    assert len(model.requests) == 3
    assert ask("abc").runner.usage.model_calls == 2


def test_two_versions_served_side_by_side_both_stay(model):
    for text, model.version in zip("abcd", ["fake-1", "fake-2"] * 2, strict=True):
        ask(text)

    assert not expire_superseded_after("abcde")
    model.version = "fake-1"
    assert not expire_superseded_after("abcdef")
    assert ask("abcdef").runner.usage.model_calls == 0


def test_expiring_what_was_served_keeps_this_runs_own_answers(model):
    async def job(runner):
        before = [await question(runner, text) for text in "aca"]
        runner.expire_served()
        return [answer.output for answer in before + [await question(runner, text) for text in "abc"]]

    ask("ab", concurrency=1)
    assert with_runner(job) == ["0", "2", "0", "3", "1", "2"]
