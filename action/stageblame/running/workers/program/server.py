"""Load one function, then answer requests for it."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import functools
import importlib
import inspect
import os
import queue
import resource
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from . import forking, imports, stalls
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
    imports.RevisionFinder(Path(setup["checkout"]), root).install(setup["import_paths"], setup["target"])
    opened = OpenedFiles(root, channel)
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)  # on Python 3.9, a lock made at import binds to it
    own_sockets = forking.open_sockets()
    try:
        if setup["first"]:
            importlib.import_module(setup["first"])
        function = imports.load(setup["target"])
        orchestration = Orchestration(setup["stages"]) if setup["stages"] is not None else None
    except BaseException as error:  # noqa: BLE001
        channel.send({"raised": describe(error, root)})
        os._exit(0)
    forks = setup["role"] == "original" and forking.can_fork(own_sockets)
    channel.send({"forks": forks})
    if forks:
        channel = forking.serve_copies(channel)
        opened.report_to(channel)
        loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    loop.set_default_executor(ThreadPoolExecutor(MAX_THREADS))
    server = Server(channel, Tasks(function), orchestration, root, loop)
    if setup["role"] == "together":
        server.serve_together(is_async(function))
    else:
        server.serve_alone()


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
        root: Path,
        loop: asyncio.AbstractEventLoop,
    ) -> None:
        self._channel = channel
        self._tasks = tasks
        self._orchestration = orchestration
        self._root = root
        self._loop = loop
        self._context = contextvars.copy_context()

    def serve_together(self, on_loop: bool) -> None:
        """Async cases share the main thread's event loop, and each sync case has a thread."""
        threads = ThreadPoolExecutor(MAX_THREADS)
        blocking = stalls.LoopBlocking()
        running: set[Future[None]] = set()  # the loop holds its tasks only weakly

        def schedule(work: Coroutine[Any, Any, None]) -> None:
            future = asyncio.run_coroutine_threadsafe(work, self._loop)
            running.add(future)
            future.add_done_callback(running.discard)

        async def run_on_loop(request: dict[str, Any], received: float) -> None:
            if blocking.is_habit(received):
                self._reply(request, {"blocks_the_loop": True})
            elif rest := self._begin(request, alone=False):
                await rest

        def run_in_thread(request: dict[str, Any]) -> None:
            if rest := self._begin(request, alone=False):
                schedule(rest)

        def start(request: dict[str, Any]) -> None:
            if on_loop:
                self._context.copy().run(schedule, run_on_loop(request, time.monotonic()))
            else:
                threads.submit(self._context.copy().run, run_in_thread, request)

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
            self._context.copy().run(self._run_alone, requests.get())

    def _run_alone(self, request: dict[str, Any]) -> None:
        report = functools.partial(self._channel.send, {"stalled": request["id"]})
        with stalls.watching(request["seconds"], str(self._root), self._loop, report):
            if rest := self._begin(request, alone=True):
                try:
                    self._loop.run_until_complete(rest)
                except BaseException as error:  # noqa: BLE001  (one of its tasks has exited)
                    self._fail(request, error)

    def _listen(self, start: Callable[[dict[str, Any]], None]) -> None:
        def listen() -> None:
            while True:
                message = self._channel.receive()
                if self._orchestration and "step" in message:
                    self._orchestration.answer(message)
                else:
                    start(message)

        threading.Thread(target=listen, daemon=True).start()

    def _begin(self, request: dict[str, Any], *, alone: bool) -> Coroutine[Any, Any, None] | None:
        """Reply, or return what is left to await."""
        try:
            if self._orchestration:
                self._orchestration.enter(request, self._channel, self._root, alone=alone)
            task = self._tasks.start(request)
            if inspect.isawaitable(task.result):
                return self._finish(request, task)
            self._reply(request, task.reply(task.result))
        except BaseException as error:  # noqa: BLE001
            self._fail(request, error)
        return None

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
        self._channel.send({"id": request["id"], **reply})
