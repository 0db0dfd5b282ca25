"""A stage's prompt, compiled once and rendered for each case."""

import re
import traceback
from collections.abc import Callable, Mapping
from typing import TypeAlias

from stageblame.changes.documents import line_holding, read_text
from stageblame.changes.messages import Message, read_messages, split_key
from stageblame.changes.parts import Part
from stageblame.changes.placeholders import Placeholders
from stageblame.changes.templates import Templates
from stageblame.changes.workspace import Workspace
from stageblame.config.schema import Stage
from stageblame.errors import InputError
from stageblame.values import Json, as_text, digest

Render: TypeAlias = Callable[[Mapping[str, Json]], str]


class CannotRender(Exception):
    """The template does not fit this input."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Prompt:
    def __init__(self, workspace: Workspace, stage: Stage) -> None:
        self._rubric = workspace.config.rubric
        self._format = stage.format
        self._templates = Templates(workspace.revision, workspace.folder, workspace.yardstick_files)
        self._messages: list[tuple[Message, Render]] = []
        self._placeholders: set[str] = set()
        self._parts: list[Part] = []
        if stage.system:
            self._add(workspace, stage, "system", stage.system, "system")
        if stage.prompt:
            self._add(workspace, stage, "prompt", stage.prompt, "user")
        if "format" not in stage.model_fields_set and not self._templates.names:
            self._refuse_placeholders()

    @property
    def source(self) -> str:
        return self._parts[-1].label

    @property
    def parts(self) -> list[Part]:
        return [*self._parts, *self._templates.parts.values()]

    @property
    def uses_rubric(self) -> bool:
        return "rubric" in self._placeholders | self._templates.names

    @property
    def ignores_input(self) -> bool:
        return self._format != "text" and self._placeholders | self._templates.names <= {"rubric"}

    def render(self, input: Json) -> list[dict[str, str]]:
        variables = {"input": input, "rubric": self._rubric, **(input if isinstance(input, dict) else {})}
        rendered = []
        for message, render in self._messages:
            try:
                rendered.append({"role": message.role, "content": render(variables)})
            except Exception as error:  # an expression in a template can raise anything
                raise CannotRender(self._explain(error, message)) from error
        return _followed_by(rendered, as_text(input)) if self._format == "text" else rendered

    def _add(self, workspace: Workspace, stage: Stage, setting: str, reference: str, role: str) -> None:
        written, key = split_key(reference)
        path, data = workspace.require(written, *workspace.location(stage, setting))
        messages = read_messages(read_text(data, path), path, key, role)
        self._messages += [(message, self._compile(message)) for message in messages]
        fingerprint = digest([(message.role, message.body) for message in messages])
        label = workspace.revision.real(path)
        self._parts.append(Part(setting, label, fingerprint, f"#{key}" if key else "", editable=True))

    def _compile(self, message: Message) -> Render:
        if self._format == "jinja":
            return self._templates.compile(message).render
        if self._format == "text":
            return lambda _: message.body
        placeholders = Placeholders(message)
        self._placeholders |= placeholders.names
        return placeholders.render

    def _refuse_placeholders(self) -> None:
        """Jinja would send `{name}` as it stands, and the model would never see the input."""
        for message, _ in self._messages:
            if found := re.search(r"(?<!\{)\{[^\W\d]\w*\}", message.template):
                line = line_holding(message.file_text, found[0])
                fix = f'Write {{{found[0]}}}, or give the stage format = "python" or format = "text"'
                raise InputError(message.path, line, f"{found[0]} is not a Jinja variable", fix)

    def _explain(self, error: Exception, message: Message) -> str:
        """Jinja puts the templates' own files and lines in the traceback."""
        place, line = message.path, None
        for frame, number in traceback.walk_tb(error.__traceback__):
            if "__jinja_exception__" in frame.f_globals:
                place = frame.f_code.co_filename
                line = message.line(number) if place == message.path else number
        problem = str(error)
        if isinstance(error, KeyError) and self._format == "python":
            problem, line = f"{error} is undefined", line_holding(message.file_text, f"{{{error.args[0]}")
        return f"{place}:{line}: {problem}" if line else f"{place}: {problem}"


def _followed_by(messages: list[dict[str, str]], text: str) -> list[dict[str, str]]:
    """A prompt with no placeholders gets the input after it."""
    *earlier, last = messages
    if last["role"] == "user":
        return [*earlier, {"role": "user", "content": f"{last['content']}\n\n{text}"}]
    return [*messages, {"role": "user", "content": text}]
