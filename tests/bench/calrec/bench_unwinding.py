"""Whether profiles of real programs are whole and right. Arguments choose programs by name."""

import json
import os
import shutil
import sys
from dataclasses import dataclass, field

from eu_stack_judge import EQUAL, compare_with_eu_stack
from harness import BUILD, CALREC, CALREP, PERF_RECORD, Command, measure, output_of, print_table
from perf_judge import TOP, compare_with_perf
from workloads import (REAL_PROGRAMS, Workload, cc1plus_workload, clang_workload, ffmpeg_workload,
                       go_workload, node_workload, sqlite_workload)

PROGRAMS: dict[str, Workload] = {**REAL_PROGRAMS, "cc1plus": cc1plus_workload,
                                 "sqlite3": sqlite_workload, "go": go_workload}
# eu-stack is no judge in code without unwind tables, and often loses its way in clang.
STEPPED: dict[str, Workload] = {"node": node_workload, "clang": clang_workload,
                                "ffmpeg": lambda: ffmpeg_workload(3, threads=1)}

TOO_DEEP = ["deeper than the stack snapshot"]
NOT_COPIED = ["the kernel's copy ends at an untouched stack page", "no user stack was captured"]

Rows = list[list[object]]


@dataclass
class Tables:
    stacks: Rows = field(default_factory=list)
    judges: Rows = field(default_factory=list)
    gaps: Rows = field(default_factory=list)
    steps: Rows = field(default_factory=list)


def listed(counts: dict[str, int]) -> str:
    return "; ".join(f"{count} {what}" for what, count in counts.items() if count)


def stacks_row(trace: str) -> list[object]:
    run = json.loads(output_of([CALREP, "fprof", "--format", "json", trace]))["run"]
    reasons: dict[str, int] = run["truncated_by_reason"]
    too_deep, not_copied = (sum(reasons.pop(key, 0) for key in keys) for keys in (TOO_DEEP, NOT_COPIED))
    samples = run["samples"]
    return [samples, f"{too_deep / samples:.2%}", f"{not_copied / samples:.2%}",
            f"{(samples - run['truncated']) / (samples - too_deep - not_copied):.2%}",
            listed(reasons), f"{run['unnamed'] / samples:.2%}"]


def eu_stack_cells(command: Command) -> list[object]:
    if os.geteuid():
        return ["needs root", ""]
    verdicts = compare_with_eu_stack(command)
    compared = verdicts.total()
    return [f"{verdicts.pop(EQUAL, 0)} of {compared}", listed(verdicts)]


def steps_row(command: list[str]) -> list[object]:
    program = shutil.which(command[0]) or command[0]
    tally = json.loads(output_of([BUILD / "stepper", "-b", "200", program, *command[1:]]).splitlines()[-1])
    return [tally["whole"], tally["truncated"], tally["wrong"]]


def examine(name: str, tables: Tables) -> None:
    command, trace, data = PROGRAMS[name](), f"unwinding-{name}.clt", "unwinding.data"
    measure([*PERF_RECORD, "-e", "cpu-clock", "-F", "4297", "-o", data, "--",
             CALREC, "-s", "250100,0,cpu-clock", "-o", trace, *command])
    tables.stacks.append([name, *stacks_row(trace)])
    agreement = compare_with_perf(trace, data)
    tables.judges.append([name, agreement.common, f"{agreement.largest_gap:.2f}",
                          *eu_stack_cells(command)])
    tables.gaps += [[name, *function, f"{ours:.2f}%", f"{theirs:.2f}%"]
                    for function, ours, theirs in agreement.beyond_chance]
    if name in STEPPED:
        tables.steps.append([name, *steps_row(STEPPED[name]())])


def main() -> None:
    tables = Tables()
    for name in sys.argv[1:] or PROGRAMS:
        examine(name, tables)
    print_table("Stacks of real programs, at 4 kHz",
                ["program", "samples", "deeper than the snapshot", "not copied by the kernel",
                 "whole, of the rest", "the others", "unnamed"], tables.stacks)
    print_table("Against perf on the same run, and eu-stack at the same instruction",
                ["program", f"of perf's top {TOP}", "largest gap, points", "stacks equal", "the others"],
                tables.judges)
    print_table("Gaps from perf that are beyond chance",
                ["program", "module", "function", "calrec", "perf"], tables.gaps)
    print_table("Stacks against the calls seen by single-stepping",
                ["program", "whole", "truncated", "wrong"], tables.steps)


main()
