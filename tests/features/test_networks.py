"""The real models, on a few of scikit-image's sample pictures."""

import os
import sys
from importlib.util import find_spec

import pytest
from PIL import Image
from skimage import data as samples

import warmer
from warmer.features import networks
from warmer.features.registry import MODELS, feature

deep = pytest.mark.skipif(
    not (os.environ.get("CI") or all(map(find_spec, ["torch", "transformers"]))),
    reason="needs the extra 'deep'",
)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for name in "chelsea", "coffee", "rocket":
        Image.fromarray(getattr(samples, name)()).save(folder / f"{name}.bmp")
    return folder


@deep
def test_dinov2_is_added_alone_and_knows_a_cat_upside_down_and_grey(photos, tmp_path, monkeypatch):
    warmer.index(photos, into=tmp_path, features=["lbp"])
    with monkeypatch.context() as patch:
        patch.delattr(feature("lbp"), "vector")
        collection = warmer.index(photos, into=tmp_path, features=["+dinov2"])
    assert collection.features == ["lbp", "dinov2"]
    search = warmer.Search(collection, like=samples.chelsea()[::-1, :, 0])
    assert search.next(1)[0].id == "chelsea.bmp"
    assert search.weights["dinov2"] > 0.9


@deep
def test_siglip_finds_pictures_by_words_and_marks_overrule_them(photos, cli):
    cli("index", photos, "--into", "c", "--features", "siglip")
    printed = cli("search", "c", "--text", "a cup of coffee", "-n", 0, "--save", "s").stdout
    collection = warmer.Collection("c")
    assert (printed, warmer.Search.load(collection, "s").next(1)[0].id) == ("", "coffee.bmp")
    search = warmer.Search(collection, text="a cat")
    assert search.next(1)[0].id == "chelsea.bmp"
    search = warmer.Search(collection, text="a cat", unlike=photos / "chelsea.bmp")
    search.mark(relevant=photos / "rocket.bmp")
    assert search.next(1)[0].id == "rocket.bmp"


@deep
def test_a_model_is_loaded_from_a_folder_and_remembered(photos, cli):
    import torch
    from transformers import Dinov2Config, Dinov2Model

    torch.manual_seed(0)
    for name, width in ("small", 12), ("large", 24):
        config = Dinov2Config(hidden_size=width, num_hidden_layers=1, num_attention_heads=2)
        Dinov2Model(config).save_pretrained(name)
        cli("index", photos, "--into", "c", "--features", "dinov2", "--model", f"dinov2={name}")
        collection = warmer.index(photos, into="c")
        assert collection.vectors("dinov2")[1].shape == (3, width)
    assert warmer.Search(collection, like=samples.coffee()).next(1)[0].id == "coffee.bmp"
    wrong = "--features", "siglip", "--model", "siglip=small"
    assert "Cannot load the model" in cli("index", photos, "--into", "c", *wrong, status=1).stderr
    assert collection.is_current()


def test_a_missing_extra_or_feature_is_named(photos, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(warmer.WarmerError, match=r"\[deep\]"):
        networks.load.__wrapped__(MODELS["dinov2"], "Dinov2Model")
    collection = warmer.index(photos, into=tmp_path, features=["lbp"])
    with pytest.raises(warmer.WarmerError, match=r"--features \+siglip"):
        warmer.Search(collection, text="a cat")
