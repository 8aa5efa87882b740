"""seeds.py TARGET FOLDER: writes the inputs that a fuzz target starts from."""

import subprocess
import sys
from pathlib import Path
from typing import Iterator

SOURCE = Path(__file__).resolve().parents[2]
REPORT_COUNT = 25
HEADER_BYTES = 12


def parts_of(trace: bytes) -> bytes:
    """Of all chunks of the first segment, without their numbers."""
    parts, at = b"", HEADER_BYTES
    while at < len(trace) and trace[at:at + 4] != trace[:4]:
        end = at + 4 + int.from_bytes(trace[at:at + 4], "little")
        parts += subprocess.run(["zstd", "-dq"], input=trace[at + 4:end], capture_output=True,
                                check=False).stdout[1:]
        at = end
    return parts


def traces() -> Iterator[bytes]:
    for path in sorted((SOURCE / "tests/frozen").rglob("*.clt")):
        parts = parts_of(path.read_bytes())
        yield b"\0" + path.read_bytes()
        yield from (bytes([report]) + parts for report in range(REPORT_COUNT))


def recordings(folder: Path) -> Iterator[bytes]:
    record = ["perf", "record", "-q", "-N", "--no-bpf-event", "-e", "page-faults", "-c", "20"]
    for options in (["--call-graph", "dwarf,512"], ["-g", "-d", "-z"], ["--switch-events", "-W"]):
        yield subprocess.run([*record, *options, "-o", "-", "true"], capture_output=True,
                             check=False).stdout
        subprocess.run([*record, *options, "-o", folder / "file", "true"], check=False)
        yield (folder / "file").read_bytes() if (folder / "file").exists() else b""
    for path in sorted((SOURCE.parent / "shared/perfdata").glob("*/*data*")):
        yield path.read_bytes()[:40000]


def main() -> None:
    target, folder = sys.argv[1], Path(sys.argv[2])
    texts = {
        "jit_map": [b"1000 100 one\n0x1080 0x20 two words\r\n\nffffffffffffff00 ff last\n7f 1 par"],
        "options": [b"1.5ms", b"2 MiB", b"1,80,5", b"0-3,8", b"fprof,cstack", b"libc*:/usr/",
                    b"50000,5%,page-faults:PLM=user:threshold=2", b"msr/event=0x4,umask=1/,cs:u"],
    }
    seeds = texts.get(target) or (traces() if target == "trace" else recordings(folder))
    for number, seed in enumerate(seeds):
        (folder / f"seed{number}").write_bytes(seed)


if __name__ == "__main__":
    main()
