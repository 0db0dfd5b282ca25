"""How a revision's dependencies are installed when the workflow does not say."""

import posixpath
import re
from dataclasses import dataclass
from itertools import product
from pathlib import PurePosixPath

from stageblame.changes.repository import Revision
from stageblame.values import digest

_UV = "pip install --quiet uv && uv"
# The most exact file first. The project itself is left out, as workers import it from its revision.
_COMMANDS = {
    "uv.lock": f"{_UV} sync --frozen --inexact --no-dev --all-packages --no-install-workspace",
    "poetry.lock": f"{_UV} tool run poetry install --only main --no-root --compile",
    "pdm.lock": f"{_UV} tool run pdm sync --prod --no-self",
    "Pipfile.lock": f"{_UV} tool run pipenv sync",
    "pylock.toml": f"{_UV} pip install -r pylock.toml",
    "requirements.txt": "pip install -r requirements.txt",
}
_MANIFEST = "pyproject.toml"
_INCLUDE = re.compile(r"""^\s*(?:-[rc]|--requirement|--constraint)[\s=]*["']?([^\r\n"'#]+)""", re.MULTILINE)


@dataclass(frozen=True)
class Recipe:
    command: str
    folder: str
    key: str
    """Equal for revisions that can share one environment."""


def find_recipe(revision: Revision, config_folder: str) -> Recipe | None:
    """By the nearest usual file, from the config's folder up to the repository's root."""
    start = PurePosixPath(config_folder)
    folders = (start, *start.parents)
    for folder, name in product(folders, _COMMANDS):
        if str(folder / name) in revision.files:
            return _recipe(revision, folder, name, _COMMANDS[name])
    # Last, because a workspace's members share the lock file above them.
    for folder in folders:
        if "[project]" in _text(revision, str(folder / _MANIFEST)):  # or it only sets up tools
            return _recipe(revision, folder, _MANIFEST, f"{_UV} pip install -r {_MANIFEST}")
    return None


def _recipe(revision: Revision, folder: PurePosixPath, name: str, command: str) -> Recipe:
    read = _with_includes(revision, [str(folder / name), str(folder / _MANIFEST)])
    return Recipe(command, str(folder), digest({path: revision.files.get(path) for path in read}))


def _with_includes(revision: Revision, paths: list[str]) -> list[str]:
    for path in paths:  # grows as it goes
        for target in _INCLUDE.findall(_text(revision, path)):
            included = posixpath.normpath(posixpath.join(posixpath.dirname(path), target.strip()))
            if included not in paths:
                paths.append(included)
    return paths


def _text(revision: Revision, path: str) -> str:
    return (revision.read(path) or b"").decode("utf-8-sig", errors="replace")
