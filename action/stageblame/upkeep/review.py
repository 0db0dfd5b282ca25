"""A screen that shows one thing at a time, and takes one key for an answer."""

import contextlib
import json
import sys
from collections.abc import Mapping

import click
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from stageblame.report.text import printable, visible
from stageblame.values import Json, as_text

_ONE_LINE = 300


class Quit(Exception):
    """The person has had enough for now."""


def show(heading: str, panels: Mapping[str, Json]) -> None:
    console = Console()
    console.clear()
    console.print(_text(heading, "bold"))
    for title, value in panels.items():
        console.print(_text(f"\n{title}", "cyan"))
        console.print(Padding.indent(_text(readable(value)), 2))
    console.print()


def choose(choices: Mapping[str, str]) -> str:
    """Wait for one of these keys. Raises Quit on `q`, Ctrl-C or the end of input."""
    click.echo("   ".join(f"[{key}] {visible(meaning)}" for key, meaning in {**choices, "q": "quit"}.items()))
    while True:
        try:
            key = (click.getchar() if sys.stdin.isatty() else sys.stdin.read(1)).lower()
        except (KeyboardInterrupt, EOFError):
            raise Quit from None
        if key in ("q", ""):
            raise Quit
        if key in choices:
            return key


def edit(text: str) -> str | None:
    """The text as the person changed it, or None if they gave up. A long one opens in their editor."""
    if sys.stdin.isatty() and (len(text) > _ONE_LINE or "\n" in text or visible(text) != text):
        edited = click.edit(text)
        return edited and edited.strip()
    with contextlib.suppress(ImportError):  # Windows has none
        import readline

        readline.set_startup_hook(lambda: readline.insert_text(text))
    try:
        return input("> ").strip() or None
    except (KeyboardInterrupt, EOFError):
        return None


def readable(value: Json) -> str:
    """An object as one key on each line, with the text inside it unescaped."""
    if not isinstance(value, dict) or not value:
        return as_text(value)
    lines = []
    for key, member in value.items():
        text = readable(member) if member != "" else json.dumps(member)
        is_block = "\n" in text or (isinstance(member, dict) and member)
        lines.append(f"{key}:" + (f"\n{text}".replace("\n", "\n  ") if is_block else f" {text}"))
    return "\n".join(lines)


def _text(words: str, style: str = "") -> Text:
    return Text(printable(words), style)
