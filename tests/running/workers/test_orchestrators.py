import asyncio
import json
import textwrap

import pytest

from stageblame.running.outcomes import Answer, CapReached, Failure, RunStopped, Unmeasured
from tests.running.workers.harness import CONFIG, working


class Chain:
    """Runs `app:chain` at the working tree, with its stages at `stages_at`, and records each case's steps."""

    def __init__(self, project, source, **targets):
        stages = "".join(
            f'[[stages]]\nname = "{name}"\npython = "app:{target}"\n' for name, target in targets.items()
        )
        integration = '[integration]\nfixtures = "cases.jsonl"\npython = "app:chain"\n'
        self.project = project
        self.stages_at = project.commit(
            {"app.py": source, CONFIG: stages + integration, "cases.jsonl": [{"id": "a", "input": 1}]}
        )
        self.answer = None
        self.observed = []

    def run(self, *inputs, timeout=30, examples=()):
        self.steps = {json.dumps(input): [] for input in inputs}
        return asyncio.run(self._run(inputs, timeout, dict(examples)))

    async def _run(self, inputs, seconds, examples):
        async with (
            working(self.project) as (workers, head),
            working(self.project, self.stages_at) as (_, base),
        ):
            self.not_separated = workers.not_separated
            codes = {name: stage.code for name, stage in head.stages.items()}

            def run_case(case):
                async def step(name, input):
                    self.steps[json.dumps(case)].append((name, input))
                    return await (
                        self.answer(input) if self.answer else workers.run_stage(base.stages[name], input)
                    )

                def observe(*call):
                    self.observed.append(call)

                return workers.orchestrate(head.orchestrator, codes, case, seconds, step, examples, observe)

            return await asyncio.gather(*map(run_case, inputs), return_exceptions=True)


def test_stages_are_intercepted_however_the_orchestrator_refers_to_them(project):
    source = """
        import functools
        SIDE = "base"

        def traced(function):
            def wrapper(*args, **kwargs):
                return function(*args, **kwargs)
            return wrapper

        class Agent:
            def __init__(self, name="new"): self.name = name
            def run(self, text): return f"{self.name} {SIDE}"
            def __call__(self, text): return f"called {SIDE}"

        class Tool:
            def use(self, text): return f"tool {SIDE}"

        def plain(text): return f"plain {SIDE}"

        @traced
        def decorated(text): return f"decorated {SIDE}"

        @traced
        def not_a_stage(text): return f"bystander {SIDE}"

        one, two = Agent("one"), Agent("two")
        GRAPH = [plain, decorated, not_a_stage, one.run, two.run, Agent().run, one, Tool().use]

        def chain(text): return [node(text) for node in GRAPH]
    """
    chain = Chain(project, source, a="plain", b="decorated", c="one.run", d="two.run", e="one", f="Tool.use")
    project.edit("app.py", '"base"', '"head"')
    [found] = chain.run("hi")
    assert ", ".join(found.output) == (
        "plain base, decorated base, bystander head, one base, two base, new head, called base, tool base"
    )
    assert chain.steps['"hi"'] == [(name, "hi") for name in "abcdef"]


FAN_OUTS = {
    "gather": "async def chain(n): return await asyncio.gather(slow(n), slow(n + 1))",
    "to_thread": "async def chain(n): return [await asyncio.to_thread(double, n), double(n + 1)]",
    "executor": "def chain(n): return list(POOL.map(double, [n, n + 1]))",
    "threads": """
        def chain(n):
            results = [None, None]
            def work(k): results[k] = double(n + k)
            threads = [threading.Thread(target=work, args=[k]) for k in (0, 1)]
            for thread in threads: thread.start()
            for thread in threads: thread.join()
            return results
    """,
}


