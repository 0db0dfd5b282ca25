"""The one model from which every view is drawn. Scores are fractions from 0 to 1."""

from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict

from stageblame.values import Json

Verdict: TypeAlias = Literal["pass", "inconclusive", "regression", "error"]
Movement: TypeAlias = Literal["worse", "better", "unclear"]
Where: TypeAlias = Literal["frozen", "in_chain", "end_to_end"]
RotKind: TypeAlias = Literal["gained", "lost", "presence", "type", "nulls", "mix", "labels", "stale"]
Interval: TypeAlias = tuple[float, float]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Comparison(Part):
    """One score on both sides. When head is scored alone, `interval` is that of `head` itself."""

    n: int
    base: float | None = None
    head: float | None = None
    delta: float | None = None
    interval: Interval | None = None
    p: float | None = None
    """One-sided, for a drop, before the correction over the whole run."""
    movement: Movement = "unclear"


class Sides(Part):
    base: float | None = None
    head: float | None = None


class Category(Sides):
    name: str
    n: int
    floor: float | None = None


class Confusion(Part):
    expected: str
    got: str
    base: int
    head: int


class Scores(Part):
    conformance: Comparison
    correctness: Comparison | None = None
    invariants: Comparison | None = None
    parts: dict[str, Sides] = {}
    """Precision and recall, or the rubric's dimensions."""
    categories: list[Category] = []
    confusions: list[Confusion] = []
    judged: bool = False


class Share(Part):
    delta: float
    interval: Interval
    p: float
    movement: Movement = "unclear"


class Hunk(Part):
    """An edit inside a blamed prompt, by its lines at head. A deletion takes in a neighbouring line."""

    path: str
    start: int
    end: int
    delta: float
    where: Where = "end_to_end"
    """The score that `delta` is in: the one that shows the stage's fault most directly."""
    guilty: bool
    restore: str
    """The text that, in place of these lines, undoes the edit."""


class StageReport(Part):
    name: str
    kind: Literal["prompt", "python", "command"]
    changed: bool = False
    changed_by: list[str] = []
    status: Literal["kept", "added", "removed"] = "kept"
    version: str | None = None
    """A hash of all that the stage depends on at head."""
    source: str | None = None
    """The stage's prompt or code, from the repository's root."""
    owner: str | None = None
    frozen: Scores | None = None
    in_chain: Scores | None = None
    share: Share | None = None
    hunks: list[Hunk] = []
    migration: Scores | None = None
    """Base on its fixtures against head on the rewritten ones."""


class Culprit(Part):
    kind: Literal["stage", "pair", "shared edit", "wiring"]
    stages: list[str]
    paths: list[str]


class Block(Part):
    """One reason for a regression verdict."""

    rule: Literal["drop", "floor", "critical", "strict", "crash"]
    where: Where
    stage: str | None
    score: Literal["conformance", "correctness", "invariants", "runs"]
    category: str | None = None
    cases: list[str] = []
    """The cases that reliably break."""


class Advice(Part):
    revert: list[str]
    keep: list[str]
    score: float
    """The end-to-end score, measured with just those stages reverted."""


class Diagnosis(Part):
    """A finding about one stage, over `count` cases.

    structure     outputs stopped conforming; `detail` is the commonest error
    content       well formed but wrong; `expected` became `got`, or else `detail` is the commonest reason
    skipped       it no longer runs on cases that expect something of it
    handoff       `field` changed as `detail` says, and the stage `suffers` pays for it
    compensation  `field` is wrong in the chain, on cases that still end right
    """

    kind: Literal["structure", "content", "skipped", "handoff", "compensation"]
    stage: str
    count: int
    detail: str | None = None
    field: str | None = None
    expected: str | None = None
    got: str | None = None
    suffers: str | None = None


class Dilution(Part):
    product: float
    """The product of the stages' frozen scores: a rough floor."""
    measured: float
    weakest: str | None = None
    gain: float | None = None
    """What the end-to-end score would gain if the weakest stage were repaired."""


class Rot(Part):
    """One way in which a frozen set differs from what its stage receives. `frozen` and `live` are shares.

    gained, lost, presence  of the inputs that have the key `field`
    type, nulls, mix        of those in which `field` has the type `value`, is null, or is `value`
    labels                  of those whose category is `value`
    stale                   the set has not changed for `days`
    """

    stage: str | None
    kind: RotKind
    field: str = ""
    value: str | None = None
    frozen: float | None = None
    live: float | None = None
    days: int | None = None
    new: bool = False
    """Whether this change makes it so."""


class StepReport(Part):
    stage: str
    output: Json = None
    conforms: bool | None = None
    """None when the stage was skipped or never reached."""
    score: float | None = None
    why: str | None = None


class CaseReport(Part):
    """A case that broke, was fixed, or fails on both sides."""

    id: str
    stage: str | None
    """Whose frozen set the case is in; None for the integration set."""
    change: Literal["broke", "fixed", "failing"]
    critical: bool = False
    input: Json = None
    expect: Json = None
    base: list[StepReport] = []
    head: list[StepReport] = []


