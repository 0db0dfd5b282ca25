import io
import threading

import pytest

from stageblame.running.progress import Progress
from stageblame.running.usage import Usage


class Screen(io.StringIO):
    def __init__(self, terminal):
        super().__init__()
        self.isatty = lambda: terminal
        self.drawn = threading.Event()

    def write(self, text):
        if "left" in text:
            self.drawn.set()
        return super().write(text)


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_shows_calls_cost_and_time_left(monkeypatch, terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", screen := Screen(terminal))
    with Progress(Usage(model_calls=1200, cost=0.214), delay=0, interval=0.01) as progress:
        progress.begin("[b]look", 4)
        progress.advance()
        assert screen.drawn.wait(30)

    assert "[b]look" in screen.getvalue()
    assert "1/4, 1,200 calls, $0.21, 0:" in screen.getvalue()
    assert ("\x1b" in screen.getvalue()) == terminal


def test_a_short_run_is_silent(capsys):
    with Progress(Usage()) as progress:
        progress.begin("Look", 1)

    assert capsys.readouterr() == ("", "")
