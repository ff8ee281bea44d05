"""The report of 432 stations beside the demo's, in Chromium: python -m benchmarks.report."""

import os
import shutil
import tempfile
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright

from benchmarks.measure import RIVERWQ, cost, report, shared

FIRST_PAINT = "performance.getEntriesByName('first-contentful-paint')[0]?.startTime"
LOADED = "performance.getEntriesByType('navigation')[0].loadEventStart"


def milliseconds(browser: Browser, path: Path) -> list[float]:
    """To the first screen, and until the scripts have run: the medians of seven loads."""
    loads = []
    for _ in range(7):
        with browser.new_page() as page:
            page.goto(path.as_uri())
            loads.append([page.wait_for_function(moment).json_value() for moment in (FIRST_PAINT, LOADED)])
    return [median(times) for times in zip(*loads, strict=True)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
        os.environ["PREFECT_HOME"] = f"{temporary}/prefect"
        demo, ukraine = (Path(temporary, name, "published", "report.html") for name in ("demo", "ukraine"))
        cost(RIVERWQ, "demo", demo.parent.parent)
        cost(RIVERWQ, "-w", ukraine.parent.parent, "run", "--month", "2019-01", shared("data/ukraine_2016_2018.csv"))
        report("the report of 432 stations, MB", ukraine.stat().st_size / 1e6, most=10)
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        pairs = zip(milliseconds(chromium, ukraine), milliseconds(chromium, demo), strict=True)
        for what, most, (large, small) in zip(("first screen", "whole page"), (2, None), pairs, strict=True):
            report(f"its {what}, × the demo's time", large / small, most=most, detail=f"{large:.0f} ms, {small:.0f} ms")
