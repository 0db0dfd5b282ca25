"""The part of a job that makes calls. It is imported only when there are some to make."""

import dataclasses
from collections.abc import Mapping

from stageblame.experiments.audit import JudgeAudit
from stageblame.experiments.first_look import Look
from stageblame.experiments.investigation import investigate
from stageblame.experiments.lab import PipelineLab
from stageblame.experiments.migration import measure_migrations
from stageblame.experiments.scope import Scope, scope_of_revision
from stageblame.experiments.study import SetName
from stageblame.jobs.equipment import equipped, usage_of
from stageblame.jobs.options import Options
from stageblame.report.build.report import build_report
from stageblame.report.model import Note, Report, Usage
from stageblame.running.cache import Cache
from stageblame.running.outcomes import CapReached, RunStopped
from stageblame.upkeep.chain import refuse_to_replace_production, rot_in_chain, write_ledger
from stageblame.values import digest


def measure(
    options: Options, cache: Cache, scope: Scope, outline: Report, spent: Usage | None = None
) -> Report:
    if options.ledger:
        refuse_to_replace_production(options.ledger)
    with equipped(options, cache, scope, spent) as equipment:
        audit = JudgeAudit(scope, equipment) if scope.study.judged else None
        findings = investigate(scope.study, PipelineLab(scope, equipment), audit)
        migrations = measure_migrations(scope, findings, equipment)
        if findings.errors:
            equipment.runner.expire_crashes()  # a repaired machine should not have to wait them out
    other_frozen = _cached_frozen_looks(options, cache, scope)
    report = build_report(outline, findings, migrations, other_frozen, audit)
    notes = list(report.notes)
    if inseparable := equipment.runner.workers.not_separated:
        notes.append(Note(kind="not_separated", items=list(inseparable.values())))
    if cache.problems:
        notes.append(Note(kind="cache_trouble", items=cache.problems))
    if options.ledger:
        write_ledger(options.ledger, scope, findings.looks)
    rot = rot_in_chain(scope, findings)
    return report.model_copy(update={"notes": notes, "rot": rot, "usage": usage_of(equipment)})


def look_at_shard(options: Options, cache: Cache, scope: Scope) -> Usage:
    number, count = options.shard or (1, 1)
    trials = [
        trial for trial in scope.study.first_look() if int(digest(trial.case), 16) % count == number - 1
    ]
    with equipped(options, cache, scope) as equipment:
        try:
            PipelineLab(scope, equipment).run(f"running shard {number} of {count}", trials)
        except CapReached:
            raise RunStopped(
                "The cap on calls was reached before the shard was done. Raise max_calls."
            ) from None
    return usage_of(equipment)


def _cached_frozen_looks(options: Options, cache: Cache, scope: Scope) -> Mapping[SetName, Look] | None:
    """The other stages' frozen results, if they take no call."""
    others = scope_of_revision(scope.head, [name for name in scope.head.stages if name not in scope.sets])
    if None not in scope.sets or not others.sets:
        return {}
    with equipped(dataclasses.replace(options, max_calls=0), cache, others) as equipment:
        return investigate(others.study, PipelineLab(others, equipment)).looks or None
