"""The checkout's files that git does not hold: generated prompts, .env, node_modules."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from stageblame.changes.git import Git
from stageblame.changes.paths import is_outside, lineage
from stageblame.errors import StageblameError


class Ignored:
    """Git-ignored files, and those outside the repository. Every revision sees the same ones."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._root = git.folder
        self._contents: dict[str, bytes | None] = {}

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

    def under(self, folder: str) -> Iterator[str]:
        """The files in a folder that is ignored as a whole, and those that are ignored singly in it."""
        if self.covers(folder):
            inside = (file.relative_to(self._root).as_posix() for file in (self._root / folder).rglob("*"))
        else:
            inside = (path for path in self.entries if folder in lineage(path))
        return (path for path in inside if not _is_bytecode(path) and (self._root / path).is_file())

    def link_into(self, folder: Path) -> None:
        for path in sorted(self.entries):
            _link(self._root / path, folder / path)


def read_file(file: Path) -> bytes | None:
    try:
        return file.read_bytes() if file.is_file() else None
    except OSError as error:
        raise StageblameError(f"Cannot read {file}: {error.strerror}. Check its permissions.") from error


def _is_bytecode(path: str) -> bool:
    """It was compiled from the checkout's code, which is not every revision's."""
    return "__pycache__" in path or path.endswith(".pyc")


def _link(original: Path, link: Path) -> None:
    """Make `original` reachable at `link`, around whatever the revision has there."""
    if link.is_symlink() or any(parent.is_file() for parent in link.parents):
        return
    if not link.exists():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(original)
    elif link.is_dir() and original.is_dir():
        for child in original.iterdir():
            if not _is_bytecode(child.name):
                _link(child, link / child.name)
