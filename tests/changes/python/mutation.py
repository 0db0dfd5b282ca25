"""Edit small programs, run them, and compare what really changed with what was detected.

`python -m tests.changes.python.mutation` tries every edit and prints the totals.
"""

import ast
import copy
import json
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.changes.python.programs import marked, reimported

HERE = Path(__file__).parent


@dataclass
class Program:
    name: str
    targets: list
    files: dict


@dataclass
class Trial:
    edit: str
    target: str
    marked: bool
    changed: bool
    fails_to_load: bool
    """Whether the check's own import of the stage would fail."""

    @property
    def missed(self):
        return self.changed and not (self.marked or self.fails_to_load)


def programs():
    for section in re.split(r"^== ", (HERE / "idioms.txt").read_text(), flags=re.MULTILINE)[1:]:
        heading, *files = re.split(r"^-- ", section, flags=re.MULTILINE)
        name, _, targets = heading.partition(": ")
        yield Program(name, targets.split(), dict(file.split("\n", 1) for file in files))


def edits(files):
    """Each as a description and the files that it replaces; None deletes one."""
    for path, text in files.items():
        yield f"delete {path}", {path: None}
        if path.endswith(".py"):
            for what, source in _code_edits(ast.parse(text)):
                yield f"{path}: {what}", {path: source}
            yield f"{path}: break the syntax", {path: text + "def (\n"}
            yield f"{path}: import what is not there", {path: text + "import not_installed\n"}
        else:
            yield f"edit {path}", {path: text + "more"}
            yield f"add a file beside {path}", {path.replace(".", "-new."): "new"}
    yield "hide a library with a module", {"kit.py": ""}


def _code_edits(tree):
    for index, node in enumerate(ast.walk(tree)):
        for what, apply in _node_edits(node):
            mutant = copy.deepcopy(tree)
            apply(list(ast.walk(mutant))[index])
            yield what, ast.unparse(mutant)


def _node_edits(node):
    match node:
        case ast.Constant(str() | int() as value):
            other = value + ("z" if isinstance(value, str) else 1)
            yield f"line {node.lineno}: {value!r} to {other!r}", lambda it: setattr(it, "value", other)
        case ast.FunctionDef(name) | ast.ClassDef(name):
            yield f"rename {name}", lambda it: setattr(it, "name", name + "_z")
            if node.decorator_list:
                yield f"undecorate {name}", lambda it: it.decorator_list.pop()
        case ast.Name(name, ast.Store()):
            yield f"line {node.lineno}: rename {name}", lambda it: setattr(it, "id", name + "_z")
    body = getattr(node, "body", None)
    for at, statement in enumerate(body if isinstance(body, list) else []):
        line = statement.lineno
        yield f"delete line {line}", lambda it, at=at: it.body.__setitem__(at, ast.Pass())
        yield f"repeat line {line} last", lambda it, at=at: it.body.append(it.body[at])
        if at:
            yield f"move line {line} up", lambda it, at=at: it.body.insert(at - 1, it.body.pop(at))


@contextmanager
def interpreter():
    command = [sys.executable, "-B", "-I", HERE / "run_programs.py"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def run(files, targets):
            with tempfile.TemporaryDirectory() as folder:
                for path, text in files.items():
                    Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
                    Path(folder, path).write_text(text)
                print(json.dumps([folder, targets]), file=process.stdin, flush=True)
                return json.loads(process.stdout.readline())

        yield run


def trials(program, chosen_edits, run):
    before = run(program.files, program.targets)
    assert not {"crashes", "does not import"} & set(before), (program.name, before)
    for edit, replaced in chosen_edits:
        head = {path: text for path, text in (program.files | replaced).items() if text is not None}
        touched = marked(program.files, head, program.targets)
        loaded = reimported(program.files, head, program.targets)
        after = run(head, program.targets)
        yield from [
            Trial(
                f"{program.name}: {edit}",
                target,
                target in touched,
                old != new,
                target in loaded and new == "does not import",
            )
            for target, old, new in zip(program.targets, before, after, strict=True)
        ]


def main():
    with interpreter() as run:
        chosen = [(program, list(edits(program.files))) for program in programs()]
        found = []
        for program, its_edits in chosen:
            outcomes = list(trials(program, its_edits, run))
            assert any(trial.changed for trial in outcomes), f"no edit changed an output of {program.name}"
            found += outcomes
    changed = [each for each in found if each.changed]
    unchanged = [each for each in found if not each.changed]
    missed = [each for each in changed if each.missed]
    for trial in missed:
        print(trial)
    print(f"{sum(len(its_edits) for _, its_edits in chosen)} edits to {len(chosen)} programs")
    print(f"{len(changed)} outputs changed")
    print(f"  marked: {sum(each.marked for each in changed)}")
    print(f"  caught by importing the stage: {sum(not (each.marked or each.missed) for each in changed)}")
    print(f"  missed: {len(missed)}")
    print(f"{len(unchanged)} outputs did not change")
    print(f"  marked without need: {sum(each.marked for each in unchanged)}")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
