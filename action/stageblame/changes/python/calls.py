"""What a call, an attribute or an assignment does to the stand-in objects."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from stageblame.changes.python import libraries
from stageblame.changes.python.effects import MAY_NOT_IMPORT, RUNS_AT_IMPORT, Effects
from stageblame.changes.python.finder import Finder
from stageblame.changes.python.modules import Module, Statement
from stageblame.changes.python.objects import (
    Arguments,
    Frame,
    Library,
    LibraryMethod,
    Method,
    Thing,
    Value,
    Values,
    members,
    union,
    within,
)
from stageblame.changes.python.syntax import Def, Function, body_of, last_name, parameters

_WORK_PER_STATEMENT = 20_000  # values handled: some tens of milliseconds


class _TooIntricate(Exception):
    """A statement leads through more code than is worth following."""


class Calls(ABC):
    """The half of the rehearsal that deals in objects; `Rehearsal` adds the half that deals in syntax."""

    def __init__(self, finder: Finder) -> None:
        self.finder = finder
        self.effects = Effects()
        self._running: list[Statement] = []
        self._active: list[Function] = []
        self._work_left = _WORK_PER_STATEMENT

    @abstractmethod
    def _run_body(self, function: Function, frame: Frame) -> None: ...

    @property
    def _statement(self) -> Statement:
        return self._running[-1]

    @contextmanager
    def _within(self, statement: Statement) -> Iterator[None]:
        self._running.append(statement)
        self.effects.order.append(statement)
        outer = self._active, self._work_left
        self._active, self._work_left = [], _WORK_PER_STATEMENT
        try:
            yield
        except _TooIntricate:
            self._affect_everything()
            for name in statement.binds:
                self._set_global(statement.module, name, (Library(name),))
        self._active, self._work_left = outer
        self._running.pop()

    def _charge(self, values: Values) -> Values:
        self._work_left -= 1 + len(values)
        if self._work_left < 0:
            raise _TooIntricate
        return values

    def _affect_everything(self, why: str = RUNS_AT_IMPORT) -> None:
        self.effects.everywhere.setdefault(self._statement, why)

    def _note_unresolved(self, name: str) -> None:
        self._affect_everything(MAY_NOT_IMPORT)
        self.effects.unresolved[self._statement].add(name)

    def _note_change(self, maker: Statement | None) -> None:
        if maker and maker is not self._statement:
            self.effects.changers[maker][self._statement] = None

    def _change(self, subjects: Iterable[Value], added: Values = ()) -> None:
        for subject in subjects:
            if isinstance(subject, Thing):
                self._note_change(subject.maker)
                subject.holds = self._charge(union(subject.holds, added))
            elif isinstance(subject, Library | Module):
                self._affect_everything()

    def _set_global(self, module: Module, name: str, values: Values) -> None:
        names = self.effects.loaded[module].names
        names[name] = union(names.get(name, ()), values)
        if module is not self._statement.module or name not in self._statement.binds:
            self.effects.rebinders[module, name][self._statement] = None

    def _set_attribute(self, subjects: Values, name: str, values: Values) -> None:
        for subject in subjects:
            if isinstance(subject, Module):
                self._set_global(subject, name, values)
                continue
            self._change([subject])
            if isinstance(subject, Thing):
                self._call(members(subject, "__setattr__"), Arguments(anywhere=values))
                setters = [each for each in members(subject, name) if _decorated(each, "setter")]
                self._call(tuple(setters), Arguments(anywhere=values))
                subject.fields[name] = union(subject.fields.get(name, ()), values)

    def _set_item(self, subjects: Values, values: Values) -> None:
        self._change(subjects, values)
        views = [each for each in subjects if isinstance(each, Thing) and _is_wrapper(each)]
        self._change((each for view in views for each in view.holds if _is_container(each)), values)
        self._call_special(subjects, ["__setitem__"], values)

    def _call_special(self, subjects: Values, names: Iterable[str], values: Values) -> Values:
        found = (members(each, name) for name in names for each in subjects if isinstance(each, Thing))
        return self._call(union(*found), Arguments(anywhere=values))

    def _attribute(self, subjects: Values, name: str) -> Values:
        return union(*(self._charge(self._attribute_of(subject, name)) for subject in subjects))

    def _attribute_of(self, subject: Value, name: str) -> Values:
        match subject:
            case Library():
                return (Library(name),)
            case Module():
                return self._global_of(subject, name)
            case Thing() if name == "__class__":
                return subject.classes
            case Thing() if found := members(subject, name):
                properties = [each for each in found if _decorated(each, "property", "cached_property")]
                # A dataclass or a model replaces the class's default with what the instance was given.
                given = (
                    () if name in subject.fields or isinstance(found[0], Method) else within(subject.holds)
                )
                # A cached result is kept in the subject, so whatever changes it changes the subject.
                keeper = [subject for each in found if _decorated(each, "cached_property")]
                return union(found, given, keeper, self._call(tuple(properties), Arguments()))
            case Thing() if libraries.changes_its_subject(name, result_unused=False):
                return union([LibraryMethod(name, subject)], within((subject,)))
        return within((subject,))

    def _global_of(self, module: Module, name: str) -> Values:
        names = self.effects.loaded[module].names
        children = [each for each in self.finder.children([module], name) if each in self.effects.loaded]
        if name in names or children:
            return union(names.get(name, ()), children)
        if not name.startswith("__"):
            self._note_unresolved(name)
        return (Library(name),)

    def _call(self, callees: Values, arguments: Arguments, unused: bool = False) -> Values:
        return union(*(self._call_one(callee, arguments, unused) for callee in callees))

    def _call_one(self, callee: Value, arguments: Arguments, unused: bool) -> Values:
        self._charge(arguments.all)
        match callee:
            case Library(name):
                return self._call_library(name, arguments, unused)
            case LibraryMethod(name, receiver):
                return self._call_library_method(receiver, name, arguments, unused)
            case Method(function, receiver):
                return self._call_one(function, _with_receiver(callee, receiver, arguments), unused)
            case Thing(kind="function"):
                return self._call_function(callee, arguments, unused)
            case Thing(kind="class"):
                instance = Thing(self._statement, "object", arguments.all, (callee,))
                made = self._call(members(callee, "__new__"), arguments)
                for name in ("__init__", "__post_init__", "model_post_init"):
                    self._call(members(instance, name), arguments)
                return union([instance], made)
            case Thing():
                return self._call_object(callee, arguments, unused)
        return ()

    def _call_function(self, function: Thing, arguments: Arguments, unused: bool) -> Values:
        assert function.code
        node, outer = function.code
        if node in self._active:
            return arguments.all
        frame = Frame(outer.module, self._statement, outer, _bind(node, arguments, function.holds))
        frame.globals = body_of(node).globals
        frame.nonlocals = body_of(node).nonlocals
        frame.result_unused = unused
        self._active.append(node)
        self._run_body(node, frame)
        self._active.pop()
        return frame.returns

    def _call_object(self, callee: Thing, arguments: Arguments, unused: bool) -> Values:
        if own := members(callee, "__call__"):
            return self._call(own, arguments, unused)
        if unused:
            self._change([callee], arguments.all)
        # A library's wrapper, such as `partial` or `cache`, runs what it wraps and may keep the result.
        results = self._call_back((callee,), union(callee.holds, arguments.all))
        made = Thing(self._statement, "object", union([callee], arguments.all))
        return union([made, callee], results) if results else (made,)

    def _call_back(self, candidates: Values, arguments: Values) -> Values:
        wrapped = self._charge(within(tuple(each for each in candidates if _is_wrapper(each))))
        functions = [each for each in union(candidates, wrapped) if _is_function(each)]
        return self._call(tuple(functions), Arguments(anywhere=within(arguments)))

    def _call_library(self, name: str, arguments: Arguments, unused: bool) -> Values:
        first = arguments.positional[0] if arguments.positional else ()
        has_effect = name != "set" and libraries.changes_its_subject(name, unused)  # `set()` is the type
        if name in {"setattr", "delattr", "next"}:
            self._change(first, arguments.all)
        elif name == "type" and len(arguments.positional) == 1:
            return union(*(each.classes for each in first if isinstance(each, Thing)))
        elif has_effect or libraries.runs_unseen_code(name):
            self._affect_everything()
        if libraries.gives_a_part(name) and first:
            return union(within(arguments.all), *(self._everything_in(each) for each in first))
        if libraries.gives_shared_state(name) or libraries.runs_unseen_code(name):
            return (Library(name),)
        results = self._call_back(arguments.all, arguments.all) if libraries.calls_back(name) else ()
        held = union(arguments.all, results)
        return (Thing(self._statement, "container" if libraries.is_container(name) else "object", held),)

    def _everything_in(self, subject: Value) -> Values:
        """What a computed attribute of a module or an object may be."""
        if isinstance(subject, Module):
            return union(*self.effects.loaded[subject].names.values())
        if isinstance(subject, Thing):
            owners = [each for each in (subject, *subject.classes) if isinstance(each, Thing)]
            return union(*(members(subject, name) for owner in owners for name in owner.fields))
        return ()

    def _call_method(self, receivers: Values, name: str, arguments: Arguments, unused: bool) -> Values:
        results = []
        for receiver in receivers:
            if isinstance(receiver, Thing) and not members(receiver, name):
                results.append(self._charge(self._call_library_method(receiver, name, arguments, unused)))
            elif not isinstance(receiver, Method):
                results.append(self._call(self._attribute_of(receiver, name), arguments, unused))
        return union(*results) if receivers else (Thing(self._statement, "object", arguments.all),)

    def _call_library_method(self, receiver: Thing, name: str, arguments: Arguments, unused: bool) -> Values:
        if libraries.changes_its_subject(name, unused):
            self._change([receiver], arguments.all)
            self._change(each for each in arguments.all if _is_container(each))
        held = self._charge(union([receiver], arguments.all))
        if libraries.calls_back(name):
            held = union(held, self._call_back(held, held))
        return within(held) if libraries.gives_a_part(name) else (Thing(self._statement, "object", held),)


def _is_function(value: Value) -> bool:
    return value.kind == "function" if isinstance(value, Thing) else isinstance(value, Method | LibraryMethod)


def _is_container(value: Value) -> bool:
    return isinstance(value, Thing) and value.kind == "container"


def _is_wrapper(value: Value) -> bool:
    return isinstance(value, Thing) and value.kind == "object" and not value.classes


def _decorated(value: Value, *decorators: str) -> bool:
    node = value.function.code[0] if isinstance(value, Method) and value.function.code else None
    return isinstance(node, Def) and any(last_name(each) in decorators for each in node.decorator_list)


def _with_receiver(method: Method, receiver: Thing, arguments: Arguments) -> Arguments:
    if _decorated(method, "staticmethod"):
        return arguments
    if receiver.kind != "class" and not _decorated(method, "classmethod"):
        return arguments.after(receiver)
    # `Base.method(self)` passes its own receiver, and a class method takes the class.
    first = union([receiver], receiver.classes if receiver.kind != "class" else (), *arguments.positional[:1])
    return Arguments((first,), arguments.named, union(*arguments.positional, arguments.anywhere))


def _bind(function: Function, arguments: Arguments, defaults: Values) -> dict[str, Values]:
    spec = function.args
    ordered = [each.arg for each in (*spec.posonlyargs, *spec.args)]
    given = dict(zip(ordered, arguments.positional, strict=False)) | dict(arguments.named)
    names = {
        each.arg: given.get(each.arg, union(arguments.anywhere, defaults)) for each in parameters(function)
    }
    return names | {rest.arg: arguments.all for rest in (spec.vararg, spec.kwarg) if rest}
