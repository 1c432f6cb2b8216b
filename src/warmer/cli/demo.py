"""``warmer demo``."""

from pathlib import Path

import click

from warmer.cli.shell import PATH, say


@click.command()
@click.option(
    "--into", type=PATH, default="warmer-demo", show_default=True, help="The folder to write to."
)
@click.option("--serve", is_flag=True, help="Then open the web app on the generated defects.")
def demo(into: Path, serve: bool) -> None:
    """Denoise a picture and search generated defects, with no files and no network."""
    from warmer.demo import tour

    made = tour.run(into, say)
    click.echo(click.format_filename(made.picture))
    if serve:
        from warmer.web import server

        server.serve(made.collection)
