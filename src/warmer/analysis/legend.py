"""What a table says about a series, for whoever shows a result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Legend:
    """Headings, with their units.

    Attributes:
        x: That of the positions.
        columns: One for each column, or none if they have no names.
        downwards: Whether the positions are depths.
    """

    x: str = "position"
    columns: tuple[str, ...] = ()
    downwards: bool = False

    def column(self, index: int) -> str:
        """One column's heading, which is empty if they have none."""
        return self.columns[index] if self.columns else ""
