"""Errors that end a run with exit code 2."""


class StageblameError(Exception):
    """Something that the user can fix. The message gives the cause, then the next step."""


class InputError(StageblameError):
    """A fault at a known place in a file that the user wrote."""

    def __init__(self, path: str, line: int | None, problem: str, fix: str) -> None:
        place = path if line is None else f"{path}:{line}"
        super().__init__(f"{place}: {problem}. {fix}.")
        self.path = path
        self.line = line
