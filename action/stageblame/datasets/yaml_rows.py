"""The rows of a YAML file, each with its line.

Values are built from the parser's events, because PyYAML's own loaders turn `no`, `007` and dates
into other things, drop repeated keys, and have no bound on nesting or on what aliases expand to.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml

from stageblame.errors import InputError
from stageblame.reading import MAX_DEPTH, MEBIBYTE, BadValue, TooDeep, parse_json
from stageblame.values import Json

MAX_ALIASED = 64 * MEBIBYTE

_NUMBER = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_TEXT_TAGS = ("!", "tag:yaml.org,2002:str", "tag:yaml.org,2002:timestamp")
_JSON_TAGS = (None, *(f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float", "seq", "map")))
_VALUE_SIZE = 16


class _Node(NamedTuple):
    value: Json
    line: int
    size: int
    """Roughly its bytes, with aliases written out."""
    height: int = 0
    items: tuple["_Node", ...] = ()
    """A list's items, or those of the list under a mapping's `cases`."""


def yaml_rows(text: str, path: str) -> Iterator[tuple[int, Json]]:
    builder = _Builder(text)
    try:
        documents = list(builder.documents())
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        fix = "Indent with spaces, and put text that holds : # { or [ in quotes"
        raise InputError(path, mark.line + 1 if mark else None, f"not valid YAML: {problem}", fix) from None
    except BadValue as error:
        raise error.at(path, builder.line) from None
    for document in documents:
        match document.value:
            case list() | {"cases": list()}:
                yield from ((item.line, item.value) for item in document.items)
            case case if case is not None:
                yield document.line, case


class _Builder:
    def __init__(self, text: str) -> None:
        self.line = 1
        self._events: Iterator[Json] = yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        self._anchors: dict[str, _Node] = {}
        self._aliased = 0

    def documents(self) -> Iterator[_Node]:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                yield self._node(event, 0)

    def _node(self, event: Json, depth: int) -> _Node:
        self.line = line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor, depth)._replace(line=line)
        if event.tag not in _JSON_TAGS + _TEXT_TAGS:
            raise BadValue(f"the tag `{event.tag}` has no meaning in JSON", "Remove it, or quote the text")
        if isinstance(event, yaml.ScalarEvent):
            node = _Node(_scalar(event), line, _VALUE_SIZE + len(event.value))
        elif depth > MAX_DEPTH:
            raise TooDeep
        elif isinstance(event, yaml.SequenceStartEvent):
            items = tuple(self._node(item, depth + 1) for item in self._until_end())
            node = _collection([item.value for item in items], line, items)._replace(items=items)
        else:
            node = self._mapping(line, depth)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _mapping(self, line: int, depth: int) -> _Node:
        members: dict[str, _Node] = {}
        for key in self._until_end():
            self.line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarEvent):
                raise BadValue("a key is not text", "Put text that starts with { or [ in quotes")
            if key.value in members:
                raise BadValue(f"the key `{key.value}` appears twice", "Keep one, or start a new case with -")
            members[key.value] = self._node(next(self._events), depth + 1)
        value = {key: member.value for key, member in members.items()}
        if "<<" in value:
            value = _merged(value.pop("<<")) | value
        node = _collection(value, line, tuple(members.values()))
        keys = sum(map(len, members))
        return node._replace(
            size=node.size + keys, items=members["cases"].items if "cases" in members else ()
        )

    def _until_end(self) -> Iterator[Json]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _alias(self, anchor: str, depth: int) -> _Node:
        if anchor not in self._anchors:
            raise BadValue(f"`*{anchor}` names no finished anchor", "Define it first, or quote the text")
        node = self._anchors[anchor]
        self._aliased += node.size
        if self._aliased > MAX_ALIASED:
            raise BadValue(f"aliases expand to more than {MAX_ALIASED // MEBIBYTE} MiB", "Use fewer of them")
        if depth + node.height > MAX_DEPTH + 1:
            raise TooDeep
        return node


def _collection(value: Json, line: int, members: tuple[_Node, ...]) -> _Node:
    size = _VALUE_SIZE + sum(member.size for member in members)
    return _Node(value, line, size, 1 + max((member.height for member in members), default=0))


def _merged(sources: Json) -> dict[str, Json]:
    mappings = sources if isinstance(sources, list) else [sources]
    if not all(isinstance(mapping, dict) for mapping in mappings):
        raise BadValue("`<<` is given something other than a mapping", "Write it as <<: *anchor")
    return {key: value for mapping in reversed(mappings) for key, value in mapping.items()}


def _scalar(event: yaml.ScalarEvent) -> Json:
    text = event.value
    if event.tag in _TEXT_TAGS or (event.style and not event.tag):
        return text
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _NUMBER.fullmatch(text):
        # JSON is stricter than YAML about +1, .5 and 5.
        return parse_json(re.sub(r"\.(?!\d)", ".0", re.sub(r"(?<!\d)\.", "0.", text.removeprefix("+"))))
    return text
