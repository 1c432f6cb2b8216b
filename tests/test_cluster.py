import os
import socket
import sys

import psutil
import pytest

from warmer import WarmerError, parallel
from warmer import cluster as spreading


def test_work_runs_on_the_workers_in_order_and_on_one_thread_each(cluster):
    def work(number):
        return number, os.getpid(), parallel.thread_count()

    with spreading.joined(cluster.address):
        numbers, places, threads = zip(*spreading.imap(work, range(30)), strict=True)
    assert numbers == tuple(range(30))
    assert set(places) <= {worker.pid for worker in cluster.workers}
    assert set(threads) == {1}
    assert {place for _, place, _ in spreading.imap(work, range(3))} == {os.getpid()}


def test_a_fault_on_a_worker_reaches_the_user(cluster):
    def fail(_):
        raise WarmerError("Cannot read it.")

    with spreading.joined(cluster.address), pytest.raises(WarmerError, match="Cannot read it"):
        list(spreading.imap(fail, [1]))


def test_the_test_cluster_listens_on_loopback_only(cluster):
    processes = [psutil.Process(process.pid) for process in (cluster.scheduler, *cluster.workers)]
    ends = [end for process in processes for end in process.net_connections()]
    assert {end.laddr.ip for end in ends if end.status == "LISTEN"} == {"127.0.0.1"}


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(WarmerError, match=r"\[cluster\]"), spreading.joined("anywhere"):
        pass


def test_a_scheduler_that_cannot_be_reached_is_named(monkeypatch):
    monkeypatch.setattr(spreading, "_PATIENCE", 0.1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in f"127.0.0.1:{closed.getsockname()[1]}", "no-such://scheme", "":
            with pytest.raises(WarmerError, match="Cannot reach"), spreading.joined(address):
                pass
