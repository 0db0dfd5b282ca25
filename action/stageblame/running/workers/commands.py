"""Stages that are programs: JSON on stdin, JSON on stdout."""

import asyncio
import contextlib
import errno
import json
import os
from collections.abc import Awaitable, Callable
from pathlib import Path

from stageblame.changes.stage import Code
from stageblame.reading import BadValue, parse_json
from stageblame.redaction import redact
from stageblame.running.outcomes import Answer, Failure, Outcome, Unmeasured
from stageblame.running.workers import environment
from stageblame.running.workers.crew import CannotLoad
from stageblame.running.workers.processes import Child, Processes, ending
from stageblame.running.workers.program.channel import TOO_LARGE
from stageblame.running.workers.replies import temporary_failure
from stageblame.values import Json

TEMPORARY_FAILURE = 75
"""EX_TEMPFAIL in sysexits.h."""
SECONDS_BETWEEN_STARTS = 0.03
SECONDS_TO_START = 10
"""Added to a persistent command's first case, since we cannot see when it has finished starting."""


class Command:
    def __init__(self, code: Code, processes: Processes, interpreter: Callable[[], Awaitable[str]]) -> None:
        self._code = code
        self._processes = processes
        self._interpreter = interpreter
        self._idle: asyncio.LifoQueue[Child] = asyncio.LifoQueue()
        self._queueing = asyncio.Lock()

    async def run(self, input: Json, seconds: float, *, persistent: bool) -> Outcome:
        line = json.dumps(input, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"
        try:
            return await (self._run_on_kept if persistent else self._run_once)(line, seconds)
        except TimeoutError:
            advice = "; a persistent command must flush one line for each line it reads" * persistent
            return Failure("timeout", f"no result after {seconds:g} s{advice}")
        except OSError as error:
            return self._cannot_start(error)
        except CannotLoad as error:
            return error.failure

    async def _run_once(self, line: bytes, seconds: float) -> Outcome:
        child = await self._start()
        try:
            child.send(line, last=True)
            async with asyncio.timeout(seconds):
                status = await child.wait()
        finally:
            child.kill()
        return _read(bytes(child.stdout)) if status == 0 and not child.flooded else self._failure(child)

    async def _run_on_kept(self, line: bytes, seconds: float) -> Outcome:
        """A process has one case at a time, so a reply needs no id and a fault has one victim."""
        while child := await self._free_process():
            if outcome := await self._exchange(child, line, seconds, used=True):
                return outcome
        outcome = await self._exchange(await self._start(), line, seconds + SECONDS_TO_START, used=False)
        assert outcome
        return outcome

    async def _free_process(self) -> Child | None:
        """None if it is time to start another. A quick command never needs more than a few."""
        async with self._queueing:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(SECONDS_BETWEEN_STARTS):
                    return await self._idle.get()
        return None

    async def _exchange(self, child: Child, line: bytes, seconds: float, *, used: bool) -> Outcome | None:
        """None if an earlier case may be to blame for there being no reply."""
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(child.kill)
            if used and (child.stdout.strip() or child.status is not None):
                return None
            child.send(line)
            async with asyncio.timeout(seconds):
                while (reply := await child.line()) is not None and not reply.strip():
                    pass
            if reply is None:
                return None if used and child.status != TEMPORARY_FAILURE else self._failure(child)
            outcome = _read(reply)
            if isinstance(outcome, Answer):  # after a stray line, the next case would get this one's reply
                cleanup.pop_all()
                self._idle.put_nowait(child)
            return outcome

    async def _start(self) -> Child:
        code = self._code
        env = environment.variables(code, await self._interpreter())
        # Ahead of an editable install, which would give both sides the checkout's code.
        env["PYTHONPATH"] = os.pathsep.join(
            filter(None, [*environment.import_paths(code), env.get("PYTHONPATH")])
        )
        env["PYTHONUNBUFFERED"] = "1"
        return await self._processes.start(code.target, environment.working_folder(code), env)

    def _failure(self, child: Child) -> Failure:
        if child.flooded:
            return Failure("crash", TOO_LARGE)
        assert child.status is not None
        words = child.last_words().replace(f"{environment.root(self._code)}/", "")
        reason = redact(f"{self._code.target[0]} {ending(child.status)}" + f": {words}" * bool(words))
        if child.status == TEMPORARY_FAILURE:
            raise temporary_failure(reason, self._code)
        return Failure("crash", reason)

    def _cannot_start(self, error: OSError) -> Failure:
        program = self._code.target[0]
        if error.errno in (errno.EAGAIN, errno.EMFILE, errno.ENOMEM):
            raise Unmeasured(f"the machine has no room to start `{program}`: {error.strerror}")
        advice = "Check the stage's `command`, and that the file is executable and its #! line is right"
        if Path(program).name == program:
            advice = "Install it, or correct the stage's `command`"
        return Failure("load", f"cannot start `{program}`: {error.strerror}. {advice}")


def _read(output: bytes) -> Outcome:
    try:
        return Answer(parse_json(output.decode("utf-8-sig")))
    except (BadValue, ValueError):
        text = redact(output[:2000].decode(errors="replace"))
        return Failure("parse", "the command's output is not one JSON value; send logs to stderr", text)
