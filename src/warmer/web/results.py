"""Denoising an uploaded file, and all that is kept for looking at the outcome."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warmer import progress
from warmer.analysis.changes.find import changepoints
from warmer.analysis.changes.result import Changes
from warmer.analysis.denoised import Denoised
from warmer.analysis.files import denoise_file
from warmer.analysis.inspection import Inspection
from warmer.analysis.legend import Legend
from warmer.analysis.table_files import Measurements
from warmer.errors import WarmerError
from warmer.media import formats, tables
from warmer.media.tables.series import Selection
from warmer.web.uploads import Upload


@dataclass(eq=False)
class Result:
    """A denoised file. What was written for download lies in ``folder``, and goes with it."""

    denoised: Denoised
    folder: TemporaryDirectory[str]
    stem: str
    """Of the name that the file came under."""
    legend: Legend = field(default_factory=Legend)
    x: NDArray[Any] | None = None
    """A signal's positions, as numbers or dates."""
    changes: Changes | None = None
    notes: list[str] = field(default_factory=list)
    _inspections: dict[tuple[int, int], Inspection] = field(default_factory=dict)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """Channels, time points, colours, and then the grid."""
        return self.denoised.layout.pieces(self.denoised.data).shape

    @property
    def is_signal(self) -> bool:
        return len(self.shape) == 4

    @property
    def files(self) -> dict[str, Path]:
        """What can be downloaded, by kind."""
        return {path.stem: path for path in sorted(Path(self.folder.name).iterdir())}

    @cached_property
    def interval(self) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
        return self.denoised.interval(0.9)

    def inspection(self, channel: int, time: int) -> Inspection:
        if channel >= self.shape[0] or time >= self.shape[1]:
            raise WarmerError(f"The data have no channel {channel} at time point {time}.")
        return self._inspections.setdefault(
            (channel, time), Inspection(self.denoised, channel, time)
        )


def denoise_upload(
    upload: Upload, *, selection: Selection, method: str, noise: float | None
) -> Result:
    """Treat a file as ``warmer denoise`` does, and a signal also as ``warmer changes`` does."""
    folder, source = TemporaryDirectory(prefix="warmer-"), upload.path
    out, stem = Path(folder.name), PurePosixPath(upload.name).stem
    if upload.is_table:
        table, suffix = Measurements.read(source, selection), tables.written_suffix(source)
        target, std = out / f"denoised{suffix}", out / f"std{suffix}"
        denoised = table.denoise(target, std=std, method=method, noise=noise)
        series = table.series
        result = Result(denoised, folder, stem, table.legend, series.x, notes=list(series.notes))
        _add_changes(result, table)
    else:
        # An image is known by its content, so it may come under any name.
        # A GIF's palette would undo the work.
        suffix = source.suffix if source.suffix in formats.SUFFIXES - {".gif"} else ".tif"
        denoised = denoise_file(source, out / f"denoised{suffix}", method=method, noise=noise)
        result = Result(denoised, folder, stem)
        if denoised.data.ndim == 1:
            _add_changes(result, None)
    (out / "settings.json").write_text(json.dumps(denoised.settings.to_dict(), indent=2))
    return result


def _add_changes(result: Result, table: Measurements | None) -> None:
    """A signal in which no changes can be sought is still worth showing."""
    try:
        with progress.task("Finding changes"):
            result.changes = table.changes() if table else changepoints(result.denoised.data)
    except WarmerError as error:
        result.notes.append(f"No changes were sought. {error.__cause__ or error}")
        return
    if table:
        path = Path(result.folder.name, "changes.csv")
        tables.write_table(path, *table.change_table(result.changes))