class Note(Part):
    """Something to know about the measurement. `stage` names a frozen set; None is the integration set.

    yardstick         `items` changed in this PR, and the base's were used
    frozen_only       the integration set was skipped
    untracked_config  git does not track the config, so it was used on both sides
    first_config      the PR adds the config, so head was scored alone
    base_cannot_run   head was scored alone; `items` has the cause
    not_measured      the stages in `items` changed, but no set covers them
    only_conformance  the stages in `items` changed, and nothing scores the content of their outputs
    ignores_input     the prompts of the stages in `items` have no variable, so they never see a case
    strict_set        the set has `count` cases, too few for significance, so each one is strict
    few_labels        the set scores the stages in `items` on only `count` cases, so each of those is strict
    unscored          `count` cases were left out on both sides; `items` has the causes
    unreviewed        `count` cases have only a proposed label, and do not count towards correctness
    already_failing   the critical cases or floored categories in `items` fail at base too
    withdrawn         a drop did not repeat on fresh draws, which are the ones shown
    drift             the provider's answers had moved since they were cached, so they were drawn again
    undecided         the cap on calls or an outage left the work in `items` undone
    cache_trouble     the cache could not be read or written in full; `items` has the causes
    not_separated     the edits could not be swapped one by one; `items` has the cause
    """

    kind: Literal[
        "yardstick",
        "frozen_only",
        "untracked_config",
        "first_config",
        "base_cannot_run",
        "not_measured",
        "only_conformance",
        "ignores_input",
        "strict_set",
        "few_labels",
        "unscored",
        "unreviewed",
        "already_failing",
        "withdrawn",
        "drift",
        "undecided",
        "cache_trouble",
        "not_separated",
    ]
    stage: str | None = None
    items: list[str] = []
    count: int | None = None


class Agreement(Part):
    """The share of the reference grades that the judge matches exactly."""

    texts: int
    rate: float
    interval: Interval
    kappa: float | None = None
    lean: float = 0
    """By how many grades the judge is more generous, on average."""


class JudgeReport(Part):
    model: str
    prompt: str
    """A hash of the judge's prompt and the rubric."""
    status: Literal["calibrated", "uncalibrated", "overdue", "failing", "unchecked"]
    agreement: Agreement | None = None
    min_agreement: float
    grades: str
    """The file of reference grades."""
    graded_by: Literal["person", "model", "synthetic"] | None = None
    month: str | None = None
    """Of the newest reference grades."""
    problem: str | None = None
    """Why the judge is `unchecked`."""
    drifted: bool = False
    """Whether it now grades the base's outputs differently than when they were cached."""
    overruled: bool = False
    """Whether a drop in its scores was kept from blocking, because it is failing or unchecked."""


class Usage(Part):
    model_calls: int = 0
    code_calls: int = 0
    cache_hits: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """An estimate in US dollars; None when a model's price is unknown."""
    self_grading_tokens: dict[str, int] = {}
    """By stage, an estimate of the tokens that self-grading adds to the answers used, cached or not."""


class Report(Part):
    version: Literal[1] = 1
    command: Literal["check", "run"] = "check"
    verdict: Verdict
    errors: list[str] = []
    """Why the verdict is `error`."""
    blamed: list[str] = []
    culprits: list[Culprit] = []
    blocks: list[Block] = []
    advice: Advice | None = None
    stages: list[StageReport] = []
    wiring_changed_by: list[str] = []
    wiring_share: Share | None = None
    end_to_end: Comparison | None = None
    end_to_end_conformance: Comparison | None = None
    """The share of cases in which every stage that ran met its contract."""
    end_to_end_judged: bool = False
    cases_to_settle: int | None = None
    """For an inconclusive verdict: about how many cases would rule out a drop of 5 points."""
    diagnoses: list[Diagnosis] = []
    dilution: Dilution | None = None
    rot: list[Rot] = []
    cases: list[CaseReport] = []
    notes: list[Note] = []
    judge: JudgeReport | None = None
    config: str = "stageblame.toml"
    base: str | None = None
    """The commit, or None when there is no base."""
    head: str | None = None
    """The commit, or None for a working tree with changes."""
    alpha: float | None = None
    usage: Usage = Usage()


class PlannedStage(Part):
    name: str
    changed: bool
    changed_by: list[str]
    status: Literal["kept", "added", "removed"] = "kept"
    version: str | None = None
    reasons: list[str] = []
    """`changed_by` in words, with why a dependency was widened."""
    frozen_cases: int = 0


class Plan(Part):
    version: Literal[1] = 1
    stages: list[PlannedStage]
    wiring_changed_by: list[str] = []
    edits: dict[str, str] = {}
    """The version at head of each touched stage, and of the wiring if it changed."""
    integration_cases: int = 0
    model_calls: int = 0
    """At most, for the first look with an empty cache."""
    code_calls: int = 0
    notes: list[Note] = []
    base: str | None = None
    head: str | None = None
