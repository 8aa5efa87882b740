"""One recording each by calrec, perf and samply, in a form that can be compared."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from harness import CALREC, CALREP, PERF_RECORD, WORK, Command, Cost, measure, output_of

SAMPLY_SNAPSHOT_BYTES = 32000
ROOTS = {"_start", "clone", "clone3", "__clone", "__clone3", "__GI___clone3", "_dl_start_user"}
COMPARISON_HEADER = ["program", "tool", "samples", "lost", "recorder's CPU", "bytes a sample",
                     "whole stacks", "peak memory"]


@dataclass
class Result:
    tool: str
    cost: Cost
    size: int
    samples: int
    lost: str = ""
    whole: str = ""
    is_live: bool = True


def fill_kernel_cache() -> None:
    """calrec's first run after a boot reads the kernel's symbols for the later ones."""
    measure([CALREC, "-o", "run.clt", "-F", "10000", "head", "-c", "100M", "/dev/zero"])


def with_calrec(workload: Command, rate: int, tool: str = "calrec", prefix: Command = ()) -> Result:
    cost = measure([*prefix, CALREC, "-o", "run.clt", "-F", str(rate), *workload])
    run = json.loads(output_of([CALREP, "fprof", "--format", "json", "run.clt"]))["run"]
    return Result(tool, cost, (WORK / "run.clt").stat().st_size, run["samples"], str(run["lost"]),
                  f"{100 - 100 * run['truncated'] / run['samples']:.2f}%")


def _whole_in_perf_data() -> str:
    script = output_of(["perf", "script", "--no-inline", "--max-stack", "16384", "-F", "tid,ip,sym"])
    stacks = [block.split() for block in script.split("\n\n") if block.strip()]
    # A stripped program's _start has no name, and stands below the C library's.
    whole = sum(stack[-1] in ROOTS or any("__libc_start_main" in word for word in stack[-4:])
                for stack in stacks)
    return f"{100 * whole / len(stacks):.2f}%"


def with_perf(workload: Command, rate: int, unwinds: bool) -> Result:
    cost = measure([*PERF_RECORD, "-z", "-F", str(rate), "--call-graph", "dwarf,65528", "--", *workload])
    lines = output_of(["perf", "script", "--hide-call-graph", "--show-lost-events", "-F", "tid"]).splitlines()
    losses = [int(line.split()[-1]) for line in lines if "PERF_RECORD_LOST" in line]
    result = Result("perf -z", cost, (WORK / "perf.data").stat().st_size, len(lines) - len(losses),
                    str(sum(losses)), _whole_in_perf_data() if unwinds else "")
    (WORK / "perf.data").unlink()
    return result


@cache
def has_samply() -> bool:
    if not shutil.which("samply"):
        print("samply is not installed, so it is left out (conda-forge has it).")
        return False
    return True


@cache
def samply_can_record() -> bool:
    if subprocess.run(["samply", "record", "-s", "-o", "samply.json.gz", "true"], cwd=WORK,
                      capture_output=True, check=False).returncode == 0:
        return True
    level = Path("/proc/sys/kernel/perf_event_paranoid").read_text().strip()
    print(f"samply records only with kernel.perf_event_paranoid at 1 or less. It is {level}, and "
          "is left so: `samply import` stands in.")
    return False


def with_samply(workload: Command, rate: int) -> Result:
    """Where it refuses to record, samply converts a recording with its own snapshot size instead:
    the same unwinding and the same file, without the rings."""
    is_live = samply_can_record()
    if is_live:
        cost = measure(["samply", "record", "-s", "-o", "samply.json.gz", "-r", str(rate), *workload])
    else:
        measure([*PERF_RECORD, "-m", "16M", "-F", str(rate), "--call-graph",
                 f"dwarf,{SAMPLY_SNAPSHOT_BYTES}", "--", *workload])
        cost = measure(["samply", "import", "-s", "-o", "samply.json.gz", "perf.data"])
        (WORK / "perf.data").unlink()
    profile = json.loads(output_of(["gzip", "-dc", "samply.json.gz"]))
    samples = sum(thread["samples"]["length"] for thread in profile["threads"])
    return Result("samply" if is_live else "samply import", cost,
                  (WORK / "samply.json.gz").stat().st_size, samples, is_live=is_live)


def with_each(workload: Command, rate: int, perf_unwinds: bool = False) -> list[Result]:
    return [with_calrec(workload, rate), with_perf(workload, rate, perf_unwinds),
            *([with_samply(workload, rate)] if has_samply() else [])]


def memory_text(cost: Cost) -> str:
    """The rest is page cache, mostly of the target's own files."""
    return f"{cost.peak_mb:.0f} MB ({cost.private_mb:.0f} private)"


def comparison_rows(name: str, results: list[Result]) -> list[list[object]]:
    """Ratios are to the first result and per sample, since a slower target gives more samples."""
    ours = results[0]
    rows: list[list[object]] = []
    for result in results:
        cpu, size = result.cost.own_cpu / result.samples, result.size / result.samples
        rows.append([
            name, result.tool, result.samples, result.lost,
            f"{result.cost.own_cpu * 1e3:.0f} ms ({cpu * ours.samples / ours.cost.own_cpu:.1f}x)",
            f"{size:.1f} ({size * ours.samples / ours.size:.1f}x)", result.whole,
            memory_text(result.cost) if result.is_live else "",
        ])
    return rows
