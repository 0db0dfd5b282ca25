"""What a well-formed config can still get wrong, including settings that would have no effect."""

import json
import re
from collections.abc import Iterator, Sequence

from stageblame.config.expressions import expression_problems, wiring_problems
from stageblame.config.lines import Location
from stageblame.config.problem import Problem
from stageblame.config.schema import PROVIDERS, Config, Integration, Invariant, Metric, Model, Stage
from stageblame.reading import suggest

METRICS = ("exact", "accuracy", "f1", "recall", "rubric")
INVARIANTS = ("verbatim", "count", "length")
PARSERS = ("strict", "fenced")

_KINDS = ("prompt", "python", "command")
_ONLY_FOR = {
    "system": "prompt",
    "format": "prompt",
    "model": "prompt",
    "parse": "prompt",
    "persistent": "command",
}
_FUNCTION = re.compile(r"[\w-]+(\.[\w-]+)*:\w+(\.\w+)*")


def problems(config: Config) -> Iterator[Problem]:
    yield from _model(("model",), config.model)
    yield from _model(("judge", "model"), config.judge.model if config.judge else None)
    for dimension, text in config.rubric.items():
        if not (dimension.strip() and text.strip()):
            yield Problem(("rubric", dimension), "this dimension is blank", "Say what a good output does")
    if config.self_grade and not config.rubric:
        yield Problem(("self_grade",), "`self_grade` has nothing to grade on", "Add a [rubric] table")
    names = [stage.name for stage in config.stages]
    for index, name in enumerate(names):
        yield from _name(("stages", index, "name"), name, names[:index], config.integration)
    for index, stage in enumerate(config.stages):
        at: Location = ("stages", index)
        yield from _kind(at, stage)
        yield from _prompt(at, stage, config)
        yield from _wiring(at, stage, names[:index], names[index:], config.integration)
        yield from _scoring(at, stage, config)
    if config.integration:
        yield from _integration(("integration",), config.integration, names, config)


def _name(at: Location, name: str, earlier: list[str], integration: Integration | None) -> Iterator[Problem]:
    if not name.strip():
        yield Problem(at, "the stage's name is blank", "Give it a name")
    if name in earlier:
        yield Problem(at, f"two stages are named `{name}`", "Rename one of them")
    if name in ("input", "wiring") or (name == "output" and integration):
        yield Problem(at, f"the name `{name}` is reserved for the chain's own {name}", "Rename the stage")


def _kind(at: Location, stage: Stage) -> Iterator[Problem]:
    given = [kind for kind in _KINDS if getattr(stage, kind) is not None]
    if len(given) != 1:
        has = " and ".join(f"`{kind}`" for kind in given) or "nothing to run"
        fix = "Give it exactly one of `prompt`, `python` and `command`"
        yield Problem((*at, *given[-1:]), f"stage `{stage.name}` has {has}", fix)
    for key in (*_KINDS, "system", "contract", "fixtures"):
        if getattr(stage, key) in ("", [], [""]):
            yield Problem((*at, key), f"`{key}` is empty", "Fill it in or remove it")
    for key, kind in _ONLY_FOR.items():
        if stage.kind != kind and getattr(stage, key) != Stage.model_fields[key].default:
            yield Problem((*at, key), f"`{key}` has no effect on a {stage.kind} stage", "Remove it")
    if stage.python:
        yield from _function((*at, "python"), stage.python)


def _prompt(at: Location, stage: Stage, config: Config) -> Iterator[Problem]:
    if stage.kind != "prompt":
        return
    if not (stage.model or config.model):
        fix = 'Add a [model] table with name = "openai:NAME" or "anthropic:NAME"'
        yield Problem((*at, "prompt"), f"stage `{stage.name}` is a prompt with no model", fix)
    yield from _model((*at, "model"), stage.model)
    yield from _choice((*at, "parse"), "parser", stage.parse, PARSERS)
    has_schema = stage.contract or stage.self_grade or config.self_grade
    if stage.model and stage.model.structured_output and not has_schema:
        problem = "`structured_output` has no schema to send"
        yield Problem((*at, "model", "structured_output"), problem, "Give the stage a `contract`")
    may_name_code = (stage.prompt, stage.contract, stage.parse, stage.self_grade)
    if stage.env and not any(":" in str(value) for value in may_name_code):
        yield Problem((*at, "env"), "`env` has no effect on a stage that runs no code", "Remove it")


