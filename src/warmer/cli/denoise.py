"""``warmer denoise``."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

import warmer
from warmer import progress
from warmer.cli.shell import PATH, force_option, json_option, plot_option, say
from warmer.errors import WarmerError

_MARK = "-denoised"


@dataclass(frozen=True)
class _Job:
    source: Path
    target: Path
    plot: Path | None = None


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=PATH, metavar="INPUT...")
@click.option(
    "-o",
    "--output",
    metavar="OUTPUT",
    help=f"A file, or a folder for several inputs.  [default: NAME{_MARK} in this folder]",
)
@click.option("--method", default="auto", show_default=True, help="auto or diffusion.")
@click.option("--criterion", help="What chooses the settings: sure.")
@click.option("--noise", type=float, metavar="S", help="The noise's standard deviation, if known.")
@click.option(
    "--settings", type=PATH, metavar="FILE", help="Repeat the filter that --json printed."
)
@click.option("--axes", help="What the axes mean, such as TYX, if the file does not say rightly.")
@click.option("--float", "as_float", is_flag=True, help="Write floats, not the input's bit depth.")
@plot_option
@json_option
@force_option
def denoise(
    inputs: tuple[Path, ...],
    output: str | None,
    settings: Path | None,
    as_float: bool,
    plot: Path | None,
    as_json: bool,
    force: bool,
    **options: Any,
) -> None:
    """Remove noise from images, or from all images in folders.

    The noise is measured and the filter tuned for each input. The output keeps the input's bit
    depth, transparency and pixel size. With several inputs, each plot is named after its input.
    """
    from warmer.media.output import check_outputs

    several = len(inputs) > 1 or inputs[0].is_dir()
    jobs = list(_jobs(inputs, output, plot, several=several, as_float=as_float))
    outputs = [path for job in jobs for path in (job.target, job.plot)]
    check_outputs(outputs, inputs=filter(None, [settings, *(j.source for j in jobs)]), force=force)
    if plot:
        from warmer.plots import check_format

        check_format(plot)
    options["settings"] = settings and warmer.Settings.of(settings)

    reports = []
    with progress.task("Denoising", len(jobs)) as advance:
        for job in jobs:
            try:
                reports.append(_run(job, options, as_float=as_float))
            except WarmerError as error:
                if not several:
                    raise
                say(f"Skipped: {error}")
            advance(1)
    if as_json:
        click.echo(json.dumps(reports if several else reports[0], indent=2))
    elif reports:
        click.echo("\n".join(click.format_filename(report["output"]) for report in reports))
    if len(reports) < len(jobs):
        raise WarmerError(f"{len(jobs) - len(reports)} of {len(jobs)} inputs were skipped.")


def _jobs(
    inputs: tuple[Path, ...],
    output: str | None,
    plot: Path | None,
    *,
    several: bool,
    as_float: bool,
) -> Iterator[_Job]:
    """Pair each input file with the files that it will make."""
    from warmer.media.formats import SUFFIXES

    target = Path(output or ".")
    if output and not several and not target.is_dir() and not output.endswith(("/", "\\")):
        yield _Job(inputs[0], target, plot)
        return
    if target.suffix.lower() in SUFFIXES and not target.is_dir():
        raise WarmerError(f"Several results cannot share the file {target}. Give -o a folder.")
    for given in inputs:
        for source, name in _names(given, target if output else None, alone=len(inputs) == 1):
            if as_float and name.suffix.lower() not in (".tif", ".tiff", ".npy"):
                name = name.with_suffix(".tif")
            own_plot = plot
            if plot and several:
                own_plot = plot.with_stem("-".join([plot.stem, *name.parts]).replace(".", "-"))
            yield _Job(source, target / name, own_plot)


def _names(given: Path, folder: Path | None, *, alone: bool) -> list[tuple[Path, Path]]:
    """The images that one argument names, each with its result's path under the output folder."""
    from warmer.media.formats import SUFFIXES

    mark = "" if folder else _MARK
    if not given.is_dir():
        return [(given, Path(given.stem + mark + given.suffix))]
    root = Path() if folder and alone else Path(given.resolve().name + mark)
    # Earlier results inside the folder are not inputs.
    results = ((folder or Path()) / root).resolve()
    images = [
        (path, root / path.relative_to(given))
        for path in sorted(given.rglob("*"))
        if path.suffix.lower() in SUFFIXES
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(given).parts)
        and not (given.resolve() in results.parents and results in path.resolve().parents)
    ]
    if not images:
        raise WarmerError(f"There are no images in {given}.")
    return images


def _run(job: _Job, options: dict[str, Any], *, as_float: bool) -> dict[str, Any]:
    from warmer.analysis.files import denoise_file

    result = denoise_file(job.source, job.target, as_float=as_float, **options)
    for channel in result.settings.channels:
        say(f"{click.format_filename(job.source)}: {channel.describe()}")
    if job.plot:
        from warmer import plots

        plots.save(plots.plot(result), job.plot)
    paths = {"input": str(job.source), "output": str(job.target)}
    return paths | {"noise": result.noise.std} | result.settings.to_dict()
