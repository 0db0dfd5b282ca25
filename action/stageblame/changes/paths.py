"""Paths from the repository's root, which is itself the empty path."""

import posixpath


def join(folder: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined


def relative(path: str, folder: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{folder}")


def lineage(path: str) -> list[str]:
    """The path and each folder above it, up to the root."""
    names = path.split("/") if path else []
    return ["/".join(names[:count]) for count in range(len(names), -1, -1)]


def is_outside(path: str) -> bool:
    return path == ".." or path.startswith(("/", "../"))
