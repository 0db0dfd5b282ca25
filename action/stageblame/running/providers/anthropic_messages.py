"""Anthropic's Messages API."""

from typing import Any

from stageblame.config.schema import Model
from stageblame.running.outcomes import Answer, Failure, Outcome, Unmeasured
from stageblame.running.providers.dialect import Messages, Reply
from stageblame.running.usage import Tokens
from stageblame.values import Json

SDK = "anthropic"
URL = "https://api.anthropic.com"
PATH = "/v1/messages"
URL_VARIABLE = "ANTHROPIC_BASE_URL"
KEY_VARIABLES: tuple[str, ...] = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")

MAX_TOKENS = 8192
"""The API has no default of its own."""


def request(name: str, model: Model, messages: Messages, schema: Json | None) -> dict[str, Json]:
    system = [message["content"] for message in messages if message["role"] in ("system", "developer")]
    turns = [message for message in messages if message["role"] not in ("system", "developer")]
    body: dict[str, Json] = {"model": name, "max_tokens": MAX_TOKENS, "messages": turns}
    if system:
        body["system"] = "\n\n".join(system)
    return body | dict(sorted(model.params.items())) | ({} if schema is None else {"schema": schema})


def finish(request: dict[str, Json]) -> dict[str, Json]:
    """The API takes only part of JSON Schema. The SDK moves the rest into descriptions."""
    if "schema" not in request:
        return request
    import anthropic

    body = dict(request)
    try:
        form = {"type": "json_schema", "schema": anthropic.transform_schema(body.pop("schema"))}
    except (ValueError, TypeError, AssertionError) as error:
        raise Unmeasured(f"Anthropic cannot take this schema: {error}", lasting=True) from None
    return body | {"output_config": {"format": form} | body.get("output_config", {})}


def client(**settings: Any) -> Any:
    import anthropic

    return anthropic.AsyncAnthropic(http_client=anthropic.DefaultAioHttpClient(), **settings)


def read(body: Json) -> Reply:
    return Reply(_outcome(body), body.get("model"), _tokens(body.get("usage")))


def _outcome(body: Json) -> Outcome:
    texts = [block["text"] for block in body["content"] or () if block["type"] == "text"]
    text = "".join(texts) if texts else None
    match body.get("stop_reason"):
        case "max_tokens":
            return Failure("cut off", "the reply was cut off by the token limit", text)
        case "model_context_window_exceeded" | "pause_turn" | "schema_enforcement_failed" as reason:
            return Failure("cut off", f"the reply was cut off ({reason})", text)
        case "refusal":
            return Failure("refusal", "the model refused", text)
    return Failure("empty", "the reply has no text") if text is None else Answer(text)


def _tokens(usage: Json) -> Tokens | None:
    if not usage:
        return None
    cached = usage.get("cache_read_input_tokens") or 0
    uncached = (usage.get("input_tokens") or 0) + (usage.get("cache_creation_input_tokens") or 0)
    return Tokens(uncached + cached, usage.get("output_tokens") or 0, cached)
