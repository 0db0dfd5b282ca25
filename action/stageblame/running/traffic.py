"""How many calls go out, and how fast."""

import asyncio
import time

from stageblame.running.outcomes import RunStopped

_NARROWEST = 4
_SHORTEST_GAP = 0.001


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

    It settles where about one call in five is refused. So it stays at nothing under scattered
    refusals, and close to the allowed rate under a real limit.
    """

    def __init__(self) -> None:
        self._gap = 0.0
        self._slowed = self._sent = 0.0
        self._turn = asyncio.Lock()

    async def wait(self) -> None:
        if self._gap:
            async with self._turn:
                await asyncio.sleep(self._sent + self._gap - time.monotonic())
                self._sent = time.monotonic()

    def slow_down(self, sent: float) -> None:
        # A call that went out before the last change says nothing about the new gap.
        if sent > self._slowed:
            self._gap = max(self._gap * 1.2, _SHORTEST_GAP)
            self._slowed = time.monotonic()

    def speed_up(self) -> None:
        self._gap = self._gap * 0.955 if self._gap > _SHORTEST_GAP else 0
