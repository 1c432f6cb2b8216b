"""What all commands share: common options, progress bars and the report of a user's fault."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import click

from warmer import progress
from warmer.errors import WarmerError

# Paths are checked by the library, whose messages name the remedy.
PATH = click.Path(path_type=Path, readable=False)

plot_option = click.option("--plot", type=PATH, metavar="FILE", help="Draw the result to FILE.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
force_option = click.option("--force", is_flag=True, help="Replace outputs that exist already.")
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Spread the work over the Dask cluster at ADDRESS."
)


class Commands(click.Group):
    """Runs a command under progress bars, and ends a user's fault with one message and status 1."""

    def invoke(self, ctx: click.Context) -> object:
        try:
            with progress.watched_by(_watcher()), _saying_notices():
                return super().invoke(ctx)
        except WarmerError as error:
            raise click.ClickException(str(error)) from error
        except click.UsageError as error:
            raise _UsageError(error.format_message(), error.ctx) from error


class _UsageError(click.UsageError):
    exit_code = 1


def say(message: str) -> None:
    """Tell the user something that is not the result."""
    click.echo(message, err=True)


@contextmanager
def stopping_tidily() -> Iterator[None]:
    """Treat a request to end, as a batch system sends, like Ctrl-C, so that drafts are removed."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def _saying_notices() -> Iterator[None]:
    """Pass on what the library logs, such as that it is compiling."""
    import logging

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(self.format(record))

    logger = logging.getLogger("warmer")
    logger.setLevel(logging.INFO)
    logger.addHandler(handler := Handler())
    try:
        yield
    finally:
        logger.removeHandler(handler)


def _watcher() -> progress.Watcher | None:
    return _bar if sys.stderr.isatty() else None


@contextmanager
def _bar(description: str, total: float | None) -> Iterator[progress.Advance]:
    from rich import get_console, reconfigure
    from rich.markup import escape
    from rich.progress import Progress

    if not get_console().stderr:
        reconfigure(stderr=True)
    with Progress(transient=True, redirect_stdout=False) as bars:
        yield partial(bars.advance, bars.add_task(escape(description), total=total))
