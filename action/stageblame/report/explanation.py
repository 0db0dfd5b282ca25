"""What `explain` found. Scores are fractions from 0 to 1."""

# ruff: noqa: RUF012 (pydantic copies defaults, but ruff cannot see that `Part` is a model)

from typing import Literal

from stageblame.experiments.attribution import Evidence
from stageblame.report.model import Part, Usage


class Finding(Part):
    """What one kind of evidence says of a run."""

    evidence: Evidence
    detail: str
    stage: str | None = None
    suspects: list[str] = []
    """Where it names no stage: those that it leaves under suspicion."""


class ExplainedRun(Part):
    id: str
    score: float
    dimensions: dict[str, float] = {}
    """The judge's low scores, worst first."""
    why: str | None = None
    stage: str | None = None
    """None when the evidence does not single out a stage."""
    owner: str | None = None
    evidence: Evidence | None = None
    findings: list[Finding] = []
    """All the evidence that was tried, in order."""


class Totals(Part):
    """Counts of low-scoring runs, largest first."""

    by_stage: dict[str, int] = {}
    by_dimension: dict[str, int] = {}
    """A run counts under each dimension that it failed."""
    by_owner: dict[str, int] = {}
    by_evidence: dict[Evidence, int] = {}
    not_singled_out: int = 0


class Explanation(Part):
    version: Literal[1] = 1
    command: Literal["explain"] = "explain"
    errors: list[str] = []
    """Why some or all of the work was left undone."""
    source: str | None = None
    """The integration set's file, or the ledger."""
    below: float
    scored: int = 0
    unscored: dict[str, int] = {}
    """How many runs have no score, by cause."""
    runs: list[ExplainedRun] = []
    """Those that score low."""
    totals: Totals = Totals()
    replay_calls: int = 0
    """About how many calls replay would take to check the runs that self-grades or labels settled."""
    usage: Usage = Usage()
