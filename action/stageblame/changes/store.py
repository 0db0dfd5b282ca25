"""The files that git holds: in commits, in submodules, in LFS, and in a snapshot of the working tree."""

import hashlib
import re
import shutil
import tempfile
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from stageblame.changes.git import BlobReader, Git
from stageblame.changes.history import History
from stageblame.errors import StageblameError

FILE, EXECUTABLE, LINK, SUBMODULE = "100644", "100755", "120000", "160000"
LFS_POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\s.*?oid sha256:([0-9a-f]{64})", re.DOTALL
)


class Entry(NamedTuple):
    mode: str
    blob: str
    source: "Store | bytes"


class Store:
    """One repository's objects. New ones go to the scratch folder, so .git is only read."""

    def __init__(self, git: Git, scratch: Path) -> None:
        self.history = History(git)
        self._plain = git
        self._scratch = Path(tempfile.mkdtemp(dir=scratch))
        (self._scratch / "info").mkdir()
        (self._scratch / "info/alternates").write_bytes(bytes(git.path("objects")) + b"\n")
        self.git = git.with_env(GIT_OBJECT_DIRECTORY=str(self._scratch))
        self._blobs = BlobReader(self.git)
        self._submodules: dict[str, Store] = {}

    def entries(self, commit: str | None) -> dict[str, Entry]:
        """Every file of a commit, or of the working tree. A submodule that cannot be read is one entry."""
        entries = {}
        for record in self.git.records("ls-tree", "-r", commit or self._snapshot()):
            facts, path = record.split("\t", 1)
            mode, _, blob = facts.split()
            if mode == SUBMODULE and (submodule := self._submodule(path)):
                inner = submodule.entries(commit and submodule.history.commit(blob))
                entries.update({f"{path}/{name}": entry for name, entry in inner.items()})
            else:
                entries[path] = Entry(mode, blob, self)
        return entries

    def read(self, blob: str, path: str) -> bytes:
        data = self._blobs.read(blob)
        if data is None:
            raise StageblameError(f"git cannot read {path} (object {blob}). Run `git fsck`, or clone again.")
        return data

    def large_file(self, oid: str, checked_out: Path) -> Path | None:
        """Where the content behind an LFS pointer is, if it has been downloaded."""
        kept = self._lfs_objects / oid[:2] / oid[2:4] / oid
        if kept.is_file():
            return kept
        if checked_out.is_file():
            with checked_out.open("rb") as file:
                return checked_out if hashlib.file_digest(file, "sha256").hexdigest() == oid else None
        return None

    def close(self) -> None:
        self._blobs.close()
        for submodule in self._submodules.values():
            submodule.close()

    @cached_property
    def _lfs_objects(self) -> Path:
        return self._plain.path("objects").parent / "lfs/objects"

    def _snapshot(self) -> str:
        """The tree that committing everything would give, so line endings and filters are git's own."""
        index, copy = self._plain.path("index"), self._scratch / "index"
        if index.exists():
            shutil.copy2(index, copy)  # with its time, by which git knows the files to hash again
        git = self.git.with_env(GIT_INDEX_FILE=str(copy))
        git.run("add", "--all", "--sparse", "--", ".", ":(exclude,glob)**/__pycache__/**")
        return git.run("write-tree", "--missing-ok")  # or a partial clone would download every blob

    def _submodule(self, path: str) -> "Store | None":
        folder = self._plain.folder / path
        if path not in self._submodules and (folder / ".git").exists():
            self._submodules[path] = Store(Git(folder, self._plain.env), self._scratch.parent)
        return self._submodules.get(path)
