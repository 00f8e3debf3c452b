import pytest
from msgspec.structs import replace
from playwright import sync_api as playwright

from benchbox.leaderboard import rank

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@pytest.fixture
def page(entry, awkward, tmp_path, program):
    """The page of awkwardly named entries, open in Chromium. It may log nothing, and fetch nothing but itself."""
    chromium = program("chromium")
    seconds = [0.009, None, 0.0002, 0.1, 0.01, 0.003]
    timings = [replace(entry("a").timings, per_frame=own) for own in seconds]
    results = [entry(name, lambda c, n=n: int(c.take) < n, timings=timings[n]) for n, name in enumerate(awkward)]
    rank(results).write(tmp_path)
    with playwright.sync_playwright() as driver:
        page, events = driver.chromium.launch(executable_path=chromium, args=QUIET).new_page(), []
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", events.append)
        page.on("request", lambda request: events.append(request.url))
        page.goto(address := (tmp_path / "index.html").as_uri())
        yield page
    assert events == [address]


def column(page, number):
    return page.locator(f".ranks tbody td:nth-child({number})").all_inner_texts()


@pytest.mark.filterwarnings("ignore:Glyph")
def test_the_page_in_a_browser(page, awkward):
    assert page.locator(".ranks tbody button").all_inner_texts() == awkward
    assert page.locator("img").count() == 0 and "<b>a_b & 50%|c" in page.locator("svg").text_content()

    page.get_by_role("button", name="ms/frame").click()
    assert column(page, 10) == ["100.0", "10.0", "9.00", "3.00", "0.200", "\N{EN DASH}"]
    page.get_by_role("button", name="ms/frame").click()
    assert column(page, 1) == ["3", "6", "1", "5", "4", "2"]
    page.get_by_role("button", name="#").first.click()
    assert column(page, 1) == list("123456")

    page.get_by_role("button", name="[red]x").click()
    card = page.locator(":popover-open")
    assert card.locator(".matrix tr").nth(1).locator("td").all_inner_texts() == ["72", "18"]
    assert card.locator(".chips b").all_inner_texts() == ["8/10"] * 9
    assert "--descriptor '[red]x'" in card.locator("pre").inner_text()

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.emulate_media(color_scheme="dark")
    paper, ink = page.evaluate(
        "[getComputedStyle(document.body).backgroundColor, getComputedStyle(document.querySelector('svg text')).fill]"
    )
    assert int(paper[4:].split(",")[0]) < 50 < 200 < int(ink[4:].split(",")[0])
