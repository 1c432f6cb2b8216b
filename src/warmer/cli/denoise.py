"""``warmer denoise``."""

import json
from pathlib import Path
from typing import Any

import click

import warmer
from warmer import progress
from warmer.cli.report import printable
from warmer.cli.shell import (
    PATH,
    force_option,
    json_option,
    plot_option,
    say,
    scheduler_option,
    stopping_tidily,
)
from warmer.cli.tables import table_options
from warmer.errors import WarmerError


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=PATH, metavar="INPUT...")
@click.option(
    "-o",
    "--output",
    metavar="OUTPUT",
    help="A file, or a folder for several inputs.  [default: NAME-denoised in this folder]",
)
@click.option(
    "--method",
    default="auto",
    show_default=True,
    help="auto, learned, diffusion, coherence, warp or fluid-warp.",
)
@click.option("--criterion", help="What chooses the settings: sure, evidence, decorrelation or cv.")
@click.option("--noise", type=float, metavar="S", help="The noise's standard deviation, if known.")
@click.option(
    "--settings", type=PATH, metavar="FILE", help="Repeat the filter that --json printed."
)
@click.option(
    "--std", type=PATH, metavar="FILE", help="Write the standard deviation of each value."
)
@table_options
@click.option("--axes", help="What the axes mean, such as TYX, if the file does not say rightly.")
@click.option("--float", "as_float", is_flag=True, help="Write floats, not the input's bit depth.")
@scheduler_option
@plot_option
@json_option
@force_option
def denoise(
    inputs: tuple[Path, ...],
    output: str | None,
    settings: Path | None,
    std: Path | None,
    columns: tuple[str, ...],
    x: str | None,
    missing: tuple[str, ...],
    axes: str | None,
    as_float: bool,
    scheduler: str | None,
    plot: Path | None,
    as_json: bool,
    force: bool,
    **options: Any,
) -> None:
    """Remove noise from images, volumes or tables, or from all those in folders.

    The noise is measured and the filter tuned for each image or column. An image keeps its bit
    depth, transparency and pixel size, and a table its header, other columns and row order. With
    several inputs, the files of --plot and --std are named after each.

    Zarr stores and TIFF and NPY files may be larger than memory.
    """
    from warmer import cluster, jit
    from warmer.cli.denoising import Denoising
    from warmer.cli.jobs import are_several, plan
    from warmer.media.output import check_outputs
    from warmer.media.tables.series import Selection

    selection = Selection(columns, x, missing)
    several, for_tables = are_several(inputs), selection != Selection()
    jobs = list(plan(inputs, output, (plot, std), as_float=as_float, for_tables=for_tables))
    outputs = [path for job in jobs for path in (job.target, job.plot, job.std)]
    check_outputs(outputs, inputs=filter(None, [settings, *(j.source for j in jobs)]), force=force)
    if plot:
        from warmer.plots import check_format

        check_format(plot)
    options["settings"] = settings and warmer.Settings.of(settings)

    reports = []
    with (
        stopping_tidily(),
        cluster.joined(scheduler),
        jit.meanwhile("warmer.analysis.rehearsal"),
        progress.task("Denoising", len(jobs)) as advance,
    ):
        for outcome in Denoising(selection, axes, as_float, options).run(jobs):
            if isinstance(outcome, dict):
                reports.append(outcome)
            elif several:
                say(printable(f"Skipped: {outcome}"))
            else:
                raise outcome
            advance(1)
    if as_json:
        click.echo(json.dumps(reports if several else reports[0], indent=2))
    elif reports:
        click.echo("\n".join(click.format_filename(report["output"]) for report in reports))
    if len(reports) < len(jobs):
        raise WarmerError(f"{len(jobs) - len(reports)} of {len(jobs)} inputs were skipped.")
