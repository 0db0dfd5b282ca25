"""Run users' code, each revision's in its own processes."""

import asyncio
import functools
import os
import resource
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Self

from stageblame.changes.repository import Revision
from stageblame.changes.stage import Code, StageVersion
from stageblame.running.outcomes import Failure, Outcome
from stageblame.running.workers.commands import Command
from stageblame.running.workers.crew import Crew
from stageblame.running.workers.environment import default_interpreter
from stageblame.running.workers.processes import Processes
from stageblame.running.workers.replies import outcome_of
from stageblame.running.workers.steps import Observe, Step, Steps
from stageblame.values import Json, digest

SECONDS_FOR_A_FUNCTION = 120
"""For a parser, metric, invariant or contract."""
CREWS_KEPT = 16


class Workers:
    def __init__(self, interpreter: Callable[[Revision], str] | None = None) -> None:
        self.not_separated: dict[str, str] = {}
        """Why a stage had to run inside the orchestrator's worker, and so cannot be swapped."""
        self._find_interpreter = interpreter or default_interpreter
        self._interpreters: dict[Revision, asyncio.Future[str]] = {}
        self._processes = Processes()
        self._starting = asyncio.Semaphore(2 * (os.cpu_count() or 1))
        self._crews: dict[Hashable, Crew] = {}
        self._commands: dict[Hashable, Command] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for crew in self._crews.values():
            crew.dismiss()
        await self._processes.close()

    async def run_stage(self, stage: StageVersion, input: Json) -> Outcome:
        """Raises Unmeasured or RunStopped if the stage was let down by a service that it calls."""
        code, spec = stage.code, stage.spec
        assert code
        if isinstance(code.target, str):
            return await self._ask(code, {"input": input}, spec.timeout)
        if (key := _identity(code)) not in self._commands:
            interpreter = functools.partial(self._interpreter, code.revision)
            self._commands[key] = Command(code, self._processes, interpreter)
        return await self._commands[key].run(input, spec.timeout, persistent=spec.persistent)

    async def apply(self, code: Code, args: Sequence[Json]) -> Outcome:
        return await self._ask(code, {"args": args}, SECONDS_FOR_A_FUNCTION)

    async def validate(self, code: Code, value: Json) -> Outcome:
        """The value, or a Failure of the kind "contract" if the pydantic model refuses it."""
        return await self._ask(code, {"validate": value}, SECONDS_FOR_A_FUNCTION)

    async def schema(self, code: Code) -> Outcome:
        return await self._ask(code, {"schema": True}, SECONDS_FOR_A_FUNCTION)

    async def load(self, code: Code) -> Outcome:
        """Import it, and call nothing."""
        return await self._ask(code, {"load": True}, SECONDS_FOR_A_FUNCTION)

    async def orchestrate(
        self,
        code: Code,
        stages: Mapping[str, Code],
        input: Json,
        timeout: float,  # noqa: ASYNC109  (it leaves out start-up and the time spent in stages)
        step: Step,
        examples: Mapping[str, Json] = {},
        observe: Observe | None = None,
    ) -> Outcome:
        """Run the user's chain, with each of its calls to a stage answered by `step`.

        `examples` holds a frozen input of each stage, whose shape the intercepted inputs take.
        `observe` hears instead of the calls that had to run in place: see `not_separated`.
        """
        intercepted = {
            name: {"target": stage.target, "example": _shape(examples[name]) if name in examples else None}
            for name, stage in stages.items()
            if isinstance(stage.target, str)
        }
        steps = Steps(code, step, self.not_separated)
        try:
            reply = await self._crew(code, intercepted).ask({"input": input}, timeout, steps)
        finally:
            await steps.close()
        if observe:
            for call in steps.in_place:
                observe(*call)
        return reply if isinstance(reply, Failure) else outcome_of(reply, code)

    def opened(self, code: Code) -> frozenset[str]:
        """The files that this code has been seen to open, beyond the modules known to be imported."""
        crew = self._crews.get((_identity(code), digest(None)))
        return frozenset(crew.opened.files if crew else ())

    async def _ask(self, code: Code, request: Json, seconds: float) -> Outcome:
        reply = await self._crew(code, None).ask(request, seconds)
        return reply if isinstance(reply, Failure) else outcome_of(reply, code)

    def _crew(self, code: Code, stages: Json) -> Crew:
        """They are kept in order of use. Reverting hunks one by one would otherwise fill the memory."""
        key = _identity(code), digest(stages)
        crew = self._crews.pop(key, None)
        if crew is None:
            for old in list(self._crews.values())[:-CREWS_KEPT]:
                if not old.cases:
                    old.dismiss()
            interpreter = functools.partial(self._interpreter, code.revision)
            crew = Crew(code, stages, self._processes, interpreter, self._starting)
        self._crews[key] = crew
        return crew

    async def _interpreter(self, revision: Revision) -> str:
        """Finding one may mean installing the revision's dependencies, so it is done once, in a thread."""
        if revision not in self._interpreters:
            _allow_many_open_files()
            finding = asyncio.to_thread(self._find_interpreter, revision)
            self._interpreters[revision] = asyncio.ensure_future(finding)
        return await asyncio.shield(self._interpreters[revision])


def _identity(code: Code) -> Hashable:
    return code.revision, code.target, code.setup, code.folder, frozenset(code.env.items())


def _shape(input: Json) -> list[str] | bool:
    return list(input) if isinstance(input, dict) else False


def _allow_many_open_files() -> None:
    """The default limit, 256 on macOS, is too low for the pipes of 64 commands a side."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 8192 if hard == resource.RLIM_INFINITY else min(hard, 8192)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
