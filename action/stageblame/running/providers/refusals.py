"""What a provider's error means for the case, and for the run."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from stageblame.running.lanes import Setback, Throttled
from stageblame.running.outcomes import Failure, RunStopped, Unmeasured

_BILLING = re.compile(
    r"insufficient_quota|credit_balance_exhausted|usage_limit_exceeded|spend_limit_(exceeded|reached)"
    r"|billing_(error|hard_limit_reached|not_active)|credit balance is too low|reached your .*usage limits"
)
_BAD_KEY = re.compile(r"invalid_api_key|api_key_invalid|api key not valid|valid api key|incorrect api key")
_TOO_LONG = re.compile(
    r"context[_ ](length|size|window|limit)|prompt is too long|input is too long|string_above_max_length"
    r"|input token count.*exceeds|maximum (model|prompt) length"
)
_FILTERED = re.compile(r"content_filter|content_policy_violation|invalid_prompt|content filtering policy")


class Rejected(Unmeasured):
    """The server will not take this request, however often it is sent."""

    def __init__(self, reason: str, status: int) -> None:
        super().__init__(reason, lasting=True)
        self.status = status


def interpret(
    model: str, key_variable: str, status: int, body: str, headers: Mapping[str, str]
) -> Failure | Unmeasured | RunStopped:
    """`body` is free of secrets already: once shortened, they could not be recognised."""
    said, clues = f"{model} answered {status}: {_message(body)}", body.lower()
    no_such_model = status == 404 or "model_not_found" in clues
    if status == 402 or _BILLING.search(clues):
        return RunStopped(f"The quota is spent. {said}. Check the account's billing, then run again.")
    if status == 429:
        return Throttled(said, _retry_after(headers))
    if status in (408, 409, 425, 499) or status >= 500:
        return (Throttled if status == 529 else Setback)(said, _retry_after(headers))
    if _FILTERED.search(clues):
        return Failure("refusal", f"the provider's content filter rejected the prompt: {_message(body)}")
    if (status in (401, 403, 407) and not no_such_model) or _BAD_KEY.search(clues):
        return RunStopped(f"The API key was refused. {said}. Check {key_variable}, then run again.")
    if status == 413 or _TOO_LONG.search(clues):
        return Failure("rejected", f"the prompt is too long for the model: {_message(body)}")
    return Rejected(said, 404 if no_such_model else status)


def _message(body: str) -> str:
    """Servers wrap their message in an object, in a list of them, or in nothing."""
    with suppress(ValueError):
        match json.loads(body):
            case {"error": {"message": str(text)}} | [{"error": {"message": str(text)}}, *_]:
                body = text
            case {"error": str(text)} | {"message": str(text)} | {"detail": str(text)}:
                body = text
    return " ".join(body.split())[:400].rstrip(".") or "no message"


def _retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
