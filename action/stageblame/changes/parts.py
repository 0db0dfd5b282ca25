"""The things that a stage depends on, and how two versions of them differ."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from stageblame.values import Json, digest


class Part(NamedTuple):
    role: str
    """What it is to the stage. Two revisions are matched by this, so a renamed prompt is the same part."""
    label: str
    """A path, or a setting such as `model`."""
    fingerprint: str
    inner: str = ""
    """Where in the file, as `:SYMBOL` or `#key`."""
    why: str | None = None
    """Why it counts, where that is not plain."""
    editable: bool = False
    """Whether it is a file whose edits can be reverted one by one."""


class Difference(NamedTuple):
    label: str
    edit: str
    reason: str


def setting(label: str, value: Json, role: str | None = None) -> Part:
    """Compared by value, so the order of keys does not count."""
    return Part(role or label, label, digest(json.dumps(value, sort_keys=True, default=str)))


def digest_of(parts: Iterable[Part]) -> str:
    return digest(sorted({(part.role, part.fingerprint) for part in parts}))


def differences(base: Iterable[Part], head: Iterable[Part]) -> list[Difference]:
    before, after = ({part.role: part for part in side} for side in (base, head))
    found = []
    for role, part in (before | after).items():
        old, new = before.get(role), after.get(role)
        if old and new and old.fingerprint == new.fingerprint:
            continue
        # A stage that gives up its own setting was edited itself; the default that it inherits was not.
        named = old if old and old.label.endswith(f".{part.label}") else part
        edit = named.label + named.inner
        verb = "changed" if old and new else "is now used" if new else "is no longer used"
        found.append(Difference(named.label, edit, f"{edit} {verb}" + (f" ({part.why})" if part.why else "")))
    return found
