"""The monthly and the yearly report: what they say, and how they work in a real browser."""

import json
import re
import shutil
from pathlib import Path

import pytest
from helpers import CLEAN, NINE, deliver, river, run, workspace_at
from playwright.sync_api import expect, sync_playwright

from cli.main import main
from riverwq.report.formats import past_limit

HOSTILE = "</script><script>document.title='ran'</script><a href='//x.invalid'>%{x}</a><img src=x onerror=alert(1)>"
PROGRAMS = {"chromium": ("chromium", "google-chrome"), "firefox": ("firefox-esr", "firefox")}
QUIET_BROWSER = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request, playwright):
    if not (path := next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)):
        pytest.skip(f"{request.param} is not on PATH")
    options = {"args": QUIET_BROWSER} if request.param == "chromium" else {"channel": "moz-firefox"}
    launched = getattr(playwright, request.param).launch(executable_path=path, **options)
    yield launched
    launched.close()


@pytest.fixture(scope="module")
def published(tmp_path_factory, server):
    settings = f"""title = "{HOSTILE}"
        report.nutrients_as = "element"
        training = {{ targets = ["wqi_forecast"], skip = ["XGBoost", "XGBoost + linear", "RF", "RF + linear"] }}
        limits.rules = [{{ name = "{HOSTILE}", parameter = "nh4", max = 1 }}]"""
    workspace, samples = workspace_at(tmp_path_factory.mktemp("report"), settings), river().astype({"nh4": object})
    samples = samples.replace("SYN-02", HOSTILE)
    samples.loc[[1, 5, samples.index[-3]], "nh4"] = "<0.05", "-3", 30
    names = dict(zip(samples["station"].unique(), ["Pont Rhyd-y-fên", HOSTILE, "Mill", "Weir"], strict=True))
    places = "".join(f"{one},{name},{HOSTILE},{km},5{km},3{km}\n" for km, (one, name) in enumerate(names.items()))
    deliver(workspace, "stations.csv", f"station,name,river,river km,latitude,longitude\n{places}")
    deliver(workspace, "<b>lab.csv", samples)
    assert run(workspace).is_completed()
    assert main(["-w", str(workspace.root), "report", "--year", "2023", "--out", str(workspace.root / "year")]) == 0
    return workspace


@pytest.fixture
def opened(browser):
    """Opens a report. The test fails on any request, console message, error or dialog."""
    seen = []

    def open_report(path, width=1250):
        page = browser.new_page(viewport={"width": width, "height": 800})
        for event in ("console", "pageerror", "dialog", "request"):
            page.on(event, lambda what: seen.append(getattr(what, "url", what)))
        page.goto(path.as_uri())
        return page

    yield open_report
    assert [what for what in seen if not str(what).endswith("/report.html")] == []


