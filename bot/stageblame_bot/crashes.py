"""A crash is a failure to measure like any other: red, and said wherever the verdict would be."""

import traceback

from stageblame.errors import StageblameError
from stageblame.redaction import redact


def explained(error: Exception) -> StageblameError:
    if isinstance(error, StageblameError):
        return error
    print(redact("".join(traceback.format_exception(error))))
    return StageblameError(
        f"stageblame itself failed, with {type(error).__name__}: {error}. The traceback is in the job's log."
    )
