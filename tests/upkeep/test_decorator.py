import asyncio
import dataclasses
import datetime
import shutil
import subprocess
import sys

import pydantic
import pytest

import stageblame.ledger
from stageblame.config.schema import Stage
from stageblame.ledger import Ledger, rubric_hash
from stageblame.upkeep.ledger import read_ledger
from tests.upkeep.desk import rows


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ledger.jsonl"


def test_concurrent_async_runs_keep_their_stages_together(path):
    ledger = Ledger(path)

    @ledger.stage("double", version="v2")
    async def double(n):
        await asyncio.sleep(0)
        return 2 * n

    @ledger.pipeline
    async def chain(n):
        return await asyncio.to_thread(ledger.stage("show")(lambda value: str(value)), await double(n))

    async def main():
        return await asyncio.gather(*map(chain, (1, 2)))

    assert asyncio.run(main()) == ["2", "4"]
    runs = {}
    for row in rows(path):
        runs.setdefault(row["run"], []).append(
            (row["stage"], row["input"], row["output"], row.get("version"))
        )
    assert list(runs.values()) == [
        [
            ("double", {"n": n}, 2 * n, "v2"),
            ("show", {"value": 2 * n}, str(2 * n), None),
            ("output", {"n": n}, str(2 * n), None),
        ]
        for n in (1, 2)
    ]


def test_the_input_is_recorded_as_it_was_before_the_stage_changed_it(path):
    class Desk:
        @Ledger(path).stage("enrich")
        def enrich(self, state):
            state["seen"] = True
            return state

    Desk().enrich({"id": 1})
    assert (rows(path)[0]["input"], rows(path)[0]["output"]) == ({"id": 1}, {"id": 1, "seen": True})


def test_an_error_is_recorded_and_reaches_the_caller_as_it_is(path):
    @dataclasses.dataclass(frozen=True)
    class Refused(Exception):
        why: str

    ledger, error = Ledger(path), Refused("nothing left")

    @ledger.pipeline
    @ledger.stage("fail")
    def fail():
        raise error

    with pytest.raises(Refused) as raised:
        fail()
    assert raised.value is error
    assert rows(path)[0]["error"] == "Refused: nothing left"


def test_a_ledger_that_cannot_be_written_warns_once_and_the_call_succeeds(tmp_path, caplog):
    echo = Ledger(tmp_path / "missing" / "ledger.jsonl").stage("echo")(lambda value: value)
    assert [echo(1), echo(2)] == [1, 2]
    assert len(caplog.records) == 1


def test_values_beyond_json_are_recorded_readably_and_a_client_is_only_named(path):
    class Account(pydantic.BaseModel):
        since: datetime.date

    @dataclasses.dataclass
    class Ticket:
        account: Account

    class Client:
        def __repr__(self):
            return "Client(key='hunter2')"

    loop = []
    loop.append(loop)
    stage = Ledger(path).stage("odd")(lambda **_: float("nan"))
    stage(
        ticket=Ticket(Account(since="2026-01-02")), client=Client(), loop=loop, text="\ud800", keys={1: (2,)}
    )
    [record] = read_ledger(path, [Stage(name="odd")])
    assert record.output is None
    assert record.input == {
        "ticket": {"account": {"since": "2026-01-02"}},
        "client": "<Client>",
        "loop": ["<nested>"],
        "text": "?",
        "keys": {"1": [2]},
    }


def test_a_dropped_field_is_gone_at_every_depth_and_from_errors(path):
    @Ledger(path, drop=["password"]).stage("log_in")
    def log_in(password, users):
        raise ValueError(password)

    with pytest.raises(ValueError, match="hunter2"):
        log_in("hunter2", [{"name": "a", "password": "hunter2"}])
    assert rows(path)[0]["input"] == {"users": [{"name": "a"}]}
    assert "hunter2" not in path.read_text()


def test_sampling_keeps_whole_runs(path):
    ledger = Ledger(path, sample=0.25)
    first, second = (ledger.stage(name)(lambda n: n) for name in "ab")
    for n in range(400):
        with ledger.run(n):
            second(first(n))
    kept = [[row["run"] for row in rows(path) if row["stage"] == name] for name in "ab"]
    assert kept[0] == kept[1]
    assert 70 < len(kept[0]) < 130


def test_grades_are_recorded_as_fractions_with_their_rubric(path):
    ledger = Ledger(path, rubric={"tone": "Kind."})
    with ledger.run("r1"):
        ledger.stage("draft")(lambda: {"output": "Hello", "grades": {"tone": 4}})()
    ledger.grade({"tone": 1}, run="r1")
    own, final = read_ledger(path, [Stage(name="draft")])
    assert (own.output, own.grades, final.run, final.final_grades) == (
        "Hello",
        {"tone": 0.75},
        "r1",
        {"tone": 0},
    )
    assert own.rubric == final.rubric == rubric_hash({"tone": "Kind."}) != rubric_hash({"tone": "Brief."})


def test_a_copy_of_the_file_needs_no_packages_and_keeps_lines_whole_across_processes(tmp_path, path):
    shutil.copy(stageblame.ledger.__file__, tmp_path / "ledger.py")
    program = """if True:
        from concurrent.futures import ThreadPoolExecutor
        from ledger import Ledger
        stage = Ledger("ledger.jsonl").stage("long")(lambda n: "x" * 20_000)
        list(ThreadPoolExecutor(4).map(stage, range(50)))
    """
    writers = [subprocess.Popen([sys.executable, "-S", "-c", program], cwd=tmp_path) for _ in range(3)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert sorted(row["input"]["n"] for row in rows(path)) == sorted([*range(50)] * 3)
