"""A Dask cluster of real processes that only this machine can reach."""

import json
import subprocess
import sys
import time

# Even with --no-dashboard, a scheduler serves HTTP on every interface unless it is told where.
_PRIVATE = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    """A scheduler at ``address``, and one-thread ``workers`` that work in ``folder``."""

    def __init__(self, folder, *, workers):
        self._folder, self._count = folder, workers
        self._file = folder / "scheduler.json"

    def __enter__(self):
        from distributed import Client

        self.scheduler = self._start("scheduler", "--port", "0")
        self.workers = [self._start_worker() for _ in range(self._count)]
        try:
            self.address = self._await_address()
            self.client = Client(self.address, set_as_default=False)
            if self.workers:
                self.client.wait_for_workers(self._count, timeout=120)
        except BaseException:
            self._stop()
            raise
        return self

    def __exit__(self, *_):
        self.client.close()
        self._stop()

    def kill_worker(self):
        """End one worker without warning. A new one joins a few seconds later."""
        victim = self.workers.pop(0)
        victim.kill()
        victim.wait()
        self.workers.append(self._start_worker())

    def _start_worker(self):
        return self._start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", ".")

    def _start(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--scheduler-file", self._file]
        with (self._folder / "log.txt").open("a") as log:
            return subprocess.Popen(command + _PRIVATE, cwd=self._folder, stdout=log, stderr=log)

    def _await_address(self):
        while self.scheduler.poll() is None:
            try:
                return json.loads(self._file.read_text())["address"]
            except OSError, ValueError:
                time.sleep(0.05)
        raise RuntimeError((self._folder / "log.txt").read_text())

    def _stop(self):
        for process in [*self.workers, self.scheduler]:
            process.kill()
            process.wait()
