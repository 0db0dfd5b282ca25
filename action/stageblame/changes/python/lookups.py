"""The files, folders and modules that reached code names in strings rather than in imports."""

import ast
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from stageblame.changes.python.finder import Finder
from stageblame.changes.python.modules import Statement
from stageblame.changes.python.patterns import ANY, ROOT, Evaluator, Patterns, Place, as_glob
from stageblame.changes.python.syntax import chain_of, last_name
from stageblame.changes.python.targets import origins

_IMPORTS_BY_NAME = {"import_module", "__import__", "run_module"}
_READS_ITSELF = {"read_text", "read_bytes", "open"}
_READS_A_PACKAGE = {"get_data", "read_text", "read_binary", "open_text", "open_binary", "resource_string"}
_READS_ITS_ARGUMENT = re.compile(r"open|read_(csv|json|parquet|excel|table)|from_file|loadtxt|run_path")
_MAY_TAKE_A_FOLDER = re.compile(r"load|read|dir|folder|file|path|template|walk|glob", re.IGNORECASE)
_NEVER_READS = {"dirname", "join", "joinpath", "Path", "str", "abspath", "realpath", "print", "makedirs"}
_NAMES_A_FILE = re.compile(rf"{ROOT}.*|[\w.-]+/\S*|\S*\.[A-Za-z]\w*")
_SETTINGS = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg")
_CLIMBING_PATH = re.compile(rb"\.\./(\w[\w./-]*)")


@dataclass
class Named:
    """Code that is named in strings. It grows with each walk, and the next walk starts from it."""

    modules: dict[str, str] = field(default_factory=dict)
    """Python files that may be imported or run, each with the cause."""
    packages: dict[str, None] = field(default_factory=dict)
    """Packages that are imported only to find the data in them."""
    import_paths: dict[str, None] = field(default_factory=dict)
    """Folders that may be put on `sys.path`."""

    def count(self) -> int:
        return len(self.modules) + len(self.packages) + len(self.import_paths)


