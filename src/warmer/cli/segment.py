"""``warmer segment``."""

import json
from pathlib import Path

import click

from warmer.cli.report import printable, save_plot
from warmer.cli.shell import PATH, force_option, json_option, plot_option, say
from warmer.errors import WarmerError


@click.command()
@click.argument("source", type=PATH, metavar="IMAGE")
@click.option("-o", "--output", type=PATH, metavar="OUTPUT", help="Where the labels go.")
@click.option("--levels", default=3, show_default=True, help="Steps from fine to coarse.")
@click.option("--axes", metavar="LETTERS", help="What the axes mean, if the file is wrong: ZYX.")
@plot_option
@json_option
@force_option
def segment(
    source: Path,
    output: Path | None,
    levels: int,
    axes: str | None,
    plot: Path | None,
    as_json: bool,
    force: bool,
) -> None:
    """Divide an image or a volume into nested segments, from fine to coarse.

    A .tif, .npy or .zarr OUTPUT gets the labels, with a channel for each level. They count from 1,
    and 0 marks missing data. A .png or .jpg gets a picture of the levels side by side.
    """
    from warmer.analysis.segments.files import holds_labels, segment_file
    from warmer.media.output import check_outputs

    if not (output or plot or as_json):
        raise WarmerError("Nothing would be kept. Give -o, --plot or --json.")
    check_outputs([output, plot], inputs=[source], force=force)
    if plot:
        from warmer.plots import check_format

        check_format(plot)
    labels = segment_file(source, output, levels=levels, axes=axes)
    save_plot(labels, plot)
    if output and not holds_labels(output):
        say(printable(f"{output} is a picture of the segments. For labels, write .tif or .npy."))
    if as_json:
        click.echo(json.dumps({"output": output and str(output), "segments": labels.counts}))
    else:
        click.echo(f"Segments, from fine to coarse: {', '.join(map(str, labels.counts))}")
