"""Read YAML as JSON values, each with its line.

Values are built from the parser's events, because PyYAML's own loaders turn `no`, `007` and dates
into other things, drop repeated keys, and have no bound on nesting or on what aliases expand to.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import yaml

from stageblame.errors import InputError
from stageblame.reading import MAX_DEPTH, MEBIBYTE, BadValue, TooDeep, bad_syntax, parse_json
from stageblame.values import Json

MAX_ALIASED = 64 * MEBIBYTE

_NUMBER = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_TEXT_TAGS = ("!", "tag:yaml.org,2002:str", "tag:yaml.org,2002:timestamp")
_JSON_TAGS = (None, *(f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float", "seq", "map")))
_VALUE_SIZE = 16


class Node(NamedTuple):
    value: Json
    line: int
    size: int
    """Roughly its bytes, with aliases written out."""
    height: int = 0
    members: Mapping[str | int, "Node"] = {}


def yaml_documents(text: str, path: str) -> list[Node]:
    builder = _Builder(text)
    try:
        return list(builder.documents())
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else builder.line
        fix = "Indent evenly with spaces, not tabs, and put text that holds : # { or [ in quotes"
        raise bad_syntax(text, line, f"not valid YAML: {error.problem}", fix).at(path, line) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, text.find(chr(error.character))) + 1
        problem = f"YAML forbids the character U+{error.character:04X}"
        raise InputError(path, line, problem, "Remove it") from None
    except BadValue as error:
        raise error.at(path, builder.line) from None


class _Builder:
    def __init__(self, text: str) -> None:
        self.line = 1
        self._events: Iterator[Json] = yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        self._anchors: dict[str, Node] = {}
        self._aliased = 0

    def documents(self) -> Iterator[Node]:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                yield self._node(event, 0)

    def _node(self, event: Json, depth: int) -> Node:
        self.line = line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), depth)._replace(line=line)
        if event.tag not in _JSON_TAGS + _TEXT_TAGS:
            raise BadValue(f"the tag `{event.tag}` has no meaning in JSON", "Remove it, or quote the text")
        if isinstance(event, yaml.ScalarEvent):
            node = Node(_scalar(event), line, _VALUE_SIZE + len(event.value))
        elif depth > MAX_DEPTH:
            raise TooDeep
        elif isinstance(event, yaml.SequenceStartEvent):
            items = [self._node(item, depth + 1) for item in self._until_end()]
            node = _collection([item.value for item in items], line, dict(enumerate(items)))
        else:
            node = self._mapping(line, depth)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _mapping(self, line: int, depth: int) -> Node:
        members: dict[str, Node] = {}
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
        return _collection(value, line, members)

    def _until_end(self) -> Iterator[Json]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _alias(self, anchor: str, depth: int) -> Node:
        if anchor not in self._anchors:
            raise BadValue(f"`*{anchor}` names no finished anchor", "Define it first, or quote the text")
        node = self._anchors[anchor]
        self._aliased += node.size
        if self._aliased > MAX_ALIASED:
            raise BadValue(f"aliases expand to more than {MAX_ALIASED // MEBIBYTE} MiB", "Use fewer of them")
        if depth + node.height > MAX_DEPTH + 1:
            raise TooDeep
        return node


def _collection(value: Json, line: int, members: Mapping[Json, Node]) -> Node:
    size = _VALUE_SIZE + sum(len(str(key)) + member.size for key, member in members.items())
    height = 1 + max((member.height for member in members.values()), default=0)
    return Node(value, line, size, height, members)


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
