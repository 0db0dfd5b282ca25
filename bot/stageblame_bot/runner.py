"""Talking to the Actions runner: the log, annotations, outputs and the job summary."""

import os
import secrets
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from stageblame.redaction import declare_secret
from stageblame.report.text import visible
from stageblame.running.workers.environment import WITHHELD
from stageblame_bot.settings import Job


@dataclass(frozen=True)
class Annotation:
    level: Literal["error", "warning", "notice"]
    message: str
    file: str | None = None
    lines: tuple[int, int] | None = None

    def command(self) -> str:
        line, end = self.lines or (None, None)
        place = {"title": "stageblame", "file": self.file, "line": line, "endLine": end}
        properties = ",".join(f"{key}={_escape(str(value), ':,')}" for key, value in place.items() if value)
        return f"::{self.level} {properties}::{_escape(visible(self.message))}"


@contextmanager
def guarded_log() -> Iterator[list[Annotation]]:
    """Stop the runner from obeying the log, then issue the annotations gathered meanwhile.

    The runner reads `##[command]` anywhere in a line, from us or from any child process. It also
    reads stdout and stderr in no fixed order, so both go down one pipe while the guard is up.
    """
    annotations: list[Annotation] = []
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    stderr = os.dup(2)
    os.dup2(1, 2)
    try:
        yield annotations
    finally:
        sys.stderr.flush()
        print(f"\n::{token}::", *(note.command() for note in annotations), sep="\n", flush=True)
        os.dup2(stderr, 2)
        os.close(stderr)


def add_to_summary(job: Job, markdown: str) -> None:
    _append(job.step_summary, f"{markdown}\n\n")


def set_outputs(job: Job, outputs: Mapping[str, str]) -> None:
    end = secrets.token_hex(16)
    _append(job.output, "".join(f"{name}<<{end}\n{value}\n{end}\n" for name, value in outputs.items()))


def withhold_from_children(token: str) -> None:
    """Keep the token, under any name, from workers and installs. This prevents accidents, not attacks."""
    declare_secret(token)
    for name, value in list(os.environ.items()):
        if WITHHELD.fullmatch(name) or (token and value.strip() == token):
            del os.environ[name]


def _append(path: Path | None, text: str) -> None:
    """A full disk must not keep the verdict from the comment and the exit code."""
    if path:
        try:
            with path.open("a", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            print(f"Could not write to {path}: {error.strerror}.")


def _escape(text: str, also: str = "") -> str:
    return text.translate({ord(character): f"%{ord(character):02X}" for character in f"%\r\n{also}"})
