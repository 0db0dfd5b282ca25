"""Find out why cases are slow: a silent server, or async code that blocks its event loop."""

from __future__ import annotations

import asyncio
import contextlib
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

CLIENTS = (
    *("openai.", "anthropic.", "litellm.", "dspy.clients.", "botocore."),
    *("httpx", "requests.", "urllib.request", "http.client", "aiohttp.client"),
)


class LoopBlocking:
    """An async stage that calls a sync client holds up every other case, so they are better run alone."""

    def __init__(self) -> None:
        self._last_start = 0.0
        self._hold_ups = 0

    def is_habit(self, received: float) -> bool:
        """Call as each case starts. One hold-up may be only a late import."""
        now = time.monotonic()
        self._hold_ups += now - max(received, self._last_start) > 0.25
        self._last_start = now
        return self._hold_ups >= 3


@contextlib.contextmanager
def watching(
    seconds: float, root: str, loop: asyncio.AbstractEventLoop, report: Callable[[], None]
) -> Iterator[None]:
    """Report if one request lasts from early in the time limit to near its end. A loop of them does not."""
    over = threading.Event()

    def watch() -> None:
        if not over.wait(0.3 * seconds):
            early = _requests(root, loop)
            if not over.wait(0.5 * seconds) and early & _requests(root, loop):
                report()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        over.set()


def _requests(root: str, loop: asyncio.AbstractEventLoop) -> set[FrameType]:
    """The frames through which the user's code has entered a client library, and not come back."""
    tops = sys._current_frames()
    threads = [thread.ident for thread in threading.enumerate() if not thread.daemon]
    stacks = [[frame for frame, _ in traceback.walk_stack(tops[n])][::-1] for n in threads if n in tops]
    stacks += [list(_awaited(task.get_coro())) for task in asyncio.all_tasks(loop)]
    entries = set()
    for stack in stacks:
        own = [n for n, frame in enumerate(stack) if frame.f_code.co_filename.startswith(root)]
        beyond = stack[own[-1] + 1 :] if own else stack
        entries.update([frame for frame in beyond if _is_client(frame)][:1])
    return entries


def _is_client(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(CLIENTS)


def _awaited(coroutine: Any) -> Iterator[FrameType]:
    while frame := getattr(coroutine, "cr_frame", None):
        yield frame
        coroutine = coroutine.cr_await
