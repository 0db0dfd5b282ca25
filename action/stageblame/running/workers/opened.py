"""Which files belong to a function, of those that its workers opened."""

import ast

from stageblame.changes.stage import Code


class Opened:
    def __init__(self, code: Code) -> None:
        self.files: set[str] = set()
        self._code = code

    def note(self, path: str, module: str | None, line: int) -> None:
        """`module` and `line` say which statement opened it, if that was at import."""
        if path not in self._code.followed and (module is None or self._concerns_us(module, line)):
            self.files.add(path)

    def _concerns_us(self, module: str, line: int) -> bool:
        """A shared module may read every stage's prompt, each into a name that only one stage uses."""
        name = _name_assigned(self._code.revision.read(module) or b"", line)
        reached = {part.inner for part in self._code.dependencies if part.label == module}
        return name is None or f":{name}" in reached or "" in reached or module not in self._code.followed


def _name_assigned(source: bytes, line: int) -> str | None:
    try:
        statements = ast.parse(source).body
    except SyntaxError:  # the user's Python may be newer than ours
        return None
    match [each for each in statements if each.lineno <= line <= (each.end_lineno or line)]:
        case [ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name))]:
            return name
    return None
