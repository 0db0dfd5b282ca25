"""The workers for one function at one revision.

Cases share a process, which is fast. A case that dies or runs out of time there may be the victim of
another, so it is run again in a process of its own, and only that result counts.
"""

import asyncio
import math
import re
import socket
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Literal

from stageblame.changes.stage import Code
from stageblame.errors import StageblameError
from stageblame.running.lanes import Stalled
from stageblame.running.outcomes import Failure, RunStopped, Unmeasured
from stageblame.running.workers import environment
from stageblame.running.workers.opened import Opened
from stageblame.running.workers.processes import Processes
from stageblame.running.workers.replies import failure_of
from stageblame.running.workers.worker import Caller, Lost, NeedsToBeAlone, Worker
from stageblame.values import Json

Role = Literal["together", "alone", "original"]
"""An original is there to be forked. If that would not be safe, it says so and works alone."""

PROGRAM = Path(__file__).with_name("program") / "__main__.py"
MIN_SECONDS_TO_LOAD = 60
SHARED_WORKERS = 3
"""After this many are lost, every case runs alone."""
FORKED_WORKERS = 64
STARTED_WORKERS = 16
CAUSED_BY_SHARING = re.compile(
    r"in that same thread|only works in main thread|no current event loop in thread|on closed file"
    r"|event loop is already running|Too many open files|can't start new thread"
)