def text_of(path):
    return " ".join(re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", " ", Path(path).read_text()).split())


@pytest.mark.parametrize("width", [1250, 390])
def test_an_alarm_leads_to_the_stations_chart(published, opened, width):
    page = opened(published.report, width)
    expect(page.locator("#map-chart .point")).to_have_count(4)
    expect(page.locator("#profiles .js-plotly-plot")).to_have_count(6)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    expect(page.locator(".alerts li").first).to_contain_text(f"Serious {HOSTILE}")
    page.get_by_role("link", name="Ammonium was 23.29 mg/L as N").click()

    expect(page.locator("#station h2")).to_have_text(HOSTILE)
    expect(page.locator("#parameter")).to_have_value("nh4")
    traces = dict(page.evaluate("document.getElementById('history').data.map(trace => [trace.name, trace.y])"))
    assert traces["Fails a limit"] == [pytest.approx(23.295)]
    assert traces["Not detected, drawn at its limit"] == [pytest.approx(0.03882, abs=1e-5)]
    assert len(traces["Held, and not used"]) == 1
    expect(page.locator("#history .legend")).to_contain_text("</script><script>document.title")
    assert page.evaluate("document.documentElement.scrollWidth") <= width

    page.select_option("#parameter", "wqi")
    expect(page.locator("#station")).to_contain_text("past forecasts that the model had not seen")
    page.go_back()
    page.get_by_role("link", name="The whole network").click()
    expect(page.locator("#attention")).to_be_visible()
    assert page.locator("img, svg a").count() == 0 and page.title() == HOSTILE


def test_a_station_is_found_by_name_and_on_the_map_and_its_name_stays_text(published, opened):
    page = opened(published.root / "year" / "report.html")
    point = page.locator("#map-chart .point").nth(-3)
    point.scroll_into_view_if_needed()
    latitudes = page.evaluate("document.getElementById('map-chart').data.map(trace => trace.y)")
    curve, place = next((curve, ys.index(51)) for curve, ys in enumerate(latitudes) if 51 in ys)
    page.evaluate(f"Plotly.Fx.hover('map-chart', [{{ curveNumber: {curve}, pointNumber: {place} }}])")
    expect(page.locator("#map-chart .hovertext")).to_contain_text("</script><script>")
    assert page.locator("img, svg a").count() == 0
    point.click(force=True)
    expect(page.locator("#station h2")).to_be_visible()

    page.get_by_role("searchbox").fill("FEN pont")
    page.keyboard.press("Enter")
    expect(page.locator("#station h2")).to_have_text("Pont Rhyd-y-fên (SYN-01)")


def test_print_unfolds_everything(published, opened):
    page = opened(published.report)
    folded = page.locator("details .listing td").first
    assert not folded.is_visible()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert folded.is_visible()


def test_the_years_report(published, tmp_path, capsys):
    text = text_of(published.root / "year" / "report.html")
    assert "4 stations gave 48 samples" in text and "Against 2022" in text
    for year, folder, cause in ((1999, tmp_path, "from 2020 to 2023"), (2023, published.published, "workspace's own")):
        assert main(["-w", str(published.root), "report", "--year", str(year), "--out", str(folder)]) == 2
        assert cause in capsys.readouterr().err


def test_the_stations_are_published_as_geojson(published):
    features = json.loads((published.parquet / "stations.geojson").read_bytes())["features"]
    assert len(features) == 4 and features[-1]["geometry"] == {"type": "Point", "coordinates": [33, 53]}


def test_what_is_news_and_what_is_not(workspace):
    foul, months = (
        CLEAN.replace("0.1,", "15,", 1),
        [f"{year}-{month:02}-05" for year in (2022, 2023) for month in range(1, 13)],
    )
    old = [f"Old,2008-01-05,{CLEAN},400", f"Old,2008-02-05,{foul},-5"]
    lines = [f"{name},{day},{CLEAN},{400 + place}" for place, day in enumerate(months) for name in ("Spill", "Salt")]
    deliver(workspace, "history.csv", "\n".join([f"station,date,{NINE},ec", *old, *lines]))
    run(workspace)
    text = text_of(workspace.report)
    assert "Nothing in them fails a limit or is unusual. Older results, back to 2008, are history" in text
    assert text.index("Old unsuitable") < text.index("Salt excellent")

    new = [f"Spill,2024-01-05,{foul},400", f"Spill,2024-01-20,{CLEAN},400", f"Salt,2024-01-05,{CLEAN},4000"]
    deliver(workspace, "january.csv", "\n".join([f"station,date,{NINE},ec", *new]))
    run(workspace, "2024-02")
    first_screen = text_of(workspace.report).partition("Every station")[0]
    assert "2 have a serious new problem" in first_screen and "Old" not in first_screen and "held" not in first_screen
    assert re.search(r"The Water Quality Index was 4\d\d \(unsuitable\) on 5 January 2024", first_screen)
    assert "was 4,000 µS/cm on 5 January 2024. It is usually about 412 here" in first_screen

    for month, solids in ((2, 27), (3, 400)):
        result = CLEAN.replace(",5,", f",{solids},", 1)
        deliver(workspace, f"{month}.csv", f"station,date,{NINE}\nSalt,2024-0{month}-05,{result}")
        run(workspace, f"2024-0{month + 1}")
    assert "Serious Salt Total suspended solids was 400" in text_of(workspace.report)

    run(workspace, "2024-05")
    text = text_of(workspace.report)
    assert "No file arrived in May 2024" in text and "Serious" not in text and "0 New exceedances" in text


@pytest.mark.parametrize(
    ("value", "standard", "is_minimum", "words"),
    [(0.522, 0.5, False, "4% over"), (6.4, 0.5, False, "13 times"), (0, 5, True, "100% under"), (3, 0, False, "over")],
)
def test_how_far_past_a_limit(value, standard, is_minimum, words):
    assert past_limit(value, standard, is_minimum) == words
