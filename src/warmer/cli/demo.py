"""``warmer demo``."""

from pathlib import Path

import click

from warmer.cli.shell import PATH, say


@click.command()
@click.option(
    "--into", type=PATH, default="warmer-demo", show_default=True, help="The folder to write to."
)
def demo(into: Path) -> None:
    """Denoise a picture and search generated defects, with no files and no network."""
    from warmer.demo import tour

    click.echo(click.format_filename(tour.run(into, say).picture))
