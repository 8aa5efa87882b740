"""The cost of recording: calrec, perf and samply side by side."""

import json
import os
import shutil
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import (CALREC, CALREP, PERF_RECORD, WORK, Command, Cost, measure, median_cost,
                     output_of, print_table)
from workloads import cc1plus_workload, sqlite_workload, xz_workload

SAMPLY_SNAPSHOT_BYTES = 32000
ROOTS = {"_start", "clone", "clone3", "__clone", "__clone3", "__GI___clone3", "_dl_start_user"}


@dataclass
class Result:
    tool: str
    cost: Cost
    size: int
    samples: int
    lost: str = ""
    whole: str = ""
    is_live: bool = True


def with_calrec(workload: Command, rate: int) -> Result:
    cost = measure([CALREC, "-o", "run.clt", "-F", str(rate), *workload])
    run = json.loads(output_of([CALREP, "fprof", "--format", "json", "run.clt"]))["run"]
    return Result("calrec", cost, (WORK / "run.clt").stat().st_size, run["samples"], str(run["lost"]),
                  f"{100 - 100 * run['truncated'] / run['samples']:.2f}%")


def perf_stacks() -> tuple[int, int, int]:
    """Samples, those whose stack reaches a root, and those lost."""
    script = output_of(["perf", "script", "--no-inline", "--max-stack", "16384", "--show-lost-events",
                        "-F", "tid,ip,sym"])
    lost = sum(int(line.split()[-1]) for line in script.splitlines() if "PERF_RECORD_LOST" in line)
    stacks = [block.split() for block in script.split("\n\n") if block.strip()]
    # A stripped program's _start has no name, and stands below the C library's.
    whole = sum(stack[-1] in ROOTS or any("__libc_start_main" in word for word in stack[-4:])
                for stack in stacks)
    return len(stacks), whole, lost


def with_perf(workload: Command, rate: int) -> Result:
    cost = measure([*PERF_RECORD, "-z", "-F", str(rate), "--call-graph", "dwarf,65528", "--", *workload])
    samples, whole, lost = perf_stacks()
    return Result("perf -z", cost, (WORK / "perf.data").stat().st_size, samples, str(lost),
                  f"{100 * whole / samples:.2f}%")


def samply_can_record() -> bool:
    return subprocess.run(["samply", "record", "-s", "-o", "samply.json.gz", "true"], cwd=WORK,
                          capture_output=True, check=False).returncode == 0


def with_samply(workload: Command, rate: int, is_live: bool) -> Result:
    """Where it refuses to record, samply converts a recording with its own snapshot size instead:
    the same unwinding and the same file, without the rings."""
    if is_live:
        cost = measure(["samply", "record", "-s", "-o", "samply.json.gz", "-r", str(rate), *workload])
    else:
        measure([*PERF_RECORD, "-m", "16M", "-F", str(rate), "--call-graph",
                 f"dwarf,{SAMPLY_SNAPSHOT_BYTES}", "--", *workload])
        cost = measure(["samply", "import", "-s", "-o", "samply.json.gz", "perf.data"])
    profile = json.loads(output_of(["gzip", "-dc", "samply.json.gz"]))
    samples = sum(thread["samples"]["length"] for thread in profile["threads"])
    return Result("samply" if is_live else "samply import", cost,
                  (WORK / "samply.json.gz").stat().st_size, samples, is_live=is_live)


def rows_of(name: str, results: list[Result]) -> list[list[object]]:
    """Ratios are per sample, since a slower target gives more samples."""
    ours = results[0]
    rows: list[list[object]] = []
    for result in results:
        cpu, size = result.cost.own_cpu / result.samples, result.size / result.samples
        rows.append([
            name, result.tool, result.samples, result.lost,
            f"{result.cost.own_cpu * 1e3:.0f} ms ({cpu * ours.samples / ours.cost.own_cpu:.1f}x)",
            f"{size:.1f} ({size * ours.samples / ours.size:.1f}x)", result.whole,
            f"{result.cost.peak_mb:.0f} MB" if result.is_live else "",
        ])
    return rows


def compare_slowdown() -> None:
    """Short runs in turns, since the machine's speed drifts by more than the difference. perf gets
    large rings and no file: a sample that it loses costs the target nothing."""
    workloads = {"cc1plus": [*cc1plus_workload(), "-fsyntax-only"], "sqlite3": sqlite_workload(300_000),
                 "xz -T2": xz_workload(2)}
    rows = []
    for name, workload in workloads.items():
        ours, perfs = [], []
        for _ in range(9):
            bare = measure(workload).own_cpu
            ours.append(measure([CALREC, "-o", "run.clt", "-F", "10000", *workload]).children_cpu / bare)
            perfs.append(measure([*PERF_RECORD, "-m", "32M", "-o", "/dev/null", "-F", "10000", "--call-graph",
                                  "dwarf,65528", "--", *workload]).children_cpu / bare)
        rows.append([name, *(f"{statistics.median(ratios) - 1:+.0%}" for ratios in (ours, perfs))])
    print_table("The target's added CPU time at 10000 Hz (median of 9 turns)",
                ["program", "under calrec", "under perf"], rows)


def compare_start_up(samply_is_live: bool) -> None:
    commands: dict[str, Command] = {
        "calrec": [CALREC, "-o", "run.clt", "true"],
        "perf -z": [*PERF_RECORD, "-z", "-F", "997", "--call-graph", "dwarf,65528", "true"],
    }
    if samply_is_live:
        commands["samply"] = ["samply", "record", "-s", "-o", "samply.json.gz", "true"]
    times = {tool: median_cost(command, 11).wall for tool, command in commands.items()}
    print_table("Recording `true` (median of 11)", ["tool", "wall time"],
                [[tool, f"{time * 1e3:.1f} ms ({time / times['calrec']:.1f}x)"] for tool, time in times.items()])


def main() -> None:
    has_samply = shutil.which("samply") is not None
    samply_is_live = has_samply and samply_can_record()
    if not has_samply:
        print("samply is not installed, so it is left out (conda-forge has it).")
    elif not samply_is_live:
        level = Path("/proc/sys/kernel/perf_event_paranoid").read_text().strip()
        print(f"samply records only with kernel.perf_event_paranoid at 1 or less. It is {level}, and "
              "is left so: `samply import` stands in.")
    workloads = {"cc1plus": cc1plus_workload(), "sqlite3": sqlite_workload(), "xz -T2": xz_workload()}
    for rate in (10000, 997):
        rows = []
        for name, workload in workloads.items():
            results = [with_calrec(workload, rate), with_perf(workload, rate)]
            if has_samply:
                results.append(with_samply(workload, rate, samply_is_live))
            rows += rows_of(name, results)
        print_table(f"Recording at {rate} Hz, as {'root' if os.geteuid() == 0 else 'an ordinary user'}",
                    ["program", "tool", "samples", "lost", "recorder's CPU", "bytes a sample",
                     "whole stacks", "peak memory"], rows)
    compare_slowdown()
    compare_start_up(samply_is_live)
    for leftover in WORK.glob("perf.data*"):
        leftover.unlink()


if __name__ == "__main__":
    main()
