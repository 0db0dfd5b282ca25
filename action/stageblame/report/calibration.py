"""What `judge calibrate` found."""

from typing import Literal

from stageblame.report.model import Agreement, Comparison, JudgeReport, Part, Usage


class CalibratedJudge(JudgeReport):
    dimensions: dict[str, Agreement]
    """On the same recent texts as `agreement`."""
    months: dict[str, Agreement]
    """Oldest first."""


class Calibration(Part):
    version: Literal[1] = 1
    judge: CalibratedJudge
    candidate: CalibratedJudge | None = None
    change: Comparison | None = None
    """In agreement, from the judge to the candidate, paired by text."""
    waiting: int = 0
    """Texts that have no grades yet."""
    left_out: int = 0
    """Graded texts on another rubric, from a less credible grader, or too old for the trend."""
    usage: Usage = Usage()
