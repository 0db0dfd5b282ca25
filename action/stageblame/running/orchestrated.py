"""Pass one case through the user's own function, answering each of its calls to a stage."""

from collections import Counter
from collections.abc import Mapping

from stageblame.changes.pipeline import Pipeline
from stageblame.changes.stage import Code, StageVersion
from stageblame.running.chain import CallStage, Turn, Turns
from stageblame.running.outcomes import Outcome, Unmeasured
from stageblame.running.runner import Runner
from stageblame.values import Json, digest


async def run_orchestrated(
    runner: Runner,
    orchestrator: Code,
    stages: Mapping[str, StageVersion],
    yardstick: Pipeline,
    case_input: Json,
    call: CallStage,
) -> tuple[Turns, Outcome]:
    """Each stage's turns, one for each input that it was given, and what the function returned."""
    config = yardstick.config
    assert config.integration, "only an integration set has an orchestrator"
    timeout = config.integration.timeout
    intercepted = {name: stage.code for name, stage in stages.items() if stage.code}
    examples = {spec.name: yardstick.cases(spec.fixtures)[0].input for spec in config.stages if spec.fixtures}

    async def attempt() -> tuple[Turns, Outcome] | Unmeasured:
        log = _Log(runner, call)
        try:
            returned = await runner.workers.orchestrate(
                orchestrator, intercepted, case_input, timeout, log.step, examples, log.observe
            )
        except Unmeasured:
            if log.lost:
                return log.lost  # the stage's call has had its retries
            raise
        return log.turns(), runner.redacted(returned, case_input)

    result = await runner.orchestration.run(attempt)
    if isinstance(result, Unmeasured):
        raise result
    return result


class _Log:
    """The calls of one case. A retry on the same input is a new draw, and replaces the call before it."""

    def __init__(self, runner: Runner, call: CallStage) -> None:
        self.lost: Unmeasured | None = None
        self._runner, self._call = runner, call
        self._made: Counter[tuple[str, str]] = Counter()
        self._turns: dict[tuple[str, str], Turn] = {}

    async def step(self, stage: str, stage_input: Json) -> Outcome:
        key = (stage, digest(stage_input))
        self._made[key] += 1
        try:
            outcome = await self._call(stage, stage_input, self._made[key] - 1)
        except Unmeasured as error:
            self.lost = error
            raise
        self._turns[key] = Turn(stage_input, outcome)
        return outcome

    def observe(self, stage: str, stage_input: Json, outcome: Outcome) -> None:
        key = (stage, digest(stage_input))
        self._made[key] += 1
        self._turns[key] = Turn(stage_input, self._runner.redacted(outcome, stage_input))

    def turns(self) -> Turns:
        """In the order of the calls, which unlike that of the answers is the same with a warm cache."""
        by_stage: dict[str, list[Turn]] = {}
        for key in self._made:
            if key in self._turns:
                by_stage.setdefault(key[0], []).append(self._turns[key])
        return by_stage
