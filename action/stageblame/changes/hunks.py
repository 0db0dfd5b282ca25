"""The separate edits inside a stage's files, and the stage with some of them undone."""

import ast
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from itertools import combinations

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


def hunk_groups(
    base: Pipeline, head: Pipeline, stage: str, works: Callable[[StageVersion], bool]
) -> list[tuple[Hunk, ...]]:
    """The edits that alter the stage. Those that cannot be reverted alone are joined."""

    @cache
    def version(*hunks: Hunk) -> StageVersion | None:
        try:
            reverted = with_reverted(head, stage, hunks)
        except InputError:
            return None
        return reverted if all(_parses(reverted.revision, hunk.path) for hunk in hunks) else None

    def matters(*hunks: Hunk) -> bool:
        reverted = version(*hunks)
        return reverted is None or reverted.digest != head.stages[stage].digest

    def stands_alone(group: tuple[Hunk, ...]) -> bool:
        reverted = version(*group)
        return reverted is not None and works(reverted)

    hunks = [
        _trimmed(hunk, matters)
        for old, new in _edited_files(base.stages[stage], head.stages[stage])
        for hunk in _diff(new, _lines(base.revision, old), _lines(head.revision, new))
        if matters(hunk)
    ]
    return [group for group in _joined(hunks, cache(stands_alone)) if matters(*group)]


def with_reverted(head: Pipeline, stage: str, hunks: Collection[Hunk]) -> StageVersion:
    files = {hunk.path: _lines(head.revision, hunk.path) for hunk in hunks}
    for hunk in sorted(hunks, reverse=True):
        files[hunk.path][hunk.start - 1 : hunk.end] = [hunk.restore]
    for path, lines in files.items():
        if not (head.revision.read(path) or b"").endswith(b"\n"):
            lines[:] = ["".join(lines).removesuffix("\n")]
    revision = head.revision.patched({path: "".join(lines).encode() for path, lines in files.items()})
    return Pipeline(revision, head.path).version(head.stages[stage].spec)


def _edited_files(base: StageVersion, head: StageVersion) -> list[tuple[str, str]]:
    """Each file's path at base and at head."""
    before = {part.role: part.label for part in base.dependencies}
    files = {part.label: before.get(part.role, part.label) for part in head.dependencies if part.editable}
    return [
        (old, new)
        for new, old in sorted(files.items())
        if base.revision.files.get(old) not in (None, head.revision.files.get(new))
    ]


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


def _trimmed(hunk: Hunk, matters: Callable[[Hunk], bool]) -> Hunk:
    """In a shared file, the line above or below may be another stage's prompt."""
    old = _split(hunk.restore)
    if len(old) != hunk.end - hunk.start + 1:
        return hunk
    restores = dict(enumerate(old, hunk.start))
    start, end = hunk.start, hunk.end
    while start < end and not matters(Hunk(hunk.path, start, start, restores[start])):
        start += 1
    while start < end and not matters(Hunk(hunk.path, end, end, restores[end])):
        end -= 1
    return Hunk(hunk.path, start, end, "".join(restores[line] for line in range(start, end + 1)))


def _joined(hunks: list[Hunk], stands_alone: Callable[[tuple[Hunk, ...]], bool]) -> list[tuple[Hunk, ...]]:
    """Pair each hunk that cannot stand alone with the one that it needs, or failing that, with more."""
    groups: list[tuple[Hunk, ...]] = [(hunk,) for hunk in hunks]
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


def _merged(groups: Collection[tuple[Hunk, ...]]) -> tuple[Hunk, ...]:
    return tuple(sorted(hunk for group in groups for hunk in group))


def _parses(revision: Revision, path: str) -> bool:
    try:
        if path.endswith(".py"):
            ast.parse(revision.read(path) or b"")
    except SyntaxError:
        return False
    return True
