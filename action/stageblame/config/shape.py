"""Say in the config's own terms why pydantic refused it. Values are never shown: one may be a key."""

from typing import get_args

from pydantic import ValidationError

from stageblame.config.lines import Location
from stageblame.config.problem import Problem
from stageblame.config.schema import Config, Table
from stageblame.reading import suggest

_TYPES = {
    "string": ("text", "Put it in quotes"),
    "list": ("a list", 'Write it as ["first", "second"]'),
    "dict": ("a table", 'Write it as { key = "value" }'),
    "model": ("a table", 'Write it as { key = "value" }'),
    "bool": ("true or false", "Write one of them, without quotes"),
    "float": ("a number", "Write it with a decimal point, without quotes"),
    "int": ("a whole number", "Write it in digits, without quotes"),
}
_FORMS = {
    "stages": ("a list of one or more tables", "Start each stage with the line [[stages]]"),
    "input": ("a JMESPath expression or a table of them", 'Write it as { message = "input.message" }'),
    "self_grade": ("true, false or, in a stage, a function", 'Write true, false or "module:function"'),
}


def explain(error: ValidationError) -> Problem:
    # A misspelt key also makes the real one missing, and the misspelling is the cause.
    first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    location, kind = first["loc"], first["type"]
    table, key = _setting(location)
    if kind == "extra_forbidden":
        return Problem(location, f"unknown key `{key}`", _fix_unknown(key, table))
    if key in _FORMS:
        form, fix = _FORMS[key]
    elif kind == "missing":
        return Problem(location, f"`{key}` is missing from this {table.__name__.lower()} table", "Add it")
    elif (family := kind.split("_")[0]) in _TYPES and kind != "string_too_short":
        form, fix = _TYPES[family]
        key = ".".join(map(str, location[location.index(key) :]))
    else:
        return Problem(location, f"`{key}` is not allowed: {first['msg'].lower()}", "Change its value")
    return Problem(location, f"`{key}` must be {form}", fix)


def _setting(location: Location) -> tuple[type[Table], str]:
    """The innermost table of the schema on this path, and the key within it."""
    table: type[Table] = Config
    *outer, last = (step for step in location if isinstance(step, str))
    for key in outer:
        if (inner := _table_in(table.model_fields[key].annotation)) is None:
            return table, key
        table = inner
    return table, last


def _table_in(annotation: object) -> type[Table] | None:
    if isinstance(annotation, type) and issubclass(annotation, Table):
        return annotation
    return next(filter(None, map(_table_in, get_args(annotation))), None)


def _fix_unknown(key: str, table: type[Table]) -> str:
    if homes := [other.__name__.lower() for other in Table.__subclasses__() if _is_home(other, key)]:
        return f"Move it into the {' or '.join(homes)} table"
    if key in ("temperature", "top_p", "max_tokens", "reasoning_effort", "seed"):
        return "Move it into the model's `params`"
    return suggest(key, table.model_fields)


def _is_home(table: type[Table], key: str) -> bool:
    return table is not Config and key in table.model_fields and key not in ("name", "type")
