"""The HTML report in a real browser. Screenshots are left in pytest's temporary folder."""

import re

import pytest
from playwright.sync_api import expect

from stageblame.report.model import CaseReport, StepReport
from stageblame.report.views.html import render_html
from tests.browser.chromium import chromium
from tests.report.reports import chained_case, everywhere, report, two_edits

PHONE = {"width": 360, "height": 740}
DESKTOP = {"width": 1200, "height": 900}
FROZEN = CaseReport(
    id="c-31",
    stage="classify",
    change="failing",
    critical=True,
    input={"order": 12345678901234567890, "2": "b", "1": "a"},
    base=[StepReport(stage="classify", conforms=False, why="timed out")],
    head=[StepReport(stage="classify", conforms=False, why="timed out")],
)
MIXED = two_edits(cases=[chained_case("i-1"), chained_case("i-2", "fixed", "Where is my parcel?"), FROZEN])


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report from a file. The test fails if the page loads anything else, or logs an error."""
    file = tmp_path / "report.html"
    pages, trouble = [], []

    def visit(shown, **options):
        file.write_text(render_html(shown), encoding="utf-8")
        page = browser.new_page(offline=True, **{"viewport": DESKTOP} | options)
        page.on("request", lambda request: request.url != file.as_uri() and trouble.append(request.url))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.goto(file.as_uri())
        pages.append(page)
        return page

    yield visit
    for page in pages:
        page.close()
    assert trouble == []


def unfold(page):
    for summary in page.locator("summary").all():
        summary.click()
    expect(page.locator(".case").last.locator(".step").first).to_be_visible()


def ids(page):
    return page.locator(".case > summary > code")


def test_the_page_gives_the_verdict_and_draws_the_chain(visit):
    page = visit(MIXED)

    expect(page.locator("h1")).to_have_text(
        "classify costs 7.3 points end to end; the draft edit is safe to keep"
    )
    expect(page.locator(".chain h3")).to_have_text(["extract", "classify", "draft"])
    expect(page.locator(".chain li").nth(1)).to_contain_text("the edit: worse")
    expect(page.locator(".chain li").nth(1)).to_contain_text("96 → 87 (−9; −15 to −3)")


def test_an_interval_crosses_zero_on_the_chart_only_if_it_does_in_the_numbers(visit):
    page = visit(MIXED)

    def ends(label):
        bar = page.locator(".bar").filter(has=page.get_by_text(label, exact=True))
        zero = bar.locator(".zero").evaluate("line => line.getBBox().x")
        box = bar.locator(".interval").evaluate("line => [line.getBBox().x, line.getBBox().width]")
        return box[0] - zero, box[0] + box[1] - zero

    low, high = ends("classify correctness")
    assert low < high < 0
    assert low / high == pytest.approx(15 / 3, rel=0.01)
    low, high = ends("draft correctness")
    assert low < 0 < high


def test_confusions_are_listed(visit):
    page = visit(MIXED)
    page.get_by_text("Categories, confusions").click()

    expect(page.get_by_role("row", name="billing_dispute renewal_question 0 → 9")).to_be_visible()


def test_cases_filter_by_words_change_and_set(visit):
    page = visit(MIXED)
    expect(ids(page)).to_have_text(["i-1", "i-2", "c-31"])

    page.get_by_label("Search").fill("PARCEL where")
    expect(ids(page)).to_have_text(["i-2"])
    page.locator("#change").select_option("broke")
    expect(page.get_by_role("status")).to_have_text("No case matches")
    page.get_by_label("Search").fill("")
    expect(ids(page)).to_have_text(["i-1"])
    page.locator("#change").select_option("")
    page.locator("#set").select_option("the frozen set of classify")
    expect(ids(page)).to_have_text(["c-31"])


def test_base_and_head_stand_side_by_side_at_every_stage(visit):
    case = visit(MIXED).locator(".case").first
    case.locator("summary").click()

    expect(case.locator(".step h3")).to_have_text(["extract", "classify differs", "draft differs"])
    outputs = case.locator(".step").nth(1).locator("pre")
    expect(outputs).to_contain_text(["billing_dispute", "renewal_question"])
    base, head = (output.bounding_box() for output in outputs.all())
    assert base["y"] == head["y"]
    assert base["x"] + base["width"] <= head["x"]


def test_big_numbers_and_key_order_survive(visit):
    case = visit(MIXED).locator(".case").last
    case.locator("summary").click()

    expect(case.locator("pre")).to_have_text('{ "order": 12345678901234567890, "2": "b", "1": "a" }')


def test_the_keyboard_reaches_and_opens_a_case(visit):
    page = visit(MIXED)
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.id") == "words":
            break
    page.keyboard.type("parcel")
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)

    expect(page.get_by_text("Where is my parcel?")).to_be_visible()
    expect(page.locator(":focus")).to_have_css("outline-style", "solid")


def test_thousands_of_cases_come_a_page_at_a_time_and_all_are_searched(visit):
    page = visit(two_edits(cases=[chained_case(f"i-{number}") for number in range(4000)]))
    expect(page.get_by_role("status")).to_have_text("Showing 50 of 4,000")

    page.get_by_role("button", name="Show more").press("Enter")
    expect(page.locator(":focus code")).to_have_text("i-50")
    page.get_by_label("Search").fill("i-3999")
    expect(ids(page)).to_have_text(["i-3999"])
    expect(page.get_by_role("button", name="Show more")).to_be_hidden()


@pytest.mark.parametrize("shown", [MIXED, everywhere("x" * 300)], ids=["usual", "long words"])
def test_nothing_spills_over_a_phones_width(visit, tmp_path, shown):
    page = visit(shown, viewport=PHONE)
    unfold(page)
    page.screenshot(path=tmp_path / "phone.png", full_page=True)

    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_phone_does_not_put_the_end_to_end_score_down_to_frozen_inputs(visit):
    cells = visit(two_edits(), viewport=PHONE).locator("main > .scrolls tr:last-child td + td:visible")

    labels = cells.evaluate_all("all => all.map(each => getComputedStyle(each, '::before').content)")

    assert labels == ['"Correctness"', '"Change"', '"p"', '"Result"']


def luminance(colour):
    """As WCAG 2 defines it."""
    channels = [int(value) / 255 for value in re.findall(r"\d+", colour)[:3]]
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_enough_contrast(visit, tmp_path, scheme):
    page = visit(MIXED, color_scheme=scheme)
    unfold(page)
    page.screenshot(path=tmp_path / f"{scheme}.png", full_page=True)

    def used(property):
        script = "(all, property) => all.map(each => getComputedStyle(each)[property])"
        colours = set(page.locator("body, body *:not(option)").evaluate_all(script, property))
        return [luminance(colour) for colour in colours - {"rgba(0, 0, 0, 0)"}]

    for ground in used("backgroundColor"):
        assert (ground < 0.5) == (scheme == "dark")
        for ink in used("color"):
            assert (max(ink, ground) + 0.05) / (min(ink, ground) + 0.05) >= 4.5


@pytest.mark.parametrize(
    "text",
    [
        "</script><script>document.title = 'ran'</script>",
        "</title></style><img src=x.png onerror=\"document.title = 'ran'\">",
        '"><b id=cases>&amp; {{ 7 * 7 }} <!--<script>',
    ],
)
def test_outside_text_stays_text(visit, text):
    # Without the page's own policy, so that the escaping is what is tested.
    page = visit(everywhere(text), bypass_csp=True)
    unfold(page)

    assert page.title().startswith("stageblame: ")
    expect(page.locator("img, b")).to_have_count(0)
    expect(page.locator("script")).to_have_count(2)
    expect(page.locator("h1 code").first).to_have_text(text)
    expect(page.locator(".step pre").first).to_have_text(text)


def test_an_error_has_a_page_too(visit):
    page = visit(report("error", errors=["OPENAI_API_KEY is not set."]))

    expect(page.locator("h1")).to_have_text("Could not measure this change")
    expect(page.get_by_text("OPENAI_API_KEY is not set.")).to_be_visible()
