"""A figure for each kind of result."""

from importlib import import_module
from pathlib import Path

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from warmer.errors import WarmerError, check_choice
from warmer.media.output import whole_file

# A result's class name, and the module here whose ``draw(result)`` makes its figure. Going by name
# spares a search the import of the denoiser, and the other way round.
_DRAWERS: dict[str, str] = {
    "Attribute": "attribute",
    "Changes": "changes",
    "Concept": "concept",
    "Denoised": "denoised",
    "DiffusionGP": "diffusion_gp",
    "LazyDenoised": "denoised",
    "MapView": "map_view",
    "Regression": "regression",
    "Evaluation": "evaluation",
    "Focus": "focus",
    "Flow": "flow",
    "Search": "search",
    "Segments": "segments",
    "TreeSOM": "som",
}


def plot(result: object) -> Figure:
    """Draw any of warmer's results. Save the figure with its ``savefig`` method."""
    kind = type(result).__name__
    if kind not in _DRAWERS:
        raise WarmerError(f"Cannot plot a {kind}. Pass one of: {', '.join(_DRAWERS)}.")
    figure: Figure = import_module(f"{__name__}.{_DRAWERS[kind]}").draw(result)
    return figure


def check_format(path: Path) -> None:
    """Refuse, before any work is done, a file name that a figure cannot be saved under."""
    check_choice("plot format", path.suffix[1:].lower(), FigureCanvasBase.get_supported_filetypes())


def save(figure: Figure, path: Path) -> None:
    """Write a figure in the format that the file's extension names."""
    check_format(path)
    with whole_file(path) as draft:
        figure.savefig(draft, dpi=130)
