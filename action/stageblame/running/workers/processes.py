"""Start processes so that neither they nor their children outlive the run."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

from stageblame.running.workers.program.channel import MAX_MESSAGE

STDERR_KEPT = 2000


class Processes:
    """Each process leads a group of its own, and is killed with it."""

    def __init__(self) -> None:
        self._reaper: subprocess.Popen[bytes] | None = None
        self._groups: set[int] = set()
        self.children: set[Child] = set()

    async def start(
        self, argv: Sequence[str], cwd: Path, env: Mapping[str, str], *, socket: int | None = None
    ) -> "Child":
        """It talks over the socket if given one, and otherwise over stdin and stdout."""
        stream = subprocess.PIPE if socket is None else subprocess.DEVNULL
        _, child = await asyncio.get_running_loop().subprocess_exec(
            lambda: Child(self),
            *argv,
            stdin=stream,
            stdout=stream,
            cwd=cwd,
            env=env,
            pass_fds=() if socket is None else (socket,),
            start_new_session=True,
        )
        return child

    def watch(self, group: int) -> None:
        self._groups.add(group)
        self._tell_reaper(group)

    def kill(self, group: int) -> None:
        if group in self._groups:
            self._groups.remove(group)
            with contextlib.suppress(OSError):
                os.killpg(group, signal.SIGKILL)
            self._tell_reaper(-group)

    async def close(self) -> None:
        for group in list(self._groups):
            self.kill(group)
        if self._reaper:
            self._reaper.communicate()
        await asyncio.gather(*(child.wait() for child in self.children))

    def _tell_reaper(self, number: int) -> None:
        if self._reaper is None:
            argv = [sys.executable, "-I", "-S", "-B", str(Path(__file__).with_name("reaper.py"))]
            self._reaper = subprocess.Popen(argv, stdin=subprocess.PIPE, bufsize=0, start_new_session=True)
        assert self._reaper.stdin
        self._reaper.stdin.write(b"%d\n" % number)


class Child(asyncio.SubprocessProtocol):
    """A running program, with a bound on how much of its output is kept."""

    def __init__(self, processes: Processes) -> None:
        self.stdout = bytearray()
        self.flooded = False
        self.status: int | None = None
        self._stderr = b""
        self._processes = processes
        self._news = asyncio.Event()
        self._ended = asyncio.Event()

    def send(self, data: bytes, *, last: bool = False) -> None:
        stdin = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))
        stdin.write(data)
        if last:
            stdin.close()

    async def line(self) -> bytes | None:
        """The next line of its output, or None if it has ended."""
        while (end := self.stdout.find(b"\n")) < 0:
            if self._ended.is_set():
                return None
            self._news.clear()
            await self._news.wait()
        line = bytes(self.stdout[:end])
        del self.stdout[: end + 1]
        return line

    async def wait(self) -> int:
        await self._ended.wait()
        assert self.status is not None
        return self.status

    def kill(self) -> None:
        self._processes.kill(self._transport.get_pid())

    def last_words(self) -> str:
        return self._stderr.decode(errors="replace").strip()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._processes.children.add(self)
        self._processes.watch(self._transport.get_pid())

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self._stderr = (self._stderr + data)[-STDERR_KEPT:]
        elif len(self.stdout) + len(data) > MAX_MESSAGE:
            self.flooded = True
            self.kill()
        else:
            self.stdout += data
            self._news.set()

    def process_exited(self) -> None:
        self.status = self._transport.get_returncode()
        self.kill()
        # A daemon that left the group may hold the pipes open for ever.
        self._giving_up = asyncio.get_running_loop().call_later(5, self._transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self._giving_up.cancel()
        self._transport.close()
        self._processes.children.discard(self)
        self._ended.set()
        self._news.set()


def ending(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    if status == -signal.SIGKILL:
        return "was killed, perhaps for using too much memory"
    return f"was ended by signal {-status} ({signal.strsignal(-status)})"
