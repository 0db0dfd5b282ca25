"""Tie the answers of users' code to the repository files that it opened.

A snapshot lists the files that some code had opened when it answered, with their blob ids. It
is stored as an addition to the one before, since a stage may open another file for every case.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from stageblame.values import digest

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from stageblame.running.cache import Cache


class OpenedFiles:
    """The snapshots of one piece of code, as seen from one revision. `""` is the empty snapshot."""

    def __init__(self, cache: Cache, blobs: Mapping[str, str], opener: str | None) -> None:
        """With `opener`, the files are also listed under that name, to find what a change touches."""
        self._cache = cache
        self._blobs = blobs
        self._opener = opener
        self._paths: frozenset[str] = frozenset()
        self._latest = ""
        self._holds = {"": True}

    def snapshot(self, paths: frozenset[str]) -> str:
        if new := paths - self._paths:
            addition = (self._latest, {path: self._blobs.get(path) for path in sorted(new)})
            self._paths |= new
            self._latest = digest(addition)
            self._holds[self._latest] = True
            self._cache.note(self._latest, addition)
            self._list(new)
        return self._latest

    def hold(self, snapshot: str) -> bool:
        """Whether every file in the snapshot is the same in this revision."""
        trail = []
        while snapshot not in self._holds:
            trail.append(snapshot)
            addition = self._cache.recall(snapshot)
            if addition and all(self._blobs.get(path) == blob for path, blob in addition[1].items()):
                self._list(addition[1])
                snapshot = addition[0]
            else:
                self._holds[snapshot] = False
        self._holds.update(dict.fromkeys(trail, self._holds[snapshot]))
        return self._holds[snapshot]

    def _list(self, paths: Iterable[str]) -> None:
        if self._opener:
            self._cache.add_opened(self._opener, paths)
