"""
How often `calrep diff`, with one trace a side and its defaults, is wrong about real programs.

Each of three programs is recorded 9 times as it is and 4 times with a tenth more CPU time planted
in one of its own functions: the 1st, 2nd, 5th and 20th costliest. Plain and planted runs take
turns. That gives 3 x 36 distinct pairs of unchanged code and 3 x 36 with a slowdown, and a seeded
draw takes 100 of each. Pairs share traces, so they are not independent trials.

POOL=NAME keeps the recordings under that name, and uses them again.
"""

import itertools
import json
import os
import random
import shutil
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import CALREC, CALREP, SOURCE, WORK, measure, output_of, print_table
from workloads import cc1plus_workload, sqlite_workload

PLAIN_RUNS = 9
VICTIM_RANKS = [1, 2, 5, 20]
COMPARISONS = 100
GATE = "5"
POOL = WORK / f"diff-{os.environ.get('POOL', 'fresh')}"

Json = dict[str, Any]


@dataclass
class Pair:
    program: str
    base: Path
    new: Path
    victim: str = ""


def python_workload() -> list[str]:
    return ["/usr/bin/python3", "-c", """
import argparse, ast, difflib, inspect, json, re
text = inspect.getsource(argparse)
for _ in range(54):
    tree = ast.dump(ast.parse(text))
    json.loads(json.dumps(sorted(re.findall(r'\\w+', tree))))
    list(difflib.unified_diff(text.split()[:6000], text.lower().split()[:6000]))"""]


def report(*arguments: str | Path) -> Json:
    done = subprocess.run([CALREP, *arguments, "--format", "json"], capture_output=True, text=True)
    if done.returncode > 1:
        raise SystemExit(done.stderr)
    return dict(json.loads(done.stdout), status=done.returncode)


def record(trace: Path, command: list[str], preload: str = "") -> Path:
    if not trace.exists():
        measure([CALREC, "-o", trace, "--", "env", f"LD_PRELOAD={preload}", *command])
    return trace


def victim_of(trace: Path, rank: int) -> tuple[str, str]:
    rows = [row for row in report("fprof", trace)["tables"]["functions"]
            if row["module"] != "[kernel]" and "+0x" not in row["function"]
            and not row["module"].startswith("libc.")]
    return rows[rank - 1]["function"], rows[rank - 1]["module"]


def build_plant(folder: Path, function: str, module: str) -> str:
    folder.mkdir(exist_ok=True)
    library = folder / module
    output_of(["gcc", "-O2", "-shared", "-fPIC", "-o", library,
               SOURCE / "tests/programs/compare/plant.c"])
    output_of(["objcopy", "--redefine-sym", f"planted={function}", library])
    return str(library)


def record_pairs() -> tuple[list[Pair], list[Pair]]:
    workloads = {"sqlite3": sqlite_workload(2_600_000), "cc1plus": cc1plus_workload(),
                 "python3": python_workload()}
    plain: dict[str, list[Path]] = {program: [] for program in workloads}
    slowed: list[tuple[str, Path, str]] = []
    for turn, (program, command) in itertools.product(range(PLAIN_RUNS), workloads.items()):
        plain[program].append(record(POOL / f"{program}-{turn}.clt", command))
        if turn % 2:
            name = f"{program}-rank{VICTIM_RANKS[turn // 2]}"
            victim = POOL / f"{name}.json"
            if not victim.exists():
                victim.write_text(json.dumps(victim_of(plain[program][0], VICTIM_RANKS[turn // 2])))
            function, module = json.loads(victim.read_text())
            trace = record(POOL / f"{name}.clt", command, build_plant(POOL / name, function, module))
            slowed.append((program, trace, function))
    chance = random.Random(5)
    unchanged = [Pair(program, *(traces if chance.random() < 0.5 else traces[::-1]))
                 for program in workloads for traces in itertools.combinations(plain[program], 2)]
    planted = [Pair(program, base, trace, function) for program, trace, function in slowed
               for base in plain[program]]
    return chance.sample(unchanged, COMPARISONS), chance.sample(planted, COMPARISONS)


def compare(pair: Pair) -> Json:
    return report("diff", "--fail-above", GATE, pair.base, pair.new)


def is_alarm(result: Json) -> bool:
    """Any row of any table, whether up or down."""
    return any(row["verdict"] != "noise" for rows in result["tables"].values() for row in rows)


def is_found(pair: Pair, result: Json) -> bool:
    first = result["tables"]["functions"][0]
    return bool(first["significant"] and first["change"] > 0
                and pair.victim.startswith(first["function"]))


def main() -> None:
    if "POOL" not in os.environ:
        shutil.rmtree(POOL, ignore_errors=True)
    POOL.mkdir(exist_ok=True)
    unchanged, planted = ([(pair, compare(pair)) for pair in pairs] for pairs in record_pairs())
    rows = []
    for program in ["sqlite3", "cc1plus", "python3", ""]:
        same = [result for pair, result in unchanged if program in pair.program]
        slower = [(pair, result) for pair, result in planted if program in pair.program]
        totals = [result["tables"]["totals"][0] for result in same]
        rows.append([
            program or "all (targets: at most 5, at least 95)",
            f"{statistics.median(total['base'] for total in totals):.1f} s",
            f"{max(abs(total['change_percent']) for total in totals):.0f}%",
            f"{sum(map(is_alarm, same))} of {len(same)}",
            f"{sum(is_found(*outcome) for outcome in slower)} of {len(slower)}",
            f"{sum(result['status'] for result in same)} unchanged, "
            f"{sum(result['status'] for _, result in slower)} slowed"])
    print_table("diff with one trace a side",
                ["Program", "Run", "Widest gap between unchanged runs", "False alarms",
                 "10% slowdown found and ranked first", f"--fail-above {GATE} trips"], rows)


main()
