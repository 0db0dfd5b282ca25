"""When a maintainer's `/stageblame accept` lets a regression through."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from stageblame.jobs.options import Options
from stageblame.jobs.plan import plan
from stageblame.report.text import listed, quote, say
from stageblame.report.views.markdown import inline
from stageblame_bot.api import Comment, PullRequestApi
from stageblame_bot.sticky import Sticky

_COMMAND = re.compile(r"/stageblame[ \t]+accept(?:\s+(.*))?", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True)
class Acceptance:
    sticky: Sticky
    by: str
    reason: str
    yardstick: Sequence[str] = ()
    """What the pull request changes of the yardstick by now, which the kept report may not show."""

    def banner(self) -> str:
        lines = [
            say("### ✅ Accepted by {}, so the result below no longer blocks", self.by),
            say("Reason: {}", quote(self.reason)),
            say(
                "This covers {} as measured below. A push that changes what was measured is checked afresh.",
                listed(list(self.sticky.record.edits)),
            ),
        ]
        if self.yardstick:
            lines.append(say("The pull request also changes the yardstick: {}.", listed(self.yardstick)))
        return "\n\n".join([*map(inline, lines), "---"])


def reason_in(body: str) -> str | None:
    """The reason given in a command, which may be empty. None if the comment is no command."""
    match = _COMMAND.fullmatch(body.strip())
    return (match[1] or "") if match else None


def standing_acceptance(
    api: PullRequestApi, comments: Sequence[Comment], sticky: Sticky | None, options: Options
) -> Acceptance | None:
    """The acceptance that covers exactly the edits being checked.

    The record only points at a command. Other workflows write under our name too, so the command
    must itself be there, newer than the report, and from someone who has write access now.
    """
    if not sticky:
        return None
    record = sticky.record
    command = next((each for each in comments if each.id == record.command), None)
    if not command or not command.author or command.id <= record.last_comment:
        return None
    reason = reason_in(command.body)
    if not reason:
        return None
    planned = plan(options)
    if not planned.edits or planned.edits != record.edits or not api.can_write(command.author):
        return None
    yardstick = [item for note in planned.notes if note.kind == "yardstick" for item in note.items]
    return Acceptance(sticky, command.author, reason, yardstick)
