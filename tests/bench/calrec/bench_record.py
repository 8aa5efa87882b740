"""The cost of recording: calrec, perf and samply side by side."""

import os
import statistics
import tempfile

from harness import CALREC, PERF_RECORD, Command, measure, median_cost, print_table
from recorders import (COMPARISON_HEADER, comparison_rows, fill_kernel_cache, has_samply,
                       samply_can_record, with_calrec, with_each)
from workloads import cc1plus_workload, sqlite_workload, xz_workload


def compare_cost(rate: int) -> None:
    """perf's stacks are judged only at the low rate: at the high one it loses samples."""
    workloads = {"cc1plus": cc1plus_workload(), "sqlite3": sqlite_workload(), "xz -T2": xz_workload()}
    rows = []
    for name, workload in workloads.items():
        results = with_each(workload, rate, perf_unwinds=rate < 1000)
        if name == "sqlite3":
            with tempfile.TemporaryDirectory() as empty:
                results.append(with_calrec(workload, rate, "calrec, first run after a boot",
                                           ["env", f"XDG_CACHE_HOME={empty}"]))
        rows += comparison_rows(name, results)
    print_table(f"Recording at {rate} Hz, as {'root' if os.geteuid() == 0 else 'an ordinary user'}",
                COMPARISON_HEADER, rows)


def compare_slowdown() -> None:
    """Short runs in turns, since the machine's speed drifts by more than the difference. perf gets
    large rings and no file: a sample that it loses costs the target nothing."""
    workloads = {"cc1plus": [*cc1plus_workload(), "-fsyntax-only"], "sqlite3": sqlite_workload(300_000),
                 "xz -T2": xz_workload(2)}
    rows = []
    for name, workload in workloads.items():
        ours, perfs = [], []
        for _ in range(7):
            bare = measure(workload).own_cpu
            ours.append(measure([CALREC, "-o", "run.clt", "-F", "10000", *workload]).children_cpu / bare)
            perfs.append(measure([*PERF_RECORD, "-m", "32M", "-o", "/dev/null", "-F", "10000", "--call-graph",
                                  "dwarf,65528", "--", *workload]).children_cpu / bare)
        rows.append([name, *(f"{statistics.median(ratios) - 1:+.0%}" for ratios in (ours, perfs))])
    print_table("The target's added CPU time at 10000 Hz (median of 7 turns)",
                ["program", "under calrec", "under perf"], rows)


def compare_start_up() -> None:
    commands: dict[str, Command] = {
        "calrec": [CALREC, "-o", "run.clt", "true"],
        "perf -z": [*PERF_RECORD, "-z", "-F", "997", "--call-graph", "dwarf,65528", "true"],
    }
    if has_samply() and samply_can_record():
        commands["samply"] = ["samply", "record", "-s", "-o", "samply.json.gz", "true"]
    times = {tool: median_cost(command, 11).wall for tool, command in commands.items()}
    print_table("Recording `true` (median of 11)", ["tool", "wall time"],
                [[tool, f"{time * 1e3:.1f} ms ({time / times['calrec']:.1f}x)"] for tool, time in times.items()])


def main() -> None:
    fill_kernel_cache()
    compare_cost(10000)
    compare_cost(997)
    compare_slowdown()
    compare_start_up()


if __name__ == "__main__":
    main()
