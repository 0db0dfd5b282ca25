"""Between Python values and JSON."""

from __future__ import annotations

import collections.abc
import contextlib
import dataclasses
import datetime
import decimal
import enum
import importlib
import inspect
import json
import math
import pathlib
import re
import sys
import typing
import uuid
from typing import Any

from .hints import hints_of

SURROGATE = re.compile("[\ud800-\udfff]")
DATES = (datetime.date, datetime.time)
WRITTEN_AS_TEXT = (decimal.Decimal, uuid.UUID, pathlib.PurePath)
PLAIN: dict[Any, Any] = {list: list, tuple: list, collections.abc.Mapping: dict, int: int, float: float}


class NotJson(Exception):
    """The message names what was found, such as `a set`."""


def encode(value: Any) -> tuple[Any, Any]:
    """The value as JSON, and its form: the types that JSON loses, or None if it loses nothing."""
    kind = type(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise NotJson(f"the number {value}")
    if kind is str and not value.isascii() and SURROGATE.search(value):
        raise NotJson("text with half of a character")
    if value is None or kind in (str, int, float, bool):
        return value, None
    if kind is list or kind is dict:
        data, inner = _encode_items(value)
        return data, inner or None
    data, inner = _encode_items(_contents(value))
    return data, {"type": f"{kind.__module__}:{kind.__qualname__}", **inner}


def _encode_items(value: Any) -> tuple[Any, dict[str, Any]]:
    if not isinstance(value, (list, dict)):
        return encode(value)[0], {}
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    items = {_key(key): encode(item) for key, item in pairs}
    form: dict[str, Any] = {}
    if inner := {key: item[1] for key, item in items.items() if item[1]}:
        form["items"] = inner
    if isinstance(value, list):
        return [item[0] for item in items.values()], form
    if numbers := [str(key) for key in value if type(key) is int]:
        form["numbers"] = numbers
    return {key: item[0] for key, item in items.items()}, form


def _key(key: Any) -> str:
    data = encode(key)[0]
    if type(data) not in (str, int):
        raise NotJson(f"a key of type {type(key).__name__}")
    return str(data)


def _contents(value: Any) -> Any:
    """One step towards JSON."""
    if isinstance(value, enum.Enum):
        return value.value
    if hasattr(type(value), "model_dump"):
        try:
            return value.model_dump(mode="json", by_alias=True)
        except ValueError as error:
            raise NotJson(f"a {type(value).__name__} ({error})") from None
    if dataclasses.is_dataclass(type(value)):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    for method in ("_asdict", "toDict", "tolist", "isoformat"):  # named tuples, DSPy, NumPy, dates
        if hasattr(type(value), method):
            return getattr(value, method)()
    if isinstance(value, (str, *WRITTEN_AS_TEXT)):
        return str(value)
    for kind, plain in PLAIN.items():
        if isinstance(value, kind):
            return plain(value)
    raise NotJson(f"a value of type {type(value).__name__}")


def restore(data: Any, form: Any) -> Any:
    """The inverse of `encode`. A class that this revision lacks is left as JSON."""
    if not form:
        return data
    inner = form.get("items", {})
    if isinstance(data, list):
        data = [restore(item, inner.get(str(index))) for index, item in enumerate(data)]
    elif isinstance(data, dict):
        numbers = set(form.get("numbers", ()))
        data = {int(key) if key in numbers else key: restore(data[key], inner.get(key)) for key in data}
    module, _, name = form.get("type", "").partition(":")
    try:
        kind: Any = importlib.import_module(module)
        for attribute in name.split("."):
            kind = getattr(kind, attribute)
    except (ImportError, AttributeError, ValueError):
        return data
    return _build(kind, data)


def _build(kind: Any, data: Any) -> Any:
    """An instance from contents that have already been rebuilt."""
    if hasattr(kind, "model_validate_json"):
        return kind.model_validate_json(json.dumps(data))
    if dataclasses.is_dataclass(kind):
        return _build_dataclass(kind, data)
    if hasattr(kind, "_asdict") or hasattr(kind, "toDict"):
        return kind(**data) if isinstance(data, dict) else kind(*data)
    if issubclass(kind, DATES):
        return kind.fromisoformat(data.replace("Z", "+00:00"))
    if issubclass(kind, WRITTEN_AS_TEXT):
        return kind(str(data))
    if kind.__module__ == "numpy" and isinstance(data, list):
        return sys.modules["numpy"].array(data)
    if issubclass(kind, (enum.Enum, str, set, frozenset, *PLAIN)):
        with contextlib.suppress(TypeError):  # such as a defaultdict, for which a dict must do
            return kind(data)
    return data


def _build_dataclass(kind: Any, data: dict[str, Any]) -> Any:
    fields = [field for field in dataclasses.fields(kind) if field.name in data]
    value = kind(**{field.name: data[field.name] for field in fields if field.init})
    for field in fields:
        if not field.init:
            object.__setattr__(value, field.name, data[field.name])
    return value


def decode(data: Any, hint: Any) -> Any:
    """JSON as the annotated type. What the annotation does not describe is left as it is."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if data is None:
        return None
    if getattr(origin, "__name__", getattr(origin, "_name", "")) in ("Union", "UnionType"):
        return _decode_union(data, [option for option in arguments if option is not type(None)])
    kind = origin or hint
    if not inspect.isclass(kind):
        return data
    if hasattr(kind, "model_validate_json") or issubclass(kind, (enum.Enum, *DATES, *WRITTEN_AS_TEXT)):
        return _build(kind, data)
    if isinstance(data, dict):
        return _decode_object(data, kind, arguments)
    if isinstance(data, list) and issubclass(kind, collections.abc.Iterable) and kind is not str:
        fixed = kind is tuple and len(arguments) == len(data) and ... not in arguments
        items = (
            [decode(item, arguments[n if fixed else 0]) for n, item in enumerate(data)] if arguments else data
        )
        return _build(kind, items) if issubclass(kind, (tuple, set, frozenset)) else items
    return data


def _decode_object(data: dict[str, Any], kind: type, arguments: tuple[Any, ...]) -> Any:
    is_record = dataclasses.is_dataclass(kind) or hasattr(kind, "_asdict")
    if is_record or hasattr(kind, "__total__"):  # the latter is a TypedDict
        hints = hints_of(kind)
        fields = {key: decode(item, hints.get(key)) for key, item in data.items()}
        return _build(kind, fields) if is_record else fields
    if issubclass(kind, collections.abc.Mapping) and len(arguments) == 2:
        key_hint, item_hint = arguments
        return {
            int(key) if key_hint is int else decode(key, key_hint): decode(item, item_hint)
            for key, item in data.items()
        }
    return data


def _decode_union(data: Any, options: list[Any]) -> Any:
    if type(data) in options and not isinstance(data, (dict, list)):
        return data
    errors = []
    for option in options:
        try:
            value = decode(data, option)
        except (TypeError, ValueError, AttributeError, ArithmeticError) as error:
            errors.append(error)
            continue
        if value is not data:
            return value
    if len(errors) == len(options):
        raise errors[0]
    return data
