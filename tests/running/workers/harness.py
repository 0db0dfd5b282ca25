"""Run a project's stages in real workers."""

import asyncio
import contextlib
import json
from pathlib import Path

from stageblame.changes.pipeline import read_pipeline
from stageblame.changes.repository import Repository
from stageblame.running.workers.pool import Workers

CONFIG = Path("stageblame.toml")


def config(**stage):
    """One stage, named `it`."""
    return '[[stages]]\nname = "it"\n' + "".join(f"{key} = {json.dumps(stage[key])}\n" for key in stage)


@contextlib.asynccontextmanager
async def working(project, rev=None, python=None):
    with Repository(project.root) as repository:
        async with Workers(python and (lambda _: str(python))) as workers:
            yield workers, read_pipeline(repository, CONFIG, rev)


def outcomes(project, inputs, *, together=True, **options):
    """What the stage `it` makes of each input: an outcome, or the exception that it raises."""

    async def run():
        async with working(project, **options) as (workers, pipeline):
            calls = (workers.run_stage(pipeline.stages["it"], input) for input in inputs)
            if together:
                return await asyncio.gather(*calls, return_exceptions=True)
            return [(await asyncio.gather(call, return_exceptions=True))[0] for call in calls]

    return asyncio.run(run())


def run_python(project, source, inputs, *, target="stage", **settings):
    project.commit({"app.py": source, CONFIG: config(python=f"app:{target}", **settings)})
    return outcomes(project, inputs)
