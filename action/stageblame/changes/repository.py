"""A git repository and its revisions, read without disturbing the checkout."""

import os
import posixpath
import tempfile
import threading
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Self

from stageblame.changes.git import Git, blob_id
from stageblame.changes.ignored import Ignored, read_file
from stageblame.changes.paths import is_outside, join, lineage
from stageblame.changes.store import EXECUTABLE, FILE, LFS_POINTER, LINK, SUBMODULE, Entry, Store
from stageblame.errors import StageblameError
from stageblame.values import digest

MAX_LINKS = 40  # as many as Linux follows in one path


class Repository:
    def __init__(self, start: Path, git_env: Mapping[str, str] | None = None) -> None:
        existing = next(folder for folder in (start, *start.absolute().parents) if folder.is_dir())
        try:
            self.root = Path(Git(existing, git_env or {}).run("rev-parse", "--show-toplevel"))
        except StageblameError as error:
            raise StageblameError(f"stageblame needs a git checkout to work in. {error}") from error
        git = Git(self.root, git_env or {})
        self._scratch = tempfile.TemporaryDirectory(prefix="stageblame-", ignore_cleanup_errors=True)
        self.scratch = Path(self._scratch.name).resolve()
        self.ignored = Ignored(git)
        self.run_id = os.urandom(8).hex()
        self._store = Store(git, self.scratch)
        self.history = self._store.history
        self._revisions: dict[str | None, Revision] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._store.close()
        self._scratch.cleanup()

    def git(self, *args: str) -> str:
        """Run a command that only reads. `commit` is the way to fetch."""
        return self._store.git.run(*args)

    def commit(self, rev: str) -> str:
        """The commit's id. It is fetched if this clone lacks it."""
        return self.history.commit(rev)

    def merge_base(self, a: str, b: str) -> str:
        return self.history.merge_base(a, b)

    def revision(self, rev: str | None) -> "Revision":
        """A commit, or for None the working tree as it is now."""
        commit = None if rev is None else self.commit(rev)
        if commit not in self._revisions:
            entries = self._store.entries(commit)
            self._revisions[commit] = Revision(self, entries, commit or self._head_holding(entries))
        return self._revisions[commit]

    def untracked(self) -> list[str]:
        """The files that have been neither added nor ignored."""
        return self._store.git.records("ls-files", "--others", "--exclude-standard")

    def tracks(self, path: str) -> bool:
        return bool(self.git("ls-files", "--", f":(literal){path}"))

    def path_of(self, file: Path) -> str:
        """A path as the user gave it, from the repository's root."""
        folder = file.absolute().parent.resolve()
        if not folder.is_relative_to(self.root):
            raise StageblameError(f"{file} is outside the repository at {self.root}. Move it inside.")
        return (folder / file.name).relative_to(self.root).as_posix()

    def _head_holding(self, entries: Mapping[str, Entry]) -> str | None:
        head = self.history.find("HEAD")
        return head if head and self.revision(head).entries == entries else None


