"""Every report, format and export, on traces of four sizes."""

import json
import shlex

from harness import BUILD, CALREC, CALREP, SOURCE, WORK, measure, output_of, print_table, seconds_and_mb
from workloads import cc1plus_workload, clang_workload

# Samples, distinct stacks and threads.
SIZES = {"usual": (50_000, 10_000, 16), "tenth": (10**6, 10**5, 200), "large": (10**7, 10**6, 2000)}
OF_CPU_TIME = [
    "fprof", "fprof --format json", "fprof --format csv", "fprof --format markdown",
    "fprof --focus stage0001", "fprof --thread worker-7", "fprof --thread all",
    "scgprof", "scgprof --format json", "scgprof --thread all", "show",
    "export --format folded", "export --format svg", "export --format pprof",
    "export --format perf-script", "advise", "html", "diff", "trend", "merge", "pack",
]
OF_OTHER_SAMPLES = ["alat", "branch", "cgprof", "cstack", "cycles", "dcache", "dtlb", "icache", "itlb",
                    "overview", "pmu_trace", "traps"]
# These measurements take no samples, so their traces do not grow with them.
OF_COUNTS = ["cpu", "ecount", "fcount", "fcover"]


def frozen(measurement: str) -> str:
    return str(SOURCE / f"tests/frozen/{measurement}.clt")


def cost(command: str, trace: str, runs: int) -> tuple[float, float]:
    words = command.split()
    output = ["-o", "out.file"] if words[0] in ("html", "merge", "pack") else []
    traces = [trace] * (2 if words[0] in ("diff", "trend") else 1)
    return seconds_and_mb([CALREP, *words, *output, *traces], runs)


def tiny_cells(command: str, trace: str) -> list[str]:
    return [f"`{command}`", f"{cost(command, trace, 9)[0] * 1000:.0f} ms"]


def rows_of(commands: list[str], measurement: str) -> list[list[str]]:
    model = [] if measurement == "fprof" else [frozen(measurement)]
    for name, size in SIZES.items():
        measure([BUILD / "big_trace", f"{name}.clt", *map(str, size), *model])
    rows = []
    for command in commands:
        usual, tenth = cost(command, "usual.clt", 3), cost(command, "tenth.clt", 3)
        large = cost(command, "large.clt", 3 if tenth[0] < 0.25 else 1)
        rows.append([*tiny_cells(command, frozen(measurement)), f"{usual[0] * 1000:.0f} ms",
                     *(f"{seconds:.2f} s, {mb:,.0f} MB" for seconds, mb in (tenth, large)),
                     f"{large[0] / tenth[0]:.1f}x, {large[1] / tenth[1]:.1f}x", f"{10 / large[0]:.1f}"])
    return rows


def joined_rows() -> list[list[object]]:
    """Each segment of a long recording states its stacks afresh, and compilers have the most."""
    compiles = "; ".join(map(shlex.join, [cc1plus_workload(), clang_workload()] * 4))
    measure([CALREC, "-F", "10000", "-o", "usual.clt", "sh", "-c", compiles])
    samples = json.loads(output_of([CALREP, "show", "--format", "json", "usual.clt"]))["run"]["samples"]
    copies = -(-10**7 // samples)
    (WORK / "large.clt").write_bytes((WORK / "usual.clt").read_bytes() * copies)
    tables = json.loads(output_of([CALREP, "show", "--format", "json", "large.clt"]))["tables"]
    nodes = next(row["count"] for row in tables["contents"] if row["item"] == "stack nodes")
    costs = {command: cost(command, "large.clt", 3) for command in ("fprof", "scgprof")}
    return [[f"`{command}`", f"{samples * copies:,}", f"{nodes:,}", tables["files"][0]["segments"],
             f"{seconds:.2f} s, {mb:,.0f} MB", f"{samples * copies / seconds / 1e6:.1f}"]
            for command, (seconds, mb) in costs.items()]


def main() -> None:
    rows = rows_of(OF_CPU_TIME, "fprof")
    rows += [row for report in OF_OTHER_SAMPLES for row in rows_of([report], report)]
    measure([CALREC, "--system-usage", "--memory-usage", "-o", "usual.clt", "sleep", "0.3"])
    tiny = {report: frozen(report) for report in OF_COUNTS} | {"usage": "usual.clt"}
    rows += [[*tiny_cells(report, trace), *[""] * 5] for report, trace in tiny.items()]
    joined = joined_rows()
    for name in [*(f"{name}.clt" for name in SIZES), "out.file"]:
        (WORK / name).unlink()
    print_table("Reports by size of trace",
                ["calrep", "tiny (target 20 ms)", "usual", "a tenth", "large", "growth (target 12x)",
                 "million samples a second"], rows)
    print_table("A recording of compilers, joined to itself",
                ["calrep", "samples", "stack nodes", "segments", "time and memory",
                 "million samples a second"], joined)


main()
