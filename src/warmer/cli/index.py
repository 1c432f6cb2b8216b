"""``warmer index``."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from warmer.cli.report import listed, printable
from warmer.cli.shell import PATH, json_option, say, scheduler_option


@click.command()
@click.argument("folder", type=PATH)
@click.option("--into", type=PATH, metavar="COLLECTION", help="[default: <folder's name>.warmer]")
@click.option("--features", metavar="A,B", help="Features or groups; +A adds. [default: classic]")
@click.option("--masks", metavar="DIR|auto|none", help="Describe only the defect in each image.")
@click.option("--keywords", type=PATH, metavar="FILE", help="A table of files and their keywords.")
@click.option("--segments/--no-segments", default=None, help="Search inside pictures too.")
@click.option("--speech/--no-speech", default=None, help="Write down what is said in videos.")
@click.option(
    "--model", "models", multiple=True, metavar="FEATURE=DIR", help="A network's folder or name."
)
@scheduler_option
@json_option
def index(
    folder: Path,
    into: Path | None,
    features: str | None,
    masks: str | None,
    keywords: Path | None,
    segments: bool | None,
    speech: bool | None,
    models: tuple[str, ...],
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Index the images, videos, pages and mail under FOLDER, so that they can be searched.

    Run it again to take in what was added, changed or removed. FOLDER is only read.
    """
    from warmer.collection.indexing import update

    names = None if features is None else features.replace(",", " ").split()
    if not all(model.partition("=")[2] for model in models):
        raise click.UsageError("--model takes a feature and its model, as in dinov2=FOLDER.")
    chosen = dict(model.partition("=")[::2] for model in models)
    collection, changes = update(
        folder,
        into=into,
        features=names,
        masks=masks,
        keywords=keywords,
        segments=segments,
        speech=speech,
        models=chosen,
        scheduler=scheduler,
    )
    skipped = collection.skipped
    if as_json:
        summary = {"collection": str(collection.path), "items": len(collection)}
        details = {"features": collection.features, "skipped": skipped}
        click.echo(json.dumps(summary | asdict(changes) | details, indent=2))
        return
    for line in listed(skipped):
        say(printable(line))
    if whole := collection.without_mask:
        say(
            printable(f"Images with no mask are described whole: {len(whole):,}, first {whole[0]}.")
        )
    if unknown := changes.unknown:
        say(
            printable(
                f"Rows of {keywords} that name no file: {len(unknown):,}, first {unknown[0]}."
            )
        )
    counts = asdict(changes) | {"unknown": 0, "skipped": len(skipped)}
    news = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    items = "1 item" if len(collection) == 1 else f"{len(collection):,} items"
    click.echo(printable(f"{into or collection.path.name}: {items} ({news})"))
