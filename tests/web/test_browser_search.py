import json
import re
import sys

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import warmer
from warmer.features import siglip


def cards(page):
    return page.locator(".page .card")


def shown(page):
    """Each card's id and mark, as a screen reader is told them."""
    cards(page).first.wait_for()
    labels = cards(page).evaluate_all("cards => cards.map(card => card.ariaLabel)")
    return dict(label.rsplit(": ", 1) for label in labels)


def on_page(page, number):
    expect(page.get_by_role("heading", level=1)).to_contain_text(f"page {number}")
    return shown(page)


def pick(page, id):
    page.get_by_label("Find by file name").fill(id)
    expect(page.locator(".picks .card")).to_have_count(1)
    page.get_by_role("button", name=f"Find more like {id}").click()
    return on_page(page, 1)


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def test_a_search_by_mouse_is_saved_exported_and_resumed(visit, server, collection):
    page = visit(server, failing=["409"])
    first = list(pick(page, "grain/1.png"))
    assert all(id.startswith("grain") for id in first)
    pictures = page.locator(".page .picture")
    pictures.nth(0).click()
    pictures.nth(1).click(modifiers=["Shift"])
    pictures.nth(2).click(button="right")
    cards(page).nth(3).hover()
    cards(page).nth(3).get_by_role("button", name="Relevant", exact=True).click()
    pictures.nth(4).dblclick()
    marks = ["Relevant", "Partly relevant", "Not relevant", "Relevant", "No mark"]
    assert list(shown(page).values())[:5] == marks
    expect(page.locator(".tray .picture")).to_have_count(3)

    page.get_by_role("button", name="Rest is wrong").click()
    assert not set(on_page(page, 2)) & set(first)
    expect(page.get_by_role("button", name=f"Wrong {len(first) - 3}")).to_be_visible()
    expect(page.get_by_role("meter")).to_have_count(2)
    expect(page.locator(".left strong")).to_have_text(re.compile(r"\d"))

    warmer.Search(collection).save("taken")
    page.get_by_role("button", name="Save").click()
    page.get_by_label("Name").fill("taken")
    press(page, "Enter")
    page.get_by_role("button", name="Replace it").click()
    expect(page.locator(".kept")).to_have_text("Saved")
    saved = warmer.Search.load(collection, "taken").marks
    assert [saved[id] for id in first[:5]] == [
        "relevant",
        "partial",
        "irrelevant",
        "relevant",
        "irrelevant",
    ]

    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="JSON").click()
    rows = json.loads(download.value.path().read_text())
    assert {row["id"]: row["mark"] for row in rows if row["mark"]} == saved

    page.get_by_role("link", name="New search").click()
    page.get_by_role("button", name="Discard taken").click()
    page.get_by_role("button", name="Discard", exact=True).click()
    expect(page.get_by_role("link", name="taken")).to_have_count(0)
    page.get_by_role("button", name="taken 3 found").click()
    assert not set(on_page(page, 1)) & set(saved)
    expect(page.locator(".found strong")).to_have_text("3")


def test_a_search_by_keyboard_alone(visit, server):
    page = visit(server)
    start = page.get_by_role("button", name="Start without an example")
    start.wait_for()
    press(page, "Tab " * 9)
    expect(start).to_be_focused()
    press(page, "Enter")
    assert len({id[:5] for id in on_page(page, 1)}) == 3
    press(page, "1 2 3 1 ArrowLeft 0 ArrowRight Space")
    marked = shown(page)
    assert list(marked.values())[:5] == [
        "Relevant",
        "Partly relevant",
        "Not relevant",
        "No mark",
        "Relevant",
    ]
    expect(cards(page).nth(4)).to_have_css("outline-style", "solid")

    press(page, "x")
    on_page(page, 2)
    press(page, "z")
    assert on_page(page, 1) == marked
    press(page, "Control+z")
    expect(cards(page).nth(4)).to_have_attribute("data-mark", "")

    press(page, "ArrowDown Enter")
    expect(page.get_by_role("dialog").get_by_role("img", name=list(marked)[5])).to_be_visible()
    press(page, "3 Escape")
    expect(cards(page).nth(6)).to_be_focused()
    expect(cards(page).nth(5)).to_have_attribute("data-mark", "irrelevant")
    press(page, "a")
    on_page(page, 2)
    expect(page.locator(".found strong")).to_have_text(str(len(marked) - 3))
    press(page, "n")
    on_page(page, 3)
    press(page, "?")
    expect(page.get_by_role("dialog", name="Keyboard")).to_be_visible()


def test_no_mark_is_lost_to_a_reload_or_a_stopped_server(visit, server):
    page = visit(server, failing=["ERR_CONNECTION", "ERR_EMPTY_RESPONSE"])
    pick(page, "blots/0.png")
    press(page, "1 3 2")
    marked = shown(page)
    page.reload()
    assert shown(page) == marked

    server.stop()
    press(page, "End 1 Home 3")
    expect(page.locator(".kept")).to_contain_text("No connection")
    marked, address = shown(page), page.url
    press(page, "n")
    expect(page.get_by_role("alert")).to_contain_text("Cannot reach warmer")
    page.goto("about:blank")
    server.start()
    page.goto(address)
    assert shown(page) == marked

    server.stop()
    press(page, "2")
    expect(page.locator(".kept")).to_contain_text("No connection")
    server.start()
    expect(page.locator(".kept")).to_contain_text("kept as you go")
    assert shown(visit(server, address[address.index("#") :])) == shown(page) != marked


