"""The one primitive: a memoised call to a stage, a judge or a user's function."""

from __future__ import annotations

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING, Self

from stageblame.changes.prompts import CannotRender
from stageblame.redaction import Secrets
from stageblame.running.lanes import FIRST_WAIT, Lane
from stageblame.running.memo import Drawn, Memo
from stageblame.running.opened import OpenedFiles
from stageblame.running.outcomes import Answer, CapReached, Draw, Failure, Outcome, RunStopped, Unmeasured
from stageblame.running.providers.endpoint import Endpoint
from stageblame.running.traffic import Traffic
from stageblame.running.usage import Usage
from stageblame.values import Json, digest

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable

    from stageblame.changes.stage import Code, StageVersion
    from stageblame.config.schema import Model
    from stageblame.running.cache import Cache
    from stageblame.running.providers.dialect import Messages
    from stageblame.running.workers.pool import Workers

GRACE = 2
"""Seconds for which a run that has stopped still takes in the answers on their way."""


class Runner:
    """Calls raise `Unmeasured`, `RunStopped` or `CapReached` where there is no outcome."""

    def __init__(
        self,
        cache: Cache,
        workers: Workers,
        *,
        concurrency: int = 64,
        max_calls: int | None = None,
        first_wait: float = FIRST_WAIT,
    ) -> None:
        self.usage = Usage()
        self.workers = workers
        self._cache = cache
        self._memo = Memo(cache, self.usage)
        self._traffic = Traffic(concurrency, first_wait)
        # An orchestrator waits on its stages' calls, so it must not take up one of their places.
        self.orchestration = Lane("The service that the orchestrator calls", Traffic(concurrency, first_wait))
        self._secrets = Secrets()
        self._calls_left = max_calls
        self._capped = False
        self._endpoints: dict[str, Endpoint] = {}
        self._code: dict[tuple[str | None, str, str], tuple[Lane, OpenedFiles]] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        flights = [*self._memo.flights.values()]
        if not self._capped:
            self._traffic.stopped = self._traffic.stopped or RunStopped("The run has ended.")
        try:
            if flights and isinstance(error, Exception | None):
                await asyncio.wait(flights, timeout=GRACE if self._traffic.stopped else None)
        finally:
            for flight in flights:
                flight.cancel()
            await asyncio.gather(*flights, return_exceptions=True)
            for endpoint in self._endpoints.values():
                await endpoint.close()

    async def call(self, stage: StageVersion, input: Json, draw: Draw, schema: Json | None = None) -> Outcome:
        """A prompt answers with its reply's text, and code with its value."""
        if stage.code:
            name = ("stage", stage.name, stage.spec.timeout, stage.spec.persistent, input, draw)
            return await self._run(stage.code, name, lambda: self.workers.run_stage(stage, input), stage.name)
        assert stage.prompt
        try:
            messages = stage.prompt.render(input)
        except CannotRender as error:
            return Failure("template", str(error))
        return await self.ask_as(stage, messages, draw, schema)

    async def ask_as(
        self, stage: StageVersion, messages: Messages, draw: Draw, schema: Json | None
    ) -> Outcome:
        """Send messages to a prompt stage's model, as a call of that stage."""
        assert stage.model
        purpose = stage.name + stage.salt
        return await self.ask(stage.model, messages, purpose, draw, schema, seconds=stage.spec.timeout)

    async def ask(
        self,
        model: Model,
        messages: Messages,
        purpose: str,
        draw: Draw,
        schema: Json | None = None,
        usable: Callable[[str], bool] | None = None,
        seconds: float = 300,
    ) -> Outcome:
        """With `usable`, only an answer that passes it is cached."""
        endpoint = self._endpoint(model)
        request = endpoint.request(messages, schema)
        key = digest(endpoint.source, request, purpose, draw)

        async def fresh() -> Drawn:
            self._spend()
            reply = await endpoint.send(request, purpose, seconds, lambda: self._memo.lost_again(key))
            self.usage.add_reply(endpoint.url, reply.version or endpoint.name, reply.tokens)
            outcome = self.redacted(reply.outcome, messages)
            keep = usable is None or (isinstance(outcome, Answer) and usable(outcome.output))
            return Drawn(outcome, keep, source=endpoint.source, version=reply.version)

        return await self._memo.get(key, fresh)

    async def apply(self, code: Code, *args: Json) -> Outcome:
        """Call a user's parser, metric or invariant."""
        return await self._run(code, ("apply", args), lambda: self.workers.apply(code, args))

    async def validate(self, code: Code, value: Json) -> Outcome:
        return await self._run(code, ("validate", value), lambda: self.workers.validate(code, value))

    async def schema(self, code: Code) -> Outcome:
        return await self._run(code, ("schema",), lambda: self.workers.schema(code))

    def guard(self, *models: Model) -> None:
        """Know these models' credentials before any call, in case a code stage echoes one."""
        for model in models:
            self._endpoint(model)

    def redacted(self, outcome: Outcome, given: Json) -> Outcome:
        """The outcome of a call that was `given` some input, with no secret left in it."""
        secrets = self._secrets.except_words_in(given)
        output = secrets.from_output(outcome.output)
        if isinstance(outcome, Answer):
            return replace(outcome, output=output, native=secrets.from_output(outcome.native))
        return replace(outcome, output=output, reason=secrets.from_error(outcome.reason))

    def expire_superseded(self) -> bool:
        """Drop the answers of model versions that are gone. True if this run was served any."""
        return self._memo.expire_superseded()

    def expire_served(self) -> None:
        """Drop the answers from earlier runs that this run was served, so that they are drawn again."""
        self._memo.expire_served()

    def expire_crashes(self) -> None:
        """Drop the crashes and hangs that this run saw, for when the machine is their likely cause."""
        self._memo.expire_crashes()

    async def _run(
        self, code: Code, name: Json, attempt: Callable[[], Awaitable[Outcome]], stage: str | None = None
    ) -> Outcome:
        lane, files = self._context(code, stage)
        key = digest(code.target, code.digest, name)

        async def fresh() -> Drawn:
            if stage:
                self._spend()
            try:
                outcome = self.redacted(await lane.run(attempt, lambda: self._memo.lost_again(key)), name)
            except Unmeasured as error:
                raise Unmeasured(self._secrets.from_error(error.reason), lasting=error.lasting) from None
            except RunStopped as error:
                raise RunStopped(self._secrets.from_error(str(error))) from None
            self.usage.code_calls += bool(stage)
            # A stage's crash is its score. A metric's is a broken measurement, to be tried again.
            transient = ("load",) if stage else ("load", "crash", "timeout")
            keep = isinstance(outcome, Answer) or outcome.kind not in transient
            return Drawn(outcome, keep, files.snapshot(self.workers.opened(code)))

        return await self._memo.get(key, fresh, files.hold, paid=bool(stage))

    def _context(self, code: Code, stage: str | None) -> tuple[Lane, OpenedFiles]:
        key = (stage, code.digest, code.revision.id)
        if key not in self._code:
            lane = Lane(f"The service that {stage or code.target} calls", self._traffic)
            opener = code.opener(stage) if stage else None
            self._code[key] = (lane, OpenedFiles(self._cache, code.revision.files, opener))
        return self._code[key]

    def _endpoint(self, model: Model) -> Endpoint:
        key = model.model_dump_json()
        if key not in self._endpoints:
            self._endpoints[key] = Endpoint(model, self._traffic)
            self._secrets = Secrets()  # now with this endpoint's credentials
        return self._endpoints[key]

    def _spend(self) -> None:
        if self._calls_left == 0:
            self._capped = True
            raise CapReached
        if self._calls_left is not None:
            self._calls_left -= 1
