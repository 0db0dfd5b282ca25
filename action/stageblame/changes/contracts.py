"""A JSON Schema contract, with the local files that it refers to folded in."""

import posixpath
from urllib.parse import unquote, urlsplit

from stageblame.changes.documents import line_holding, parse_document, read_text
from stageblame.changes.parts import Part, setting
from stageblame.changes.paths import join
from stageblame.changes.repository import Revision
from stageblame.config.contract import check_schema, subschemas
from stageblame.errors import InputError
from stageblame.values import Json, digest


class Contract:
    """`schema` stands alone, so a validator or a provider needs no files."""

    def __init__(self, revision: Revision, path: str, data: bytes, *, ordered: bool) -> None:
        """`ordered`: the schema is sent to the model, which makes the order of its keys count."""
        self.parts: list[Part] = []
        self._revision = revision
        self._ordered = ordered
        self._pointers = {path: ""}
        self._definitions: dict[str, Json] = {}
        self.schema = self._load(path, data, "contract")
        if self._definitions:
            self.schema["$defs"] = {**self.schema.get("$defs", {}), **self._definitions}
        check_schema(self.schema, read_text(data, path), path)

    def _load(self, path: str, data: bytes, role: str) -> Json:
        text = read_text(data, path)
        schema = parse_document(text, path)
        part = setting(self._revision.real(path), schema, role)
        self.parts.append(part._replace(fingerprint=digest(schema)) if self._ordered else part)
        for _, inner in subschemas(schema):
            if isinstance(inner.get("$ref"), str):
                inner["$ref"] = self._redirect(inner["$ref"], path, text)
        return schema

    def _redirect(self, reference: str, path: str, text: str) -> str:
        address = urlsplit(reference)
        if address.scheme:
            return reference
        target = join(posixpath.dirname(path), unquote(address.path)) if address.path else path
        if target not in self._pointers:
            data = self._revision.read(target)
            if data is None:
                fix = "Create it, or correct the path, which starts from this file's folder"
                raise InputError(path, line_holding(text, reference), f"there is no file {target}", fix)
            self._embed(target, data)
        is_anchor = address.fragment and not address.fragment.startswith("/")
        return f"#{'' if is_anchor else self._pointers[target]}{address.fragment}"

    def _embed(self, path: str, data: bytes) -> None:
        name = f"file{len(self._pointers)}"
        self._pointers[path] = f"/$defs/{name}"
        schema = self._load(path, data, f"contract {name}")
        if isinstance(schema, dict):  # with an id of its own, it would read pointers from itself
            schema = {key: value for key, value in schema.items() if key not in ("$id", "$schema")}
        self._definitions[name] = schema
