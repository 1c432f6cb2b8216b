import csv
import json
import threading
import time
from io import BytesIO

import numpy as np
import pytest
import tifffile
from PIL import Image

import warmer
from warmer import progress
from warmer.web.api import denoising


def wait(server, job, *, while_in=("waiting", "running")):
    while job["state"] in while_in:
        time.sleep(0.02)
        job = server("GET", f"/jobs/{job['key']}")
    return f"/jobs/{job['key']}", job


def run(server, name, content, **options):
    params = {"name": name, "method": "diffusion"} | options
    return wait(server, server("POST", "/jobs/upload", params=params, content=content))


def picture(server, path, **query):
    response = server.api.get(path, params=query).raise_for_status()
    return np.asarray(Image.open(BytesIO(response.content)), float)


def test_an_image_comes_back_as_the_library_makes_it(serve, encoded, noisy):
    server, result = serve(), warmer.denoise(noisy, method="diffusion")
    path, job = run(server, '../a "b".png', encoded(noisy))
    [channel] = job["outcome"]["channels"]
    assert channel["scores"] == pytest.approx(result.trace.values)
    assert np.array_equal(picture(server, f"{path}/files/denoised"), np.rint(result.values))
    header = server.api.get(f"{path}/files/denoised").headers["Content-Disposition"]
    assert header.endswith("''a%20%22b%22-denoised.png")
    assert server("GET", f"{path}/files/settings") == json.loads(
        json.dumps(result.settings.to_dict())
    )

    window = {"top": 8, "left": 40, "side": 16}
    before, after, removed, start = (
        picture(server, f"{path}/picture", **window, **query)
        for query in [
            *({"view": v} for v in ("before", "after", "removed")),
            {"view": "after", "steps": 0},
        ]
    )
    assert np.array_equal(before, noisy[8:24, 40:56])
    assert np.array_equal(start, before)
    assert np.abs(after - result.values[8:24, 40:56]).max() < 0.51
    expected = (127.5 + 42.5 * (before - after) / result.noise.std).clip(0, 255)
    assert np.abs(removed - expected).max() < 3

    weights = server("GET", f"{path}/weights?point=36&point=44")
    by_column = np.reshape(weights["values"], weights["shape"]).sum(axis=0)
    assert by_column[: 48 - weights["start"][1]].sum() == pytest.approx(1, abs=0.1)
    for route in ("weights?point=99&point=0", "picture?view=after&steps=99", "signal", "files/x"):
        server("GET", f"{path}/{route}", 400)


def test_each_plane_of_a_deep_stack_can_be_seen(serve):
    levels = np.arange(6).reshape(2, 3, 1, 1, 1) * 3000 + np.arange(16) // 8 * 500 + 1000
    stack = np.random.default_rng(0).normal(levels, 50, (2, 3, 5, 16, 16)).astype(np.uint16)
    tifffile.imwrite(file := BytesIO(), stack, ome=True, metadata={"axes": "TCZYX"})
    path, job = run(server := serve(), "cells.ome.tif", file.getvalue())
    outcome = job["outcome"]
    assert (outcome["shape"], outcome["times"], len(outcome["channels"])) == ([5, 16, 16], 2, 3)
    shown = picture(server, f"{path}/picture", view="before", time=1, channel=2, z=4)
    assert np.corrcoef(shown.ravel(), stack[1, 2, 4].ravel())[0, 1] > 0.999
    assert len(server("GET", f"{path}/weights?point=2&point=3&point=3")["start"]) == 3
    server("GET", f"{path}/picture?view=before&channel=3", 400)


def test_a_table_gets_error_bars_and_changes(serve, log):
    path, job = run(server := serve(), "well.csv", log)
    assert [channel["name"] for channel in job["outcome"]["channels"]] == ["gamma", "<i>rho</i>"]
    signal = server("GET", f"{path}/signal")
    data, values, low, high = (
        np.array(signal[n], float) for n in ("data", "values", "low", "high")
    )
    assert np.flatnonzero(np.isnan(data) | np.isnan(values)).tolist() == [40]
    truth = np.repeat([10, 16], [120, 180])
    assert np.mean((low < truth) & (truth < high)) > 0.7
    assert np.nanmedian(high - low) < 1.5
    assert [change["position"] for change in signal["changes"]] == [160]
    rows = list(csv.DictReader(server.api.get(f"{path}/files/denoised").text.splitlines()))
    assert float(rows[7]["gamma"]) == pytest.approx(values[7], abs=0.01)
    assert server("GET", f"{path}/signal?start=100&count=3&steps=0")["x"] == [150, 150.5, 151]

    _, again = wait(server, server("POST", f"{path}/again?column=gamma&noise=2&method=diffusion"))
    assert [channel["noise"] for channel in again["outcome"]["channels"]] == [2]


def test_dates_are_sorted_and_given_as_milliseconds(serve):
    days = np.datetime64("2020-01-01") + np.arange(60)[::-1]
    text = "date,flow\n" + "".join(f"{day},{n % 7 + 30 * (n < 20)}\n" for n, day in enumerate(days))
    path, _ = run(server := serve(), "river.csv", text.encode())
    signal = server("GET", f"{path}/signal")
    assert signal["dates"]
    assert signal["x"] == sorted(days.astype("M8[ms]").astype(int).tolist())
    assert [change["position"] for change in signal["changes"]] == [signal["x"][40]]


@pytest.mark.parametrize("name", ["broken.png", "empty.csv", "no extension"])
def test_a_bad_file_is_reported_by_its_own_name(serve, name):
    path, job = run(server := serve(), name, b"")
    assert name in job["error"]
    assert "upload" not in job["error"]
    server("GET", f"{path}/files/denoised", 409)


def test_long_work_reports_progress_leaves_searching_free_and_can_be_cancelled(server, monkeypatch):
    stopped, sources = threading.Event(), []

    def endless(upload, **_):
        sources.append(upload.path)
        try:
            with progress.task("Filtering", 4) as advance:
                advance(1)
                while not stopped.wait(0.01):
                    advance(0)
        finally:
            stopped.set()

    monkeypatch.setattr(denoising, "denoise_upload", endless)
    path = f"/jobs/{server('POST', '/jobs/item?number=1')['key']}"
    while (job := server("GET", path))["share"] is None:
        time.sleep(0.01)
    assert (job["task"], job["share"]) == ("Filtering", 0.25)
    assert len(server("POST", "/searches", json={"like": [1]})["page"]["items"]) == 20
    assert not stopped.is_set()
    server("DELETE", path, 204)
    assert stopped.wait(30)
    server("GET", path, 404)
    server.stop()
    assert not sources[0].exists()
