"""Denoises a file of any size block by block, on a cluster if one was joined.

Whoever filters a block reads it from the file. Results come back to this process, which alone
writes, so a worker that dies can leave nothing half done.
"""

import math
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from warmer import cluster, progress
from warmer.analysis import files
from warmer.analysis.blockwise import Blocks, filter_block
from warmer.analysis.denoised import Denoised
from warmer.analysis.request import Request
from warmer.analysis.sampling import Source
from warmer.analysis.settings import Settings
from warmer.axes import Bands, indices
from warmer.diffusion.geometry import Geometry, float_type
from warmer.media import formats, large
from warmer.media.image import Image
from warmer.media.large.stored import Stored

_MOST_WHOLE = 2**26  # Denoising this many values in one piece takes about 2 GB.


@dataclass(frozen=True, eq=False)
class LargeFile:
    """An image that stays in its file. It may be sent to a worker."""

    stored: Stored
    geometry: Geometry

    @classmethod
    def open(cls, path: Path, outputs: Sequence[Path], axes: str | None) -> LargeFile | None:
        """The file, if it is large or made to be read in parts, and it and its outputs allow it."""
        stored = large.open_stored(path) if all(map(large.takes_blocks, outputs)) else None
        if stored is None:
            return None
        with files.naming(path):
            geometry = files.geometry_of(stored.image, stored.shape, axes)
        file = cls(replace(stored, image=replace(stored.image, axes=geometry.axes)), geometry)
        in_parts = stored.chunked and Blocks.of(file.source).count > file.source.length("C")
        return file if in_parts or math.prod(stored.shape) > _MOST_WHOLE else None

    @property
    def source(self) -> Source:
        real = float_type(self.stored.image.values)
        return Source(self.stored.shape, self.geometry, real, self._measurements)

    def denoise(
        self, target: Path, request: Request, *, std: Path | None, as_float: bool
    ) -> Settings:
        """Tune on samples, and write the result and, to ``std``, its error bars."""
        for path in filter(None, (target, std)):
            formats.check_writable(path, self.stored.image)
        with files.naming(self.stored.path):
            settings, _ = request.settle(self.source)
        self._write(target, "Filtering", _Job(self, settings, as_float, std=False))
        if std:
            self._write(std, "Finding error bars", _Job(self, settings, as_float, std=True))
        return settings

    def excerpt(self, settings: Settings) -> Denoised:
        """The middle of the image, denoised in memory."""
        return Denoised.of(self.source.middle(), settings)

    def _measurements(self, bands: Bands) -> NDArray[Any]:
        return files.measurements(self.stored.read(bands))

    def _write(self, path: Path, task: str, job: _Job) -> None:
        blocks = Blocks.of(self.source)

        def results() -> Generator[Image]:
            with files.naming(self.stored.path):
                for block in cluster.imap(partial(job.run, blocks), indices(blocks.cuts)):
                    advance(1)
                    yield block

        with progress.task(task, blocks.count) as advance, closing(results()) as arriving:
            large.write_blocks(path, blocks.cuts, arriving)


@dataclass(frozen=True, eq=False)
class _Job:
    file: LargeFile
    settings: Settings
    as_float: bool
    std: bool

    def run(self, blocks: Blocks, index: tuple[int, ...]) -> Image:
        """One block as it will be written."""
        wide, inner = blocks.widened(index)
        image = self.file.stored.read([[span] for span in wide])
        values = filter_block(
            files.measurements(image),
            index,
            geometry=self.file.geometry,
            settings=self.settings,
            std=self.std,
        )[inner]
        alpha = None if image.alpha is None else image.alpha[inner[: image.alpha.ndim]]
        image = replace(image, values=image.values[inner], alpha=alpha)
        if self.std:
            return files.with_error_bars(image, values)
        return files.with_result(files.in_floats(image) if self.as_float else image, values)
