"""The one issue that upkeep keeps: open while something needs attention, and closed otherwise."""

from stageblame.errors import StageblameError
from stageblame.values import digest
from stageblame_bot.api import ApiError, IssuesApi, patiently

LONGEST_LIST = 60_000
"""GitHub takes 65,536 characters."""

_LONGEST_TITLE = 256


def keep_issue(api: IssuesApi, label: str, text: str, *, needed: bool) -> None:
    marker = f"<!-- stageblame upkeep {digest(label)[:12]} -->"
    title = "stageblame: the yardstick needs attention" + (f" ({label})" if label else "")
    body = f"{marker}\n{text}"

    def step() -> str | None:
        """Returns the author of a new issue. Anyone can paste the marker, so it counts only in our own."""
        ours = [
            issue for issue in api.issues() if issue.body.startswith(marker) and issue.author == api.login
        ]
        if not ours:
            return api.open_issue(title[:_LONGEST_TITLE], body) if needed else None
        issue = max(ours, key=lambda issue: (issue.is_open, issue.number))
        if needed or issue.is_open:
            api.edit_issue(issue.number, body, is_open=needed)
        return None

    try:
        author = patiently(step)
    except ApiError as error:
        fix = "The repository must have issues turned on, and the job `issues: write`"
        raise StageblameError(f"Could not update the upkeep issue: {error}. {fix}.") from None
    if author and author != api.login:
        raise StageblameError(
            f"The next run would not find the upkeep issue, which {author} opened. "
            f"Set the input `comment-author` to {author}."
        )
