"""What benchmarks share: timing a command and printing a table."""

import os
import statistics
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

SOURCE = Path(__file__).resolve().parents[2]
BUILD = SOURCE / os.environ.get("BUILD", "build")
WORK = BUILD / "bench"
CALREC = BUILD / "calrec"
CALREP = BUILD / "calrep"
PERF_RECORD = ["perf", "record", "-q", "-N", "-B", "--no-bpf-event"]

Command = Sequence[str | Path]
WORK.mkdir(parents=True, exist_ok=True)


@dataclass
class Cost:
    wall: float
    own_cpu: float  # seconds, all threads, without children
    children_cpu: float
    peak_mb: float  # its own resident peak, read every 20 ms
    errors: str
    private_mb: float  # the same without mapped files


def process_cpu(pid: int) -> float:
    """Of all its threads, without children. The clock is the one that clock_getcpuclockid gives."""
    return time.clock_gettime(~pid << 3 | 2)


def _watch_peak(pid: int, done: threading.Event, peak_kb: dict[str, int]) -> None:
    while True:
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            field, value = line.split(":", 1)
            if field in peak_kb:
                peak_kb[field] = max(peak_kb[field], int(value.split()[0]))
        if done.wait(0.02):
            return


def measure(command: Command, check: bool = True) -> Cost:
    """Runs a command in WORK and drops its output."""
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=WORK, stdin=subprocess.DEVNULL,
                                 stdout=subprocess.DEVNULL, stderr=errors)
        done, peak_kb = threading.Event(), {"VmHWM": 0, "RssAnon": 0}
        watcher = threading.Thread(target=_watch_peak, args=(child.pid, done, peak_kb))
        watcher.start()
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        wall = time.perf_counter() - start
        own_cpu = process_cpu(child.pid)
        done.set()
        watcher.join()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        text = errors.read().decode(errors="replace")
    if check and child.returncode != 0:
        raise SystemExit(f"{command} ended with {child.returncode}:\n{text}")
    return Cost(wall, own_cpu, usage.ru_utime + usage.ru_stime - own_cpu, peak_kb["VmHWM"] / 1024, text,
                peak_kb["RssAnon"] / 1024)


def median_cost(command: Command, runs: int) -> Cost:
    costs = [measure(command) for _ in range(runs)]
    return Cost(statistics.median(cost.wall for cost in costs),
                statistics.median(cost.own_cpu for cost in costs),
                statistics.median(cost.children_cpu for cost in costs),
                max(cost.peak_mb for cost in costs), costs[-1].errors,
                max(cost.private_mb for cost in costs))


def seconds_and_mb(command: Command, runs: int) -> tuple[float, float]:
    """GNU time gives the peak memory, which polling would miss in a short run."""
    costs = [measure(["time", "-f", "%M", *command]) for _ in range(runs)]
    return (statistics.median(cost.wall for cost in costs),
            max(int(cost.errors.split()[-1]) for cost in costs) / 1024)


def output_of(command: Command) -> str:
    return subprocess.run(command, cwd=WORK, check=True, capture_output=True, text=True,
                          errors="replace").stdout


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """As Markdown, the form in which the manual holds it."""
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
