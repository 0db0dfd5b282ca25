"""What a caller may choose about a job."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from stageblame.changes.repository import Repository, Revision


@dataclass(frozen=True)
class Options:
    config: Path = Path("stageblame.toml")
    base: str | None = None
    """None for the merge base with the default branch."""
    head: str | None = None
    """None for the working tree."""
    cache: Path | None = None
    concurrency: int = 64
    max_calls: int | None = None
    frozen_only: bool = False
    ledger: Path | None = None
    """Where to write what each stage received and emitted."""
    shard: tuple[int, int] | None = None
    """This job's number, from 1, and the number of jobs."""
    interpreter: Callable[[Revision], str] | None = None
    """The Python that runs a revision's code."""
    git_env: Mapping[str, str] | None = field(default=None, repr=False)

    def repository(self) -> Repository:
        return Repository(self.config.absolute().parent, self.git_env)


def parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ValueError("write it as I/N with I from 1 to N, such as 2/3")
    return int(match[1]), int(match[2])