@pytest.mark.parametrize("fan_out", FAN_OUTS)
def test_each_call_in_a_fan_out_is_put_down_to_its_own_case(project, fan_out):
    source = """
        import asyncio, concurrent.futures, threading
        POOL = concurrent.futures.ThreadPoolExecutor(3)
        def double(n): return 2 * n
        async def slow(n): return 2 * n
    """
    chain = Chain(project, textwrap.dedent(source) + textwrap.dedent(FAN_OUTS[fan_out]), a="double", b="slow")
    cases = range(0, 80, 10)
    assert chain.run(*cases) == [Answer([2 * n, 2 * n + 2]) for n in cases]
    assert [sorted(input for _, input in steps) for steps in chain.steps.values()] == [
        [n, n + 1] for n in cases
    ]


def test_a_case_that_is_run_again_alone_does_not_repeat_its_steps(project):
    source = """
        import os
        def stage(n): return n
        def chain(n):
            stage(n), stage(n)
            os._exit(1)
    """
    chain = Chain(project, source, a="stage")
    assert chain.run(5)[0].kind == "crash"
    assert chain.steps["5"] == [("a", 5), ("a", 5)]


def test_the_caller_gets_the_types_that_the_stage_returned_and_sees_its_changes_to_arguments(project):
    source = """
        import dataclasses, enum, pydantic

        class Kind(enum.Enum):
            BILLING = "billing"

        class Label(pydantic.BaseModel):
            kind: Kind

        @dataclasses.dataclass
        class State:
            notes: list[str]

        def label(state: State, seen):
            state.notes.append("labelled")
            seen["label"] = True
            return Label(kind="billing"), {1: Kind.BILLING}

        def chain(_):
            state, seen = State([]), {}
            assert label(state, seen) == (Label(kind=Kind.BILLING), {1: Kind.BILLING})
            return state, seen
    """
    chain = Chain(project, source, a="label")
    assert chain.run(1)[0].output == [{"notes": ["labelled"]}, {"label": True}]
    assert chain.steps["1"] == [("a", {"state": {"notes": []}, "seen": {}})]
    assert not chain.not_separated


@pytest.mark.parametrize(("example", "expected"), [("x", "hi"), ({"text": "x"}, {"text": "hi"})])
def test_an_intercepted_input_has_the_shape_of_the_frozen_fixtures(project, example, expected):
    chain = Chain(project, "def stage(text): return text\ndef chain(_): return stage('hi')", a="stage")
    assert chain.run(1, examples={"a": example}) == [Answer("hi")]
    assert chain.steps["1"] == [("a", expected)]


def test_a_stages_exception_reaches_the_orchestrators_own_handler(project):
    source = """
        class Unclear(Exception):
            def __init__(self, n, why): super().__init__(f"{n} is {why}")

        def stage(n):
            if n < 2: raise Unclear(n, "small")
            return n

        def chain(n):
            errors = []
            while True:
                try:
                    return stage(n + len(errors)), errors
                except Unclear as error:
                    errors.append(str(error))
    """
    assert Chain(project, source, a="stage").run(0)[0].output == [2, ["0 is small", "1 is small"]]


SWALLOWING = """
    def stage(n): ...
    def chain(n):
        try:
            return stage(n)
        except BaseException:
            return "fallback"
"""


def test_a_broken_measurement_comes_out_even_if_the_orchestrator_swallows_it(project):
    endings = [Unmeasured("429"), RunStopped("no key"), CapReached()]

    async def answer(n):
        if n < len(endings):
            raise endings[n]
        return Failure("contract", "no category", {"partial": 1}) if n == 3 else Failure("timeout", "slow")

    chain = Chain(project, SWALLOWING, a="stage")
    chain.answer = answer
    assert chain.run(*range(5)) == [*endings, Answer({"partial": 1}), Answer("fallback")]


