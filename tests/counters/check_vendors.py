"""Compares the catalogue with the event lists and metrics that Intel, AMD and Arm publish.

Usage: check_vendors.py LINUX_SOURCE, with calrep on PATH. The vendors' files are those under
tools/perf/pmu-events. Formulas are compared by their values on the same made-up counts.
"""

import json
import random
import re
import subprocess
import sys
from pathlib import Path
from typing import Any, Callable

Entry = dict[str, Any]

FOLDERS = {
    "skylake": "x86/skylakex", "icelake": "x86/icelakex", "golden_cove": "x86/sapphirerapids",
    "redwood_cove": "x86/graniterapids", "lion_cove": "x86/lunarlake@cpu_core",
    "gracemont": "x86/alderlaken", "crestmont": "x86/sierraforest", "skymont": "x86/lunarlake@cpu_atom",
    "zen2": "x86/amdzen2", "zen3": "x86/amdzen3", "zen4": "x86/amdzen4", "zen5": "x86/amdzen5",
    "neoverse_n1": "arm64/arm/neoverse-n1", "neoverse_v1": "arm64/arm/neoverse-v1",
    "neoverse_n2": "arm64/arm/neoverse-n2-v2", "neoverse_n2_r0p2": "arm64/arm/neoverse-n2-v2",
    "neoverse_v2": "arm64/arm/neoverse-n2-v2", "neoverse_n3": "arm64/arm/neoverse-n3",
    "neoverse_v3": "arm64/arm/neoverse-v3",
}
# Our metric, the vendors' names for it, and what theirs is multiplied by.
METRICS = [
    ("unstalled", "tma_retiring retiring", 100), ("front_end", "tma_frontend_bound frontend_bound", 100),
    ("flush", "tma_bad_speculation bad_speculation", 100), ("back_end", "tma_backend_bound backend_bound", 100),
    ("data_access", "tma_memory_bound backend_bound_memory backend_bound_by_memory", 100),
    ("execution", "backend_bound_cpu backend_bound_by_cpu", 100), ("divider", "tma_divider", 100),
    ("itlb_stall", "tma_itlb_misses", 100), ("dtlb_walk_cycles", "tma_load_stlb_miss", 100),
    ("l1d_mpki", "tma_info_memory_l1mpki l1d_cache_mpki", 1), ("l2_mpki", "tma_info_memory_l2mpki l2_cache_mpki", 1),
    ("l3_mpki", "tma_info_memory_l3mpki ll_cache_read_mpki", 1), ("l1i_mpki", "l1i_cache_mpki", 1),
    ("memory_bandwidth", "tma_info_memory_l3_cache_fill_bw", 1000), ("l1d_missed", "l1d_cache_miss_ratio", 100),
    ("l1i_missed", "l1i_cache_miss_ratio ic_fetch_miss_ratio", 100), ("l2_missed", "l2_cache_miss_ratio", 100),
    ("l3_missed", "ll_cache_read_miss_ratio", 100), ("dtlb_l1_missed", "l1d_tlb_miss_ratio", 100),
    ("itlb_l1_missed", "l1i_tlb_miss_ratio", 100), ("dtlb_l2_mpki", "dtlb_mpki", 1), ("itlb_l2_mpki", "itlb_mpki", 1),
    ("itlb_served_by_walker", "itlb_walk_ratio", 100), ("mispredicted", "branch_misprediction_ratio", 100),
]
# The kernel's generic events, and the fixed counters that have a twin among the general ones.
SAME_COUNT = {
    "CYCLES": "CPU_CLK_UNHALTED.THREAD CPU_CLK_UNHALTED.CORE LS_NOT_HALTED_CYC CPU_CYCLES",
    "INSTRUCTIONS": "INST_RETIRED.ANY INST_RETIRED", "BRANCHES": "EX_RET_BRN", "BRANCH-MISSES": "EX_RET_BRN_MISP",
    "SECONDS": "DURATION_TIME", "UOPS_RETIRED.SLOTS": "TOPDOWN-RETIRING",
    "IDQ_UOPS_NOT_DELIVERED.CORE": "TOPDOWN-FE-BOUND IDQ_BUBBLES.CORE", "TOPDOWN.BACKEND_BOUND_SLOTS": "TOPDOWN-BE-BOUND",
    "TOPDOWN.MEMORY_BOUND_SLOTS": "TOPDOWN-MEM-BOUND", "ICACHE_TAG.STALLS": "ICACHE_64B.IFTAG_STALL",
    "TOPDOWN_RETIRING.ALL": "TOPDOWN_RETIRING.ALL_P", "TOPDOWN_FE_BOUND.ALL": "TOPDOWN_FE_BOUND.ALL_P",
    "TOPDOWN_BE_BOUND.ALL": "TOPDOWN_BE_BOUND.ALL_P", "TOPDOWN_BAD_SPECULATION.ALL": "TOPDOWN_BAD_SPECULATION.ALL_P",
    "TOPDOWN_FE_BOUND.ITLB": "TOPDOWN_FE_BOUND.ITLB_MISS",
    "BP_L1_TLB_FETCH_HIT.ALL": "BP_L1_TLB_FETCH_HIT", "BP_L1_TLB_MISS_L2_TLB_HIT": "BP_L1_TLB_MISS_L2_HIT",
    "BP_L1_TLB_MISS_L2_TLB_MISS.ALL": "BP_L1_TLB_MISS_L2_TLB_MISS",
}
NAME = re.compile(r"(?<![\w.])#?[A-Za-z_][\w.-]*")


