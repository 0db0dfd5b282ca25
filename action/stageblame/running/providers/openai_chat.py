"""OpenAI's Chat Completions, which most other servers speak too."""

from typing import Any

from stageblame.config.schema import Model
from stageblame.running.lanes import Setback
from stageblame.running.outcomes import Answer, Failure, Outcome
from stageblame.running.providers.dialect import Messages, Reply
from stageblame.running.usage import Tokens
from stageblame.values import Json

SDK = "openai"
URL = "https://api.openai.com/v1"
PATH = "/chat/completions"
URL_VARIABLE = "OPENAI_BASE_URL"
KEY_VARIABLES: tuple[str, ...] = ("OPENAI_API_KEY",)

_NOT_STRICT = {"allOf", "oneOf", "not", "if", "dependentRequired", "patternProperties", "uniqueItems"}


def request(name: str, model: Model, messages: Messages, schema: Json | None) -> dict[str, Json]:
    body: dict[str, Json] = {"model": name, "messages": messages}
    if schema is not None:
        strict = isinstance(schema, dict) and schema.get("type") == "object" and _can_be_strict(schema)
        form = {"name": "output", "schema": schema, "strict": strict}
        body["response_format"] = {"type": "json_schema", "json_schema": form}
    return body | dict(sorted(model.params.items()))


def finish(request: dict[str, Json]) -> dict[str, Json]:
    return request


def client(**settings: Any) -> Any:
    import openai

    return openai.AsyncOpenAI(http_client=openai.DefaultAioHttpClient(), **settings)


def read(body: Json) -> Reply:
    return Reply(_outcome(body["choices"][0]), body.get("model"), _tokens(body.get("usage")))


def _outcome(choice: Json) -> Outcome:
    message = choice.get("message") or {}
    text = message.get("content")
    if isinstance(text, list):
        text = "".join(part["text"] for part in text if part["type"] == "text")
    if message.get("refusal"):
        return Failure("refusal", f"the model refused: {message['refusal']}")
    match choice.get("finish_reason"):
        case "length":
            return Failure("cut off", "the reply was cut off by the token limit", text)
        case "content_filter":
            return Failure("refusal", "the provider's content filter stopped the reply", text)
        case "error" | "abort" | "insufficient_system_resource" as reason:
            raise Setback(f"the server broke off its reply ({reason})")
    if isinstance(text, str):
        return Answer(text)
    called_tool = choice["message"].get("tool_calls")
    return Failure("empty", "the reply has null content" + (", and calls a tool" if called_tool else ""))


def _tokens(usage: Json) -> Tokens | None:
    if not usage:
        return None
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
    return Tokens(usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0, cached or 0)


def _can_be_strict(schema: Json) -> bool:
    """OpenAI enforces a schema only if its objects are closed and complete, and rejects others."""
    if not isinstance(schema, dict) or _NOT_STRICT & schema.keys():
        return False
    properties = schema.get("properties", {})
    kinds = schema.get("type", ())
    if "object" in kinds:
        closed = schema.get("additionalProperties") is False
        if not closed or set(schema.get("required", ())) != set(properties):
            return False
    inner = [*properties.values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ())]
    if "array" in kinds:
        inner.append(schema.get("items"))
    return bool(schema.keys() & {"type", "$ref", "anyOf", "enum"}) and all(map(_can_be_strict, inner))
