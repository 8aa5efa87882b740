"""The Advisor on each planted problem of samples/problems.cc: its rank, the gain from following
the advice, and its own time beside that of the reports that it reads."""

import json

from harness import CALREC, CALREP, SOURCE, measure, median_cost, output_of, print_table
from workloads import sqlite_workload

BUILDS = {"problems": ["-O2"], "problems-O0": ["-O0"], "problems-static": ["-O2", "-static"]}
FAULTY_BUILD = {"unoptimized_build": "./problems-O0"}
FIXED_BUILD = {"dynamic_linking": "./problems-static"}
NEEDS_WALL_TIME = {"lock_contention", "cpu_starvation"}


def planted(problem: str) -> list[object]:
    faulty = [FAULTY_BUILD.get(problem, "./problems"), problem]
    measure([CALREC, "-o", "advise.clt", "-m", "overview" if problem in NEEDS_WALL_TIME else "fprof", *faulty])
    advice = json.loads(output_of([CALREP, "advise", "--format", "json", "advise.clt"]))["tables"]["advice"]
    before, after = measure(faulty), measure([FIXED_BUILD.get(problem, "./problems"), problem, "fixed"])
    gain = f"{before.wall / after.wall:.1f}x faster"
    if problem == "spinning":
        gain = f"{before.own_cpu / after.own_cpu:.0f}x less CPU"
    return [problem, ", ".join(f"{row['rule']} {row['index']}" for row in advice[:2]), gain]


def main() -> None:
    for name, flags in BUILDS.items():
        output_of(["g++", "-g", "-pthread", *flags, "-o", name, SOURCE / "samples/problems.cc"])
    problems = [name for name in output_of(["./problems"]).split() if name != "nothing"]
    print_table("The Advisor on planted problems", ["problem", "first advice, with its index", "once fixed"],
                [planted(problem) for problem in problems])

    measure([CALREC, "-o", "advise.clt", "-F", "10000", *sqlite_workload(1_000_000)])
    times = {report: median_cost([CALREP, report, "advise.clt"], 9).wall for report in ("advise", "scgprof", "fprof")}
    print_table("The Advisor's time, on sqlite3 at 10 kHz", ["advise", "scgprof + fprof, which it reads"],
                [[f"{times['advise'] * 1e3:.0f} ms", f"{(times['scgprof'] + times['fprof']) * 1e3:.0f} ms"]])


if __name__ == "__main__":
    main()
