"""A config as it would read if its stages had other names."""

from collections.abc import Mapping

from stageblame.config.expressions import with_roots_renamed
from stageblame.config.schema import Config, Stage


def with_stages_renamed(config: Config, names: Mapping[str, str]) -> Config:
    integration = config.integration
    if integration and integration.output:
        integration = integration.model_copy(update={"output": with_roots_renamed(integration.output, names)})
    stages = [_stage(stage, names) for stage in config.stages]
    return config.model_copy(update={"stages": stages, "integration": integration})


def _stage(stage: Stage, names: Mapping[str, str]) -> Stage:
    def rewritten(expression: str | None) -> str | None:
        return expression and with_roots_renamed(expression, names)

    given = (
        {key: rewritten(expression) for key, expression in stage.input.items()}
        if isinstance(stage.input, dict)
        else rewritten(stage.input)
    )
    name = names.get(stage.name, stage.name)
    return stage.model_copy(update={"name": name, "input": given, "when": rewritten(stage.when)})
