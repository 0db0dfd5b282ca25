"""Reading the text and the JSON, YAML and TOML of prompts, contracts and manifests."""

import json

import tomli

from stageblame.errors import InputError
from stageblame.reading import MEBIBYTE, BadValue, TooDeep, decode, invalid_json, parse_json
from stageblame.values import Json

MAX_BYTES = 16 * MEBIBYTE
STRUCTURED = (".json", ".yaml", ".yml", ".toml")


def read_text(data: bytes, path: str) -> str:
    return decode(data, path, MAX_BYTES)


def parse_document(text: str, path: str) -> Json:
    """By the file's suffix, and as JSON if that says nothing."""
    try:
        if path.lower().endswith((".yaml", ".yml")):
            return _parse_yaml(text, path)
        return tomli.loads(text) if path.lower().endswith(".toml") else parse_json(text)
    except json.JSONDecodeError as error:
        raise invalid_json(error).at(path, error.lineno) from None
    except tomli.TOMLDecodeError as error:
        raise InputError(path, error.lineno, f"not valid TOML: {error.msg}", "Correct the syntax") from None
    except BadValue as error:
        raise error.at(path, None) from None
    except RecursionError:
        raise TooDeep().at(path, None) from None


def line_holding(text: str, fragment: str) -> int | None:
    """The first line on which `fragment` is written."""
    position = text.find(fragment) if fragment else -1
    return text.count("\n", 0, position) + 1 if position >= 0 else None


def _parse_yaml(text: str, path: str) -> Json:
    import yaml

    try:
        return json.loads(json.dumps(yaml.safe_load(text), default=str))  # dates and numeric keys become text
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise InputError(path, line, str(error.problem), "Correct the YAML") from error
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise InputError(path, None, str(error), "Correct the YAML") from error
