"""The interpreter and the environment variables that users' code gets."""

import os
import re
import sys
from pathlib import Path

from stageblame.changes.repository import Revision
from stageblame.changes.stage import Code

# Actions passes its inputs, the token among them, as INPUT_*.
WITHHELD = re.compile(r"(GITHUB|GH)(_ENTERPRISE)?_TOKEN|INPUT_.*|ACTIONS_.*TOKEN.*")


def default_interpreter(revision: Revision) -> str:
    """The active virtual environment's, else that of `.venv` in the checkout, else our own."""
    environments = filter(None, (os.environ.get("VIRTUAL_ENV"), str(revision.checkout / ".venv")))
    pythons = (Path(environment, "bin", "python").absolute() for environment in environments)
    return next((str(python) for python in pythons if python.exists()), sys.executable)


def variables(code: Code, interpreter: str) -> dict[str, str]:
    return {
        **{name: value for name, value in os.environ.items() if not WITHHELD.fullmatch(name)},
        "PWD": str(working_folder(code)),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONHASHSEED": "0",  # or the order of a set would differ between base and head
        "PYTHONIOENCODING": "utf-8",
        "PATH": os.pathsep.join(_search_path(interpreter, code.revision.checkout)),
        **code.env,
    }


def _search_path(interpreter: str, checkout: Path) -> list[str]:
    """`python` in a command means the project's interpreter, and ours only if there is no other."""
    scripts = Path(interpreter).parent
    if interpreter == sys.executable and not scripts.is_relative_to(checkout):
        return [*os.get_exec_path(), str(scripts)]
    return [str(scripts), *os.get_exec_path()]


def root(code: Code) -> Path:
    return code.revision.folder().resolve()


def working_folder(code: Code) -> Path:
    return root(code) / code.folder


def import_paths(code: Code) -> list[str]:
    return [str(root(code) / folder) for folder in code.import_paths]
