"""Compares exact counts with callgrind's: `callgrind_judge.py COMMAND...` prints JSON.

callgrind misses tail calls between functions without names. So a function's calls are taken as the
runs of its first instruction, less the loops that lead there. That is too few for a function
without a name that ends in a tail call of itself, which looks like a loop here.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, Sequence

Place = tuple[str, int]  # a module's base name, and a link-time address
CALLGRIND = ["valgrind", "-q", "--tool=callgrind"]
DETAILS = ["--dump-instr=yes", "--dump-line=no", "--collect-jumps=yes", "--compress-pos=no",
           "--compress-strings=no", "--skip-plt=no", "--show-below-main=yes", "--separate-recs=1"]


class Profile:
    def __init__(self, path: Path) -> None:
        self.runs: Counter[Place] = Counter()
        self.jumps: dict[Place, Counter[int]] = {}  # by target, then by the jump's address
        module = ""
        lines = iter(path.read_text(errors="replace").splitlines())
        for line in lines:
            key, _, value = line.partition("=")
            if key == "ob":
                module = os.path.basename(value)
            elif key in ("calls", "jump", "jcnd"):
                count, target = value.split()[:2]
                times, source = int(count.split("/")[0]), int(next(lines).split()[0], 0)
                if key != "calls":
                    self.jumps.setdefault((module, int(target, 0)), Counter())[source] += times
            elif line.startswith("0x"):
                address, *costs = line.split()
                self.runs[module, int(address, 0)] += int(costs[0]) if costs else 0

    def entries(self, place: Place, end: int) -> int:
        jumps = self.jumps.get(place, Counter())
        return self.runs[place] - sum(n for source, n in jumps.items() if place[1] <= source < end)


def compare(command: Sequence[str | Path], tools: str = "") -> dict[str, Any]:
    """`tools` is the folder of calrec and calrep, with its slash, where they are not on PATH."""
    with tempfile.TemporaryDirectory() as folder:
        trace, dump = Path(folder, "run.clt"), Path(folder, "callgrind.out")
        for tool in ([f"{tools}calrec", "-m", "fcount", "-o", str(trace)],
                     [*CALLGRIND, *DETAILS, f"--callgrind-out-file={dump}"]):
            subprocess.run([*tool, *command], check=True, capture_output=True)
        report = subprocess.run([f"{tools}calrep", "fcount", "--format", "json", trace],
                                check=True, capture_output=True).stdout
        judge = Profile(dump)
    rows = sorted(json.loads(report)["tables"]["functions"],
                  key=lambda row: (row["module"], int(row["address"], 0)))
    compared, different = 0, []
    for row, following in zip(rows, [*rows[1:], rows[0]]):
        place = (row["module"], int(row["address"], 0))
        is_last = following["module"] != row["module"] or following is rows[0]
        expected = judge.entries(place, sys.maxsize if is_last else int(following["address"], 0))
        # valgrind gives .init and .fini to no module.
        if row["calls"] is None or row["function"] in ("_init", "_fini"):
            continue
        compared += bool(expected or row["calls"])
        if expected != row["calls"]:
            different.append({"function": row["function"], "calls": row["calls"],
                              "callgrind": expected})
    return {"compared": compared, "different": different}


if __name__ == "__main__":
    print(json.dumps(compare(sys.argv[1:])))
