"""``warmer attribute``."""

import json
from pathlib import Path

import click

from warmer.cli.evaluate import read_labels
from warmer.cli.report import check_plot, printable, save_plot
from warmer.cli.shell import PATH, force_option, json_option, plot_option, say
from warmer.cli.teaching import add_option, check_named, list_or_delete, replace_option


@click.command()
@click.argument("path", metavar="COLLECTION", type=PATH)
@click.argument("name", required=False)
@click.option("--labels", "table", type=PATH, metavar="FILE", help="A table of files and labels.")
@click.option("--column", metavar="NAME", help="The heading of the labels in that table.")
@click.option("--folders", is_flag=True, help="Label each item by the folder it lies in.")
@add_option
@replace_option
@click.option("--delete", is_flag=True, help="Forget the attribute.")
@plot_option
@json_option
@force_option
def attribute(
    path: Path,
    name: str | None,
    table: Path | None,
    column: str | None,
    folders: bool,
    add: bool,
    replace: bool,
    delete: bool,
    plot: Path | None,
    as_json: bool,
    force: bool,
) -> None:
    """Learn the discriminative map NAME from labels, and print a label for every item.

    Searches then use it as a feature. With no labels, the attribute is used as it is, and with no
    NAME, the attributes are listed.

    \b
      warmer attribute faces.warmer glasses --labels glasses.csv --plot glasses.png
    """
    import warmer

    check_named("attribute", name, delete, others=[table, column, folders, add, replace, plot])
    if folders and table:
        raise click.UsageError("--labels and --folders both give labels. Choose one.")
    collection = warmer.Collection(path)
    if name is None or delete:
        list_or_delete(warmer.Attribute, collection, name, as_json)
        return
    check_plot(plot, collection, inputs=[table] if table else [], force=force)
    if table or column or folders:
        labels = read_labels(collection, table, column)
        result = warmer.learn_attribute(collection, name, labels, add=add, replace=replace)
    else:
        result = warmer.Attribute.load(collection, name)
    save_plot(result, plot)

    predicted = result.predict()
    if as_json:
        facts = {"name": name, "classes": result.classes, "accuracy": result.accuracy}
        click.echo(json.dumps(facts | {"labels": predicted}, indent=2))
    else:
        click.echo("\n".join(f"{printable(i)}\t{printable(str(a))}" for i, a in predicted.items()))
    counts = f"{len(result.labels):,} labels in {len(result.classes):,} classes"
    say(f"From {counts}. Left out one at a time, {result.accuracy:.0%} come out right.")
