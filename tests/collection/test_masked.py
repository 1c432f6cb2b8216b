"""Indexing and searching with masks."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import warmer
from warmer.collection.indexing import update
from warmer.features.registry import CLASSIC, OF_MASKS

FEW = ["lbp", "shape", "extent"]


def defect(number):
    """Even numbers are spots and odd ones scratches."""
    mask = np.zeros((80, 96), bool)
    height, width = (3, 30 + number) if number % 2 else (8 + number // 4, 9)
    mask[20 + number :][:height, 15 + number :][:, :width] = True
    return mask


def save(path, array):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path)


@pytest.fixture
def parts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(12):
        grain = np.random.default_rng(number).normal(150, 4, (80, 96))
        save(f"parts/a/{number}.bmp", (grain - 70 * defect(number)).astype("u1"))
        save(f"masks/a/{number}.png", defect(number))


def numbers(hits):
    return sorted(int(Path(hit.id).stem) for hit in hits)


@pytest.mark.parametrize("masks", ["masks", "auto"])
def test_defects_are_found_by_their_shape(parts, masks):
    collection = warmer.index("parts", masks=masks)
    assert collection.features == [*CLASSIC, *OF_MASKS]
    assert numbers(warmer.Search(collection, like="a/5.bmp").next(5)) == [1, 3, 7, 9, 11]
    assert collection.mask("a/4.bmp")[defect(4)].all()
    assert collection.mask("a/4.bmp").sum() < 3 * defect(4).sum()


def test_masks_are_remembered_and_only_a_changed_one_costs_work(parts, decoded):
    first = warmer.index("parts", masks="masks", features=FEW)
    warmer.Search(first, like="a/0.bmp").save("kept")
    decoded.clear()
    assert warmer.index("parts").generation.name == first.generation.name
    assert first.is_current()
    save("masks/a/0.png", defect(1))
    collection, changes = update("parts")
    assert (decoded, changes.changed, first.is_current()) == (["0.bmp"], 1, False)
    shapes = dict(zip(*collection.vectors("shape"), strict=True))
    np.testing.assert_array_equal(shapes["a/0.bmp"], shapes["a/1.bmp"])
    assert warmer.Search.load(collection, "kept").marks == {"a/0.bmp": "relevant"}


def test_masks_can_be_added_and_taken_away(parts):
    whole = np.array(warmer.index("parts", features=["lbp"]).vectors("lbp")[1])
    masked = warmer.index("parts", masks="masks")
    assert masked.features == ["lbp", *OF_MASKS]
    assert not np.allclose(masked.vectors("lbp")[1], whole)
    plain = warmer.index("parts", masks="none")
    assert (plain.features, plain.mask("a/0.bmp")) == (["lbp"], None)
    np.testing.assert_array_equal(plain.vectors("lbp")[1], whole)


def test_odd_masks_are_used_or_reported_by_name(parts, cli):
    Path("masks/a/0.png").unlink()
    save("masks/a/1.png", np.zeros((80, 96), bool))
    save("masks/a/2.png", np.ones((40, 48), bool))
    Path("masks/a/3.png").write_text("no picture")
    Path("masks/a/4.png").rename("masks/a/4.bmp.png")
    Path("masks").rename("parts/masks")
    told = cli("index", "parts", "--masks", "parts/masks", "--features", ",".join(FEW)).stderr
    assert "2.png is 48 × 40 pixels, but its image is 96 × 80" in told
    assert "no mask are described whole: 1, first a/0.bmp" in told
    summary = json.loads(cli("info", "parts.warmer", "--json").stdout)
    assert (summary["items"], list(summary["skipped"])) == (10, ["a/2.bmp", "a/3.bmp"])
    collection = warmer.Collection("parts.warmer")
    assert (collection.mask("a/0.bmp"), collection.mask("a/1.bmp").any()) == (None, False)
    np.testing.assert_array_equal(collection.mask("a/4.bmp"), defect(4))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"masks": "nowhere"}, "not a folder"),
        ({"masks": "masks/a"}, "no mask for any image"),
        ({"masks": "parts"}, "cannot be told"),
        ({"masks": 3}, "Give a folder"),
        ({"features": ["shape"]}, "describes a mask"),
    ],
)
def test_unusable_masks_are_refused(parts, options, message):
    with pytest.raises(warmer.WarmerError, match=message):
        warmer.index("parts", **options)


def test_an_outside_example_brings_its_mask_or_has_one_found(parts, cli):
    collection = warmer.index("parts", masks="masks", features=FEW)
    image = np.array(Image.open("parts/a/5.bmp"))
    image[60:69, 70:79] = 130
    spot = np.zeros((80, 96), bool)
    spot[60:69, 70:79] = True
    save("query.png", image)
    save("spot.png", spot)
    assert {n % 2 for n in numbers(warmer.Search(collection, like=image).next(3))} == {1}
    search = warmer.Search(collection, like=warmer.Example(image, mask=spot))
    search.save("spot")
    hits = search.next(3)
    assert {n % 2 for n in numbers(hits)} == {0}
    assert warmer.Search.load(collection, "spot").next(3) == hits
    printed = cli("search", "parts.warmer", "--like", "query.png", "--mask", "spot.png").stdout
    assert printed.startswith(hits[0].id)


def test_a_box_crops_an_item_which_is_then_not_offered(parts):
    collection = warmer.index("parts", features=["lbp"])
    search = warmer.Search(collection, like=warmer.Example("a/5.bmp", box=(10, 20, 60, 50)))
    [(pixels, _)] = search.outside_examples
    np.testing.assert_array_equal(pixels, np.array(Image.open("parts/a/5.bmp"))[20:50, 10:60])
    assert 5 not in numbers(search.next())
    with pytest.raises(warmer.WarmerError, match="does not lie in its image of 96 × 80"):
        search.mark(relevant=warmer.Example("a/5.bmp", box=(10, 20, 600, 50)))