class Revision:
    """The files of a commit or of the working tree, perhaps with a patch."""

    def __init__(self, repository: Repository, entries: Mapping[str, Entry], commit: str | None) -> None:
        self.repository = repository
        self.entries = entries
        self.commit = commit
        self.checkout = repository.root
        self.files: Mapping[str, str] = _Files(self)
        self._folder: Path | None = None
        self._writing = threading.Lock()

    @cached_property
    def id(self) -> str:
        return digest(sorted((path, entry.mode, entry.blob) for path, entry in self.entries.items()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Revision) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)

    def read(self, path: str) -> bytes | None:
        real = self.real(path)
        if real not in self.entries or self.entries[real].mode == SUBMODULE:
            self._refuse_absent_submodule(real)
            return self.repository.ignored.read(real)
        content = self._content(real)
        if isinstance(content, Path):
            return read_file(content)
        if LFS_POINTER.match(content):
            raise StageblameError(
                f"{real} is a Git LFS pointer whose content has not been downloaded. "
                f"Run `git lfs fetch origin {self.commit or 'HEAD'}`."
            )
        return content

    def real(self, path: str) -> str:
        """Where a path leads once symbolic links are followed."""
        for _ in range(MAX_LINKS if self._links else 0):
            link = next((above for above in reversed(lineage(path)) if above in self._links), None)
            if link is None:
                break
            path = join(self._links[link], path[len(link) + 1 :])
        return path

    def under(self, folder: str) -> list[str]:
        """The files that git holds in a folder, at any depth."""
        return _under(self.paths, folder)

    @cached_property
    def paths(self) -> list[str]:
        """Every file in order, including those that a link to a folder leads to."""
        own = sorted(path for path in self.entries if self.real(path) in self.entries)
        reached = [
            join(link, path[len(target) :].lstrip("/"))
            for link in self._links
            for target in [self.real(link)]
            for path in _under(own, target)
        ]
        return sorted(own + reached)

    @cached_property
    def absent_submodules(self) -> list[str]:
        return [path for path, entry in self.entries.items() if entry.mode == SUBMODULE]

    def patched(self, files: Mapping[str, bytes]) -> "Revision":
        entries = dict(self.entries)
        for path, data in files.items():
            real = self.real(path)
            entries[real] = Entry(entries[real].mode if real in entries else FILE, blob_id(data), data)
        return Revision(self.repository, entries, None)

    def supplemented(self, donor: "Revision", paths: Iterable[str]) -> "Revision":
        """Still the same commit, with the donor's files at those of `paths` that it lacks."""
        lent = {path: donor.entries[path] for path in paths if path in donor.entries}
        return Revision(self.repository, {**lent, **self.entries}, self.commit)

    def folder(self) -> Path:
        """The files written out, once, with the checkout's ignored ones."""
        with self._writing:
            if self._folder is None:
                try:
                    self._folder = self._write(Path(tempfile.mkdtemp(dir=self.repository.scratch)))
                except OSError as error:
                    fix = "Free some space, or set TMPDIR"
                    raise StageblameError(f"Cannot write a revision's files: {error}. {fix}.") from error
            return self._folder

    def _write(self, folder: Path) -> Path:
        for parent in {posixpath.dirname(path) for path in self.entries}:
            (folder / parent).mkdir(parents=True, exist_ok=True)
        for path, entry in self.entries.items():
            file = folder / path
            if entry.mode == SUBMODULE:
                file.mkdir()
            elif entry.mode == LINK:
                target = self._links[path]
                file.symlink_to((self.checkout if is_outside(target) else folder) / target)
            elif isinstance(content := self._content(path), Path):
                file.symlink_to(content)
            else:
                file.write_bytes(content)
                if entry.mode == EXECUTABLE:
                    file.chmod(0o755)
        self.repository.ignored.put_into(folder)
        return folder

    def _content(self, path: str) -> bytes | Path:
        """A file's bytes, or for one in LFS, where they are."""
        _, blob, source = self.entries[path]
        if isinstance(source, bytes):
            return source
        data = source.read(blob, path)
        pointer = LFS_POINTER.match(data)
        return (pointer and source.large_file(pointer[1].decode(), self.checkout / path)) or data

    @cached_property
    def _links(self) -> dict[str, str]:
        targets = {
            path: join(posixpath.dirname(path), os.fsdecode(entry.source.read(entry.blob, path)))
            for path, entry in self.entries.items()
            if entry.mode == LINK and isinstance(entry.source, Store)
        }
        return {path: target.removeprefix(f"{self.checkout}/") for path, target in targets.items()}

    def _refuse_absent_submodule(self, path: str) -> None:
        for submodule in self.absent_submodules:
            if path.startswith(f"{submodule}/"):
                raise StageblameError(
                    f"{path} is in the submodule {submodule}, which is not checked out. "
                    "Run `git submodule update --init --recursive`."
                )


class _Files(Mapping[str, str]):
    """Path to blob id. Ignored files are found by name but not listed: logs and caches are among them."""

    def __init__(self, revision: Revision) -> None:
        self._revision = revision

    def __getitem__(self, path: str) -> str:
        real = self._revision.real(path)
        if entry := self._revision.entries.get(real):
            return entry.blob
        if fingerprint := self._revision.repository.ignored.fingerprint(real):
            return fingerprint
        raise KeyError(path)

    def __iter__(self) -> Iterator[str]:
        return iter(self._revision.paths)

    def __len__(self) -> int:
        return len(self._revision.paths)


def _under(paths: list[str], folder: str) -> list[str]:
    if not folder:
        return paths
    return paths[bisect_left(paths, f"{folder}/") : bisect_left(paths, f"{folder}0")]  # "0" follows "/"
