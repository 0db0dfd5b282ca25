"""The blocks, the blame and the advice."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Literal

from stageblame.evidence.gate import significant_drops, significant_rises
from stageblame.evidence.intervals import difference_interval
from stageblame.evidence.signflip import drop_p
from stageblame.experiments import blocks
from stageblame.experiments.investigation import Findings
from stageblame.experiments.notebook import means
from stageblame.experiments.study import END_TO_END, WIRING, Measure
from stageblame.report.model import Advice, Block, Culprit, Hunk, Movement, Report, Share, Where


def blamed_edits(findings: Findings) -> list[str]:
    """Worst first: by share of the end-to-end change, then by the drop that blocked."""
    blame = findings.blame

    def harm(edit: str) -> tuple[float, float]:
        before, after = means(blame.guilty[edit].pairs)
        return sum(blame.shares.get(edit, {}).values()), after - before

    return sorted(blame.guilty, key=harm)


def culprits(findings: Findings, outline: Report) -> Iterator[Culprit]:
    paths = {stage.name: stage.changed_by for stage in outline.stages} | {WIRING: outline.wiring_changed_by}
    left = blamed_edits(findings)
    while left:
        edit = left[0]
        shared = next((stages for stages in findings.study.shared if edit in stages), None)
        together = shared or (findings.blame.pair if edit in findings.blame.pair else [edit])
        named = [each for each in left if each in together]
        left = [each for each in left if each not in together]
        # Two entries of one table of prompts look like one edit, until their lines are measured.
        if len(named) == 1 and {hunk.guilty for hunk in findings.hunks.get(edit, ())} == {True, False}:
            shared = None
        yield Culprit(
            kind="shared edit" if shared else _kind(named),
            stages=[each for each in named if each != WIRING],
            paths=list(dict.fromkeys(path for each in named for path in paths[each])),
        )


def _kind(edits: Sequence[str]) -> Literal["pair", "wiring", "stage"]:
    if len(edits) > 1:
        return "pair"
    return "wiring" if WIRING in edits else "stage"


def shares(findings: Findings) -> dict[str, Share]:
    split, alpha = findings.blame.shares, findings.study.alpha
    blocked_at_end = any(block.measure == END_TO_END for block in findings.blocks)
    harmful = split if blocked_at_end else significant_drops(split, alpha)
    helpful = significant_rises(split, alpha)
    found = {}
    for edit, by_case in split.items():
        delta = fmean(by_case.values())
        is_worse = edit in findings.blame.guilty and edit in harmful and delta < 0
        movement: Movement = "worse" if is_worse else "better" if edit in helpful else "unclear"
        interval = difference_interval(list(by_case.values()))
        found[edit] = Share(delta=delta, interval=interval, p=drop_p(by_case), movement=movement)
    return found


def advice(findings: Findings) -> Advice | None:
    blame = findings.blame
    if blame.score_after_revert is None:
        return None
    keep = [edit for edit in findings.study.edits if edit not in blame.revert]
    return Advice(revert=list(blame.revert), keep=keep, score=blame.score_after_revert)


def where(measure: Measure) -> Where:
    return "frozen" if measure.set else "in_chain" if measure.stage else "end_to_end"


def hunks(findings: Findings, stage: str) -> list[Hunk]:
    return [
        Hunk(**asdict(hunk), delta=delta, where=where(findings.blame.guilty[stage].measure), guilty=guilty)
        for hunk, delta, guilty in findings.hunks.get(stage, ())
    ]


def block_report(block: blocks.Block) -> Block:
    measure = block.measure
    return Block(
        rule=block.rule,
        where=where(measure),
        stage=measure.stage,
        score=measure.score,
        category=measure.category,
        cases=list(block.cases),
    )
