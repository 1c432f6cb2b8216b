"""Folders that mix pictures, mail and pages, or lack one of them, under all that uses them."""

import io
import json
import mailbox
from email.message import EmailMessage

import numpy as np
import pytest
from PIL import Image

import warmer
from warmer.search.labels import folder_labels


def spotted(seed):
    """A dark spot on a noisy ground, as PNG. Even seeds are dark all over."""
    random = np.random.default_rng(seed)
    pixels = random.normal(110 + 90 * (seed % 2), 4, (64, 64))
    pixels[20:30, 14 + seed : 26 + seed] = random.normal(25, 8, (10, 12))
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def letter(words, seed=None):
    message = EmailMessage()
    message["Subject"] = words
    message.set_content(words)
    if seed is not None:
        message.add_attachment(spotted(seed), "image", "png", filename="spot.png")
    return message


@pytest.fixture
def folder(tmp_path):
    (source := tmp_path / "in").mkdir()
    return source


@pytest.fixture
def index(folder, tmp_path, in_process):
    def run(**options):
        options.setdefault("features", ["grey_histogram"])
        return warmer.index(folder, into=tmp_path / "c", **options)

    return run


@pytest.fixture
def mixed(folder):
    (folder / "site/news").mkdir(parents=True)
    (folder / "site/news/a.html").write_text('<p>news<img src="../../0.png">')
    (folder / "0.png").write_bytes(spotted(0))
    (folder / "note.eml").write_bytes(letter("note", 0).as_bytes())
    for name, seeds in ("dark", (2, 4, 6)), ("light", (1, 3, 5)):
        box = mailbox.mbox(folder / f"{name}.mbox")
        for seed in seeds:
            box.add(letter(f"{name} {seed}", seed))
        box.close()


def test_defects_are_found_in_attachments_and_pages_too(mixed, index):
    index()
    c = index(masks="auto", features=["grey_histogram", "extent"])
    for feature in "grey_histogram", "extent":
        vectors = dict(zip(*c.vectors(feature), strict=True))
        for copy in "note.eml#image1", "site/news/a.html#../../0.png":
            np.testing.assert_array_equal(vectors[copy], vectors["0.png"])
    assert 100 < c.mask("note.eml#image1").sum() == c.mask("0.png").sum() < 300


def test_evaluation_finds_labelled_parts_and_takes_a_mailbox_for_a_folder(mixed, index):
    c = index()
    labels = folder_labels(c)
    assert sorted(labels.values()) == [*["dark.mbox"] * 3, *["light.mbox"] * 3, "site/news"]
    pictures = {f"{id}#image1": label for id, label in labels.items() if "#" in id}
    for given in labels, pictures:
        result = warmer.evaluate(c, given, methods="gp", searches=2, rounds=1, page=2)
        assert result.recall == {"gp": [1]}
    with pytest.raises(warmer.WarmerError, match=r"several kinds \(image, message, page\)"):
        warmer.evaluate(c, labels | pictures)


def test_baselines_see_the_features_that_rankers_see(tmp_path, cli):
    noise = np.random.default_rng(0).normal(size=(60, 2))
    ids = [f"{number % 6}/{number}" for number in range(60)]
    c = warmer.index_vectors({"faces": noise}, into="c", ids=ids)
    for kind in "012345":
        warmer.tag(c, [id for id in ids if id[0] == kind], add=kind)
    command = "evaluate", "c", "--methods", "gp,linear-svm", "--searches", 3, "--rounds", 2
    told = cli(*command, "--json")
    assert "Taught features take part: keywords." in told.stderr
    assert [r[-1] for r in json.loads(told.stdout)["recall"].values()] == [1, 1]
    blind = cli(*command, "--json", "--features", "faces")
    assert all(r[-1] < 0.6 for r in json.loads(blind.stdout)["recall"].values())


def test_a_message_is_no_duplicate_of_its_own_picture(mixed, folder, index):
    (folder / "plain.eml").write_bytes(letter("words alone").as_bytes())
    c = index()
    assert warmer.duplicates(c, "note.eml") == warmer.duplicates(c, "note.eml#image1")
    assert "note.eml#image1" not in warmer.duplicates(c, "note.eml")
    with pytest.raises(warmer.WarmerError, match="has no picture"):
        warmer.duplicates(c, "plain.eml")


def test_a_pages_picture_is_exported_beside_the_page_and_can_be_again(mixed, index, tmp_path):
    c = index()
    search = warmer.Search(c, like="site/news/a.html#../../0.png")
    for force in False, True:
        search.export(tmp_path / "out", force=force)
    copies = [path.relative_to(tmp_path / "out") for path in tmp_path.glob("out/**/*.png")]
    assert [path.as_posix() for path in copies] == ["relevant/site/news/a.html#..%2F..%2F0.png.png"]
    warmer.learn_concept(c, "note", "note.eml#image1").export(tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text())[0]["part"]["heading"] == "spot.png"


def test_a_search_resumes_after_its_kind_has_gone(mixed, folder, index, cli):
    warmer.Search(index(), kind="page").save("pages")
    assert "page 1" in cli("info", "c").stdout
    (folder / "site/news/a.html").unlink()
    index()
    assert len(cli("search", "c", "--resume", "pages", "-n", 3).stdout.splitlines()) == 3


def test_regions_stay_when_features_are_listed(folder, index):
    (folder / "0.png").write_bytes(spotted(0))
    assert index(segments=True).features == index().features
    assert index(segments=False).features == ["grey_histogram"]


def test_keywords_follow_a_message_to_another_mailbox_and_back(mixed, folder, index):
    c = index()
    name = c.parts("dark.mbox")[0].partition("#")[2]
    warmer.tag(c, [f"dark.mbox#{name}", f"dark.mbox#{name}#image1"], add="kept")
    for old, new in ("dark", "light"), ("light", "dark"):
        boxes = [mailbox.mbox(folder / f"{box}.mbox") for box in (old, new)]
        boxes[1].add(boxes[0].pop(0 if old == "dark" else 3))
        for box in boxes:
            box.close()
        assert list(index().keywords) == [f"{new}.mbox#{name}", f"{new}.mbox#{name}#image1"]


def test_marks_do_not_pass_to_another_region_of_the_same_name(folder, index):
    (folder / "0.png").write_bytes(spotted(0))
    warmer.tag(index(segments=True), ["0.png", "0.png#segment1"], add="spot")
    (folder / "0.png").write_bytes(spotted(20))
    assert list(index().keywords) == ["0.png"]
    (folder / "0.png").write_bytes(spotted(0))
    assert list(index().keywords) == ["0.png", "0.png#segment1"]


def test_a_folder_without_pictures_says_so(folder, index):
    (folder / "empty.mbox").touch()
    with pytest.raises(warmer.WarmerError, match="no picture and no text"):
        warmer.Search(index())
    (folder / "plain.eml").write_bytes(letter("words alone").as_bytes())
    with pytest.raises(warmer.WarmerError, match="no pictures to compare"):
        warmer.learn_concept(c := index(), "grey", np.zeros((20, 20), np.uint8))
    assert warmer.Concept.names(c) == []


def test_keywords_are_kept_beside_given_vectors_of_that_name(tmp_path):
    c = warmer.index_vectors({"keywords": np.eye(3)}, into=tmp_path)
    warmer.tag(c, "1", add="hat")
    assert c.keywords == {"1": ["hat"]}
    np.testing.assert_array_equal(c.vectors("keywords")[1], np.eye(3))
