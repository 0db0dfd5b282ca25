"""A loopback model that costs almost nothing, so that the clients are what is measured.

A prompt is a line of settings, then the input as JSON. `flips` is the share of answers that differ between
identical runs, and `harm` the share of cases that this prompt always gets wrong.
As a judge it gives full marks.
"""

import asyncio
import json
import random
import socket
import subprocess
import sys
import urllib.request
from contextlib import contextmanager

from aiohttp import web


def answer(prompt):
    if "<rubric>" in prompt:
        return {"accuracy": 5}
    settings, given = map(json.loads, prompt.strip().splitlines()[:2])
    rank = random.Random(f"{settings.get('stage')} {given['n']}").random()
    is_coin_toss = rank < 2 * settings.get("flips", 0)
    is_wrong = 1 - rank < settings.get("harm", 0) or (is_coin_toss and random.random() < 0.5)
    return {"n": given["n"], "label": "wrong" if is_wrong else given["label"]}


def serve(latency):
    calls = 0

    async def complete(request):
        nonlocal calls
        calls += 1
        content = (await request.json())["messages"][-1]["content"]
        prompt = content if isinstance(content, str) else content[0]["text"]
        await asyncio.sleep(latency)
        message = {"role": "assistant", "content": json.dumps(answer(prompt))}
        return web.json_response(
            {
                "id": "c",
                "object": "chat.completion",
                "created": 0,
                "model": "gpt-4o-mini",
                "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": 60, "completion_tokens": 10, "total_tokens": 70},
            }
        )

    async def count(_):
        return web.json_response(calls)

    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", complete), web.get("/v1/calls", count)])
    listener = socket.create_server(("127.0.0.1", 0), backlog=512)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/v1", flush=True)
    web.run_app(app, sock=listener, print=None, access_log=None)


class Model:
    def __init__(self, url):
        self.url = url

    def calls(self):
        with urllib.request.urlopen(f"{self.url}/calls") as reply:
            return json.load(reply)


@contextmanager
def serving(latency=0.0):
    with subprocess.Popen(
        [sys.executable, __file__, str(latency)], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield Model(server.stdout.readline().strip())
        finally:
            server.kill()


if __name__ == "__main__":
    serve(float(sys.argv[1]))
