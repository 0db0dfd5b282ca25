import pytest

from stageblame.datasets.case import Case
from stageblame.upkeep.rot import FALSE_ALARMS, Traffic, find_rot, profile_of_set
from tests.upkeep.desk import as_cases, record, sample, set_up, traffic


def drift(project, live):
    project.write({"ledger.jsonl": live})
    return project.cli("fixtures", "drift", "ledger.jsonl")


def findings(result):
    return [line.removeprefix("  - ") for line in result.stdout.splitlines() if line.startswith("  - ")]


def changed(change):
    live = traffic(500, seed=1)
    for each in live:
        change(each["input"])
    return live


@pytest.mark.parametrize(
    ("live", "expected"),
    [
        (traffic(500, seed=1), []),
        (
            changed(lambda given: given["account"].update(years=given["account"].pop("age"))),
            ["account.years is new, in 100%", "account.age is gone, but in 100%"],
        ),
        (changed(lambda given: given.pop("account")), ["account is gone"]),
        (
            changed(lambda given: given["account"]["tags"][0].update(by={"a": 1})),
            ["account.tags[].by is new"],
        ),
        (changed(lambda given: given["account"].update(vat="yes")), ["account.vat is in 100% of inputs"]),
        (changed(lambda given: given["account"].update(age="7")), ["account.age is text in 100%"]),
        (changed(lambda given: given.update(tier=given["tier"] and "trial")), ["tier is trial in 100%"]),
        (traffic(500, seed=1, null_rate=0.6), ["tier is null in"]),
        (traffic(500, seed=1, billing=0.8), ["billing is the answer to"]),
    ],
    ids=["none", "renamed", "object", "in a list", "optional key", "type", "value", "nulls", "categories"],
)
def test_each_kind_of_rot_is_named_once(project, live, expected):
    set_up(project, as_cases(traffic(100)))
    result = drift(project, live)
    assert len(findings(result)) == len(expected), result.stdout
    assert all(map(str.startswith, findings(result), expected)), result.stdout
    assert result.exit_code == bool(expected)


def test_sampling_noise_alone_rarely_raises_an_alarm():
    alarms = 0
    for seed in range(300):
        size = (10, 40, 100)[seed % 3]
        records, live = traffic(size + (30, 100)[seed % 2], seed), Traffic()
        for each in records[size:]:
            live.add(each["input"], each["output"]["category"])
        cases = [Case(each["run"], each["input"]) for each in records[:size]]
        frozen = profile_of_set(cases, [each["output"]["category"] for each in records[:size]])
        alarms += bool(find_rot("classify", frozen, live.profile(), FALSE_ALARMS))
    assert alarms <= 3


def test_a_fresh_sample_shows_no_rot_despite_rare_categories_and_a_favourite_input(project):
    set_up(project)
    rare = [record(f"x{n}", f"rare {n}") for n in range(20)]
    live = [*map(record, range(2500)), *rare, *[record("hi", "other", tier=None)] * 2000]
    project.write({"ledger.jsonl": live})
    sample(project, out="classify.jsonl")
    assert drift(project, live).stdout == "classify: classify.jsonl shows no rot, against 4,520 records\n"


def test_one_input_seen_many_times_is_enough_to_show_a_new_key(project):
    set_up(project, as_cases(map(record, range(10))))
    assert findings(drift(project, [record(1, plan="x")] * 200)) == ["plan is new, in 100% of inputs"]


def test_a_set_is_stale_a_quarter_after_its_last_commit_until_it_changes(project, monkeypatch):
    set_up(project, as_cases(traffic(50)))
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    project.commit()
    result = drift(project, traffic(50))
    assert (result.exit_code, findings(result)[0][:24]) == (1, "the set was last changed")
    project.write({"classify.jsonl": as_cases(traffic(60))})
    assert drift(project, traffic(50)).exit_code == 0


def test_a_set_that_is_not_there_yet_gets_the_command_that_draws_it(project):
    set_up(project)
    (project.root / "classify.jsonl").unlink()
    result = drift(project, traffic(5))
    assert result.exit_code == 2
    assert "fixtures sample LEDGER --stage classify --out classify.jsonl" in result.stderr
