"""The limit: a bare loop with no SDK, cache or report."""

import asyncio
import json
import os
from pathlib import Path

import aiohttp

CASES = [json.loads(line) for line in Path("frozen.jsonl").read_text().splitlines()]


async def main():
    waiting, right = iter(CASES), []

    async def work(session):
        for case in waiting:
            messages = [{"role": "user", "content": f"{{}}\n{json.dumps(case['input'])}\nAnswer in JSON."}]
            url = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
            async with session.post(url, json={"model": "gpt-4o-mini", "messages": messages}) as reply:
                output = json.loads((await reply.json())["choices"][0]["message"]["content"])
            right.append(output["label"] == case["expect"]["label"])

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(work(session) for _ in range(64)))
    assert sum(right) == len(CASES)


asyncio.run(main())
