"""Describe an exception to stageblame, which decides whose fault it was."""

from __future__ import annotations

import contextlib
import traceback
import urllib.error
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MAX_TEXT = 2000
SIGNS_OF_A_REQUEST = ("url", "request_info", "provider", "model_name")


def describe(error: BaseException, root: Path) -> dict[str, Any]:
    frames = [
        (Path(frame.f_code.co_filename), line) for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((Path(error.filename), error.lineno or 1))
    places = [
        f"{path.relative_to(root).as_posix()}:{line}" for path, line in frames if path.is_relative_to(root)
    ]
    return {
        "place": places[-1] if places else None,
        "errors": [_facts(cause, root) for cause in _causes(error, set())],
    }


def _causes(error: object, seen: set[int]) -> Iterator[BaseException]:
    """The error, then all that it wraps: its cause, a group's members, tenacity's last attempt."""
    if not isinstance(error, BaseException) or id(error) in seen or len(seen) >= 50:
        return
    seen.add(id(error))
    yield error
    inner = [error.__cause__, error.__context__, *error.args]
    with contextlib.suppress(AttributeError, TypeError):
        inner.extend(error.exceptions)  # type: ignore[attr-defined]
    with contextlib.suppress(AttributeError, TypeError):
        inner.append(error.last_attempt.exception())  # type: ignore[attr-defined]
    for cause in inner:
        yield from _causes(cause, seen)


def _facts(error: BaseException, root: Path) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "types": [kind.__name__ for kind in type(error).__mro__],
        "module": type(error).__module__,
        "text": "",
        "status": None,
        "headers": {},
        "body": "",
        "in_socket": isinstance(error, OSError) and _last_module(error) in ("socket", "ssl"),
    }
    # Any of these may be a property that raises, as for a response that was never read.
    with contextlib.suppress(Exception):
        text = str(error).replace(f"{root}/", "")[:MAX_TEXT]
        facts["text"] = text.encode(errors="backslashreplace").decode()
    with contextlib.suppress(Exception):
        facts["status"] = _status(error)
        facts["headers"] = _retry_headers(error)
    with contextlib.suppress(Exception):
        facts["body"] = _body(error)[:MAX_TEXT]
    return facts


def _last_module(error: BaseException) -> str | None:
    modules = [frame.f_globals.get("__name__") for frame, _ in traceback.walk_tb(error.__traceback__)]
    return modules[-1] if modules else None


def _status(error: BaseException) -> int | None:
    response = getattr(error, "response", None)
    if isinstance(response, dict):  # botocore
        return int(response["ResponseMetadata"]["HTTPStatusCode"])
    # A web framework's HTTPException has a status too, but it is the stage's own answer.
    if response is None and not any(hasattr(error, name) for name in SIGNS_OF_A_REQUEST):
        return None
    found = (getattr(owner, name, None) for owner in (error, response) for name in ("status_code", "status"))
    return next((status for status in found if isinstance(status, int)), None)


def _retry_headers(error: Any) -> dict[str, str]:
    if getattr(error, "retry_after", None) is not None:  # DSPy
        return {"retry-after": str(error.retry_after)}
    headers = getattr(error, "response", error).headers
    return {name: str(headers[name]) for name in ("retry-after", "retry-after-ms") if name in headers}


def _body(error: Any) -> str:
    if isinstance(error, urllib.error.HTTPError):
        return error.read(MAX_TEXT).decode(errors="replace")
    if hasattr(error, "provider_code"):  # DSPy
        return f"{error} {error.provider_code or ''}"
    return str(error.response.text)
