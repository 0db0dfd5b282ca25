"""Read a ledger, or a trace export as one."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from stageblame.config.schema import Stage
from stageblame.errors import InputError
from stageblame.ledger import WHOLE_RUN
from stageblame.reading import BadValue, nearest
from stageblame.scoring.fields import is_number
from stageblame.upkeep.entries import read_entries
from stageblame.upkeep.traces import Span, spans_in
from stageblame.values import Json, as_text

_NAMES_KEPT = 1000
_NAMES_SHOWN = 20
_SPANS_KEPT = 200


@dataclass(frozen=True, slots=True)
class Record:
    run: str
    stage: str
    """WHOLE_RUN for the run's own input and result, or its final grades alone."""
    input: Json
    output: Json
    time: str | None = None
    version: str | None = None
    error: str | None = None
    grades: Mapping[str, float] | None = None
    """The stage's own, from 0 to 1."""
    final_grades: Mapping[str, float] | None = None
    """The final judge's, on any one record of the run."""
    rubric: str | None = None
    """The hash of the rubric behind those grades."""


def read_ledger(path: Path, stages: Sequence[Stage], *, quiet: bool = False) -> Iterator[Record]:
    """The records of these stages and of whole runs, in the file's order. `quiet` is for a second reading."""
    matcher = _Matcher(stages)
    for line, entry in read_entries(path, quiet=quiet):
        try:
            if isinstance(entry, dict) and "stage" in entry:
                if matcher.wants(entry["stage"]):
                    yield _record(entry)
            else:
                for span in spans_in(entry):
                    yield from matcher.records_of(span)
        except BadValue as error:
            raise error.at(str(path), line) from None
    if not matcher.matched:
        raise InputError(str(path), None, *matcher.why_nothing_matched())


class _Matcher:
    def __init__(self, stages: Sequence[Stage]) -> None:
        self._stages = {stage.span or stage.name: stage.name for stage in stages}
        self._names = {stage.name for stage in stages}
        self._others: Counter[str] = Counter()
        self._unusable: tuple[str, str] | None = None
        self._roots = _Roots()
        self.matched = False

    def wants(self, stage: Json) -> bool:
        if not isinstance(stage, str):
            raise BadValue("`stage` is not text", "Write the stage's name")
        if stage in self._names:
            self.matched = True
        elif stage != WHOLE_RUN:
            self._pass_over(stage)
            return False
        return True

    def records_of(self, span: Span) -> Iterator[Record]:
        name = next((name for name in span.names if name in self._stages), None)
        if name is None:
            self._pass_over(span.names[0])
            if span.is_root and not span.is_model_call and span.input is not None:
                yield from (_from_span(root, WHOLE_RUN) for root in self._roots.after_root(span))
        elif span.input is None:
            self._unusable = f"the spans named `{name}` have no input", "Record their content, and export it"
        elif span.is_model_call and _is_rendered(span.input):
            problem = f"the spans named `{name}` are model calls, whose input is the old prompt, rendered"
            self._unusable = problem, "Set the stage's `span` to the span that encloses the call"
        else:
            self.matched = True
            yield _from_span(span, self._stages[name])
            yield from (_from_span(root, WHOLE_RUN) for root in self._roots.after_stage(span.run))

    def why_nothing_matched(self) -> tuple[str, str]:
        if self._unusable:
            return self._unusable
        if not self._others:
            return "it holds no records of any stage", "Record some runs first"
        wanted = " or ".join(f"`{name}`" for name in self._stages)
        found = ", ".join(f"`{name}` ({count:,})" for name, count in self._others.most_common(_NAMES_SHOWN))
        fix = 'Use the same names as the config, or for a trace give the stage `span = "NAME"`'
        return f"nothing in it is named {wanted}. It has {found}", fix

    def _pass_over(self, name: str) -> None:
        if name in self._others or len(self._others) < _NAMES_KEPT:
            self._others[name] += 1


class _Roots:
    """An export also holds traces of other work. Roots count once one of their name has enclosed a stage."""

    def __init__(self) -> None:
        self._names: set[str] = set()
        self._runs_with_a_stage: deque[str] = deque(maxlen=_SPANS_KEPT)
        self._waiting: dict[str, Span] = {}

    def after_root(self, root: Span) -> list[Span]:
        if root.names[0] in self._names:
            return [root]
        if root.run in self._runs_with_a_stage:
            return [*self._release(root.names[0]), root]
        if len(self._waiting) >= _SPANS_KEPT:
            del self._waiting[next(iter(self._waiting))]
        self._waiting[root.run] = root
        return []

    def after_stage(self, run: str) -> list[Span]:
        self._runs_with_a_stage.append(run)
        return self._release(self._waiting[run].names[0]) if run in self._waiting else []

    def _release(self, name: str) -> list[Span]:
        if len(self._names) < _NAMES_KEPT:
            self._names.add(name)
        return [self._waiting.pop(run) for run, root in list(self._waiting.items()) if root.names[0] == name]


def _from_span(span: Span, stage: str) -> Record:
    return Record(span.run, stage, span.input, span.output, span.time, error=span.error)


def _is_rendered(given: Json) -> bool:
    """Some tracers call a whole function a generation, and record its arguments."""
    return not isinstance(given, dict) or not given.keys().isdisjoint(("messages", "prompts", "prompt"))


def _record(entry: dict[str, Json]) -> Record:
    run = entry.get("run")
    if run is None or "input" not in entry or ("output" not in entry and not entry.get("error")):
        key = "run" if run is None else "input" if "input" not in entry else "output"
        typo = nearest(key, entry.keys() - {"run", "input", "output"})
        raise BadValue(f"the record has no `{key}`", f"Change `{typo}` to `{key}`" if typo else "Add it")
    return Record(
        as_text(run),
        entry["stage"],
        entry["input"],
        entry.get("output"),
        _text(entry.get("time")),
        _text(entry.get("version")),
        _text(entry.get("error")),
        _grades(entry.get("grades")),
        _grades(entry.get("final_grades")),
        _text(entry.get("rubric")),
    )


def _text(value: Json) -> str | None:
    return as_text(value) if value else None


def _grades(grades: Json) -> Mapping[str, float] | None:
    if grades is None:
        return None
    if not (isinstance(grades, dict) and all(is_number(each) and 0 <= each <= 1 for each in grades.values())):
        fix = 'Write them as {"tone": 0.75}, with a grade g from 1 to 5 as (g - 1) / 4'
        raise BadValue("the grades are not fractions from 0 to 1", fix)
    return grades or None
