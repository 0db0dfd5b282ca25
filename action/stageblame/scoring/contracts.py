"""Hold an output to its stage's contract."""

from typing import TYPE_CHECKING

from stageblame.changes.stage import StageVersion
from stageblame.running.outcomes import Answer, Failure, Outcome
from stageblame.running.runner import Runner
from stageblame.scoring.fields import named, shortened
from stageblame.values import Json

if TYPE_CHECKING:
    from jsonschema_rs import Validator


class Contracts:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._validators: dict[str, Validator] = {}

    async def check(self, stage: StageVersion, output: Json) -> Outcome:
        if stage.contract_model:
            return await self._runner.validate(stage.contract_model, output)
        if stage.schema is not None and (breach := _breach(self._validator(stage), output)):
            return Failure("contract", breach, output)
        return Answer(output)

    async def schema(self, stage: StageVersion) -> Outcome:
        """The contract as a JSON Schema, or None if there is no contract."""
        if stage.contract_model:
            return await self._runner.schema(stage.contract_model)
        return Answer(stage.schema)

    def _validator(self, stage: StageVersion) -> "Validator":
        if stage.digest not in self._validators:
            assert stage.schema is not None
            import jsonschema_rs  # slow to import, and many pipelines have no JSON Schema

            self._validators[stage.digest] = jsonschema_rs.validator_for(stage.schema, offline=True)
        return self._validators[stage.digest]


def _breach(validator: "Validator", output: Json) -> str | None:
    try:
        if validator.is_valid(output):
            return None
        error = next(validator.iter_errors(output))
    except ValueError as unreadable:
        return f"the output cannot be checked: {unreadable}"
    # Without list positions, the same fault reads the same in every case.
    path = ".".join(step for step in error.instance_path if isinstance(step, str))
    return f"{named(path)}: {shortened(error.message, 200)}"
