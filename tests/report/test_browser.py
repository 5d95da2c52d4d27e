"""The pages in a real browser."""

import shutil

import pytest

from kernelproof.report import save

playwright = pytest.importorskip("playwright.sync_api", reason="needs `pip install playwright`")
COMMANDS = ["prove", "check", "audit"]


@pytest.fixture(scope="module")
def page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs Chromium on PATH: apt-get install chromium")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        yield browser.new_page(offline=True)
        browser.close()


@pytest.fixture
def visit(page, sample, tmp_path):
    def open_report(command, words="", fragment="", width=1200):
        path = tmp_path / f"{command}.html"
        save(sample(command, words), path)
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media="screen", color_scheme="light")
        page.goto(path.as_uri() + fragment)
        return page

    return open_report


@pytest.mark.parametrize("command", COMMANDS)
def test_a_page_needs_nothing_else_and_fits_a_phone(page, visit, command):
    events = []
    for kind in ("request", "console", "pageerror"):
        page.on(kind, lambda event: events.append(event))
    visit(command, " <img src=x.png> " + "long" * 60, width=360)
    page.click(".expand")
    assert [event.url for event in events] == [page.url]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_mathematics_is_typeset_and_an_erratum_stands_beside_its_repair(visit):
    page = visit("prove")
    over, under = (part.bounding_box() for part in page.locator("mfrac > *").all())
    assert over["y"] + over["height"] <= under["y"]
    assert page.locator("h2").first.inner_text() == "Errata"
    printed, repaired = (half.bounding_box() for half in page.locator(".pair > div").all())
    assert printed["y"] == repaired["y"]
    assert printed["x"] < repaired["x"]


@pytest.mark.parametrize("command", ["check", "audit"])
def test_failures_come_first(visit, command):
    first = visit(command).locator("main .item").first
    assert first.get_attribute("data-status") in ("refuted", "failed")


def test_results_are_filtered_by_words_and_by_status(visit):
    page = visit("prove")
    shown = page.locator(".item:visible .id")
    page.fill("input", "NEGATIVE square")
    assert shown.all_inner_texts() == ["square.sum"]
    page.click("button[value=refuted]")
    assert page.locator(".nothing").is_visible()
    page.fill("input", "")
    assert shown.all_inner_texts() == ["erratum.binomial"]


def test_a_link_opens_its_result(visit):
    page = visit("audit", fragment="#ours/at-the-data")
    assert page.locator(":target dl").is_visible()


def test_dark_mode_is_dark_and_print_is_white_and_unfolded(visit):
    page = visit("prove")
    paper = "getComputedStyle(document.body).backgroundColor.match(/\\d+/g).map(Number)"
    assert min(page.evaluate(paper)) > 200
    page.emulate_media(color_scheme="dark")
    assert max(page.evaluate(paper)) < 60
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.evaluate(paper) == [255, 255, 255]
    assert page.get_by_text("Expand", exact=False).is_visible()
    assert not page.locator(".filter").is_visible()
