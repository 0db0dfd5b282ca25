"""What an event asks of us."""

import json
import re
from dataclasses import dataclass
from typing import TypeAlias

from stageblame.errors import StageblameError
from stageblame.values import Json
from stageblame_bot.settings import Job


@dataclass(frozen=True)
class PullRequest:
    number: int
    head: str
    base: str
    """The base branch's tip when GitHub last looked, which can be older than the test merge's parent."""
    from_fork: bool


@dataclass(frozen=True)
class MergeGroup:
    number: int | None
    head: str
    base: str


@dataclass(frozen=True)
class Branch:
    """A branch with no pull request in the event, to compare with the default branch."""

    default_branch: str


@dataclass(frozen=True)
class Baseline:
    """A commit to score alone, for the cache."""


@dataclass(frozen=True)
class NewComment:
    number: int
    id: int
    author: str
    body: str


@dataclass(frozen=True)
class Nothing:
    why: str


Measured: TypeAlias = PullRequest | MergeGroup | Branch | Baseline
Event: TypeAlias = Measured | NewComment | Nothing


def read_event(job: Job) -> Event:
    try:
        return _event(json.loads(job.event_path.read_bytes()), job)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise StageblameError(
            f"{job.event_path} does not hold a `{job.event_name}` event ({type(error).__name__}: {error}). "
            "Set GITHUB_EVENT_PATH to the payload that GitHub sent."
        ) from error


def _event(payload: Json, job: Job) -> Event:
    match job.event_name:
        case "pull_request":
            return _pull_request(payload["pull_request"], job.repository)
        case "merge_group":
            return _merge_group(payload["merge_group"])
        case "push" | "workflow_dispatch":
            return _commit(payload, job.ref or payload["ref"])
        case "schedule":
            return Baseline()
        case "issue_comment":
            return _comment(payload)
        case "pull_request_target" | "workflow_run":
            raise StageblameError(
                f"stageblame runs a pull request's code, and a `{job.event_name}` job would hand your "
                "secrets to any fork. Trigger the workflow on `pull_request`."
            )
    raise StageblameError(
        f"stageblame has nothing to check on a `{job.event_name}` event. Trigger the workflow on "
        "`pull_request`, `merge_group`, `push`, `schedule`, `workflow_dispatch` or `issue_comment`."
    )


def _pull_request(pull: Json, repository: str) -> PullRequest:
    source = pull["head"].get("repo") or {}  # null once a fork is deleted
    return PullRequest(
        number=pull["number"],
        head=pull["head"]["sha"],
        base=pull["base"]["sha"],
        from_fork=source.get("full_name") != repository,
    )


def _merge_group(group: Json) -> MergeGroup:
    # The queue's branch name is the only place where the event names its pull request.
    queued = re.search(r"/pr-(\d+)-[0-9a-f]+$", group["head_ref"])
    return MergeGroup(int(queued[1]) if queued else None, group["head_sha"], group["base_sha"])


def _commit(payload: Json, ref: str) -> Event:
    if payload.get("deleted"):
        return Nothing("The push deleted a branch or a tag.")
    default = payload.get("repository", {}).get("default_branch", "main")
    # Another branch's job can stand as its pull request's check, so it judges the whole branch.
    if ref.startswith("refs/heads/") and ref != f"refs/heads/{default}":
        return Branch(default)
    return Baseline()


def _comment(payload: Json) -> Event:
    if payload["action"] != "created" or not payload["issue"].get("pull_request"):
        return Nothing("This is not a new comment on a pull request.")
    comment = payload["comment"]
    return NewComment(payload["issue"]["number"], comment["id"], comment["user"]["login"], comment["body"])
