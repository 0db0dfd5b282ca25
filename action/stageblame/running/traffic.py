"""How many calls go out, and how fast."""

import asyncio
import time
from collections import deque
from contextlib import suppress

from stageblame.running.outcomes import RunStopped

_NARROWEST = 4
_SHORTEST_GAP = 0.001
_AFTER_REFUSAL = 0.2
"""A refused call used none of the allowance, so the next one waits only this part of a gap."""
_MEMORY = 10
"""Seconds of replies from which the server's present rate is read."""


class Traffic:
    """What all lanes share: the bound on calls in flight, and the reason to make no more."""

    def __init__(self, concurrency: int, first_wait: float) -> None:
        self.concurrency = concurrency
        self.first_wait = first_wait
        self.slots = asyncio.Semaphore(concurrency)
        self.stopped: RunStopped | None = None


class Window:
    """A semaphore that narrows while a server cannot keep up."""

    def __init__(self, most: int) -> None:
        self._width: float = most
        self._most = self._permits = most
        self._free = asyncio.Semaphore(most)

    async def __aenter__(self) -> None:
        await self._free.acquire()

    async def __aexit__(self, *_: object) -> None:
        self._permits -= 1
        while self._permits < int(self._width):
            self._permits += 1
            self._free.release()

    def narrow(self) -> None:
        self._width = max(self._width - 1, min(self._most, _NARROWEST))

    def widen(self) -> None:
        """Four replies undo one stall, so that scattered stalls cost no speed."""
        self._width = min(self._width + 0.25, self._most)


class Pace:
    """The gap between calls that a rate limit allows.

    It settles where about one call in five is refused, which is close to the allowed rate. It stays
    under the gap between recent replies, since an overloaded server refuses a share of calls at any pace.
    """

    def __init__(self) -> None:
        self.gap = 0.0
        self._slowed = self._sent = 0.0
        self._refused = asyncio.Event()
        self._replies: deque[float] = deque()
        self._turn = asyncio.Lock()

    async def wait(self) -> None:
        if self.gap:
            async with self._turn:
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._sent + self.gap - time.monotonic()):
                        await self._refused.wait()
                await asyncio.sleep(self._sent + self.gap * _AFTER_REFUSAL - time.monotonic())
                self._refused.clear()
                self._sent = time.monotonic()

    def slow_down(self, sent: float) -> None:
        # A call that went out before the last change says nothing about the new gap.
        if sent > self._slowed and self._replies:
            self._slowed = time.monotonic()
            between_replies = (self._slowed - self._replies[0]) / len(self._replies)
            self.gap = max(min(self.gap * 1.2, between_replies), _SHORTEST_GAP)
        if sent >= self._sent:
            self._refused.set()

    def speed_up(self) -> None:
        self.gap = self.gap * 0.955 if self.gap > _SHORTEST_GAP else 0
        self._replies.append(time.monotonic())
        while self._replies[0] < self._replies[-1] - _MEMORY:
            self._replies.popleft()
