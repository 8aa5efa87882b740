"""
Merging, trending and comparing 1,000 traces, beside `go tool pprof` on the same profiles.

The archive is 5 real recordings of sqlite3, of about 4,000 samples each, repeated under 1,000 run
ids. pprof gets calrep's export of the same, which has no time stamps.
"""

import shutil

from harness import BUILD, CALREC, CALREP, WORK, Command, Cost, measure, output_of, print_table
from workloads import sqlite_workload

RECORDINGS = 5
TRACES = 1000
FOLDER = WORK / "archive"


def make_archive() -> list[str]:
    """Gives the traces' paths, less their extension."""
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    copies = TRACES // RECORDINGS
    for number in range(RECORDINGS):
        measure([CALREC, "-F", "4000", "-o", "archive/run", "--", *sqlite_workload(600_000)])
        measure([CALREP, "export", "--no-inlines", "--format", "pprof", "-o", "archive/profile",
                 "archive/run"])
        measure([BUILD / "repeat_trace", "archive/run", f"archive/{number}-", str(copies)])
        for copy in range(copies):
            (FOLDER / f"{number}-{copy}.pb.gz").hardlink_to(FOLDER / "profile")
    return [f"archive/{number}-{copy}" for copy in range(copies) for number in range(RECORDINGS)]


def main() -> None:
    stems = make_archive()
    traces = [f"{stem}.clt" for stem in stems]
    pprof = output_of(["go", "tool", "-n", "pprof"]).strip()
    peer = measure([pprof, "-symbolize=none", "-proto", "-output", "archive/merged.pb.gz",
                    *(f"{stem}.pb.gz" for stem in stems)])

    def row(name: str, command: Command, count: int) -> list[str]:
        cost: Cost = measure(command)
        return [name, f"{count:,}", f"{cost.wall:.2f} s", f"{cost.own_cpu:.2f} s",
                f"{cost.peak_mb:.0f} MB", f"{peer.wall / cost.wall:.1f}x" if count == TRACES else ""]

    rows = [["go tool pprof -proto", f"{TRACES:,}", f"{peer.wall:.2f} s", f"{peer.own_cpu:.2f} s",
             f"{peer.peak_mb:.0f} MB", ""]]
    for count in [TRACES // 4, TRACES]:
        some = traces[:count]
        rows += [row("calrep merge", [CALREP, "merge", "-o", f"archive/merged{count}", *some], count),
                 row("calrep trend", [CALREP, "trend", *some], count),
                 row("calrep diff", [CALREP, "diff", *some[::2], "vs", *some[1::2]], count)]
    print_table("An archive of traces",
                ["Command", "Traces", "Time", "CPU", "Peak memory", "Faster than pprof (target: 2x)"],
                rows)
    shutil.rmtree(FOLDER)


main()
