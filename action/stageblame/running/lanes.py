"""Patience with one model or one code stage: retries, concurrency that adapts, and giving up."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from stageblame.running.outcomes import RunStopped, Unmeasured
from stageblame.running.traffic import Pace, Traffic, Window

T = TypeVar("T")

ATTEMPTS = 8
FIRST_WAIT = 0.25
LONGEST_WAIT = 120
"""A server that asks for a longer wait than this will not be back in time for the run."""
LONGEST_SILENCE = 180
"""Stalls are slow to repeat, so they end after this many seconds with no reply to any call."""


class Setback(Unmeasured):
    """A passing error, with the wait that the server asked for."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Throttled(Setback):
    """The server works, and wants fewer calls."""


class Stalled(Setback):
    """No reply came in time."""


class Unreachable(Setback):
    """No connection could be made, which cannot be the fault of one case."""


class Lane:
    """A call keeps its place while it waits to retry, so a failing server is sent no new ones."""

    def __init__(self, name: str, traffic: Traffic) -> None:
        self._name = name
        self._traffic = traffic
        self._places = asyncio.Semaphore(traffic.concurrency)
        self._window = Window(traffic.concurrency)
        self._pace = Pace()
        self._replies = 0
        self._last_reply = 0.0
        self._lost_in_silence = 0
        self._outage_size = min(max(traffic.concurrency, 4), 32)

    async def run(
        self, attempt: Callable[[], Awaitable[T]], lost_again: Callable[[], bool] = lambda: False
    ) -> T:
        """`lost_again` is called on giving up, and says whether this call was given up before."""
        try:
            async with self._places:
                return await self._persist(attempt, lost_again)
        except RunStopped as error:
            self._traffic.stopped = self._traffic.stopped or error
            raise

    async def within(self, seconds: float, reply: Awaitable[T]) -> T:
        """Limit the wait for a reply, not counting its turn at a server that takes one call at a time."""
        loop, replies_before = asyncio.get_running_loop(), self._replies
        timer: asyncio.TimerHandle

        def check() -> None:
            nonlocal timer
            left = self._last_reply + seconds - time.monotonic()
            if left > 0 and self._replies - replies_before < 2 * self._traffic.concurrency:
                timer = loop.call_later(left, check)
            else:
                deadline.reschedule(0)

        timer = loop.call_later(seconds, check)
        try:
            async with asyncio.timeout(None) as deadline:
                return await reply
        except TimeoutError:
            raise Stalled(f"{self._name} sent no reply in {seconds:g} s") from None
        finally:
            timer.cancel()

    async def _persist(self, attempt: Callable[[], Awaitable[T]], lost_again: Callable[[], bool]) -> T:
        began, failures = time.monotonic(), 0
        replies_at_start = replies_at_failure = self._replies
        while True:
            try:
                return await self._try(attempt)
            except Unmeasured as error:
                if error.lasting:
                    raise
                # While others get through a rate limit, this call's turn will come.
                if isinstance(error, Throttled) and self._replies > replies_at_failure:
                    failures = min(failures, 1)
                failures, replies_at_failure = failures + 1, self._replies
                silent = self._replies == replies_at_start
                hung = isinstance(error, Stalled) and silent and time.monotonic() - began > LONGEST_SILENCE
                if failures == ATTEMPTS or (hung and failures > 1):
                    raise self._give_up(error, failures, silent, lost_again()) from None
                await asyncio.sleep(self._wait(error, failures))

    async def _try(self, attempt: Callable[[], Awaitable[T]]) -> T:
        async with self._window:
            await self._pace.wait()
            async with self._traffic.slots:
                if self._traffic.stopped:
                    raise RunStopped(*self._traffic.stopped.args)
                sent = time.monotonic()
                try:
                    result = await attempt()
                except Setback as error:
                    self._ease_off(error, sent)
                    raise
                self._count_reply()
                return result

    def _ease_off(self, error: Setback, sent: float) -> None:
        if isinstance(error, Stalled):
            self._window.narrow()
        # With no reply lately there is no rate to find, and a wider gap would only delay giving up.
        elif isinstance(error, Throttled) and sent - self._last_reply < 2:
            self._pace.slow_down(sent)

    def _count_reply(self) -> None:
        self._window.widen()
        self._pace.speed_up()
        self._replies += 1
        self._last_reply = time.monotonic()
        self._lost_in_silence = 0

    def _wait(self, error: Unmeasured, failures: int) -> float:
        asked = error.retry_after if isinstance(error, Setback) else None
        first, throttled = self._traffic.first_wait, isinstance(error, Throttled)
        backoff: float = first * min(2 ** (failures - 1), 32) * random.uniform(0.75, 1)
        if asked is None:
            # Rate limits are mostly by the minute, so their waits must add up to more than one.
            return backoff * 4 if throttled and failures > 2 else backoff
        if asked > LONGEST_WAIT:
            raise RunStopped(f"{error.reason}. It asks for a wait of {asked:,.0f} s: run again after that.")
        # Each refused call is told of the same free moment, and most of them will miss it.
        return max(asked * random.uniform(1, 1.1), backoff if throttled and failures > 2 else 0)

    def _give_up(self, error: Unmeasured, failures: int, silent: bool, again: bool) -> Exception:
        """A few cases may fail for reasons of their own. Many, with no reply between, are an outage."""
        # A re-run has only those few left to call, so their silence says nothing about the server.
        self._lost_in_silence += silent and not again
        many = self._lost_in_silence >= (4 if isinstance(error, Stalled) else self._outage_size)
        if many or (silent and isinstance(error, Unreachable)):
            return RunStopped(
                f"{self._name} is not answering, after {failures} attempts: {error.reason}."
                " Run again when it is back: the answers so far are in the cache."
            )
        return Unmeasured(f"{error.reason} ({failures} attempts)")
