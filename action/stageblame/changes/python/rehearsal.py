"""A rehearsal of importing modules, to learn which statements change what.

It follows every branch with stand-in objects, and steps into the repository's functions when
module-level code calls them. None of the user's code is executed.
"""

import ast
from collections.abc import Iterable

from stageblame.changes.python import libraries
from stageblame.changes.python.calls import Calls
from stageblame.changes.python.effects import MAY_NOT_IMPORT
from stageblame.changes.python.modules import Module
from stageblame.changes.python.objects import (
    Arguments,
    Frame,
    Library,
    Thing,
    Values,
    lineage,
    members,
    union,
    within,
)
from stageblame.changes.python.syntax import (
    Comprehension,
    Def,
    Function,
    Import,
    imports_of,
    last_name,
    names_bound,
    parameters,
    parts_of,
)

_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.BitOr: "or", ast.RShift: "rshift", ast.LShift: "lshift"}
_MARKERS = {"staticmethod", "classmethod", "property", "cached_property", "setter", "abstractmethod"}


class Rehearsal(Calls):
    def load(self, modules: Iterable[Module]) -> None:
        for module in modules:
            if module in self.effects.loaded:
                continue
            frame = self.effects.loaded[module] = Frame(module)
            for statement in module.statements:
                with self._within(statement):
                    self._run(statement.node, frame)

    def _run_body(self, function: Function, frame: Frame) -> None:
        if isinstance(function, ast.Lambda):
            frame.returns = self._value(function.body, frame, frame.result_unused)
        else:
            self._run_all(function.body, frame)

    def _run_all(self, nodes: Iterable[ast.AST], frame: Frame) -> None:
        for node in nodes:
            self._run(node, frame)

    def _run(self, node: ast.AST, frame: Frame) -> None:
        match node:
            case ast.Import() | ast.ImportFrom():
                for wanted in imports_of(node):
                    self._import(wanted, frame)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._define(node, self._function(node, frame), frame)
            case ast.ClassDef():
                self._define(node, self._class(node, frame), frame)
            case ast.Expr(value) | ast.Assign([ast.Name("_")], value):
                self._value(value, frame, unused=True)
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.Delete():
                self._run_assignment(node, frame)
            case ast.Return(ast.expr() as value):
                frame.returns = union(frame.returns, self._value(value, frame, frame.result_unused))
            case ast.expr():
                self._value(node, frame)
            case _:
                self._run_control_flow(node, frame)

    def _run_assignment(self, node: ast.stmt, frame: Frame) -> None:
        match node:
            case ast.Assign(targets, value):
                values = self._value(value, frame)
                for target in targets:
                    self._assign(target, values, frame)
            case ast.AnnAssign(target, annotation, optional):
                self._annotate(annotation, frame)
                self._assign(target, self._value(optional, frame) if optional else (), frame)
            case ast.AugAssign(target, _, value):
                values = self._value(value, frame)
                self._change((each for each in self._value(target, frame) if isinstance(each, Thing)), values)
                self._assign(target, values, frame)
            case ast.Delete(targets):
                if frame.maker is None:
                    self._affect_everything(MAY_NOT_IMPORT)
                for target in targets:
                    self._assign(target, (), frame)

    def _run_control_flow(self, node: ast.AST, frame: Frame) -> None:
        match node:
            case ast.If(test, _, otherwise) if last_name(test) == "TYPE_CHECKING":
                return self._run_all(otherwise, frame)
            case ast.For(target, source, body) | ast.AsyncFor(target, source, body):
                self._assign(target, within(self._value(source, frame)), frame)
                # Twice, so that the top of the loop sees what the bottom has bound.
                return self._run_all([*body, *body, *node.orelse], frame)
            case ast.While(_, body):
                self._run_all(body, frame)
            case ast.withitem(context, target):
                values = self._value(context, frame)
                entered = self._call_special(values, ("__enter__", "__exit__"), ())
                return self._assign(target, union(values, entered), frame) if target else None
            case ast.Match(subject, cases):
                captured = within(self._value(subject, frame))
                patterns = (part for case in cases for part in ast.walk(case.pattern))
                for name in (name for part in patterns for name in names_bound(part)):
                    self._set(name, captured, frame)
            case ast.Raise() | ast.Assert() if frame.maker is None:
                self._affect_everything(MAY_NOT_IMPORT)
            case ast.ExceptHandler(name=str(name)):
                self._set(name, (), frame)
        return self._run_all(ast.iter_child_nodes(node), frame)

    def _import(self, wanted: Import, frame: Frame) -> None:
        steps = self.finder.steps_of(wanted, frame.module)
        for modules in steps:
            self.load(modules)
        values: Values = tuple(steps[-1] if wanted.name or wanted.alias else steps[0])
        if steps[-1] or not libraries.surely_imports(wanted):
            self.effects.readers.add(self._statement)
        if not steps[-1]:
            values = (Library(wanted.name or wanted.module[-1]),)
            if frame.maker is None and not libraries.surely_imports(wanted):
                self._affect_everything(MAY_NOT_IMPORT)
        elif wanted.name == "*":
            return self._import_all(steps[-1], frame)
        elif wanted.name:
            self.load(self.finder.children(steps[-1], wanted.name))
            having = [module for module in steps[-1] if self._has(module, wanted.name)]
            values = self._attribute(tuple(having) or values, wanted.name)
        return self._set(wanted.binds, values, frame)

    def _has(self, module: Module, name: str) -> bool:
        return name in self.effects.loaded[module].names or bool(self.finder.children([module], name))

    def _import_all(self, modules: list[Module], frame: Frame) -> None:
        for module in modules:
            listed = {word for each in module.binders.get("__all__", []) for word in each.uses.words}
            for name in sorted(listed - {"__all__"}):
                self.load(self.finder.children([module], name))
            for name in [*self.effects.loaded[module].names, *sorted(listed)]:
                if name != "__all__":
                    frame.names[name] = union(frame.names.get(name, ()), self._global_of(module, name))

    def _function(self, node: Function, frame: Frame) -> Thing:
        for annotation in [*(each.annotation for each in parameters(node)), getattr(node, "returns", None)]:
            self._annotate(annotation, frame)
        defaults = self._values(filter(None, [*node.args.defaults, *node.args.kw_defaults]), frame)
        return Thing(self._statement, "function", defaults, code=(node, frame))

    def _annotate(self, annotation: ast.expr | None, frame: Frame) -> None:
        if annotation and "annotations" not in frame.module.binders:
            self._value(annotation, frame)

    def _class(self, node: ast.ClassDef, frame: Frame) -> Thing:
        bases = self._values(node.bases, frame)
        options = self._values((keyword.value for keyword in node.keywords), frame)
        body = Frame(frame.module, self._statement, frame)
        self._run_all(node.body, body)
        for member in union(*body.names.values()):
            if isinstance(member, Thing) and member.code and member.code[1] is body:
                member.code = (member.code[0], frame)  # a method does not see its class's names
        made = Thing(self._statement, "class", classes=union(bases, options), fields=body.names)
        self._call_special(union(*body.names.values()), ["__set_name__"], (made,))
        self._call(members(made, "__init_subclass__"), Arguments(anywhere=options))
        if metaclasses := [each for each in lineage(made)[1:] if Library("type") in each.classes]:
            self._call_special(tuple(metaclasses), ("__new__", "__init__"), (made,))
        return made

    def _define(self, node: Def | ast.ClassDef, made: Thing, frame: Frame) -> None:
        values: Values = (made,)
        for decorator in reversed(node.decorator_list):
            if last_name(decorator) in _MARKERS:
                continue
            self._note_registration(decorator.func if isinstance(decorator, ast.Call) else decorator, frame)
            arguments = Arguments((values,))
            if isinstance(decorator, ast.Attribute):
                results = self._call_method(
                    self._value(decorator.value, frame), decorator.attr, arguments, False
                )
            else:
                results = self._call(self._value(decorator, frame), arguments)
            values = union(results, [made])
        self._set(node.name, values, frame)

    def _note_registration(self, decorator: ast.expr, frame: Frame) -> None:
        """`@agent.tool` changes `agent`, and so does `@tool` after `tool = agent.tool`."""
        subject = decorator.value if isinstance(decorator, ast.Attribute) else decorator
        for each in self._value(subject, frame):
            if isinstance(each, Thing) and each.kind == "object" and not members(each, last_name(decorator)):
                self.effects.registrations[each.maker][self._statement] = None

    def _assign(self, target: ast.expr, values: Values, frame: Frame) -> None:
        match target:
            case ast.Name(name):
                self._set(name, values, frame)
            case ast.Attribute(subject, name):
                self._set_attribute(self._value(subject, frame), name, values)
            case ast.Subscript(subject, key):
                self._set_item(self._value(subject, frame), union(values, self._value(key, frame)))
            case ast.Starred(inner):
                self._assign(inner, values, frame)
            case ast.Tuple(parts) | ast.List(parts):
                for part in parts:
                    self._assign(part, within(values), frame)

    def _set(self, name: str, values: Values, frame: Frame) -> None:
        if frame.maker is None or name in frame.globals:
            return self._set_global(frame.module, name, values)
        if name in frame.nonlocals and frame.outer:
            frame = frame.outer.holder(name) or frame
            self._note_change(frame.maker)
        frame.names[name] = union(frame.names.get(name, ()), values)
        return None

    def _values(self, nodes: Iterable[ast.AST], frame: Frame, unused: bool = False) -> Values:
        return union(*(self._value(node, frame, unused) for node in nodes if isinstance(node, ast.expr)))

    def _value(self, node: ast.expr, frame: Frame, unused: bool = False) -> Values:
        match node:
            case ast.Constant():
                return ()
            case ast.Name(name):
                return self._charge(self._look_up(name, frame))
            case ast.Attribute(subject, name):
                return self._attribute(self._value(subject, frame), name)
            case ast.Subscript(subject, key):
                subjects, keys = self._value(subject, frame), self._value(key, frame)
                return union(within(subjects), self._call_special(subjects, ["__getitem__"], keys))
            case ast.Call() if part := self._statement.plain_calls.get(node):
                with self._within(part):
                    return self._value_of_call(node, frame, unused)
                return (Library(part.label),)  # it was too intricate to follow
            case ast.Call():
                return self._value_of_call(node, frame, unused)
            case ast.Lambda():
                return (self._function(node, frame),)
            case ast.NamedExpr(target, value):
                self._assign(target, values := self._value(value, frame), frame)
                return values
        return self._value_of_compound(node, frame, unused)

    def _value_of_compound(self, node: ast.expr, frame: Frame, unused: bool) -> Values:
        if isinstance(node, Comprehension):
            frame = Frame(frame.module, self._statement, frame)
            for generator in node.generators:
                self._assign(generator.target, within(self._value(generator.iter, frame)), frame)
                self._values(generator.ifs, frame)
        parts = self._values(parts_of(node), frame, unused)
        match node:
            case ast.JoinedStr() | ast.FormattedValue() | ast.Compare():
                return ()
            case ast.Await() | ast.BoolOp() | ast.IfExp() | ast.Starred():
                return parts
            case ast.Yield() | ast.YieldFrom():
                frame.returns = union(frame.returns, parts)
                return ()
            case ast.BinOp(_, operator):
                self._change(parts if unused else (), parts)  # such as `first >> second`
                name = _OPERATORS.get(type(operator))
                results = self._call_special(parts, [f"__{name}__", f"__r{name}__"], parts) if name else ()
                return (Thing(self._statement, "object", parts), *results)
        return (Thing(self._statement, "container", parts),)

    def _value_of_call(self, node: ast.Call, frame: Frame, unused: bool) -> Values:
        arguments = self._arguments(node, frame)
        match node.func:
            case ast.Attribute(ast.Call(ast.Name("super")), name):
                receivers = next(iter(frame.names.values()), ())
                self._change(receivers if unused else (), arguments.all)
                return self._call_method(receivers, name, arguments, unused)
            case ast.Attribute(subject, name):
                return self._call_method(self._value(subject, frame, unused), name, arguments, unused)
        return self._call(self._value(node.func, frame), arguments, unused)

    def _arguments(self, node: ast.Call, frame: Frame) -> Arguments:
        named = tuple((each.arg, self._value(each.value, frame)) for each in node.keywords if each.arg)
        spread = self._values((each.value for each in node.keywords if not each.arg), frame)
        if any(isinstance(each, ast.Starred) for each in node.args):
            return Arguments((), named, within(union(self._values(node.args, frame), spread)))
        return Arguments(tuple(self._value(each, frame) for each in node.args), named, within(spread))

    def _look_up(self, name: str, frame: Frame) -> Values:
        self.effects.readers.add(self._statement)
        if holder := frame.holder(name):
            return holder.names[name]
        if not libraries.is_builtin(name) and not frame.holder("*"):
            self._note_unresolved(name)
        return (Library(name),)
