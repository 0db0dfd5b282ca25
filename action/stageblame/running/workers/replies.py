"""Turn a worker's reply into an outcome, and decide whose fault an exception was."""

import os
import re

from stageblame.changes.stage import Code
from stageblame.reading import MAX_DEPTH, too_deep
from stageblame.redaction import redact
from stageblame.running.lanes import Setback, Throttled, Unreachable
from stageblame.running.outcomes import Answer, Failure, Outcome, RunStopped, Unmeasured
from stageblame.running.providers.refusals import Rejected, interpret
from stageblame.running.workers.program.channel import TOO_LARGE
from stageblame.values import Json

NOT_JSON = "its result is not JSON"

# By name, because the classes live in the user's interpreter.
NO_CONNECTION = {"ConnectionRefusedError", "ConnectError", "ClientConnectorError", "gaierror"}
BROKEN_CONNECTION = {
    *("ConnectionError", "IncompleteRead", "SSLError"),  # the standard library, requests and botocore
    *("APIConnectionError", "APITimeoutError"),  # openai, anthropic and litellm
    *("NetworkError", "TimeoutException", "RemoteProtocolError", "ProxyError"),  # httpx
    *("ReadTimeout", "ChunkedEncodingError", "MaxRetryError", "ReadTimeoutError"),  # requests and urllib3
    *("ClientConnectionError", "ClientPayloadError"),  # aiohttp
    *("LMTransportError", "LMTimeoutError", "LMServerError"),  # DSPy
}
RATE_LIMITED = {"RateLimitError", "LMRateLimitError"}
SDKS = {"openai", "anthropic", "litellm", "dspy", "google", "groq", "mistralai", "pydantic_ai"}
SDK_WANTS_KEY = re.compile(r"api[ _-]?key|credential", re.IGNORECASE)
EMPTY_KEY = re.compile(r"Could not resolve authentication method|Illegal header value b'Bearer '")
KEY_VARIABLE = re.compile(r"\b[A-Z][A-Z0-9_]*_(?:API_KEY|API_TOKEN|AUTH_TOKEN|ACCESS_TOKEN|SECRET_KEY)\b")
MODEL_REQUEST = re.compile(r"\bmodel|/chat/completions|/v1/(messages|responses)\b", re.IGNORECASE)
BROKEN_STREAM = re.compile(r"overloaded_error|api_error|server_error|server had an error")


def outcome_of(reply: Json, code: Code) -> Outcome:
    match reply:
        case {"raised": raised}:
            return failure_of(raised, code)
        case {"breach": reason}:
            return Failure("contract", reason, reply["output"])
        case {"not_json": found}:
            return Failure("parse", f"{NOT_JSON}: it holds {found}")
        case {"too_large": True}:
            return Failure("crash", TOO_LARGE)
        case {"endless": reason}:
            return Failure("timeout", reason)
    if too_deep(reply["output"]):
        return Failure("parse", f"{NOT_JSON}: it is nested more than {MAX_DEPTH} levels deep")
    return Answer(reply["output"], native=reply.get("native"))


def failure_of(raised: Json, code: Code) -> Failure:
    """The code's own failure. Raises instead if anything that the error wraps was a service's fault."""
    errors = raised["errors"]
    broken = [found for error in errors if (found := _broken_measurement(error, code))]
    if broken:
        raise min(broken, key=lambda found: (not isinstance(found, RunStopped), type(found) is Setback))
    return Failure("crash", _said(errors[0]) + (f" ({raised['place']})" if raised["place"] else ""))


def temporary_failure(reason: str, code: Code) -> Unmeasured | RunStopped:
    """For a command that says it could not measure. Its last words may show that a retry is useless."""
    if _names_unset_key(reason, code) or isinstance(interpret("", "", 400, reason, {}), RunStopped):
        return RunStopped(f"{reason.rstrip('.')}. Check the key and the account's billing, then run again.")
    return Unmeasured(reason)


def _broken_measurement(error: Json, code: Code) -> Unmeasured | RunStopped | None:
    types, said = set(error["types"]), f"{code.target} raised {_said(error)}"
    if error["status"] and error["status"] >= 400:
        return _refusal(error, code)
    if _lacks_key(error, code):
        return RunStopped(f"An API key is missing. {said.rstrip('.')}. Set the key, then run again.")
    if types & RATE_LIMITED:
        return Throttled(said)
    if types & NO_CONNECTION:
        return Unreachable(said)
    if types & BROKEN_CONNECTION or error["in_socket"] or (_from_sdk(error) and BROKEN_STREAM.search(said)):
        return Setback(said)
    return None


def _refusal(error: Json, code: Code) -> Unmeasured | RunStopped | None:
    body = redact(error["body"] or error["text"])
    who = f"A service that {code.target} calls"
    verdict = interpret(who, "the key that it uses", error["status"], body, error["headers"])
    if isinstance(verdict, Rejected):
        # Any other request that a server rejects was built by the stage.
        is_about_model = _from_sdk(error) or MODEL_REQUEST.search(f"{body} {error['text']}")
        return verdict if verdict.status == 404 and is_about_model else None
    return None if isinstance(verdict, Failure) else verdict


def _lacks_key(error: Json, code: Code) -> bool:
    """Words alone are not enough: a support ticket in the message may speak of a missing key too."""
    text = error["text"]
    is_setup_error = _from_sdk(error) and not {"AdapterParseError", "UnexpectedModelBehavior"} & {
        *error["types"]
    }
    wants_key = EMPTY_KEY.search(text) or (is_setup_error and SDK_WANTS_KEY.search(text))
    return bool(wants_key) or _names_unset_key(text, code)


def _names_unset_key(text: str, code: Code) -> bool:
    return any(not (code.env.get(name) or os.environ.get(name)) for name in KEY_VARIABLE.findall(text))


def _from_sdk(error: Json) -> bool:
    return error["module"].partition(".")[0] in SDKS


def _said(error: Json) -> str:
    name = f"{error['module']}.{error['types'][0]}".removeprefix("builtins.")
    return redact(f"{name}: {error['text']}" if error["text"] else name)
