"""What is assumed of code outside the repository, which is never read."""

import builtins
import importlib
import re
import sys

from stageblame.changes.python.syntax import Import

_CHANGES = re.compile(
    r"(add|append|appendleft|clear|config|configure|discard|enable|disable|extend|init|initialize|insert|install"
    r"|instrument|load_dotenv|patch|pop|popitem|popleft|push|put|register|remove|reset|reverse|seed|set|setdefault"
    r"|setup|sort|update|use|write|choice|choices|randint|random|randrange|sample|shuffle|uniform|readline|send"
    r"|heappop|setitem|delitem|__setitem__|__next__)(_.+)?"
)
_REPORTS = {"print", "pprint", "debug", "info", "warn", "warning", "error", "exception", "makedirs", "mkdir"}
_CALLS_BACK = {"map", "filter", "reduce", "sorted", "sort", "min", "max", "sub", "start", "submit", "invoke"}
_GIVES_A_PART = re.compile(r"get(attr)?|pop(item|left)?|setdefault|next|vars|cast|choice")
_IMPORTS = {"import_module", "__import__", "exec", "eval", "exec_module", "run_path", "run_module", "reload"}
# Importing these here is quick and does nothing, so a name taken from them can be checked.
_CHECKED = {
    *("abc", "collections", "collections.abc", "contextlib", "copy", "dataclasses", "datetime", "enum"),
    *("functools", "itertools", "json", "math", "operator", "os", "os.path", "pathlib", "random", "re"),
    *("string", "textwrap", "time", "typing"),
}
_MODULE_NAMES = {"__file__", "__path__", "__builtins__", "__class__", "__dict__", "__annotations__"}


def changes_its_subject(function: str, result_unused: bool) -> bool:
    """A call whose result is dropped was made for its effect. Any other is judged by its name."""
    return function not in _REPORTS and (result_unused or bool(_CHANGES.fullmatch(function)))


def calls_back(function: str) -> bool:
    """Whether it runs the functions that it is given. Most, such as a graph's `add_node`, only keep them."""
    return function in _CALLS_BACK


def gives_a_part(function: str) -> bool:
    return bool(_GIVES_A_PART.fullmatch(function))


def gives_shared_state(function: str) -> bool:
    """Such as `getcontext()`, `get_settings()` or `globals()`."""
    return function.startswith("get") or function in {"globals", "locals", "vars"}


def runs_unseen_code(function: str) -> bool:
    return function in _IMPORTS


def is_container(name: str) -> bool:
    return name in {"list", "dict", "set", "defaultdict", "deque"}


def is_builtin(name: str) -> bool:
    return hasattr(builtins, name) or name in _MODULE_NAMES


def surely_imports(wanted: Import) -> bool:
    """Whether an import from outside can neither fail nor change anything."""
    module = ".".join(wanted.module)
    if module in _CHECKED:
        return wanted.name is None or hasattr(importlib.import_module(module), wanted.name)
    return wanted.name is None and module in sys.stdlib_module_names
