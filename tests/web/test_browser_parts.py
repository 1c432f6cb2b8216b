import re

import pytest
from playwright.sync_api import expect


def button(page, name):
    return page.get_by_role("button", name=name, exact=True).last


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def test_a_box_a_marked_region_and_keywords(visit, serve, archive):
    page = visit(serve(archive))
    page.get_by_label("Find by file name").fill("discs/0.")
    expect(page.locator(".pick")).to_have_count(1)
    button(page, "View discs/0.png").click()
    frame = page.locator("figure").bounding_box()
    page.mouse.move(frame["x"] + 0.05 * frame["width"], frame["y"] + 0.1 * frame["height"])
    page.mouse.down()
    page.mouse.move(frame["x"] + 0.45 * frame["width"], frame["y"] + 0.9 * frame["height"])
    page.mouse.up()
    page.keyboard.press("Enter")
    first = page.locator(".page .card").first
    expect(first.locator(".caption")).to_contain_text("red")
    expect(first.locator(".matched .halo")).to_be_visible()

    page.keyboard.press("Enter")
    expect(page.get_by_role("img", name="The region")).to_be_visible()
    page.locator(".side .match .picture").click()
    enter(page, "Add a keyword", "<Round>")
    button(page, "red").click()
    expect(page.get_by_role("img", name="Where “red” is")).to_be_visible()
    button(page, "Close").click()
    expect(first).to_have_attribute("aria-label", re.compile("A part is marked"))
    expect(first.locator(".caption")).to_contain_text("<round>")
    others = page.locator(".page .card").count() - 1
    page.keyboard.press("x")
    expect(button(page, f"Wrong {others}")).to_be_visible()

    enter(page, "Filter by keyword", "-blue")
    expect(button(page, "keyword not blue")).to_be_visible()
    expect(page.locator(".page .caption", has_text="blue")).to_have_count(0)
    button(page, "keyword not blue").click()
    expect(page.locator(".page .caption").first).to_contain_text("blue")


def test_video_plays_from_the_match_and_documents_stay_text(visit, serve, archive):
    page = visit(serve(archive))
    enter(page, "Describe it in words", "lighthouse")
    page.locator(".page .card").first.get_by_text("0:01.0–0:02.0").click()
    page.wait_for_function("() => document.querySelector('video')?.played.length")
    start = page.locator("video").evaluate("video => video.played.start(0)")
    assert start == pytest.approx(1, abs=0.05)
    page.keyboard.press("Escape")

    page.locator(".query select").select_option("Shots")
    page.locator(".card[aria-label^='old.avi#shot2'] .time").click()
    expect(page.get_by_text("A reduced copy of 0:01.0–0:02.0")).to_be_visible()
    page.wait_for_function("() => document.querySelector('video').played.length")
    page.keyboard.press("Escape")

    page.locator(".query select").select_option("Anything")
    expect(page.locator(".card[aria-label^='film.webm:']")).to_be_visible()
    enter(page, "Words", "minutes")
    expect(page.locator(".page .words").first).to_contain_text("<b>bare</b> notes")
    page.keyboard.press("Enter")
    expect(page.locator("article .text")).to_contain_text("<script>f()</script> Minutes.")
    expect(page.locator("article mark")).to_have_text("Minutes")
    page.keyboard.press("Escape")
    enter(page, "Words", "gulls")
    expect(page.locator(".page .caption").first).to_have_text("Gulls")
    page.keyboard.press("Enter")
    expect(page.locator("article .text")).to_contain_text("Gulls <i>nest</i> here.")
    page.locator("article").get_by_role("button", name="Terns").click()
    expect(page.locator("article .text").last).to_have_text("Terns dive.")


def test_words_that_match_nothing_give_guesses(visit, serve, archive):
    page = visit(serve(archive))
    enter(page, "Describe it in words", "zzqx")
    expect(page.get_by_text("these are guesses")).to_be_visible()
    enter(page, "Words", "gulls")
    expect(page.get_by_text("these are guesses")).to_be_hidden()


def test_teaching_and_forgetting(visit, server, collection):
    _, state = server.begin(like=[server.number(f"grain/{n}.png") for n in range(1, 20, 3)])
    server("POST", f"/searches/{state['key']}/save", json={"name": "old"})
    page = visit(server, f"#/search/{state['key']}")
    button(page, "Teach").click()
    enter(page, "Name of the concept", "grain")
    page.get_by_label("Add a concept").select_option("grain")
    expect(button(page, "concept grain")).to_be_visible()

    page.get_by_role("link", name="Teach").click()
    button(page, "Rank and tag").click()
    button(page, "Tag these").click()
    expect(page.get_by_role("button", name="Show where grain is")).to_be_visible()
    assert {id[:5] for id in collection.keywords} == {"grain"}
    button(page, "Delete grain").click()
    button(page, "Delete").click()
    expect(page.locator(".lesson")).to_have_count(0)

    button(page, "Learn an attribute").click()
    button(page, "Folders").click()
    enter(page, "Name", "sort")
    page.get_by_role("link", name="See its map").click()
    expect(page.locator(".maps .legend li")).to_have_text(["blots", "grain", "stripes"])
    expect(page.locator(".map")).to_have_attribute("aria-busy", "false")
    page.get_by_role("button", name="history").click()
    expect(page.locator(".segments button")).to_have_count(1)

    page.get_by_role("link", name="warmer").click()
    button(page, "Delete old").click()
    button(page, "Delete").click()
    expect(button(page, "Delete old")).to_have_count(0)
    assert "history" not in collection.features
