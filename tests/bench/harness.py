"""What benchmarks share: timing a command, the workloads, and printing a table."""

import os
import random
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


def process_cpu(pid: int) -> float:
    """Of all its threads, without children. The clock is the one that clock_getcpuclockid gives."""
    return time.clock_gettime(~pid << 3 | 2)


def _watch_peak(pid: int, done: threading.Event, peak_kb: list[int]) -> None:
    while True:
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                peak_kb[0] = int(line.split()[1])
        if done.wait(0.02):
            return


def measure(command: Command, check: bool = True) -> Cost:
    """Runs a command in WORK and drops its output."""
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=WORK, stdin=subprocess.DEVNULL,
                                 stdout=subprocess.DEVNULL, stderr=errors)
        done, peak_kb = threading.Event(), [0]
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
    return Cost(wall, own_cpu, usage.ru_utime + usage.ru_stime - own_cpu, peak_kb[0] / 1024, text)


def median_cost(command: Command, runs: int) -> Cost:
    costs = [measure(command) for _ in range(runs)]
    return Cost(statistics.median(cost.wall for cost in costs),
                statistics.median(cost.own_cpu for cost in costs),
                statistics.median(cost.children_cpu for cost in costs),
                max(cost.peak_mb for cost in costs), costs[-1].errors)


def output_of(command: Command) -> str:
    return subprocess.run(command, cwd=WORK, check=True, capture_output=True, text=True,
                          errors="replace").stdout


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """As Markdown, the form in which the manual holds it."""
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def cc1plus_workload(copies: int = 2) -> list[str]:
    """GCC's C++ compiler proper, on a template-heavy file."""
    headers = ["algorithm", "map", "regex", "sstream", "unordered_map", "vector"]
    body = """
template <int N> struct Key {
    int id;
    std::string name;
    bool operator<(const Key &other) const { return id < other.id; }
};
template <int N> long work(const std::string &text) {
    std::map<Key<N>, std::vector<Key<N>>> groups;
    std::unordered_map<std::string, Key<N>> index;
    std::istringstream words(text);
    for (Key<N> key; words >> key.id >> key.name; index[key.name] = key)
        groups[key].push_back(key);
    for (auto &group : groups)
        std::stable_sort(group.second.begin(), group.second.end());
    if constexpr (N > 1)
        return groups.size() + work<N - 1>(text);
    return std::regex_match(text, std::regex("[a-z]+"));
}
"""
    source = "".join(f"#include <{header}>\n" for header in headers) + body
    (WORK / "heavy.cc").write_text(f"{source}template long work<{copies}>(const std::string &);\n")
    output_of(["g++", "-std=c++17", "-E", "heavy.cc", "-o", "heavy.ii"])
    compiler = output_of(["g++", "-print-prog-name=cc1plus"]).strip()
    return [compiler, "-quiet", "-fpreprocessed", "-std=c++17", "-O2", "heavy.ii", "-o", "/dev/null"]


def sqlite_workload(rows: int = 2_000_000) -> list[str]:
    return ["sqlite3", ":memory:", f"""
        CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {rows})
            SELECT i, i * 7919 % 100003 AS k, printf('%x', i * 2654435761 % 4294967296) AS s FROM n;
        CREATE INDEX by_k ON t(k, s);
        SELECT count(*), max(s) FROM t GROUP BY k % 1000;
        SELECT count(*) FROM t a JOIN t b ON a.i = b.k WHERE b.s LIKE '%a%';"""]


def xz_workload(megabytes: int = 6) -> list[str]:
    """Keeps two cores busy."""
    path = WORK / f"words{megabytes}.txt"
    if not path.exists():
        chance = random.Random(1)
        words = ["".join(chance.choices("etaoinshrdlu", k=7)) for _ in range(20000)]
        path.write_text(" ".join(chance.choices(words, k=megabytes * 131072)))
    return ["xz", "-T2", "--block-size=1MiB", "-c", str(path)]
