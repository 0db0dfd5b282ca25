"""An input of the shape that a function takes, from its annotations and from how it uses its arguments."""

import ast
import re

from stageblame.changes.python.finder import Finder
from stageblame.changes.python.modules import Module
from stageblame.changes.python.syntax import Def, chain_of, last_name
from stageblame.changes.python.targets import origins
from stageblame.upkeep.scaffold.candidate import placeholder
from stageblame.values import Json

_SIMPLE: dict[str, Json] = {"int": 1, "float": 1.0, "bool": False}
_TABLES = {"dict", "Dict", "Mapping", "RunnableConfig"}
_LISTS = {"list", "List", "Sequence", "Iterable"}
_LIVE_OBJECT = re.compile(r"(\w+_)?(client|llm|lm|session|conn|connection|db|runtime|ctx)")


def required(function: Def) -> list[ast.arg]:
    spec = function.args
    ordered = [*spec.posonlyargs, *spec.args]
    named = [each for each, default in zip(spec.kwonlyargs, spec.kw_defaults, strict=True) if not default]
    found = [*ordered[: len(ordered) - len(spec.defaults)], *named]
    return [each for each in found if each.arg not in {"self", "cls"}]


class Inputs:
    def __init__(self, finder: Finder, module: Module) -> None:
        self._finder = finder
        self._module = module
        self.not_json: list[str] = []
        """The parameters met so far that no fixture can fill."""

    def example(self, function: Def) -> dict[str, Json]:
        wanted = required(function)
        self.not_json += [each.arg for each in wanted if _LIVE_OBJECT.fullmatch(each.arg)]
        return {each.arg: self._argument(each, function) for each in wanted}

    def _argument(self, parameter: ast.arg, function: Def) -> Json:
        value = self._value(parameter.arg, parameter.annotation, self._module, ())
        keys = {
            key: placeholder(key) for node in ast.walk(function) if (key := _key_read(node, parameter.arg))
        }
        return keys | value if isinstance(value, dict) else keys or value

    def _value(self, name: str, kind: ast.expr | None, module: Module, inside: tuple[ast.AST, ...]) -> Json:
        match kind:
            case ast.Subscript(generic, ast.Tuple([first, *_]) | first):
                if last_name(generic) == "Literal":
                    return first.value if isinstance(first, ast.Constant) else placeholder(name)
                if last_name(generic) in _TABLES:
                    return {}
                value = self._value(name, first, module, inside)
                return [value] if last_name(generic) in _LISTS else value
            case ast.BinOp(first):
                return self._value(name, first, module, inside)
            case ast.Name() | ast.Attribute() if last_name(kind) in _TABLES:
                return {}
            case ast.Name() | ast.Attribute():
                return self._named_type(name, kind, module, inside)
        return placeholder(name)

    def _named_type(self, name: str, kind: ast.expr, module: Module, inside: tuple[ast.AST, ...]) -> Json:
        for owner, chain in origins(self._finder, module, chain_of(kind)):
            node = owner.binders[chain[0]][-1].node
            if isinstance(node, ast.ClassDef):
                return None if node in inside else self._instance(node, owner, (*inside, node))
        if last_name(kind) in _LISTS:
            return [placeholder(name)]
        return _SIMPLE.get(last_name(kind), placeholder(name))

    def _instance(self, node: ast.ClassDef, module: Module, inside: tuple[ast.AST, ...]) -> Json:
        fields: dict[str, Json] = {}
        for base in node.bases:
            inherited = self._value("", base, module, inside)
            fields |= inherited if isinstance(inherited, dict) else {}
        is_enum = any("Enum" in last_name(base) for base in node.bases)
        for member in node.body:
            match member:
                case ast.AnnAssign(ast.Name(name), kind):
                    fields[name] = self._value(name, kind, module, inside)
                case ast.Assign(_, ast.Constant(value)) if is_enum:
                    return value
        return fields


def _key_read(node: ast.AST, name: str) -> str | None:
    match node:
        case ast.Subscript(ast.Name(read), ast.Constant(str(key)), ast.Load()) if read == name:
            return key
        case ast.Call(ast.Attribute(ast.Name(read), "get"), [ast.Constant(str(key)), *_]) if read == name:
            return key
    return None
