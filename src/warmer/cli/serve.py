"""``warmer serve``."""

from pathlib import Path

import click

from warmer.cli.shell import PATH


@click.command()
@click.argument("collection", type=PATH, required=False)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="0 takes any free one.  [default: 8417, or a free one if that is taken]",
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="Where to listen. Beyond this computer, visitors need the token that is printed.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def serve(collection: Path | None, port: int | None, host: str, no_browser: bool) -> None:
    """Open the web app: search COLLECTION by clicking, browse its maps, and denoise files.

    Without a collection, the app only denoises. Marks are kept as they are made, so it is safe to
    stop with Ctrl+C at any time.
    """
    from warmer.web import server

    server.serve(collection, host=host, port=port, open_browser=not no_browser)
