import json
from pathlib import Path

import pytest

from stageblame.datasets.read import read_cases
from tests.upkeep.desk import as_cases, record, rows, sample, set_up, traffic

NEW = Path("new.jsonl")


@pytest.mark.parametrize("seed", range(3))
def test_a_null_a_missing_key_and_a_category_seen_once_in_400_are_in_a_sample_of_40(project, seed):
    set_up(project)
    odd = [record("a", tier=None), record("b", "legal"), record("c") | {"input": {"message": "Only this"}}]
    project.write({"ledger.jsonl": [record(n) for n in range(397)] * 2 + odd})
    sample(project, "--seed", seed)
    inputs = [json.dumps(case["input"]) for case in rows(NEW)]
    assert len(inputs) == len(set(inputs)) == 40
    assert {json.dumps(each["input"]) for each in odd} <= set(inputs)


def test_the_sample_depends_on_the_seed_and_not_on_the_order_of_the_ledger(project):
    set_up(project)
    project.write({"ledger.jsonl": traffic(300), "reversed.jsonl": traffic(300)[::-1]})
    sample(project)
    sample(project, ledger="reversed.jsonl", out="same.jsonl")
    sample(project, "--seed", 1, out="other.jsonl")
    assert NEW.read_text() == Path("same.jsonl").read_text() != Path("other.jsonl").read_text()
    ids = [
        {json.dumps(case["input"]): case["id"] for case in rows(path)} for path in (NEW, Path("other.jsonl"))
    ]
    assert {ids[0][shared] == ids[1][shared] for shared in ids[0].keys() & ids[1].keys()} == {True}


def test_only_the_scored_field_is_proposed_and_a_failed_call_proposes_nothing(project):
    set_up(project)
    failed = {"output": None, "error": "Timeout"}
    project.write({"ledger.jsonl": [record(1) | failed, record(1), record(2) | failed]})
    assert "only 2 distinct inputs, not 40" in sample(project).stdout
    proposals = {case["input"]["message"]: case["proposed"] for case in rows(NEW) if "expect" not in case}
    assert proposals == {"Question 1": {"category": "billing"}, "Question 2": None}


def test_a_case_that_the_set_already_has_keeps_its_id_and_label(project):
    known = {"id": 7, "input": {"tier": "gold", "message": "Question 1"}, "expect": "access", "note": "hard"}
    set_up(project, [known])
    project.write({"ledger.jsonl": [record(1), record(2)]})
    sample(project)
    assert len(rows(NEW)) == 2
    assert known | {"id": "7"} in rows(NEW)


def test_writing_over_a_set_keeps_confirmed_cases_unless_pruned_and_shows_the_keys(project):
    old = as_cases([record(1, "access", plan="x"), record(2, "access")])
    set_up(project, [*old, {"id": "old", "input": {"message": "?"}, "proposed": "other"}])
    project.write({"ledger.jsonl": [record(2), record(3, account={"age": 1})]})
    shown = sample(project, out="classify.jsonl").stdout
    assert shown.startswith(
        "Keys gained since the old set: account\nKeys lost since the old set: plan\nWrote 3"
    )
    assert rows(Path("classify.jsonl"))[:2] == old
    assert "Dropped 1 confirmed case" in sample(project, "--prune", out="classify.jsonl").stdout
    kept, added = rows(Path("classify.jsonl"))
    assert (kept, added["input"]["message"]) == (old[1], "Question 3")


def test_a_case_whose_input_was_edited_after_sampling_is_not_overwritten(project):
    set_up(project)
    project.write({"ledger.jsonl": [record(1)]})
    sample(project)
    edited = {"id": rows(NEW)[0]["id"], "input": {"message": "Question from NAME"}, "expect": "access"}
    project.write({"new.jsonl": [edited]})
    sample(project)
    assert rows(NEW) == [edited]


