"""``warmer evaluate``."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from warmer.cli.report import check_plot, printable, save_plot
from warmer.cli.shell import PATH, force_option, json_option, plot_option, say

if TYPE_CHECKING:
    from warmer.collection.collection import Collection
    from warmer.search.evaluation import Evaluation


@click.command(context_settings={"show_default": True})
@click.argument("path", metavar="COLLECTION", type=PATH)
@click.option("--labels", "table", type=PATH, metavar="FILE", help="A table of files and labels.")
@click.option("--column", metavar="NAME", help="The heading of the labels in that table.")
@click.option("--methods", metavar="A,B", help="Rankers and baselines.  [default: all]")
@click.option("--features", metavar="A,B", help="What they look at.  [default: all]")
@click.option("--searches", default=60, help="Searches for each method.")
@click.option("--rounds", default=5, help="Pages in a search.")
@click.option("-n", "page", default=10, help="Items on a page.")
@click.option("--keep", default=30, help="Items kept of the class searched for.")
@click.option("--seed", default=0, help="Chooses the searches.")
@plot_option
@json_option
@force_option
def evaluate(
    path: Path,
    table: Path | None,
    column: str | None,
    methods: str | None,
    features: str | None,
    plot: Path | None,
    as_json: bool,
    force: bool,
    **protocol: int,
) -> None:
    """Measure recall in simulated searches for a rare class of COLLECTION.

    An item's class is the folder it lies in, unless --labels gives a table.
    """
    from warmer.collection.collection import Collection
    from warmer.search import evaluation

    collection = Collection(path)
    check_plot(plot, collection, inputs=[table] if table else [], force=force)
    labels = read_labels(collection, table, column)
    unlabelled = set(collection.ids) - {id.partition("#")[0] for id in labels} - labels.keys()
    if labels and unlabelled:
        say(f"Items that have no label are left out: {len(unlabelled):,}.")

    chosen = (methods or "").replace(",", " ").split() or evaluation.METHODS
    names = (features or "").replace(",", " ").split() or None
    taught = [name for name in collection.features if name not in collection.generation.spaces]
    if taught and not names:
        note = "If they give the labels away, name the others with --features."
        say(printable(f"Taught features take part: {', '.join(taught)}. {note}"))
    result = evaluation.evaluate(collection, labels, methods=chosen, features=names, **protocol)
    save_plot(result, plot)
    if as_json:
        summary = {"searches": len(result.classes), "page": result.page}
        figures = {"recall": result.recall, "standard_error": result.standard_error}
        click.echo(json.dumps(summary | figures, indent=2))
    else:
        _print_table(result)


def read_labels(collection: Collection, table: Path | None, column: str | None) -> dict[str, str]:
    """The labels in a table, or with none, each item's folder."""
    from warmer.search.labels import folder_labels, table_labels

    if table is None:
        if column is not None:
            raise click.UsageError("--column names a column of the table. Give that with --labels.")
        return folder_labels(collection)
    labels, unknown = table_labels(collection, table, column=column)
    if unknown:
        say(f"Rows that name no item are left out: {len(unknown):,}, first {unknown[0]!r}.")
    return labels


def _print_table(result: Evaluation) -> None:
    rounds = range(1, len(next(iter(result.recall.values()))) + 1)
    click.echo(f"{'recall after round':<20}" + "".join(f"{number:>7}" for number in rounds))
    for method, recall in result.recall.items():
        values = "".join(f"{value:7.3f}" for value in recall)
        click.echo(f"{method:<20}{values} ± {result.standard_error[method][-1]:.3f}")
