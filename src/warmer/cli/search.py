"""``warmer search``."""

import json
import os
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
@click.option("--mask", metavar="FILE|auto", help="Search by this part of the one --like image.")
@click.option("--text", metavar="WORDS", help="Find what these words say.")
@click.option("--box", metavar="L,T,R,B", help="Search by this box on the one --like image.")
@click.option("--keyword", "keywords", multiple=True, metavar="K", help="Only with K; -K without.")
@click.option("--concept", "concepts", multiple=True, metavar="C", help="Want C; -C avoids it.")
@click.option("--kind", metavar="KIND", help="What comes back, such as shot. [default: items]")
@click.option("-n", "count", metavar="N", default=20, help="The number of hits. [default: 20]")
@click.option("--ranker", metavar="NAME", help="gp, som or som-distance. [default: gp]")
@click.option("--save", metavar="NAME", help="Keep the search under this name.")
@click.option("--resume", metavar="NAME", help="Go on with a saved search, and save it again.")
@click.option("--export", type=PATH, metavar="TO", help="A table, JSON, contact sheet or folder.")
@click.option("--links", is_flag=True, help="Fill the exported folder with links, not copies.")
@plot_option
@json_option
@force_option
def search(
    path: Path,
    like: tuple[str, ...],
    unlike: tuple[str, ...],
    partly: tuple[str, ...],
    mask: str | None,
    text: str | None,
    box: str | None,
    keywords: tuple[str, ...],
    concepts: tuple[str, ...],
    kind: str | None,
    count: int,
    ranker: str | None,
    save: str | None,
    resume: str | None,
    export: Path | None,
    links: bool,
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
    from warmer.media.output import check_outputs
    from warmer.search.examples import Example
    from warmer.search.export import check_target
    from warmer.search.search import Search

    for option, value in ("--mask", mask), ("--box", box):
        if value is not None and len(like) != 1:
            raise click.UsageError(
                f"{option} belongs to one image. Give exactly one --like with it."
            )
    window = None if box is None else _box(box)
    if links and (export is None or (export.suffix and not export.is_dir())):
        raise click.UsageError("--links fills a folder. Name one with --export.")
    collection = Collection(path)
    relevant, irrelevant, partial = (
        [example_of(collection, name) for name in names] for names in (like, unlike, partly)
    )
    files = [example for example in relevant + irrelevant + partial if isinstance(example, Path)]
    files += [Path(mask)] if mask else []
    check_plot(plot, collection, inputs=files, force=force)
    if export is not None:
        check_target(export, collection, force=force)
        check_outputs([plot, None if export.is_dir() else export], inputs=files, force=force)
    session = Search(collection) if resume is None else Search.load(collection, resume)
    session.ranker = ranker or session.ranker
    if kind:
        session.kind = kind
    if keywords:
        session.keywords = keywords
    if concepts:
        session.concepts = concepts
    if text is not None:
        session.text = text
    wanted = [Example(image, mask=mask, box=window) for image in relevant]
    session.mark(relevant=wanted, irrelevant=irrelevant, partial=partial)
    hits = session.next(count)
    save_plot(session, plot)
    if export is not None:
        session.export(export, links=links, force=force)
    if (name := resume if save is None else save) is not None:
        session.save(name, replace=force)

    if as_json:
        click.echo(
            json.dumps(
                [vars(hit) | {"part": hit.part and hit.part.to_dict()} for hit in hits], indent=2
            )
        )
    else:
        for hit in hits:
            place = [hit.part, hit.part.place] if hit.part else []
            click.echo(
                "\t".join(map(printable, [hit.id, f"{hit.probability:.2f}", *place])).rstrip()
            )
    if text is not None and session.text_is_unmatched:
        say(f"Nothing in the collection is much like {text!r}, so these hits are guesses.")
    if len(hits) < count:
        say("Every item has now been shown.")
    elif {"relevant", "irrelevant"} <= set(session.marks.values()):
        left = session.remaining()
        chance = f"the chance of any is {left.probability:.0%}"
        say(f"Beyond these hits, about {left.expected:,.0f} items are relevant; {chance}.")


@click.command()
@click.argument("path", metavar="COLLECTION", type=PATH)
@click.argument("item", metavar="X")
@json_option
def duplicates(path: Path, item: str, as_json: bool) -> None:
    """Print the near-duplicates of X, an id or an image file, each with its similarity."""
    import warmer

    collection = warmer.Collection(path)
    copies = warmer.duplicates(collection, example_of(collection, item))
    if as_json:
        click.echo(json.dumps([{"id": id, "similarity": s} for id, s in copies.items()], indent=2))
    elif copies:
        click.echo("\n".join(f"{printable(id)}\t{value:.2f}" for id, value in copies.items()))
    else:
        say("It has no near-duplicate.")


def _box(text: str) -> tuple[int, int, int, int]:
    try:
        left, top, right, bottom = map(int, text.replace(",", " ").split())
    except ValueError:
        raise click.UsageError("--box takes four whole numbers: left,top,right,bottom.") from None
    return left, top, right, bottom


def example_of(collection: Collection, text: str) -> str | Path:
    """An id as it is. A file is its item if it has one, and else an outside picture."""
    if text in collection or not os.path.isfile(text):  # noqa: PTH113 (Path's raises on long text)
        return text
    return collection.id_of(text) or Path(text)