@pytest.mark.slow
def test_the_time_limit_counts_only_the_orchestrators_own_time(project):
    source = """
        import time
        def stage(n): ...
        def chain(act):
            result = stage(act)
            while act == "loops": stage(act)
            if act == "hangs": time.sleep(600)
            return result
    """
    chain = Chain(project, source, a="stage")
    chain.answer = lambda act: asyncio.sleep(1.5 * (act == "waits"), Answer(act))
    waited, hung = chain.run("waits", "hangs", timeout=1)
    assert (waited, hung.kind) == (Answer("waits"), "timeout")
    assert chain.run("loops") == [Failure("timeout", "it called its stages more than 2000 times")]


def test_a_stage_whose_values_cannot_cross_runs_in_place_and_the_cause_is_named(project):
    source = """
        class Client:
            name = "base"
        def ask(client, text): return client.name
        def connect(text): return Client()
        def chain(text): return ask(connect(text), text)
    """
    chain = Chain(project, source, ask="ask", connect="connect")
    project.edit("app.py", '"base"', '"head"')
    assert chain.run("hi") == [Answer("head")]
    assert chain.not_separated == {
        "connect": "connect ran inside the orchestrator: "
        "its result is not JSON: it holds a value of type Client",
        "ask": "ask ran inside the orchestrator: "
        "its argument `client` holds a value of type Client, which is not JSON",
    }
    assert chain.observed[-1] == ("ask", {"client": "<Client>", "text": "hi"}, Answer("head"))


def test_an_argument_that_would_arrive_as_another_type_is_not_sent(project):
    source = """
        import pydantic

        class Ticket(pydantic.BaseModel):
            text: str = "hi"
            _owner = None

        def typed(ticket: Ticket): return ticket.text
        def untyped(tickets): return tickets[0].text
        def private(ticket: Ticket): return ticket._owner

        def chain(_):
            owned = Ticket()
            owned._owner = "me"
            return typed(Ticket()), untyped([Ticket()]), private(owned)
    """
    chain = Chain(project, source, typed="typed", untyped="untyped", private="private")
    assert chain.run(1)[0].output == ["hi", "hi", "me"]
    assert list(chain.not_separated) == ["untyped", "private"]
    assert "`tickets` holds a value of type Ticket" in chain.not_separated["untyped"]


def test_a_method_runs_in_place_on_an_instance_that_its_worker_would_not_have_made(project):
    source = """
        class Agent:
            def __init__(self, tone="plain"): self.tone = tone
            def run(self, text): return self.tone
        def chain(text): return Agent().run(text), Agent("warm").run(text)
    """
    chain = Chain(project, source, a="Agent.run")
    assert chain.run("hi")[0].output == ["plain", "warm"]
    assert len(chain.steps['"hi"']) == 1
    assert "module:instance.method" in chain.not_separated["a"]


def test_a_memoised_stage_is_asked_again_for_each_case(project):
    source = """
        import functools
        @functools.cache
        def stage(text): return text
        def chain(_): return stage("same")
    """
    chain = Chain(project, source, a="stage")
    assert chain.run(1, 2) == [Answer("same")] * 2
    assert list(chain.steps.values()) == [[("a", "same")]] * 2


@pytest.mark.parametrize("wraps", ["@functools.wraps(function)", ""], ids=["named", "nameless"])
def test_a_plain_decorator_on_an_async_stage_gives_the_caller_what_it_would_have(project, wraps):
    source = f"""
        import asyncio, functools
        SIDE = "base"

        def traced(function):
            {wraps}
            def wrapper(*args, **kwargs): return function(*args, **kwargs)
            return wrapper

        def blocking(function):
            {wraps}
            def wrapper(*args, **kwargs): return asyncio.run(function(*args, **kwargs))
            return wrapper

        @traced
        async def awaited(text): return "awaited " + SIDE

        @blocking
        @traced
        async def finished(text): return "finished " + SIDE

        def chain(text): return [asyncio.run(awaited(text)), finished(text)]
    """
    chain = Chain(project, source, a="awaited", b="finished")
    project.edit("app.py", '"base"', '"head"')

    assert [found.output for found in chain.run("x", "y")] == [["awaited base", "finished base"]] * 2
