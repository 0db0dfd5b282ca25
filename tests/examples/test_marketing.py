"""The briefs go wrong where planted.json says, and leave the evidence that docs/examples.md describes."""

import asyncio
import json
from collections import Counter

import pytest

from stageblame.changes.pipeline import read_pipeline
from stageblame.changes.repository import Repository
from stageblame.jobs.demo import commit_example, examples_folder, stand_in
from stageblame.running.cache import Cache
from stageblame.running.chain import run_chain
from stageblame.running.outcomes import Answer, Draw
from stageblame.running.runner import Runner
from stageblame.running.workers.pool import Workers
from stageblame.scoring.scorer import Scorer

PLANTED = json.loads((examples_folder() / "marketing" / "planted.json").read_text())
LOW = 0.5
SAMPLE = 40
"""Enough of the hard briefs to hold every kind of fault."""


class Desk:
    def __init__(self, pipeline, scorer):
        self.pipeline, self.scorer = pipeline, scorer

    async def run(self, case, repaired=None):
        """The stages that graded themselves low, and whether the judge did."""
        draw = Draw("briefs", case.id, "first")

        async def call(name, given):
            if name == repaired:
                return Answer(case.expect[name], {})
            return await self.scorer.produce(self.pipeline.stages[name], given, draw)

        stages = self.pipeline.config.stages
        turns = {name: turn for name, [turn] in (await run_chain(stages, case.input, call)).items()}
        given, answer = turns["polish"]
        final = await self.scorer.grade(
            stages[-1].metric, self.pipeline, given, answer.output, case.expect["polish"], draw
        )
        doubtful = [
            name for name, turn in turns.items() if any(g < LOW for g in turn.outcome.grades.values())
        ]
        return doubtful, min(final.parts.values()) < LOW

    async def first_doubt(self, case):
        doubtful, failed = await self.run(case)
        return next(iter(doubtful), None), failed

    async def first_repair(self, case):
        if (await self.run(case))[1]:
            for name in self.pipeline.stages:
                if not (await self.run(case, repaired=name))[1]:
                    return name
        return None


@pytest.fixture
def by_fault(tmp_path):
    """Count what a method of Desk finds for each fault planted in a set."""
    commit_example(tmp_path / "repo", "marketing")

    async def count(fixtures, method):
        with Repository(tmp_path / "repo") as repository, Cache(tmp_path / "cache") as cache:
            pipeline = read_pipeline(repository, tmp_path / "repo" / "stageblame.toml", "main")
            cases = pipeline.cases(f"fixtures/{fixtures}.jsonl")[:SAMPLE]
            async with Workers() as workers, Runner(cache, workers) as runner:
                desk = Desk(pipeline, Scorer(runner, pipeline))
                found = await asyncio.gather(*(method(desk, case) for case in cases))
        return Counter(zip((PLANTED[case.id]["fault"] for case in cases), found, strict=True))

    with stand_in():
        yield lambda *args: asyncio.run(count(*args))


def test_the_stage_at_fault_is_the_first_to_doubt_itself_on_the_twenty_briefs(by_fault):
    assert by_fault("briefs", Desk.first_doubt) == {
        ("none", (None, False)): 4,
        ("wrong claim structure", ("outline", True)): 6,
        ("unapproved claim", ("draft", True)): 6,
        ("issue in the brief", ("polish", True)): 4,
    }


def test_self_grades_mislead_on_the_hard_briefs_and_repairs_do_not(by_fault):
    doubts = by_fault("hard-briefs", Desk.first_doubt)
    assert {found for fault, found in doubts if fault == "wrong offer"} == {(None, True)}
    assert {found for fault, found in doubts if fault == "long proof"} == {("draft", True)}

    repairs = by_fault("hard-briefs", Desk.first_repair)
    assert set(repairs) == {(truth["fault"], truth["stage"]) for truth in PLANTED.values()}
