import numpy as np
from playwright.sync_api import expect

# The canvas's colour at some shares of its width and height, once it has been drawn.
COLOURS = """async (canvas, places) => {
  await new Promise((go) => requestAnimationFrame(() => setTimeout(go)));
  const { width, height } = canvas;
  const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
  const starts = places.map(([x, y]) => 4 * (~~(y * height) * width + ~~(x * width)));
  return starts.map((start) => [...data.slice(start, start + 4)]);
}"""
GRID = [[x, y] for x in np.linspace(0.15, 0.85, 41) for y in np.linspace(0.15, 0.85, 41)]


def tints(canvas):
    """How many places are orange, and how many are blue or violet. The pictures are all grey."""
    canvas.evaluate(COLOURS, [])
    expect(canvas).to_have_attribute("aria-busy", "false")
    red, _, blue, _ = np.transpose(canvas.evaluate(COLOURS, GRID))
    return int(np.sum(red - blue > 30)), int(np.sum(blue - red > 30))


def test_a_unit_is_marked_and_the_overlays_follow(visit, server):
    page = visit(server, "#/maps")
    canvas = page.locator(".map")
    assert tints(canvas) == (0, 0)
    page.get_by_role("button", name="lbp").click()
    page.get_by_role("button", name="2 × 2").click()
    assert tints(canvas) == (0, 0)
    box = canvas.bounding_box()
    canvas.click(position={"x": 0.7 * box["width"], "y": 0.3 * box["height"]})
    expect(page.get_by_role("heading", name="Row 1, column 2")).to_be_visible()
    items = server("GET", "/map/unit?feature=lbp&level=0&unit=1")["items"]
    expect(page.locator(".unit .caption")).to_have_text([i["id"].partition("/")[2] for i in items])

    with page.expect_response("**/field?feature=lbp&level=0*"):
        page.get_by_role("button", name="relevant").first.click()
    expect(page.get_by_role("button", name="lbp")).to_contain_text("%")
    assert tints(canvas)[0] > 200
    page.get_by_label("Relevance").uncheck()
    assert tints(canvas) == (0, 0)
    page.get_by_label("Distances", exact=True).check()
    assert tints(canvas)[1] > 0

    page.get_by_role("link", name="Search").click()
    expect(page.locator(".found strong")).to_have_text(str(len(items)))


def test_zooming_goes_through_the_levels_and_dragging_pans(visit, server):
    page = visit(server, "#/maps", viewport={"width": 1100, "height": 400})
    canvas, level = page.locator(".map"), page.locator(".segments [aria-pressed=true]")
    expect(level).to_have_text("2 × 2")
    canvas.hover()
    page.mouse.wheel(0, -1000)
    expect(level).to_have_text("8 × 8")

    box = canvas.bounding_box()
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(*middle)
    page.mouse.down()
    page.mouse.move(middle[0] + 200, middle[1] + 100)
    page.mouse.up()
    canvas.press("ArrowUp")
    expect(page.get_by_role("heading", name="Row 4, column 3")).to_be_visible()
    canvas.press("ArrowLeft")
    expect(page.get_by_role("heading", name="Row 4, column 2")).to_be_visible()

    page.get_by_role("button", name="Show the whole map").click()
    expect(level).to_have_text("2 × 2")
    canvas.press("ArrowUp")
    expect(page.get_by_role("heading", name="Row 1, column 1")).to_be_visible()
    page.locator(".unit .card").first.wait_for()
    for key in ("Enter", "3", "Escape"):
        page.keyboard.press(key)
    expect(page.locator(".unit .card").first).to_have_attribute("data-mark", "irrelevant")
    expect(canvas).to_be_focused()
