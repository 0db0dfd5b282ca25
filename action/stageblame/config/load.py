"""Read stageblame.toml."""

import tomli
from pydantic import ValidationError

from stageblame.config.checks import problems
from stageblame.config.lines import find_line
from stageblame.config.schema import Config
from stageblame.config.shape import explain
from stageblame.errors import InputError
from stageblame.reading import MEBIBYTE, TooDeep, bad_syntax, decode, too_deep
from stageblame.values import Json

MAX_BYTES = MEBIBYTE

_SYNTAX_FIXES = {
    "Invalid value": "Put text in straight quotes, and write true and false in lower case",
    "Unescaped": "Write paths with /, or put the text in single quotes",
    "Invalid hex value": "Write paths with /, or put the text in single quotes",
    "Cannot overwrite": "Set each key once, and start each stage with [[stages]]",
    "Cannot declare": "Declare each table once, and start each stage with [[stages]]",
}


def load_config(data: bytes, path: str) -> Config:
    text = decode(data, path, MAX_BYTES)
    try:
        config = Config.model_validate(_parse(text, path))
    except ValidationError as error:
        raise explain(error).in_file(text, path) from None
    if problem := next(problems(config), None):
        raise problem.in_file(text, path)
    return config


def line_of(data: bytes, *location: str | int) -> int | None:
    """The line of a setting, such as ("stages", 2, "prompt"), in a config that loads."""
    return find_line(decode(data, "", MAX_BYTES), location)


def _parse(text: str, path: str) -> Json:
    try:
        tables = tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        fixes = (fix for start, fix in _SYNTAX_FIXES.items() if error.msg.startswith(start))
        problem = f"not valid TOML at column {error.colno}: {error.msg}"
        raise bad_syntax(text, error.lineno, problem, next(fixes, "Correct the syntax")).at(
            path, error.lineno
        ) from None
    except RecursionError:
        raise TooDeep().at(path, None) from None
    except ValueError:
        raise InputError(path, None, "a number has too many digits", "Put it in quotes") from None
    if too_deep(tables):
        raise TooDeep().at(path, None)
    return tables
