"""The edits that caused a regression, placed on the pull request's own commit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from stageblame.changes.repository import Repository
from stageblame.report.model import Hunk, Report
from stageblame.report.text import say
from stageblame.report.views.markdown import fenced, inline
from stageblame.values import Json, digest
from stageblame_bot.api import PullRequestApi


@dataclass(frozen=True)
class GuiltyLines:
    stage: str
    hunk: Hunk
    text: tuple[str, ...]

    @property
    def marker(self) -> str:
        """Named by content, so the edit is still known after a push has moved it up or down."""
        return f"<!-- stageblame lines {digest(self.hunk.path, self.text, self.hunk.restore)} -->"

    def review_comment(self) -> Json:
        hunk = self.hunk
        lead = inline(say("This edit makes {} worse. To undo it and keep the rest:", self.stage))
        body = f"{self.marker}\n{lead}\n\n{_suggestion(hunk.restore)}"
        start = {"start_line": hunk.start, "start_side": "RIGHT"} if hunk.start < hunk.end else {}
        return {"path": hunk.path, "body": body, **start, "line": hunk.end, "side": "RIGHT"}


def locate(repository: Repository, report: Report, checked: str, head: str) -> Iterator[GuiltyLines]:
    """A report counts lines in the test merge, where the base branch's own edits can have shifted them."""
    for stage in report.stages:
        for hunk in (each for each in stage.hunks if each.guilty):
            merged, own = (_lines(repository, commit, hunk.path) for commit in (checked, head))
            shift = shift_between(merged, own, hunk.start, hunk.end)
            if shift is not None:
                moved = hunk.model_copy(update={"start": hunk.start + shift, "end": hunk.end + shift})
                yield GuiltyLines(stage.name, moved, tuple(merged[hunk.start - 1 : hunk.end]))


def shift_between(source: Sequence[str], target: Sequence[str], start: int, end: int) -> int | None:
    """How far lines of `source` lie from their twins in `target`. None if they are not there unbroken."""
    for block in SequenceMatcher(None, source, target, autojunk=False).get_matching_blocks():
        if block.a < start and end <= block.a + block.size:
            return block.b - block.a
    return None


def suggest_restoring(api: PullRequestApi, head: str, guilty: Sequence[GuiltyLines]) -> None:
    said = [comment.body for comment in api.review_comments() if comment.author == api.login]
    new = {each.marker: each for each in guilty if not any(body.startswith(each.marker) for body in said)}
    if new:
        comments = (each.review_comment() for each in new.values())
        api.add_review(head, "stageblame traced a regression to these lines.", comments)


def _suggestion(restore: str) -> str:
    """An empty suggestion deletes the lines, where one that holds a line break leaves a blank line."""
    return fenced(restore.removesuffix("\n"), "suggestion") if restore else "```suggestion\n```"


def _lines(repository: Repository, commit: str, path: str) -> list[str]:
    return (repository.revision(commit).read(path) or b"").decode(errors="replace").split("\n")
