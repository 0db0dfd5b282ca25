"""The action's inputs and the job's surroundings, read once from the environment."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, Json, JsonValue, ValidationError, field_validator

from stageblame.errors import StageblameError
from stageblame.jobs.options import Options, parse_shard
from stageblame.values import as_text

FailOn: TypeAlias = Literal["regression", "inconclusive", "never"]

DEFAULT_CONFIG = Path("stageblame.toml")


class Inputs(BaseModel):
    model_config = ConfigDict(frozen=True)

    github_token: str = Field("", repr=False)
    config: Path = DEFAULT_CONFIG
    install: str = "auto"
    cache: Path | None = None
    concurrency: int = Field(64, ge=1)
    max_calls: int | None = Field(None, ge=0)
    frozen_only: bool = False
    fail_on: FailOn = "regression"
    comment: bool = True
    comment_author: str | None = None
    name: str | None = None
    matrix: Json[dict[str, JsonValue] | None] = None
    shard: tuple[int, int] | None = None
    upkeep: bool = False
    ledger: Path | None = None

    @field_validator("shard", mode="before")
    @classmethod
    def _part_of_whole(cls, text: str) -> tuple[int, int]:
        return parse_shard(text)

    @property
    def label(self) -> str:
        """What tells this job's comment and status from another's. Empty for the usual single job."""
        config = self.config.as_posix() if self.config != DEFAULT_CONFIG else None
        matrix = self.matrix if self.matrix and not self.shard else {}  # a shard has no comment of its own
        return self.name or ", ".join(filter(None, [config, *map(as_text, matrix.values())]))


class Job(BaseModel):
    """Each field is the runner's variable of that name, after `GITHUB_`."""

    model_config = ConfigDict(frozen=True)

    event_name: str
    event_path: Path
    repository: str
    workspace: Path = Field(default_factory=Path.cwd)
    sha: str | None = None
    ref: str = ""
    run_id: int = 0
    run_attempt: int = 1
    api_url: str = "https://api.github.com"
    server_url: str = "https://github.com"
    output: Path | None = None
    step_summary: Path | None = None
    temp: Path | None = Field(None, alias="runner_temp")

    @property
    def run_url(self) -> str:
        return f"{self.server_url}/{self.repository}/actions/runs/{self.run_id}"

    @property
    def in_container(self) -> bool:
        return self.workspace == Path("/github/workspace")


def read_inputs(environment: Mapping[str, str]) -> Inputs:
    try:
        return Inputs.model_validate(_variables(environment, "INPUT_"))
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0]).replace("_", "-")
        advice = problem["msg"].removeprefix("Value error, ")
        raise StageblameError(f"The input `{name}` cannot be {problem['input']!r}: {advice}.") from None


def read_job(environment: Mapping[str, str]) -> Job:
    variables = _variables(environment, "GITHUB_") | {"runner_temp": environment.get("RUNNER_TEMP") or None}
    try:
        return Job.model_validate(variables)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0]).upper()
        raise StageblameError(
            f"GITHUB_{name} is missing or malformed. stageblame-bot runs in a GitHub Actions job; "
            "elsewhere, use `stageblame check`."
        ) from None


def cache_folder(inputs: Inputs, job: Job) -> Path | None:
    """By default outside the checkout, where a pull request cannot commit answers of its own."""
    return inputs.cache or (job.temp / "stageblame-cache" if job.temp else None)


def job_options(inputs: Inputs, job: Job) -> Options:
    return Options(
        config=inputs.config,
        cache=cache_folder(inputs, job),
        concurrency=inputs.concurrency,
        max_calls=inputs.max_calls,
        frozen_only=inputs.frozen_only,
        shard=inputs.shard,
    )


def _variables(environment: Mapping[str, str], prefix: str) -> dict[str, str]:
    """The runner keeps the hyphens of an input's name, and passes an unset input as empty text."""
    return {
        name.removeprefix(prefix).lower().replace("-", "_"): value.strip()
        for name, value in environment.items()
        if name.startswith(prefix) and value.strip()
    }
