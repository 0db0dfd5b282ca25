"""Virtual environments for the user's Python stages, apart from ours and made only when needed."""

import os
import posixpath
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

from stageblame.changes.repository import Revision
from stageblame.errors import StageblameError
from stageblame.redaction import redact
from stageblame.running.outcomes import Failure
from stageblame.running.workers.crew import CannotLoad
from stageblame.running.workers.environment import default_interpreter
from stageblame_bot.requirements import Recipe, find_recipe

_NETWORK_TROUBLE = re.compile(
    r"retr(ying|ies)|timed? ?out|connection|to connect|name resolution|resolve host|too many|server error",
    re.IGNORECASE,
)


class CannotInstall(StageblameError):
    def __init__(self, revision: Revision, output: str) -> None:
        super().__init__(
            f"Could not install the dependencies of {_named(revision)}. Fix them, or set the `install` "
            f"input. The output, which is in the log, ends: {output.strip()[-200:]}"
        )
        self.output = output


class Installer:
    """`setting` is the `install` input: `auto`, `none`, or a shell command."""

    def __init__(self, setting: str, config: Path) -> None:
        self._setting = setting
        self._config = config
        self._ready: dict[str, Path] = {}
        self._one_at_a_time = threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        self._cancelled = False

    def __enter__(self) -> Self:
        self._scratch = tempfile.TemporaryDirectory(prefix="stageblame-install-", ignore_cleanup_errors=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def interpreter(self, revision: Revision, base: str | None) -> str:
        """A base that no longer installs is a stage that cannot load, so that its repair can merge."""
        if base is None or revision.commit != base:
            return self._interpreter(revision)
        with suppress(CannotInstall):  # head would pass unmeasured, so one failure is not proof enough
            return self._interpreter(revision)
        try:
            return self._interpreter(revision)
        except CannotInstall as error:
            if _NETWORK_TROUBLE.search(error.output):
                raise
            raise CannotLoad(Failure("load", str(error))) from error

    def _interpreter(self, revision: Revision) -> str:
        if self._setting == "none":
            return _jobs_python(revision)
        folder = posixpath.dirname(revision.repository.path_of(self._config))
        if self._setting == "auto":
            recipe = find_recipe(revision, folder)
        else:
            recipe = Recipe(self._setting, folder, key=revision.id)  # it could read any file
        if not recipe:
            return default_interpreter(revision)
        with self._one_at_a_time:
            venv = (
                self._ready.get(revision.id) or self._ready.get(recipe.key) or self._install(recipe, revision)
            )
        return str(venv / "bin" / "python")

    def cancel(self) -> None:
        """An install runs in a thread, which an interrupt would otherwise wait for."""
        self._cancelled = True
        if self._process and self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def _install(self, recipe: Recipe, revision: Revision) -> Path:
        print(f"Installing the dependencies of {_named(revision)}: {recipe.command}", flush=True)
        venv = Path(tempfile.mkdtemp(dir=self._scratch.name))
        self._run([_jobs_python(revision), "-I", "-m", "venv", str(venv)], revision, recipe, venv)
        self._run(["bash", "-e", "-o", "pipefail", "-c", recipe.command], revision, recipe, venv)
        # Sharing a package that came from the repository would run one side's code on both.
        self._ready[revision.id if _has_local_package(venv) else recipe.key] = venv
        return venv

    def _run(self, command: list[str], revision: Revision, recipe: Recipe, venv: Path) -> None:
        if self._cancelled:
            raise StageblameError("The job was cancelled.")
        environment = os.environ | {
            "PATH": f"{venv / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
            "VIRTUAL_ENV": str(venv),
            "UV_PROJECT_ENVIRONMENT": str(venv),
            "UV_COMPILE_BYTECODE": "1",  # workers write none
        }
        with subprocess.Popen(
            command,
            cwd=revision.folder() / recipe.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            start_new_session=True,
        ) as self._process:
            output = redact(self._process.communicate()[0])
        print(output, end="", flush=True)
        if self._process.returncode:
            raise CannotInstall(revision, output)


def _jobs_python(revision: Revision) -> str:
    """The job chose its Python by putting it on PATH. Ours is only there to run us."""
    usual = default_interpreter(revision)
    return usual if usual != sys.executable else shutil.which("python3") or usual


def _has_local_package(venv: Path) -> bool:
    origins = venv.glob("lib/*/site-packages/*.dist-info/direct_url.json")
    linked = venv.glob("lib/*/site-packages/*.egg-link")
    return any(b"file:" in origin.read_bytes() for origin in origins) or any(linked)


def _named(revision: Revision) -> str:
    return revision.commit[:7] if revision.commit else "the pull request with an edit undone"
