"""The pipeline that an arm stands for."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from stageblame.changes.hunks import with_reverted
from stageblame.changes.stage import Code, StageVersion
from stageblame.changes.yardstick import result_expression
from stageblame.experiments.scope import Scope
from stageblame.experiments.study import WIRING, Arm


class Chain(NamedTuple):
    stages: Mapping[str, StageVersion]
    orchestrator: Code | None
    output: str | None
    """The JMESPath that picks its result."""


def chain_of(arm: Arm, scope: Scope, inseparable: Collection[str]) -> Chain:
    base, head = scope.yardstick, scope.head
    wired, other = (head, base) if WIRING in arm.edits else (base, head)
    stages = {}
    for name in merged_order(list(wired.stages), list(other.stages)):
        side = head if name in arm.edits else base
        if name in side.stages:
            stages[name] = side.stages[name]
    if arm.undone:
        name, hunks = arm.undone
        stages[name] = with_reverted(head, name, hunks)
    # Which stages are inseparable shows only once they run, so head itself always takes head's orchestrator.
    at_head = arm.edits == scope.edits.keys() or not arm.edits.isdisjoint(inseparable)
    orchestrator = head.orchestrator if at_head else wired.orchestrator
    return Chain(stages, orchestrator, result_expression(base, head, stages))


def merged_order(order: Sequence[str], other: Sequence[str]) -> list[str]:
    """`order`, with each name that only `other` has placed after the one that it follows there."""
    merged = list(order)
    for position, name in enumerate(other):
        if name not in merged:
            merged.insert(merged.index(other[position - 1]) + 1 if position else 0, name)
    return merged
