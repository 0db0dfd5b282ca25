"""When a stage and its fixtures change together, compare each side on its own."""

import dataclasses

from stageblame.experiments.first_look import Look, pair_up
from stageblame.experiments.investigation import Findings, investigate
from stageblame.experiments.lab import Equipment, PipelineLab
from stageblame.experiments.notebook import losses
from stageblame.experiments.scope import Scope, scope_of_revision
from stageblame.experiments.study import FIRST_DRAW
from stageblame.experiments.yardstick import FixtureSet, frozen_set


def measure_migrations(scope: Scope, findings: Findings, equipment: Equipment) -> dict[str, Look]:
    broke: dict[str, set[str]] = {}
    for block in findings.blocks:
        if block.measure.set:
            broke.setdefault(block.measure.set, set()).update(losses(block.pairs))
    migrating = [
        stage
        for stage, cases in broke.items()
        if (own := frozen_set(stage, scope.head)) and _mostly_rewritten(cases, scope.sets[stage], own)
    ]
    if not migrating:
        return {}
    on_its_own = scope_of_revision(scope.head, migrating)
    looks = investigate(on_its_own.study, PipelineLab(on_its_own, equipment)).looks
    return {stage: _beside_base(findings.looks[stage], looks[stage]) for stage in migrating if stage in looks}


def _mostly_rewritten(broke: set[str], old: FixtureSet, new: FixtureSet) -> bool:
    """Adding a case to the set does not make a regression a migration."""
    before, after = ({case.id: (case.input, case.expect) for case in each.cases} for each in (old, new))
    return sum(before[case] != after.get(case) for case in broke) > len(broke) / 2


def _beside_base(original: Look, own: Look) -> Look:
    base = {case: result for case, result in original.base.items() if case in own.head}
    return dataclasses.replace(own, base=base, pairs=pair_up(base, own.head, FIRST_DRAW))
