"""Which two commits to compare, starting from a checkout that is one commit deep."""

import os
from base64 import b64encode

from stageblame.changes.repository import Repository
from stageblame_bot.events import Branch, Measured, MergeGroup, PullRequest
from stageblame_bot.settings import Inputs, Job


def commits(repository: Repository, event: Measured, job: Job) -> tuple[str | None, str]:
    """The base and the head. They come from the event, so a checkout of the wrong ref cannot pass."""
    commit = job.sha or repository.commit("HEAD")
    match event:
        case PullRequest():
            return _pull_request(repository, event, commit)
        case MergeGroup():
            return event.base, event.head
        case Branch():
            return repository.merge_base(f"refs/heads/{event.default_branch}", commit), commit
    return None, commit


def _pull_request(repository: Repository, pull: PullRequest, commit: str) -> tuple[str, str]:
    parents = _parents(repository, commit)
    if parents[1:] != [pull.head]:
        return repository.merge_base(pull.base, pull.head), pull.head
    # The event's own base can be older, and would blame this pull request for other people's merges.
    base = parents[0]
    if repository.commit("HEAD") == pull.head:
        return repository.merge_base(base, pull.head), pull.head
    return base, commit


def _parents(repository: Repository, commit: str) -> list[str]:
    """`COMMIT^1` fails at the edge of a shallow clone, but the commit itself still names its parents."""
    header = repository.git("cat-file", "commit", repository.commit(commit)).partition("\n\n")[0]
    return [line.removeprefix("parent ") for line in header.split("\n") if line.startswith("parent ")]


def git_credentials(inputs: Inputs, job: Job) -> dict[str, str]:
    """Variables for our own git commands alone, so that nothing is stored and no worker inherits them."""
    header = f"http.{job.server_url}/.extraheader"
    with Repository(inputs.config.parent) as repository:
        stored = header in repository.git("config", "--list", "--name-only").split()
    if stored or not inputs.github_token:  # GitHub refuses a request with two sets
        return {}
    credentials = b64encode(f"x-access-token:{inputs.github_token}".encode()).decode()
    index = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    return {
        "GIT_CONFIG_COUNT": str(index + 1),
        f"GIT_CONFIG_KEY_{index}": header,
        f"GIT_CONFIG_VALUE_{index}": f"AUTHORIZATION: basic {credentials}",
    }
