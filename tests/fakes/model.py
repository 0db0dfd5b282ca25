"""A scripted model on loopback, which speaks OpenAI chat and Anthropic messages."""

import contextlib
import enum
import json
import socket
import struct
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

OPENAI_KEY = "sk-fake-0penA1k3y5Zq8Lw2Xc7Vb4Nm9Rt6"
ANTHROPIC_KEY = "sk-ant-fake-4nthr0p1cK3yHj5Gf8Ds2Aq7"


@dataclass
class Request:
    path: str
    headers: Message
    body: dict

    @property
    def text(self):
        system = [self.body["system"]] if "system" in self.body else []
        return "\n".join(system + [message["content"] for message in self.body["messages"]])


@dataclass
class Raw:
    """A reply as it goes on the wire. A body that is not text is sent as JSON."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


class Fault(enum.Enum):
    RESET = enum.auto()
    STALL = enum.auto()
    HALF_WRITTEN = enum.auto()


def outage(status=503):
    """A passing error that asks for no wait, so that the retries take no time."""
    return Raw(status, {"error": {"message": "Try again."}}, {"Retry-After": "0"})


def completion(content, finish_reason="stop", version="fake-1", **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": 10, "completion_tokens": 5}
    return Raw(200, {"model": version, "choices": [choice], "usage": usage})


def anthropic_message(blocks, stop_reason="end_turn", version="fake-1"):
    usage = {"input_tokens": 10, "output_tokens": 5}
    return Raw(200, {"model": version, "content": blocks, "stop_reason": stop_reason, "usage": usage})


class FakeModel(ThreadingHTTPServer):
    """Set `reply` to a function from a `Request` to text, JSON, a `Raw` or a `Fault`."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reply = lambda request: "ok"
        self.requests = []
        self.version = "fake-1"

    def respond(self, request):
        self.requests.append(request)
        reply = self.reply(request)
        if isinstance(reply, Raw | Fault):
            return reply
        if "/messages" in request.path:
            return anthropic_message([{"type": "text", "text": _text(reply)}], version=self.version)
        return completion(_text(reply), version=self.version)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionAbortedError
        reply = self.server.respond(Request(self.path, self.headers, json.loads(body)))
        self.close_connection = isinstance(reply, Fault)
        match reply:
            case Fault.RESET:
                self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                self.connection.close()
            case Fault.STALL:
                self.rfile.read()
            case Fault.HALF_WRITTEN:
                self._send(completion("never finished"), keep=40)
            case _:
                self._send(reply)

    def _send(self, reply, keep=None):
        body = _text(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", **reply.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body[:keep])

    def log_message(self, *_):
        pass


def _text(value):
    return value if isinstance(value, str) else json.dumps(value)


@pytest.fixture
def model(monkeypatch, tmp_path, _clean_environment):
    # It speaks plain HTTP, and each client would spend longer reading the system's certificates than asking.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    with FakeModel() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", OPENAI_KEY)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", ANTHROPIC_KEY)
        yield server
        server.shutdown()
