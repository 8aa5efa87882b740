"""calrep against perf report, and every report, format and export on traces of three sizes."""

import statistics

from harness import BUILD, CALREC, CALREP, PERF_RECORD, WORK, Command, measure, print_table
from workloads import cc1plus_workload

COMMANDS = [
    "fprof", "fprof --format json", "fprof --format csv", "fprof --format markdown",
    "fprof --focus stage0001", "fprof --thread worker-7", "scgprof", "scgprof --format json", "show",
    "export --format folded", "export --format svg", "export --format pprof",
    "export --format perf-script", "fprof --thread all",
]
# Samples, distinct stacks and threads.
SIZES = {"tiny": (1000, 100, 8), "tenth": (10**6, 10**5, 200), "large": (10**7, 10**6, 2000)}


def seconds_and_mb(command: Command, runs: int) -> tuple[float, float]:
    """GNU time gives the peak memory, which polling would miss in so short a run."""
    costs = [measure(["time", "-f", "%M", *command]) for _ in range(runs)]
    return (statistics.median(cost.wall for cost in costs),
            max(int(cost.errors.split()[-1]) for cost in costs) / 1024)


def against_perf() -> None:
    workload = cc1plus_workload()
    measure([CALREC, "-F", "10000", "-o", "report.clt", *workload])
    measure([*PERF_RECORD, "-z", "-e", "cpu-clock", "-F", "10000", "--call-graph", "dwarf,65528",
             "-o", "report.data", *workload])
    ours = seconds_and_mb([CALREP, "scgprof", "--inlines", "--offline", "report.clt"], 5)
    perf = seconds_and_mb(["perf", "report", "--stdio", "--no-inline", "-i", "report.data"], 1)
    (WORK / "report.data").unlink()
    print_table("Call graph of cc1plus at 10 kHz",
                ["", "calrep scgprof --inlines", "perf report --no-inline", "ratio", "target"],
                [["time", f"{ours[0]:.3f} s", f"{perf[0]:.1f} s", f"{perf[0] / ours[0]:.0f}x", "40x"],
                 ["memory", f"{ours[1]:.0f} MB", f"{perf[1]:.0f} MB", f"{perf[1] / ours[1]:.1f}x",
                  "4x"]])


def scaling() -> None:
    for name, size in SIZES.items():
        measure([BUILD / "big_trace", f"{name}.clt", *map(str, size)])
    rows = []
    for command in COMMANDS:
        tiny, tenth, large = (seconds_and_mb([CALREP, *command.split(), f"{name}.clt"], runs)
                              for name, runs in zip(SIZES, [5, 1, 1]))
        rows.append([f"`{command}`", f"{tiny[0] * 1000:.0f} ms", f"{tenth[0]:.2f} s, {tenth[1]:.0f} MB",
                     f"{large[0]:.2f} s, {large[1]:.0f} MB",
                     f"{large[0] / tenth[0]:.1f}x, {large[1] / tenth[1]:.1f}x", f"{10 / large[0]:.1f}"])
    for name in SIZES:
        (WORK / f"{name}.clt").unlink()
    print_table("Reports by size of trace (large: 10 million samples, a million stacks, 2,000 threads)",
                ["calrep", "tiny (target 20 ms)", "a tenth", "large", "growth (target 12x)",
                 "million samples a second"], rows)


against_perf()
scaling()
