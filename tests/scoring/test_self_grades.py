import asyncio
from pathlib import Path

import jsonschema_rs
import pytest

from stageblame.changes.pipeline import read_pipeline
from stageblame.changes.repository import Repository
from stageblame.running.cache import Cache
from stageblame.running.outcomes import Draw
from stageblame.running.runner import Runner
from stageblame.running.workers.pool import Workers
from stageblame.scoring.scorer import Scorer

CONFIG = """
self_grade = true
model = { name = "openai:small", structured_output = true }
rubric = { facts = "True.", tone = "Polite." }

[[stages]]
name = "write"
"""
CONTRACT = {
    "type": "object",
    "required": ["text"],
    "properties": {"text": {"$ref": "#/$defs/text"}, "reply": {"$ref": "#"}},
    "additionalProperties": False,
    "$defs": {"text": {"type": "string"}},
}
CODE = """
def graded(topic): return {"output": {"text": topic}, "grades": {"facts": 5, "tone": 2}}
def plain(topic): return {"text": topic}
def foreign(topic): return {"output": topic, "grades": {"facts": 5, "tone": 2, "wit": 1}}
def grade(input, output): return {"facts": 5 if input["topic"] in output else 1, "tone": 2}
def parse(reply): return reply.split()
"""
GRADES = {"facts": 5, "tone": 2}
SCORES = {"facts": 1, "tone": 0.25}


@pytest.fixture
def produce(project, model):
    """The outcome of the stage on one case, asked for twice, and what self-grading cost."""

    async def twice(pipeline, cache):
        async with Workers() as workers, Runner(cache, workers) as runner:
            scorer = Scorer(runner, pipeline)
            for _ in range(2):
                outcome = await scorer.produce(
                    pipeline.stages["write"], {"topic": "figs"}, Draw("s", "c", "0")
                )
            return outcome, scorer.self_grading_tokens["write"]

    def produce(settings):
        files = {"write.md": "Write on {{ topic }}.", "write.json": CONTRACT, "app.py": CODE}
        project.commit({"stageblame.toml": CONFIG + settings, **files})
        with Repository(project.root) as repository, Cache(None) as cache:
            return asyncio.run(twice(read_pipeline(repository, Path("stageblame.toml"), None), cache))

    return produce


def test_a_prompts_grades_come_in_the_same_call_and_are_off_before_the_contract(produce, model):
    model.reply = lambda request: {"output": {"text": "Figs."}, "grades": GRADES}
    answer, tokens = produce('prompt = "write.md"\ncontract = "write.json"')
    assert (answer.output, answer.grades) == ({"text": "Figs."}, SCORES)
    [request] = model.requests
    assert request.text.startswith("Write on figs.\n\n")
    assert '"tone": "Polite."' in request.text
    assert len(request.text) / 5 < tokens < len(request.text) / 3


def test_the_structured_reply_holds_the_contract_with_its_references(produce, model):
    produce('prompt = "write.md"\ncontract = "write.json"')
    schema = jsonschema_rs.validator_for(model.requests[0].body["response_format"]["json_schema"]["schema"])
    assert schema.is_valid({"output": {"text": "a", "reply": {"text": "b"}}, "grades": GRADES})
    assert not schema.is_valid({"output": {"text": "a", "reply": {"text": 1}}, "grades": GRADES})
    assert not schema.is_valid({"output": {"text": "a"}, "grades": {"facts": 6, "tone": 1}})


@pytest.mark.parametrize(
    ("settings", "output"), [("", "Ripe figs."), ('parse = "app:parse"', ["Ripe", "figs."])]
)
def test_text_is_unwrapped_before_it_is_parsed(produce, model, settings, output):
    model.reply = lambda request: '```json\n{"output": "Ripe figs.", "grades": {"facts": 5, "tone": 2}}\n```'
    answer, _ = produce(f'prompt = "write.md"\n{settings}')
    assert (answer.output, answer.grades) == (output, SCORES)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ({"output": "a", "grades": GRADES | {"wit": 3}}, '"wit" is not a dimension of the rubric'),
        ({"output": "a", "grades": {"facts": 5}}, "tone is missing"),
        ({"output": "a", "grades": {"facts": 0.9, "tone": 2}}, "facts is 0.9, expected 1 to 5"),
        ({"output": "a", "grades": [5, 2]}, "not an object"),
        ({"text": "a"}, "must return"),
    ],
)
def test_grades_off_the_rubric_fail_the_stage(produce, model, reply, reason):
    model.reply = lambda request: reply
    failure, _ = produce('prompt = "write.md"')
    assert failure.kind == "contract"
    assert reason in failure.reason


def test_a_python_stage_returns_its_own_grades(produce):
    answer, tokens = produce('python = "app:graded"\ncontract = "write.json"')
    assert (answer.output, answer.grades, tokens) == ({"text": "figs"}, SCORES, 0)
    assert answer.envelope == {"output": {"text": "figs"}, "grades": GRADES}


def test_a_stage_can_opt_out(produce):
    answer, _ = produce('python = "app:plain"\nself_grade = false')
    assert (answer.output, answer.grades) == ({"text": "figs"}, None)


def test_a_cheap_function_grades_in_place_of_the_model(produce, model):
    model.reply = lambda request: "Ripe figs."
    answer, tokens = produce('prompt = "write.md"\nself_grade = "app:grade"')
    assert (answer.output, answer.grades, tokens) == ("Ripe figs.", SCORES, 0)
    assert [request.text for request in model.requests] == ["Write on figs."]


def test_code_that_grades_another_dimension_ends_the_run_in_error(project):
    config = CONFIG + 'python = "app:foreign"\nfixtures = "write.jsonl"'
    project.commit({"stageblame.toml": config, "app.py": CODE, "write.jsonl": [{"id": "a", "input": "figs"}]})
    result = project.run()
    assert result.exit_code == 2
    assert '"wit" is not a dimension of the rubric' in result.stderr
