"""`python -m stageblame.standin`: serve the stand-in until interrupted."""

import threading
from contextlib import suppress

import click

from stageblame.standin.server import serving


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8089, help="0 takes any free port.")
def main(port: int) -> None:
    """Serve the stand-in model on loopback, and print its base URL."""
    try:
        with serving(port) as url, suppress(KeyboardInterrupt):
            click.echo(url)
            threading.Event().wait()
    except OSError as error:
        raise click.BadParameter(f"{error.strerror}. Choose another.", param_hint="--port") from error


if __name__ == "__main__":
    main()
