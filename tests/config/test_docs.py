"""The pages on the config say what the code does."""

import re
from pathlib import Path

import pytest

from stageblame.config.load import load_config
from stageblame.config.schema import Table
from stageblame.datasets.read import read_cases

DOCS = Path(__file__).parents[2] / "docs"
CONFIG_PAGE = (DOCS / "config.md").read_text()
STAGE = '[[stages]]\nname = "a"\npython = "app:a"\n'


def examples(language, page):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def test_the_example_config_loads():
    [example] = examples("toml", CONFIG_PAGE)
    assert [stage.name for stage in load_config(example.encode(), "c").stages] == [
        "normalise",
        "classify",
        "draft",
    ]


@pytest.mark.parametrize("example", examples("toml", (DOCS / "metrics.md").read_text()))
def test_each_example_of_scoring_loads_in_a_stage(example):
    [stage] = load_config((STAGE + example).encode(), "c").stages
    assert stage.metric or stage.invariants


def test_the_csv_example_is_the_twin_of_the_json_lines_one():
    lines, rows = (
        read_cases(examples(kind, CONFIG_PAGE)[0].encode(), f"a.{kind}") for kind in ("jsonl", "csv")
    )
    assert (rows[0].id, rows[0].input, rows[0].expect) == (lines[0].id, lines[0].input, lines[0].expect)


def test_every_key_is_documented():
    keys = {key for table in Table.__subclasses__() for key in table.model_fields}
    assert keys - set(re.findall(r"`\[*(\w+)\]*`", CONFIG_PAGE)) == set()
