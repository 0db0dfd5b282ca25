"""Reading the text and the JSON, YAML and TOML of prompts, contracts and manifests."""

import json

from stageblame.config.toml_reading import parse_toml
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
        return parse_toml(text, path) if path.lower().endswith(".toml") else parse_json(text)
    except json.JSONDecodeError as error:
        raise invalid_json(error).at(path, error.lineno) from None
    except BadValue as error:
        raise error.at(path, None) from None
    except RecursionError:
        raise TooDeep().at(path, None) from None


def line_holding(text: str, fragment: str) -> int | None:
    """The first line on which `fragment` is written."""
    position = text.find(fragment) if fragment else -1
    return text.count("\n", 0, position) + 1 if position >= 0 else None


def _parse_yaml(text: str, path: str) -> Json:
    from stageblame.yaml_reading import yaml_documents  # PyYAML is slow to import

    documents = [document for document in yaml_documents(text, path) if document.value is not None]
    if len(documents) > 1:
        fix = "Keep one, or indent the `---` line to make it part of the text"
        raise InputError(path, documents[1].line, "a second YAML document starts here", fix)
    return documents[0].value if documents else None
