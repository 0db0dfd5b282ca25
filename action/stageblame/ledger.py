"""Record what each stage of a pipeline receives and emits, as JSON Lines.

This file needs only the standard library, so it can be copied into a project as it is.

    ledger = Ledger("ledger.jsonl", sample=0.1, drop=["password"])

    @ledger.stage("classify")
    def classify(message, tier): ...

    with ledger.run(request_id):
        classify(message, tier)
"""

from __future__ import annotations

import contextlib
import dataclasses
import datetime
import enum
import functools
import hashlib
import inspect
import json
import logging
import math
import os
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

WHOLE_RUN = "output"
"""In place of a stage's name: the record of the run itself."""

_MAX_DEPTH = 50
_RECEIVERS = ("self", "cls")
_encode = json.JSONEncoder(ensure_ascii=False).encode
_current_run: ContextVar[str | None] = ContextVar("stageblame_run", default=None)


def rubric_hash(rubric: Mapping[str, str]) -> str:
    return hashlib.sha256(json.dumps(sorted(rubric.items())).encode()).hexdigest()[:12]


class Ledger:
    """`sample` is the share of runs to keep, and `drop` names keys to leave out at any depth."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        sample: float = 1.0,
        drop: Iterable[str] = (),
        rubric: Mapping[str, str] | None = None,
    ) -> None:
        if not 0 <= sample <= 1:
            raise ValueError("`sample` is the share of runs to keep, from 0 to 1")
        self._path = os.path.abspath(path)  # noqa: PTH100
        self._sample = sample
        self._drop = frozenset([drop] if isinstance(drop, str) else drop)
        self._rubric = rubric_hash(rubric) if rubric else None
        self._has_warned = False

    def stage(self, name: str, *, version: str | None = None) -> Callable[[Function], Function]:
        """Record each call of a function, sync or async."""
        if not isinstance(name, str):
            raise TypeError('give the stage its name, as in @ledger.stage("classify")')
        return lambda function: self._wrap(function, name, version, contextlib.nullcontext)

    def pipeline(self, function: Function) -> Function:
        """Make each call of the function one run, and record what went in and came out."""
        return self._wrap(function, WHOLE_RUN, None, lambda: self.run(_current_run.get()))

    def run(self, id: object = None) -> contextlib.AbstractContextManager[str]:
        """The stages called inside belong to one run. Gives its id."""
        return _Run(_new_id() if id is None else str(id))

    def grade(self, grades: Mapping[str, float], run: object = None) -> None:
        """Record the final grades, from 1 to 5, of the current run or of an earlier one."""
        try:
            id = _current_run.get() if run is None else str(run)
            if id is None:
                raise ValueError("grade() needs a run")
            if self._keeps(id):
                record = {"run": id, "stage": WHOLE_RUN, "input": None, "output": None}
                self._write({**record, "final_grades": _fractions(grades), "rubric": self._rubric})
        except Exception as error:  # noqa: BLE001
            self._warn(error)

    def _wrap(
        self, function: Function, stage: str, version: str | None, scope: Callable[[], Any]
    ) -> Function:
        begin = functools.partial(self._begin, stage, version, inspect.signature(function))

        @functools.wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            with scope(), _Call(begin(args, kwargs), self._finish) as call:
                call.returned = function(*args, **kwargs)
            return call.returned

        @functools.wraps(function)
        async def async_wrapper(*args: Any, **kwargs: Any) -> Any:
            with scope(), _Call(begin(args, kwargs), self._finish) as call:
                call.returned = await function(*args, **kwargs)
            return call.returned

        is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
        return cast(Function, async_wrapper if is_async else wrapper)

    def _begin(
        self, stage: str, version: str | None, signature: inspect.Signature, args: Any, kwargs: Any
    ) -> dict[str, Any] | None:
        """The input is copied first, because the stage may change it."""
        try:
            run = _current_run.get() or _new_id()
            if self._keeps(run):
                given = _as_input(signature, self._plain(_arguments(signature, args, kwargs)))
                record = {"run": run, "stage": stage, "input": given}
                return record if version is None else {**record, "version": str(version)}
        except Exception as error:  # noqa: BLE001
            self._warn(error)
        return None

    def _finish(self, record: dict[str, Any], returned: Any, raised: Exception | None) -> None:
        try:
            output = record["output"] = self._plain(returned)
            if raised is not None:
                # A message may quote the very value that was to be dropped.
                record["error"] = type(raised).__name__ + ("" if self._drop else f": {raised}")
            elif isinstance(output, dict) and output.keys() == {"output", "grades"}:
                with contextlib.suppress(ValueError):
                    grades = _fractions(output["grades"])
                    record.update(output=output["output"], grades=grades, rubric=self._rubric)
            self._write(record)
        except Exception as error:  # noqa: BLE001
            self._warn(error)

    def _keeps(self, run: str) -> bool:
        """Decided by the run's id, so that every stage and process keeps the same runs."""
        return int(hashlib.sha256(run.encode()).hexdigest()[:8], 16) < self._sample * 16**8

    def _plain(self, value: Any, within: tuple[int, ...] = ()) -> Any:
        if value is None or type(value) in (str, int, bool):
            return value
        if isinstance(value, float):
            return value if math.isfinite(value) else None
        if id(value) in within or len(within) > _MAX_DEPTH:
            return "<nested>"
        within = (*within, id(value))
        if isinstance(value, (dict, Mapping)):
            pairs = ((str(self._plain(key)), item) for key, item in value.items())
            return {key: self._plain(item, within) for key, item in pairs if key not in self._drop}
        if isinstance(value, (list, tuple, set, frozenset)):
            return [self._plain(item, within) for item in value]
        return self._plain(_contents(value), within)

    def _write(self, record: dict[str, Any]) -> None:
        """One append for each line, which the system keeps whole across threads and processes.

        The file is opened each time, so that it can be rotated or deleted under a running program.
        """
        record["time"] = datetime.datetime.now(datetime.timezone.utc).isoformat(timespec="seconds")  # noqa: UP017
        line = (_encode(record) + "\n").encode(errors="replace")
        file = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            os.write(file, line)
        finally:
            os.close(file)

    def _warn(self, error: Exception) -> None:
        if not self._has_warned:
            self._has_warned = True
            logging.getLogger(__name__).warning("A record was left out of %s: %r", self._path, error)


