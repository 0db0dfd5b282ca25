"""From a stage and an input to an output that conforms, or the reason why there is none."""

from collections import Counter
from dataclasses import replace

from stageblame.changes.prompts import CannotRender
from stageblame.changes.stage import Code, StageVersion
from stageblame.running.outcomes import Answer, Draw, Failure, Outcome
from stageblame.running.runner import Runner
from stageblame.scoring import self_grades
from stageblame.scoring.contracts import Contracts
from stageblame.scoring.parsing import parse_fenced, parse_strict
from stageblame.values import Json, as_text, digest


class Producer:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._contracts = Contracts(runner)
        self._self_graded: set[str] = set()
        self.self_grading_tokens: Counter[str] = Counter()
        """For each stage, an estimate of the tokens that self-grading added to its answers, cached or not."""

    async def produce(self, stage: StageVersion, input: Json, draw: Draw) -> Outcome:
        answer = await (self._from_prompt if stage.prompt else self._from_code)(stage, input, draw)
        if isinstance(answer, Failure):
            return answer
        checked = await self._contracts.check(stage, answer.output)
        if isinstance(checked, Failure):
            return checked
        return await self._grade_with(stage.grader, stage, input, answer) if stage.grader else answer

    async def _from_code(self, stage: StageVersion, input: Json, draw: Draw) -> Outcome:
        answer = await self._runner.call(stage, input, draw)
        if stage.self_grade and isinstance(answer, Answer):
            return self_grades.take_off(replace(answer, envelope=answer.output), stage.rubric, "crash")
        return answer

    async def _from_prompt(self, stage: StageVersion, input: Json, draw: Draw) -> Outcome:
        assert stage.model
        schema = await self._contracts.schema(stage) if stage.model.structured_output else Answer(None)
        if isinstance(schema, Failure):
            return schema
        if stage.self_grade:
            return await self._from_self_graded(stage, input, draw, schema.output)
        reply = await self._runner.call(stage, input, draw, schema.output)
        return reply if isinstance(reply, Failure) else await self._read(stage, reply.output)

    async def _from_self_graded(self, stage: StageVersion, input: Json, draw: Draw, schema: Json) -> Outcome:
        reply = await self._ask_with_grades(stage, input, draw, schema)
        if isinstance(reply, Failure):
            return reply
        strict = stage.spec.parse == "strict" and not stage.spec.is_plain_text
        envelope = (parse_strict if strict else parse_fenced)(reply.output)
        answer = (
            envelope
            if isinstance(envelope, Failure)
            else self_grades.take_off(envelope, stage.rubric, "contract")
        )
        if isinstance(answer, Failure) or not _answers_in_text(stage):
            return answer
        read = await self._read(stage, as_text(answer.output))
        return read if isinstance(read, Failure) else replace(read, grades=answer.grades)

    async def _ask_with_grades(self, stage: StageVersion, input: Json, draw: Draw, schema: Json) -> Outcome:
        assert stage.prompt
        assert stage.model
        paragraph = self_grades.request_paragraph(stage.rubric, in_text=_answers_in_text(stage))
        try:
            messages = self_grades.with_paragraph(stage.prompt.render(input), paragraph)
        except CannotRender as error:
            return Failure("template", str(error))
        schema = self_grades.envelope_schema(schema, stage.rubric) if stage.model.structured_output else None
        reply = await self._runner.ask_as(stage, messages, draw, schema)
        if (call := digest(stage.digest, input, draw)) not in self._self_graded:
            self._self_graded.add(call)
            self.self_grading_tokens[stage.name] += self_grades.extra_tokens(paragraph, stage.rubric)
        return reply

    async def _read(self, stage: StageVersion, reply: str) -> Outcome:
        if stage.parser:
            parsed = await self._runner.apply(stage.parser, reply)
            if isinstance(parsed, Answer):
                return Answer(parsed.output)
            # Raising is how a parser rejects a reply.
            return Failure("parse" if parsed.kind == "crash" else parsed.kind, parsed.reason, reply)
        if stage.spec.is_plain_text:
            return Answer(reply.strip())
        return parse_fenced(reply) if stage.spec.parse == "fenced" else parse_strict(reply)

    async def _grade_with(self, grader: Code, stage: StageVersion, input: Json, answer: Answer) -> Outcome:
        grades = await self._runner.apply(grader, input, answer.output)
        if isinstance(grades, Failure):
            return Failure(grades.kind, f"{grader.target} gave no grades: {grades.reason}", answer.output)
        return self_grades.graded(answer, grades.output, stage.rubric, "crash")


def _answers_in_text(stage: StageVersion) -> bool:
    return stage.spec.is_plain_text or stage.parser is not None
