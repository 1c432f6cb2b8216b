"""``warmer info``."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from warmer.cli.report import listed, printable
from warmer.cli.shell import PATH, json_option


@click.command()
@click.argument("path", metavar="COLLECTION", type=PATH)
@json_option
def info(path: Path, as_json: bool) -> None:
    """Show the items, features, maps, skipped files, damage and disk use of COLLECTION."""
    from rich.filesize import decimal

    from warmer.collection.collection import Collection
    from warmer.collection.summary import summarise

    summary = summarise(Collection(path))
    if as_json:
        click.echo(json.dumps(asdict(summary), indent=2))
        return
    lacking = f" ({len(summary.without_mask):,} items have none)" * bool(summary.without_mask)
    facts = {
        "Collection": summary.collection,
        "Source": summary.source or "given vectors",
        "Items": f"{summary.items:,}",
        "Kinds": ", ".join(f"{kind} {count:,}" for kind, count in summary.kinds.items()),
        "Masks": (summary.masks or "none") + lacking,
        "Searches": ", ".join(summary.searches) or "none saved",
        "Concepts": ", ".join(summary.concepts) or "none taught",
        "Skipped": f"{len(summary.skipped):,}",
        "Disk use": decimal(summary.bytes),
    }
    lines = [f"{heading:<12}{fact}" for heading, fact in facts.items()]
    row = "{:<22}{:>7}  {:<16}{:>10}{:>7}{:>10}  {}".format
    lines += ["", row("Feature", "Length", "Map sides", "Units used", "Cells", "Disk", "Model")]
    for name, feature in summary.features.items():
        maps = ", ".join(map(str, feature.sides)), f"{feature.occupied:.0%}", feature.cells or "-"
        lines.append(row(name, feature.length, *maps, decimal(feature.bytes), feature.model or "-"))
    if summary.damaged:
        lines += ["", f"Damaged: {', '.join(summary.damaged)}. Index it again to rebuild that."]
    if summary.skipped:
        lines += ["", *listed(summary.skipped)]
    click.echo("\n".join(map(printable, lines)))
