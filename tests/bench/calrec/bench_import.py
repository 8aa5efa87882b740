"""Importing and reporting a dwarf-mode perf.data, against `perf report` on the same file."""

import json

from harness import CALREC, CALREP, PERF_RECORD, WORK, measure, median_cost, output_of, print_table
from recorders import fill_kernel_cache
from workloads import cc1plus_workload, sqlite_workload

PERF_REPORT = ["perf", "report", "--stdio", "--no-inline", "-i", "import.data"]


def compare(name: str, workload: list[str], options: list[str]) -> list[object]:
    measure([*PERF_RECORD, "-F", "5000", *options, "-o", "import.data", *workload])
    theirs = measure(PERF_REPORT).wall
    importing = median_cost([CALREC, "-o", "import.clt", "--import", "import.data"], 3)
    reporting = median_cost([CALREP, "scgprof", "import.clt"], 3).wall
    samples = json.loads(output_of([CALREP, "show", "--format", "json", "import.clt"]))["run"]["samples"]
    their_bytes, our_bytes = ((WORK / file).stat().st_size for file in ("import.data", "import.clt"))
    (WORK / "import.data").unlink()
    return [name, " ".join(options), f"{samples:,}", f"{theirs:.2f} s", f"{importing.wall:.2f} s + {reporting:.2f} s",
            f"{theirs / (importing.wall + reporting):.1f}x", f"{their_bytes / 1e6:.1f} MB", f"{our_bytes / 1e3:.0f} kB",
            f"{their_bytes / our_bytes:,.0f}x", f"{importing.peak_mb:.0f} MB"]


def main() -> None:
    fill_kernel_cache()
    compiler, database = cc1plus_workload(), sqlite_workload(600_000)
    rows = [compare("cc1plus", compiler, ["-z", "--call-graph", "dwarf"]),
            compare("sqlite3", database, ["-z", "--call-graph", "dwarf"]),
            compare("sqlite3", database, ["--call-graph", "dwarf"]),
            compare("sqlite3", database, ["-z", "--call-graph", "dwarf,65528"])]
    print_table("Import and call-graph report (targets: 5x faster, 20x smaller than -z)",
                ["Program", "perf record", "Samples", "perf report", "calrec + calrep", "Faster", "perf.data", "Trace",
                 "Smaller", "Import's memory"], rows)


if __name__ == "__main__":
    main()
