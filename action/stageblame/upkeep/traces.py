"""The spans in an entry of an OpenTelemetry, OpenInference, Langfuse or LangSmith export."""

import contextlib
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic_core import from_json

from stageblame.reading import BadValue
from stageblame.values import Json, as_text

_INPUTS = ("input.value", "langfuse.observation.input", "traceloop.entity.input", "gen_ai.prompt")
_OUTPUTS = ("output.value", "langfuse.observation.output", "traceloop.entity.output", "gen_ai.completion")
_OTHER_NAMES = ("gen_ai.agent.name", "gen_ai.workflow.name", "gen_ai.prompt.name", "graph.node.name")
_HIDDEN = "__REDACTED__"


class Span(NamedTuple):
    names: tuple[str, ...]
    """Its own name first."""
    run: str
    is_root: bool
    is_model_call: bool
    input: Json
    """None when it was not recorded."""
    output: Json
    time: str | None
    error: str | None


def spans_in(entry: Json) -> list[Span]:
    try:
        return list(_spans(entry))
    except BadValue:
        raise
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError) as error:
        raise BadValue(f"a span is malformed ({error!r})", "Export it again") from None


def _spans(entry: Json) -> Iterator[Span]:
    match entry:
        case {"resourceSpans": resources}:
            for resource in resources:
                for scope in resource.get("scopeSpans", ()):
                    yield from map(_otlp, scope.get("spans", ()))
        case {"context": {"trace_id": _}}:
            yield _openinference(entry)
        case {"run_type": _}:
            yield from _langsmith(entry)
        case {"data": list(inner)} | {"observations": list(inner)}:
            for observation in inner:
                yield from _spans(observation)
        case {"traceId": run, "type": _} | {"trace_id": run, "type": _}:
            yield _langfuse(entry, run)
        case _:
            fix = 'Write {"run": ..., "stage": ..., "input": ..., "output": ...}'
            raise BadValue("this is neither a ledger's record nor a span of a known trace format", fix)


def _otlp(span: Json) -> Span:
    status, nanoseconds = span.get("status") or {}, int(span.get("startTimeUnixNano", 0))
    return _with_attributes(
        span["name"],
        _otlp_object(span.get("attributes", ())),
        run=span["traceId"],
        is_root=not span.get("parentSpanId"),
        time=datetime.fromtimestamp(nanoseconds // 10**9, UTC).isoformat() if nanoseconds else None,
        error=_error(status.get("code") in (2, "STATUS_CODE_ERROR"), status.get("message")),
    )


def _otlp_object(pairs: Json) -> dict[str, Json]:
    return {pair["key"]: _otlp_value(pair.get("value")) for pair in pairs}


def _otlp_value(tagged: Json) -> Json:
    match tagged:
        case {"intValue": number}:
            return int(number)
        case {"arrayValue": array}:
            return [_otlp_value(item) for item in array.get("values", ())]
        case {"kvlistValue": pairs}:
            return _otlp_object(pairs.get("values", ()))
    return next(iter(tagged.values())) if tagged else None


def _openinference(span: Json) -> Span:
    status = span.get("status") or {}
    failed = span.get("status_code", status.get("status_code")) == "ERROR"
    return _with_attributes(
        span["name"],
        span.get("attributes") or {},
        run=span["context"]["trace_id"].removeprefix("0x"),
        is_root=not span.get("parent_id"),
        time=span.get("start_time"),
        error=_error(failed, span.get("status_message") or status.get("description")),
    )


def _with_attributes(
    name: str, attributes: Json, *, run: str, is_root: bool, time: str | None, error: str | None
) -> Span:
    is_model_call = (
        attributes.get("openinference.span.kind") == "LLM"
        or attributes.get("langfuse.observation.type") == "generation"
        or attributes.get("gen_ai.operation.name") in ("chat", "text_completion", "generate_content")
    )
    others = () if is_model_call else (attributes[key] for key in _OTHER_NAMES if key in attributes)
    given, emitted = _content(attributes, "input", _INPUTS), _content(attributes, "output", _OUTPUTS)
    return Span(
        tuple(map(str, (name, *others))), str(run), is_root, is_model_call, given, emitted, time, error
    )


def _content(attributes: Json, side: str, keys: tuple[str, ...]) -> Json:
    for key in keys:
        if (value := attributes.get(key, _HIDDEN)) != _HIDDEN:
            mime_type = attributes.get(f"{side}.mime_type")
            if mime_type == "text/plain":
                return value
            return _decoded(value, is_json=mime_type == "application/json")
    match _decoded(attributes.get(f"gen_ai.{side}.messages")):
        case [{"parts": [{"type": "text", "content": text}]}]:
            return _decoded(text)
        case messages:
            return messages


def _langfuse(observation: Json, run: Json) -> Span:
    fields = {key.replace("_", "").lower(): value for key, value in observation.items()}
    given = _decoded(fields.get("input"))
    match given:  # how its decorator records a call
        case {"args": [], "kwargs": only, **others} if not others:
            given = only
        case {"args": [only], "kwargs": {} as named, **others} if not (named or others):
            given = only
    return Span(
        names=(str(fields.get("name")),),
        run=str(run),
        is_root=not fields.get("parentobservationid"),
        is_model_call=fields["type"] == "GENERATION",
        input=given,
        output=_decoded(fields.get("output")),
        time=fields.get("starttime"),
        error=_error(fields.get("level") == "ERROR", fields.get("statusmessage")),
    )


def _langsmith(run: Json, trace: str | None = None) -> Iterator[Span]:
    is_root = trace is None and not run.get("parent_run_id")
    trace = str(run.get("trace_id") or trace or run["id"])
    yield Span(
        names=(str(run["name"]),),
        run=trace,
        is_root=is_root,
        is_model_call=run["run_type"] == "llm",
        input=_unboxed(_decoded(run.get("inputs")), "input") if run.get("inputs") else None,
        output=_unboxed(_decoded(run.get("outputs")), "output"),
        time=run.get("start_time"),
        error=_error(bool(run.get("error")), run.get("error")),
    )
    for child in run.get("child_runs") or ():
        yield from _langsmith(child, trace)


def _unboxed(value: Json, key: str) -> Json:
    """LangSmith stores only objects, and puts anything else under this key."""
    return value[key] if isinstance(value, dict) and value.keys() == {key} else value


def _decoded(value: Json, *, is_json: bool = False) -> Json:
    """Exports hold JSON as text, and plain text as itself, so "42" is text unless it is said to be JSON."""
    if isinstance(value, str) and (is_json or value.lstrip().startswith(("{", "[", '"'))):
        with contextlib.suppress(ValueError):
            return from_json(value, allow_inf_nan=False)
    return None if value == "" else value


def _error(failed: bool, message: Json) -> str | None:
    return as_text(message or "error") if failed else None
