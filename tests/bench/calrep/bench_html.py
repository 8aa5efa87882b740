"""The HTML page: its size, and the time to write it, to open it and to answer."""

import statistics
import sys
import time
from pathlib import Path
from typing import Callable

from harness import BUILD, CALREC, CALREP, SOURCE, WORK, measure, output_of, print_table
from workloads import cc1plus_workload

sys.path.append(str(SOURCE / "tests/html"))
from browser import Browser

MOST_MEGABYTES, MOST_SECONDS = 10, 2


def seconds_of(act: Callable[[], None]) -> float:
    start = time.perf_counter()
    act()
    return time.perf_counter() - start


def row_of(browser: Browser, title: str, trace: str) -> list[str]:
    page: Path = WORK / "page.html"
    writing = measure([CALREP, "html", "-o", page, trace]).wall
    megabytes = page.stat().st_size / 1e6
    opening = statistics.median(seconds_of(lambda: browser.open(page)) for _ in range(3))
    samples = browser.texts("#summary")[0].split()[-2]
    inverting = seconds_of(lambda: browser.press("i"))
    browser.press("i")
    edge = browser.place("#ticks", across=0.1)
    browser.drag(edge, browser.place("#ticks", across=0.5))
    browser.evaluate("document.getElementById('to').select()")
    browser.press(*"9999")
    filtering = seconds_of(lambda: browser.press("Enter"))
    assert not browser.problems, browser.problems
    return [title, samples, f"{writing:.2f} s", f"{megabytes:.1f} MB ({megabytes / MOST_MEGABYTES:.2f})",
            f"{opening:.2f} s ({opening / MOST_SECONDS:.2f})", f"{inverting:.2f} s", f"{filtering:.2f} s"]


def main() -> None:
    measure([CALREC, "-F", "10000", "-o", "page-real.clt", "--", *cc1plus_workload()])
    traces = {"cc1plus": "page-real.clt"}
    for stacks in [100_000, 1_000_000]:
        traces[f"generated: {stacks:,} stacks, 64 threads"] = trace = f"page-{stacks}.clt"
        output_of([BUILD / "big_trace", trace, "1000000", str(stacks), "64"])
    browser = Browser()
    try:
        rows = [row_of(browser, title, trace) for title, trace in traces.items()]
    finally:
        browser.close()
    print_table(f"The HTML page in headless Chromium (in brackets: of the limits, {MOST_MEGABYTES} MB and "
                f"{MOST_SECONDS} s)", ["Trace", "Samples", "Write", "Size", "Open", "Invert", "New range"], rows)


main()
