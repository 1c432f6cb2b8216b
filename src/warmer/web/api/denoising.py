"""Starting a denoising, following it, and fetching what it wrote."""

import shutil
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from fastapi.responses import FileResponse

from warmer.analysis.denoise import METHODS
from warmer.errors import WarmerError, check_choice
from warmer.media.tables.series import Selection
from warmer.web.api import TheJobs, TheLibrary, TheUpload
from warmer.web.api.inspecting import TheResult, nullable
from warmer.web.jobs import Job, Jobs, State
from warmer.web.pictures import png
from warmer.web.refusals import Refusal
from warmer.web.results import Result, denoise_upload
from warmer.web.uploads import MAX_BYTES, Upload

router = APIRouter(prefix="/jobs", tags=["denoising"])


@dataclass(frozen=True)
class Options:
    """As for ``warmer denoise``. The last three are for tables."""

    method: str = "auto"
    noise: Annotated[float | None, Query(ge=0)] = None
    column: Annotated[tuple[str, ...], Query()] = ()
    x: str | None = None
    missing: Annotated[tuple[str, ...], Query()] = ()

    def start(self, jobs: Jobs, upload: Upload) -> Status:
        check_choice("method", self.method, METHODS)
        selection = Selection(self.column, self.x, self.missing)
        work = partial(denoise_upload, selection=selection, method=self.method, noise=self.noise)
        return Status.of(jobs.start(upload, work))


@dataclass(frozen=True)
class Channel:
    name: str
    summary: str
    noise: float
    criterion: str
    times: list[float]
    scores: list[float | None]
    """The criterion after each of ``times``. Less is better."""
    best: int


@dataclass(frozen=True)
class Outcome:
    shape: list[int]
    """Of the grid: samples, or ``[height, width]``, or ``[depth, height, width]``."""
    times: int
    channels: list[Channel]
    x: str
    notes: list[str]
    downloads: list[str]

    @classmethod
    def of(cls, result: Result) -> Outcome:
        pairs = zip(result.denoised.settings.channels, result.denoised.traces, strict=True)
        channels = [
            Channel(
                result.legend.column(index),
                filter.describe(),
                filter.noise.std,
                trace.label,
                trace.times.tolist(),
                nullable(trace.values),
                trace.best,
            )
            for index, (filter, trace) in enumerate(pairs)
        ]
        _, times, _, *grid = result.shape
        return cls(grid, times, channels, result.legend.x, result.notes, list(result.files))


@dataclass(frozen=True)
class Status:
    key: str
    name: str
    is_table: bool
    state: State
    task: str
    share: float | None
    error: str | None
    outcome: Outcome | None

    @classmethod
    def of(cls, job: Job) -> Status:
        state, upload = job.state, job.upload  # A job is done only after its result is there.
        outcome = None if job.result is None else Outcome.of(job.result)
        return cls(
            job.key, upload.name, upload.is_table, state, job.task, job.share, job.error, outcome
        )


TheOptions = Annotated[Options, Depends()]


@router.post("/upload")
def start(jobs: TheJobs, options: TheOptions, upload: TheUpload) -> Status:
    """Denoise the file that is the body. The extension of its ``name`` tells a table."""
    return options.start(jobs, upload)


@router.post("/item")
def start_on_item(jobs: TheJobs, library: TheLibrary, options: TheOptions, number: int) -> Status:
    """Denoise a copy of one of the collection's images, or the picture of any other object."""
    edition = library.latest()
    collection, id = edition.collection, edition.id(number)
    name = id.rpartition("/")[2]
    if "#" not in id and collection.kind(id) == "image":
        return options.start(jobs, _copy(collection.file(id), name))
    upload = Upload(f"{name}.png")
    upload.path.write_bytes(png(collection.picture(id, longest=None)).body)
    return options.start(jobs, upload)


@router.post("/{key}/again")
def again(jobs: TheJobs, options: TheOptions, key: str) -> Status:
    """Denoise the same file with other options, as a new job."""
    return options.start(jobs, jobs.get(key).upload)


@router.get("/{key}")
def status(jobs: TheJobs, key: str) -> Status:
    """How far the job is and, once it is done, what it found."""
    return Status.of(jobs.get(key))


@router.delete("/{key}", status_code=204)
def remove(jobs: TheJobs, key: str) -> None:
    """Cancel the job, or let go of its result."""
    jobs.remove(key)


@router.get("/{key}/files/{kind}", response_class=FileResponse)
def download(result: TheResult, kind: str) -> FileResponse:
    """One of the outcome's ``downloads``."""
    check_choice("download", kind, result.files)
    file = result.files[kind]
    return FileResponse(file, filename=f"{result.stem}-{file.name}")


def _copy(file: Path, name: str) -> Upload:
    upload = Upload(name)
    try:
        if file.stat().st_size > MAX_BYTES:
            limit = f"the {MAX_BYTES >> 20} MiB that the app takes"
            raise Refusal(HTTPStatus(413), f"{name} is past {limit}. Use the command line.")
        shutil.copyfile(file, upload.path)
    except OSError as error:
        raise WarmerError(f"Cannot read {file}: {error.strerror}.") from error
    return upload
