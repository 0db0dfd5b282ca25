"""Running git."""

import hashlib
import os
import subprocess
import threading
from collections.abc import Mapping
from pathlib import Path

from stageblame.errors import StageblameError

SETTINGS = (
    "safe.directory=*",  # a container runs as root in a checkout that the runner's user owns
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "core.safecrlf=false",
    "core.splitIndex=false",  # a split index is partly written into .git
)


class Git:
    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        self.folder = folder
        self.env = env

    def with_env(self, **env: str) -> "Git":
        return Git(self.folder, {**self.env, **env})

    def run(self, *args: str) -> str:
        """What the command prints. Any failure is an error."""
        return self._finish(args, accepted=(0,))[1]

    def ask(self, *args: str) -> str | None:
        """For commands that answer "there is none" with status 1."""
        status, output = self._finish(args, accepted=(0, 1))
        return None if status else output

    def records(self, command: str, *args: str) -> list[str]:
        return self.run(command, "-z", *args).split("\0")[:-1]

    def path(self, name: str) -> Path:
        """Where git keeps one of its own files."""
        return self.folder / self.run("rev-parse", "--git-path", name)

    def start(self, *args: str) -> subprocess.Popen[bytes]:
        try:
            return subprocess.Popen(
                ["git", *(word for setting in SETTINGS for word in ("-c", setting)), *args],
                cwd=self.folder,
                env={**os.environ, "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", **self.env},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            fix = "Install it, or add it to PATH"
            raise StageblameError(f"Cannot run git: {error.strerror}. {fix}.") from error

    def _finish(self, args: tuple[str, ...], accepted: tuple[int, ...]) -> tuple[int, str]:
        with self.start(*args) as process:
            output, complaint = process.communicate()
        if process.returncode not in accepted:
            cause = os.fsdecode(complaint).strip() or f"status {process.returncode} for {args[-1]}"
            raise StageblameError(f"`git {args[0]}` failed in {self.folder}: {cause}")
        return process.returncode, os.fsdecode(output).removesuffix("\n")


def blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


class BlobReader:
    """Reads any number of blobs through one git process, started on first use."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def read(self, blob: str) -> bytes | None:
        """None when git does not have the blob, or dies."""
        with self._lock:
            process = self._process = self._process or self._git.start("cat-file", "--batch")
            assert process.stdin
            assert process.stdout
            try:
                os.write(process.stdin.fileno(), f"{blob}\n".encode())
            except BrokenPipeError:
                return None
            match process.stdout.readline().split():
                case [_, b"blob", size]:
                    data = process.stdout.read(int(size) + 1)
                    return data[:-1] if len(data) > int(size) else None
                case _:
                    return None

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