class Lookups:
    def __init__(
        self, finder: Finder, statements: Iterable[Statement], entry: str, cwd: str, named: Named
    ) -> None:
        self.files: dict[str, str | None] = {}
        """Files that may be read, each with the cause if its path is not spelt out."""
        self._named = named
        self._finder, self._tree, self._cwd = finder, finder.tree, cwd
        self._evaluator = Evaluator(finder, statements, entry)
        self._named_folders = {cwd: None}
        self._blind_readers: list[Statement] = []
        self._joins_unknown_names = False
        parts: set[ast.AST] = set()
        callees: set[ast.AST] = set()
        for statement, node, place in self._evaluator.nodes:
            if isinstance(node, ast.Call):
                callees.add(node.func)
                self._call(node, place, statement)
            elif node not in callees and _renames_an_importer(node):
                self._import_by_name((ANY,), statement)
            if _is_sys_path_edit(node):
                self._edit_import_paths(node, place)
            if isinstance(node, ast.expr) and not isinstance(node, ast.Name):
                self._mention(node, place, statement, parts)
        self.traced = list(self.files)
        """Those of the files whose path is spelt out, at least in part."""
        for statement in self._blind_readers:
            for folder in [*self._named_folders, posixpath.dirname(statement.module.path)]:
                self._add_data(self._tree.under(folder), f"{statement.label} reads a computed path")
        if self._joins_unknown_names:
            self._follow_settings()

    def _follow_settings(self) -> None:
        """A computed name is taken to stay in its folder, unless a file of settings has one that does not."""
        for path in [path for path in self.files if path.endswith(_SETTINGS)]:
            for name in dict.fromkeys(_CLIMBING_PATH.findall(self._tree.read(path) or b"")):
                self._add_data(self._matching(ANY + name.decode()), f"{path} names it")

    def _mention(self, node: ast.expr, place: Place, statement: Statement, parts: set[ast.AST]) -> None:
        """A path counts wherever it is written, since any function may be the one that opens it."""
        patterns = self._evaluator.patterns(node, place)
        if node in parts or any(pattern.strip(ANY) for pattern in patterns):
            parts.update(_path_parts(node))
        if node in parts:
            return
        for pattern in patterns:
            if _NAMES_A_FILE.fullmatch(pattern) or ANY not in pattern:
                self._add(pattern, statement, folders=False)

    def _call(self, call: ast.Call, place: Place, statement: Statement) -> None:
        name = last_name(call.func)
        subject = call.func.value if isinstance(call.func, ast.Attribute) else None
        if name in _IMPORTS_BY_NAME and (given := _arguments(call)):
            self._import_by_name(self._evaluator.patterns(given[0][1], place), statement)
        elif name in {"load_dotenv", "dotenv_values"} and not call.args:
            self._add_data(self._matching(f"{ANY}.env"), None)
        elif name in {"getsource", "getsourcelines"}:
            self.files |= {
                each.module.path: f"{statement.label} reads source code"
                for each, _, _ in self._evaluator.nodes
            }
        elif name == "files" and call.args:
            self._import_package(call.args[0], place)
        elif name == "PackageLoader" or (name in _READS_A_PACKAGE and len(call.args) > 1):
            self._read_package(call, place, statement)
        elif subject and name in _READS_ITSELF and _is_a_path_method(call):
            self._read(self._evaluator.patterns(subject, place), call, statement)
        elif _READS_ITS_ARGUMENT.fullmatch(name) and (given := _arguments(call)):
            self._read(self._evaluator.patterns(given[0][1], place), call, statement)
        if name not in _NEVER_READS and not self._is_ours(call, place):
            self._hand_over(call, place, statement)

    def _read(self, patterns: Patterns, call: ast.Call, statement: Statement) -> None:
        if _only_writes(call):
            return
        for pattern in patterns:
            self._joins_unknown_names |= ANY in pattern
            if pattern.strip(f"{ANY}/."):
                self._add(pattern, statement, folders=True)
            else:
                self._blind_readers.append(statement)

    def _read_package(self, call: ast.Call, place: Place, statement: Statement) -> None:
        package, *inside = [value for _, value in _arguments(call)] or [ast.Constant(None)]
        names = self._evaluator.patterns(inside[0], place) if inside else ("templates",)
        folders = self._evaluator.package_folders(package, place)
        self._import_package(package, place)
        self._read(tuple(f"{folder}/{name}" for folder in folders for name in names), call, statement)

    def _import_package(self, package: ast.expr, place: Place) -> None:
        self._named.packages |= dict.fromkeys(self._evaluator.patterns(package, place))

    def _hand_over(self, call: ast.Call, place: Place, statement: Statement) -> None:
        """A library that is given a folder or a glob may read anything in it."""
        if chain_of(call.func)[:2] == ("sys", "path"):
            return
        name = last_name(call.func)
        for keyword, argument in _arguments(call):
            expected = _MAY_TAKE_A_FOLDER.search(f"{name} {keyword}")
            for item in argument.elts if isinstance(argument, ast.List | ast.Tuple) else [argument]:
                for pattern in self._evaluator.patterns(item, place):
                    if pattern.startswith(ROOT) or (expected and pattern.strip(f"{ANY}/")):
                        self._add(as_glob(pattern), statement, folders=True)

    def _is_ours(self, call: ast.Call, place: Place) -> bool:
        """A function of the repository's is reached too, and what it reads is found there."""
        found = origins(self._finder, place.module, chain_of(call.func))
        return any(isinstance(module.binders[chain[0]][0].node, ast.FunctionDef) for module, chain in found)

    def _add(self, pattern: str, statement: Statement, folders: bool) -> None:
        for path in self._in_repository(pattern, statement):
            if ANY in path:
                shown = path.replace(ANY, "*")
                matches = self._matching(path) + (self._matching(f"{path}/{ANY}") if folders else [])
                self._add_data(matches, f"{statement.label} reads {shown}")
                self._named.modules |= dict.fromkeys(
                    matches if path.endswith(".py") else [], f"{statement.label} names {shown}"
                )
            elif path in self._tree.files and path.endswith(".py"):
                if path != statement.module.path:
                    self._named.modules[path] = f"{statement.label} names {path}"
            elif path in self._tree.files:
                self.files[path] = None
            elif path in self._tree.folders and folders:
                self._add_data(self._tree.under(path), f"{statement.label} reads the folder {path or '.'}")
            elif path in self._tree.folders and pattern.strip("/"):
                self._named_folders[path] = None

    def _add_data(self, paths: Iterable[str], why: str | None) -> None:
        for path in paths:
            if not path.endswith(".py"):
                self.files.setdefault(path, why)

    def _in_repository(self, pattern: str, statement: Statement) -> list[str]:
        if pattern.startswith(ANY):
            return [ANY + pattern.rpartition("../")[2].lstrip(f"{ANY}/")]
        # The module's own folder is for a relative path that a helper joins to it.
        starts = [self._cwd, posixpath.dirname(statement.module.path)]
        paths = (posixpath.normpath(posixpath.join(ROOT, start, pattern)) for start in starts)
        inside = [path.removeprefix(ROOT).lstrip("/") for path in paths if path.startswith(ROOT)]
        literal = [] if ANY in pattern else inside
        found = [path for path in literal if path in self._tree.files or path in self._tree.folders]
        return found[:1] or list(dict.fromkeys(inside))

    def _matching(self, pattern: str, paths: Iterable[str] | None = None) -> list[str]:
        pieces = re.split(f"{ANY}+", pattern.replace(f"/{ANY}/", f"/{ANY}"))
        matches = re.compile(".*".join(map(re.escape, pieces))).fullmatch
        return [path for path in (self._tree.files if paths is None else paths) if matches(path)]

    def _import_by_name(self, names: Patterns, statement: Statement) -> None:
        why = f"{statement.label} imports a module by name"
        for pattern in names:
            stem = pattern.lstrip(".").replace(".", "/")
            # A relative name is resolved against an argument that may be any package.
            starts = (
                [ANY]
                if pattern.startswith(".")
                else [posixpath.join(each, "") for each in self._finder.roots]
            )
            for start in starts:
                for ending in (".py", "/__init__.py"):
                    self._named.modules |= dict.fromkeys(self._matching(start + stem + ending), why)

    def _edit_import_paths(self, edit: ast.AST, place: Place) -> None:
        match edit:
            case ast.Call(ast.Attribute(_, "insert" | "append" | "addsitedir"), [*_, added]):
                patterns = self._evaluator.patterns(added, place)
            case _:
                patterns = (ANY,)
        for pattern in patterns:
            path = posixpath.normpath(posixpath.join(ROOT, self._cwd, pattern))
            wanted = (
                pattern.replace(f"{ANY}/", ANY)
                if pattern.startswith(ANY)
                else path.removeprefix(ROOT).lstrip("/")
            )
            wanted = ANY if ANY in pattern and ".." in pattern else wanted
            self._named.import_paths |= dict.fromkeys(self._matching(wanted, sorted(self._tree.folders)))


