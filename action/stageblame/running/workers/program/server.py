"""Load one function, then answer requests for it."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import inspect
import os
import queue
import resource
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from . import forking, imports
from .calling import is_async
from .channel import Channel, TooLarge
from .convert import NotJson
from .errors import describe
from .opened import OpenedFiles
from .orchestration import Orchestration
from .tasks import Task, Tasks

MAX_THREADS = 4096


def main(descriptor: int) -> None:
    channel = Channel(descriptor)
    setup = channel.receive()
    os.dup2(1, 2)  # stderr was only for an interpreter that cannot start
    _limit_memory()
    root = Path(setup["root"])
    imports.RevisionFinder(Path(setup["checkout"]), root).install(setup["import_paths"])
    opened = OpenedFiles(root)
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)  # on Python 3.9, a lock made at import binds to it
    own_sockets = forking.open_sockets()
    try:
        function = imports.load(setup["target"])
        orchestration = Orchestration(setup["stages"]) if setup["stages"] is not None else None
    except BaseException as error:  # noqa: BLE001
        channel.send({"opened": opened.take()})
        channel.send({"raised": describe(error, root)})
        os._exit(0)
    forks = setup["alone"] and forking.can_fork(own_sockets)
    channel.send({"opened": opened.take()})
    channel.send({"forks": forks})
    if forks:
        channel = forking.serve_copies(channel)
        loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    loop.set_default_executor(ThreadPoolExecutor(MAX_THREADS))
    server = Server(channel, Tasks(function), orchestration, opened, root, loop)
    if setup["alone"]:
        server.serve_alone()
    else:
        server.serve_together(is_async(function))


def _limit_memory() -> None:
    """Leave a quarter of the machine to others, and be the first to go if it still runs out."""
    with contextlib.suppress(OSError, ValueError):
        Path("/proc/self/oom_score_adj").write_text("1000")
        limit = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * 3 // 4
        resource.setrlimit(resource.RLIMIT_DATA, (limit, resource.getrlimit(resource.RLIMIT_DATA)[1]))


class Server:
    def __init__(
        self,
        channel: Channel,
        tasks: Tasks,
        orchestration: Orchestration | None,
        opened: OpenedFiles,
        root: Path,
        loop: asyncio.AbstractEventLoop,
    ) -> None:
        self._channel = channel
        self._tasks = tasks
        self._orchestration = orchestration
        self._opened = opened
        self._root = root
        self._loop = loop
        self._context = contextvars.copy_context()

    def serve_together(self, on_loop: bool) -> None:
        """Async cases share the main thread's event loop, and each sync case has a thread."""
        threads = ThreadPoolExecutor(MAX_THREADS)

        def wait(result: Awaitable[Any]) -> None:
            asyncio.run_coroutine_threadsafe(result, self._loop)  # type: ignore[arg-type]

        def start(request: dict[str, Any]) -> None:
            if on_loop:
                self._begin(request, wait, alone=False)
            else:
                threads.submit(self._begin, request, wait, alone=False)

        self._listen(start)
        while True:
            # A task that exits stops the loop, besides failing whoever awaits it.
            with contextlib.suppress(SystemExit, KeyboardInterrupt):
                self._loop.run_forever()

    def serve_alone(self) -> None:
        """One case at a time, on the thread that did the imports, as in a plain script."""
        requests: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._listen(requests.put)
        while True:
            self._begin(requests.get(), self._loop.run_until_complete, alone=True)

    def _listen(self, start: Callable[[dict[str, Any]], None]) -> None:
        def listen() -> None:
            while True:
                message = self._channel.receive()
                if self._orchestration and "step" in message:
                    self._orchestration.answer(message)
                else:
                    start(message)

        threading.Thread(target=listen, daemon=True).start()

    def _begin(self, request: dict[str, Any], wait: Callable[[Any], Any], *, alone: bool) -> None:
        def begin() -> None:
            try:
                if self._orchestration:
                    self._orchestration.enter(request, self._channel, self._root, alone=alone)
                task = self._tasks.start(request)
                if inspect.isawaitable(task.result):
                    wait(self._finish(request, task))
                else:
                    self._reply(request, task.reply(task.result))
            except BaseException as error:  # noqa: BLE001
                self._fail(request, error)

        self._context.copy().run(begin)

    async def _finish(self, request: dict[str, Any], task: Task) -> None:
        try:
            self._reply(request, task.reply(await task.result))
        except BaseException as error:  # noqa: BLE001
            self._fail(request, error)

    def _fail(self, request: dict[str, Any], error: BaseException) -> None:
        if isinstance(error, NotJson):
            self._reply(request, {"not_json": str(error)})
        elif isinstance(error, TooLarge):
            self._reply(request, {"too_large": True})
        else:
            self._reply(request, {"raised": describe(error, self._root)})

    def _reply(self, request: dict[str, Any], reply: dict[str, Any]) -> None:
        if opened := self._opened.take():
            self._channel.send({"opened": opened})
        self._channel.send({"id": request["id"], **reply})
