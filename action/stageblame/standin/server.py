"""Serve the stand-in on loopback, as OpenAI's chat completions API."""

import asyncio
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import web

from stageblame.standin.reply import reply
from stageblame.values import Json

MODEL = "stand-in"
HOST = "127.0.0.1"


@contextmanager
def serving(port: int = 0) -> Iterator[str]:
    """Serve from a thread, and yield the base URL. Port 0 takes any free one."""
    app = web.Application()
    app.router.add_post("/v1/chat/completions", _complete)
    runner = web.AppRunner(app, access_log=None)
    with (
        socket.create_server((HOST, port)) as listener,
        asyncio.Runner(loop_factory=asyncio.new_event_loop) as events,
    ):
        loop = events.get_loop()
        loop.run_until_complete(runner.setup())
        loop.run_until_complete(web.SockSite(runner, listener).start())
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        try:
            yield f"http://{HOST}:{listener.getsockname()[1]}/v1"
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.run_until_complete(runner.cleanup())


async def _complete(request: web.Request) -> web.Response:
    try:
        messages, schema = _read(await request.json())
    except (ValueError, LookupError, TypeError, AttributeError):
        problem = "The body must be JSON with a list of `messages`, each with `content`."
        return web.json_response({"error": {"type": "invalid_request_error", "message": problem}}, status=400)
    return web.json_response(_completion(messages, reply(messages, schema)))


def _read(body: Json) -> tuple[list[str], Json]:
    messages = [_text(message["content"]) for message in body["messages"]]
    if not messages:
        raise ValueError("no messages")
    return messages, (body.get("response_format") or {}).get("json_schema", {}).get("schema")


def _text(content: Json) -> str:
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content or ())


def _completion(messages: list[str], content: str) -> Json:
    """A word is counted as a token."""
    read, written = sum(len(message.split()) for message in messages), len(content.split())
    message = {"role": "assistant", "content": content}
    return {
        "id": MODEL,
        "object": "chat.completion",
        "created": 0,
        "model": MODEL,
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }
