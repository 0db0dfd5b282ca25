"""What stageblame.toml may hold."""

from typing import Annotated, Literal, TypeAlias

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

from stageblame.values import Json

PROVIDERS = ("openai", "anthropic")


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Model(Table):
    name: str
    """`openai:NAME` for any OpenAI-compatible server, or `anthropic:NAME`."""
    base_url: str | None = None
    """Where the server is, if not at the provider's usual address."""
    api_key_env: str | None = None
    """The environment variable that holds the key, if not the provider's usual one."""
    headers_env: dict[str, str] = {}
    """Extra request headers, each read from the environment variable named here."""
    params: dict[str, Json] = {}
    """Sent with every request, as given."""
    structured_output: bool = False
    """Send the stage's contract to the provider as the schema of the reply."""


class Metric(Table):
    type: str
    """`exact`, `accuracy`, `f1`, `recall`, `rubric`, or your own `module:function`."""
    field: str | None = None
    """The part of the output to score."""
    floor: float | None = Field(None, ge=0, le=1)
    """For `accuracy`: the score that each category must keep."""


class Invariant(Table):
    type: str
    """`verbatim`, `count`, `length`, or your own `module:function`."""
    field: str | None = None
    """JMESPath into the output."""
    source: str | None = None
    """JMESPath into the input."""


def _shorthand(table: type[Table], key: str) -> BeforeValidator:
    """Let a string stand for the table that has only this key."""
    return BeforeValidator(
        lambda value: {key: value} if isinstance(value, str) else value, json_schema_input_type=table | str
    )


ModelSetting: TypeAlias = Annotated[Model, _shorthand(Model, "name")]
MetricSetting: TypeAlias = Annotated[Metric, _shorthand(Metric, "type")]
InvariantSetting: TypeAlias = Annotated[Invariant, _shorthand(Invariant, "type")]


class Stage(Table):
    name: str
    """How reports, `input` and `expect` refer to the stage."""
    prompt: str | None = None
    """The file that is sent as the user message, or `file#key` for one prompt among several."""
    system: str | None = None
    """The file that is sent as the system message."""
    format: Literal["jinja", "python", "text"] = "jinja"
    """How a prompt marks its variables: `{{ name }}`, `{name}`, or not at all."""
    python: str | None = None
    """The `module:function` to call."""
    command: list[str] | None = None
    """A program and its arguments. It reads JSON and writes JSON."""
    persistent: bool = False
    """Keep the command running, with one JSON value a line in each direction."""
    model: ModelSetting | None = None
    """Replaces the default model for this stage."""
    contract: str | None = None
    """What the output must look like: a JSON Schema file, or `module:PydanticModel`."""
    parse: str = "strict"
    """`strict`, `fenced`, or your own `module:function`."""
    self_grade: bool | str | None = None
    """Return scores on the rubric beside the output, or take them from a `module:function`."""
    input: str | dict[str, str] | None = None
    """Its input in the chain, as JMESPath over `input` and the earlier stages."""
    when: str | None = None
    """JMESPath. The stage is skipped for a case when this is false."""
    watch: list[str] = []
    """Files that the stage depends on, beyond those that are found automatically."""
    env: dict[str, str] = {}
    """Environment variables for its code."""
    timeout: float = Field(120, gt=0)
    """Seconds that one case may take."""
    always_run: bool = False
    """Count the stage as changed in every check, because git cannot see its prompt."""
    fixtures: str | None = None
    """The file of its frozen cases."""
    metric: MetricSetting | None = None
    """How an output is scored against a case's `expect`."""
    invariants: list[InvariantSetting] = []
    """Checks that need no labels."""
    strict: bool = False
    """Block when any one case reliably breaks."""
    owner: str | None = None
    """Who is named in the comment when the stage is blamed."""
    span: str | None = None
    """What its spans are called in a trace export, if not by the stage's name."""

    @property
    def kind(self) -> Literal["prompt", "python", "command"]:
        return "prompt" if self.prompt else "python" if self.python else "command"

    @property
    def is_plain_text(self) -> bool:
        """Whether its output is a model's reply that nothing parses."""
        return self.kind == "prompt" and self.contract is None and self.parse == "strict"


class Integration(Table):
    fixtures: str
    """The file of cases for the whole chain."""
    python: str | None = None
    """Your own `module:function` that runs the chain."""
    output: str | None = None
    """JMESPath over the stages' outputs: the chain's result, scored against `expect.output`."""
    metric: MetricSetting | None = None
    """How `output` is scored."""
    timeout: float = Field(600, gt=0)
    """Seconds that your own function may take for one case."""


class Judge(Table):
    model: ModelSetting
    """Grades against the rubric. Pin it to one version."""
    grades: str = "judge-grades.jsonl"
    """The file of graded texts that the judge is calibrated against."""
    min_agreement: float = Field(0.7, ge=0, le=1)
    """The judge is failing when it matches a smaller share of those grades."""


class Gate(Table):
    alpha: float = Field(0.02, gt=0, lt=0.5)
    """At most this share of harmless pull requests is blocked."""
    max_calls: int | None = Field(None, ge=0, validation_alias=AliasChoices("max_calls", "max-calls"))
    """The most calls that one run may make."""


class Config(Table):
    self_grade: bool = False
    """The default for every stage."""
    model: ModelSetting | None = None
    """The default for prompt stages."""
    stages: list[Stage] = Field(min_length=1)
    integration: Integration | None = None
    judge: Judge | None = None
    rubric: dict[str, str] = {}
    """Each dimension that outputs are graded on, and what a good one is like."""
    gate: Gate = Gate()
