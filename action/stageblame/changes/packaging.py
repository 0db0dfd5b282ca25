"""How a repository is packaged: what pins its libraries, and where its Python is imported from."""

import posixpath
import re
from collections.abc import Iterator

from stageblame.changes.documents import parse_document, read_text
from stageblame.changes.parts import Part, setting
from stageblame.changes.paths import join, lineage
from stageblame.changes.repository import Revision
from stageblame.errors import InputError
from stageblame.values import Json

LOCK_FILE = re.compile(
    r"""(?:^|/)(?:
        [^/]*\.lockb? | [^/]*-lock\.(?:json|ya?ml) | pylock[^/]*\.toml | npm-shrinkwrap\.json
        | [^/]*(?:requirements|constraints)[^/]*\.(?:txt|in) | requirements/[^/]*\.(?:txt|in)
        | Pipfile | setup\.(?:py|cfg) | environment\.ya?ml | go\.(?:mod|sum) | \.python-version
    )$""",
    re.VERBOSE,
)
REQUIREMENT_KEYS = {
    "pyproject.toml": (
        "project.dependencies",
        "project.optional-dependencies",
        "project.requires-python",
        "dependency-groups",
        "tool.poetry.dependencies",
        "tool.poetry.group",
        "tool.uv",
    ),
    "package.json": ("dependencies", "devDependencies", "optionalDependencies", "overrides", "resolutions"),
}
PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
SOURCE_FOLDER = re.compile(
    rb"""\b(?:package[-_]dir | where | from | sources | python-source | module-root)
        \s*= [\s\[{"':=]* (\w[\w/-]*) (?=["'\r\n]) (?!["']\s*[:=])""",
    re.VERBOSE,
)
LIBRARIES = "libraries"


def library_parts(revision: Revision) -> Iterator[Part]:
    """What every piece of code depends on, because any library may have moved."""
    why = "it pins the libraries that code runs on"
    for path in revision.paths:
        role = f"{LIBRARIES} {path}"
        if keys := REQUIREMENT_KEYS.get(path.rpartition("/")[2]):
            if requirements := _requirements(revision, path, keys):
                yield setting(path, requirements, role)._replace(why=why)
        elif LOCK_FILE.search(path):
            yield Part(role, path, revision.files[path], why=why)
    for path in revision.absent_submodules:
        yield Part(
            f"{LIBRARIES} {path}", path, revision.files[path], why="a submodule that is not checked out"
        )


def import_paths(revision: Revision, folder: str, modules: set[str]) -> tuple[str, ...]:
    """The config's folder and those above it, then the other places where packages are kept."""
    near = [path for above in lineage(folder) for path in (above, join(above, "src"))]
    projects = {posixpath.dirname(path) for path in revision.paths if path.endswith(PROJECT_FILES)}
    packages = {posixpath.dirname(path) for path in revision.paths if path.endswith("/__init__.py")}
    homes = {package: posixpath.dirname(package) for package in sorted(packages)}
    far = [
        home
        for package, home in homes.items()
        if home not in packages
        and (home.removesuffix("/src") in projects or posixpath.basename(package) in modules)
    ]
    paths = [*near, *far, *_declared_sources(revision)]
    return tuple(dict.fromkeys(path for path in paths if path == folder or revision.under(path)))


def _declared_sources(revision: Revision) -> Iterator[str]:
    """The folders that a project's manifest says its code is in, which an editable install imports from."""
    for path in revision.paths:
        if path.endswith(PROJECT_FILES):
            for found in SOURCE_FOLDER.finditer(revision.read(path) or b""):
                yield join(posixpath.dirname(path), found[1].decode())


def _requirements(revision: Revision, path: str, keys: tuple[str, ...]) -> Json:
    """A manifest also holds a version number and tools' settings, which change no library."""
    try:
        manifest = parse_document(read_text(revision.read(path) or b"", path), path)
    except InputError:
        return revision.files[path]
    return {key: value for key in keys if (value := _dig(manifest, key))}


def _dig(value: Json, key: str) -> Json:
    for name in key.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value
