"""Draw cases for a set from a ledger."""

import dataclasses
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from stageblame.config.schema import Config, Stage
from stageblame.datasets.case import Case
from stageblame.errors import InputError
from stageblame.ledger import WHOLE_RUN
from stageblame.redaction import Secrets
from stageblame.scoring.labels import category_of
from stageblame.upkeep.anonymise import Anonymiser
from stageblame.upkeep.ledger import Record, read_ledger
from stageblame.upkeep.pool import Pool
from stageblame.upkeep.proposals import propose
from stageblame.upkeep.shapes import fingerprint, shaped_like
from stageblame.values import Json


class Drawn(NamedTuple):
    input: Json
    proposed: Json
    is_rare: bool
    replaced: int
    """How many personal values were replaced in it."""


@dataclass(frozen=True)
class Sampler:
    ledger: Path
    size: int
    seed: int
    old: Sequence[Case]
    """The set as it is, whose conventions the new cases follow."""
    anonymise: bool
    _secrets: Secrets = field(default_factory=Secrets)

    def from_stage(self, stage: Stage) -> list[Drawn]:
        pool = self._pool()
        for record in read_ledger(self.ledger, [stage]):
            if record.stage == stage.name:
                pool.offer(self._shaped(record), _categories(stage, record))
        labels = [case.expect for case in self.old]
        return [
            self._drawn(
                record, None if record.error else propose(record.output, stage.metric, labels), is_rare
            )
            for record, is_rare in pool.draw()
        ]

    def from_runs(self, config: Config) -> list[Drawn]:
        """The stages of a run lie apart, so one reading picks the runs and a second gathers them."""
        start, wanted = self._pick_runs(config)
        runs: defaultdict[str, dict[str, Record]] = defaultdict(dict)
        for record in read_ledger(self.ledger, config.stages, quiet=True):
            if record.run in wanted and not is_only_grades(record):
                runs[record.run][record.stage] = record
        pool = self._pool()
        for run, records in runs.items():
            if start in records:
                stages = [stage for stage in config.stages if stage.name in records]
                categories = [each for stage in stages for each in _categories(stage, records[stage.name])]
                failed = next((record.error for record in records.values() if record.error), None)
                whole = Record(
                    run, start, records[start].input, dict(self._labels(config, records)), error=failed
                )
                pool.offer(self._shaped(whole), categories)
        return [self._drawn(record, record.output or None, is_rare) for record, is_rare in pool.draw()]

    def name_of(self, given: Json, output: Json = None) -> str:
        """Taken from the input as it is committed, so it is stable and tells nothing of what was replaced."""
        return case_id(Anonymiser(self._secrets).clean([given, output])[0] if self.anonymise else given)

    def _pick_runs(self, config: Config) -> tuple[str, set[str]]:
        starts = {name: self._pool() for name in run_starts(config)}
        stages = {stage.name: stage for stage in config.stages}
        by_category: dict[Hashable, tuple[str, str]] = {}
        for record in read_ledger(self.ledger, config.stages):
            if record.stage in starts and not is_only_grades(record):
                starts[record.stage].offer(self._shaped(record), [])
            for category in _categories(stages[record.stage], record) if record.stage in stages else ():
                example = fingerprint(record.input, str(self.seed)), record.run
                if category in by_category or len(by_category) < self.size:
                    by_category[category] = min(example, by_category.get(category, example))
        for start, pool in starts.items():
            if finalists := pool.finalists():
                return start, {record.run for record in finalists} | {run for _, run in by_category.values()}
        fix = "Put @ledger.pipeline on the function that runs the chain, or record the root span's input"
        raise InputError(str(self.ledger), None, "it does not hold the input of any whole run", fix)

    def _labels(self, config: Config, records: Mapping[str, Record]) -> Iterator[tuple[str, Json]]:
        old = [case.expect for case in self.old if isinstance(case.expect, dict)]
        metrics = {stage.name: stage.metric for stage in config.stages}
        integration = config.integration
        has_own_result = integration and (integration.output or integration.metric)
        if has_own_result or any(WHOLE_RUN in label for label in old):
            metrics[WHOLE_RUN] = integration.metric if integration else None
        for name, metric in metrics.items():
            if name in records and not records[name].error:
                label = propose(records[name].output, metric, [each.get(name) for each in old])
                if label not in (None, {}):
                    yield name, label

    def _pool(self) -> Pool:
        return Pool(self.size, self.seed, lambda record: self.name_of(record.input, record.output))

    def _shaped(self, record: Record) -> Record:
        given = shaped_like(self.old[0].input, record.input) if self.old else record.input
        return record if given is record.input else dataclasses.replace(record, input=given)

    def _drawn(self, record: Record, proposed: Json, is_rare: bool) -> Drawn:
        if not self.anonymise:
            return Drawn(record.input, proposed, is_rare, 0)
        anonymiser = Anonymiser(self._secrets)
        given, _, proposed = anonymiser.clean([record.input, record.output, proposed])
        return Drawn(given, proposed, is_rare, anonymiser.replaced)


def case_id(given: Json) -> str:
    return "s-" + fingerprint(given)[:10]


def run_starts(config: Config) -> list[str]:
    """Whose records may hold the input of a run, the surest first."""
    first = config.stages[0]
    is_wired = first.input or (config.integration and config.integration.python)
    return [WHOLE_RUN] if is_wired else [WHOLE_RUN, first.name]


def is_only_grades(record: Record) -> bool:
    return record.stage == WHOLE_RUN and record.input is None


def category(stage: Stage, output: Json) -> str | None:
    return category_of(stage.metric, output) if stage.metric else None


def _categories(stage: Stage, record: Record) -> list[Hashable]:
    chosen = None if record.error else category(stage, record.output)
    return [] if chosen is None else [(stage.name, chosen)]
