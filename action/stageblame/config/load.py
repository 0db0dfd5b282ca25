"""Read stageblame.toml."""

from pydantic import ValidationError

from stageblame.config.checks import problems
from stageblame.config.lines import find_line
from stageblame.config.schema import Config
from stageblame.config.shape import explain
from stageblame.config.toml_reading import parse_toml
from stageblame.reading import MEBIBYTE, decode

MAX_BYTES = MEBIBYTE


def load_config(data: bytes, path: str) -> Config:
    text = decode(data, path, MAX_BYTES)
    try:
        config = Config.model_validate(parse_toml(text, path))
    except ValidationError as error:
        raise explain(error).in_file(text, path) from None
    if problem := next(problems(config), None):
        raise problem.in_file(text, path)
    return config


def line_of(data: bytes, *location: str | int) -> int | None:
    """The line of a setting, such as ("stages", 2, "prompt"), in a config that loads."""
    return find_line(decode(data, "", MAX_BYTES), location)
