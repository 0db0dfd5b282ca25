"""Tell a code stage that hangs from one that waits its turn at a server which we have filled."""

import time
from collections.abc import Awaitable, Callable
from typing import TypeAlias

from stageblame.running.lanes import Stalled
from stageblame.running.outcomes import Failure, Outcome

Attempt: TypeAlias = Callable[[], Awaitable[Outcome]]

SECOND_CHANCES = 2


class Crowding:
    """A timeout is the queue's doing if the stage's other cases are still answering, but late."""

    def __init__(self) -> None:
        self._last_answer = self._last_latency = 0.0

    def allowed_for(self, attempt: Attempt, seconds: float) -> Attempt:
        chances = SECOND_CHANCES

        async def patient() -> Outcome:
            nonlocal chances
            began = time.monotonic()
            outcome = await attempt()
            now = time.monotonic()
            if not (isinstance(outcome, Failure) and outcome.kind == "timeout"):
                self._last_answer, self._last_latency = now, now - began
            elif chances and now - self._last_answer < seconds / 2 < self._last_latency:
                chances -= 1
                raise Stalled(outcome.reason)
            return outcome

        return patient
