"""Time `plan` on 5,000 Python files, as the stages come to import more of them.

Run from the repository's root: python -m tests.benchmarks.plan_large
"""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.project import Project

FILES = 5000
STAGES = ("extract", "normalise", "classify", "draft")
FUNCTION = '''
def step{n}(record, limit={n}):
    """Keep the fields that fit."""
    kept = {{key: value for key, value in record.items() if len(str(value)) < limit}}
    if not kept:
        raise ValueError(f"nothing fits in {{limit}}")
    return json.dumps(kept, sort_keys=True)
'''
MODULE = "import json\n" + "".join(FUNCTION.format(n=n) for n in range(15))


def name_of(number):
    return f"app.part{number // 50}.module{number}"


def stage_files(imported):
    """Each stage calls one function in each imported module."""
    imports = "".join(f"import {name_of(n)}\n" for n in range(imported))
    steps = ", ".join(f"{name_of(n)}.step0" for n in range(imported))
    functions = "".join(f"def {name}(x):\n    return prompts.{name.upper()}, STEPS\n" for name in STAGES)
    return {
        "stages.py": f"import prompts\n{imports}STEPS = [{steps}]\n{functions}",
        "prompts.py": "".join(f'{name.upper()} = "Please {name}."\n' for name in STAGES),
        "stageblame.toml": "".join(f'[[stages]]\nname = "{n}"\npython = "stages:{n}"\n' for n in STAGES),
    }


def seconds_to_plan(project):
    command = [sys.executable, "-m", "stageblame", "plan", "--cache", project.root.parent / "cache"]
    began = time.perf_counter()
    subprocess.run(command, cwd=project.root, check=True, capture_output=True)
    return time.perf_counter() - began


def main():
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(Path(scratch) / "repo")
        project.write({name_of(n).replace(".", "/") + ".py": f"{MODULE}N = {n}\n" for n in range(FILES)})
        time.sleep(1)  # git hashes again any file that is as new as its index
        for imported in (10, 50, 200):
            project.commit(stage_files(imported))
            project.edit("prompts.py", "Please classify", "Kindly classify")
            with contextlib.chdir(project.root):
                stages = project.plan("--cache", Path(scratch) / "cache").report["stages"]
            assert [each["name"] for each in stages if each["changed"]] == ["classify"]
            seconds = statistics.median(seconds_to_plan(project) for _ in range(5))
            print(f"{imported} of {FILES} modules imported: {seconds:.2f} s")


if __name__ == "__main__":
    main()
