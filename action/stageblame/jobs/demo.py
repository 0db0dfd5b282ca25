"""Make a scratch repository from an example, and check a pull request to it or explain its runs."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from stageblame.errors import StageblameError
from stageblame.jobs.check import check
from stageblame.jobs.explain import explain
from stageblame.jobs.options import Options
from stageblame.report.explanation import Explanation
from stageblame.report.model import Report
from stageblame.standin.server import HOST, MODEL, serving

STAND_IN = f"openai:{MODEL}"
CACHE = Path(".git", "stageblame-cache")
"""Inside the scratch repository, so that it is kept or removed with it."""
PULL_REQUESTS = "pull-requests"
PLANTED = "planted.json"

_THIS_MONTH = time.strftime("%Y-%m-01T00:00:00Z", time.gmtime())
# The user's own git settings play no part, and the commits have the same ids on every machine.
# They are dated this month, or the example's fixtures would count as stale.
GIT_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"} | {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in {"NAME": "stageblame demo", "EMAIL": "", "DATE": _THIS_MONTH}.items()
}


@dataclass(frozen=True)
class PullRequest:
    title: str
    branch: str
    base: str
    head: str


def check_pull_request(root: Path, pull_request: PullRequest) -> Report:
    config, cache = root / "stageblame.toml", root / CACHE
    return check(Options(config=config, base=pull_request.base, head=pull_request.head, cache=cache))


def explain_briefs(root: Path) -> Explanation:
    return explain(Options(config=root / "stageblame.toml", cache=root / CACHE))


def count_planted(explanation: Explanation) -> int:
    """The runs put down to the stage that their fault was planted in. Only this reads the answers."""
    planted = json.loads((examples_folder() / "marketing" / PLANTED).read_text("utf-8"))
    return sum(run.stage == planted[run.id]["stage"] for run in explanation.runs if run.stage)


def build_repository(root: Path, name: str = "support", model: str = STAND_IN) -> PullRequest:
    """Commit the support example to `main`, and its pull request `name` to a branch, which is checked out."""
    base = commit_example(root, "support", model)
    patch = examples_folder() / "support" / PULL_REQUESTS / f"{name}.patch"
    title = patch.read_text("utf-8").splitlines()[0]
    _git(root, "switch", "--create", name)
    _git(root, "apply", str(patch))
    return PullRequest(title, name, base, _commit(root, title))


def commit_example(root: Path, example: str, model: str = STAND_IN) -> str:
    """Start a repository with an example on `main`, and return the commit."""
    left_out = shutil.ignore_patterns(PULL_REQUESTS, PLANTED, "__pycache__")
    shutil.copytree(
        examples_folder() / example, root, ignore=left_out, copy_function=shutil.copyfile, dirs_exist_ok=True
    )
    config = root / "stageblame.toml"
    config.write_text(config.read_text("utf-8").replace(json.dumps(STAND_IN), json.dumps(model)), "utf-8")
    _git(root, "init", "--initial-branch=main")
    return _commit(root, f"Add the {example} pipeline")


def examples_folder() -> Path:
    """The wheel carries the examples inside the package; a checkout has them at its top."""
    package = Path(__file__).parents[1]
    return package / "examples" if (package / "examples").is_dir() else package.parents[1] / "fixtures"


@contextmanager
def workspace(keep: Path | None) -> Iterator[Path]:
    """An empty folder: the one to keep, or else one that is removed afterwards."""
    if keep is None:
        with tempfile.TemporaryDirectory(prefix="stageblame-demo-") as scratch:
            yield Path(scratch)
        return
    try:
        keep.mkdir(parents=True, exist_ok=True)
        if any(keep.iterdir()):
            raise StageblameError(f"{keep} is not empty. Give --keep a new or empty folder.")
    except OSError as error:
        raise StageblameError(f"Cannot use {keep}: {error.strerror}. Give --keep another folder.") from error
    yield keep.resolve()


@contextmanager
def stand_in() -> Iterator[None]:
    """Send OpenAI calls to the stand-in: with a dummy in place of the user's key, and past any proxy."""
    with (
        serving() as url,
        _environment({"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "unused", "no_proxy": HOST}),
    ):
        yield


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)


def _commit(root: Path, message: str) -> str:
    _git(root, "add", "--all", "--force")
    _git(root, "commit", "--message", message)
    return _git(root, "rev-parse", "HEAD")


def _git(root: Path, *args: str) -> str:
    # Inside a git hook, GIT_DIR and its kin point at the user's own repository.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | GIT_SETTINGS
    try:
        done = subprocess.run(["git", *args], cwd=root, env=env, capture_output=True, text=True, check=True)
    except FileNotFoundError as error:
        raise StageblameError("The demo needs git. Install it, and put it on PATH.") from error
    except subprocess.CalledProcessError as error:
        raise StageblameError(f"git {args[0]} failed in {root}: {error.stderr.strip()}") from error
    return done.stdout.strip()