def _arguments(call: ast.Call) -> list[tuple[str, ast.expr]]:
    return [("", each) for each in call.args] + [(each.arg or "", each.value) for each in call.keywords]


def _path_parts(node: ast.expr) -> list[ast.AST]:
    """The pieces of a built path, which mean nothing alone. A choice's options are whole paths."""
    match node:
        case ast.IfExp() | ast.BoolOp():
            return []
        case ast.Call(ast.Attribute(subject, "format")):
            return [node.func, subject]
    return list(ast.iter_child_nodes(node))


def _is_a_path_method(call: ast.Call) -> bool:
    """`path.open("r")` rather than `gzip.open(path)`."""
    match call.args:
        case [ast.Constant(str(mode)), *_]:
            return last_name(call.func) != "open" or set(mode) <= set("rwaxbt+")
    return not call.args or last_name(call.func) != "open"


def _only_writes(call: ast.Call) -> bool:
    texts = [value.value for _, value in _arguments(call) if isinstance(value, ast.Constant)]
    return any(text in {"w", "wb", "wt", "a", "ab", "at", "x", "xb"} for text in texts[-2:])


def _renames_an_importer(node: ast.AST) -> bool:
    """Under another name, or passed as a value, its calls cannot be found."""
    if isinstance(node, ast.alias):
        return node.name in _IMPORTS_BY_NAME and node.asname is not None
    return last_name(node) in _IMPORTS_BY_NAME


def _is_sys_path_edit(node: ast.AST) -> bool:
    match node:
        case ast.ImportFrom("sys", names):
            return any(each.name == "path" for each in names)
        case ast.Call(callee):
            return chain_of(callee)[:-1] == ("sys", "path") or last_name(callee) == "addsitedir"
        case ast.Assign([ast.Subscript(target)]) | ast.Assign([target]) | ast.AugAssign(target):
            return chain_of(target) == ("sys", "path")
    return False
