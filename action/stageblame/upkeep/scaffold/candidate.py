"""A stage that the repository seems to have."""

import re
from dataclasses import dataclass

from stageblame.values import Json

_NOT_THE_PRODUCT = re.compile(
    r"(^|/)(\.[^/]*|tests?|docs?|evals?|node_modules|venv|site-packages|vendor|third_party|migrations)/"
    r"|(^|/)(test_[^/]*|[^/]*_test\.py|conftest\.py|setup\.py)$"
)


@dataclass(frozen=True)
class Candidate:
    name: str
    settings: dict[str, str]
    """Those that say what to run, such as `prompt` or `python`."""
    example: Json
    """An input of the right shape."""
    obstacle: str | None = None
    """Why it cannot run as it stands."""


def is_product(path: str) -> bool:
    return not _NOT_THE_PRODUCT.search(path)


def placeholder(name: str) -> str:
    return f"TODO: a real {name}"
