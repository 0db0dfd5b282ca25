"""Answers that were paid for, in SQLite. Trouble with the cache costs calls, never a verdict."""

import json
import os
import sys
import time
import zlib
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from stageblame.running import cache_files
from stageblame.values import Json

LIFETIME = 7 * 24 * 3600
SIZE_LIMIT = 512 * 2**20


class Entry(NamedTuple):
    key: str
    value: Json
    files: str = ""
    """Names the repository files that the answer was made from. A key has one entry for each."""
    source: str | None = None
    """The endpoint and model that were asked."""
    version: str | None = None
    """The model that the provider says has answered."""
    created: float = 0


class Cache:
    def __init__(self, folder: Path | None, size_limit: int = SIZE_LIMIT) -> None:
        self.folder = (folder or _user_folder()).absolute()
        self.started = time.time()
        self.problems: list[str] = []
        self._size_limit = size_limit
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock = os.open(self.folder, os.O_RDONLY)
            self._resources.callback(os.close, lock)
            self._database = cache_files.open_shared(self.folder, lock, self._warn)
        except (OSError, *cache_files.ERRORS) as error:
            self._go_on_in_memory(error)
        return self

    def __exit__(self, *_: object) -> None:
        with self._resources:
            if self._database.total_changes:
                with suppress(*cache_files.ERRORS):
                    self._prune()
            self._database.close()

    def get(self, key: str) -> list[Entry]:
        """The live entries under a key, oldest first."""
        rows = self._execute(
            "SELECT files, source, version, created, checksum, CAST(value AS BLOB) FROM answers"
            " WHERE key = ? AND created > ?",
            (key, self.started - LIFETIME),
        )
        entries = []
        for files, source, version, created, checksum, value in rows:
            if checksum == _checksum(key, files, value or b""):
                entries.append(Entry(key, json.loads(value.decode()), files, source, version, created))
            else:
                self._warn("some answers are corrupt. Their calls will be made again")
                self.drop([(key, files)])
        return sorted(entries, key=lambda entry: entry.created)

    def add(self, entry: Entry) -> bool:
        """False if another process was first. Its answer stands, so that all see the same one."""
        return self._write(entry, unless_after=self.started - LIFETIME)

    def drop(self, entries: Iterable[tuple[str, str]]) -> None:
        for key_and_files in entries:
            self._execute("DELETE FROM answers WHERE key = ? AND files = ?", key_and_files)

    def note(self, key: str, value: Json) -> None:
        """Keep a small fact, which expires as an answer does."""
        self._write(Entry(f"note {key}", value), unless_after=float("inf"))

    def recall(self, key: str) -> Json | None:
        return next((entry.value for entry in self.get(f"note {key}")), None)

    def versions(self, source: str) -> dict[str, tuple[float, float]]:
        """When each version of a model first and last answered."""
        rows = self._execute(
            "SELECT version, min(created), max(created) FROM answers"
            " WHERE source = ? AND version IS NOT NULL GROUP BY version",
            (source,),
        )
        return {version: (first, last) for version, first, last in rows}

    def drop_version(self, source: str, version: str) -> None:
        self._execute("DELETE FROM answers WHERE source = ? AND version = ?", (source, version))

    def opened(self) -> Mapping[str, frozenset[str]]:
        """The repository files that each stage was ever seen to open, by `Code.opener`."""
        rows = self._execute("SELECT stage, json_group_array(path) FROM opened GROUP BY stage", ())
        return {stage: frozenset(json.loads(paths)) for stage, paths in rows}

    def add_opened(self, stage: str, paths: Iterable[str]) -> None:
        self._execute(
            "INSERT OR IGNORE INTO opened SELECT ?, value FROM json_each(?)", (stage, json.dumps([*paths]))
        )

    def _write(self, entry: Entry, unless_after: float) -> bool:
        key, value, files, source, version, _ = entry
        data = json.dumps(value).encode()
        written = self._execute(
            "REPLACE INTO answers SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7"
            " WHERE NOT EXISTS (SELECT 1 FROM answers WHERE key = ?1 AND files = ?2 AND created > ?8)"
            " RETURNING 1",
            (key, files, time.time(), source, version, _checksum(key, files, data), data, unless_after),
        )
        return bool(written)

    def _execute(self, statement: str, values: tuple[object, ...]) -> list[Any]:
        try:
            return self._database.execute(statement, values).fetchall()
        except cache_files.ERRORS as error:
            self._database.close()
            self._go_on_in_memory(error)
            return self._database.execute(statement, values).fetchall()

    def _go_on_in_memory(self, error: Exception) -> None:
        if cache_files.is_damage(error):
            self._warn(f"it is corrupt ({error}). The next run starts it afresh")
            cache_files.discard_damaged(self.folder)
        else:
            self._warn(
                f"it cannot be written ({error}), so this run's new answers will not be kept."
                " If it is read-only or its disk is full, give --cache another folder"
            )
        self._database = cache_files.open_private(self.folder, self._warn)

    def _prune(self) -> None:
        self._database.execute("DELETE FROM answers WHERE created <= ?", (self.started - LIFETIME,))
        size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        oldest_tenth = (
            "DELETE FROM answers WHERE rowid IN"
            " (SELECT rowid FROM answers ORDER BY created LIMIT (SELECT count(*) / 10 + 1 FROM answers))"
        )
        while self._database.execute(size).fetchone()[0] > self._size_limit:
            if not self._database.execute(oldest_tenth).rowcount:
                break

    def _warn(self, problem: str) -> None:
        if problem not in self.problems:
            self.problems.append(problem)
            print(f"warning: The cache in {self.folder}: {problem}.", file=sys.stderr)


def _checksum(key: str, files: str, value: bytes) -> int:
    """SQLite notices damage to its own structure, but not to the bytes that it stores."""
    return zlib.crc32(value, zlib.crc32(f"{key}{files}".encode()))


def _user_folder() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("stageblame")
