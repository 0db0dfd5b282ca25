"""The separate edits inside a stage's files, and the stage with some of them undone."""

import symtable
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from itertools import combinations
from typing import TypeAlias

from stageblame.changes.documents import read_text
from stageblame.changes.pipeline import Pipeline
from stageblame.changes.repository import Revision
from stageblame.changes.stage import StageVersion
from stageblame.errors import InputError

MAX_LINES = 5000  # a longer file is data, and slow to compare


@dataclass(frozen=True, order=True)
class Hunk:
    """Adjacent changed lines at head, from 1 and inclusive. A deletion takes in a neighbouring line."""

    path: str
    start: int
    end: int
    restore: str
    """The text that, in place of these lines, undoes the edit."""


Group: TypeAlias = tuple[Hunk, ...]


def hunk_groups(
    base: Pipeline, head: Pipeline, stage: str, works: Callable[[StageVersion], bool]
) -> list[Group]:
    """The edits that alter the stage. Those that cannot be reverted alone are joined."""
    before, after = base.stages[stage], head.stages[stage]
    files = _edited_files(before, after)
    tolerated = _undefined(before, files.values()) | _undefined(after, files)

    @cache
    def version(*hunks: Hunk) -> StageVersion | None:
        try:
            reverted = with_reverted(head, stage, hunks)
        except InputError:
            return None
        return reverted if _undefined(reverted, {hunk.path for hunk in hunks}) <= tolerated else None

    def effect(*hunks: Hunk) -> str | None:
        reverted = version(*hunks)
        return reverted.digest if reverted else None

    @cache
    def stands_alone(group: Group) -> bool:
        reverted = version(*group)
        return reverted is not None and (reverted.digest == after.digest or works(reverted))

    hunks = [
        hunk if effect(hunk) in (None, after.digest) else _trimmed(hunk, effect)
        for new, old in files.items()
        for hunk in _diff(new, _lines(base.revision, old), _lines(head.revision, new))
    ]
    return [group for group in _joined(hunks, stands_alone) if effect(*group) != after.digest]


def with_reverted(head: Pipeline, stage: str, hunks: Collection[Hunk]) -> StageVersion:
    files = {hunk.path: _lines(head.revision, hunk.path) for hunk in hunks}
    for hunk in sorted(hunks, reverse=True):
        files[hunk.path][hunk.start - 1 : hunk.end] = [hunk.restore]
    for path, lines in files.items():
        if not (head.revision.read(path) or b"").endswith(b"\n"):
            lines[:] = ["".join(lines).removesuffix("\n")]
    revision = head.revision.patched({path: "".join(lines).encode() for path, lines in files.items()})
    return Pipeline(revision, head.path).version(head.stages[stage].spec)


def _edited_files(base: StageVersion, head: StageVersion) -> dict[str, str]:
    """Each file's path at head, and its path at base."""
    before = {part.role: part.label for part in base.dependencies}
    files = {part.label: before.get(part.role, part.label) for part in head.dependencies if part.editable}
    return {
        new: old
        for new, old in sorted(files.items())
        if base.revision.files.get(old) not in (None, head.revision.files.get(new))
    }


def _lines(revision: Revision, path: str) -> list[str]:
    """Each ends in a newline. A file that is not text has none."""
    try:
        text = read_text(revision.read(path) or b"", path)
    except InputError:
        return []
    return _split(text)


def _split(text: str) -> list[str]:
    """At newlines alone, as git counts lines; `splitlines` also splits at form feeds and the like."""
    return [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []


def _diff(path: str, old: list[str], new: list[str]) -> Iterator[Hunk]:
    if not new or max(len(old), len(new)) > MAX_LINES:
        return
    spans: list[list[int]] = []
    for tag, old_start, old_end, start, end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag == "equal":
            continue
        before, after = (0, 0) if start < end else (1, 0) if start else (0, 1)
        span = [old_start - before, old_end + after, start - before, end + after]
        if spans and span[2] < spans[-1][3]:  # two deletions took in the same line
            span[0], _, span[2], _ = spans.pop()
        spans.append(span)
    for old_start, old_end, start, end in spans:
        yield Hunk(path, start + 1, end, "".join(old[old_start:old_end]))


def _trimmed(hunk: Hunk, effect: Callable[[Hunk], str | None]) -> Hunk:
    """Without the lines at its edges that make no difference: they may be another stage's prompt."""
    while narrower := next((each for each in _narrower(hunk) if effect(each) == effect(hunk)), None):
        hunk = narrower
    return hunk


def _narrower(hunk: Hunk) -> Iterator[Hunk]:
    """Less one line at either edge: one that was rewritten, added or removed."""
    old = _split(hunk.restore)
    for at_head, at_base in ((1, 1), (1, 0), (0, 1)):
        if at_head <= hunk.end - hunk.start and at_base <= len(old):
            yield Hunk(hunk.path, hunk.start + at_head, hunk.end, "".join(old[at_base:]))
            yield Hunk(hunk.path, hunk.start, hunk.end - at_head, "".join(old[: len(old) - at_base]))


def _joined(hunks: list[Hunk], stands_alone: Callable[[Group], bool]) -> list[Group]:
    """Pair each hunk that cannot stand alone with the one that it needs, or failing that, with more."""
    groups: list[Group] = [(hunk,) for hunk in hunks]
    while broken := [group for group in groups if not stands_alone(group)]:
        sound = [group for group in groups if group not in broken]
        choices = [
            *combinations(broken, 2),
            *((group, other) for group in broken for other in sound),
            tuple(broken),
            *((*broken, other) for other in sound),
        ]
        chosen = next((choice for choice in choices if stands_alone(_merged(choice))), None)
        if chosen is None:
            return [tuple(hunks)]
        groups = sorted([_merged(chosen), *(group for group in groups if group not in chosen)])
    return groups


def _merged(groups: Collection[Group]) -> Group:
    return tuple(sorted(hunk for group in groups for hunk in group))


def _undefined(stage: StageVersion, paths: Iterable[str]) -> set[str]:
    """The Python names that the stage imports, or that these files use, and that nothing defines."""
    names = {part.role for part in stage.dependencies if part.fingerprint == "undefined"}
    for path in paths:
        if path.endswith(".py"):
            names |= _unbound(stage.revision.read(path) or b"")
    return names


def _unbound(source: bytes) -> set[str]:
    try:
        scopes = [symtable.symtable(source.decode("utf-8-sig"), "", "exec")]
    except (SyntaxError, ValueError):
        return {"<all of them, as it does not parse>"}
    bound = {symbol.get_name() for symbol in scopes[0].get_symbols() if symbol.is_local()}
    for scope in scopes:
        scopes += scope.get_children()
    return {each.get_name() for scope in scopes for each in scope.get_symbols() if each.is_global()} - bound
