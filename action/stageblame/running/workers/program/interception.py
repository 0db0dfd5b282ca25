"""Divert the calls to a function, through every reference to it that already exists."""

from __future__ import annotations

import asyncio
import functools
import inspect
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from .hints import signature

Handler = Callable[[Callable[..., Any], tuple[Any, ...], dict[str, Any]], Any]
"""Is given the undiverted function, bound as the stage is, and the arguments beyond those."""


class Route(NamedTuple):
    """A stage is a function, called with certain leading arguments (such as `self`) and keywords."""

    function: Any
    leading: tuple[Callable[[Any], bool], ...] = ()
    keywords: tuple[tuple[str, Any], ...] = ()

    def matches(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
        return (
            len(args) >= len(self.leading)
            and all(fits(args[n]) for n, fits in enumerate(self.leading))
            and all(name in kwargs and kwargs[name] is value for name, value in self.keywords)
        )


def route_to(stage: Any, owner: type | None) -> Route:
    if owner is not None:
        return Route(stage, (lambda instance: isinstance(instance, owner),))
    if inspect.isfunction(stage):
        return Route(stage)
    if inspect.ismethod(stage):
        return _with(route_to(stage.__func__, None), (stage.__self__,), {})
    if isinstance(stage, functools.partial):
        return _with(route_to(stage.func, None), stage.args, stage.keywords)
    if inspect.isfunction(type(stage).__call__):
        return _with(Route(type(stage).__call__), (stage,), {})
    if hasattr(stage, "__wrapped__"):
        return route_to(stage.__wrapped__, None)
    raise TypeError(f"calls to a {type(stage).__name__} cannot be intercepted; name a function that calls it")


def _with(route: Route, args: tuple[Any, ...], keywords: dict[str, Any]) -> Route:
    leading = tuple(functools.partial(lambda bound, given: bound is given, value) for value in args)
    return Route(route.function, route.leading + leading, route.keywords + tuple(keywords.items()))


class _Started(BaseException):
    """Not an Exception, so that a decorator that retries lets it through."""


def is_left_to_await(call: Callable[[], Any], wrapped: FunctionType) -> bool:
    """Whether a plain decorator hands its caller the async function's work, or runs it to the end itself.

    Only a call can tell, so one is made, with the function rigged to stop as soon as it starts.
    """

    def stop(*_: object) -> None:
        raise _Started

    code = wrapped.__code__
    Switch(wrapped).routes.append((Route(wrapped), stop))
    try:
        result = call()
    except _Started:
        return False
    finally:
        wrapped.__code__ = code
    if inspect.iscoroutine(result):
        result.close()
    elif asyncio.isfuture(result):
        result.cancel()
    return inspect.isawaitable(result)


class Switch:
    """Takes the place of a function's code. Several stages may share it, as two instances' methods do."""

    def __init__(self, function: FunctionType) -> None:
        self.routes: list[tuple[Route, Handler]] = []
        self._original = FunctionType(
            function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
        )
        self._original.__kwdefaults__ = function.__kwdefaults__
        # Frameworks read the signature to decide what to pass.
        function.__signature__ = signature(function)  # type: ignore[attr-defined]
        function.__code__ = self._stand_in(function.__code__)

    def dispatch(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        for route, handler in self.routes:
            if route.matches(args, kwargs):
                count, bound = len(route.leading), dict(route.keywords)
                original = functools.partial(self._original, *args[:count], **bound)
                return handler(original, args[count:], {k: v for k, v in kwargs.items() if k not in bound})
        return self._original(*args, **kwargs)

    def _stand_in(self, code: CodeType) -> CodeType:
        """Code that calls `dispatch`. Python requires it to have as many free variables as the original."""
        cells = ", ".join(f"cell{n}" for n in range(len(code.co_freevars)))
        define, wait = ("async def", "await") if code.co_flags & inspect.CO_COROUTINE else ("def", "")
        source = (
            f"def enclosing({cells}):\n"
            f"    {define} stand_in(*args, **kwargs):\n"
            f"        lambda: [{cells}]\n"
            f"        return {wait} 'the switch'.dispatch(args, kwargs)\n"
            f"    return stand_in.__code__\n"
        )
        scope: dict[str, Any] = {}
        exec(source, scope)
        template: CodeType = scope["enclosing"](*code.co_freevars)
        constants = tuple(self if value == "the switch" else value for value in template.co_consts)
        return template.replace(co_consts=constants, co_name=code.co_name)
