"""What the browser tests share: one browser, recordings made once, and reading the page."""

import atexit
import json
import os
import subprocess
import tempfile
import unittest
from functools import cache
from pathlib import Path
from typing import Any

from browser import Browser, Point, find_chromium

SOURCE = Path(__file__).resolve().parents[2]
BUILD = SOURCE / os.environ.get("BUILD", "build")
ODD_NAME = "</script><!--<img src><script>alert('é')</script>&amp;\""
BOX_HEIGHT = 19


@cache
def scratch() -> Path:
    folder = tempfile.TemporaryDirectory(prefix="pages é ")
    atexit.register(folder.cleanup)
    return Path(folder.name)


def run(*command: str | Path) -> str:
    done = subprocess.run(command, cwd=scratch(), capture_output=True, text=True)
    assert done.returncode == 0, f"{command}: {done.stderr}"
    return done.stdout


@cache
def program() -> str:
    run("gcc", "-O2", "-g", "-pthread", "-o", "phases", SOURCE / "tests/programs/html/phases.c")
    run("objcopy", "--redefine-sym", f"odd={ODD_NAME}", "phases")
    return "./phases"


@cache
def recorded(measurements: str = "fprof,cstack", last_ms: int = 0) -> str:
    if subprocess.run([BUILD / "calrec", "-o", scratch() / "probe.clt", "true"],
                      capture_output=True).returncode:
        raise unittest.SkipTest("this machine allows no recording")
    trace = f"{measurements.replace(',', '+')}{last_ms}.clt"
    run(BUILD / "calrec", "-m", measurements, "-o", trace, program(), str(last_ms))
    return trace


@cache
def page_of(*arguments: str) -> Path:
    page = scratch() / f"{page_of.cache_info().currsize}.html"
    run(BUILD / "calrep", *arguments, "-o", page)
    return page


def report(*arguments: str) -> Any:
    return json.loads(run(BUILD / "calrep", *arguments, "--format", "json"))


def number(text: str) -> float:
    return float(text.split()[0].rstrip("%").replace(",", ""))


@cache
def shared_browser() -> Browser:
    if not find_chromium():
        raise unittest.SkipTest("there is no Chromium; CHROMIUM can name it")
    browser = Browser()
    atexit.register(browser.close)
    return browser


class PageTest(unittest.TestCase):
    """A test also fails if the page throws, breaks its policy, or asks for anything but itself."""

    def setUp(self) -> None:
        self.browser = shared_browser()
        self.browser.problems.clear()
        self.browser.requests.clear()
        self.browser.resize(1280, 720)

    def tearDown(self) -> None:
        self.assertEqual(self.browser.problems, [])
        self.assertEqual([url for url in self.browser.requests if not url.endswith(".html")], [])

    def open(self, fragment: str = "") -> None:
        self.browser.open(page_of("html", recorded()), fragment)

    def click(self, selector: str, text: str = "", times: int = 1, modifiers: int = 0) -> None:
        self.browser.click(self.browser.place(selector, text), times, modifiers)

    def fragment(self) -> dict[str, str]:
        self.browser.evaluate("new Promise((done) => setTimeout(done, 200))")  # after the page's own timer
        return dict(self.browser.evaluate("[...new URLSearchParams(location.hash.slice(1))]"))

    def text(self, selector: str) -> str:
        return "".join(self.browser.texts(selector))

    def rows(self) -> list[list[str]]:
        return self.browser.cells("#views .row")

    def all_rows(self) -> list[list[str]]:
        """In a window high enough for the first 80."""
        self.browser.resize(1280, 2300)
        self.browser.settle()
        self.browser.settle()
        return self.rows()

    def box(self, depth: int, across: float) -> Point:
        x, y = self.browser.place(".chart canvas", across=across, down=0)
        return x, y + (depth + 0.5) * BOX_HEIGHT

    def tooltip(self, depth: int, across: float) -> tuple[str, list[str]]:
        """The name, and the cells of the lines Total and Self."""
        self.browser.hover(self.box(depth, across))
        return self.text("#tooltip .name"), self.browser.texts("#tooltip .amounts span")

    def choose(self, name: str) -> None:
        """Through the search, which is cleared again."""
        self.browser.press("/", *f"/^{name}$/", "Enter", "Escape")
        self.assertEqual(self.text("#panel > .name"), name)

    def colour_at(self, point: Point) -> list[int]:
        """Of the box there, above its text."""
        return list(self.browser.evaluate(f"""(() => {{
            const canvas = document.elementFromPoint({point[0]}, {point[1]});
            const {{ x, y }} = canvas.getBoundingClientRect();
            return [...canvas.getContext("2d").getImageData({point[0]} - x, {point[1]} - y - 7, 1, 1).data];
        }})()"""))
