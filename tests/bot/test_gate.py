import json
from pathlib import Path

import pytest

from stageblame_bot import check_job
from tests.bot.team import CASES, HARMFUL, HARMLESS, PROMPT, answer
from tests.fakes.model import Raw


def test_harmful_edit_is_blocked_and_the_push_that_fixes_it_turns_everything_green(team):
    red = team.push({"classify.md": HARMFUL, "draft.md": "Answer {{ input }}"})

    assert red.exit_code == 1
    (comment,) = team.said
    assert "### ❌ `classify`" in comment
    assert red.summary.strip() in comment
    assert team.github.status(team.head)["state"] == "failure"
    assert "classify" in team.github.status(team.head)["description"]
    assert not team.github.mergeable(team.head)
    assert len(team.github.requests) <= 10
    assert [command.split("::")[1] for command in red.commands] == [
        "error title=stageblame,file=classify.md,line=10,endLine=10"
    ]

    green = team.push({"classify.md": HARMLESS})

    assert green.exit_code == 0
    (comment,) = team.said
    assert "❌" not in comment
    assert team.github.status(team.head)["state"] == "success"
    assert team.github.mergeable(team.head)


def test_outputs_name_the_verdict_the_stages_and_reports_outside_the_checkout(team):
    step = team.push({"classify.md": HARMFUL, "draft.md": "Answer {{ input }}"})

    outputs = step.outputs
    assert (outputs["verdict"], outputs["accepted"]) == ("regression", "false")
    assert json.loads(outputs["blamed"]) == step.report["blamed"] == ["classify"]
    assert json.loads(outputs["changed"]) == ["classify", "draft"]
    assert Path(outputs["markdown-report"]).read_text().strip() == step.summary.strip()
    assert "<html" in Path(outputs["html-report"]).read_text()
    assert {path.name for path in step.workspace.iterdir()} == {p.name for p in team.project.root.iterdir()}


def test_pull_request_that_touches_nothing_gets_no_comment_and_calls_no_model(team):
    step = team.push({"README.md": "Help"})

    assert (step.exit_code, team.said, team.model.requests, step.commands) == (0, [], [], [])
    assert "✅" in step.summary
    assert team.github.status(team.head)["state"] == "success"


def test_existing_comment_is_brought_up_to_date_when_the_edit_is_taken_back(team):
    team.push({"classify.md": HARMFUL})
    step = team.push({"classify.md": PROMPT, "README.md": "Help"})

    (comment,) = team.said
    assert step.summary.strip() in comment
    assert "❌" not in comment


def test_change_to_the_fixtures_alone_gets_a_comment(team):
    step = team.push({"classify.jsonl": CASES[1:]})

    assert step.exit_code == 0
    assert "classify.jsonl" in team.said[0]


@pytest.mark.parametrize(
    ("fail_on", "prompt", "verdict", "exit_code", "state"),
    [
        ("regression", HARMLESS, "inconclusive", 0, "success"),
        ("inconclusive", HARMLESS, "inconclusive", 1, "failure"),
        ("never", HARMFUL, "regression", 0, "success"),
        ("never", "{% broken", "error", 2, "error"),
    ],
    ids=["inconclusive passes", "inconclusive fails", "advisory", "error is always red"],
)
def test_fail_on_decides_the_job_and_the_status(team, fail_on, prompt, verdict, exit_code, state):
    step = team.push({"classify.md": prompt}, fail_on=fail_on)

    assert (step.outputs["verdict"], step.exit_code) == (verdict, exit_code)
    assert team.github.status(team.head)["state"] == state


def test_forks_docs_only_pull_request_is_mergeable_with_no_key_and_a_read_only_token(team, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "")
    team.commit({"README.md": "Help"})

    team.run(team.pull_request(fork=True))

    assert team.github.mergeable(team.head)


def test_forks_edit_with_no_key_is_red_and_says_how_to_run_it(team, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "")
    team.model.reply = lambda request: Raw(401, {"error": {"message": "No key was given."}})
    team.commit({"classify.md": HARMLESS})

    step = team.run(team.pull_request(fork=True))

    assert step.exit_code == 2
    assert "OPENAI_API_KEY" in step.summary
    assert f"git push origin {team.head}:refs/heads/pr-7" in step.summary
    assert not team.github.mergeable(team.head)


