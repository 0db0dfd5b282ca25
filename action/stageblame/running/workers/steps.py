"""Answer the stage calls that the user's orchestrator makes for one case."""

import asyncio
import contextlib
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator

from stageblame.changes.stage import Code
from stageblame.running.outcomes import Answer, Failure, Outcome
from stageblame.running.workers.replies import NOT_JSON, outcome_of
from stageblame.running.workers.worker import Send
from stageblame.values import Json, digest

Step = Callable[[str, Json], Awaitable[Outcome]]
Observe = Callable[[str, Json, Outcome], None]

MAX_STEPS = 2000
"""The clock stops while a stage runs, so an endless loop of stage calls needs a limit of its own."""
RAISED = re.compile(r"(?:([\w.]+)\.)?(\w+)(?:: (.*?))?(?: \([^()]+:\d+\))?", re.DOTALL)


class Steps:
    def __init__(self, code: Code, step: Step, not_separated: dict[str, str]) -> None:
        self.in_place: list[tuple[str, Json, Outcome]] = []
        self._code = code
        self._step = step
        self._not_separated = not_separated
        self._taken: dict[tuple[str, int], asyncio.Future[Outcome]] = {}

    def begin(self, send: Send, limit: asyncio.Timeout, reply: asyncio.Future[Json]) -> None:
        """A case may begin twice. The second time, the steps already taken are replayed."""
        self.in_place.clear()
        self._attempt = Attempt(send, limit, reply)

    def hear(self, message: Json) -> None:
        attempt, name, input = self._attempt, message["stage"], message["input"]
        if "in_place" in message:
            self._not_separated.setdefault(name, f"{name} ran inside the orchestrator: {message['in_place']}")
            with attempt.passing_on_errors():
                self.in_place.append((name, input, outcome_of(message, self._code)))
            return
        call = digest(name, input)
        attempt.calls[call] += 1
        if attempt.calls.total() > MAX_STEPS:
            attempt.reply.set_result({"endless": f"it called its stages more than {MAX_STEPS} times"})
            return
        key = call, attempt.calls[call]
        if key not in self._taken:
            self._taken[key] = asyncio.ensure_future(self._step(name, input))
        attempt.wait_for(message["step"], self._taken[key])

    async def close(self) -> None:
        for step in self._taken.values():
            step.cancel()
        await asyncio.gather(*self._taken.values(), return_exceptions=True)


class Attempt:
    """One run of the case in one worker. Its clock stops while it waits for a stage."""

    def __init__(self, send: Send, limit: asyncio.Timeout, reply: asyncio.Future[Json]) -> None:
        self.reply = reply
        self.calls: Counter[str] = Counter()
        self._send = send
        self._limit = limit
        self._waiting = 0
        self._seconds_left = 0.0

    def wait_for(self, number: int, step: asyncio.Future[Outcome]) -> None:
        self._waiting += 1
        if (deadline := self._limit.when()) is not None and not self._limit.expired():
            self._seconds_left = deadline - asyncio.get_running_loop().time()
            self._limit.reschedule(None)
        step.add_done_callback(lambda _: self._answer(number, step))

    @contextlib.contextmanager
    def passing_on_errors(self) -> Iterator[None]:
        """They go straight to our caller, so the orchestrator cannot swallow a broken measurement."""
        try:
            yield
        except Exception as error:  # noqa: BLE001
            self.reply.set_exception(error)

    def _answer(self, number: int, step: asyncio.Future[Outcome]) -> None:
        self._waiting -= 1
        message: Json = {"abandon": True}
        if step.cancelled():
            self.reply.cancel()
        elif not self.reply.done():
            with self.passing_on_errors():
                message = _message(step.result())
                if not self._waiting:
                    self._limit.reschedule(asyncio.get_running_loop().time() + self._seconds_left)
        self._send({"step": number, **message})


def _message(outcome: Outcome) -> Json:
    match outcome:
        case Answer():
            return {"output": outcome.envelope or outcome.output, "native": outcome.native}
        case Failure(kind="contract"):
            return {"output": outcome.output, "annotated": True}
        case Failure(kind="parse") if outcome.reason.startswith(NOT_JSON):
            return {"cannot_cross": outcome.reason}
        case Failure(kind="crash") if raised := RAISED.fullmatch(outcome.reason):
            return {"failure": raised[3] or "", "type": f"{raised[1] or 'builtins'}:{raised[2]}"}
    return {"failure": outcome.reason, "type": "builtins:TimeoutError" if outcome.kind == "timeout" else None}
