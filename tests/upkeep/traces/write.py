"""Record one small pipeline as a ledger, and with the OpenTelemetry and OpenInference SDKs.

The files beside this one are its output, so the tests need no SDK. To write them again, run it with
stageblame, opentelemetry-sdk, opentelemetry-exporter-otlp-proto-common and openinference-instrumentation.
"""

import base64
import contextlib
import json
from pathlib import Path

from google.protobuf.json_format import MessageToDict
from openinference.instrumentation import OITracer, TraceConfig
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from stageblame.ledger import Ledger

HERE = Path(__file__).parent
TICKETS = [
    ("Why was I billed twice?", "gold"),
    ("Ich wurde doppelt belastet, schöne Grüße", None),
    ("Write to ada@lovelace.org about the bill", "basic"),
    ("How do I log in?", "basic"),
    ("", "gold"),
    ("How do I log in?", "basic"),
]


def run_pipeline(stage, pipeline):
    @stage("classify")
    def classify(message, tier):
        if not message:
            raise ValueError("no message")
        return {"category": "billing" if "bill" in message else "other", "confidence": 0.5}

    @stage("draft")
    def draft(message, category):
        return f"About your {category} question: {message}"

    @pipeline
    def answer(message, tier):
        return draft(message=message, category=classify(message=message, tier=tier)["category"])

    for message, tier in TICKETS:
        with contextlib.suppress(ValueError):
            answer(message=message, tier=tier)


def traced():
    exporter = InMemorySpanExporter()
    provider = TracerProvider(resource=Resource({"service.name": "desk"}))
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    return provider.get_tracer("desk"), exporter


def write_ledger():
    (HERE / "ledger.jsonl").unlink(missing_ok=True)
    ledger = Ledger(HERE / "ledger.jsonl")
    run_pipeline(ledger.stage, ledger.pipeline)


def write_opentelemetry():
    tracer, exporter = traced()

    def message(role, value):
        text = value if isinstance(value, str) else json.dumps(value)
        return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])

    def agent(name):
        def decorate(function):
            def call(**given):
                attributes = {"gen_ai.agent.name": name, "gen_ai.input.messages": message("user", given)}
                with tracer.start_as_current_span(
                    f"invoke_agent {name}", attributes=attributes, record_exception=False
                ) as span:
                    output = function(**given)
                    span.set_attribute("gen_ai.output.messages", message("assistant", output))
                    return output

            return call

        return decorate

    run_pipeline(agent, agent("answer"))
    envelope = MessageToDict(encode_spans(exporter.get_finished_spans()), use_integers_for_enums=True)
    for span in envelope["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        for key in {"traceId", "spanId", "parentSpanId"} & span.keys():  # OTLP departs from protobuf here
            span[key] = base64.b64decode(span[key]).hex()
    (HERE / "opentelemetry.json").write_text(json.dumps(envelope) + "\n")


def write_openinference():
    plain, exporter = traced()
    tracer = OITracer(plain, TraceConfig())
    run_pipeline(lambda name: tracer.chain(name=name), tracer.chain(name="answer"))
    spans = [json.loads(span.to_json()) | {"events": []} for span in exporter.get_finished_spans()]
    (HERE / "openinference.jsonl").write_text("".join(json.dumps(span) + "\n" for span in spans))


if __name__ == "__main__":
    write_ledger()
    write_opentelemetry()
    write_openinference()
