"""``warmer search``."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from warmer.cli.report import check_plot, printable, save_plot
from warmer.cli.shell import PATH, force_option, json_option, plot_option, say

if TYPE_CHECKING:
    from warmer.collection.collection import Collection


@click.command()
@click.argument("path", metavar="COLLECTION", type=PATH)
@click.option("--like", multiple=True, metavar="X", help="Find more like this id or image file.")
@click.option("--unlike", multiple=True, metavar="X", help="Find fewer like this one.")
@click.option("--partly", multiple=True, metavar="X", help="This one comes close.")
@click.option("-n", "count", metavar="N", default=20, help="The number of hits. [default: 20]")
@click.option("--ranker", metavar="NAME", help="gp, som or som-distance. [default: gp]")
@click.option("--save", metavar="NAME", help="Keep the search under this name.")
@click.option("--resume", metavar="NAME", help="Go on with a saved search, and save it again.")
@plot_option
@json_option
@force_option
def search(
    path: Path,
    like: tuple[str, ...],
    unlike: tuple[str, ...],
    partly: tuple[str, ...],
    count: int,
    ranker: str | None,
    save: str | None,
    resume: str | None,
    plot: Path | None,
    as_json: bool,
    force: bool,
) -> None:
    """Print the best hits in COLLECTION, each with its probability of being relevant.

    With no example, the hits are a tour of the collection. To go on by marking hits:

    \b
      warmer search neu.warmer --like a.jpg --save scratches
      warmer search neu.warmer --resume scratches --like b.jpg --unlike c.jpg
    """
    from warmer.collection.collection import Collection
    from warmer.search.search import Search

    collection = Collection(path)
    relevant, irrelevant, partial = (
        [_example(collection, text) for text in texts] for texts in (like, unlike, partly)
    )
    files = [example for example in relevant + irrelevant + partial if isinstance(example, Path)]
    check_plot(plot, collection, inputs=files, force=force)
    session = Search(collection) if resume is None else Search.load(collection, resume)
    session.ranker = ranker or session.ranker
    session.mark(relevant=relevant, irrelevant=irrelevant, partial=partial)
    hits = session.next(count)
    save_plot(session, plot)
    if (name := resume if save is None else save) is not None:
        session.save(name, replace=force)

    if as_json:
        click.echo(json.dumps(list(map(asdict, hits)), indent=2))
    else:
        for hit in hits:
            click.echo(f"{printable(hit.id)}\t{hit.probability:.2f}")
    if len(hits) < count:
        say("Every item has now been shown.")


def _example(collection: "Collection", text: str) -> str | Path:
    """An id as it is. A file is its item if it has one, and else an outside picture."""
    if text in collection or not os.path.isfile(text):  # noqa: PTH113 (Path's raises on long text)
        return text
    return collection.id_of(text) or Path(text)
