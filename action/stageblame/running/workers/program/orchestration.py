"""Hand the stage calls of the user's own orchestrator to stageblame."""

from __future__ import annotations

import asyncio
import builtins
import contextlib
import contextvars
import functools
import inspect
import itertools
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from . import imports
from .calling import hidden_async, is_async
from .channel import Channel
from .crossing import CannotCross, Stage, StageCall, sketch
from .errors import describe
from .interception import Handler, Switch, is_left_to_await, route_to


class Abandoned(BaseException):
    """This run of the case is over. Not an Exception, so that retry loops let it through."""


CASE: contextvars.ContextVar[int | None] = contextvars.ContextVar("case")
IN_PLACE: contextvars.ContextVar[bool] = contextvars.ContextVar("in_place", default=False)


class Orchestration:
    _channel: Channel
    _root: Path

    def __init__(self, stages: dict[str, dict[str, Any]]) -> None:
        self._steps: dict[int, Future[dict[str, Any]]] = {}
        self._numbers = itertools.count()
        self._only_case: int | None = None
        self._memoised: list[Any] = []
        self._awaited: dict[Stage, bool] = {}
        self._finding_out = threading.RLock()
        found = {}
        for name in stages:
            # This revision may lack a stage that the other has. If it needs it, it will fail by itself.
            with contextlib.suppress(Exception):
                found[name] = imports.resolve(stages[name]["target"])
        routes = {name: route_to(*found[name]) for name in found}
        switches: dict[Any, Switch] = {}
        for name in sorted(found, key=lambda name: -len(routes[name].leading + routes[name].keywords)):
            (function, owner), route = found[name], routes[name]
            stage = Stage(name, function, owner, stages[name]["example"])
            handler = self._handler(stage, route.function)
            if route.function not in switches:
                switches[route.function] = Switch(route.function)
            switches[route.function].routes.append((route, handler))
            if hasattr(function, "cache_clear"):
                self._memoised.append(function)
        _carry_case_into_executors()

    def enter(self, request: dict[str, Any], channel: Channel, root: Path, *, alone: bool) -> None:
        self._channel, self._root = channel, root
        if alone:
            self._only_case = request["id"]
        elif self._memoised:  # one case would be served another's answers, from another revision
            self._ask_to_be_alone()
        for function in self._memoised:
            function.cache_clear()
        CASE.set(request["id"])

    def answer(self, message: dict[str, Any]) -> None:
        waiting = self._steps.pop(message["step"])
        if waiting.set_running_or_notify_cancel():
            waiting.set_result(message)

    def _handler(self, stage: Stage, function: Any) -> Handler:
        if is_async(function):
            return functools.partial(self._call_async, stage)
        if wrapped := hidden_async(function):
            return functools.partial(self._call_either, wrapped, stage)
        return functools.partial(self._call, stage)

    def _call_either(self, wrapped: Any, stage: Stage, original: Any, args: Any, kwargs: Any) -> Any:
        with self._finding_out:
            if stage not in self._awaited:
                self._awaited[stage] = is_left_to_await(lambda: original(*args, **kwargs), wrapped)
        return (self._call_async if self._awaited[stage] else self._call)(stage, original, args, kwargs)

    def _call(self, stage: Stage, original: Any, args: Any, kwargs: Any) -> Any:
        if IN_PLACE.get():
            return original(*args, **kwargs)
        call = StageCall(stage, original.args, args, kwargs)
        try:
            return _result(call, self._step(call).result())
        except CannotCross as cause:
            with InPlace(self._notify, call, cause, self._root) as place:
                return place.returned(original(*args, **kwargs))

    async def _call_async(self, stage: Stage, original: Any, args: Any, kwargs: Any) -> Any:
        if IN_PLACE.get():
            return await original(*args, **kwargs)
        call = StageCall(stage, original.args, args, kwargs)
        try:
            return _result(call, await asyncio.wrap_future(self._step(call)))
        except CannotCross as cause:
            with InPlace(self._notify, call, cause, self._root) as place:
                return place.returned(await original(*args, **kwargs))

    def _step(self, call: StageCall) -> Future[dict[str, Any]]:
        call.check_arguments()
        number = next(self._numbers)
        waiting = self._steps[number] = Future()
        self._notify({"step": number, "stage": call.name, "input": call.input})
        return waiting

    def _notify(self, message: dict[str, Any]) -> None:
        case = CASE.get(None) or self._only_case
        if case is None:  # a plain thread, which could be working for any of the cases in flight
            self._ask_to_be_alone()
        self._channel.send({"case": case, **message})

    def _ask_to_be_alone(self) -> None:
        self._channel.send({"needs_to_be_alone": True})
        raise Abandoned


class InPlace:
    """Around a stage that runs here, at the orchestrator's revision. Reports how it ended."""

    def __init__(
        self, notify: Callable[[dict[str, Any]], None], call: StageCall, cause: CannotCross, root: Path
    ) -> None:
        self._report = {"in_place": str(cause), "stage": call.name, "input": call.input}
        self._notify = notify
        self._root = root

    def __enter__(self) -> InPlace:
        self._token = IN_PLACE.set(True)
        return self

    def returned(self, result: Any) -> Any:
        self._notify({**self._report, "output": sketch(result)})
        return result

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        IN_PLACE.reset(self._token)
        if isinstance(error, Exception):
            self._notify({**self._report, "raised": describe(error, self._root)})


def _result(call: StageCall, reply: dict[str, Any]) -> Any:
    if "abandon" in reply:
        raise Abandoned
    if "cannot_cross" in reply:
        raise CannotCross(reply["cannot_cross"])
    if "failure" in reply:
        raise _exception(reply["failure"], reply["type"])
    if "annotated" in reply:
        return call.result_as_annotated(reply["output"])
    return call.result(reply["output"], reply["native"])


def _exception(reason: str, name: str | None) -> Exception:
    """An error that the orchestrator's `except` clauses treat as they would the stage's own."""
    module, _, kind_name = (name or "").partition(":")
    kind = getattr(sys.modules.get(module, builtins), kind_name, None)
    if not (inspect.isclass(kind) and issubclass(kind, Exception)):
        return RuntimeError(reason)
    plain = {"__init__": Exception.__init__, "__str__": Exception.__str__}
    try:
        return type(kind_name, (kind,), plain)(reason)  # type: ignore[no-any-return]
    except TypeError:  # a class written in C, such as pydantic's ValidationError
        return _exception(reason, f"{kind.__mro__[1].__module__}:{kind.__mro__[1].__name__}")


def _carry_case_into_executors() -> None:
    submit = ThreadPoolExecutor.submit

    def submit_with_case(self: ThreadPoolExecutor, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        case, in_place = CASE.get(None), IN_PLACE.get()

        def run() -> Any:
            CASE.set(case)
            IN_PLACE.set(in_place)
            return function(*args, **kwargs)

        return submit(self, run)

    ThreadPoolExecutor.submit = submit_with_case  # type: ignore[method-assign, assignment]
