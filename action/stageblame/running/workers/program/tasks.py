"""What a request asks of the user's function or pydantic model."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable
from typing import Any, NamedTuple

from .calling import Convention, Key, call
from .convert import NotJson, encode


class Task(NamedTuple):
    result: Any
    """What the user's code returned, which may still have to be awaited."""
    reply: Callable[[Any], dict[str, Any]]


class Tasks:
    def __init__(self, function: Any) -> None:
        self._function = function

    @functools.cached_property
    def _convention(self) -> Convention:
        return Convention(self._function)

    def start(self, request: dict[str, Any]) -> Task:
        if "load" in request:
            return Task(None, _output)
        if "validate" in request:
            return Task(self._validate(request["validate"]), dict)
        if "schema" in request:
            return Task(self._function.model_json_schema(), _output)
        if "args" in request:
            return Task(call(self._function, self._convention.positional(request["args"])), _output)
        arguments = self._convention.arguments(request["input"])
        before = _snapshot(arguments)
        return Task(call(self._function, arguments), functools.partial(self._stage_reply, arguments, before))

    def _validate(self, value: Any) -> dict[str, Any]:
        try:
            self._function.model_validate_json(json.dumps(value))
        except ValueError as error:
            problems = error.errors()  # type: ignore[attr-defined]
            places = [(".".join(map(str, problem["loc"])), problem["msg"]) for problem in problems]
            breach = "; ".join(f"{place}: {text}" if place else text for place, text in places)
            return {"breach": breach, "output": value}
        return {"output": value}

    def _stage_reply(self, arguments: dict[Key, Any], before: dict[Key, Any], result: Any) -> dict[str, Any]:
        output, form = _encode_result(result)
        changed = {
            self._convention.name_of(key): value
            for key, value in _snapshot(arguments).items()
            if value != before[key]
        }
        return {"output": output, "native": {"form": form, "changed": changed} if form or changed else None}


def _output(result: Any) -> dict[str, Any]:
    return {"output": _encode_result(result)[0]}


def _encode_result(result: Any) -> tuple[Any, Any]:
    try:
        return encode(result)
    except RecursionError:
        raise NotJson("a value that contains itself, or is nested too deeply") from None


def _snapshot(arguments: dict[Key, Any]) -> dict[Key, Any]:
    """Each argument encoded, or None for one that cannot be."""
    snapshot: dict[Key, Any] = {}
    for key, value in arguments.items():
        try:
            snapshot[key] = encode(value)
        except (NotJson, RecursionError):
            snapshot[key] = None
    return snapshot
