import threading

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from warmer import limits, progress
from warmer.web.api import denoising

# The spread of the values in the top left 32 × 32 pixels of an image.
SPREAD = """(image) => {
  const pen = new OffscreenCanvas(32, 32).getContext("2d");
  pen.drawImage(image, 0, 0);
  const reds = [...pen.getImageData(0, 0, 32, 32).data].filter((_, index) => index % 4 === 0);
  const mean = (values) => values.reduce((a, b) => a + b) / values.length;
  return Math.sqrt(mean(reds.map((value) => value ** 2)) - mean(reds) ** 2);
}"""


def spread(page, name):
    return page.get_by_alt_text(name, exact=True).evaluate(SPREAD)


def test_an_image_is_compared_scrubbed_probed_and_downloaded(
    visit, serve, hand_over, encoded, noisy
):
    page = visit(serve())
    page.locator(".drop-zone").wait_for()
    hand_over(page, "drop", "<b>plate.png", encoded(noisy))
    expect(page.get_by_role("heading", level=1)).to_have_text(
        "<b>plate.png · 96 × 72", timeout=120_000
    )
    expect(page.locator(".compare")).to_have_attribute("aria-busy", "false")
    assert spread(page, "After") < 4 < 10 < spread(page, "Before")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert np.asarray(Image.open(download.value.path()))[:, :40].std() < 4

    divider, box = (
        page.get_by_role("slider", name="Before and after"),
        page.locator(".compare").bounding_box(),
    )
    divider.drag_to(page.locator(".compare"), target_position={"x": box["width"] / 5, "y": 99})
    divider.press("ArrowRight")
    expect(divider).to_have_attribute("aria-valuenow", "25")
    expect(page.get_by_alt_text("After")).to_have_css("clip-path", "inset(0px 0px 0px 25%)")

    page.locator(".compare").click(
        position={"x": box["width"] * 60.5 / 96, "y": box["height"] * 9.5 / 72}
    )
    expect(page.get_by_text("Column 60, row 9")).to_be_visible()
    page.keyboard.press("ArrowDown")
    expect(page.get_by_text("Column 60, row 10")).to_be_visible()
    page.get_by_role("button", name="Zoom in").click()
    expect(page.get_by_alt_text("Before")).to_have_js_property("naturalWidth", 48)
    expect(page.locator(".overview")).to_be_visible()

    page.get_by_label("Method").select_option("diffusion")
    with page.expect_navigation():
        page.get_by_role("button", name="Denoise again").click()
    expect(page.get_by_label("Method")).to_have_value("diffusion")
    spreads = []
    for step in (0, 1, 3):
        page.get_by_role("slider", name="Diffusion time").fill(str(step))
        spreads.append(spread(page, f"After · step {step}"))
    assert spread(page, "Before") == spreads[0] > spreads[1] > spreads[2]
    page.get_by_role("button", name="Back to the result").click()
    page.get_by_role("button", name="Removed").click()
    assert spread(page, "Removed, ±36") == pytest.approx(255 / 6, rel=0.15)


def test_a_table_shows_error_bars_changes_and_weights(visit, serve, log):
    page = visit(serve())
    with page.expect_file_chooser() as chooser:
        page.locator(".drop-zone").click()
    chooser.value.set_files({"name": "well.csv", "mimeType": "text/csv", "buffer": log})
    expect(page.get_by_role("heading", name="gamma by depth")).to_be_visible(timeout=120_000)
    plots = page.locator(".plots")
    expect(plots.locator(".change")).to_have_count(1)
    assert plots.locator(".bars").get_attribute("d").count("Z") == 2  # Either side of the gap.
    page.get_by_text("1 change point").click()
    expect(page.get_by_role("cell", name="160", exact=True)).to_be_visible()

    plots.click()
    expect(page.get_by_role("img", name="Weights around the point")).to_be_visible()
    with page.expect_response(lambda response: "start=0&count=300" not in response.url):
        plots.drag_to(
            plots, source_position={"x": 500, "y": 90}, target_position={"x": 650, "y": 90}
        )
    expect(plots.locator(".change")).to_have_count(0)
    page.get_by_role("combobox", name="Column").select_option(index=1)
    page.get_by_role("slider", name="Diffusion time").fill("1")
    expect(page.get_by_role("heading", name="<i>rho</i> by depth · step 1")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Change points").click()
    assert download.value.suggested_filename == "well-changes.csv"


def test_progress_shows_while_searching_goes_on(visit, server, hand_over, monkeypatch):
    def endless(*_, **__):
        with progress.task("Filtering", 2) as advance:
            advance(1)
            while not threading.Event().wait(0.02):
                advance(0)

    monkeypatch.setattr(denoising, "denoise_upload", endless)
    page = visit(server, "#/denoise")
    page.locator(".drop-zone").wait_for()
    hand_over(page, "paste", "slow.png", b"")
    expect(page.get_by_role("progressbar")).to_have_attribute("value", "0.5")
    page.get_by_role("link", name="Search").click()
    page.locator(".picks .card").first.click()
    expect(page.locator(".page .card").first).to_be_visible()
    page.get_by_role("link", name="Denoise").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".drop-zone")).to_be_visible()


def test_faults_and_the_lack_of_a_collection_are_explained(visit, serve, hand_over, tmp_path):
    page = visit(serve())
    with (tmp_path / "huge.tif").open("wb") as huge:
        huge.truncate(limits.UPLOAD_BYTES + 1)
    with page.expect_file_chooser() as chooser:
        page.locator(".drop-zone").click()
    chooser.value.set_files(huge.name)
    expect(page.get_by_role("alert")).to_contain_text("huge.tif is past the 2048 MiB")
    hand_over(page, "drop", "notes.png", b"no picture")
    expect(page.locator("main").get_by_role("alert")).to_contain_text("Cannot read notes.png")
    page.get_by_role("link", name="Search").click()
    expect(page.get_by_text("No collection is open")).to_be_visible()
