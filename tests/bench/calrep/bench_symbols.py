"""Lines and inlined frames against llvm-symbolizer."""

import os
import subprocess
from pathlib import Path

from harness import BUILD, CALREP, SOURCE, WORK, median_cost, output_of, print_table

FUNCTIONS = 2000


def binaries() -> list[tuple[str, Path, int]]:
    """Each with the number of runs that it gets."""
    output_of(["rustc", "-O", "-g", "-Clink-arg=-Wl,--build-id",
               SOURCE / "tests/programs/symbols/generic.rs", "-o", "generic"])
    libraries = Path("/usr/lib") / output_of(["gcc", "-print-multiarch"]).strip()
    return [("libceph-common (C++, compressed, dwz)", libraries / "ceph/libceph-common.so.2", 1),
            ("libstdc++ (C++)", (libraries / "debug/libstdc++.so.6").resolve(), 3),
            ("a Rust program with its standard library", WORK / "generic", 3),
            ("libc (C, compressed)", libraries / "libc.so.6", 3)]


def symbolizing() -> None:
    """`pack` resolves every frame, and also pays for writing the result."""
    rows = []
    for name, binary, runs in binaries():
        with open(WORK / "frames.clt", "wb") as trace, open(WORK / "frames.txt", "wb") as listed:
            subprocess.run([str(BUILD / "address_trace"), str(binary), str(FUNCTIONS)],
                           stdout=trace, stderr=listed, check=True)
        addresses = (WORK / "frames.txt").read_text().split()
        ours = median_cost([CALREP, "pack", "--offline", "--strict", "-o", "-", "frames.clt"], runs)
        theirs = median_cost(["llvm-symbolizer", "-e", binary, *addresses], runs)
        rows.append([name, f"{len(addresses):,}", f"{ours.wall:.3f} s", f"{theirs.wall:.3f} s",
                     f"{theirs.wall / ours.wall:.1f}x", f"{theirs.own_cpu / ours.own_cpu:.1f}x"])
    print_table("Lines and inlined frames (target: 2x)",
                ["Binary", "Addresses", "calrep", "llvm-symbolizer", "Faster", "Less CPU"], rows)


if __name__ == "__main__":
    os.environ.pop("DEBUGINFOD_URLS", None)
    symbolizing()