# Classes, because contextlib.contextmanager writes to the exception, which fails if that is frozen.
class _Run:
    def __init__(self, id: str) -> None:
        self._id = id

    def __enter__(self) -> str:
        self._outer = _current_run.get()
        _current_run.set(self._id)
        return self._id

    def __exit__(self, *_: object) -> None:
        _current_run.set(self._outer)


class _Call:
    def __init__(self, record: dict[str, Any] | None, finish: Callable[..., None]) -> None:
        self._record, self._finish = record, finish
        self.returned: Any = None

    def __enter__(self) -> _Call:
        return self

    def __exit__(self, _type: object, raised: BaseException | None, _traceback: object) -> None:
        was_cancelled = raised is not None and not isinstance(raised, Exception)
        if self._record is not None and not was_cancelled:
            self._finish(self._record, self.returned, raised)


def _arguments(signature: inspect.Signature, args: Any, kwargs: Any) -> dict[str, Any]:
    named = {}
    for name, value in signature.bind(*args, **kwargs).arguments.items():
        if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
            named.update(value)
        elif name not in _RECEIVERS:
            named[name] = value
    return named


def _as_input(signature: inspect.Signature, arguments: dict[str, Any]) -> Any:
    """The arguments by name. An object in the only parameter stands for itself, as it does in a fixture."""
    names = [name for name in signature.parameters if name not in _RECEIVERS]
    only = arguments.get(names[0]) if len(names) == 1 else None
    return only if isinstance(only, dict) else arguments


def _contents(value: Any) -> Any:
    """Any other object is only named: a client's repr can hold a key."""
    if isinstance(value, enum.Enum):
        return value.value
    if not isinstance(value, type):
        if hasattr(value, "model_dump"):
            return value.model_dump(mode="json")
        if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, (str, os.PathLike)) or type(value).__name__ in ("Decimal", "UUID"):
        return str(value)
    if type(value).__module__ == "numpy":
        return value.tolist()
    return f"<{type(value).__name__}>"


def _fractions(grades: Any) -> dict[str, float]:
    if not isinstance(grades, Mapping) or not all(
        isinstance(grade, (int, float)) and 1 <= grade <= 5 for grade in grades.values()
    ):
        raise ValueError("grades go from 1 to 5")
    return {dimension: (grade - 1) / 4 for dimension, grade in grades.items()}


def _new_id() -> str:
    return os.urandom(8).hex()
