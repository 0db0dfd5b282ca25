"""The config's JSON Schema, with which editors complete and check it."""

import json

from stageblame.config.schema import Config


def json_schema() -> str:
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(heading | Config.model_json_schema() | {"title": "stageblame.toml"}, indent=2) + "\n"
