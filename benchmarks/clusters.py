"""Two Dask clusters to race: of one one-thread worker, and of two."""

import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from loopback import Cluster


@contextmanager
def one_and_two():
    """A scratch folder, and the clusters."""
    with (
        TemporaryDirectory() as scratch,
        Cluster(Path(mkdtemp(dir=scratch)), workers=1) as one,
        Cluster(Path(mkdtemp(dir=scratch)), workers=2) as two,
    ):
        yield Path(scratch), (one, two)
