from dataclasses import replace

import pytest

from tests.bot.team import CASES, CONFIG, HARMFUL, HARMLESS, answer
from tests.fakes.actions import NUMBER
from tests.fakes.github import Fault, Reply, refusal


def test_comment_is_found_as_the_133rd(team):
    for number in range(132):
        team.github.comment(NUMBER, "visitor" if number else None, "+1")
    team.push({"classify.md": HARMFUL})
    team.push({"classify.md": HARMLESS})

    (comment,) = team.said
    assert "❌" not in comment


def test_copies_by_people_and_other_bots_are_never_edited(team):
    team.push({"classify.md": HARMFUL})
    copied = team.github.comments.pop()["body"]
    copies = [team.github.comment(NUMBER, login, copied) for login in ("maintainer", "helper[bot]")]
    copies.append(team.github.comment(NUMBER, "github-actions[bot]", f"Another workflow quotes:\n{copied}"))

    team.push({"classify.md": HARMLESS})

    assert all(copy["body"].endswith(copied) for copy in copies)
    assert len(team.github.comments) == 4


@pytest.mark.parametrize(
    ("login", "inputs"), [("release-account", {}), ("acme[bot]", {"comment_author": "acme[bot]"})]
)
def test_comment_made_with_a_personal_or_an_app_token_is_edited_in_place(team, login, inputs):
    team.push({"classify.md": HARMFUL}, login=login, **inputs)
    team.push({"classify.md": HARMLESS}, login=login, **inputs)

    (comment,) = team.github.comments
    assert "❌" not in comment["body"]


def test_app_token_without_its_login_is_told_what_to_set(team):
    step = team.push({"classify.md": HARMLESS}, login="acme[bot]")

    assert any("comment-author: acme[bot]" in command for command in step.commands)


def test_each_name_config_and_matrix_job_has_its_own_comment_and_status(team):
    team.commit({"other.toml": CONFIG}, branch="main")
    team.commit({"classify.md": HARMLESS})
    trigger = team.pull_request()
    region = {"matrix": '{\n  "region": "us"\n}'}
    for inputs in [{"name": "eu --> 🇪🇺"}, region, {"config": "other.toml", "matrix": "null"}, region]:
        team.run(trigger, **inputs)

    assert len(team.said) == 3
    contexts = {status["context"] for status in team.github.statuses}
    assert contexts == {f"stageblame/verdict ({label})" for label in ("eu --> 🇪🇺", "us", "other.toml")}


def test_run_for_an_older_push_posts_nothing(team):
    team.commit({"classify.md": HARMFUL})
    older = team.pull_request()
    team.push({"classify.md": HARMLESS})
    before = team.said

    step = team.run(older.again())

    assert step.exit_code == 1
    assert (team.said, team.github.review_comments) == (before, [])


def test_comment_is_posted_when_github_will_not_name_the_newest_push(team):
    team.github.faults = [Fault(r"GET .*/pulls/\d+$", refusal(404, "Not Found"))]

    team.push({"classify.md": HARMFUL})

    assert "### ❌ `classify`" in team.said[0]


def test_older_run_of_the_same_commit_does_not_overwrite_a_newer_result(team):
    team.commit({"classify.md": HARMLESS})
    older, newer = team.pull_request(), team.pull_request()
    team.run(newer)
    before = team.said

    assert team.run(older, max_calls=0).exit_code == 2
    assert team.said == before
    assert team.github.status(team.head)["state"] == "success"


def test_long_outputs_are_shortened_to_fit(team):
    cases = [{**CASES[0], "id": f"c{n}", "input": {"message": "topic0", "x": "語" * 900}} for n in range(21)]
    team.commit({"classify.jsonl": cases}, branch="main")
    team.model.reply = lambda request: "誤" * 5000 if "Guess." in request.text else answer(request)

    team.push({"classify.md": HARMFUL})

    (comment,) = team.said
    assert "### ❌ `classify`" in comment
    assert "Shortened to fit" in comment


@pytest.mark.parametrize(
    "reply", [None, refusal(502, "Bad Gateway"), Reply(201, b'{"id": 1')], ids=["dropped", "502", "cut off"]
)
def test_post_that_took_effect_but_failed_makes_no_second_comment(team, reply):
    team.github.faults = [Fault(f"POST .*/{what}", reply, True) for what in ("comments", "reviews")]

    step = team.push({"classify.md": HARMFUL})

    assert (len(team.said), len(team.github.review_comments)) == (1, 1)
    assert not any(command.startswith("::warning") for command in step.commands)


@pytest.mark.parametrize(
    ("reply", "waits"),
    [
        (refusal(429, "Slow down", retry_after="7"), [7]),
        (refusal(403, "You have exceeded a secondary rate limit."), [60]),
        (refusal(403, "API rate limit exceeded", x_ratelimit_remaining="0", x_ratelimit_reset="1"), [1]),
    ],
)
def test_rate_limit_is_waited_out(team, pauses, reply, waits):
    team.github.faults = [Fault("POST .*/statuses", reply)]

    team.push({"README.md": "Help"})

    assert pauses == waits
    assert team.github.status(team.head)["state"] == "success"


@pytest.mark.parametrize(
    "reply", [Reply(503, b"<html>"), Reply(200, b"<html>"), refusal(429, "Slow down", retry_after="3600")]
)
def test_outage_costs_bounded_time_and_leaves_the_verdict_as_it_is(team, pauses, reply):
    team.github.faults = [Fault("", reply) for _ in range(100)]

    step = team.push({"classify.md": HARMFUL})

    assert (step.exit_code, step.outputs["verdict"]) == (1, "regression")
    assert "### ❌ `classify`" in step.summary
    assert any("Could not post the comment" in command for command in step.commands)
    assert sum(pauses) < 60


@pytest.mark.parametrize("github", ["/api/v3"], indirect=True)
def test_enterprise_server_urls_are_used(team):
    team.commit({"classify.md": HARMLESS})
    for _ in range(101):
        team.github.comment(NUMBER, "visitor", "+1")

    team.run(replace(team.pull_request(), run_id=42))

    assert len(team.said) == 1
    assert team.github.status(team.head)["target_url"] == f"{team.github.url}/acme/support/actions/runs/42"
