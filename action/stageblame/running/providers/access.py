"""Where a model is served, and the credentials that it takes."""

import base64
import os
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from stageblame.config.schema import Model
from stageblame.redaction import SECRET_NAME, declare_secret
from stageblame.running.outcomes import RunStopped
from stageblame.running.providers import anthropic_messages, openai_chat
from stageblame.running.providers.dialect import Dialect

DIALECTS: dict[str, Dialect] = {"openai": openai_chat, "anthropic": anthropic_messages}


class Access:
    """Making one declares its credentials as secrets, and needs none of them to be set."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.dialect = DIALECTS[model.name.partition(":")[0]]
        try:
            self._parts = urlsplit(model.base_url or _read(self.dialect.URL_VARIABLE) or self.dialect.URL)
            _ = self._parts.port  # it is checked only when read
        except ValueError:
            raise self._bad_address() from None
        self._query = dict(parse_qsl(self._parts.query))
        hidden = {name for name in self._query if name in ("key", "code", "sig") or SECRET_NAME.search(name)}
        public = urlencode({name: value for name, value in self._query.items() if name not in hidden})
        self.url = (
            f"{self._parts.scheme}://{self._parts.netloc.rpartition('@')[2]}{self._parts.path.rstrip('/')}"
        )
        self.address = f"{self.url}?{public}" if public else self.url
        """Free of credentials, so that it can be shown and a new key keeps the old answers."""

        variables = (model.api_key_env,) if model.api_key_env else self.dialect.KEY_VARIABLES
        self.key_variable = next(filter(_read, variables), variables[0])
        for secret in (
            *map(_read, (self.key_variable, *model.headers_env.values())),
            *(self._query[name] for name in hidden),
            self._parts.password or self._parts.username or "",
            self._basic_authorization() or "",
        ):
            declare_secret(secret)

    def client_settings(self, omit: object) -> tuple[dict[str, Any], dict[str, object]]:
        """The SDK client's arguments, and the headers of each request. `omit` drops a header."""
        if self._parts.scheme not in ("http", "https") or not self._parts.hostname:
            raise self._bad_address()
        headers: dict[str, object] = {}
        if self._model.api_key_env or self.url == self.dialect.URL or _read(self.key_variable):
            key = self._require(self.key_variable)
        else:
            # A server of one's own may want no key, but the SDKs insist on being given one.
            key, headers["Authorization"] = "none", omit
        if basic := self._basic_authorization():
            headers["Authorization"] = basic
        for name, variable in self._model.headers_env.items():
            headers[name.title()] = self._require(variable)
        return {"api_key": key, "base_url": self.url, "default_query": self._query}, headers

    def _basic_authorization(self) -> str | None:
        if self._parts.username is None:
            return None
        pair = unquote(f"{self._parts.username}:{self._parts.password or ''}")
        return f"Basic {base64.b64encode(pair.encode()).decode()}"

    def _require(self, variable: str) -> str:
        value = _read(variable)
        if not value:
            raise RunStopped(
                f"{variable} is not set, and {self._model.name} needs it."
                " Set it in the environment (in a workflow, from a secret), then run again."
            )
        if not (value.isascii() and value.isprintable()):
            raise RunStopped(f"{variable} holds a character that no header can carry. Copy its value again.")
        return value

    def _bad_address(self) -> RunStopped:
        setting = "base_url" if self._model.base_url else self.dialect.URL_VARIABLE
        return RunStopped(f"{setting} for {self._model.name} is not a URL. Write it as http(s)://HOST/PATH.")


def _read(variable: str) -> str:
    return os.environ.get(variable, "").strip()
