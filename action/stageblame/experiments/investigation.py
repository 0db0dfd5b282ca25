"""From the first look to the guilty lines, spending calls only where the evidence asks for them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from stageblame.evidence.gate import allows_large_drop
from stageblame.experiments.audit import JudgeAudit
from stageblame.experiments.blame import Blame, assign_blame, blame_directly
from stageblame.experiments.blocks import Block, case_blocks
from stageblame.experiments.calibration import Standing
from stageblame.experiments.drift import base_has_moved, gains_look_stale
from stageblame.experiments.first_look import Look, read_look
from stageblame.experiments.guilty_lines import MeasuredHunk, find_guilty_lines
from stageblame.experiments.notebook import BaseGone, Notebook, Pair, Undecided
from stageblame.experiments.redraws import find_drops
from stageblame.experiments.retest import retest
from stageblame.experiments.study import (
    BASE,
    CHAIN_COMPLETES,
    END_TO_END,
    FIRST_DRAW,
    WIRING,
    Contrast,
    Lab,
    Measure,
    SetName,
    Study,
)


class _BaseMoved(Exception):
    """The cached base no longer says what the provider says, so nothing drawn from it can stand."""

    def __init__(self, unexplained: tuple[SetName, Look] | None = None) -> None:
        self.unexplained = unexplained
        """The set that moved and its first look, if the judge may be the cause and is not yet known to be."""


@dataclass
class Findings:
    study: Study
    looks: dict[SetName, Look] = field(default_factory=dict)
    pairs: dict[Measure, list[Pair]] = field(default_factory=dict)
    """The best estimate of each score on both sides."""
    blocks: list[Block] = field(default_factory=list)
    blame: Blame = field(default_factory=Blame)
    hunks: dict[str, list[MeasuredHunk]] = field(default_factory=dict)
    withdrawn: list[SetName] = field(default_factory=list)
    """Sets whose drop did not repeat. Their look and pairs are the fresh ones."""
    refreshed: bool = False
    undecided: str | None = None
    judge: Standing | None = None
    overruled: list[Measure] = field(default_factory=list)
    """The drops that would have blocked, had the judge been one to believe."""

    @property
    def errors(self) -> list[str]:
        errors = list(dict.fromkeys(error for look in self.looks.values() for error in look.errors))
        if self.undecided and not self.blocks:
            errors.append(f"Left undecided while {self.undecided}")
        elif self.overruled and not self.blocks:
            errors.append(
                "Only the judge sees a drop, and it cannot be believed. Recalibrate it, then check again."
            )
        return errors

    @property
    def verdict(self) -> Literal["pass", "inconclusive", "regression", "error"]:
        if self.errors:
            return "error"
        if self.blocks:
            return "regression"
        rests_on_failing_judge = (
            self.judge and self.judge.status == "failing" and self.study.judged.intersection(self.deciding())
        )
        no_base = any(look.base_problem for look in self.looks.values())
        return "inconclusive" if self.unsettled() or no_base or rests_on_failing_judge else "pass"

    def unsettled(self) -> list[list[float]]:
        """The differences of each deciding score that still allows a large drop."""
        deciding = ([pair.difference for pair in self.pairs[measure]] for measure in self.deciding())
        return [moved for moved in deciding if allows_large_drop(moved)]

    def deciding(self) -> list[Measure]:
        if END_TO_END in self.pairs:
            return [END_TO_END]
        own = [
            measure
            for measure in self.pairs
            if measure.stage in self.study.edits and measure.score != "runs" and measure.category is None
        ]
        # Of a stage's frozen and in-chain results, the larger set speaks for it.
        largest = {
            measure[1:]: measure for measure in sorted(own, key=lambda measure: len(self.pairs[measure]))
        }
        return list(largest.values()) or [measure for measure in self.pairs if measure == CHAIN_COMPLETES]


def investigate(study: Study, lab: Lab, audit: JudgeAudit | None = None) -> Findings:
    try:
        return _investigate(study, lab, audit)
    except _BaseMoved as moved:
        if audit and moved.unexplained:
            with suppress(Undecided):
                audit.has_drifted(*moved.unexplained)
        lab.refresh()
        return _investigate(study, lab, audit)


def _investigate(study: Study, lab: Lab, audit: JudgeAudit | None) -> Findings:
    findings = Findings(study, refreshed=lab.refreshed)
    with _until_undecided(findings):
        book = _take_first_look(study, lab, findings)
        if findings.errors:
            return findings
        if audit and not lab.refreshed and audit.explains_a_move(findings.looks):
            raise _BaseMoved
        if findings.pairs:
            _find_blocks(book, findings)
    if audit and findings.looks:
        at_stake = [block.measure for block in findings.blocks if block.measure in study.judged]
        findings.judge = audit.calibrate(afresh=bool(at_stake) or lab.refreshed)
        if findings.judge.status == "failing" and audit.turned_harsher:
            # The drop went when it graded the base again, but a failing judge cannot clear a change either.
            at_stake = at_stake or [measure for measure in findings.pairs if measure in study.judged]
        if findings.judge.status == "failing" or (at_stake and findings.judge.status == "unchecked"):
            # Without the judge's scores, others stand in for them. The trials so far are all cached.
            unjudged = _investigate(replace(study, ungated=study.judged), lab, None)
            return replace(unjudged, judge=findings.judge, overruled=at_stake)
    blame_directly(study, findings.blocks, findings.blame)
    if findings.blocks and not findings.undecided:
        with _until_undecided(findings):
            _attribute(book, findings)
    return findings


def _find_blocks(book: Notebook, findings: Findings) -> None:
    drops = find_drops(book, findings.pairs)
    for name in dict.fromkeys(measure.set for measure in drops):
        _confirm(book, name, [measure for measure in drops if measure.set == name], findings)
    findings.blocks += case_blocks(book, findings.pairs, findings.blocks)
    if not findings.blocks and not book.lab.refreshed:
        _check_the_gains(book, findings)


@contextmanager
def _until_undecided(findings: Findings) -> Iterator[None]:
    try:
        yield
    except Undecided as undecided:
        if isinstance(undecided, BaseGone) and not findings.refreshed:
            raise _BaseMoved from None  # only its cached answers made it look alive
        findings.undecided = str(undecided)


def _take_first_look(study: Study, lab: Lab, findings: Findings) -> Notebook:
    book = Notebook(study, lab)
    book.run("taking the first look", study.first_look())
    if lab.drop_superseded():
        book = Notebook(study, lab)
        book.run("drawing the base again on the provider's new model", study.first_look())
    for name in study.sets:
        _record(findings, name, read_look(book, name, FIRST_DRAW))
    return book


def _record(findings: Findings, name: SetName, look: Look) -> None:
    findings.looks[name] = look
    others = {measure: pairs for measure, pairs in findings.pairs.items() if measure.set != name}
    findings.pairs = others | look.pairs


def _confirm(book: Notebook, name: SetName, drops: Sequence[Measure], findings: Findings) -> None:
    study = book.study
    suspects = {Contrast(measure, BASE, study.head): findings.pairs[measure] for measure in drops}
    outcome = retest(book, "confirming a suspected drop", suspects)
    if outcome.took_whole_set:
        _check_for_drift(book, name, findings.looks[name])
    findings.blocks += [
        Block("drop" if contrast.measure.category is None else "floor", contrast.measure, suspects[contrast])
        for contrast in outcome.confirmed
    ]
    if not outcome.confirmed:
        book.draw_afresh(name, BASE, study.head)
        fresh = read_look(book, name, study.fresh(0))
        if problem := next(iter(fresh.errors), fresh.base_problem):
            raise Undecided(f"drawing a whole set afresh: {problem}")
        _record(findings, name, fresh)
        findings.withdrawn.append(name)


def _check_for_drift(book: Notebook, name: SetName, first: Look) -> None:
    if not book.lab.refreshed and base_has_moved(book, name, first):
        raise _BaseMoved((name, first))


def _check_the_gains(book: Notebook, findings: Findings) -> None:
    for measure in findings.deciding():
        if measure.set not in findings.withdrawn and gains_look_stale(book, measure, findings.pairs[measure]):
            _check_for_drift(book, measure.set, findings.looks[measure.set])


def _attribute(book: Notebook, findings: Findings) -> None:
    assign_blame(book, findings.blocks, findings.pairs, findings.blame)
    if findings.blame.doubted:
        _check_for_drift(book, None, findings.looks[None])
    for edit, block in findings.blame.guilty.items():
        if edit != WIRING and (block.measure.set or edit not in book.lab.inseparable):
            findings.hunks[edit] = find_guilty_lines(book, edit, block)
