"""Arguments in, exit code out."""

import atexit
import gc
import importlib
import signal
from typing import Any

import click

from stageblame.errors import StageblameError

COMMANDS = ["check", "plan", "run", "explain", "fixtures", "judge", "init", "demo"]
"""Each is defined in the module of its name, which imports its job only when it runs."""


class CouldNotMeasure(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """Exit code 1 means a regression, so nothing else may end that way."""
        # By default the collector scans the large, long-lived heap of the SDKs far too often.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)  # and it would scan it once more on the way out
        previous = signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except KeyboardInterrupt:
            click.echo("Stopped. The answers received so far are in the cache.", err=True)
            raise SystemExit(130) from None
        except Exception as error:  # noqa: BLE001
            raise CouldNotMeasure(_explain(error)) from None
        finally:
            signal.signal(signal.SIGTERM, previous)


def _explain(error: Exception) -> str:
    import traceback

    from stageblame.redaction import redact
    from stageblame.report.text import printable

    if isinstance(error, StageblameError | OSError):
        text = str(error)
    else:
        text = "a bug in stageblame.\n" + "".join(traceback.format_exception(error))
    return printable(redact(text))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="stageblame")
def main() -> None:
    """Find the stage of an LLM pipeline that a change made worse.

    Exits 0 on a pass or an inconclusive result, 1 on a regression, and 2 when it could not measure.
    """
