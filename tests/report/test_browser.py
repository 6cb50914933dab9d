"""The page as a reader meets it: on a desk, on a phone and on paper."""

import csv
import shutil
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on the PATH")

DESK, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}
A4 = {"width": 680, "height": 1000}  # within the page's margins

# Texts that overprint one another, leave their figure, or are too small to read.
FLAWS = """() => [...document.querySelectorAll("svg")].flatMap((svg) => {
  const frame = svg.getBoundingClientRect();
  const texts = [...svg.querySelectorAll("text")].filter((text) => text.textContent)
    .map((text) => [text.textContent, text.getBoundingClientRect()]);
  const shared = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]);
  return texts.flatMap(([name, a], index) => [
    ...texts.slice(index + 1)
      .filter(([, b]) => shared(a, b, "left", "right") > 0 && shared(a, b, "top", "bottom") > 2)
      .map(([other]) => `${name} overlaps ${other}`),
    ...(shared(a, frame, "left", "right") < a.width - 1
      || shared(a, frame, "top", "bottom") < a.height - 1 ? [`${name} is cut off`] : []),
    ...(Math.max(a.width, a.height) < 10 ? [`${name} is too small`] : []),
  ]).map((flaw) => `${svg.parentElement.id}: ${flaw}`);
})"""
# Each table or drawing that is wider than its box: its caption, and whether a hint shows.
WIDE = """() => [...document.querySelectorAll(".scroll")]
  .filter((box) => box.scrollWidth > box.clientWidth + 1)
  .map((box) => [box.parentElement.querySelector("figcaption").textContent.slice(0, 40),
                 box.previousElementSibling.checkVisibility()])"""
UNFOLD = """async () => {
  dispatchEvent(new Event("beforeprint"));
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
}"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser, tmp_path):
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    page, faults, fetched = context.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: fetched.append(request.url))
    path = tmp_path / "index.html"

    def open_report(report, size):
        path.write_text(report.html(), encoding="utf-8")
        page.set_viewport_size(size)
        page.goto(path.as_uri())
        return page

    yield open_report
    context.close()
    assert not faults and fetched == [path.as_uri()]


@pytest.fixture(params=["paraphrase_report", "markup_report"])
def report(request):
    return request.getfixturevalue(request.param)


def test_a_phone_and_paper_lose_nothing(show, report):
    page = show(report, PHONE)
    page.evaluate(UNFOLD)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert page.locator("svg").count() == len(report.plots)
    assert page.evaluate(FLAWS) == []
    # The widest font that a browser might choose.
    page.add_style_tag(content="text { font-family: 'DejaVu Sans' }")
    assert page.evaluate(FLAWS) == []

    wide = page.evaluate(WIDE)
    assert wide and all(has_hint for _, has_hint in wide)
    box = page.locator(".overflows .scroll:has(table)").first
    box.evaluate("(box) => box.scrollLeft = 9999")
    name, last = (
        box.locator("tbody tr").first.locator("td").nth(n).bounding_box() for n in (0, -1)
    )
    assert name["x"] >= 0 and name["x"] + name["width"] <= last["x"] < PHONE["width"]

    page.set_viewport_size(A4)
    page.emulate_media(media="print")
    assert page.evaluate(WIDE) == [] and not page.locator("details:not([open])").count()


def test_the_verdict_is_on_the_first_screen_and_the_contents_in_reach(show, paraphrase_report):
    page = show(paraphrase_report, DESK)
    header = page.locator("header").bounding_box()
    assert header["y"] + header["height"] <= DESK["height"]
    for size in (DESK, PHONE):
        page.set_viewport_size(size)
        page.get_by_role("link", name="Method").click()
        for shown in (page.locator("nav"), page.get_by_role("heading", name="Method")):
            assert 0 <= shown.bounding_box()["y"] < size["height"]


def test_a_downloaded_figure_stands_alone(show, markup_report):
    page = show(markup_report, PHONE)
    with page.expect_download() as started:
        page.locator("header").get_by_role("button", name="SVG").click()
    assert started.value.suggested_filename == "lead-of-quantum-on-own.svg"
    picture = ElementTree.parse(started.value.path())
    texts = {text.text for text in picture.findall(".//{*}text")}
    assert texts >= {"Lead of quantum on own (600 rows)", "equivalence margin", "baseline", "mlp"}
    defined = {f"#{element.get('id')}" for element in picture.iter()}
    used = {use.get("{http://www.w3.org/1999/xlink}href") for use in picture.findall(".//{*}use")}
    assert used and used <= defined


def test_a_users_text_stays_text_in_the_page_a_download_and_a_copy(show, markup_report, users_text):
    (title, classes), page = users_text, show(markup_report, DESK)
    assert page.title() == page.locator("h1").inner_text() == title
    table = page.locator("figure", has_text="Sizes and balance")
    assert set(table.locator("td:first-child").all_inner_texts()) == {*classes, "all classes"}

    with page.expect_download() as started:
        table.get_by_role("link", name="CSV").click()
    assert started.value.suggested_filename == "sizes-and-balance-of-own.csv"
    rows = list(csv.reader(started.value.path().read_text(encoding="utf-8-sig").splitlines()))
    assert {row[0] for row in rows[1:-1]} == {*classes, "'=cmd|x"} - {"=cmd|x"}
    table.get_by_role("button", name="Copy").click()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert list(csv.reader(copied.splitlines(), delimiter="\t")) == rows
