"""Reading the text and the JSON, YAML and TOML of prompts and contracts."""

import json
import re

import tomli

from stageblame.errors import InputError
from stageblame.values import Json

STRUCTURED = (".json", ".yaml", ".yml", ".toml")


def read_text(data: bytes, path: str) -> str:
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(path, line, "this is not UTF-8 text", "Save the file as UTF-8") from error


def parse_document(text: str, path: str) -> Json:
    """By the file's suffix, and as JSON if that says nothing."""
    try:
        if path.lower().endswith((".yaml", ".yml")):
            return _parse_yaml(text, path)
        return tomli.loads(text) if path.lower().endswith(".toml") else json.loads(text)
    except (json.JSONDecodeError, tomli.TOMLDecodeError) as error:
        raise InputError(path, error.lineno, error.msg, "Correct the syntax") from error
    except RecursionError as error:
        raise InputError(path, None, "it is nested too deeply", "Flatten it") from error


def line_holding(text: str, fragment: str) -> int | None:
    """The first line on which `fragment` is written."""
    found = re.search(re.escape(fragment), text) if fragment else None
    return text.count("\n", 0, found.start()) + 1 if found else None


def _parse_yaml(text: str, path: str) -> Json:
    import yaml

    try:
        return json.loads(json.dumps(yaml.safe_load(text), default=str))  # dates and numeric keys become text
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise InputError(path, line, str(error.problem), "Correct the YAML") from error
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise InputError(path, None, str(error), "Correct the YAML") from error
