"""How long the HTML report of 4,000 cases takes to write, to open and to search.

After `make test-browser`: .venv/bin/python -m tests.benchmarks.html_report
"""

import statistics
import tempfile
import time
from pathlib import Path

from stageblame.report.views.html import render_html
from tests.browser.chromium import chromium
from tests.report.reports import chained_case, two_edits

CASES = 4000
REPEATS = 5
TARGET_SECONDS = 2
MESSAGE = "I was billed twice for the same month, and nobody has answered my last message. " * 12


def main():
    report = two_edits(cases=[chained_case(f"i-{number}", message=MESSAGE) for number in range(CASES)])
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        file = Path(folder, "report.html")
        start = time.perf_counter()
        file.write_text(render_html(report), encoding="utf-8")
        print(f"write   {time.perf_counter() - start:.2f} s, {file.stat().st_size / 2**20:.1f} MiB")
        opens, searches = zip(*(visit(browser, file) for _ in range(REPEATS)), strict=True)
    for name, seconds in (("open", opens), ("search", searches)):
        print(
            f"{name:7} {statistics.median(seconds):.2f} s median, {max(seconds):.2f} s slowest of {REPEATS}"
        )
    if statistics.median(opens) >= TARGET_SECONDS:
        raise SystemExit(f"Opening took more than the target of {TARGET_SECONDS} s.")


def visit(browser, file):
    with browser.new_page() as page:
        start = time.perf_counter()
        page.goto(file.as_uri())
        page.locator(".case").first.wait_for()
        opened = time.perf_counter()
        page.get_by_label("Search").fill(f"i-{CASES - 1}")
        page.get_by_text("Showing 1 of 1").wait_for()
        return opened - start, time.perf_counter() - opened


if __name__ == "__main__":
    main()
