"""The rows of a YAML file, each with its line."""

from collections.abc import Iterator

from stageblame.values import Json
from stageblame.yaml_reading import yaml_documents


def yaml_rows(text: str, path: str) -> Iterator[tuple[int, Json]]:
    for document in yaml_documents(text, path):
        match document.value:
            case {"cases": list()} if "cases" in document.members:
                rows = list(document.members["cases"].members.values())
            case list():
                rows = list(document.members.values())
            case None:
                rows = []
            case _:
                rows = [document]
        yield from ((row.line, row.value) for row in rows)
