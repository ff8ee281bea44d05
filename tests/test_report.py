"""The monthly report, in a real browser."""

import shutil

import pytest
from helpers import CLEAN, NINE, deliver, river, run, workspace_at
from playwright.sync_api import sync_playwright

HOSTILE = "<script>document.title='ran'</script><img src=x onerror=alert(1)>"
QUIET_BROWSER = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET_BROWSER)


@pytest.fixture(scope="module")
def report(tmp_path_factory, server):
    settings = f'title = "{HOSTILE}"\n[training]\ntargets = ["wqi_forecast"]\nskip = ["XGBoost", "XGBoost + linear"]'
    workspace, samples = workspace_at(tmp_path_factory.mktemp("report"), settings), river()
    samples = samples.replace("SYN-02", HOSTILE)
    samples.loc[samples.index[-3], "nh4"], samples.loc[1, "o2"] = 30, 99
    places = "".join(f"{name},{HOSTILE},{HOSTILE},{km}\n" for km, name in enumerate(samples["station"].unique()))
    deliver(workspace, "stations.csv", f"station,name,river,river km\n{places}")
    deliver(workspace, "<b>lab.csv", samples)
    assert run(workspace).is_completed()
    return workspace.report


@pytest.mark.parametrize("width", [1250, 380])
def test_it_fetches_nothing_fits_the_window_and_shows_names_as_text(report, browser, width):
    page, seen = browser.new_page(viewport={"width": width, "height": 800}), []
    for event in ("console", "pageerror", "dialog", "request"):
        page.on(event, lambda what: seen.append(getattr(what, "url", what)))
    page.goto(report.as_uri())

    assert seen == [report.as_uri()]
    assert page.locator("script, img").count() == 0 and page.title() == HOSTILE
    assert HOSTILE in page.locator("#exceedances ~ div td").first.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("h2").first.inner_text() == "Needs attention"
    assert page.locator("figure svg").count() == 6 and page.locator("td svg").count() == 4


def test_in_print_what_needs_attention_unfolds(report, browser):
    page = browser.new_page()
    page.goto(report.as_uri())
    folded = page.locator("details .listing td").first
    assert not folded.is_visible()
    page.emulate_media(media="print")
    assert folded.evaluate("cell => cell.checkVisibility()")


def test_a_station_that_stopped_years_ago_is_no_news(workspace):
    foul = CLEAN.replace("0.1,", "9,", 1)
    visits = [("Old", "2015-01-05", CLEAN), ("Old", "2015-02-05", foul), ("New", "2023-11-05", CLEAN)]
    lines = [f"station,date,{NINE}", *map(",".join, visits), f"New,2023-12-05,{foul}"]
    deliver(workspace, "history.csv", "\n".join(lines))
    run(workspace)
    page = workspace.report.read_text()
    assert "<b>1</b>New exceedances" in page and "<b>1</b>Worsening stations" in page
