"""Check and rewrite a JMESPath expression before it meets any data."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions

from stageblame.config.lines import Location
from stageblame.config.problem import Problem
from stageblame.reading import nearest, suggest
from stageblame.values import Json

_QUOTING = """Write text as 'text', other values as `true` or `5`, and unusual names as "my-name\""""
_BARE_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_NAME_OR_LITERAL = re.compile(rf"""{_BARE_NAME.pattern}|(["'`])(?:\\.|(?!\1).)*\1""", re.ASCII | re.DOTALL)
_CHAINS = (
    "subexpression",
    "index_expression",
    "pipe",
    "projection",
    "value_projection",
    "filter_projection",
)


def expression_problems(location: Location, expression: str) -> Iterator[Problem]:
    try:
        calls = list(_calls(jmespath.compile(expression).parsed))
    except (JMESPathError, RecursionError):
        yield Problem(location, f"`{expression[:200]}` is not valid JMESPath", _QUOTING)
        return
    functions = Functions.FUNCTION_TABLE
    for name, given in calls:
        if name not in functions:
            yield Problem(location, f"JMESPath has no function `{name}`", suggest(name, functions))
            continue
        signature = functions[name]["signature"]
        if given < len(signature) or (given > len(signature) and not signature[-1].get("variadic")):
            yield Problem(location, f"`{name}` is given {given} arguments", f"Give it {len(signature)}")


def wiring_problems(
    location: Location, expression: str, earlier: Sequence[str], later: Sequence[str]
) -> Iterator[Problem]:
    """JMESPath reads an unknown name as null, so a typo would quietly feed a stage nothing."""
    if faults := list(expression_problems(location, expression)):
        yield from faults
        return
    known = ["input", *earlier]
    for name in roots(expression):
        if name in later:
            fix = "Name only `input` and earlier stages, or reorder the stages"
            yield Problem(location, f"`{expression}` names `{name}`, a later stage or this one", fix)
        elif name not in known:
            fix = suggest(name, known)
            if not nearest(name, known):
                fix += f". {_QUOTING}"
            yield Problem(location, f"`{expression}` names `{name}`, which is not a stage", fix)


def roots(expression: str) -> list[str]:
    """The stages, or the input, that an expression reads."""
    return list(_roots(jmespath.compile(expression).parsed))


def with_roots_renamed(expression: str, names: Mapping[str, str]) -> str:
    """A field that only shares a stage's name is left alone: the parser says which is which."""

    def rename(found: re.Match[str]) -> str:
        name = json.loads(found[0]) if found[1] == '"' else found[0]
        is_function = expression[found.end() :].lstrip().startswith("(")
        if name not in names or is_function:
            return found[0]
        written = names[name] if _BARE_NAME.fullmatch(names[name]) else json.dumps(names[name])
        tried = expression[: found.start()] + written + expression[found.end() :]
        return written if roots(tried) != roots(expression) else found[0]

    return _NAME_OR_LITERAL.sub(rename, expression)


def _calls(node: Json) -> Iterator[tuple[str, int]]:
    if node["type"] == "function_expression":
        yield node["value"], len(node["children"])
    if node["type"] != "slice":
        for child in node["children"]:
            yield from _calls(child)


def _roots(node: Json) -> Iterator[str]:
    """The names that are looked up at the top of the data."""
    if node["type"] == "field":
        yield node["value"]
    elif node["type"] in _CHAINS:
        yield from _roots(next((child for child in node["children"] if child["type"] != "current"), _NOTHING))
    elif node["type"] not in ("expref", "slice"):
        for child in node["children"]:
            yield from _roots(child)


_NOTHING = {"type": "current", "children": []}