def _model(at: Location, model: Model | None) -> Iterator[Problem]:
    if model is None:
        return
    provider, _, name = model.name.partition(":")
    if provider not in PROVIDERS or not name.strip():
        fix = 'Write "anthropic:NAME", or "openai:NAME" for any OpenAI-compatible server'
        problem = f"the model `{model.name}` is not PROVIDER:NAME with a known provider"
        yield Problem((*at, "name"), problem, fix)
    if model.base_url is not None and not re.match(r"https?://[^/\s]", model.base_url):
        yield Problem((*at, "base_url"), "`base_url` is not a URL", "Start it with https:// or http://")
    for key, variables in (("api_key_env", [model.api_key_env]), ("headers_env", model.headers_env.values())):
        if any(variable is not None and not variable.isidentifier() for variable in variables):
            fix = "Write the variable's bare name, and keep its value out of this file"
            yield Problem((*at, key), f"`{key}` does not name an environment variable", fix)
    for key, value in model.params.items():
        if key in ("model", "messages", "stream"):
            yield Problem((*at, "params", key), f"stageblame sets `{key}` itself", "Remove it from `params`")
        try:
            json.dumps(value, allow_nan=False)
        except (TypeError, ValueError):
            yield Problem((*at, "params", key), f"`{key}` cannot be sent as JSON", "Put the value in quotes")


def _wiring(
    at: Location, stage: Stage, earlier: list[str], later: list[str], integration: Integration | None
) -> Iterator[Problem]:
    expressions: dict[Location, str | None] = {("when",): stage.when}
    if isinstance(stage.input, dict):
        expressions |= {("input", key): expression for key, expression in stage.input.items()}
    else:
        expressions["input",] = stage.input
    for key, expression in expressions.items():
        if expression is None:
            continue
        if integration and integration.python:
            problem = f"`{key[0]}` has no effect, because `{integration.python}` runs the chain"
            yield Problem((*at, *key), problem, "Remove it")
        yield from wiring_problems((*at, *key), expression, earlier, later)


def _scoring(at: Location, stage: Stage, config: Config) -> Iterator[Problem]:
    if isinstance(stage.self_grade, str):
        yield from _function((*at, "self_grade"), stage.self_grade)
    if stage.self_grade and not config.rubric:
        yield Problem((*at, "self_grade"), "`self_grade` has nothing to grade on", "Add a [rubric] table")
    if stage.metric:
        yield from _metric((*at, "metric"), stage.metric, config)
    for index, invariant in enumerate(stage.invariants):
        yield from _invariant((*at, "invariants", index), invariant)
    if stage.is_plain_text and stage.metric and stage.metric.field:
        fix = "Give the stage a `contract`, so that its reply is read as JSON"
        yield Problem((*at, "metric"), f"plain text has no field `{stage.metric.field}`", fix)


def _metric(at: Location, metric: Metric, config: Config) -> Iterator[Problem]:
    yield from _choice((*at, "type"), "metric", metric.type, METRICS)
    if metric.field is not None:
        yield from expression_problems((*at, "field"), metric.field)
    if metric.floor is not None and metric.type != "accuracy":
        fix = 'Remove it, or use type = "accuracy"'
        yield Problem((*at, "floor"), f"`floor` has no effect on the metric `{metric.type}`", fix)
    if metric.type == "rubric" and not config.judge:
        fix = 'Add a [judge] table with model = { name = "openai:NAME" }; it is never inherited from [model]'
        yield Problem(at, "the `rubric` metric has no judge", fix)
    if metric.type == "rubric" and not config.rubric:
        yield Problem(at, "the `rubric` metric has nothing to grade on", "Add a [rubric] table")


def _invariant(at: Location, invariant: Invariant) -> Iterator[Problem]:
    yield from _choice((*at, "type"), "invariant", invariant.type, INVARIANTS)
    for key, expression in (("field", invariant.field), ("source", invariant.source)):
        if expression is not None:
            yield from expression_problems((*at, key), expression)


def _integration(
    at: Location, integration: Integration, names: list[str], config: Config
) -> Iterator[Problem]:
    if integration.python is not None:
        yield from _function((*at, "python"), integration.python)
    if integration.output is not None:
        yield from wiring_problems((*at, "output"), integration.output, [*names, "output"], [])
    if integration.metric:
        yield from _metric((*at, "metric"), integration.metric, config)


def _choice(at: Location, noun: str, value: str, built_in: Sequence[str]) -> Iterator[Problem]:
    if ":" in value:
        yield from _function(at, value)
    elif value not in built_in:
        yield Problem(at, f"unknown {noun} `{value}`", suggest(value, [*built_in, "module:function"]))


def _function(at: Location, target: str) -> Iterator[Problem]:
    if not _FUNCTION.fullmatch(target) or ".py:" in target:
        fix = 'Write it as Python imports it, such as "support.accounts:normalise"'
        yield Problem(at, f"`{target}` is not module:function", fix)