class CannotLoad(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Crew:
    def __init__(
        self,
        code: Code,
        stages: Json,
        processes: Processes,
        interpreter: Callable[[], Awaitable[str]],
        starting: asyncio.Semaphore,
    ) -> None:
        """`stages`: those to intercept, for an orchestrator. `starting` bounds the imports under way."""
        self.opened = Opened(code)
        self.cases = 0
        """How many are in flight."""
        self._code = code
        self._stages = stages
        self._processes = processes
        self._interpreter = interpreter
        self._starting = starting
        self._trouble: Exception | None = None
        self._trouble_until = 0.0
        self._hiring = asyncio.Lock()
        self._shared: Worker | None = None
        self._shared_left = SHARED_WORKERS
        self._original: Worker | None = None
        self._room: asyncio.Semaphore | None = None
        self._idle: list[Worker] = []
        self._workers: set[Worker] = set()

    async def ask(self, request: Json, seconds: float, caller: Caller | None = None) -> Json | Failure:
        self.cases += 1
        try:
            reply = await self._ask_together(request, seconds, caller)
            return reply or await self._ask_alone(request, seconds, caller)
        except CannotLoad as error:
            return error.failure
        finally:
            self.cases -= 1

    def dismiss(self) -> None:
        """End its processes. It starts new ones if it is asked again."""
        while self._workers:
            self._workers.pop().kill()
        self._shared = self._original = self._room = None

    async def _ask_together(self, request: Json, seconds: float, caller: Caller | None) -> Json | None:
        async with self._hiring:
            if self._shared is None and self._shared_left > 0:
                self._shared, _ = await self._start(seconds, "together")
        if (worker := self._shared) is None:
            return None
        try:
            reply = await worker.ask(request, seconds, caller)
            if not _caused_by_sharing(reply):
                return reply
            self._shared_left = 0
        except NeedsToBeAlone:
            self._shared_left = 0
        except (Lost, TimeoutError):
            pass
        if worker is self._shared:
            self._shared = None
            self._shared_left -= 1
            worker.retire()
        return None

    async def _ask_alone(self, request: Json, seconds: float, caller: Caller | None) -> Json | Failure:
        async with await self._room_for_one(seconds):
            self._idle = [worker for worker in self._idle if not worker.lost]
            worker = self._idle.pop() if self._idle else await self._hire(seconds)
            try:
                reply = await worker.ask(request, seconds, caller)
            except BaseException as error:
                worker.kill()
                self._workers.discard(worker)
                if isinstance(error, TimeoutError) and worker.stalled:
                    reason = f"a service that {self._code.target} calls sent no reply in {seconds:g} s"
                    raise Stalled(reason) from None
                if isinstance(error, TimeoutError):
                    return Failure("timeout", f"no result after {seconds:g} s")
                if isinstance(error, Lost):
                    return Failure("crash", f"its process {error}")
                raise
            self._idle.append(worker)
            return reply

    async def _room_for_one(self, seconds: float) -> asyncio.Semaphore:
        """The first worker shows whether the rest can be forked from it, and so how many to allow."""
        async with self._hiring:
            if self._room is None:
                first, forks = await self._start(seconds, "original")
                self._room = asyncio.Semaphore(FORKED_WORKERS if forks else STARTED_WORKERS)
                if forks:
                    self._original = first
                else:
                    self._idle.append(first)
        return self._room

    async def _hire(self, seconds: float) -> Worker:
        if self._original is None or self._original.lost:
            return (await self._start(seconds, "alone"))[0]
        try:
            return await self._fork(self._original)
        except (Lost, OSError) as error:
            raise Unmeasured(f"cannot fork a worker for {self._code.target}: {error}") from None

    async def _fork(self, original: Worker) -> Worker:
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(original.connection, [b"."], [theirs.fileno()])
        copy = Worker(self._processes, ours, self.opened.note, None)
        await copy.greet(None)
        self._workers.add(copy)
        return copy

    async def _start(self, seconds: float, role: Role) -> tuple[Worker, bool]:
        """A worker that has loaded the code, and whether it is there to be forked."""
        if self._trouble and time.monotonic() < self._trouble_until:
            raise self._trouble.with_traceback(None)
        try:
            return await self._load(seconds, role)
        except (CannotLoad, RunStopped, Unmeasured) as error:
            # The cases queued behind this one share its fate, and do not each import the code again.
            transient = isinstance(error, Unmeasured) and not error.lasting
            self._trouble, self._trouble_until = error, time.monotonic() + 0.1 if transient else math.inf
            raise

    async def _load(self, seconds: float, role: Role) -> tuple[Worker, bool]:
        interpreter = await self._interpreter()
        seconds = max(seconds, MIN_SECONDS_TO_LOAD)
        async with self._starting:
            worker = await self._launch(interpreter)
            try:
                async with asyncio.timeout(seconds):
                    greeting = await worker.greet(self._setup(role))
            except TimeoutError:
                raise self._load_failure(f"the import had not finished after {seconds:g} s") from None
            except Lost as lost:
                raise self._load_failure(f"its process {lost}") from None
        self._workers.add(worker)
        if "raised" in greeting:
            raise self._load_failure(failure_of(greeting["raised"], self._code).reason)
        return worker, greeting["forks"]

    async def _launch(self, interpreter: str) -> Worker:
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                child = await self._processes.start(
                    [interpreter, str(PROGRAM), str(theirs.fileno())],
                    environment.working_folder(self._code),
                    environment.variables(self._code, interpreter),
                    socket=theirs.fileno(),
                )
            except OSError as error:
                ours.close()
                raise StageblameError(
                    f"Cannot start {interpreter}: {error.strerror}. "
                    "Activate the virtual environment that your pipeline runs in."
                ) from None
        return Worker(self._processes, ours, self.opened.note, child)

    def _setup(self, role: Role) -> Json:
        return {
            "target": self._code.target,
            "first": self._code.setup,
            "root": str(environment.root(self._code)),
            "checkout": str(self._code.revision.checkout.resolve()),
            "import_paths": environment.import_paths(self._code),
            "stages": self._stages,
            "role": role,
        }

    def _load_failure(self, reason: str) -> CannotLoad:
        return CannotLoad(Failure("load", f"cannot load {self._code.target}: {reason}"))


def _caused_by_sharing(reply: Json) -> bool:
    errors = reply["raised"]["errors"] if "raised" in reply else ()
    return "blocks_the_loop" in reply or any(
        "MemoryError" in error["types"] or CAUSED_BY_SHARING.search(error["text"]) for error in errors
    )
