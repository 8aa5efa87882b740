"""Drives headless Chromium over a pipe, with real mouse and key events. It opens only files."""

import base64
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from select import select
from typing import Any

PATIENCE_SECONDS = 90
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"]
CONTROL, SHIFT = 2, 8
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, " ": 32, "End": 35, "Home": 36, "ArrowLeft": 37,
             "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
Point = tuple[float, float]


def find_chromium() -> str | None:
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


class Browser:
    def __init__(self, width: int = 1280, height: int = 720) -> None:
        self.problems: list[str] = []  # exceptions, and what the content policy refused
        self.requests: list[str] = []
        self._has_thrown = False
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._unread = b""
        self._calls = 0
        self._session: dict[str, str] = {}
        # Chromium reads commands from descriptor 3 and answers on 4.
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", str(find_chromium()),
             *FLAGS, *(["--no-sandbox"] if os.geteuid() == 0 else []),
             f"--user-data-dir={self._folder.name}"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ["Page", "Runtime", "Log", "Network"]:
            self.call(f"{domain}.enable")
        self.resize(width, height)

    def close(self) -> None:
        self._process.terminate()
        self._process.communicate()
        self._folder.cleanup()

    def _receive(self) -> Any:
        assert self._process.stdout
        while b"\0" not in self._unread:
            if not select([self._process.stdout], [], [], PATIENCE_SECONDS)[0]:
                raise TimeoutError("Chromium does not answer")
            received = os.read(self._process.stdout.fileno(), 1 << 20)
            if not received:
                raise EOFError("Chromium has ended")
            self._unread += received
        message, self._unread = self._unread.split(b"\0", 1)
        return json.loads(message)

    def _note(self, event: str | None, about: Any) -> None:
        if event == "Runtime.exceptionThrown":
            self._has_thrown = True
            self.problems.append(about["exceptionDetails"]["exception"]["description"])
        elif event == "Log.entryAdded" and about["entry"]["level"] == "error":
            self.problems.append(about["entry"]["text"])
        elif event == "Network.requestWillBeSent":
            self.requests.append(about["request"]["url"])

    def call(self, method: str, **parameters: Any) -> Any:
        assert self._process.stdin
        self._calls += 1
        command = {"id": self._calls, "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(command).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._receive()).get("id") != self._calls:
            self._note(message.get("method"), message.get("params"))
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def evaluate(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                           awaitPromise=True)
        if "exceptionDetails" in answer:
            raise RuntimeError(f"{expression}: {answer['result']}")
        return answer["result"].get("value")

    def wait_for(self, condition: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.evaluate(f"Boolean({condition})"):
            if self._has_thrown or time.monotonic() > deadline:
                raise RuntimeError(f"never {condition}: {self.problems}")
            time.sleep(0.02)

    def settle(self) -> None:
        """Until the next frame is drawn."""
        self.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def open(self, page: Path, fragment: str = "") -> None:
        """Afresh, until it is drawn or has said why not."""
        self.call("Page.navigate", url="about:blank")
        self._has_thrown = False
        self.call("Page.navigate", url=page.resolve().as_uri() + fragment)
        self.wait_for("document.querySelector('#app:not([hidden])') || "
                      "document.querySelector('#notice')?.textContent.includes('cannot')")
        self.settle()

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def prefer(self, scheme: str) -> None:
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.settle()

    def screenshot(self) -> bytes:
        self.settle()
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

    def each(self, selector: str, expression: str) -> Any:
        """The expression's value for each visible element `e`."""
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             f".filter((e) => e.getClientRects().length).map((e) => {expression})")

    def texts(self, selector: str) -> list[str]:
        return list(self.each(selector, "e.textContent"))

    def cells(self, selector: str) -> list[list[str]]:
        return list(self.each(selector, "[...e.children].map((cell) => cell.textContent)"))

    def place(self, selector: str, text: str = "", across: float = 0.5, down: float = 0.5) -> Point:
        """A point in the first visible element that has the text."""
        found = self.each(selector, "[e.textContent, e.getBoundingClientRect().toJSON()]")
        boxes = [box for content, box in found if text in content]
        assert boxes, f"no {selector} has {text!r}: {[content for content, _ in found]}"
        return (boxes[0]["x"] + across * boxes[0]["width"], boxes[0]["y"] + down * boxes[0]["height"])

    def _mouse(self, kind: str, point: Point, **more: Any) -> None:
        self.call("Input.dispatchMouseEvent", type=kind, x=point[0], y=point[1], **more)

    def hover(self, point: Point) -> None:
        self._mouse("mouseMoved", point)
        self.settle()

    def click(self, point: Point, times: int = 1, modifiers: int = 0) -> None:
        for count in range(1, times + 1):
            for kind in ["mousePressed", "mouseReleased"]:
                self._mouse(kind, point, button="left", clickCount=count, modifiers=modifiers)
        self.settle()

    def drag(self, start: Point, end: Point) -> None:
        self._mouse("mousePressed", start, button="left", clickCount=1)
        for point in [((start[0] + end[0]) / 2, end[1]), end]:
            self._mouse("mouseMoved", point, button="left", buttons=1)
        self._mouse("mouseReleased", end, button="left", clickCount=1)
        self.settle()

    def wheel(self, point: Point, down: float, modifiers: int = 0) -> None:
        self._mouse("mouseWheel", point, deltaX=0, deltaY=down, modifiers=modifiers)
        self.settle()

    def press(self, *keys: str) -> None:
        """Each is a character or a key's name; `press(*"text")` types."""
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            for kind in ["keyDown", "keyUp"]:
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))
        self.settle()
