from dataclasses import replace

import pytest

from tests.bot.team import CASES, CONFIG, HARMFUL, HARMLESS, PROMPT
from tests.fakes.github import Reply


@pytest.mark.parametrize("checked_out", ["test merge", "head", "main"])
def test_pull_request_is_not_blamed_for_what_reached_main_after_it_branched(team, checked_out):
    branched = team.project.git("rev-parse", "main")
    team.commit({"README.md": "Help"})
    tip = team.commit({"classify.md": HARMFUL}, branch="main")
    trigger = team.pull_request(base_sha=branched)
    commit = {"test merge": trigger.sha, "head": team.head, "main": tip}[checked_out]

    step = team.run(trigger, checkout=commit)

    assert (step.exit_code, step.outputs["changed"]) == (0, "[]")
    compared = (branched, team.head) if checked_out == "head" else (tip, trigger.sha)
    assert (step.report["base"], step.report["head"]) == compared


def test_checkout_of_a_head_that_has_merged_main_is_not_blamed_for_main(team):
    branched = team.project.git("rev-parse", "main")
    team.commit({"README.md": "Help"})
    tip = team.commit({"classify.md": HARMFUL}, branch="main")
    team.project.git("switch", "edit")
    team.project.git("merge", "main")

    step = team.run(team.pull_request(base_sha=branched), checkout=team.head)

    assert (step.outputs["changed"], step.report["base"]) == ("[]", tip)


@pytest.mark.parametrize("stored", [True, False])
def test_base_is_fetched_from_a_private_repository_and_no_credentials_are_left(team, stored):
    team.commit({"README.md": "Help"})
    step = team.prepare(team.pull_request(), stored_credentials=stored)
    config = (step.workspace / ".git/config").read_text()

    assert team.execute(step).exit_code == 0
    assert (step.workspace / ".git/config").read_text() == config


def test_base_that_cannot_be_fetched_is_an_error_on_the_pull_request(team):
    team.commit({"README.md": "Help"})
    step = team.prepare(team.pull_request())
    config = step.workspace / ".git/config"
    config.write_text(config.read_text().replace(team.github.url, "/nowhere"))

    assert team.execute(step).exit_code == 2
    assert "Could not measure" in team.said[0]
    assert team.github.status(team.head)["state"] == "error"


@pytest.mark.parametrize(
    ("statuses", "waits", "exit_code"), [([502, 429], [1, 3], 0), ([503] * 9, [1, 3, 9], 2), ([404], [], 2)]
)
def test_fetch_of_the_base_is_repeated_only_after_a_passing_fault(team, pauses, statuses, waits, exit_code):
    team.github.git_faults = [Reply(status, b"") for status in statuses]

    assert team.push({"README.md": "Help"}).exit_code == exit_code
    assert pauses == waits


def test_checkout_and_config_in_sub_folders(team):
    files = {"stageblame.toml": CONFIG, "classify.md": PROMPT, "draft.md": "Hi", "classify.jsonl": CASES}
    team.commit({f"bots/{name}": content for name, content in files.items()}, branch="main")
    team.commit({"bots/classify.md": HARMFUL})
    step = team.prepare(team.pull_request(), config="workspace/bots/stageblame.toml")
    step.environment["GITHUB_WORKSPACE"] = str(step.folder)

    assert team.execute(step).exit_code == 1
    assert "file=bots/classify.md" in step.commands[0]


def test_job_without_a_checkout_is_an_error(team):
    team.commit({"README.md": "Help"})
    step = team.prepare(team.pull_request())
    step.environment["GITHUB_WORKSPACE"] = str(step.folder / "home")

    assert team.execute(step).exit_code == 2
    assert "needs a git checkout" in step.summary


@pytest.mark.parametrize("event", ["push", "schedule", "workflow_dispatch"])
def test_default_branch_fills_the_cache_that_a_pull_request_reads(team, event, tmp_path):
    team.commit({"stageblame.toml": CONFIG.partition('[[stages]]\nname = "draft"')[0]}, branch="main")

    baseline = team.run(team.on_branch(event), cache=tmp_path / "cache")

    assert (baseline.exit_code, baseline.report["command"], team.github.requests) == (0, "run", [])
    team.push({"classify.md": HARMLESS}, cache=tmp_path / "cache")
    assert len(team.model.requests) == len(CASES)


def test_push_to_another_branch_is_judged_on_the_whole_branch(team):
    before = team.commit({"classify.md": HARMFUL})
    after = team.commit({"README.md": "Help"})

    assert team.run(team.on_branch("push", "edit", before=before, after=after)).exit_code == 1


@pytest.mark.parametrize(("branch", "command", "exit_code"), [("edit", "check", 1), ("main", "run", 0)])
def test_push_is_understood_from_its_ref_alone(team, branch, command, exit_code):
    team.commit({"classify.md": HARMFUL})
    trigger = replace(team.on_branch("push", branch), ref="", payload={"ref": f"refs/heads/{branch}"})

    step = team.run(trigger)

    assert (step.report["command"], step.exit_code) == (command, exit_code)


@pytest.mark.parametrize("event", ["pull_request", "merge_group", "push", "issue_comment"])
def test_payload_that_is_not_the_events_is_an_error_that_says_so(team, event):
    step = team.run(replace(team.on_branch(event), ref="", payload={}))

    assert step.exit_code == 2
    assert f"does not hold a `{event}` event" in step.summary


def test_config_generated_in_the_job_gates_as_usual(team):
    team.commit({"classify.md": HARMFUL})
    step = team.prepare(team.pull_request(), config="generated.toml")
    (step.workspace / "generated.toml").write_text(CONFIG)

    assert team.execute(step).exit_code == 1
    assert "untracked_config" in [note["kind"] for note in step.report["notes"]]


def test_push_that_deletes_a_branch_does_nothing(team):
    assert team.run(team.on_branch("push", deleted=True)).exit_code == 0
    assert team.model.requests == []


@pytest.mark.parametrize("event", ["pull_request_target", "workflow_run", "release"])
def test_no_code_runs_under_an_event_that_we_cannot_trust_or_do_not_know(team, event):
    team.commit({"classify.md": HARMLESS})

    step = team.run(replace(team.pull_request(fork=True), event=event))

    assert (step.exit_code, team.model.requests) == (2, [])
    assert event in step.summary
