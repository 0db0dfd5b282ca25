import re

import pytest

from stageblame_bot.guilty_lines import shift_between
from tests.bot.team import HARMFUL, HARMLESS, PROMPT


def apply_suggestion(text, comment):
    suggested = re.search(r"(?ms)^(`{3,})suggestion\n(.*?)^\1$", comment["body"])[2]
    lines = text.splitlines(keepends=True)
    lines[comment.get("start_line", comment["line"]) - 1 : comment["line"]] = [suggested]
    return "".join(lines)


@pytest.mark.parametrize(
    "harm",
    ["Guess.\n", "Guess.\nAlways.\n", "Be exact.\nGuess.\n"],
    ids=["a line", "two lines", "an insertion"],
)
def test_suggestion_undoes_the_guilty_edit_alone_even_when_main_has_shifted_the_lines(team, harm):
    team.commit({"classify.md": f"Intro.\n\n\n{PROMPT}"}, branch="main")
    edited = f"Intro.\n\n\n{HARMLESS.replace('Be exact.' + chr(10), harm)}"
    team.commit({"classify.md": edited})
    team.commit({"classify.md": f"One.\nTwo.\nIntro.\n\n\n{PROMPT}"}, branch="main")

    step = team.run(team.pull_request())

    (comment,) = team.github.review_comments
    assert comment["commit_id"] == team.head
    assert apply_suggestion(edited, comment) == f"Intro.\n\n\n{HARMLESS}"
    assert f"endLine={comment['line']}::" in step.commands[0]


def test_suggestion_keeps_a_fence_in_the_restored_text(team):
    fenced = PROMPT.replace("Be exact.", "```\nBe exact.\n```")
    team.commit({"classify.md": fenced}, branch="main")

    team.push({"classify.md": HARMFUL})

    assert apply_suggestion(HARMFUL, team.github.review_comments[0]) == fenced


def test_suggestion_is_not_repeated_on_the_next_push(team):
    team.push({"classify.md": HARMFUL})

    assert team.push({"classify.md": f"A new first line.\n{HARMFUL}"}).exit_code == 1
    assert len(team.github.review_comments) == 1
    assert len(team.github.requests) <= 10


@pytest.mark.parametrize(
    ("target", "shift"), [("abcd", 0), ("xxabcd", 2), ("bcd", -1), ("abxcd", None), ("abd", None), ("", None)]
)
def test_lines_are_placed_only_where_they_stand_unbroken(target, shift):
    assert shift_between("abcd", target, start=2, end=3) == shift
