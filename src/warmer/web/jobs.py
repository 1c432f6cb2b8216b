"""Long work, done one piece at a time beside the requests, with progress to ask for."""

import logging
import secrets
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Literal

from warmer import progress
from warmer.errors import WarmerError
from warmer.web.refusals import Refusal
from warmer.web.results import Result
from warmer.web.uploads import Upload

_MOST_WAITING = 16
# Results are held in memory, so the oldest go when there are more than this.
_MOST_KEPT = 32
_MOST_SAMPLES = 400_000_000

type State = Literal["waiting", "running", "done", "failed"]


@dataclass(eq=False)
class Job:
    """One denoising of one file."""

    upload: Upload
    key: str = field(default_factory=lambda: secrets.token_urlsafe(12))
    state: State = "waiting"
    task: str = "Waiting for an earlier file"
    share: float | None = None
    """How much of the task is done, where that is known."""
    error: str | None = None
    result: Result | None = None
    cancelled: bool = False

    def run(self, work: Callable[[Upload], Result]) -> None:
        try:
            with progress.watched_by(self._watch), progress.task("Reading"):
                self.state = "running"
                with self.upload.named_in_errors():
                    self.result = work(self.upload)
        except (WarmerError, CancelledError) as error:
            self.error = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("Denoising failed")
            self.error = f"Denoising failed with {type(error).__name__}. See the server's output."
        self.state = "failed" if self.result is None else "done"

    @contextmanager
    def _watch(self, description: str, total: float | None) -> Iterator[progress.Advance]:
        def advance(amount: float) -> None:
            if self.cancelled:
                raise CancelledError
            if total:
                self.share = min((self.share or 0) + amount / total, 1)

        self.task, self.share = description, None
        advance(0)
        yield advance


class Jobs:
    """The jobs of one server. Whoever knows a job's key may see it."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()
        self._worker = ThreadPoolExecutor(1, "warmer-job")

    def start(self, upload: Upload, work: Callable[[Upload], Result]) -> Job:
        upload.check_pixels()
        with self._lock:
            if sum(job.state == "waiting" for job in self._jobs.values()) >= _MOST_WAITING:
                raise Refusal(
                    HTTPStatus.TOO_MANY_REQUESTS,
                    f"{_MOST_WAITING} files are waiting already. Try again when they are done.",
                )
            self._forget_oldest()
            job = Job(upload)
            self._jobs[job.key] = job
        self._worker.submit(job.run, work)
        return job

    def get(self, key: str) -> Job:
        if (job := self._jobs.get(key)) is None:
            raise Refusal(
                HTTPStatus.NOT_FOUND, "This result is no longer kept. Drop the file again."
            )
        return job

    def remove(self, key: str) -> None:
        """Stop a job at its next report of progress, and let go of its files."""
        with self._lock:
            self.get(key).cancelled = True
            del self._jobs[key]

    def close(self) -> None:
        for key in list(self._jobs):
            self.remove(key)
        self._worker.shutdown()

    def _forget_oldest(self) -> None:
        finished = [job for job in self._jobs.values() if job.state in ("done", "failed")]
        samples = 0
        for age, job in enumerate(reversed(finished)):
            samples += job.result.denoised.data.size if job.result else 0
            if age >= _MOST_KEPT or samples > _MOST_SAMPLES:
                del self._jobs[job.key]
