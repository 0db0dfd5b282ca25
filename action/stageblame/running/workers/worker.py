"""Our end of the socket to one worker process."""

import asyncio
import contextlib
import itertools
import json
import socket
from collections.abc import Callable
from typing import Protocol

from stageblame.running.workers.processes import Child, Processes, ending
from stageblame.running.workers.program.channel import MAX_MESSAGE
from stageblame.values import Json

Send = Callable[[Json], None]


class Lost(Exception):
    """The process has gone. The message says how."""


class NeedsToBeAlone(Exception):
    """The code works only with one case to a process."""


class Caller(Protocol):
    """Answers the calls that a case makes back to us in mid-run."""

    def begin(self, send: Send, limit: asyncio.Timeout, reply: asyncio.Future[Json]) -> None: ...
    def hear(self, message: Json) -> None: ...


class Worker:
    def __init__(
        self,
        processes: Processes,
        connection: socket.socket,
        on_opened: Callable[..., None],
        child: Child | None,
    ) -> None:
        """`child` is None for a forked copy, which reports its own process group and exit status."""
        self.connection = connection
        self.lost: Exception | None = None
        self.stalled = False
        """Whether the case that has it to itself has been waiting long for one request."""
        self._processes = processes
        self._on_opened = on_opened
        self._child = child
        self._group: int | None = None
        self._retired = False
        self._ids = itertools.count(1)
        self._waiting: dict[int, tuple[asyncio.Future[Json], Caller | None]] = {}
        self._greeting: asyncio.Future[Json] = asyncio.get_running_loop().create_future()

    async def greet(self, setup: Json | None) -> Json:
        """Wait until it is ready for cases, or has failed to load."""
        reader, self._writer = await asyncio.open_connection(sock=self.connection, limit=MAX_MESSAGE)
        self._listening = asyncio.create_task(self._listen(reader))  # the loop holds tasks only weakly
        if setup:
            self._send(setup)
        try:
            return await self._greeting
        except BaseException:
            self.kill()
            raise

    async def ask(self, request: Json, seconds: float, caller: Caller | None) -> Json:
        if self.lost:
            raise self.lost
        number, self.stalled = next(self._ids), False
        reply: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._waiting[number] = reply, caller
        try:
            async with asyncio.timeout(seconds) as limit:
                if caller:
                    caller.begin(self._send, limit, reply)
                self._send({"id": number, "seconds": seconds, **request})
                return await reply
        finally:
            del self._waiting[number]
            if self._retired:
                self.retire()

    def retire(self) -> None:
        """End it once the cases in flight are over, since their model calls are paid for."""
        self._retired = True
        if not self._waiting:
            self.kill()

    def kill(self, cause: Exception | None = None) -> None:
        self.lost = self.lost or cause or Lost("was stopped")
        if self._child:
            self._child.kill()
        if self._group:
            self._processes.kill(self._group)
        self._writer.transport.abort()
        for reply in (self._greeting, *(reply for reply, _ in self._waiting.values())):
            if not reply.done():
                reply.set_exception(self.lost)

    def _send(self, message: Json) -> None:
        if not self._writer.is_closing():
            self._writer.write(json.dumps(message).encode() + b"\n")

    async def _listen(self, reader: asyncio.StreamReader) -> None:
        with contextlib.suppress(OSError, ValueError, RecursionError):
            while not self.lost and (line := await reader.readline()):
                self._hear(json.loads(line))
        if self._child:
            self._child.kill()
            self.kill(Lost(f"{ending(await self._child.wait())} {self._child.last_words()}".strip()))
        self.kill(Lost("was killed"))

    def _hear(self, message: Json) -> None:
        if "opened" in message:
            self._on_opened(*message["opened"])
        elif "stalled" in message:
            self.stalled = True
        elif "case" in message:
            self._hear_call(message)
        elif "needs_to_be_alone" in message:
            self.kill(NeedsToBeAlone())
        elif "exit" in message:
            self.kill(Lost(ending(message["exit"])))
        elif "id" not in message:
            if group := message.get("group"):
                self._group = group
                self._processes.watch(group)
            _settle(self._greeting, message)
        elif waiting := self._waiting.get(message["id"]):
            _settle(waiting[0], message)

    def _hear_call(self, message: Json) -> None:
        reply, caller = self._waiting.get(message["case"], (None, None))
        if reply and caller and not reply.done():
            caller.hear(message)
        elif "step" in message:
            self._send({"step": message["step"], "abandon": True})


def _settle(future: asyncio.Future[Json], message: Json) -> None:
    if not future.done():
        future.set_result(message)
