"""``warmer focus``."""

import json
from pathlib import Path

import click

from warmer.cli.report import check_plot, printable
from warmer.cli.shell import PATH, force_option, json_option, plot_option, say
from warmer.errors import WarmerError


@click.command()
@click.argument("path", metavar="COLLECTION", type=PATH)
@click.argument("keyword")
@click.argument("given", metavar="[IMAGE]...", nargs=-1)
@click.option(
    "-n",
    "count",
    type=click.IntRange(1),
    default=8,
    show_default=True,
    help="How many of the keyword's clearest pictures to take, if no IMAGE is named.",
)
@click.option("-o", "--output", type=PATH, metavar="FILE", help="Write one IMAGE's heatmap.")
@plot_option
@json_option
@force_option
def focus(
    path: Path,
    keyword: str,
    given: tuple[str, ...],
    count: int,
    output: Path | None,
    plot: Path | None,
    as_json: bool,
    force: bool,
) -> None:
    """Learn where in pictures KEYWORD is, from nothing but which pictures of COLLECTION have it.

    Prints the hottest pixel of each IMAGE, which is an id or any image file, and its heat from 0
    to 1. A heatmap in .tif or .npy holds floats, and in other formats grey levels.
    """
    from warmer.collection.collection import Collection
    from warmer.search.focus import files
    from warmer.search.focus.keyword import focus as learn

    collection = Collection(path)
    images = [
        Path(name) if name not in collection and Path(name).is_file() else name for name in given
    ]
    inputs = [image if isinstance(image, Path) else collection.file(image) for image in images]
    check_plot(plot, collection, inputs=inputs, force=force)
    if output:
        if len(images) != 1:
            raise WarmerError(f"{output} can hold the heatmap of one IMAGE. Name exactly one.")
        files.check_target(output, collection, inputs=inputs, beside=plot, force=force)

    learned = learn(collection, keyword)
    if not learned.is_found:
        say(
            printable(
                f"Nothing in the pictures goes with {learned.keyword!r} better than chance "
                f"(p = {learned.chance:.2f}). Give the keyword to more pictures."
            )
        )
    images = images or [*learned.ids[:count]]
    if output:
        files.write_heatmap(output, learned.heatmap(images[0]))
    if plot:
        from warmer import plots
        from warmer.plots.focus import draw

        plots.save(draw(learned, images), plot)
    spots = {str(image): learned.spot(image) for image in images} if learned.is_found else {}
    if as_json:
        found = [{"id": id, "x": x, "y": y, "heat": heat} for id, (x, y, heat) in spots.items()]
        report = {"keyword": learned.keyword, "chance": learned.chance, "spots": found}
        click.echo(json.dumps(report, indent=2))
    elif spots:
        click.echo(f"heat{'x':>7}{'y':>7}  image")
        for id, (x, y, heat) in spots.items():
            click.echo(f"{heat:.2f}{x:7}{y:7}  {printable(id)}")