@pytest.mark.parametrize("how", ["drop", "paste"])
def test_an_image_starts_a_search_and_joins_one(visit, server, hand_over, encoded, how):
    page = visit(server, failing=["400"])
    page.locator(".drop-zone").wait_for()
    hand_over(page, how, "notes.png", b"no picture")
    expect(page.get_by_role("alert")).to_contain_text("Cannot read notes.png")
    hand_over(page, how, "mine.png", encoded("stripes"))
    assert all(id.startswith("stripes") for id in on_page(page, 1))
    hand_over(page, how, "more.png", encoded("blots"))
    expect(page.locator(".example")).to_have_count(2)
    page.get_by_role("button", name="Remove this image").first.click()
    expect(page.locator(".example")).to_have_count(1)
    press(page, "n")
    assert all(id.startswith("blots") for id in on_page(page, 2))


def test_words_start_a_search(visit, serve, reindex, collection, monkeypatch):
    def embed(pictures, _):
        angles = np.array([picture.grey.mean() / 160 for picture in pictures], np.float32)
        return np.column_stack([np.cos(angles), np.sin(angles)])

    # A stand-in for the network, which knows two words.
    monkeypatch.setattr(siglip, "embed", embed)
    monkeypatch.setattr(
        siglip, "embed_text", lambda text, _: np.eye(2, dtype="f4")[int(text == "bright")]
    )
    page = visit(serve(reindex(collection.source, features=["lbp", "siglip"])))
    page.get_by_label("Describe it in words").fill("bright")
    press(page, "Enter")
    assert all(id.startswith("stripes") for id in on_page(page, 1))


@pytest.mark.skipif(sys.platform == "win32", reason="its file names cannot hold markup")
def test_names_stay_text_and_masks_are_outlined(visit, serve, reindex, add_pictures, tmp_path):
    source, name = add_pictures(tmp_path / "own", range(5)), "<img src=x onerror=f()> & 'q'"
    (source / "grain/1.png").rename(source / f"{name}.png")
    (tmp_path / "masks").mkdir()
    mask = np.pad(np.full((16, 8), 255, np.uint8), [(8, 8), (0, 24)])
    Image.fromarray(mask).save(tmp_path / "masks" / f"{name}.png")
    page = visit(serve(reindex(source, masks=tmp_path / "masks")))
    pick(page, f"{name}.png")
    page.locator(".tray .picture").click()
    expect(page.get_by_role("dialog").get_by_role("heading")).to_have_text(f"{name}.png")
    outline, figure = (page.locator(part) for part in (".outline .halo", ".viewer figure"))
    box = outline.evaluate(
        "path => ['x', 'y', 'width', 'height'].map(side => path.getBBox()[side])"
    )
    assert box == pytest.approx([0, 0.25, 0.25, 0.5], abs=0.01)
    width = figure.bounding_box()["width"]
    figure.click()
    assert figure.bounding_box()["width"] > 2 * width
    page.get_by_label("Mask", exact=True).uncheck()
    expect(outline).to_be_hidden()
    press(page, "Escape n")
    expect(page.get_by_text("Every item has been shown")).to_be_visible()
    page.get_by_role("link", name="New search").click()
    expect(page.get_by_role("link", name=f"Like {name}.png")).to_be_visible()


def test_given_vectors_are_searched_by_their_ids(visit, serve, tmp_path):
    vectors = {"a/b <c>": np.random.default_rng(0).normal(size=(40, 3))}
    page = visit(serve(warmer.index_vectors(vectors, into=tmp_path / "v")))
    id = next(iter(pick(page, "39")))
    expect(page.locator(".page .no-picture").first).to_have_text(id)
    page.get_by_role("link", name="Maps").click()
    expect(page.locator(".map")).to_have_attribute("aria-busy", "false")


def test_themes_and_a_phones_width(visit, server):
    def assert_fits_and_is_labelled():
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        tree = page.locator("body").aria_snapshot()
        nameless = r"- (button|link|slider|checkbox|combobox|textbox|searchbox|img)(:| \[|$)"
        assert not re.search(nameless, tree, re.MULTILINE), tree

    phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True}
    page = visit(server, color_scheme="dark", **phone)
    page.locator(".picks").wait_for()
    assert_fits_and_is_labelled()
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 20, 21)")
    page.get_by_role("button", name="light and dark").tap()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 245, 244)")
    pick(page, "grain/1.png")
    cards(page).first.get_by_role("button", name="Not relevant").tap()
    expect(cards(page).first).to_have_attribute("data-mark", "irrelevant")
    expect(page.get_by_role("button", name="Rest is wrong")).to_be_in_viewport(ratio=1)
    assert cards(page).first.evaluate("card => card.scrollWidth === card.clientWidth")
    assert_fits_and_is_labelled()
    cards(page).first.get_by_role("button", name="View at full size").tap()
    page.get_by_role("button", name="Denoise").tap()
    page.locator(".compare").wait_for()
    assert_fits_and_is_labelled()
    page.get_by_role("link", name="Maps").tap()
    expect(page.locator(".map")).to_have_attribute("aria-busy", "false")
    assert_fits_and_is_labelled()


def test_a_search_that_is_gone_says_so(visit, server):
    page = visit(server, "#/search/gone", failing=["404"])
    expect(page.get_by_role("alert")).to_contain_text("no such search")
    page.get_by_role("link", name="Start afresh").click()
    expect(page.get_by_text("What are you looking for?")).to_be_visible()
