"""Denoises a table into a table, and finds its changes."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer.analysis.changes.result import Changes
from warmer.analysis.denoised import Denoised
from warmer.analysis.legend import Legend
from warmer.errors import WarmerError
from warmer.media import tables
from warmer.media.tables.numbers import to_text
from warmer.media.tables.series import Selection, Series, select
from warmer.media.tables.sheet import Cells
from warmer.media.tables.table import Table


@dataclass(frozen=True, eq=False)
class Measurements:
    """The chosen columns of a table file."""

    table: Table
    series: Series

    @classmethod
    def read(cls, path: Path, selection: Selection) -> Measurements:
        """Read the file, and choose what ``selection`` leaves open."""
        table = tables.read_table(path)
        return cls(table, select(table, selection))

    @property
    def legend(self) -> Legend:
        """The table's own names and units."""
        table, series = self.table, self.series
        x = "row" if series.x_column is None else table.heading(series.x_column)
        return Legend(x, tuple(map(table.heading, series.columns)), series.is_depth)

    def denoise(self, target: Path, *, std: Path | None = None, **options: Any) -> Denoised:
        """Filter each column by itself and write the table again; to ``std``, with error bars."""
        from warmer.analysis.denoise import denoise

        table, series = self.table, self.series
        for path in filter(None, (target, std)):
            tables.check_writable(path, table.path)
        try:
            result = denoise(series.values, axes="XC", x=series.x, **options)
        except WarmerError as error:
            raise WarmerError(f"Cannot denoise {table.path}. {error}") from error
        self._rewrite(target, np.where(result.values == series.values, np.nan, result.values))
        if std:
            self._rewrite(std, result.std())
        return result

    def changes(self) -> Changes:
        """The changes in any of the columns. With only one, sizes and means are plain numbers."""
        from warmer.analysis.changes.find import changepoints

        values = self.series.values
        try:
            found = changepoints(values[:, 0] if values.shape[1] == 1 else values, x=self.series.x)
        except WarmerError as error:
            raise WarmerError(f"Cannot find changes in {self.table.path}. {error}") from error
        return replace(found, legend=self.legend)

    def change_records(self, found: Changes) -> list[dict[str, object]]:
        """Each change in a form that ``json.dump`` takes."""
        column, names = self.series.x_column, [self.table.name(c) for c in self.series.columns]
        unit = None if column is None else self.table.layout.units[column] or None
        sizes = [
            [None if np.isnan(size) else size for size in row]
            for row in found.sizes.reshape(len(found), len(names)).tolist()
        ]
        positions, ranges = _plain(found.positions), _plain(found.ranges)
        return [
            {
                "index": int(found.indices[k]),
                "position": positions[k],
                "unit": unit,
                "size": sizes[k][0] if len(names) == 1 else dict(zip(names, sizes[k], strict=True)),
                "confidence": float(found.confidence[k]),
                "range": ranges[k],
            }
            for k in range(len(found))
        ]

    def change_table(self, found: Changes) -> tuple[Cells, list[Cells]]:
        """Headings and columns, with a row for each change."""
        headings = ["index", *map(self._place, ("position", "from", "to")), "confidence"]
        headings += [self.table.heading(column, " size") for column in self.series.columns]
        places = (found.indices, found.positions, *found.ranges.T)
        sizes = found.sizes.reshape(len(found), len(self.series.columns)).T
        columns = [*map(_cells, places), _cells(found.confidence.round(3)), *map(_short, sizes)]
        return headings, list(columns)

    def layer_table(self, found: Changes) -> tuple[Cells, list[Cells]]:
        """Headings and columns, with a row for each layer."""
        headings = [self._place("top"), self._place("base"), "samples"]
        top, base, samples, means, stds = (
            np.array([getattr(layer, name) for layer in found.layers])
            for name in ("top", "base", "samples", "mean", "std")
        )
        columns: list[Cells] = [_cells(top), _cells(base), _cells(samples)]
        for index, column in enumerate(self.series.columns):
            for name, values in ((" mean", means), (" std", stds)):
                headings.append(self.table.heading(column, name))
                columns.append(_short(values if values.ndim == 1 else values[:, index]))
        return headings, columns

    def _place(self, name: str) -> str:
        column = self.series.x_column
        unit = "" if column is None else self.table.layout.units[column]
        return f"{name} ({unit})" if unit else name

    def _rewrite(self, path: Path, values: NDArray[np.floating]) -> None:
        tables.rewrite_table(
            path, self.table, dict(zip(self.series.columns, values.T, strict=True))
        )


def _plain(values: NDArray[Any]) -> Any:
    """Numbers as they are, and dates as ISO text."""
    return (values.astype(str) if values.dtype.kind == "M" else values).tolist()


def _short(values: NDArray[np.floating]) -> Cells:
    return to_text(values, digits=4)


def _cells(values: NDArray[Any]) -> Cells:
    return list(map(str, _plain(values)))
