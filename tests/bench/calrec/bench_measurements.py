"""Every measurement that this machine can run, on programs that nothing was tuned on.

PROGRAMS and MEASUREMENTS choose some, by name.
"""

import os
import statistics
from typing import Callable

from harness import CALREC, WORK, Command, measure, median_cost, output_of, print_table
from recorders import COMPARISON_HEADER, comparison_rows, fill_kernel_cache, memory_text, with_each
from workloads import (clang_workload, ffmpeg_workload, nginx_workload, node_workload,
                       postgres_workload, rustc_workload)

# One or two seconds each, since each runs some fifteen times.
PROGRAMS: dict[str, Callable[[], list[str]]] = {
    "postgres": lambda: postgres_workload(1000), "nginx": lambda: nginx_workload(3000),
    "node": lambda: node_workload(20), "rustc": lambda: rustc_workload(2),
    "clang": lambda: [*clang_workload(), "-O0"], "ffmpeg": lambda: ffmpeg_workload(3),
}


def possible_measurements() -> list[str]:
    """scgprof is fprof under another name."""
    verdicts = [line.split() for line in output_of([CALREC, "--check"]).split("Measurements\n")[1].splitlines()]
    return [words[0] for words in verdicts if words[1] == "yes" and words[0] != "scgprof"]


def recording(measurement: str, workload: Command) -> Command:
    return [CALREC, "-o", "run.clt", "-m", measurement, *workload]


def trace_size() -> str:
    return f"{(WORK / 'run.clt').stat().st_size / 1e3:,.1f} kB"


def start_up_row(measurement: str) -> list[object]:
    cost = median_cost(recording(measurement, ["true"]), 5)
    return [measurement, f"{cost.wall * 1e3:.0f} ms", f"{cost.own_cpu * 1e3:.0f} ms", trace_size()]


def program_rows(name: str, workload: Command, measurements: list[str]) -> list[list[object]]:
    """The program also runs alone before, between and after, since the machine's speed drifts."""
    alone, results = [], []
    for position, measurement in enumerate(measurements):
        if position in (0, len(measurements) // 2):
            alone.append(measure(workload))
        results.append((measurement, measure(recording(measurement, workload)), trace_size()))
    alone.append(measure(workload))
    cpu = statistics.median(cost.own_cpu + cost.children_cpu for cost in alone)
    wall = statistics.median(cost.wall for cost in alone)
    baseline: list[object] = [name, "none", "", f"{cpu:.2f} s", f"{wall:.2f} s", "", ""]
    return [baseline] + [
        [name, measurement, f"{cost.own_cpu * 1e3:.0f} ms", f"{cost.children_cpu / cpu - 1:+.0%}",
         f"{cost.wall / wall - 1:+.0%}", size, memory_text(cost)]
        for measurement, cost, size in results]


def main() -> None:
    measurements = os.environ.get("MEASUREMENTS", "").split() or possible_measurements()
    workloads = {name: PROGRAMS[name]() for name in os.environ.get("PROGRAMS", "").split() or PROGRAMS}
    fill_kernel_cache()
    print_table("Each measurement of `true` (median of 5)", ["measurement", "wall time", "recorder's CPU", "trace"],
                [start_up_row(measurement) for measurement in measurements])
    print_table("Each measurement at its defaults, in one run",
                ["program", "measurement", "recorder's CPU", "target's CPU", "wall time", "trace", "peak memory"],
                [row for name, workload in workloads.items() for row in program_rows(name, workload, measurements)])
    if "fprof" in measurements:
        print_table("fprof at 10000 Hz", COMPARISON_HEADER,
                    [row for name, workload in workloads.items()
                     for row in comparison_rows(name, with_each(workload, 10000))])


if __name__ == "__main__":
    main()
