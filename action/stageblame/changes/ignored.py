"""The checkout's files that git does not hold: generated prompts, .env, node_modules."""

import os
import shutil
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from stageblame.changes.git import Git, blob_id
from stageblame.changes.paths import is_outside, lineage
from stageblame.errors import StageblameError
from stageblame.reading import MEBIBYTE

SMALL_BYTES = 16 * MEBIBYTE
COPIED_BYTES = 128 * MEBIBYTE
COPIED_COUNT = 5000
_TOOLS_OWN = ("pyvenv.cfg", "CACHEDIR.TAG")
"""Files that mark a folder as a tool's, which a stage has no reason to write to."""


class Ignored:
    """Git-ignored files, and those outside the repository. Every revision sees the same ones."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._root = git.folder
        self._contents: dict[str, bytes | None] = {}
        self._fingerprints: dict[str, str] = {}

    @cached_property
    def entries(self) -> frozenset[str]:
        """The ignored files and folders, without what is inside the folders."""
        listed = self._git.records("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
        return frozenset(path.rstrip("/") for path in listed if not _is_bytecode(path))

    def covers(self, path: str) -> bool:
        return is_outside(path) or not self.entries.isdisjoint(lineage(path))

    def read(self, path: str) -> bytes | None:
        """Each file is read once, so both sides agree even if it is being written."""
        if path not in self._contents:
            self._contents[path] = read_file(self._root / path) if self.covers(path) else None
        return self._contents[path]

    def fingerprint(self, path: str) -> str | None:
        """By content, or for a file too large to read on every run, by size and time."""
        if path not in self._fingerprints and self.covers(path) and _is_file(self._root / path):
            facts = (self._root / path).stat()
            content = self.read(path) if facts.st_size <= SMALL_BYTES else None
            self._fingerprints[path] = (
                f"{facts.st_size}-{facts.st_mtime_ns}" if content is None else blob_id(content)
            )
        return self._fingerprints.get(path)

    def under(self, folder: str) -> Iterator[str]:
        """The files in a folder that is ignored as a whole, and those that are ignored singly in it."""
        if self.covers(folder):
            inside = (file.relative_to(self._root).as_posix() for file in (self._root / folder).rglob("*"))
        else:
            inside = (path for path in self.entries if folder in lineage(path))
        return (path for path in inside if not _is_bytecode(path) and (self._root / path).is_file())

    def put_into(self, folder: Path) -> None:
        """Most are copied, so that code which writes to them leaves the checkout alone."""
        for path in sorted(self.entries):
            if self.entries.isdisjoint(lineage(path)[1:]):
                _put(self._root / path, folder / path, copy=_is_worth_copying(self._root / path))


def read_file(file: Path) -> bytes | None:
    try:
        return file.read_bytes() if _is_file(file) else None
    except OSError as error:
        raise StageblameError(f"Cannot read {file}: {error.strerror}. Check its permissions.") from error


def _is_bytecode(path: str) -> bool:
    """It was compiled from the checkout's code, which is not every revision's."""
    return "__pycache__" in path or path.endswith(".pyc")


def _is_file(file: Path) -> bool:
    """Any string in the user's code may be tried as a path, however long it is."""
    try:
        return file.is_file()
    except OSError:
        return False


def _is_worth_copying(original: Path) -> bool:
    if original.name == "node_modules" or any(_is_file(original / mark) for mark in _TOOLS_OWN):
        return False
    inside = list(islice(chain([original], original.rglob("*")), COPIED_COUNT + 1))
    readable = len(inside) <= COPIED_COUNT and all(os.access(path, os.R_OK) for path in inside)
    return readable and sum(path.lstat().st_size for path in inside) <= COPIED_BYTES


def _put(original: Path, place: Path, *, copy: bool) -> None:
    """Make `original` reachable at `place`, around whatever the revision has there."""
    if place.is_symlink() or any(path.is_file() for path in (place, *place.parents)):
        return
    place.parent.mkdir(parents=True, exist_ok=True)
    copy = copy and not original.is_symlink()
    if original.is_dir() and (copy or place.is_dir()):
        place.mkdir(exist_ok=True)
        for child in original.iterdir():
            if not _is_bytecode(child.name):
                _put(child, place / child.name, copy=copy)
    elif place.exists():
        return
    elif copy and original.is_file():
        shutil.copy(original, place)
    else:
        place.symlink_to(original)
