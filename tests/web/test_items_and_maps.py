import re
import shutil
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from warmer.web import pictures


def pixels(response):
    return np.asarray(Image.open(BytesIO(response.raise_for_status().content)).convert("L"), float)


def test_an_item_is_found_by_name_and_shown(server, collection):
    listing = server("GET", "/items?match=GRAIN/1&count=3")
    assert listing["total"] == sum("grain/1" in id for id in collection.ids) > 3
    for item in listing["items"]:
        original, path = (
            np.asarray(Image.open(collection.file(item["id"]))),
            f"/items/{item['number']}",
        )
        assert np.array_equal(pixels(server.api.get(f"{path}/picture")), original)
        assert np.abs(pixels(server.api.get(f"{path}/thumbnail")) - original).mean() < 6
        assert server("GET", f"{path}/outline") == []


def test_an_outline_runs_along_the_masks_edges():
    mask = np.zeros((20, 40), bool)
    mask[5:, :10] = True
    [line] = pictures.outline(mask)
    assert [*np.min(line, 0), *np.max(line, 0)] == pytest.approx([0, 0.25, 0.25, 1])


def test_units_share_out_the_items_and_tiles_show_their_labels(server, collection):
    level, query = collection.generation.spaces["lbp"].levels[-1], "feature=lbp&level=1"
    units = server("GET", f"/map?{query}")
    tile = pixels(server.api.get(f"/map/tile?{query}&row=0&column=0&cell=32"))
    cells, everything = tile.reshape(8, 32, 8, 32).swapaxes(1, 2).reshape(64, 32, 32), []
    for unit, (count, cell) in enumerate(zip(units["counts"], cells, strict=True)):
        ids = [item["id"] for item in server("GET", f"/map/unit?{query}&unit={unit}")["items"]]
        assert len(ids) == count
        assert all(level.units[collection.row(id)] == unit for id in ids)
        label = collection.file(collection.ids[level.labels.flat[unit]])
        assert np.abs(cell - (Image.open(label) if ids else 128)).mean() < 8
        everything += ids
    assert sorted(everything) == sorted(collection.ids)
    for route in ("map?feature=x&level=0", "map?feature=lbp&level=2", f"map/unit?{query}&unit=64"):
        assert "Choose" in server("GET", f"/{route}", 400)["detail"]


def test_lost_files_leave_the_rest_working(serve, reindex, add_pictures, tmp_path):
    server = serve(reindex(source := add_pictures(tmp_path / "own", range(12))))
    shutil.rmtree(source / "grain")
    lost = server("GET", "/items?match=grain")["items"][0]
    assert "Cannot read" in server("GET", f"/items/{lost['number']}/thumbnail", 400)["detail"]
    assert pixels(server.api.get("/map/tile?feature=lbp&level=0&row=0&column=0")).size


def test_without_a_collection_its_routes_say_so(serve):
    assert "warmer serve COLLECTION" in serve()("GET", "/items", 404)["detail"]


def test_the_manual_lists_every_route(server):
    manual = (Path(__file__).parents[2] / "docs/web.md").read_text()
    paths = server("GET", "/openapi.json")["paths"]
    routes = {(method.upper(), path) for path, methods in paths.items() for method in methods}
    assert set(re.findall(r"^\| `(GET|POST|DELETE) (/api/[^`?]*)", manual, re.MULTILINE)) == routes