def test_forks_broken_config_is_not_put_down_to_a_missing_key(team):
    team.commit({"stageblame.toml": "[[stages"})

    step = team.run(team.pull_request(fork=True))

    assert step.exit_code == 2
    assert "git push" not in step.summary


@pytest.mark.parametrize(("prompt", "exit_code"), [(HARMFUL, 1), (HARMLESS, 0)], ids=["red", "green"])
def test_files_that_cannot_be_written_leave_the_verdict_as_it_is(team, tmp_path, prompt, exit_code):
    team.commit({"classify.md": prompt})
    step = team.prepare(team.pull_request(), cache=tmp_path / "cache")
    for name in ("GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT", "RUNNER_TEMP"):
        step.environment[name] = str(tmp_path / "missing" / name)

    assert team.execute(step).exit_code == exit_code
    assert len(team.said) == 1


def test_only_the_token_and_the_event_are_needed(team, tmp_path):
    team.commit({"classify.md": HARMFUL})
    step = team.prepare(team.pull_request(), cache=tmp_path / "cache")
    for name in ("SHA", "REF", "RUN_ID", "RUN_ATTEMPT", "OUTPUT", "STEP_SUMMARY"):
        del step.environment[f"GITHUB_{name}"]

    assert team.execute(step).exit_code == 1
    assert "### ❌ `classify`" in team.said[0]
    assert "target_url" not in team.github.status(team.head)


def test_crash_replaces_an_earlier_green_comment(team, monkeypatch):
    team.push({"classify.md": HARMLESS})
    monkeypatch.setattr(check_job, "check", lambda options: 1 / 0)

    step = team.push({"classify.md": HARMFUL})

    assert (step.exit_code, team.github.status(team.head)["state"]) == (2, "error")
    assert "ZeroDivisionError" in team.said[0]
    assert "Traceback" in step.log


def test_half_a_character_in_a_reply_reaches_every_report(team):
    team.model.reply = lambda request: "\ud83d" if "Guess." in request.text else answer(request)

    step = team.push({"classify.md": HARMFUL})

    assert (step.exit_code, step.report["verdict"]) == (1, "regression")
    assert 'the output is "?"' in step.log
    assert step.summary.strip() in team.said[0]


def test_read_only_token_still_delivers_the_verdict_by_summary_and_exit_code(team):
    team.commit({"classify.md": HARMFUL})

    step = team.run(team.pull_request(fork=True))

    assert (step.exit_code, team.said, team.github.statuses) == (1, [], [])
    assert "### ❌ `classify`" in step.summary
    assert any("pull-requests: write" in command for command in step.commands)


def test_with_comments_off_only_the_status_is_posted(team):
    step = team.push({"classify.md": HARMFUL}, comment="False")

    assert step.exit_code == 1
    assert team.github.requests == [f"POST /repos/acme/support/statuses/{team.head}"]


@pytest.mark.parametrize(
    ("name", "value"), [("fail-on", "always"), ("concurrency", "0"), ("shard", "4/3"), ("comment", "maybe")]
)
def test_bad_input_is_red_and_named(team, name, value):
    step = team.push({"README.md": "Help"}, **{name: value})

    assert (step.exit_code, step.outputs["verdict"]) == (2, "error")
    assert f"The input `{name}` cannot be '{value}'" in step.summary


def test_shards_post_nothing_and_leave_the_last_job_no_call_to_make(team, tmp_path):
    team.commit({"classify.md": HARMLESS})
    trigger = team.pull_request()
    calls = []
    for part in (1, 2):
        shard = team.run(trigger, shard=f"{part}/2", cache=tmp_path / f"cache/{part}")
        calls.append(len(team.model.requests))
        assert (shard.exit_code, shard.outputs) == (0, {})
        assert all(request.startswith("GET") for request in team.github.requests)

    last = team.run(trigger, cache=tmp_path / "cache")

    assert all(calls)
    assert sum(calls) == 2 * len(CASES)
    assert (last.exit_code, team.model.requests, len(team.said)) == (0, [], 1)
