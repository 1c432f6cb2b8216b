"""``warmer flow``."""

import json
from pathlib import Path

import click

from warmer.cli.shell import PATH, force_option, json_option, plot_option, say
from warmer.errors import WarmerError


@click.command()
@click.argument("first", type=PATH)
@click.argument("second", type=PATH)
@click.option(
    "-o", "--output", type=PATH, metavar="OUTPUT", help="Write the flow: .flo, .npy or .tif."
)
@click.option(
    "--model",
    type=click.Choice(["edges", "fluid"]),
    default="edges",
    show_default=True,
    help="Solid things whose motion jumps at their outlines, or a smoothly moving fluid.",
)
@click.option(
    "--lame-ratio",
    type=float,
    metavar="RATIO",
    help="A fluid's λ/μ, in place of one chosen from the data. Large is incompressible.",
)
@click.option("--warped", type=PATH, metavar="FILE", help="Write SECOND moved onto FIRST.")
@plot_option
@click.option(
    "--view",
    "views",
    type=click.Choice(["wheel", "arrows", "vorticity", "divergence"]),
    multiple=True,
    help="Plot only this view, and not all four. May be repeated.",
)
@json_option
@force_option
def flow(
    first: Path,
    second: Path,
    output: Path | None,
    model: str,
    lame_ratio: float | None,
    warped: Path | None,
    plot: Path | None,
    views: tuple[str, ...],
    as_json: bool,
    force: bool,
) -> None:
    """Find where each pixel of the image FIRST has gone in SECOND.

    The flow is (dx, dy) in pixels, with x to the right and y downwards.
    """
    from warmer.analysis.flow.files import flow_files
    from warmer.media.output import check_outputs

    if not (output or warped or plot or as_json):
        raise WarmerError("Nothing would be kept. Give -o, --warped, --plot or --json.")
    if views and not plot:
        raise WarmerError("--view chooses what is plotted. Give --plot FILE too.")
    check_outputs([output, warped, plot], inputs=[first, second], force=force)
    if plot:
        from warmer import plots
        from warmer.plots.flow import VIEWS, draw

        plots.check_format(plot)

    found = flow_files(
        first, second, output=output, warped=warped, model=model, lame_ratio=lame_ratio
    )
    if plot:
        plots.save(draw(found, views=views or VIEWS), plot)

    speed = found.speed
    message = f"Pixels moved by {speed.mean():.2f} on average, and by up to {speed.max():.2f}."
    if found.lame_ratio is not None:
        message += f" The Lamé ratio is {found.lame_ratio:.5g}."
    say(message)
    if as_json:
        report = {
            "model": model,
            "lame_ratio": found.lame_ratio,
            "width": speed.shape[1],
            "height": speed.shape[0],
            "mean_dx": float(found[..., 0].mean()),
            "mean_dy": float(found[..., 1].mean()),
            "mean_speed": float(speed.mean()),
            "max_speed": float(speed.max()),
        }
        click.echo(json.dumps(report, indent=2))
