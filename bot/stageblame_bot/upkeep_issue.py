"""The one issue that upkeep keeps: open while something needs attention, and closed otherwise."""

from stageblame.errors import StageblameError
from stageblame.values import digest
from stageblame_bot.api import JOB_LOGIN, ApiError, Issue, IssuesApi, patiently

LONGEST_LIST = 60_000
"""GitHub takes 65,536 characters."""

_LONGEST_TITLE = 256


def keep_issue(api: IssuesApi, label: str, text: str, *, needed: bool) -> None:
    marker = f"<!-- stageblame upkeep {digest(label)[:12]} -->"
    title = "stageblame: the yardstick needs attention" + (f" ({label})" if label else "")
    body = f"{marker}\n{text}"

    def step() -> None:
        issue = _find(api, marker, closed_too=needed)
        if issue and (needed or issue.is_open):
            api.edit_issue(issue.number, body, is_open=needed)
        elif needed:
            api.open_issue(title[:_LONGEST_TITLE], body)

    try:
        patiently(step)
    except ApiError as error:
        fix = "The repository must have issues turned on, and the job `issues: write`"
        raise StageblameError(f"Could not update the upkeep issue: {error}. {fix}.") from None


def _find(api: IssuesApi, marker: str, *, closed_too: bool) -> Issue | None:
    """Anyone can paste the marker, so it counts only in an issue of our own."""
    state = "all" if closed_too else "open"
    ours = [issue for issue in api.issues(state=state, creator=api.login) if issue.author == api.login]
    if api.login == JOB_LOGIN and not any(issue.body.startswith(marker) for issue in ours):
        # An App's token cannot ask who it is. Only an App that the owners installed writes as a bot.
        ours = [issue for issue in api.issues(state=state) if (issue.author or "").endswith("[bot]")]
    marked = (issue for issue in ours if issue.body.startswith(marker))
    return max(marked, key=lambda issue: (issue.is_open, issue.number), default=None)