def test_inputs_that_differ_only_in_what_is_replaced_are_one_case_whose_id_tells_nothing(project):
    set_up(project)
    for name in ("ada", "bob"):
        mails = [f"{name}@one.org", f"{name}@two.org"]
        records = [record(1, message=f"I am {m}") | {"stage": "draft", "output": f"Dear {m}"} for m in mails]
        project.write({"ledger.jsonl": records})
        sample(project, "--stage", "draft", out=f"{name}.jsonl")
    [case] = rows(Path("ada.jsonl"))
    assert [case] == rows(Path("bob.jsonl"))
    assert (case["input"]["message"], case["proposed"]) == (
        "I am person1@example.com",
        "Dear person1@example.com",
    )
    sample(project, "--stage", "draft", "--no-redact")
    assert "bob@two.org" in NEW.read_text()


def test_an_integration_sample_gathers_interleaved_runs_and_covers_a_rare_category(project):
    set_up(project)
    first = [record(n, "legal" if n == 77 else "billing") for n in range(200)]
    second = [{"run": f"r{n}", "stage": "draft", "input": {}, "output": f"Reply {n}"} for n in range(200)]
    project.write({"ledger.jsonl": first + second})
    sample(project, "--integration", size=10)
    proposals = {case["input"]["message"]: case["proposed"] for case in rows(NEW)}
    assert len(proposals) == 10
    assert proposals["Question 77"] == {"classify": {"category": "legal"}, "draft": "Reply 77"}


AWKWARD = [
    "no",
    "1e3",
    "007",
    "=1+1",
    " padded ",
    "two\nlines # here",
    'say "x"; y',
    "null",
    "",
    "日本語",
    "a\rb",
]
WRITTEN = {
    "set.jsonl": '\ufeff{"id":"a",  "input":{"message":"Hi","tier":null},"expect":"x","by":"me"}\r\n',
    "set.json": '{"about": "ours", "cases": [{"input": {"message": "Hi", "tier": null}, "expect": "x"}]}',
    "set.yaml": "# ours\ncases:\n  - id: a  # first\n    input: {message: no}\n    expect: x\nabout: ours\n",
    "set.csv": "ours\nid;input.message;input.tier;expect.category;by\na;Hi;;x;me\n",
}


@pytest.mark.parametrize("name", WRITTEN)
def test_a_set_is_added_to_in_its_own_format_and_loses_nothing(project, name):
    set_up(project)
    project.write(
        {name: WRITTEN[name].encode(), "ledger.jsonl": [record(1, message=text) for text in AWKWARD]}
    )
    [old] = read_cases(Path(name).read_bytes(), name)
    assert sample(project, out=name).exit_code == 0
    first, *added = read_cases(Path(name).read_bytes(), name)
    assert (first, first.extra) == (old, old.extra)
    assert sorted(case.input["message"] for case in added) == sorted(AWKWARD)
    assert [case.extra["proposed"] for case in added] == [{"category": "billing"}] * len(AWKWARD)
    text = Path(name).read_bytes().decode()
    kept = {"set.jsonl": WRITTEN[name], "set.yaml": WRITTEN[name].removesuffix("about: ours\n")}
    assert text.startswith(kept[name]) if name in kept else "ours" in text


def test_a_layout_that_cannot_be_rewritten_is_left_as_it_is(project):
    set_up(project)
    project.write({"set.yaml": "[{id: a, input: hi}]\n", "ledger.jsonl": [record(1)]})
    assert "without loss" in sample(project, out="set.yaml").stderr
    assert Path("set.yaml").read_text() == "[{id: a, input: hi}]\n"


def test_the_ledger_itself_is_never_written_over(project):
    set_up(project)
    project.write({"ledger.jsonl": [record(1)], "other.jsonl": [record(2)]})
    assert sample(project, out="ledger.jsonl").exit_code == 2
    assert rows(Path("ledger.jsonl")) == [record(1)]


@pytest.mark.parametrize(
    ("out", "what"), [("classify.jsonl", "the set of `classify`"), ("older.jsonl", "the ledger older.jsonl")]
)
def test_another_stages_set_or_another_ledger_is_not_written_over(project, out, what):
    set_up(project, as_cases(traffic(5)))
    project.write({"ledger.jsonl": [record(1) | {"stage": "draft"}], "older.jsonl": traffic(5)})
    before = Path(out).read_text()
    result = sample(project, "--stage", "draft", "--prune", out=out)
    assert (result.exit_code, what in result.stderr, Path(out).read_text()) == (2, True, before)
