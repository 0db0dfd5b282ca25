"""Build the clients once, and close them however the job ends."""

import asyncio
import dataclasses
import sys
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager

from stageblame.config.schema import Model
from stageblame.experiments.lab import Equipment
from stageblame.experiments.scope import Scope
from stageblame.jobs.options import Options
from stageblame.report.model import Usage
from stageblame.running.cache import Cache
from stageblame.running.progress import Progress
from stageblame.running.runner import Runner
from stageblame.running.workers.pool import Workers
from stageblame.scoring.scorer import Scorer


@contextmanager
def equipped(options: Options, cache: Cache, scope: Scope, spent: Usage | None = None) -> Iterator[Equipment]:
    """`spent` is what the same job has already used."""
    yardstick = scope.yardstick
    max_calls = yardstick.config.gate.max_calls if options.max_calls is None else options.max_calls
    if spent and max_calls is not None:
        max_calls = max(0, max_calls - spent.model_calls - spent.code_calls)
    clients = AsyncExitStack()

    async def open_runner() -> Runner:
        workers = await clients.enter_async_context(Workers(options.interpreter))
        runner = Runner(cache, workers, concurrency=options.concurrency, max_calls=max_calls)
        vars(runner.usage).update(spent or {})
        runner.guard(*_models(scope))
        return await clients.enter_async_context(runner)

    with asyncio.Runner() as loop:
        try:
            runner = loop.run(open_runner())
            with Progress(runner.usage) as progress:
                yield Equipment(loop, cache, runner, Scorer(runner, yardstick), progress, options.concurrency)
        finally:
            loop.run(clients.__aexit__(*sys.exc_info()))


def usage_of(equipment: Equipment) -> Usage:
    self_grading = dict(sorted(equipment.scorer.self_grading_tokens.items()))
    return Usage(**dataclasses.asdict(equipment.runner.usage), self_grading_tokens=self_grading)


def _models(scope: Scope) -> Iterator[Model]:
    for side in (scope.yardstick, scope.head):
        yield from (stage.model for stage in side.stages.values() if stage.model)
        if side.config.judge:
            yield side.config.judge.model
