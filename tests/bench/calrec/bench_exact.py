"""Exact counts: the cost of a call beside uftrace, cc1plus beside callgrind, and the share counted."""

import json
import shutil
import statistics

from callgrind_judge import CALLGRIND, compare
from harness import (BUILD, CALREC, CALREP, SOURCE, WORK, Command, measure, median_cost, output_of,
                     print_table)
from workloads import cc1plus_workload, sqlite_workload, xz_workload

PROGRAMS = SOURCE / "tests/programs/exact"


def calrec(measurement: str) -> Command:
    return [CALREC, "-o", "exact.clt", "-m", measurement]


def call_nanoseconds(tool: Command, threads: int, calls: int) -> float:
    return statistics.median(
        float(output_of([*tool, "./hot_call", str(threads), str(calls)])) for _ in range(3))


def per_call() -> None:
    output_of(["gcc", "-O2", "-pthread", f"-I{SOURCE}", "-o", "hot_call", PROGRAMS / "hot_call.c"])
    rows = []
    for threads in (1, 2):
        alone = call_nanoseconds([], threads, 30_000_000)
        peer = call_nanoseconds(["uftrace", "record", "-d", "uftrace.data", "--no-libcall", "-P", "hot"],
                                threads, 2_000_000) - alone
        for measurement, target in (("fcount", "10x"), ("cgprof", "5x")):
            added = call_nanoseconds(calrec(measurement), threads, 30_000_000) - alone
            report = output_of([CALREP, measurement, "--format", "json", "exact.clt"])
            counts = {row["function"]: row["calls"] for row in json.loads(report)["tables"]["functions"]}
            if counts["hot"] != threads * 30_000_000:
                raise SystemExit(f"{measurement} counted {counts['hot']} calls")
            rows.append([measurement, threads, f"{added:.1f}", f"{peer:.1f}",
                         f"{peer / max(added, 0.1):.0f}x", target])
    for folder in WORK.glob("uftrace.data*"):
        shutil.rmtree(folder)
    print_table("Exact counts: CPU time added to each call",
                ["Measurement", "Threads in the function", "calrec, ns", "uftrace record -P, ns",
                 "Cheaper by", "Target"], rows)


def coverage_cost(compiler: list[str]) -> None:
    idle = [compiler[0], "-quiet", "-fpreprocessed", "/dev/null", "-o", "/dev/null"]
    start_up = median_cost([*calrec("fcover"), *idle], 3).wall - median_cost(idle, 3).wall
    pairs = [(measure(compiler).wall, measure([*calrec("fcover"), *compiler]).wall) for _ in range(3)]
    alone, covered = (statistics.median(times) for times in zip(*pairs))
    print_table("fcover on cc1plus", ["Alone, s", "With fcover, s", "Start-up, s (target: under 1)",
                                      "Added beyond start-up (target: under 20%)"],
                [[f"{alone:.2f}", f"{covered:.2f}", f"{start_up:.2f}",
                  f"{100 * (covered - start_up - alone) / alone:.1f}%"]])


def against_callgrind(compiler: list[str]) -> None:
    parser = [*compiler, "-fsyntax-only"]
    alone = measure(parser).wall
    peer = measure([*CALLGRIND, "--callgrind-out-file=/dev/null", *parser]).wall
    rows = []
    for measurement in ("fcount", "cgprof"):
        wall = median_cost([*calrec(measurement), *parser], 3).wall
        rows.append([measurement, f"{alone:.2f}", f"{wall:.2f}", f"{peer:.1f}", f"{peer / wall:.0f}x",
                     "10x", f"{(WORK / 'exact.clt').stat().st_size / 1024:.0f}"])
    print_table("Exact counts on cc1plus -fsyntax-only",
                ["Measurement", "Alone, s", "calrec, s", "callgrind, s", "Sooner by", "Target",
                 "Trace, KiB"], rows)


def shares(compiler: list[str]) -> None:
    output_of(["g++", "-O2", "-o", "throws", PROGRAMS / "throws.cc"])
    output_of(["rustc", "-O", "-o", "panics", PROGRAMS / "panics.rs"])
    output_of(["g++", "-E", "-xc++", "-o", "calls.ii", SOURCE / "samples/calls.c"])
    (WORK / "few.txt").write_bytes((WORK / xz_workload()[-1]).read_bytes()[:100_000])
    commands: dict[str, Command] = {
        "sqlite3": sqlite_workload(5000),
        "python3": ["/usr/bin/python3", "-c", "import json; print(json.dumps(list(range(9))))"],
        "xz": ["xz", "-c", str(WORK / "few.txt")],
        "cc1plus": [compiler[0], "-quiet", "-O2", "-fpreprocessed", "calls.ii", "-o", "-"],
        "C++ that throws": [WORK / "throws"],
        "Rust": [WORK / "panics"],
    }
    # The others hash addresses or read the environment, so no two runs make the same calls.
    repeatable = ("sqlite3", "xz", "C++ that throws")
    rows = []
    for name, command in commands.items():
        is_same = output_of([*calrec("fcount"), *command]) == output_of(command)
        run = json.loads(output_of([CALREP, "fcount", "--format", "json", "exact.clt"]))["run"]
        verdict = compare(command, f"{BUILD}/") if name in repeatable else None
        rows.append([name, "yes" if is_same else "NO", f"{run['functions']:,}",
                     f"{100 * run['functions_counted'] / run['functions']:.2f}%",
                     f"{verdict['compared'] - len(verdict['different'])} of {verdict['compared']}"
                     if verdict else "-"])
    print_table("Functions counted", ["Program, with its libraries", "Same output", "Functions",
                                      "Counted (target: 99%)", "Called, with callgrind's count"], rows)


if __name__ == "__main__":
    workload = cc1plus_workload()
    per_call()
    coverage_cost(workload)
    against_callgrind(workload)
    shares(workload)
