"""calrec under rough use: killed, attached again and again, and left running.

MINUTES (default 10) sets the length of the long run. PARTS chooses among kill, attach, steady, long.
"""

import atexit
import json
import os
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness import CALREC, CALREP, SOURCE, WORK, output_of, print_table, process_cpu
from workloads import sqlite_workload, xz_workload


def figures(*traces: str) -> Any:
    return json.loads(output_of([CALREP, "fprof", "--format", "json", *traces]))["run"]


def kill_once(trial: int) -> tuple[float, bool]:
    """The seconds that the trace lacks, and whether the program lived on."""
    trace = WORK / f"killed{trial}.clt"
    trace.unlink(missing_ok=True)
    recorder = subprocess.Popen([CALREC, "-q", "-o", trace, "./scenarios", "trickle", "0"], cwd=WORK,
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert recorder.stdin and recorder.stdout
    recorder.stdout.readline()
    start = time.monotonic()
    time.sleep(random.Random(trial).uniform(0.02, 4))
    recorder.kill()
    lived = time.monotonic() - start
    recorder.wait()
    recorder.stdin.close()
    survived = recorder.stdout.read() == b"alive\n"
    script = output_of([CALREP, "export", "--format", "perf-script", trace]) if figures(str(trace))["samples"] else ""
    trace.unlink()
    times = [float(word[:-1]) for line in script.splitlines() if line[:1].strip()
             for word in line.split() if word[0].isdigit() and word[-1] == ":"]
    return lived - (max(times) - min(times) if times else 0), survived


def kills() -> list[object]:
    with ThreadPoolExecutor(10) as pool:
        outcomes = list(pool.map(kill_once, range(100)))
    return ["kill -9 at 100 random moments",
            f"100 traces open; at most {max(gap for gap, _ in outcomes):.1f} s missing; "
            f"{sum(lived for _, lived in outcomes)} programs live"]


def attaches() -> list[object]:
    target = subprocess.Popen(["./scenarios", "churn", "1"], cwd=WORK)
    atexit.register(target.kill)
    failures = 0
    for _ in range(200):
        done = subprocess.run([CALREC, "-q", "-o", "attach.clt", "-F", "5000", "-d", "50ms", "-p",
                               str(target.pid)], cwd=WORK, check=False)
        run = figures("attach.clt") if done.returncode == 0 else {}
        sampled = run.get("sampled_seconds", 0)
        # One thread runs at a time: a double cover would show as more CPU time than real time.
        failures += (not run or sampled > 1.25 * run["real_seconds"]
                     or sampled < (run["user_seconds"] - 0.02) / 2)
    failures += target.poll() is not None
    target.kill()
    target.wait()
    return ["200 attaches to a program that makes a thread each millisecond", f"{failures} failures"]


def resident_mb(pid: int) -> float:
    """Without the rings."""
    total, is_ring = 0, False
    for line in Path(f"/proc/{pid}/smaps").read_text().splitlines():
        if not line.split()[0].endswith(":"):
            is_ring = "perf_event" in line
        elif line.startswith("Rss:") and not is_ring:
            total += int(line.split()[1])
    return total / 1024


def long_run(seconds: float) -> list[list[object]]:
    if os.geteuid() != 0:
        return [["a whole-system run", "left out: it needs root"]]
    loop = f'while :; do for f in "{SOURCE}"/format/*.c; do gcc -O2 -D_GNU_SOURCE -I"{SOURCE}" -c "$f" -o /dev/null; done; done'
    compiles = subprocess.Popen(["timeout", str(seconds + 5), "sh", "-c", loop], start_new_session=True)
    recorder = subprocess.Popen([CALREC, "-q", "-o", "long.clt", "-a", "--process", "sh,gcc,cc1,as"],
                                cwd=WORK)
    readings = []
    for _ in range(20):
        time.sleep(seconds / 20)
        readings.append((resident_mb(recorder.pid), process_cpu(recorder.pid)))
    recorder.terminate()
    recorder.wait()
    os.killpg(compiles.pid, signal.SIGKILL)
    compiles.wait()
    run = figures("long.clt")
    peaks = ", ".join(f"{max(mb for mb, _ in readings[i:i + 5]):.0f}" for i in range(0, 20, 5))
    share = (readings[-1][1] - readings[4][1]) / (run["sampled_seconds"] * 0.75)
    return [[f"{seconds / 60:g} minutes of -a over a loop of compiles",
             f"{run['samples']} samples, {run['lost']} lost, {(WORK / 'long.clt').stat().st_size / 2**20:.1f} MiB"],
            ["its peak memory in each quarter, rings apart", f"{peaks} MB"],
            ["its recorder's CPU after the first quarter", f"{share:.2%} of the CPU time sampled"]]


def steady_state(name: str, workload: list[str]) -> list[object]:
    recorder = subprocess.Popen([CALREC, "-q", "-o", "steady.clt", "timeout", "12", *workload], cwd=WORK,
                                stdout=subprocess.DEVNULL)
    time.sleep(3)
    before = process_cpu(recorder.pid)
    time.sleep(8)
    used = process_cpu(recorder.pid) - before
    recorder.wait()
    return [f"the recorder's CPU in steady state, on {name}",
            f"{used / (figures('steady.clt')['sampled_seconds'] * 8 / 12):.2%} of the CPU time sampled"]


def main() -> None:
    output_of(["gcc", "-O2", "-pthread", "-D_GNU_SOURCE", f"-I{SOURCE}", "-o", "scenarios",
               SOURCE / "tests/programs/record/scenarios.c"])
    parts = os.environ.get("PARTS", "kill attach steady long")
    rows = [kills()] if "kill" in parts else []
    if "attach" in parts:
        rows.append(attaches())
    if "steady" in parts:
        rows += [steady_state("sqlite3", sqlite_workload(30_000_000)),
                 steady_state("xz -T2", [*xz_workload(), *xz_workload()[-1:] * 20])]
    if "long" in parts:
        rows += long_run(60 * float(os.environ.get("MINUTES", "10")))
    print_table("In production, at the default rate", ["trial", "outcome"], rows)


if __name__ == "__main__":
    main()
