"""Carry one stage call from the orchestrator's process to the stage's, and its result back."""

from __future__ import annotations

import contextlib
import functools
from typing import Any

from .calling import Convention
from .convert import NotJson, decode, encode, restore


class CannotCross(Exception):
    """The stage would not see, or its caller would not get, the same value in another process."""


class Stage:
    """What an orchestrator knows of a stage. `owner` is its class, if it is named as `Class.method`."""

    def __init__(
        self, name: str, function: Any, owner: type | None, example: list[str] | bool | None
    ) -> None:
        self.name = name
        self.convention = Convention(function, needs_instance=owner is not None)
        self.example = example
        self.owner = owner

    @functools.cached_property
    def plain_state(self) -> Any:
        """That of the instance which the stage's own worker makes."""
        try:
            return self.owner and _state(self.owner())
        except TypeError:
            return None


class StageCall:
    def __init__(
        self, stage: Stage, bound: tuple[Any, ...], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        self.name = stage.name
        self._stage = stage
        self._bound = bound
        self._convention = stage.convention
        self._arguments = stage.convention.named(args, kwargs)
        self.input = stage.convention.input(sketch(self._arguments), stage.example)

    def check_arguments(self) -> None:
        if (owner := self._stage.owner) and _state(self._bound[0]) != self._stage.plain_state:
            raise CannotCross(
                f"it is called on an instance that is not set up as `{owner.__name__}()` is; "
                "name that instance, as in module:instance.method"
            )
        for name, value in self._arguments.items():
            if name.isdigit():
                raise CannotCross("it takes arguments by position alone")
            try:
                sent = encode(value)
            except (NotJson, RecursionError) as found:
                raise CannotCross(f"its argument `{name}` holds {found}, which is not JSON") from None
            if sent[1] and not self._arrives_whole(name, value, sent):
                raise CannotCross(
                    f"its argument `{name}` holds a value of type {_first_type(sent[1])}, which JSON "
                    "would change; annotate the parameter with its full type"
                )

    def _arrives_whole(self, name: str, value: Any, sent: tuple[Any, Any]) -> bool:
        try:
            arrived = decode(sent[0], self._convention.hints.get(name))
            # A pydantic model may hold more than it dumps, such as private attributes.
            return encode(arrived) == sent and (not hasattr(value, "model_dump") or arrived == value)
        except (NotJson, TypeError, ValueError, AttributeError):
            return False

    def result(self, output: Any, native: dict[str, Any] | None) -> Any:
        if native is None:
            return output
        for name, change in native["changed"].items():
            if change is None:
                raise CannotCross(f"it puts a value that is not JSON into its argument `{name}`")
            if name in self._arguments:
                _overwrite(self._arguments[name], restore(*change))
        return restore(output, native["form"])

    def result_as_annotated(self, output: Any) -> Any:
        """For an output that broke its contract, and so may not fit its type either."""
        with contextlib.suppress(TypeError, ValueError, AttributeError):
            return decode(output, self._convention.hints.get("return"))
        return output


def sketch(value: Any) -> Any:
    """The value as JSON, with a type's name wherever JSON has no form for it."""
    with contextlib.suppress(NotJson):
        return encode(value)[0]
    if isinstance(value, dict):
        return {str(key): sketch(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [sketch(item) for item in value]
    return f"<{type(value).__name__}>"


def _state(instance: Any) -> Any:
    return type(instance), sketch(getattr(instance, "__dict__", None))


def _first_type(form: dict[str, Any] | None) -> str:
    while form and "type" not in form:
        form = next(iter(form.get("items", {}).values()), None)
    return form["type"].partition(":")[2] if form else "dict"


def _overwrite(argument: Any, changed: Any) -> None:
    """Repeat here what the stage did to its own copy of the argument."""
    if isinstance(argument, list):
        argument[:] = changed
    elif isinstance(argument, dict):
        argument.clear()
        argument.update(changed)
    else:
        for name in getattr(changed, "__dict__", None) or changed.__slots__:
            object.__setattr__(argument, name, getattr(changed, name))
