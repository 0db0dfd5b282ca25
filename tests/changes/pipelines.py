"""A small pipeline with a stage of each kind, and short ways to ask what a change to it touches."""

from contextlib import contextmanager
from pathlib import Path

from stageblame.changes.change import read_change
from stageblame.changes.repository import Repository

CONFIG = """\
[model]
name = "openai:small"
params = { seed = 1, top_p = 0.5 }

[[stages]]
name = "extract"
prompt = "prompts/extract.md"
contract = "contracts/extract.json"

[[stages]]
name = "normalise"
python = "accounts:normalise"

[[stages]]
name = "classify"
prompt = "prompts/classify.md"
system = "prompts/system.md"
fixtures = "fixtures/classify.jsonl"
metric = { type = "exact" }
"""
FILES = {
    "stageblame.toml": CONFIG,
    "prompts/extract.md": "Extract from {{ message }}\n",
    "prompts/classify.md": 'Classify {{ message }}\n{% include "categories.md" %}\n',
    "prompts/categories.md": "billing or other\n",
    "prompts/system.md": "Be brief.\n",
    "contracts/extract.json": {"type": "object", "required": ["message"]},
    "accounts.py": "from helpers import tidy\n\ndef normalise(message):\n    return tidy(message)\n",
    "helpers.py": "def tidy(text):\n    return text.strip()\n",
    "fixtures/classify.jsonl": [{"id": "a", "input": {"message": "Billed twice"}, "expect": "billing"}],
    "README.md": "A pipeline.\n",
}


def one_stage(settings):
    return f'[model]\nname = "openai:small"\n\n[[stages]]\nname = "only"\n{settings}\n'


def touched(project, *args):
    """What `plan` says changed each touched stage."""
    result = project.plan(*args)
    assert result.exit_code == 0, result.stderr
    return {stage["name"]: stage["changed_by"] for stage in result.report["stages"] if stage["changed"]}


def refusal(project, *args):
    result = project.plan(*args)
    assert result.exit_code == 2, result.stdout
    return " ".join(result.stderr.split())


@contextmanager
def change(config="stageblame.toml", base=None, head=None, opened=None):
    with Repository(Path.cwd()) as repository:
        yield read_change(repository, Path(config), base, head, opened)
