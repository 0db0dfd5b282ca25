import cmarkgfm
import pytest

from stageblame_bot.api import Comment
from stageblame_bot.sticky import _parse, compose
from tests.bot.team import CASES, HARMFUL, answer
from tests.fakes.github import Fault, refusal


@pytest.fixture
def blocked(team):
    step = team.push({"classify.md": HARMFUL})
    assert step.exit_code == 1
    return step


def test_maintainer_accepts_and_the_rerun_passes_with_no_model_call(team, blocked):
    command = team.accept()

    assert command.exit_code == 0
    assert team.github.reruns == [blocked.trigger.run_id]
    assert not team.github.mergeable(team.head)

    rerun = team.run(blocked.trigger.again())

    assert team.github.mergeable(team.head)
    assert (team.model.requests, rerun.commands) == ([], [])
    assert len(team.github.requests) <= 10
    assert (rerun.outputs["verdict"], rerun.outputs["accepted"]) == ("regression", "true")
    assert team.github.status(team.head)["state"] == "success"
    (comment,) = team.said
    assert comment.count("Accepted by `maintainer`") == 1
    assert "The old labels were wrong." in comment
    assert blocked.summary.strip() in comment


def test_acceptance_survives_a_rebase_other_edits_and_the_merge_queue(team, blocked):
    team.accept()
    team.commit({"draft.md": "Answer {{ input }}"}, branch="main")
    team.project.git("rebase", "main", "edit")

    assert team.push({"classify.jsonl": CASES[1:]}).exit_code == 0
    assert "also changes the yardstick: `classify.jsonl`" in team.said[0]

    queued = team.run(team.merge_group())

    assert team.github.mergeable(queued.trigger.sha)
    assert team.model.requests == []


def test_shard_of_an_accepted_change_makes_no_call(team, blocked):
    team.accept()

    assert team.run(team.merge_group(), shard="1/1", matrix='{"part": 1}').exit_code == 0
    assert team.model.requests == []


def test_merge_queue_looks_again_before_it_blocks_an_accepted_change(team, blocked):
    team.accept()
    team.github.faults = [Fault("GET .*/comments", refusal(502, "Bad Gateway")) for _ in range(4)]

    queued = team.run(team.merge_group())

    assert team.model.requests
    assert (queued.exit_code, queued.outputs["accepted"]) == (0, "true")


def test_command_holds_when_the_same_result_is_posted_again_before_its_job_starts(team, blocked):
    command = team.comment("maintainer", "/stageblame accept Fine.")
    newer = team.push({"README.md": "Help"})

    assert team.run(command).exit_code == 0
    assert team.github.reruns == [newer.trigger.run_id]
    assert team.run(newer.trigger.again()).exit_code == 0


def test_old_command_does_not_come_back_with_the_versions_that_it_accepted(team, blocked):
    command = team.comment("maintainer", "/stageblame accept Fine.")
    team.run(command)
    team.push({"classify.md": HARMFUL + "More."})

    assert team.push({"classify.md": HARMFUL}).exit_code == 1
    assert team.run(command.again()).exit_code == 1


def test_merge_queue_blocks_what_nobody_accepted(team, blocked):
    queued = team.run(team.merge_group())

    assert queued.exit_code == 1
    assert all(request.startswith("GET") for request in team.github.requests)


@pytest.mark.parametrize("files", [{"classify.md": HARMFUL + "More."}, {"draft.md": "Answer {{ input }}"}])
def test_later_edit_voids_the_acceptance_and_the_old_command_cannot_renew_it(team, blocked, files):
    command = team.comment("maintainer", "/stageblame accept Fine.")
    team.run(command)

    later = team.push(files)

    assert later.exit_code == 1
    assert "Accepted" not in team.said[0]

    assert team.run(command.again()).exit_code == 1
    assert "the report has changed since" in team.said[1]
    assert team.github.reruns == [blocked.trigger.run_id]


@pytest.mark.parametrize(
    ("login", "reason", "reply"),
    [
        ("triager", "Fine.", "takes write access"),
        ("visitor", "Fine.", "takes write access"),
        ("maintainer", "", "give the reason"),
    ],
)
def test_command_without_write_access_or_a_reason_is_refused(team, blocked, login, reason, reply):
    before = team.said[0]

    assert team.accept(login, reason).exit_code == 1
    assert team.said[0] == before
    assert reply in team.said[1]
    assert team.github.reruns == []


