"""What the commands on tables share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from warmer.cli.report import printable
from warmer.cli.shell import say

if TYPE_CHECKING:
    from warmer.analysis.table_files import Measurements
    from warmer.media.tables.series import Selection


_OPTIONS = (
    click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="NAME",
        help="A table's column to use; may be repeated.  [default: all measurements]",
    ),
    click.option(
        "--x",
        metavar="NAME",
        help="Its column of times, dates or depths, or 'none'.  [default: found by its name]",
    ),
    click.option(
        "--missing",
        multiple=True,
        metavar="VALUE",
        help="A number or word that means missing; 'none' keeps values that look like nulls.",
    ),
)


def table_options[Command: Callable[..., object]](command: Command) -> Command:
    """Add ``--column``, ``--x`` and ``--missing``."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def read_measurements(path: Path, selection: Selection) -> Measurements:
    """Read a table, and tell the user what was assumed about it."""
    from warmer.analysis.table_files import Measurements

    measurements = Measurements.read(path, selection)
    legend = measurements.legend
    for note in (f"{', '.join(legend.columns)} by {legend.x}.", *measurements.series.notes):
        say(printable(f"{click.format_filename(path)}: {note}"))
    return measurements
