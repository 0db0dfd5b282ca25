"""The few calls that we make to GitHub's REST API, and the patience that they need."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from json import JSONDecodeError
from time import sleep, time
from typing import TypeVar
from urllib.parse import quote

from github import Auth, Github, GithubException
from github.Issue import Issue as ListedIssue
from github.IssueComment import IssueComment
from github.PaginatedList import PaginatedList
from github.Requester import Requester
from requests import RequestException

from stageblame.errors import StageblameError
from stageblame.values import Json
from stageblame_bot.settings import Inputs, Job

T = TypeVar("T")

PAUSES = (1, 3, 9)
LONGEST_PAUSE = 60
JOB_LOGIN = "github-actions[bot]"


class ApiError(StageblameError):
    """GitHub refused a request, or kept failing."""

    def __init__(self, error: Exception) -> None:
        forbidden = isinstance(error, GithubException) and error.status == HTTPStatus.FORBIDDEN
        self.refused = forbidden and not _is_passing(error)
        if isinstance(error, GithubException):
            super().__init__(f"GitHub answered {error.status} {_message(error)}".strip())
        else:
            super().__init__(f"GitHub did not answer ({type(error).__name__})")


@dataclass(frozen=True)
class Comment:
    id: int
    author: str | None
    body: str


@dataclass(frozen=True)
class Issue:
    number: int
    author: str | None
    body: str
    is_open: bool


def patiently(step: Callable[[], T]) -> T:
    """Repeat a step that meets a passing fault.

    A request that failed may still have taken effect. So the whole step is repeated, never one
    request: a step that posts first looks for what an earlier try left.
    """
    pauses = iter(PAUSES)
    while True:
        try:
            return step()
        except (GithubException, RequestException, JSONDecodeError) as error:
            pause = _pause(error, next(pauses, None))
            if pause is None or pause > LONGEST_PAUSE:
                raise ApiError(error) from error
        sleep(pause)


def _is_passing(error: Exception) -> bool:
    return _pause(error, usual=1) is not None


def _pause(error: Exception, usual: float | None) -> float | None:
    if usual is None or not isinstance(error, GithubException):
        return usual
    headers = error.headers or {}
    if headers.get("retry-after", "").isdigit():
        return int(headers["retry-after"])
    if error.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return usual
    if headers.get("x-ratelimit-remaining") == "0":
        return max(int(headers.get("x-ratelimit-reset", 0)) - time() + 1, usual)
    if error.status == HTTPStatus.TOO_MANY_REQUESTS or Requester.isRateLimitError(_message(error)):
        return LONGEST_PAUSE
    return None


def _message(error: GithubException) -> str:
    return str(error.data.get("message", "")) if isinstance(error.data, dict) else ""


class RepositoryApi:
    """No method retries: call them inside `patiently`."""

    def __init__(self, inputs: Inputs, job: Job) -> None:
        # PyGithub's own retries would repeat a POST, and so a comment.
        self._requester = Github(
            auth=Auth.Token(inputs.github_token) if inputs.github_token else None,
            base_url=job.api_url,
            per_page=100,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester
        self._repository = f"/repos/{job.repository}"
        self._author = inputs.comment_author

    @cached_property
    def login(self) -> str:
        """Whose name our comments bear."""
        if self._author:
            return self._author
        try:
            return str(self._requester.requestJsonAndCheck("GET", "/user")[1]["login"])
        except GithubException as error:
            if _is_passing(error):
                raise
            return JOB_LOGIN  # a job's token may not ask who it is

    def _send(self, verb: str, path: str, body: Json = None) -> Json:
        return self._requester.requestJsonAndCheck(verb, f"{self._repository}/{path}", input=body)[1]


class IssuesApi(RepositoryApi):
    def issues(self, **query: str) -> list[Issue]:
        pages = PaginatedList(ListedIssue, self._requester, f"{self._repository}/issues", query)
        return [
            Issue(each.number, each.user.login if each.user else None, each.body or "", each.state == "open")
            for each in pages
        ]

    def open_issue(self, title: str, body: str) -> None:
        self._send("POST", "issues", {"title": title, "body": body})

    def edit_issue(self, number: int, body: str, *, is_open: bool) -> None:
        self._send("PATCH", f"issues/{number}", {"body": body, "state": "open" if is_open else "closed"})


class PullRequestApi(RepositoryApi):
    def __init__(self, inputs: Inputs, job: Job, number: int) -> None:
        super().__init__(inputs, job)
        self.number = number

    def has_moved_from(self, commit: str) -> bool:
        """Whether a later push is known. If GitHub will not say, the order of the runs still guards."""
        try:
            return bool(self._send("GET", f"pulls/{self.number}")["head"]["sha"] != commit)
        except GithubException as error:
            if _is_passing(error):
                raise
            return False

    def can_write(self, login: str) -> bool:
        try:
            reply = self._send("GET", f"collaborators/{quote(login, safe='')}/permission")
        except GithubException as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return False
        return reply["permission"] in ("admin", "write", "owner")

    def comments(self) -> list[Comment]:
        return self._list(f"issues/{self.number}/comments")

    def add_comment(self, body: str) -> str:
        """Returns the author."""
        return str(self._send("POST", f"issues/{self.number}/comments", {"body": body})["user"]["login"])

    def edit_comment(self, comment_id: int, body: str) -> None:
        self._send("PATCH", f"issues/comments/{comment_id}", {"body": body})

    def review_comments(self) -> list[Comment]:
        return self._list(f"pulls/{self.number}/comments")

    def add_review(self, commit: str, body: str, comments: Iterable[Json]) -> None:
        review = {"commit_id": commit, "event": "COMMENT", "body": body, "comments": list(comments)}
        self._send("POST", f"pulls/{self.number}/reviews", review)

    def set_status(self, commit: str, status: Json) -> None:
        self._send("POST", f"statuses/{commit}", status)

    def rerun_failed_jobs(self, run_id: int) -> None:
        self._send("POST", f"actions/runs/{run_id}/rerun-failed-jobs")

    def _list(self, path: str) -> list[Comment]:
        pages = PaginatedList(IssueComment, self._requester, f"{self._repository}/{path}", None)
        return [Comment(each.id, each.user.login if each.user else None, each.body or "") for each in pages]
