"""``warmer index``."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from warmer.cli.report import printable
from warmer.cli.shell import PATH, json_option, say

_MOST_LISTED = 20


@click.command()
@click.argument("folder", type=PATH)
@click.option("--into", type=PATH, metavar="COLLECTION", help="[default: <folder's name>.warmer]")
@click.option("--features", metavar="A,B", help="Features or groups. [default: classic]")
@json_option
def index(folder: Path, into: Path | None, features: str | None, as_json: bool) -> None:
    """Index the images under FOLDER, so that they can be searched.

    Run it again to take in what was added, changed or removed. FOLDER is only read.
    """
    from warmer.collection.indexing import update

    names = None if features is None else features.replace(",", " ").split()
    collection, changes = update(folder, into=into, features=names)
    skipped = collection.skipped
    if as_json:
        summary = {"collection": str(collection.path), "items": len(collection)}
        details = {"features": collection.features, "skipped": skipped}
        click.echo(json.dumps(summary | asdict(changes) | details, indent=2))
        return
    for id, reason in list(skipped.items())[:_MOST_LISTED]:
        say(printable(f"Skipped {id}: {reason}."))
    if len(skipped) > _MOST_LISTED:
        say(f"Skipped {len(skipped) - _MOST_LISTED:,} more files; --json lists them all.")
    counts = asdict(changes) | {"skipped": len(skipped)}
    news = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    items = "1 item" if len(collection) == 1 else f"{len(collection):,} items"
    click.echo(printable(f"{into or collection.path.name}: {items} ({news})"))
