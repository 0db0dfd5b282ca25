import asyncio

import pytest

from stageblame.running.outcomes import Answer, Failure
from tests.running.workers.harness import CONFIG, config, run_python, working


def test_an_object_whose_keys_all_name_parameters_is_passed_by_keyword_and_any_other_input_whole(project):
    inputs = [{"a": 1, "b": 2}, {"a": 1}, {"a": 1, "c": 3}, {}, "text", None]
    found = run_python(project, "def stage(a, b='-'): return [a, b]", inputs)
    assert [each.output for each in found] == [
        [1, 2],
        [1, "-"],
        [{"a": 1, "c": 3}, "-"],
        [{}, "-"],
        ["text", "-"],
        [None, "-"],
    ]


def test_pydantic_models_and_dataclasses_convert_in_both_directions(project):
    source = """
        from __future__ import annotations
        import dataclasses, datetime, enum, typing, pydantic
        if typing.TYPE_CHECKING:
            from absent import Thing

        class Tier(enum.Enum):
            PRO = "pro"

        class Account(pydantic.BaseModel):
            renews: datetime.date = pydantic.Field(alias="renewsOn")

        @dataclasses.dataclass
        class Ticket:
            tier: Tier
            accounts: list[Account] | None

        def stage(ticket: Ticket, thing: Thing = None):
            assert ticket.tier is Tier.PRO
            ticket.accounts[0].renews += datetime.timedelta(1)
            return {"ticket": ticket}
    """
    [found] = run_python(project, source, [{"tier": "pro", "accounts": [{"renewsOn": "2030-01-31"}]}])
    assert found.output == {"ticket": {"tier": "pro", "accounts": [{"renewsOn": "2030-02-01"}]}}


@pytest.mark.parametrize(
    "target", ["Agent.run", "agent.run", "agent", "Agent.static", "Agent.of_class", "wrapped", "partial"]
)
def test_methods_and_wrapped_functions_are_stages_too(project, target):
    source = """
        import functools

        class Agent:
            async def run(self, text): return text.upper()
            def __call__(self, text): return text.upper()
            @staticmethod
            def static(text): return text.upper()
            @classmethod
            def of_class(cls, text): return text.upper()

        def logged(function):
            return lambda *args, **kwargs: function(*args, **kwargs)

        agent = Agent()
        wrapped = logged(lambda text: text.upper())
        partial = functools.partial(Agent.run, agent)
    """
    assert run_python(project, source, ["a", {"text": "b"}], target=target) == [Answer("A"), Answer("B")]


def test_a_method_of_a_class_that_needs_arguments_asks_for_an_instance(project):
    source = """
        class Agent:
            def __init__(self, model): ...
            def run(self, text): ...
    """
    [found] = run_python(project, source, ["a"], target="Agent.run")
    assert found.kind == "load"
    assert "module:instance.method" in found.reason


def test_a_result_that_is_not_json_is_a_failure_that_names_what_it_holds(project):
    source = """
        loop = []
        loop.append(loop)
        def stage(n): return [{"a": {1}}, b"", float("nan"), loop, {(1, 2): 3}, chr(0xD83D)][n]
    """
    found = run_python(project, source, range(6))
    assert [each.reason.removeprefix("its result is not JSON: it holds ") for each in found] == [
        "a value of type set",
        "a value of type bytes",
        "the number nan",
        "a value that contains itself, or is nested too deeply",
        "a key of type tuple",
        "text with half of a character",
    ]


def test_what_a_report_could_not_hold_is_a_failure_that_it_can(project):
    source = """
        import json
        def stage(depth):
            if depth: return json.loads("[" * depth + "]" * depth)
            raise ValueError(chr(0xD83D))
    """
    assert [each.reason for each in run_python(project, source, [200, 0])] == [
        "its result is not JSON: it is nested more than 100 levels deep",
        r"ValueError: \ud83d (app.py:4)",
    ]


def test_an_exception_is_a_crash_with_its_place_and_a_failed_import_is_a_load_failure(project):
    assert run_python(project, "def stage(x):\n    return x['tier']", [{}]) == [
        Failure("crash", "KeyError: 'tier' (app.py:2)")
    ]
    reason = "cannot load app:stage: ModuleNotFoundError: No module named 'absent' (app.py:1)"
    assert run_python(project, "import absent\ndef stage(x): ...", [1, 2]) == [Failure("load", reason)] * 2


@pytest.mark.parametrize(
    "source",
    [
        "import threading\nall_here = threading.Barrier(64)\ndef stage(x): all_here.wait(); return x",
        "import asyncio\nall_here = asyncio.Barrier(64)\nasync def stage(x): await all_here.wait(); return x",
        "import asyncio, threading\nall_here = threading.Barrier(64)\n"
        "async def stage(x): await asyncio.to_thread(all_here.wait); return x",
    ],
)
def test_64_cases_are_in_flight_together(project, source):
    assert run_python(project, source, range(64), timeout=30) == [Answer(n) for n in range(64)]


def test_a_stage_that_works_only_on_the_main_thread_gets_it(project):
    source = """
        import asyncio, signal, sqlite3
        database = sqlite3.connect(":memory:")

        def stage(n):
            [(doubled,)] = database.execute("select 2 * ?", [n])
            signal.signal(signal.SIGALRM, print)
            return asyncio.get_event_loop().run_until_complete(asyncio.sleep(0, doubled))
    """
    assert run_python(project, source, [1, 2]) == [Answer(2), Answer(4)]


def test_functions_and_pydantic_contracts_are_applied(project):
    source = """
        import pydantic
        class Label(pydantic.BaseModel):
            category: str
        def stage(x): ...
        def same(output: Label, expect): return output.category == expect
    """
    project.commit({"app.py": source, CONFIG: config(python="app:stage")})

    async def run():
        async with working(project) as (workers, pipeline):
            label = pipeline.code("app:Label")
            return (
                await workers.apply(pipeline.code("app:same"), [{"category": "a"}, "a"]),
                await workers.validate(label, {"category": "a"}),
                await workers.validate(label, {}),
                (await workers.schema(label)).output["required"],
            )

    assert asyncio.run(run()) == (
        Answer(True),
        Answer({"category": "a"}),
        Failure("contract", "category: Field required", {}),
        ["category"],
    )