def load_vendor(arch: Path, folder: str) -> tuple[dict[str, Entry], dict[str, Entry]]:
    folder, _, unit = folder.partition("@")
    standard = {(entry.get("EventName") or entry["MetricName"]).lower(): entry
                for path in arch.glob("arm64/*.json") for entry in json.loads(path.read_text())}
    entries = [standard.get(entry.get("ArchStdEvent", "").lower(), {}) | entry
               for path in (arch / folder).glob("*.json") if path.name != "metricgroups.json"
               for entry in json.loads(path.read_text())]
    entries = [entry for entry in entries if entry.get("Unit", "") == unit]
    return ({entry["EventName"].upper(): entry for entry in entries if "EventName" in entry},
            {entry["MetricName"].upper(): entry for entry in entries if "MetricName" in entry})


def encoding_of(entry: Entry, is_arm: bool) -> tuple[int, int]:
    def field(key: str) -> int:
        return int(entry.get(key, "0").split(",")[0], 0)

    code = field("EventCode")
    return (code if is_arm else code & 255 | code >> 8 << 32 | field("UMask") << 8 | field("EdgeDetect") << 18
            | field("Invert") << 23 | field("CounterMask") << 24, field("MSRValue"))


def info(family: str, *arguments: str) -> dict[str, list[Entry]]:
    text = subprocess.check_output(["calrep", "info", "--pmu", family, "--format", "json", *arguments, "all"])
    tables: dict[str, list[Entry]] = json.loads(text)["tables"]
    return tables


def check_events(family: str, theirs: dict[str, Entry]) -> int:
    encodings = {name: encoding_of(entry, "neoverse" in family) for name, entry in theirs.items()}
    if family == "skylake":  # Intel's list repeats the mask of 4_FLOPS; this is the sum that it describes.
        encodings["FP_ARITH_INST_RETIRED.8_FLOPS"] = (encodings["FP_ARITH_INST_RETIRED.256B_PACKED_SINGLE"][0]
                                                      | encodings["FP_ARITH_INST_RETIRED.512B_PACKED_DOUBLE"][0], 0)
    ours = [row for row in info(family, "-d", "all")["counters"] if row["source"] == family]
    for row in ours:
        terms = dict(term.split("=") for term in row["encoding"].split(","))
        config, config1 = int(terms["config"], 0), int(terms.get("config1", "0"), 0)
        if "zen" in family and encodings.get(row["name"]) != (config, 0):
            # AMD's masks are sets of bits, and its lists do not name every useful set.
            masks = [other >> 8 & 255 for other, _ in encodings.values() if (other ^ config) & ~0xff00 == 0]
            assert masks and all(any(mask >> bit & 1 for mask in masks)
                                 for bit in range(8) if config >> 8 >> bit & 1), (family, row)
        elif row["name"] in encodings:
            assert encodings[row["name"]] == (config, config1), (family, row)
        else:
            print(f"{family}: the vendor does not list {row['name']}")
    return len(ours)


