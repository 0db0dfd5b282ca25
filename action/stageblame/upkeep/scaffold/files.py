"""The text of the files that a repository starts with."""

import json
from dataclasses import replace
from importlib import resources

from jinja2 import Environment, StrictUndefined

from stageblame.config.editors import json_schema
from stageblame.upkeep.scaffold.candidate import Candidate, placeholder
from stageblame.upkeep.scaffold.survey import Survey

FOLDER = "evals/stageblame"
EXAMPLE = Candidate("example", {"prompt": f"{FOLDER}/example.md"}, {"message": placeholder("message")})
_EXAMPLE_PROMPT = "Answer this message in one sentence.\n\n<message>{{ message }}</message>\n"
_SCHEMA = f"{FOLDER}/stageblame.schema.json"


def with_something_to_run(found: Survey) -> Survey:
    if all(stage.obstacle for stage in found.stages):
        others = [stage for stage in found.stages if stage.name != EXAMPLE.name]
        return replace(found, stages=[EXAMPLE, *others])
    return found


def starter_files(found: Survey, config_name: str) -> dict[str, str]:
    """By their paths from the config's folder. The config is last, after the files that it names."""
    files = {f"{FOLDER}/{stage.name}.jsonl": _case(stage) for stage in found.stages}
    if EXAMPLE in found.stages:
        files[EXAMPLE.settings["prompt"]] = _EXAMPLE_PROMPT
    return files | {_SCHEMA: json_schema(), config_name: _config(found)}


def _case(stage: Candidate) -> str:
    return json.dumps({"id": f"{stage.name}-1", "input": stage.example}, ensure_ascii=False) + "\n"


def _config(found: Survey) -> str:
    jinja = Environment(trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined)
    jinja.filters["toml"] = lambda text: json.dumps(text, ensure_ascii=False)
    template = resources.files(__package__).joinpath("stageblame.toml.jinja").read_text(encoding="utf-8")
    needs_model = any("prompt" in stage.settings for stage in found.stages)
    return jinja.from_string(template).render(
        vars(found), folder=FOLDER, schema=_SCHEMA, needs_model=needs_model
    )
