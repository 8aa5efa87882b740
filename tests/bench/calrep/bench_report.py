"""calrep on recordings of real programs, and against perf report."""

from harness import CALREC, CALREP, PERF_RECORD, WORK, measure, print_table, seconds_and_mb
from workloads import REAL_PROGRAMS, cc1plus_workload

COMMANDS = ["fprof", "scgprof", "scgprof --inlines", "export --format pprof", "advise", "html -o out.html",
            "diff report.clt", "pack -o out.clt"]


def record_both(workload: list[str], rate: int) -> None:
    measure([CALREC, "-F", str(rate), "-o", "report.clt", *workload])
    measure([*PERF_RECORD, "-z", "-e", "cpu-clock", "-F", str(rate), "--call-graph", "dwarf,65528",
             "-o", "report.data", *workload])


def calrep(command: str) -> tuple[float, float]:
    return seconds_and_mb([CALREP, *command.split(), "--offline", "report.clt"], 3)


def perf_report() -> tuple[float, float]:
    cost = seconds_and_mb(["perf", "report", "--stdio", "--no-inline", "-i", "report.data"], 1)
    (WORK / "report.data").unlink()
    return cost


def call_graph() -> None:
    record_both(cc1plus_workload(), 10000)
    ours, perf = calrep("scgprof --inlines"), perf_report()
    print_table("Call graph of cc1plus at 10 kHz",
                ["", "calrep scgprof --inlines", "perf report --no-inline", "ratio", "target"],
                [["time", f"{ours[0]:.3f} s", f"{perf[0]:.1f} s", f"{perf[0] / ours[0]:.0f}x", "40x"],
                 ["memory", f"{ours[1]:.0f} MB", f"{perf[1]:.0f} MB", f"{perf[1] / ours[1]:.1f}x",
                  "4x"]])


def real_programs() -> None:
    columns = []
    for workload in REAL_PROGRAMS.values():
        record_both(workload(), 997)
        ours, perf = {command: calrep(command)[0] for command in COMMANDS}, perf_report()[0]
        columns.append([*(f"{seconds * 1000:,.0f}" for seconds in [*ours.values(), perf]),
                        f"{perf / ours['scgprof']:.0f}x"])
    titles = [*(f"`{command.split(' -o')[0].removesuffix(' report.clt')}`" for command in COMMANDS),
              "`perf report --no-inline`", "`scgprof` is faster by"]
    print_table("Reports on real programs at 997 Hz, in ms", ["", *REAL_PROGRAMS],
                list(zip(titles, *columns)))


call_graph()
real_programs()
