"""What differs between providers."""

from typing import Any, NamedTuple, Protocol, TypeAlias

from stageblame.config.schema import Model
from stageblame.running.outcomes import Outcome
from stageblame.running.usage import Tokens
from stageblame.values import Json

Messages: TypeAlias = list[dict[str, str]]


class Reply(NamedTuple):
    outcome: Outcome
    version: str | None = None
    tokens: Tokens | None = None


class Dialect(Protocol):
    """A module that speaks one provider's API."""

    SDK: str
    URL: str
    PATH: str
    URL_VARIABLE: str
    KEY_VARIABLES: tuple[str, ...]

    def request(self, name: str, model: Model, messages: Messages, schema: Json | None) -> dict[str, Json]:
        """The request as it is named in the cache. Must not import the SDK."""

    def finish(self, request: dict[str, Json]) -> dict[str, Json]:
        """The request as it is sent."""

    def client(self, **settings: Any) -> Any: ...

    def read(self, body: Json) -> Reply:
        """Raises LookupError, TypeError or AttributeError if the body is not a reply."""
