"""Import users' code without calling it."""

import asyncio
from collections.abc import Callable, Mapping

from stageblame.changes.repository import Revision
from stageblame.changes.stage import Code
from stageblame.running.outcomes import Answer, Failure, RunStopped, Unmeasured
from stageblame.running.workers.pool import Workers


def newly_unloadable(
    stages: Mapping[str, tuple[Code, Code]], interpreter: Callable[[Revision], str] | None
) -> dict[str, str]:
    """Of stages given as their base and head, those that load only at base, each with the cause."""

    async def load_all() -> list[str | None]:
        async with Workers(interpreter) as workers:
            return await asyncio.gather(*(_new_failure(workers, *sides) for sides in stages.values()))

    return {name: reason for name, reason in zip(stages, asyncio.run(load_all()), strict=True) if reason}


async def _new_failure(workers: Workers, base: Code, head: Code) -> str | None:
    try:
        loaded = await workers.load(head)
        if isinstance(loaded, Failure) and isinstance(await workers.load(base), Answer):
            return loaded.reason
    except (RunStopped, Unmeasured):
        pass  # a missing key, as on a fork, says nothing about the edit
    return None
