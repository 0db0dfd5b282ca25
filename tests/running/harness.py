"""Drive a real runner, for what the command line cannot show or cannot do quickly."""

import asyncio
from dataclasses import dataclass

from stageblame.config.schema import Model
from stageblame.running.cache import Cache
from stageblame.running.outcomes import CapReached, Draw, RunStopped, Unmeasured
from stageblame.running.runner import Runner
from stageblame.running.workers.pool import Workers

GPT = Model(name="openai:gpt-5-mini")
CLAUDE = Model(name="anthropic:claude-sonnet-4-5")


@dataclass
class Asked:
    results: list
    runner: Runner

    @property
    def outputs(self):
        return [result.output for result in self.results]

    @property
    def only(self):
        (result,) = self.results
        return result


def with_runner(job, folder=None, **settings):
    async def main():
        with Cache(folder) as cache:
            async with Workers() as workers, Runner(cache, workers, first_wait=0.001, **settings) as runner:
                return await job(runner)

    return asyncio.run(main())


async def settled(call):
    try:
        return await call
    except (Unmeasured, RunStopped, CapReached) as error:
        return error


def question(runner, text, model=GPT, purpose="stage", label="0", **more):
    messages = [{"role": "user", "content": str(text)}]
    return runner.ask(model, messages, purpose, Draw("set", str(text), label), **more)


def ask(texts=("hi",), model=GPT, folder=None, concurrency=64, max_calls=None, **more):
    """One run that puts each text to the model. An error takes the place of its outcome."""

    async def job(runner):
        calls = [settled(question(runner, text, model, **more)) for text in texts]
        return Asked(await asyncio.gather(*calls), runner)

    return with_runner(job, folder, concurrency=concurrency, max_calls=max_calls)


def echo(request):
    return request.text
