import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from loopback import Cluster

from warmer.cli import main


@pytest.fixture(scope="session")
def data():
    """The folder of public evaluation data. Tests that need it are skipped without it."""
    if not os.environ.get("WARMER_DATA"):
        pytest.skip("WARMER_DATA is not set")
    return Path(os.environ["WARMER_DATA"]).resolve(strict=True)


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run ``warmer`` in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)
    # What a command prints must not depend on whether its test is the first to compile.
    monkeypatch.setattr("warmer.jit._first_miss", lambda: None)

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def in_process(monkeypatch):
    """Index without helper processes, so that a test's patches reach readers and features."""
    from warmer.collection import helper, isolation

    def each(function, items, *, patience):
        return ((n, got) for n, item in enumerate(items) for got in helper.attempt(function, item))

    monkeypatch.setattr(isolation, "each", each)


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """A real Dask scheduler with two one-thread workers, each a process, on loopback."""
    with Cluster(tmp_path_factory.mktemp("cluster"), workers=2) as running:
        yield running
