"""``warmer concept``."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from warmer.cli.report import check_plot, printable, save_plot
from warmer.cli.search import example_of
from warmer.cli.shell import PATH, force_option, json_option, plot_option, say
from warmer.cli.teaching import add_option, check_named, list_or_delete, replace_option

if TYPE_CHECKING:
    from warmer.collection.collection import Collection


@click.command()
@click.argument("path", metavar="COLLECTION", type=PATH)
@click.argument("name", required=False)
@click.argument("examples", metavar="[EXAMPLE]...", nargs=-1)
@click.option("--unlike", multiple=True, metavar="X", help="A counter-example.")
@add_option
@replace_option
@click.option("--delete", is_flag=True, help="Forget the concept.")
@click.option("--threshold", default=0.5, metavar="P", help="The least chance. [default: 0.5]")
@click.option("-n", "count", type=click.IntRange(0), metavar="N", help="The best N, tagged or not.")
@click.option("--kind", metavar="KIND", help="What is tagged. [default: the examples' kind]")
@click.option("--export", type=PATH, metavar="TO", help="The tagged, as a table, sheet or folder.")
@plot_option
@json_option
@force_option
def concept(
    path: Path,
    name: str | None,
    examples: tuple[str, ...],
    unlike: tuple[str, ...],
    add: bool,
    replace: bool,
    delete: bool,
    threshold: float,
    count: int | None,
    kind: str | None,
    export: Path | None,
    plot: Path | None,
    as_json: bool,
    force: bool,
) -> None:
    """Teach the concept NAME by examples, and print what belongs to it, each with its chance.

    An example is an id, an image file or a folder of them. With none, the concept is used as it
    is, and with no NAME, the concepts are listed.

    \b
      warmer concept steel.warmer scratch a.jpg b.jpg c.jpg
      warmer concept steel.warmer scratch d.jpg --unlike e.jpg --add
      warmer concept steel.warmer scratch --export scratches.csv
    """
    import warmer
    from warmer.media.output import check_outputs
    from warmer.search.concepts.concept import check_threshold
    from warmer.search.export import check_target

    check_named("concept", name, delete, others=[examples, unlike, add, replace, export, plot])
    collection = warmer.Collection(path)
    if name is None or delete:
        list_or_delete(warmer.Concept, collection, name, as_json)
        return
    wanted, unwanted = (_examples(collection, texts) for texts in (examples, unlike))
    files = [example for example in wanted + unwanted if isinstance(example, Path)]
    check_threshold(threshold)
    check_plot(plot, collection, inputs=files, force=force)
    if export is not None:
        check_target(export, collection, force=force)
        check_outputs([plot, None if export.is_dir() else export], inputs=files, force=force)
    if wanted or unwanted:
        result = warmer.learn_concept(
            collection, name, wanted, counter_examples=unwanted, add=add, replace=replace
        )
    else:
        result = warmer.Concept.load(collection, name)
    tagged = result.tag(threshold=threshold, kind=kind)
    save_plot(result, plot)
    if export is not None:
        result.export(export, threshold=threshold, kind=kind, force=force)

    shown = tagged if count is None else dict(list(result.rank(kind=kind).items())[:count])
    if as_json:
        hits = [{"id": id, "probability": chance} for id, chance in shown.items()]
        facts = {"name": name, "features": result.features, "quality": result.quality}
        click.echo(json.dumps(facts | {"hits": hits}, indent=2))
    else:
        click.echo("".join(f"{printable(id)}\t{p:.2f}\n" for id, p in shown.items()), nl=False)
    features = ", ".join(result.features)
    say(printable(f"Tagged: {len(tagged):,}. Quality: {result.quality:.2f}. By: {features}."))


def _examples(collection: Collection, texts: tuple[str, ...]) -> list[str | Path]:
    """Ids and outside pictures. A folder stands for the items and the pictures in it."""
    from warmer.media.pictures import SUFFIXES

    found = []
    for text in texts:
        if text in collection or not os.path.isdir(text):  # noqa: PTH112 (Path's raises on long text)
            found.append(example_of(collection, text))
            continue
        files = sorted(file for file in Path(text).rglob("[!.]*") if file.is_file())
        inside = [collection.id_of(file) or file for file in files]
        usable = [f for f in inside if isinstance(f, str) or f.name.lower().endswith((*SUFFIXES,))]
        if not usable:
            raise click.UsageError(f"The folder {text} holds no item or picture. Choose another.")
        found += usable
    return found
