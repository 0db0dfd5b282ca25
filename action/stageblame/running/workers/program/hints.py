"""Read signatures and types, though some of their names may exist only under TYPE_CHECKING."""

from __future__ import annotations

import contextlib
import functools
import inspect
import sys
import typing
from typing import Any

if sys.version_info >= (3, 14):
    from annotationlib import Format, get_annotations

    signature = functools.partial(inspect.signature, annotation_format=Format.FORWARDREF)
    _written = functools.partial(get_annotations, format=Format.FORWARDREF)
else:
    signature = inspect.signature

    def _written(scope: Any) -> dict[str, Any]:
        return getattr(scope, "__annotations__", {})


@functools.cache
def hints_of(owner: Any) -> dict[str, Any]:
    """Each annotation that can be resolved."""
    hints = {}
    for scope in reversed(owner.__mro__) if inspect.isclass(owner) else [inspect.unwrap(owner)]:
        names = vars(sys.modules.get(getattr(scope, "__module__", ""), typing))
        for name, annotation in _written(scope).items():
            holder = type("Holder", (), {"__annotations__": {name: annotation}})
            with contextlib.suppress(NameError, TypeError, AttributeError, SyntaxError):
                hints.update(typing.get_type_hints(holder, names, names))
    return hints
