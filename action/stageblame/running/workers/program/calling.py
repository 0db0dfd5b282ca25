"""How a stage's input becomes a function's arguments, and arguments become an input."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Iterable
from inspect import Parameter
from typing import Any

from .convert import decode
from .hints import hints_of, signature

VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
Key = Any
"""An argument's position or keyword."""


class Convention:
    def __init__(self, function: Any, *, needs_instance: bool = False) -> None:
        declared = _declared(function)
        parameters = list(signature(declared).parameters.values())
        if needs_instance or (inspect.ismethod(function) and not inspect.ismethod(declared)):
            del parameters[:1]
        self._signature = inspect.Signature(parameters)
        self._names = [parameter.name for parameter in parameters if parameter.kind not in VARIADIC]
        self._takes_any_keyword = any(parameter.kind is Parameter.VAR_KEYWORD for parameter in parameters)
        while isinstance(declared, functools.partial):
            declared = declared.func
        self.hints = hints_of(getattr(declared, "__func__", declared))

    def by_keyword(self, keys: Iterable[str]) -> bool:
        keys = list(keys)
        if keys and all(key in self._names for key in keys):
            return True
        if keys and not self._takes_any_keyword:
            return False
        try:
            self._signature.bind(**dict.fromkeys(keys))
        except TypeError:
            return False
        return bool(keys) or not self._names

    def arguments(self, input: Any) -> dict[Key, Any]:
        if isinstance(input, dict) and self.by_keyword(input):
            return {name: decode(value, self.hints.get(name)) for name, value in input.items()}
        return self.positional([input])

    def positional(self, values: list[Any]) -> dict[Key, Any]:
        return {n: decode(value, self.hints.get(self.name_of(n))) for n, value in enumerate(values)}

    def name_of(self, key: Key) -> str:
        return self._names[key] if isinstance(key, int) and key < len(self._names) else str(key)

    def named(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """A call's arguments by name, in the order of the parameters."""
        self._signature.bind(*args, **kwargs)
        given = {**{self.name_of(n): value for n, value in enumerate(args)}, **kwargs}
        return {**{name: given[name] for name in self._names if name in given}, **given}

    def input(self, arguments: dict[str, Any], example: list[str] | bool | None) -> Any:
        """The input that makes this call. `example`: a fixture's keys, or False if it is no object."""
        if list(arguments) != self._names[:1] or not arguments:
            return arguments
        (only,) = arguments.values()
        if isinstance(only, dict) and self.by_keyword(only):
            return arguments
        if example is None:
            return only if len(self._names) == 1 or isinstance(only, dict) else arguments
        return arguments if isinstance(example, list) and self.by_keyword(example) else only


def call(function: Any, arguments: dict[Key, Any]) -> Any:
    args = [value for key, value in arguments.items() if isinstance(key, int)]
    return function(*args, **{key: value for key, value in arguments.items() if isinstance(key, str)})


def is_async(function: Any) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


def hidden_async(function: Any) -> Any:
    """The async function that a plain one wraps, if any."""
    inner = inspect.unwrap(function, stop=inspect.iscoroutinefunction)
    if not inspect.iscoroutinefunction(inner):
        inner = _declared(inner)
    return inner if inspect.isfunction(inner) and inspect.iscoroutinefunction(inner) else None


def _declared(function: Any) -> Any:
    """The function that declares the parameters, behind a wrapper that takes `*args, **kwargs`."""
    if not (
        inspect.isroutine(function) or inspect.isclass(function) or isinstance(function, functools.partial)
    ):
        if hasattr(function, "__wrapped__"):
            return function
        function = function.__call__
    parameters = signature(function).parameters.values()
    if not parameters or any(parameter.kind not in VARIADIC for parameter in parameters):
        return function
    if getattr(function, "__name__", "") == "__call__" and hasattr(function.__self__, "forward"):
        return function.__self__.forward
    cells = getattr(function, "__closure__", None) or ()
    wrapped = [cell.cell_contents for cell in cells if inspect.isfunction(cell.cell_contents)]
    wrapped = [inner for inner in wrapped if inner is not getattr(function, "__func__", function)]
    return _declared(wrapped[0]) if len(wrapped) == 1 else function
