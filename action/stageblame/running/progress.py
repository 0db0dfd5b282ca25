"""How far a run has come, on stderr."""

from __future__ import annotations

import sys
import threading
import time
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from stageblame.running.usage import Usage


class Progress:
    """A bar on a terminal and plain lines elsewhere. A run shorter than `delay` shows neither."""

    def __init__(self, usage: Usage, delay: float = 1, interval: float = 5) -> None:
        self._usage = usage
        self._delay = delay
        self._interval = interval
        self._finished = threading.Event()
        self._painter = threading.Thread(target=self._paint, daemon=True)
        self.begin("Starting", 0)

    def __enter__(self) -> Self:
        self._painter.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        self._painter.join()

    def begin(self, label: str, total: int) -> None:
        self._label, self._total, self._done, self._began = label, total, 0, time.monotonic()

    def advance(self) -> None:
        self._done += 1

    def _paint(self) -> None:
        if not sys.stderr.isatty():
            while not self._finished.wait(self._interval):
                print(f"{self._label}: {self._status()}", file=sys.stderr, flush=True)
        elif not self._finished.wait(self._delay):
            self._paint_bar()

    def _paint_bar(self) -> None:
        from rich import progress
        from rich.console import Console

        with progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(bar_width=20),
            progress.TextColumn("{task.fields[status]}", markup=False),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
        ) as bar:
            task = bar.add_task(self._label, status="")
            while not self._finished.wait(0.2):
                bar.update(task, description=self._label, total=self._total, completed=self._done)
                bar.update(task, status=self._status(), refresh=True)

    def _status(self) -> str:
        usage, done, total = self._usage, self._done, self._total
        parts = [f"{done:,}/{total:,}", f"{usage.model_calls + usage.code_calls:,} calls"]
        if usage.cost:
            parts.append(f"${usage.cost:.2f}")
        if 0 < done < total:
            minutes, seconds = divmod(round((time.monotonic() - self._began) * (total - done) / done), 60)
            parts.append(f"{minutes}:{seconds:02} left")
        return ", ".join(parts)
