"""``warmer changes``."""

import json
from collections.abc import Sequence
from pathlib import Path

import click

from warmer.cli.report import printable, save_plot
from warmer.cli.shell import PATH, force_option, json_option, plot_option, say
from warmer.cli.tables import read_measurements, table_options


@click.command()
@click.argument("source", type=PATH, metavar="INPUT")
@click.option(
    "-o", "--output", type=PATH, metavar="OUTPUT", help="Write the changes: .json, or a table."
)
@click.option("--layers", type=PATH, metavar="FILE", help="Write the layers as a table.")
@table_options
@plot_option
@json_option
@force_option
def changes(
    source: Path,
    output: Path | None,
    layers: Path | None,
    columns: tuple[str, ...],
    x: str | None,
    missing: tuple[str, ...],
    plot: Path | None,
    as_json: bool,
    force: bool,
) -> None:
    """Find where a log or time series changes, and the layers in between.

    INPUT is a CSV, TSV, text, Excel or LAS file. A change's confidence is the probability that a
    true change lies within five samples; it lies between "from" and "to" with 95% probability.
    """
    from warmer.media import tables
    from warmer.media.output import check_outputs, whole_file
    from warmer.media.tables.series import Selection

    to_json = output is not None and output.suffix.lower() == ".json"
    check_outputs([output, layers, plot], inputs=[source], force=force)
    for path in filter(None, [None if to_json else output, layers]):
        tables.check_writable(path)
    if plot:
        from warmer.plots import check_format

        check_format(plot)

    measurements = read_measurements(source, Selection(columns, x, missing))
    found = measurements.changes()
    report = json.dumps(measurements.change_records(found), indent=2)
    change_table, layer_table = measurements.change_table(found), measurements.layer_table(found)
    if output and to_json:
        with whole_file(output) as draft:
            draft.write_text(report + "\n", "utf-8")
    elif output:
        tables.write_table(output, *change_table)
    if layers:
        tables.write_table(layers, *layer_table)
    save_plot(found, plot)

    say(f"Found {len(found) or 'no'} change{'s' * (len(found) != 1)}.")
    if as_json:
        click.echo(report)
    else:
        shown = [change_table, layer_table] if len(found) else [layer_table]
        click.echo("\n\n".join(_aligned(*table) for table in shown))


def _aligned(headings: Sequence[str], columns: Sequence[Sequence[str]]) -> str:
    lined_up = []
    for heading, cells in zip(headings, columns, strict=True):
        # Padding the fractions to one length lines up the decimal points.
        fractions = [len(cell) - len(cell.partition(".")[0]) for cell in cells]
        longest = max(fractions, default=0)
        texts = [cell + " " * (longest - own) for cell, own in zip(cells, fractions, strict=True)]
        texts.insert(0, printable(heading))
        width = max(map(len, texts))
        lined_up.append([text.rjust(width) for text in texts])
    return "\n".join("  ".join(row).rstrip() for row in zip(*lined_up, strict=True))
