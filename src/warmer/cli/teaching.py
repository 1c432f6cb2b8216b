"""``warmer keywords`` and ``warmer history``, and what all commands that teach share."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from warmer.cli.report import check_plot, printable, save_plot
from warmer.cli.shell import PATH, force_option, json_option, plot_option, say

if TYPE_CHECKING:
    from warmer.collection.collection import Collection
    from warmer.search.attributes import Attribute
    from warmer.search.concepts.concept import Concept

add_option = click.option("--add", is_flag=True, help="Add to what NAME was taught before.")
replace_option = click.option("--replace", is_flag=True, help="Drop what it was taught before.")


@click.command()
@click.argument("path", metavar="COLLECTION", type=PATH)
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--add", multiple=True, metavar="KEYWORD", help="Give the ids this keyword.")
@click.option("--remove", multiple=True, metavar="KEYWORD", help="Take this one from the ids.")
@json_option
def keywords(
    path: Path, ids: tuple[str, ...], add: tuple[str, ...], remove: tuple[str, ...], as_json: bool
) -> None:
    """Print or change the keywords of some ids. With no id, count each keyword's uses."""
    import warmer

    if (add or remove) and not ids:
        raise click.UsageError("Name the ids whose keywords are to change.")
    collection = warmer.Collection(path)
    if add or remove:
        warmer.tag(collection, ids, add=add, remove=remove)
    if ids:
        held = collection.keywords
        own = {id: held.get(collection.generation.id(collection.row(id)), []) for id in ids}
        _print(own, {id: "; ".join(words) for id, words in own.items()}, as_json)
    else:
        uses = {keyword: len(rows) for keyword, rows in collection.keyword_rows.items()}
        _print(uses, uses, as_json)


@click.command()
@click.argument("path", metavar="COLLECTION", type=PATH)
@click.option("--delete", multiple=True, metavar="NAME", help="Delete and forget this search.")
@plot_option
@json_option
@force_option
def history(
    path: Path, delete: tuple[str, ...], plot: Path | None, as_json: bool, force: bool
) -> None:
    """List the saved searches, each with the number of things that it found.

    Later searches learn from them. --plot draws the map of what they have in common.
    """
    import warmer
    from warmer.search.saved import found_by

    collection = warmer.Collection(path)
    check_plot(plot, collection, inputs=[], force=force)
    for name in delete:
        warmer.Search.delete(collection, name)
        say(printable(f"Deleted the search {name!r}."))
    if plot:
        if "history" not in collection.features:
            raise warmer.WarmerError(
                "There is no history yet. Save a search that found two things."
            )
        save_plot(warmer.MapView.of(collection, "history"), plot)
    counts = found_by(collection.path)
    _print(counts, counts, as_json)


def check_named(what: str, name: str | None, delete: bool, *, others: list[object]) -> None:
    """Refuse options that the listing or the deleting of a lesson would silently ignore."""
    if name is None and (delete or any(others)):
        raise click.UsageError(f"Give the name of the {what} after the collection.")
    if delete and any(others):
        raise click.UsageError(f"--delete forgets the whole {what}. Give nothing else with it.")


def list_or_delete(
    sort: type[Concept | Attribute], collection: Collection, name: str | None, as_json: bool
) -> None:
    """Delete the lesson of this name, or with none, print the names of all of its sort."""
    if name is not None:
        sort.delete(collection, name)
        say(printable(f"Deleted the {sort.__name__.lower()} {name!r}."))
        return
    names = sort.names(collection)
    for line in [json.dumps(names, indent=2)] if as_json else map(printable, names):
        click.echo(line)


def _print(data: Mapping[str, object], lines: Mapping[str, object], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(data, indent=2))
        return
    for name, value in lines.items():
        click.echo(f"{printable(name)}\t{printable(str(value))}")
