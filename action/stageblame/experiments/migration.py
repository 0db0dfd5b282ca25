"""When a stage and its fixtures change together, compare each side on its own."""

import dataclasses
from collections.abc import Collection
from typing import NamedTuple

from stageblame.experiments.first_look import Look, pair_up
from stageblame.experiments.investigation import Findings, investigate
from stageblame.experiments.lab import Equipment, PipelineLab
from stageblame.experiments.notebook import losses
from stageblame.experiments.scope import Scope
from stageblame.experiments.study import FIRST_DRAW, SetName
from stageblame.experiments.yardstick import FixtureSet, frozen_set, integration_set


class Migration(NamedTuple):
    set: SetName
    scored: str | None
    """The stage whose labels were rewritten, or None for those of the chain's result."""
    look: Look
    """The base on its fixtures, and head on the rewritten ones."""


def measure_migrations(scope: Scope, findings: Findings, equipment: Equipment) -> dict[str, Migration]:
    migrations = {}
    for stage in filter(scope.head.stages.__contains__, findings.blame.guilty):
        # The labels of the chain's result speak for a stage only if no other shares the blame.
        blocks_itself = any(block.measure.stage == stage for block in findings.blocks)
        scored = stage if blocks_itself or len(findings.blame.guilty) > 1 else None
        own = [block for block in findings.blocks if block.measure.stage == scored]
        name = stage if any(block.measure.set for block in own) else None
        broke = {case for block in own if block.measure.set == name for case in losses(block.pairs)}
        rewritten = frozen_set(stage, scope.head) if name else integration_set(scope.head)
        if broke and rewritten and _mostly_rewritten(scored, broke, scope.sets[name], rewritten):
            alone = Scope(None, scope.head, {name: rewritten}, {})
            if look := investigate(alone.study, PipelineLab(alone, equipment)).looks.get(name):
                migrations[stage] = Migration(name, scored, _beside_base(findings.looks[name], look))
    return migrations


def _mostly_rewritten(stage: str | None, broke: Collection[str], old: FixtureSet, new: FixtureSet) -> bool:
    """Adding a case to the set does not make a regression a migration."""
    before, after = (
        {case.id: (case.input, each.rulers[stage].labels.get(case.id)) for case in each.cases}
        for each in (old, new)
    )
    return sum(before[case] != after.get(case) for case in broke) > len(broke) / 2


def _beside_base(original: Look, own: Look) -> Look:
    base = {case: result for case, result in original.base.items() if case in own.head}
    return dataclasses.replace(own, base=base, pairs=pair_up(base, own.head, FIRST_DRAW))
