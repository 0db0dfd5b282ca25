"""The pipeline that a repository seems to hold."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from stageblame.changes.packaging import import_paths
from stageblame.changes.python.reach import Sources
from stageblame.changes.repository import Revision
from stageblame.upkeep.scaffold.candidate import Candidate, is_product
from stageblame.upkeep.scaffold.functions import find_functions
from stageblame.upkeep.scaffold.prompt_files import find_prompts

_MODEL_NAME = re.compile(rb"""["'](?:openai[:/]|anthropic[:/])?((?:gpt-\d|claude-[a-z\d]+-)[\w.-]*)["']""")
_CODE = (".py", ".js", ".mjs", ".ts", ".go", ".rb", ".java", ".yaml", ".yml", ".toml")


@dataclass(frozen=True)
class Survey:
    stages: list[Candidate]
    orchestrator: str | None
    model: str | None
    """The one that the code names most, for prompt stages."""


def survey(revision: Revision, folder: str) -> Survey:
    paths = import_paths(revision, folder, set())
    code = find_functions(revision, folder, paths)
    sources = Sources(revision.files, revision.read, paths, folder)
    runnable = [stage.settings["python"] for stage in code.stages if not stage.obstacle]
    read_by_code = {each.path for target in runnable for each in sources.reach(target)}
    prompts = find_prompts(revision, folder, read_by_code)
    model = _usual_model(revision, folder) if prompts else None
    return Survey(_named_apart([*code.stages, *prompts]), code.orchestrator, model)


def _usual_model(revision: Revision, folder: str) -> str | None:
    paths = (path for path in revision.under(folder) if path.endswith(_CODE) and is_product(path))
    names = Counter(
        name.decode() for path in paths for name in _MODEL_NAME.findall(revision.read(path) or b"")
    )
    for name, _ in names.most_common(1):
        return f"anthropic:{name}" if name.startswith("claude") else f"openai:{name}"
    return None


def _named_apart(stages: list[Candidate]) -> list[Candidate]:
    """Names that differ from each other, and can be used in JMESPath and as a file's name."""
    taken = {"input", "output", "wiring"}
    named = []
    for stage in stages:
        stem = re.sub(r"^[^a-z]+|_+$", "", re.sub(r"[^a-z0-9]+", "_", stage.name.lower())) or "stage"
        name, number = stem, 1
        while name in taken:
            number += 1
            name = f"{stem}_{number}"
        taken.add(name)
        named.append(replace(stage, name=name))
    return named
