"""Refuse a JSON Schema that is invalid, or that would check less than it seems to."""

import re
from collections.abc import Iterator, Sequence

from stageblame.errors import InputError
from stageblame.reading import nearest, suggest
from stageblame.values import Json

_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_NAMED_SCHEMAS = {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
_SCHEMAS = {
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
}
_RULES = {
    *_NAMED_SCHEMAS,
    *_SCHEMAS,
    *("$ref", "$dynamicRef", "$recursiveRef", "type", "enum", "const", "format", "pattern"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength"),
    *("minItems", "maxItems", "uniqueItems", "minContains", "maxContains", "minProperties", "maxProperties"),
    *("required", "dependentRequired", "dependencies"),
}
_NOTES = {"$schema", "$id", "$comment", "title", "description"}


def check_schema(schema: Json, text: str, path: str) -> None:
    """`schema` stands alone. `text` is the file that it came from, which gives the line."""
    import jsonschema_rs  # slow to import, and many pipelines have no JSON Schema

    if not isinstance(schema, dict) or (schema.keys() - _NOTES and not schema.keys() & _RULES):
        fix = 'Write a schema such as {"type": "object", "required": ["category"]}'
        raise InputError(path, 1, "the file is not a JSON Schema, so it would check nothing", fix)
    try:
        jsonschema_rs.validator_for(schema, offline=True)
    except jsonschema_rs.ValidationError as error:
        if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Referencing):
            fix = "Refer only to this file or to another in the repository: nothing is fetched"
            raise InputError(path, None, f"a reference leads nowhere: {error.message}", fix) from None
        keys = error.instance_path
        if keys[-1:] == ["type"] and isinstance(error.instance, str):
            problem, fix = f"unknown type `{error.instance}`", suggest(error.instance, _TYPES)
        else:
            problem, fix = f"`{'/'.join(map(str, keys))}` is not valid: {error.message}", "Correct it"
        raise InputError(path, _line(text, keys), problem, fix) from None
    _check_spelling(schema, text, path)


def subschemas(schema: Json, at: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], dict[str, Json]]]:
    """A schema and every schema inside it, each with the keys that lead to it."""
    if not isinstance(schema, dict):
        return
    yield at, schema
    for keyword, value in schema.items():
        if keyword in _NAMED_SCHEMAS and isinstance(value, dict):
            for name, inner in value.items():
                yield from subschemas(inner, (*at, keyword, name))
        elif keyword in _SCHEMAS:
            for inner in value if isinstance(value, list) else [value]:
                yield from subschemas(inner, (*at, keyword))


def _check_spelling(schema: Json, text: str, path: str) -> None:
    """JSON Schema ignores a keyword that it does not know, so a typo would switch a rule off."""
    for at, inner in subschemas(schema):
        for keyword in inner:
            if keyword in _RULES or keyword in _NOTES or keyword.startswith("x-"):
                continue
            if (meant := nearest(keyword, _RULES, cutoff=0.85)) and meant not in inner:
                problem = f"`{keyword}` is not a JSON Schema keyword, and would be ignored"
                raise InputError(path, _line(text, [*at, keyword]), problem, f"Change it to `{meant}`")


def _line(text: str, keys: Sequence[str | int]) -> int:
    """Where these keys first follow one another, in JSON or YAML."""
    position = 0
    for key in keys:
        if found := re.compile(rf"""(?<!\w){re.escape(str(key))}["']?\s*:""").search(text, position):
            position = found.start()
    return text.count("\n", 0, position) + 1
