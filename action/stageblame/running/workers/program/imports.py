"""Import a revision's own code, even when the checkout is installed in editable mode."""

from __future__ import annotations

import importlib
import inspect
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from .hints import signature


class RevisionFinder:
    """Sends every import that would come from the checkout to the same path in the revision."""

    def __init__(self, checkout: Path, root: Path) -> None:
        self._checkout = checkout
        self._root = root
        # An interpreter may live in the checkout; the checkout may also live in /usr.
        own = Path(sys.base_prefix).resolve()
        self._left_alone = [root] if checkout.is_relative_to(own) else [root, own]

    def install(self, import_paths: Sequence[str], target: str) -> None:
        module = target.partition(":")[0].partition(".")[0]
        if getattr(PathFinder.find_spec(module, import_paths), "has_location", False):
            sys.modules.pop(module, None)  # a stage in `resource.py` is not the module that we imported
        sys.path[:] = [*import_paths, *map(self._moved, sys.path)]
        sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is None or not spec.has_location or spec.origin is None:
            return spec
        origin = self._moved(spec.origin)
        if origin == spec.origin:
            return spec
        if not Path(origin).exists():
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return spec_from_file_location(name, origin)

    def _moved(self, location: str) -> str:
        # An environment inside the checkout is not part of any revision.
        if "site-packages" in location:
            return location
        path = Path(location)
        if path.is_relative_to(self._root):
            return location
        path = path.resolve()
        if not path.is_relative_to(self._checkout) or any(map(path.is_relative_to, self._left_alone)):
            return location
        return str(self._root / path.relative_to(self._checkout))


def resolve(target: str) -> tuple[Any, type | None]:
    """What `module:name` names, and its class if it is a method that still needs an instance."""
    module, _, name = target.partition(":")
    owner: Any = None
    found: Any = importlib.import_module(module)
    for attribute in name.split("."):
        owner, found = found, getattr(found, attribute)
    if not callable(found):
        raise TypeError(f"{name} is a {type(found).__name__}, which cannot be called")
    is_static = inspect.isclass(owner) and isinstance(inspect.getattr_static(owner, attribute), staticmethod)
    needs_instance = inspect.isclass(owner) and inspect.isfunction(found) and not is_static
    return found, owner if needs_instance else None


def load(target: str) -> Any:
    found, owner = resolve(target)
    if owner is None:
        return found
    try:
        signature(owner).bind()
    except TypeError:
        raise TypeError(
            f"{owner.__name__} needs arguments; name the method of an instance, as in module:instance.method"
        ) from None
    return found.__get__(owner())
