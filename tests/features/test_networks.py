"""The real models, on a few of scikit-image's sample pictures."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest
from PIL import Image
from skimage import data as samples

import warmer
from warmer.features import networks
from warmer.features.registry import feature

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


@deep
def test_threads_share_one_network(tmp_path):
    from transformers import Dinov2Config, Dinov2Model

    config = Dinov2Config(hidden_size=12, num_hidden_layers=1, num_attention_heads=2)
    Dinov2Model(config).save_pretrained(tmp_path)
    with ThreadPoolExecutor(4) as threads:
        loaded = list(threads.map(networks.load, [str(tmp_path)] * 4, ["Dinov2Model"] * 4))
    assert len(set(map(id, loaded))) == 1


@deep
@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model_type": "whisper"}, "does not hold a tokenizer"),
        ({"model_type": "own", "auto_map": {"AutoTokenizer": ["own.Words", None]}}, "custom code"),
    ],
)
def test_a_tokenizer_without_words_or_with_code_is_refused(tmp_path, capsys, config, message):
    for name in "config.json", "tokenizer_config.json":
        (tmp_path / name).write_text(json.dumps(config))
    with pytest.raises(warmer.WarmerError, match=message):
        networks.load(str(tmp_path), "AutoTokenizer")
    assert not capsys.readouterr().out


def test_a_missing_extra_or_feature_is_named(photos, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(warmer.WarmerError, match=r"\[deep\]"):
        networks.load("unloaded", "Dinov2Model")
    collection = warmer.index(photos, into=tmp_path, features=["lbp"])
    with pytest.raises(warmer.WarmerError, match=r"--features \+siglip"):
        warmer.Search(collection, text="a cat")