def evaluate(formula: str, value_of: Callable[[str], float]) -> float:
    def replace(match: re.Match[str]) -> str:
        name = match.group()
        return name if name in ("min", "max", "d_ratio", "if", "else") else repr(value_of(name.upper()))

    return float(eval(NAME.sub(replace, formula), {"d_ratio": lambda a, b: a / b}))


def made_up_count(name: str) -> float:
    """Small beside the cycles, so that no formula reaches its limit of 0 or 100."""
    name = next((ours for ours, theirs in SAME_COUNT.items() if name in theirs.split()), name)
    if name == "TOPDOWN-BAD-SPEC":
        return made_up_count("TOPDOWN.SLOTS") - sum(
            made_up_count(f"TOPDOWN-{part}") for part in ("RETIRING", "FE-BOUND", "BE-BOUND"))
    fixed = {"CYCLES": 1e6, "TOPDOWN.SLOTS": 5e6, "SMT": 0, "#SMT_ON": 0, "#CORE_WIDE": 1, "STALL_SLOT": 3.5e6,
             "STALL_SLOT_FRONTEND": 1.6e6, "STALL_SLOT_BACKEND": 1.9e6, "UOPS_ISSUED.ANY": 3e5, "OP_SPEC": 3e5,
             "DE_SRC_OP_DISP.ALL": 3e5, "EX_NO_RETIRE.NOT_COMPLETE": 3e5, "STALL_BACKEND": 3e5}
    return fixed.get(name, random.Random(name).uniform(1e4, 1e5))


def our_value(formula: str) -> float:
    main, _, rest = formula.partition(", where ")
    terms = {name.upper(): text for name, text in (term.split(" = ") for term in rest.split("; ") if term)}

    def value_of(name: str) -> float:
        return evaluate(terms[name], value_of) if name in terms else made_up_count(name)

    return evaluate(main, value_of)


def their_value(family: str, metrics: dict[str, Entry], name: str) -> float:
    if name == "#SLOTS":
        return 5 if "_n" in family else 8
    if name not in metrics:
        return made_up_count(name)
    formula = re.sub(r"\\|cpu_(core|atom)@|@", "", metrics[name]["MetricExpr"])
    formula = re.sub(r"strcmp_cpuid_str.*?\^ 1", "0" if family.endswith("r0p2") else "1", formula)
    return evaluate(formula, lambda inner: their_value(family, metrics, inner))


def check_formulas(family: str, metrics: dict[str, Entry]) -> int:
    formulas = {row["metric"]: row["formula"] for row in info(family, "-r")["metrics"] if row["formula"]}
    pairs = [(ours, name, factor) for ours, names, factor in METRICS for name in names.upper().split()
             if ours in formulas and name in metrics]
    for ours, name, factor in pairs:
        is_percent = metrics[name].get("ScaleUnit", "").startswith("1percent")
        expected = their_value(family, metrics, name) * (1 if is_percent else factor)
        assert abs(our_value(formulas[ours]) / expected - 1) < 1e-9, (family, ours, formulas[ours], metrics[name])
    return len(pairs)


def main() -> None:
    arch = Path(sys.argv[1]) / "tools/perf/pmu-events/arch"
    events = formulas = 0
    for family, folder in FOLDERS.items():
        their_events, their_metrics = load_vendor(arch, folder)
        if not their_events:
            print(f"{family}: this source has no {folder}")
            continue
        events += check_events(family, their_events)
        formulas += check_formulas(family, their_metrics)
    print(f"{events} events and {formulas} formulas agree")


if __name__ == "__main__":
    main()
