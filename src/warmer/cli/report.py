"""What the commands on collections share in showing their results."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from warmer.collection.collection import Collection

_MOST_LISTED = 20


def printable(text: str) -> str:
    """Spell out control characters, so that a file's name cannot steer the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def listed(skipped: dict[str, str]) -> list[str]:
    """A line for each of the first skipped files, and one for all others."""
    lines = [f"Skipped {id}: {reason}." for id, reason in list(skipped.items())[:_MOST_LISTED]]
    if len(skipped) > _MOST_LISTED:
        lines.append(f"Skipped {len(skipped) - _MOST_LISTED:,} more files; --json lists them all.")
    return lines


def check_plot(
    plot: Path | None, collection: Collection, *, inputs: list[Path], force: bool
) -> None:
    """Refuse, before any work is done, a figure that cannot be saved or would replace an input."""
    if plot is not None:
        from warmer import plots
        from warmer.media.output import check_outputs

        plots.check_format(plot)
        check_outputs([plot], inputs=[plot] if collection.id_of(plot) else inputs, force=force)


def save_plot(result: object, plot: Path | None) -> None:
    """Draw ``result``, if a figure was asked for."""
    if plot is not None:
        from warmer import plots

        plots.save(plots.plot(result), plot)
