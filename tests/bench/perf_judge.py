"""Compares calrec's hottest functions with those of perf, which has sampled the same run."""

import json
import math
import re
from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial
from pathlib import PurePath

from harness import CALREP, output_of

TOP = 20
PAGE = 4096
UNNAMED = "(unnamed)"
PERF_LINE = re.compile(r"\s*(.*?)\s+([0-9a-f]+) (?:\[unknown\]|(.*)\+0x([0-9a-f]+)) \((.*)\)")

Function = tuple[str, str]  # module, name


@dataclass
class Profile:
    samples: Counter[Function]
    page_offsets: dict[Function, int]  # of each one's start: the same however it was loaded

    def percent(self, function: Function) -> float:
        return 100 * self.samples[function] / self.samples.total()

    def top(self) -> set[Function]:
        return {function for function, _ in self.samples.most_common(TOP)}


@dataclass
class Agreement:
    common: int
    largest_gap: float  # in percentage points
    beyond_chance: list[tuple[Function, float, float]]  # with our share and perf's


def _our_profile(trace: str) -> Profile:
    """perf cannot tell stripped functions apart, so a module's are pooled."""
    report = output_of([CALREP, "fprof", "--format", "json", "--summary-cutoff", "0", trace])
    profile = Profile(Counter(), {})
    for row in json.loads(report)["tables"]["functions"]:
        module, name = row["module"], row["function"]
        if name == f"[{module}]" or name == module or name.startswith(f"{module}+0x"):
            profile.samples[module, UNNAMED] += row["samples"]
        else:
            profile.samples[module, name] += row["samples"]
            profile.page_offsets[module, name] = int(row["address"], 16) % PAGE
    return profile


def _module_of(path: str) -> str:
    return ("[kernel]" if path == "[kernel.kallsyms]"
            else "[jit]" if re.fullmatch(r"/tmp/perf-\d+\.map", path) else PurePath(path).name)


def _perf_profile(data: str) -> Profile:
    profile = Profile(Counter(), {})
    for line in output_of(["perf", "script", "-i", data, "-F", "comm,ip,sym,symoff,dso"]).splitlines():
        match = PERF_LINE.fullmatch(line)
        if not match:
            raise SystemExit(f"perf script printed {line!r}")
        thread, address, name, offset, path = match.groups()
        if thread == "calrec":
            continue
        start = (int(address, 16) - int(offset, 16)) % PAGE if name else 0
        # perf leaves out the parameters, so the start tells overloads apart.
        function = (_module_of(path), f"{name} at {start:#x}" if name else UNNAMED)
        profile.samples[function] += 1
        if name:
            profile.page_offsets[function] = start
    return profile


def _likeness(ours: str, theirs: str) -> float:
    return SequenceMatcher(None, ours[:len(theirs)], theirs).ratio()


def _under_our_names(theirs: Profile, ours: Profile) -> Profile:
    """The tools choose different aliases and demangle differently, so functions pair by start."""
    names_at: dict[tuple[str, int], list[str]] = {}
    for (module, name), offset in ours.page_offsets.items():
        names_at.setdefault((module, offset), []).append(name)
    renamed: Counter[Function] = Counter()
    for (module, label), count in theirs.samples.items():
        name = label.rsplit(" at ", 1)[0]
        names = names_at.get((module, theirs.page_offsets.get((module, label), -1)), [name])
        renamed[module, max(names, key=partial(_likeness, theirs=name))] += count
    return Profile(renamed, {})


def compare_with_perf(trace: str, data: str) -> Agreement:
    """A gap is beyond chance at four standard errors, as some 200 are looked at in a benchmark."""
    ours = _our_profile(trace)
    theirs = _under_our_names(_perf_profile(data), ours)
    agreement = Agreement(len(ours.top() & theirs.top()), 0, [])
    for function in sorted(ours.top() | theirs.top()):
        shares = ours.percent(function), theirs.percent(function)
        gap, mean = abs(shares[0] - shares[1]), sum(shares) / 2
        error = math.sqrt(mean * (100 - mean) * (1 / ours.samples.total() + 1 / theirs.samples.total()))
        agreement.largest_gap = max(agreement.largest_gap, gap)
        if gap > 4 * error:
            agreement.beyond_chance.append((function, *shares))
    return agreement
