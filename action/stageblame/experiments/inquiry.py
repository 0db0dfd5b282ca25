"""Find the low-scoring runs of the integration set, and try each kind of evidence until one names a stage."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from stageblame.evidence.levels import TOLERATED_UNSCORED
from stageblame.experiments.attribution import (
    Clue,
    Evidence,
    Run,
    by_failure,
    by_labels,
    by_self_grades,
    low_dimensions,
)
from stageblame.experiments.coverage import Coverage
from stageblame.experiments.investigation import investigate
from stageblame.experiments.lab import Equipment, PipelineLab
from stageblame.experiments.notebook import Notebook, Undecided
from stageblame.experiments.replay import calls_to_confirm, departures, replay
from stageblame.experiments.scope import Scope
from stageblame.experiments.study import BASE, CHAIN_COMPLETES, END_TO_END, FIRST_DRAW, Result, Trial
from stageblame.running.outcomes import Failure


@dataclass
class Inquiry:
    """The low-scoring runs, and what is known of each so far."""

    scored: int = 0
    low: list[Run] = field(default_factory=list)
    clues: dict[str, list[Clue]] = field(default_factory=dict)
    """By run, in the order in which they were found. A later one outranks an earlier."""
    contested: set[str] = field(default_factory=set)
    """Runs in which cheaper evidence names a stage, but only replay can settle it."""
    unscored: Counter[str] = field(default_factory=Counter)
    """The runs that have no score, by cause."""
    errors: list[str] = field(default_factory=list)
    replay_calls: int = 0
    """About what it would take to check by replay the runs that cheaper evidence settled."""

    def add(self, run: Run, clue: Clue | None) -> None:
        if clue:
            self.clues.setdefault(run.id, []).append(clue)

    def naming(self, run: Run) -> Clue | None:
        naming = None
        for clue in self.clues.get(run.id, ()):
            if clue.stage:
                naming = clue
            elif naming and clue.points_away_from(naming):
                naming = None
        return None if run.id in self.contested else naming

    def unsettled(self) -> list[Run]:
        return [run for run in self.low if not self.naming(run)]

    def name_failures(self) -> None:
        """A stage that gave no usable output is at fault, unless some evidence points before it."""
        for run in self.unsettled():
            failure = by_failure(run)
            if failure and not any(clue.points_away_from(failure) for clue in self.clues.get(run.id, ())):
                self.add(run, failure)


def inquire(scope: Scope, equipment: Equipment, evidence: Sequence[Evidence], below: float) -> Inquiry:
    ends = _graded_at_the_end_only(scope)
    findings = investigate(ends.study, lab := PipelineLab(ends, equipment))
    if findings.errors:
        return Inquiry(errors=findings.errors)
    look = findings.looks[None]
    low = {case for case, result in look.head.items() if _is_low(result, below)}
    runs = [
        _run(case, result, below)
        for case, result in look.head.items()
        if case in low or END_TO_END in result.scores
    ]
    unlabelled = ["no label says what its result should be"] * (len(look.head) - len(runs))
    ended_well = [run for run in runs if run.id not in low]
    coverage = Coverage(scope.sets[None], ended_well)
    inquiry = Inquiry(
        scored=len(runs),
        low=[replace(run, unvouched=coverage.unvouched(run)) for run in runs if run.id in low],
        unscored=Counter([*look.unscored.values(), *unlabelled]),
    )
    follow_up = _FollowUp(scope, inquiry, below, ended_well)
    try:
        for kind in evidence:
            if kind == "self-grades":
                for run in inquiry.unsettled():
                    inquiry.add(run, by_self_grades(run))
            elif kind == "labels":
                follow_up.read_labels(Notebook(scope.study, PipelineLab(scope, equipment)))
            else:
                follow_up.replay(Notebook(ends.study, lab))
    except Undecided as undecided:
        inquiry.errors.append(f"Left undecided while {undecided}")
        if "replay" in evidence:
            follow_up.contest()
    inquiry.name_failures()
    inquiry.replay_calls = follow_up.calls_to_replay()
    return inquiry


class _FollowUp:
    """The evidence that takes further calls, gathered only for the runs that are still unsettled."""

    def __init__(self, scope: Scope, inquiry: Inquiry, below: float, ended_well: Sequence[Run]) -> None:
        self._fixtures = scope.sets[None]
        self._inquiry = inquiry
        self._below = below
        self._harmless = {stage for run in ended_well for stage in departures(run, self._fixtures)}
        self._lost: list[str] = []

    def read_labels(self, book: Notebook) -> None:
        trials = {run.id: [Trial(None, run.id, BASE, FIRST_DRAW)] for run in self._inquiry.unsettled()}
        for run, (result,) in self._results(book, "labels", "scoring each stage on its label", trials):
            graded = replace(_run(run.id, result, self._below), unvouched=run.unvouched)
            self._inquiry.add(run, by_labels(graded, self._below))

    def replay(self, book: Notebook) -> None:
        self.contest()
        runs = self._inquiry.unsettled()
        replays = {run.id: replay(run, self._fixtures, book.lab.inseparable) for run in runs}
        answers: list[tuple[Run, list[bool] | None]] = [(run, None) for run in runs]
        while answers:
            trials = {}
            for run, recovered in answers:
                steps = replays[run.id]
                try:
                    wanted = next(steps) if recovered is None else steps.send(recovered)
                except StopIteration as done:
                    if done.value.stage or not self._may_be_harmless(run):
                        self._inquiry.contested.discard(run.id)
                    self._inquiry.add(run, done.value)
                else:
                    trials[run.id] = [Trial(None, run.id, arm, f"replay {draw}") for arm, draw in wanted]
            answers = [
                (run, [not _is_low(result, self._below) for result in results])
                for run, results in self._results(book, "replay", "replaying low-scoring runs", trials)
            ]

    def contest(self) -> None:
        """An earlier output that differs from its label may look sound, and yet be what hurts later."""
        for run, stage in self._not_replayed():
            earlier = takewhile(stage.__ne__, run.steps)
            if departures(run, self._fixtures).intersection(earlier) or self._may_be_harmless(run):
                self._inquiry.contested.add(run.id)

    def calls_to_replay(self) -> int:
        return sum(calls_to_confirm(run, stage, self._fixtures) for run, stage in self._not_replayed())

    def _may_be_harmless(self, run: Run) -> bool:
        """Whether labels name a stage that also departs from its label in runs that end well."""
        clues = self._inquiry.clues.get(run.id, ())
        return any(clue.evidence == "labels" and clue.stage in self._harmless for clue in clues)

    def _not_replayed(self) -> Iterator[tuple[Run, str]]:
        """The runs that cheaper evidence settled, each with the stage that it named."""
        for run in self._inquiry.low:
            naming, clues = self._inquiry.naming(run), self._inquiry.clues.get(run.id, ())
            if naming and naming.stage and all(clue.evidence != "replay" for clue in clues):
                yield run, naming.stage

    def _results(
        self, book: Notebook, evidence: Evidence, purpose: str, trials: Mapping[str, Sequence[Trial]]
    ) -> list[tuple[Run, list[Result]]]:
        """Of the runs whose trials were all scored. A lost trial is neither a recovery nor a fault."""
        book.run(purpose, (trial for each in trials.values() for trial in each))
        measured = []
        for run in (run for run in self._inquiry.low if run.id in trials):
            results = [book.results(None, trial.arm, trial.draw)[run.id] for trial in trials[run.id]]
            if lost := next((result.unscored for result in results if result.unscored), None):
                self._inquiry.add(run, Clue(evidence, f"could not be measured: {lost.reason}"))
                self._lost.append(lost.reason)
            else:
                measured.append((run, results))
        if len(self._lost) > TOLERATED_UNSCORED * (low := len(self._inquiry.low)):
            raise Undecided(f"{purpose}: {len(self._lost)} of {low} runs went unscored ({self._lost[0]})")
        return measured


def _graded_at_the_end_only(scope: Scope) -> Scope:
    """The stages' own labels can take a call of the judge each, which most runs never need."""
    fixtures = scope.sets[None]
    rulers = {
        stage: replace(ruler, labels={}, invariants=()) if stage else ruler
        for stage, ruler in fixtures.rulers.items()
    }
    return replace(scope, sets={None: replace(fixtures, rulers=rulers)})


def _is_low(result: Result, below: float) -> bool:
    """By its worst dimension, since a mean lets three good grades hide a failed one."""
    worst = min(_judged(result).values(), default=result.scores.get(END_TO_END, 1))
    return worst < below or not result.scores[CHAIN_COMPLETES]


def _run(case: str, result: Result, below: float) -> Run:
    end = result.steps.get(None)
    if end is None:
        why: str | None = "the last stage was skipped"
    elif isinstance(end.outcome, Failure):
        why = end.outcome.reason
    else:
        why = end.grade.why if end.grade else None
    steps = {stage: step for stage, step in result.steps.items() if stage}
    return Run(case, result.scores.get(END_TO_END, 0), low_dimensions(_judged(result), below), why, steps)


def _judged(result: Result) -> Mapping[str, float]:
    grade = result.steps[None].grade if None in result.steps else None
    return grade.parts if grade and grade.judge and grade.parts else {}
