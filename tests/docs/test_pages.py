"""The docs' links lead somewhere, and their configs and fixtures load."""

import re

import pytest
import tomli

from stageblame.config.load import load_config
from stageblame.datasets.read import read_cases
from tests.docs.pages import PAGES, ROOT, blocks

A_MODEL = '[model]\nname = "openai:any"\n'
A_STAGE = '[[stages]]\nname = "any"\npython = "any:any"\n'
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def completed(fragment):
    """A fragment is a stage's keys, or some of the tables."""
    if not fragment.startswith("["):
        return A_STAGE + fragment
    tables = tomli.loads(fragment)
    if "stages" not in tables:
        return fragment + A_STAGE
    [*_, last] = tables["stages"]
    source = "" if last.keys() & {"prompt", "python", "command"} else 'python = "any:any"\n'
    return ("" if "model" in tables else A_MODEL) + fragment + source


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "fragment", [block for page in PAGES for block in blocks(page, "toml")], ids=lambda text: text[:20]
)
def test_a_config_example_loads(fragment):
    assert load_config(completed(fragment).encode(), "stageblame.toml").stages


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_the_fixture_example_loads(suffix):
    [example] = blocks(ROOT / "docs/config.md", suffix)
    first, *_ = read_cases(example.encode(), f"cases.{suffix}")
    assert (first.id, first.expect) == ("c-31", {"category": "billing", "confidence_min": 0.6})


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_named_make_targets_exist(page):
    targets = set(re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text()))
    assert set(re.findall(r"(?m)(?:^|`)make ([a-z-]+)", page.read_text("utf-8"))) <= targets
