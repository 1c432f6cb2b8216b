"""Does the jobs of ``warmer denoise``: a table, a whole image, or a large one in blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Any

import click

from warmer import cluster
from warmer.cli.jobs import Job
from warmer.cli.report import printable, save_plot
from warmer.cli.shell import say
from warmer.cli.tables import read_measurements
from warmer.errors import WarmerError
from warmer.media import formats, tables
from warmer.media.tables.series import Selection

if TYPE_CHECKING:
    from warmer.analysis.large_files import LargeFile
    from warmer.analysis.settings import Settings

type Report = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Denoising:
    """What the command was asked to do with each input. It may be sent to a worker."""

    selection: Selection
    axes: str | None
    as_float: bool
    options: dict[str, Any]

    def run(self, jobs: Sequence[Job]) -> Iterator[Report | WarmerError]:
        """Each job's report or fault, in order. A cluster shares whole images out one by one."""
        sent = [cluster.is_joined() and self._is_whole_image(job) for job in jobs]
        done = cluster.imap(self._attempt, [job.absolute() for job in compress(jobs, sent)])
        for job, is_sent in zip(jobs, sent, strict=True):
            outcome = next(done) if is_sent else self._attempt(job)
            yield outcome if isinstance(outcome, WarmerError) else _report(job, *outcome)

    def _attempt(self, job: Job) -> tuple[Settings, tuple[str, ...]] | WarmerError:
        """The settings that were used and a table's columns, or else what went wrong."""
        try:
            return self._table(job) if self._is_table(job) else (self._image(job), ())
        except WarmerError as error:
            return error

    def _is_table(self, job: Job) -> bool:
        return self.selection != Selection() or job.source.suffix.lower() in tables.SUFFIXES

    def _is_whole_image(self, job: Job) -> bool:
        try:
            return not self._is_table(job) and self._large(job) is None
        except WarmerError:  # It is reported when its turn comes.
            return False

    def _large(self, job: Job) -> LargeFile | None:
        from warmer.analysis.large_files import LargeFile

        return LargeFile.open(job.source, [*filter(None, (job.target, job.std))], self.axes)

    def _image(self, job: Job) -> Settings:
        from warmer.analysis.files import denoise_file
        from warmer.analysis.request import Request

        form: dict[str, Any] = {"std": job.std, "as_float": self.as_float}
        if file := self._large(job):
            settings = file.denoise(job.target, Request(**self.options), **form)
            save_plot(job.plot and file.excerpt(settings), job.plot)
            return settings
        result = denoise_file(job.source, job.target, axes=self.axes, **form, **self.options)
        save_plot(result, job.plot)
        return result.settings

    def _table(self, job: Job) -> tuple[Settings, tuple[str, ...]]:
        if formats.is_image(job.source):
            raise WarmerError(
                f"{job.source} is an image. --column, --x and --missing are for tables."
            )
        if self.axes:
            raise WarmerError(f"{job.source} is a table, and --axes is for images. Use --x.")
        measurements = read_measurements(job.source, self.selection)
        result = measurements.denoise(job.target, std=job.std, **self.options)
        if job.plot:
            from warmer.plots import denoised, save

            save(denoised.draw(result, measurements.legend, measurements.series.x), job.plot)
        return result.settings, measurements.legend.columns


def _report(job: Job, settings: Settings, columns: tuple[str, ...]) -> Report:
    """Tell the user what was done, and return it as ``--json`` prints it."""
    for index, channel in enumerate(settings.channels):
        name = f"{columns[index]}: " if columns else ""
        say(printable(f"{click.format_filename(job.source)}: {name}{channel.describe()}"))
    report: Report = {"input": str(job.source), "output": str(job.target)}
    report |= {"columns": columns} if columns else {}
    return report | {"noise": settings.noise.std} | settings.to_dict()