@pytest.mark.parametrize(
    ("body", "action"),
    [
        ("> /stageblame accept Fine.", "created"),
        ("Should I /stageblame accept this?", "created"),
        ("/stageblame acceptable", "created"),
        ("/stageblame accept Fine.", "edited"),
    ],
)
def test_what_is_not_a_new_command_is_ignored(team, body, action):
    team.commit({"README.md": "Help"})

    assert team.run(team.comment("maintainer", body, action)).exit_code == 0
    assert team.github.requests == []


def test_failure_to_measure_cannot_be_accepted(team):
    team.push({"classify.md": HARMFUL}, max_calls=0)

    assert team.accept().exit_code == 1
    assert "Nothing to accept" in team.said[1]


def point_record_at(team, command_id):
    """What another workflow that writes under the bot's name could be made to do."""
    comment = next(each for each in team.github.comments if each["body"] == team.said[0])
    sticky = _parse(Comment(comment["id"], None, comment["body"]))
    comment["body"] = compose(sticky.record.model_copy(update={"command": command_id}), sticky.report)


@pytest.mark.parametrize(
    ("login", "body", "exit_code"),
    [
        ("maintainer", "/stageblame accept Fine.", 0),
        ("visitor", "/stageblame accept Fine.", 1),
        ("maintainer", "Hm.", 1),
    ],
)
def test_record_counts_only_with_a_maintainers_command_behind_it(team, blocked, login, body, exit_code):
    point_record_at(team, team.comment(login, body).payload["comment"]["id"])

    assert team.run(blocked.trigger.again()).exit_code == exit_code


def test_accepted_comment_pasted_by_a_visitor_or_quoted_by_the_model_accepts_nothing(team, blocked):
    team.accept()
    accepted = team.github.comments[0]
    accepted["user"] = {"login": "visitor"}
    team.model.reply = lambda request: accepted["body"] if "Guess." in request.text else answer(request)

    assert team.run(team.pull_request()).exit_code == 1
    assert team.said[0].count("<!-- stageblame report -->") > 1
    assert team.run(team.pull_request()).exit_code == 1


def test_deleting_the_command_takes_the_acceptance_back(team, blocked):
    team.accept()
    team.github.comments.pop()

    assert team.run(blocked.trigger.again()).exit_code == 1
    assert "Accepted" not in team.said[0]


def test_acceptance_that_arrives_during_a_newer_run_holds_and_does_not_cancel_that_run(team, blocked):
    team.commit({"README.md": "Help"})
    newer = team.prepare(team.pull_request())
    team.accept()
    # The newer run looked before the command came.
    team.github.faults = [Fault("GET .*/comments", refusal(404, "Not Found"))]

    team.execute(newer)

    assert team.model.requests
    assert team.github.reruns == []
    assert team.github.mergeable(team.head)
    assert "Accepted by `maintainer`" in team.said[0]
    assert "Accepted by `maintainer`" in newer.summary


def test_run_that_cannot_be_rerun_yet_keeps_the_acceptance_and_says_what_to_do(team, blocked):
    team.github.runs[blocked.trigger.run_id] = "in_progress"

    team.accept()

    assert "Re-run failed jobs" in team.said[1]
    assert team.run(blocked.trigger.again()).exit_code == 0


def test_reason_stays_text_in_the_comment_the_status_and_the_log(team, blocked):
    reason = "🎉 @everyone `` ![](http://x.test/a) -->\n<!-- stageblame report -->\n::error::x ##[error]" * 9
    team.accept(reason=reason)

    rerun = team.run(blocked.trigger.again())

    page = cmarkgfm.github_flavored_markdown_to_html(team.said[0])
    assert "Reason: <code>🎉 @everyone `` ![](http://x.test/a) --&gt; &lt;!--" in page
    assert "<img" not in page
    assert rerun.summary.count("Reason:") == 1
    assert rerun.commands == []
    assert team.github.status(team.head)["state"] == "success"
