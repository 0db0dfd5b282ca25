"""Set a repository up: a config, starter fixtures and the workflows."""

import json
import os
import posixpath
import re
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path

from stageblame.changes.history import DEFAULT_BRANCHES
from stageblame.changes.repository import Repository
from stageblame.upkeep.scaffold.files import starter_files, with_something_to_run
from stageblame.upkeep.scaffold.survey import Survey, survey

WORKFLOWS = ("stageblame.yml", "stageblame-baseline.yml", "stageblame-accept.yml")


@dataclass
class Setup:
    found: Survey | None = None
    """None if there was a config already."""
    written: list[Path] = field(default_factory=list)
    kept: list[Path] = field(default_factory=list)


def init(config: Path) -> Setup:
    setup = Setup()
    with Repository(next(folder for folder in config.absolute().parents if folder.is_dir())) as repository:
        path = repository.path_of(config)
        files = {config: ""}
        if not os.path.lexists(config):
            setup.found = with_something_to_run(survey(repository.revision(None), posixpath.dirname(path)))
            starters = starter_files(setup.found, config.name)
            files = {config.parent / name: text for name, text in starters.items()}
        workflows = Path(os.path.relpath(repository.root / ".github" / "workflows"))
        branch = _default_branch(repository)
        files |= {workflows / name: _workflow(name, path, branch) for name in WORKFLOWS}
    for file, text in files.items():
        (setup.written if _create(file, text) else setup.kept).append(file)
    return setup


def _create(file: Path, text: str) -> bool:
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with file.open("x", encoding="utf-8") as opened:
            opened.write(text)
    except FileExistsError:
        return False
    return True


def _workflow(name: str, config: str, branch: str) -> str:
    text = resources.files("stageblame.jobs").joinpath("workflows", name).read_text(encoding="utf-8")
    if branch != "main":
        text = text.replace("branches: [main]", f"branches: [{json.dumps(branch)}]")
    if config == "stageblame.toml":
        return text
    step = re.compile(r"- uses: OWNER/stageblame@.*\n")
    return step.sub(lambda found: f"{found[0]}        with:\n          config: {json.dumps(config)}\n", text)


def _default_branch(repository: Repository) -> str:
    known = next((name for name in DEFAULT_BRANCHES if repository.history.find(name)), None)
    if known is None:
        return repository.git("branch", "--show-current") or "main"
    return repository.git("rev-parse", "--abbrev-ref", known).removeprefix("origin/")
