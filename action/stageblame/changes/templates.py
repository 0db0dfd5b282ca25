"""Jinja templates of one revision, and the files that they include."""

import json
import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

from jinja2 import (
    BaseLoader,
    Environment,
    StrictUndefined,
    Template,
    TemplateNotFound,
    TemplateSyntaxError,
    Undefined,
    nodes,
)
from jinja2.sandbox import ImmutableSandboxedEnvironment

from stageblame.changes.documents import read_text
from stageblame.changes.messages import Message
from stageblame.changes.parts import Part
from stageblame.changes.paths import join, relative
from stageblame.changes.repository import Revision
from stageblame.errors import InputError
from stageblame.values import Json, digest

REFERENCES = (nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends)
MAY_REFER = re.compile(rb"\{%[-+]?\s*(include|import|from|extends)\b|\brubric\b")


class Sandbox(ImmutableSandboxedEnvironment):
    def __init__(self, loader: BaseLoader | None = None) -> None:
        super().__init__(
            loader=loader,
            undefined=StrictUndefined,
            extensions=["jinja2.ext.loopcontrols"],
            auto_reload=False,
        )
        self.filters["tojson"] = _to_json

    def getattr(self, obj: Any, attribute: str) -> Any:
        """`order.items` is the data's key, where it has one, and not the method of a dict."""
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


class Templates(BaseLoader):
    """Compiles one stage's templates, and gathers what they depend on."""

    def __init__(self, revision: Revision, folder: str, never_included: Collection[str]) -> None:
        self.parts: dict[str, Part] = {}
        self.names: set[str] = set()
        """The variables that are mentioned."""
        self._revision = revision
        self._folder = folder
        self._never_included = never_included
        self._included: set[str] = set()
        self._resolutions: dict[str, list[str]] = {}
        self._sandbox = Sandbox(self)
        self._sandbox.join_path = self._locate  # type: ignore[method-assign]

    def compile(self, message: Message) -> Template:
        try:
            tree = self._sandbox.parse(message.template)
            self._follow(tree, message)
            code = self._sandbox.compile(tree, message.path, message.path)
        except TemplateSyntaxError as error:
            fix = "Correct the template, or put literal braces between {% raw %} and {% endraw %}"
            problem = str(error.message).rstrip(".")
            raise InputError(message.path, message.line(error.lineno), problem, fix) from error
        except (SyntaxError, RecursionError) as error:  # from the Python that Jinja turns it into
            problem = f"the template cannot be compiled: {error.args[0]}"
            raise InputError(message.path, None, problem, "Correct or simplify it") from error
        # Each rendering copies the globals, which is slow for the ChainMap that Jinja would make.
        return Template.from_code(self._sandbox, code, self._sandbox.globals)

    def get_source(
        self, environment: Environment, template: str
    ) -> tuple[str, str, Callable[[], bool] | None]:
        """Only known dependencies load, so no input can lead a template to another file."""
        data = self._revision.read(template) if template in self._included else None
        if data is None:
            raise TemplateNotFound(template, f"there is no template {template!r} to include")
        return read_text(data, template), template, None

    def _locate(self, template: str, parent: str) -> str:
        places = [join(folder, template) for folder in self._folders(parent)]
        return next((path for path in places if self._revision.read(path) is not None), template)

    def _folders(self, parent: str) -> tuple[str, ...]:
        return posixpath.dirname(parent), posixpath.dirname(self._revision.real(parent)), self._folder

    def _follow(self, tree: nodes.Template, message: Message) -> None:
        self.names.update(name.name for name in tree.find_all(nodes.Name))
        for reference in tree.find_all(REFERENCES):
            assert isinstance(reference, REFERENCES)
            names = list(_alternatives(reference.template))
            found = [self._include(name, message) for name in names]
            if not any(found) and not getattr(reference, "ignore_missing", False):
                problem = f"there is no {' or '.join('*'.join(name) for name in names)} to include"
                fix = "Put it beside this template, or give its path from the config's folder"
                raise InputError(message.path, message.line(reference.lineno), problem, fix)

    def _include(self, name: tuple[str, ...], parent: Message) -> bool:
        if len(name) > 1:
            return self._include_any(name[0], name[-1], parent)
        path = self._locate(name[0], parent.path)
        data = self._revision.read(path)
        if data is None:
            return False
        text = read_text(data, path)
        included = Message("", text, path, text)
        resolved = self._resolutions.setdefault(name[0], [])
        if path not in resolved:
            resolved.append(path)  # one name can mean a different file beside each template
            role = f"include {name[0]} {len(resolved)}"
            self._included.add(path)
            self.parts[role] = Part(role, self._revision.real(path), digest(included.body), editable=True)
            self.compile(included)
        return True

    def _include_any(self, prefix: str, suffix: str, parent: Message) -> bool:
        """The name is computed, so every file that it could be counts."""
        why = f"{parent.path} includes a template by a computed name"
        paths = list(self._candidates(prefix, suffix, parent.path))
        for path in paths:
            role = f"computed include {relative(path, self._folder)}"
            if role in self.parts:
                continue
            self._included.add(path)
            label = self._revision.real(path)
            self.parts[role] = Part(role, label, self._revision.files[path], why=why, editable=True)
            if MAY_REFER.search(data := self._revision.read(path) or b""):
                try:
                    text = read_text(data, path)
                    self.compile(Message("", text, path, text))
                except InputError:
                    continue  # it need not be a template; if it is ever included, that case fails
        return bool(paths)

    def _candidates(self, prefix: str, suffix: str, parent: str) -> Iterator[str]:
        directory, start = posixpath.split(prefix)
        for folder in sorted({join(folder, directory) for folder in self._folders(parent)}):
            generated = self._revision.repository.ignored.under(folder) if prefix else ()
            for path in (*self._revision.under(folder), *generated):
                fits = path.startswith(posixpath.join(folder, start)) and path.endswith(suffix)
                if fits and path not in self._never_included:
                    yield path


def _alternatives(name: nodes.Node) -> Iterator[tuple[str, ...]]:
    """Each name that an expression can give: whole, or as its known start and end."""
    match name:
        case nodes.Const(value=str(value)):
            yield (value,)
        case nodes.List(items=items) | nodes.Tuple(items=items):
            for item in items:
                yield from _alternatives(item)
        case nodes.CondExpr(expr1=first, expr2=second) if second:
            yield from _alternatives(first)
            yield from _alternatives(second)
        case _:
            yield _edge(name, 0), _edge(name, -1)


def _edge(name: nodes.Node, end: int) -> str:
    match name:
        case nodes.Const(value=str(value)):
            return value
        case nodes.Concat(nodes=pieces):
            return _edge(pieces[end], end)
        case nodes.Add(left=left, right=right):
            return _edge((left, right)[end], end)
        case _:
            return ""


def _to_json(value: Json, indent: int | None = None) -> str:
    """Jinja's own filter escapes for HTML and sorts keys, and either would alter the prompt."""
    return json.dumps(value, indent=indent, ensure_ascii=False, default=_fail_if_undefined)


def _fail_if_undefined(value: object) -> str:
    if isinstance(value, Undefined):
        return str(value)  # raises the error that names the variable
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")
