"""The scheduled job, and its one issue."""

from dataclasses import replace

import pytest

from tests.fakes.actions import permissions
from tests.fakes.github import BOT, Fault, refusal
from tests.judge.desk import Desk, fair, harsh


@pytest.fixture
def desk(team):
    return Desk(team.project, team.model)


@pytest.fixture
def upkeep(team, desk):
    def run(granted=None, **inputs):
        granted = granted or permissions("stageblame-upkeep", "upkeep")
        return team.run(replace(team.on_branch("schedule"), permissions=granted), upkeep=True, **inputs)

    return run


@pytest.mark.parametrize("login", [BOT, "acme[bot]"], ids=["the job's token", "an App's token"])
def test_one_issue_is_opened_edited_closed_and_reopened(upkeep, desk, github, login):
    states = []
    for desk.judge in (fair, harsh, harsh, fair, fair, harsh):
        assert upkeep(login=login).exit_code == 0
        states.append([issue["state"] for issue in github.issues])

    assert states == [[], ["open"], ["open"], ["closed"], ["closed"], ["open"]]
    assert "The judge is failing" in github.issues[0]["body"]


def test_it_is_found_on_a_later_page_and_a_strangers_copy_is_left_alone(upkeep, desk, github):
    desk.judge = harsh
    upkeep()
    [ours] = github.issues
    copy = github.issue("stranger", ours["title"], ours["body"])
    for number in range(150):
        github.issue(BOT, f"Another workflow's {number}", f"It quotes {ours['body']}")
    desk.judge = fair

    upkeep()

    assert [issue for issue in github.issues if issue["state"] == "closed"] == [ours]
    assert (copy["state"], len(github.issues)) == ("open", 152)


def test_a_deleted_issue_is_made_again_and_each_name_has_its_own(upkeep, desk, github):
    desk.judge = harsh
    upkeep()
    github.issues.clear()

    upkeep()
    upkeep(name="billing")

    assert [issue["title"].endswith("(billing)") for issue in github.issues] == [False, True]


@pytest.mark.parametrize("reply", [None, refusal(502, "Bad Gateway")], ids=["dropped", "502"])
def test_a_post_that_took_effect_but_failed_makes_no_second_issue(upkeep, desk, github, reply):
    desk.judge = harsh
    github.faults.append(Fault("POST .*/issues", reply, takes_effect=True))

    assert upkeep().exit_code == 0
    assert (len(github.issues), github.faults) == (1, [])


def test_rot_is_named_and_the_ledgers_words_stay_text(upkeep, team, github):
    key = "@everyone `<img src=x>` #1 ##[error]"
    inputs = [{"id": f"c{n}", "input": {"message": f"m{n}"}, "expect": "x"} for n in range(30)]
    records = [{"run": f"r{n}", "stage": "sort", "input": {key: f"m{n}"}, "output": "x"} for n in range(60)]
    team.project.commit({"sort.jsonl": inputs, "ledger.jsonl": records})

    step = upkeep(ledger="ledger.jsonl")

    [issue] = github.issues
    assert "`sort.jsonl` has rotted" in issue["body"]
    assert "`message` is gone" in issue["body"]
    assert issue["body"].count("@everyone") == 1
    assert f"`` {key} `` is new" in issue["body"]
    assert (step.exit_code, step.commands) == (0, [])


def test_what_could_not_be_checked_fails_the_job_and_never_closes_the_issue(upkeep, desk, github):
    desk.judge = harsh
    upkeep()
    desk.judge = fair

    step = upkeep(ledger="missing.jsonl")

    assert (step.exit_code, github.issues[0]["state"]) == (2, "open")
    assert "Could not check the fixtures: `missing.jsonl: there is no such file" in github.issues[0]["body"]


def test_without_the_permission_the_summary_has_the_findings_and_the_fix(upkeep, desk):
    desk.judge = harsh

    step = upkeep({"contents": "read", "issues": "read"})

    assert step.exit_code == 2
    assert "The judge is failing" in step.summary
    assert "issues: write" in step.summary


def test_upkeep_cannot_stand_in_for_a_pull_requests_check(team, github):
    step = team.push({"README.md": "Help"}, upkeep=True)

    assert (step.exit_code, github.issues) == (2, [])
