"""Run trials on the real pipeline, many at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TypeVar

from stageblame.changes.hunks import Hunk, hunk_groups, with_reverted
from stageblame.changes.prompts import CannotRender
from stageblame.changes.stage import StageVersion
from stageblame.experiments.arms import Chain, chain_of
from stageblame.experiments.scope import Scope
from stageblame.experiments.study import Arm, Result, Trial
from stageblame.experiments.trials import TrialRun
from stageblame.running.cache import Cache
from stageblame.running.outcomes import CapReached
from stageblame.running.progress import Progress
from stageblame.running.runner import Runner
from stageblame.scoring.scorer import Scorer

# Trials wait on each other's shared calls, so it takes several of them to keep one call in flight.
_TRIALS_PER_CALL = 4

Item = TypeVar("Item")
Done = TypeVar("Done")


@dataclass(frozen=True)
class Equipment:
    loop: asyncio.Runner
    cache: Cache
    runner: Runner
    scorer: Scorer
    progress: Progress
    concurrency: int

    def run_each(
        self, purpose: str, task: Callable[[Item], Awaitable[Done]], items: Sequence[Item]
    ) -> list[Done]:
        """Many at a time, with the results in order. Raises CapReached if some are left undone."""
        self.progress.begin(purpose, len(items))
        return self.loop.run(self._run_each(task, items))

    async def _run_each(self, task: Callable[[Item], Awaitable[Done]], items: Sequence[Item]) -> list[Done]:
        waiting = iter(enumerate(items))
        results: dict[int, Done] = {}

        async def work() -> None:
            try:
                for index, item in waiting:
                    results[index] = await task(item)
                    self.progress.advance()
            except CapReached:
                return  # the others go on, so that the calls already paid for are saved

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(min(len(items), self.concurrency * _TRIALS_PER_CALL)):
                    group.create_task(work())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        if len(results) < len(items):
            raise CapReached
        return [results[index] for index in range(len(items))]


class PipelineLab:
    def __init__(self, scope: Scope, equipment: Equipment) -> None:
        self._scope, self._equipment = scope, equipment
        self._cases = {
            (name, case.id): case for name, fixtures in scope.sets.items() for case in fixtures.cases
        }
        self._chains: dict[Arm, Chain] = {}

    def run(self, purpose: str, trials: Sequence[Trial]) -> list[Result]:
        for arm in {trial.arm for trial in trials}.difference(self._chains):
            self._chains[arm] = chain_of(arm, self._scope, self.inseparable)
        return self._equipment.run_each(purpose, self._result, trials)

    async def _result(self, trial: Trial) -> Result:
        case, chain = self._cases[trial.set, trial.case], self._chains[trial.arm]
        run = TrialRun(trial, case, chain, self._scope.sets[trial.set], self._equipment.scorer)
        return await run.result(self._equipment.runner)

    def hunks(self, stage: str) -> list[tuple[Hunk, ...]]:
        base, head = self._scope.yardstick, self._scope.head
        if stage not in base.stages or stage not in head.stages:
            return []
        fixtures = self._scope.sets.get(stage)
        inputs = [case.input for case in fixtures.cases] if fixtures else []

        def unrendered(version: StageVersion) -> int:
            return sum(not _renders(version, stage_input) for stage_input in inputs)

        tolerated = unrendered(head.stages[stage])
        return hunk_groups(base, head, stage, works=lambda version: unrendered(version) <= tolerated)

    def is_only_hunks(self, stage: str) -> bool:
        undone = with_reverted(
            self._scope.head, stage, [hunk for group in self.hunks(stage) for hunk in group]
        )
        return undone.digest == self._scope.yardstick.stages[stage].digest

    @property
    def inseparable(self) -> Collection[str]:
        return self._equipment.runner.workers.not_separated

    def drop_superseded(self) -> bool:
        return self._equipment.runner.expire_superseded()

    @property
    def refreshed(self) -> bool:
        return bool(self._equipment.cache.recall(self._refresh_note))

    def refresh(self) -> None:
        self._equipment.runner.expire_served()
        self._equipment.cache.note(self._refresh_note, True)

    @property
    def _refresh_note(self) -> str:
        return f"refreshed {self._scope.study.versions}"


def _renders(version: StageVersion, stage_input: object) -> bool:
    try:
        return version.prompt is None or bool(version.prompt.render(stage_input))
    except CannotRender:
        return False
