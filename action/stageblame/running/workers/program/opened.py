"""Notice which of the revision's files the user's code opens or imports."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from types import FrameType
from typing import Any

from .channel import Channel


class OpenedFiles:
    def __init__(self, root: Path, channel: Channel) -> None:
        self._root = f"{root}{os.sep}"
        self._seen: set[tuple[str, str | None, int]] = set()
        self.report_to(channel)
        sys.addaudithook(self._audit)

    def report_to(self, channel: Channel) -> None:
        self._channel = channel
        self._process = os.getpid()  # the user's own forks must not write to the socket

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "exec":  # an import may open only the module's bytecode
            source = getattr(args[0], "co_filename", "")
            name = source if source.endswith(".py") else None
        elif event == "sqlite3.connect" or (event == "open" and not args[2] & os.O_WRONLY):
            name = args[0]
        else:
            return
        if not isinstance(name, (str, bytes, os.PathLike)):
            return
        path = os.path.abspath(os.fsdecode(name))  # noqa: PTH100  (no system call, unlike resolve)
        if path.startswith(self._root) and not path.endswith(".pyc"):
            entry = (path.removeprefix(self._root), *self._importing(sys._getframe()))
            # At once, since this file may be what makes the case hang or die.
            if entry not in self._seen and os.getpid() == self._process:
                self._channel.send({"opened": entry})
                self._seen.add(entry)

    def _importing(self, frame: FrameType | None) -> tuple[str | None, int]:
        while frame:
            if frame.f_code.co_name == "<module>" and frame.f_code.co_filename.startswith(self._root):
                return frame.f_code.co_filename.removeprefix(self._root), frame.f_lineno
            frame = frame.f_back
        return None, 0
