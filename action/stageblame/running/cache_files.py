"""The files in a cache folder.

A process that has the folder to itself merges them into one, under a name that was never used
before. So folders that grew apart from one copy can be copied together, and no file hides another.
"""

import fcntl
import os
import secrets
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeAlias

FORMAT = 1
_PATTERN = "answers-*.sqlite3"
_TABLES = f"""
PRAGMA auto_vacuum = FULL;
BEGIN;
CREATE TABLE answers (
    key TEXT NOT NULL, files TEXT NOT NULL, created REAL NOT NULL, source TEXT, version TEXT,
    checksum INTEGER NOT NULL, value BLOB NOT NULL, UNIQUE (key, files)
);
CREATE TABLE opened (stage TEXT, path TEXT, PRIMARY KEY (stage, path)) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
COMMIT;
"""

ERRORS = (sqlite3.Error, UnicodeDecodeError)
"""SQLite quotes damaged bytes in its messages, which Python then fails to decode."""

Warn: TypeAlias = Callable[[str], None]


def open_shared(folder: Path, lock: int, warn: Warn) -> sqlite3.Connection:
    """Open the folder's database. `lock` is the folder's descriptor, to be held until it is closed."""
    if _lock_alone(lock):
        _consolidate(folder, warn)
    fcntl.flock(lock, fcntl.LOCK_SH)
    home, *others = _usable(folder, warn) or [_create(folder)]
    database = _connect(home)
    for path in others:
        _absorb(database, path.as_uri(), warn)
    return database


def open_private(folder: Path, warn: Warn) -> sqlite3.Connection:
    """A database in memory, with whatever can be read from a folder that cannot be written."""
    database = sqlite3.connect("file::memory:", uri=True, isolation_level=None)
    database.text_factory = _lenient_text
    database.executescript(_TABLES)
    with suppress(OSError):
        for path in _files(folder):
            # SQLite needs to write beside a file to read its log, unless told that there is none.
            mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
            with suppress(*ERRORS):
                _absorb(database, f"{path.as_uri()}?{mode}", warn)
    return database


def is_damage(error: Exception) -> bool:
    """Tell a broken file from a passing or outside cause, such as a lock or a full disk."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return isinstance(error, UnicodeDecodeError) or code in (
        sqlite3.SQLITE_CORRUPT,
        sqlite3.SQLITE_NOTADB,
        sqlite3.SQLITE_ERROR,
    )


def discard_damaged(folder: Path) -> None:
    """Read every file through, which is too slow to do before damage has shown."""
    for path in _files(folder):
        try:
            with closing(sqlite3.connect(path)) as database:
                damaged = database.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok"
        except ERRORS as error:
            damaged = is_damage(error)
        if damaged:
            with suppress(OSError):
                _discard(path)


def _discard(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def _consolidate(folder: Path, warn: Warn) -> None:
    if all(path.match(f"{_PATTERN}*") for path in folder.iterdir()):
        # Inside a checkout, the cache would otherwise count as an edit.
        (folder / ".gitignore").write_text("*\n")
    home, *others = _usable(folder, warn) or [_create(folder)]
    with closing(_connect(home)) as database:
        for path in others:
            _absorb(database, path.as_uri(), warn)
            _discard(path)
    # A log that outlives the last connection belongs to a reader that does not take our lock.
    if not Path(f"{home}-wal").exists():
        home.rename(_new_name(folder))


def _files(folder: Path) -> list[Path]:
    """Largest first. Downloaded artifacts land in a sub-folder each, unless told otherwise."""
    below = [path for path in folder.glob(f"*/{_PATTERN}") if _is_idle(path.parent)]
    return sorted([*folder.glob(_PATTERN), *below], key=lambda path: path.stat().st_size, reverse=True)


def _is_idle(folder: Path) -> bool:
    lock = os.open(folder, os.O_RDONLY)
    try:
        return _lock_alone(lock)
    finally:
        os.close(lock)


def _lock_alone(lock: int) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _usable(folder: Path, warn: Warn) -> list[Path]:
    return [path for path in _files(folder) if _is_usable(path, warn)]


def _is_usable(path: Path, warn: Warn) -> bool:
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database:
            found: int = database.execute("PRAGMA user_version").fetchone()[0]
            if found > FORMAT:
                warn(f"{path.name} was written by a newer stageblame, and is left unread. Upgrade to use it")
                return False
            database.execute("SELECT 1 FROM answers, opened LIMIT 1")
    except ERRORS as error:
        if not is_damage(error):
            raise
        warn(f"{path.name} is corrupt ({error}) and was removed. Its calls will be made again")
        _discard(path)
        return False
    return True


def _absorb(database: sqlite3.Connection, uri: str, warn: Warn) -> None:
    """Of two answers to one call the newer wins, since it may have replaced the other on purpose."""
    try:
        database.execute("ATTACH ? AS other", (uri,))
        try:
            if database.execute("PRAGMA other.user_version").fetchone()[0] == FORMAT:
                database.execute("INSERT OR IGNORE INTO opened SELECT * FROM other.opened")
                database.execute(
                    "REPLACE INTO answers SELECT * FROM other.answers AS theirs WHERE NOT EXISTS ("
                    " SELECT 1 FROM main.answers"
                    " WHERE key = theirs.key AND files = theirs.files AND created >= theirs.created)"
                )
        finally:
            database.execute("DETACH other")
    except ERRORS as error:
        if not is_damage(error):
            raise
        warn(f"a file could not be merged, as it is corrupt ({error}). Its calls will be made again")


def _create(folder: Path) -> Path:
    path = _new_name(folder)
    unfinished = path.with_suffix(".new")
    try:
        with closing(sqlite3.connect(unfinished, isolation_level=None)) as database:
            database.executescript(f"PRAGMA synchronous = OFF; {_TABLES} PRAGMA journal_mode = WAL;")
        return unfinished.rename(path)
    finally:
        _discard(unfinished)


def _connect(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path.as_uri(), uri=True, timeout=60, isolation_level=None)
    database.text_factory = _lenient_text
    # With a write-ahead log, each write then survives a kill without waiting for the disk.
    database.execute("PRAGMA synchronous = NORMAL")
    return database


def _lenient_text(data: bytes) -> str:
    """Damaged text is for the checksum to find."""
    return data.decode(errors="replace")


def _new_name(folder: Path) -> Path:
    return folder / _PATTERN.replace("*", secrets.token_hex(8))
