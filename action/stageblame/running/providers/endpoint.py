"""One configured model: its requests go out here, and replies or named errors come back."""

import importlib
import json
import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from stageblame.config.schema import Model
from stageblame.redaction import Secrets
from stageblame.running.lanes import Lane, Setback, Unreachable
from stageblame.running.outcomes import Failure, Unmeasured
from stageblame.running.providers.access import Access
from stageblame.running.providers.dialect import Messages, Reply
from stageblame.running.providers.refusals import Rejected, interpret
from stageblame.running.traffic import Traffic
from stageblame.values import Json

CONNECT_TIMEOUT = 10


class Endpoint:
    def __init__(self, model: Model, traffic: Traffic) -> None:
        self._model = model
        self._access = Access(model)
        self._dialect = self._access.dialect
        self._secrets = Secrets()
        self.name = model.name.partition(":")[2]
        self.url = self._access.url
        self.source = f"{model.name} at {self._access.address}"
        self._lane = Lane(self.source, traffic)
        self._rejections = _Rejections(model, patience=2 * traffic.concurrency + 16)
        self._client: Any = None

    def request(self, messages: Messages, schema: Json | None) -> dict[str, Json]:
        sent = schema if self._model.structured_output else None
        return self._dialect.request(self.name, self._model, messages, sent)

    async def send(
        self, request: dict[str, Json], purpose: str, seconds: float, lost_again: Callable[[], bool]
    ) -> Reply:
        async def attempt() -> Reply:
            self._rejections.check(purpose)
            if self._client is None:
                self._connect()
            content = json.dumps(self._dialect.finish(request)).encode()
            try:
                reply = await self._lane.within(seconds, self._post(content))
            except Rejected as error:
                self._rejections.add(purpose, error)
                raise
            self._rejections.clear(purpose)
            return reply

        return await self._lane.run(attempt, lost_again)

    async def close(self) -> None:
        if self._client is not None:
            await self._client.close()

    def _connect(self) -> None:
        self._sdk = importlib.import_module(self._dialect.SDK)
        settings, headers = self._access.client_settings(self._sdk.omit)
        self._options = {"headers": headers} if headers else {}
        timeout = self._sdk.Timeout(None, connect=CONNECT_TIMEOUT)
        self._client = self._dialect.client(**settings, max_retries=0, timeout=timeout)

    async def _post(self, content: bytes) -> Reply:
        # Bytes in and out: parameters go as given, and the SDK builds no models that we would not use.
        try:
            body = await self._client.post(
                self.url + self._dialect.PATH, cast_to=bytes, content=content, options=self._options
            )
        except self._sdk.APIStatusError as error:
            return self._refused(error.status_code, error.response.text, error.response.headers)
        except Exception as error:  # noqa: BLE001 (the SDKs let some of their transport's errors through)
            raise self._lost(error) from None
        return self._read(body)

    def _read(self, body: bytes) -> Reply:
        try:
            match json.loads(body, object_hook=_whole_characters):
                # Gateways that have sent 200 already report the provider's error in the body.
                case {"error": {"code": int(status)}} if status >= 400:
                    return self._refused(status, body.decode(), {})
                case reply:
                    return self._dialect.read(reply)
        except (ValueError, LookupError, TypeError, AttributeError):
            shown = self._secrets.from_error(body.decode(errors="replace"))[:200]
            raise Setback(f"{self._model.name} sent something that is not a reply: {shown!r}") from None

    def _refused(self, status: int, body: str, headers: Mapping[str, str]) -> Reply:
        body = self._secrets.from_error(body)
        meaning = interpret(self._model.name, self._access.key_variable, status, body, headers)
        if isinstance(meaning, Failure):
            return Reply(meaning)
        raise meaning

    def _lost(self, error: BaseException) -> Setback:
        import aiohttp

        while error.__cause__ and not isinstance(error, aiohttp.ClientError):
            error = error.__cause__
        cause = self._secrets.from_error(str(error) or type(error).__name__)
        unreachable = isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)
        return (Unreachable if unreachable else Setback)(f"the connection failed: {cause}")


def _whole_characters(fields: dict[str, Json]) -> dict[str, Json]:
    """A token can end in half of a character, which no report or later stage could hold."""
    return {
        name: value.encode(errors="replace").decode() if isinstance(value, str) else value
        for name, value in fields.items()
    }


class _Rejections:
    """Stops asking for a purpose whose every request is rejected. Others may still get answers."""

    def __init__(self, model: Model, patience: int) -> None:
        self._settings = {*model.params, "response_format", "output_config"}
        self._patience = patience
        self._counts: Counter[str] = Counter()
        self._hopeless: dict[str, str] = {}
        self._answered: set[str] = set()

    def check(self, purpose: str) -> None:
        if purpose in self._hopeless:
            raise Unmeasured(self._hopeless[purpose], lasting=True)

    def add(self, purpose: str, error: Rejected) -> None:
        self._counts[purpose] += 1
        # An error that names neither the model nor a setting may be about one case alone.
        general = error.status == 404 or not self._settings.isdisjoint(re.findall(r"\w+", error.reason))
        if purpose not in self._answered and (general or self._counts[purpose] >= self._patience):
            self._hopeless[purpose] = error.reason

    def clear(self, purpose: str) -> None:
        self._answered.add(purpose)
        self._hopeless.pop(purpose, None)
