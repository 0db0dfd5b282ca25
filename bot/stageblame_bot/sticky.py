"""The one comment that each job keeps up to date, and the record hidden in its first line."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from stageblame.report.model import Verdict
from stageblame_bot.api import Comment, PullRequestApi

LONGEST_REPORT = 55_000
"""GitHub takes 65,536 characters. The rest is for the record and an acceptance."""

_DIVIDER = "<!-- stageblame report -->"
_LAYOUT = re.compile(rf"<!-- stageblame ([\w=-]+) -->\r?\n.*?^{_DIVIDER}\s+(.*)", re.DOTALL | re.MULTILINE)


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)

    label: str
    run: tuple[int, int]
    """The id and attempt of the run that wrote the comment."""
    head: str
    verdict: Verdict
    blamed: list[str]
    changed: list[str]
    edits: dict[str, str]
    """The versions that were measured. Empty unless a maintainer could accept them."""
    last_comment: int
    """The newest comment when the report appeared. Only a later one can be a reply to it."""
    command: int | None = None
    """The comment that accepted these versions."""


@dataclass(frozen=True)
class Sticky:
    id: int
    record: Record
    report: str


def compose(record: Record, report: str, banner: str = "") -> str:
    hidden = urlsafe_b64encode(record.model_dump_json().encode()).decode()
    return f"<!-- stageblame {hidden} -->\n{banner}\n\n{_DIVIDER}\n\n{report}"


def find_stickies(api: PullRequestApi, comments: Sequence[Comment]) -> dict[str, Sticky]:
    """Our comments by label. Anyone can paste a record, and it counts only at the start of our own."""
    found: dict[str, Sticky] = {}
    for comment in comments:
        sticky = _parse(comment)
        if sticky and comment.author == api.login:
            found.setdefault(sticky.record.label, sticky)
    return found


def _parse(comment: Comment) -> Sticky | None:
    match = _LAYOUT.match(comment.body)
    if not match:
        return None
    try:
        return Sticky(comment.id, Record.model_validate_json(urlsafe_b64decode(match[1])), match[2])
    except ValueError:
        return None
