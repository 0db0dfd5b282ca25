"""Files that hold prompts."""

import posixpath
import re
from collections.abc import Collection, Iterator

from jinja2 import Environment, TemplateSyntaxError, meta, nodes

from stageblame.changes.documents import STRUCTURED, parse_document, read_text
from stageblame.changes.messages import read_messages, split_key
from stageblame.changes.paths import relative
from stageblame.changes.placeholders import PLACEHOLDER_OR_BRACE
from stageblame.changes.repository import Revision
from stageblame.errors import InputError
from stageblame.upkeep.scaffold.candidate import Candidate, is_product, placeholder
from stageblame.values import Json

_SUFFIXES = (".md", ".txt", ".j2", ".jinja", ".jinja2", ".prompt", ".tmpl", *STRUCTURED)
_NOT_A_PROMPT = re.compile(r"readme|license|changelog|requirements|schema|promptfoo|^_", re.IGNORECASE)
_INCLUDED = re.compile(r"""\{%-?\s*(?:include|extends|import|from)\s+["']([^"']+)""")
_JINJA = re.compile(r"\{\{-?\s*[^\W\d]|\{%")
_ROLE = re.compile(r"[._-]?(system|user)([._-]?prompt)?[._-]?")
_FEWEST_WORDS = 3


def find_prompts(revision: Revision, folder: str, taken: Collection[str]) -> list[Candidate]:
    """`taken` are the files that Python stages read, which are measured through those stages."""
    paths = [path for path in revision.under(folder) if _may_hold_prompts(relative(path, folder))]
    texts = {
        reference: text
        for path in paths
        if path not in taken
        for reference, text in _prompts_in(revision.read(path) or b"", relative(path, folder)).items()
    }
    included = {posixpath.basename(name) for text in texts.values() for name in _INCLUDED.findall(text)}
    prompts = [reference for reference in texts if posixpath.basename(reference) not in included]
    systems = {prompt: _system_for(prompt, prompts) for prompt in prompts}
    return [
        _candidate(prompt, system, texts)
        for prompt, system in systems.items()
        if prompt not in systems.values()
    ]


def _may_hold_prompts(path: str) -> bool:
    named = "prompt" in path.lower() and path.lower().endswith(_SUFFIXES)
    return named and is_product(path) and not _NOT_A_PROMPT.search(posixpath.basename(path))


def _prompts_in(data: bytes, path: str) -> dict[str, str]:
    """The file as one prompt, or else each of its keys that is one."""
    try:
        text = read_text(data, path)
        document = parse_document(text, path) if path.lower().endswith(STRUCTURED) else text
    except InputError:
        return {}
    return dict(_prompts_under(document, None, text, path))


def _prompts_under(value: Json, key: str | None, text: str, path: str) -> Iterator[tuple[str, str]]:
    try:
        prompt = "\n".join(message.template for message in read_messages(text, path, key, "user"))
    except InputError:
        for name, inner in value.items() if isinstance(value, dict) else ():
            yield from _prompts_under(inner, f"{key}.{name}" if key else str(name), text, path)
    else:
        if len(prompt.split()) >= _FEWEST_WORDS or "{" in prompt:
            yield (f"{path}#{key}" if key else path), prompt


def _system_for(prompt: str, prompts: list[str]) -> str | None:
    """Its own, as `draft.system.md` is to `draft.user.md`, or else a plain `system` beside it."""
    if "system" in _name(prompt):
        return None
    systems = [each for each in prompts if "system" in _name(each) and _home(each) == _home(prompt)]
    by_subject = {_ROLE.sub("", _name(each)): each for each in systems}
    return by_subject.get(_ROLE.sub("", _name(prompt)), by_subject.get(""))


def _name(reference: str) -> str:
    path, key = split_key(reference)
    return key.rpartition(".")[2] if key else re.sub(r"(\.(md|txt))?\.\w+$", "", posixpath.basename(path))


def _home(reference: str) -> str:
    """The folder or the table that holds it."""
    path, key = split_key(reference)
    return f"{path}#{key.rpartition('.')[0]}" if key else posixpath.dirname(path)


def _candidate(prompt: str, system: str | None, texts: dict[str, str]) -> Candidate:
    marking, example = _variables("\n".join(texts[each] for each in (system, prompt) if each))
    settings = {"prompt": prompt, "system": system, "format": None if marking == "jinja" else marking}
    name = re.sub(r"^(prompt|template)$|[._-]prompt$", "", _ROLE.sub("", _name(prompt)))
    return Candidate(
        name or re.split(r"[/#.]", _home(prompt).rstrip("#"))[-1] or "prompt",
        {key: value for key, value in settings.items() if value},
        example or placeholder("message"),
    )


def _variables(text: str) -> tuple[str, dict[str, Json]]:
    """How the text marks its variables, and a value for each."""
    if _JINJA.search(text) and (variables := _jinja_variables(text)) is not None:
        return "jinja", variables
    marks = list(PLACEHOLDER_OR_BRACE.finditer(text))
    names = [mark["name"] for mark in marks if mark["name"]]
    if names and not any(mark["stray"] for mark in marks):
        return "python", {name: placeholder(name) for name in names}
    return "text", {}


def _jinja_variables(text: str) -> dict[str, Json] | None:
    try:
        template = Environment().parse(text)
        names = meta.find_undeclared_variables(template) - {"rubric"}
    except TemplateSyntaxError:
        return None
    values: dict[str, Json] = {name: placeholder(name) for name in sorted(names)}
    for node in template.find_all((nodes.Getattr, nodes.For)):
        match node:
            case nodes.For(iter=nodes.Name(name=name)) if name in values:
                values[name] = []
            case nodes.Getattr(node=nodes.Name(name=name), attr=field) if name in values:
                known = values[name] if isinstance(values[name], dict) else {}
                values[name] = known | {field: placeholder(field)}
    whole = values.pop("input", None)
    return values | whole if isinstance(whole, dict) else values
