"""seeds.py TARGET: writes the inputs that a fuzz target starts from into ./corpus."""

import re
import subprocess
import sys
from pathlib import Path
from typing import Iterator

SOURCE = Path(__file__).resolve().parents[2]
FROZEN = sorted((SOURCE / "tests/frozen").rglob("*.clt"))
HEADER_BYTES = 12
LARGEST_SEED = 30000


def shell(command: str, given: bytes = b"") -> bytes:
    """A tool that is missing costs only its seeds."""
    return subprocess.run(["bash", "-c", f"SRC='{SOURCE}'; {command}"], input=given,
                          capture_output=True, check=False).stdout


def estranged(seed: bytes) -> bytes:
    """Reading this machine's libraries and debug files would take most of the time."""
    return re.sub(rb"[0-9a-f]{40}", lambda build_id: build_id[0][::-1],
                  seed.replace(b"/usr/", b"/nix/"))


def parts_of(trace: bytes) -> bytes:
    """One segment, in the form that fuzz_trace.c describes."""
    parts, at = [], HEADER_BYTES
    while at < len(trace):
        end = at + 4 + int.from_bytes(trace[at:at + 4], "little")
        rest, at = shell("zstd -dq", trace[at + 4:end])[1:], end
        while rest:
            name, rest = rest.split(b"\0", 1)
            size = int.from_bytes(rest[1:5], "little")
            parts.append(name + b"\0" + rest[5:5 + size] + b"<part>")
            rest = rest[5 + size:]
    return estranged(b"".join(parts))


# What the frozen traces lack: for each command, one that makes its t.clt.
PACK = "calrep pack -o t.clt calrec.clt"
LIVE = {
    "fprof -r all --per-module-data --width=70":
        'gcc -O2 -g -o app "$SRC"/tests/programs/symbols/{inlined,other}.c;'
        f"calrec ./app 5000000; {PACK}",
    "fcover --format=lcov": 'g++ -O2 -g -o app "$SRC/tests/programs/exact/throws.cc";'
                            f"calrec -m fcover --module-include app ./app; {PACK}",
    "usage": "calrec -m cstack --system-usage --memory-usage -o t.clt sleep 0.05",
    "cstack": 'gcc -O2 -pthread -o app "$SRC/tests/programs/waits/locks.c";'
              "./app deadlock 2000 & sleep 0.3; calrec -m cstack -p $! -d 0 -o t.clt; kill $!",
}


def traces() -> Iterator[bytes]:
    parts = {path.stem: parts_of(path.read_bytes()) for path in FROZEN}
    live = [(command, parts_of(shell(f"rm -f *.clt; {{ {maker}; }} >&2; rm app; cat t.clt")))
            for command, maker in LIVE.items()]
    for command, trace in [*parts.items(), *live]:
        for report in (command, "html", "advise", "merge"):
            yield report.encode() + b"\n" + trace
        yield b"diff\n" + trace + b"<trace>" + trace
    for command in ("diff", "diff --format=html", "diff --format=svg", "trend", "show", "pack",
                    "export", "export --format=pprof", "export --format=perf-script",
                    "export --format=svg", "scgprof --format=json"):
        yield command.encode() + b"\n" + parts["fprof"] + b"<trace>" + parts["scgprof"]
    yield b"show\n" + FROZEN[0].read_bytes() + FROZEN[1].read_bytes()


def recordings() -> Iterator[bytes]:
    """The first byte is an `enum arrival`."""
    shell('gcc -O2 -o app "$SRC/tests/programs/counters/faults.c"')
    record = "perf record -q -N --no-bpf-event -e page-faults:u -c 100"
    for options in ("--call-graph dwarf,256", "-g -d", "-z", "--switch-events -W",
                    "-e '{cpu-clock,minor-faults}:Su'"):
        piped = estranged(shell(f"{record} {options} -o - ./app"))
        yield from (bytes([arrival]) + piped for arrival in range(4))
        yield b"\0" + estranged(shell(f"{record} {options} -o file ./app && cat file"))
    for path in sorted((SOURCE.parent / "shared/perfdata").glob("*/*data*")):
        yield b"\0" + path.read_bytes()[:LARGEST_SEED]


def option_lines() -> Iterator[bytes]:
    """Each option of each --help, with the values that its text suggests and some of its kind."""
    for path in FROZEN:
        Path(path.name).write_bytes(path.read_bytes())
    values = {"TIME": "1.5ms", "SIZE": "2 MiB", "CUTOFF": "1,80,5", "LIST": "0-3,8",
              "NAME": "fprof,cstack", "MODULE": "libc*:/usr/", "SIGNAL": "USR1", "FROM": "0.01-2",
              "PERIOD": "50000,5%,page-faults:PLM=user:threshold=2", "PATTERN": "^m(a|b)in$",
              "EVENT": "msr/event=0x4,umask=1/,cs:u", "FORMAT": "json", "KEY": "a=b"}
    reports = re.findall(r"^  ([a-z_]+) ", shell("calrep --help").decode(), re.M)
    seen = set()
    for tool in ["calrec", "scgprof", *reports]:
        text = shell("calrec --help" if tool == "calrec" else f"calrep {tool} --help").decode()
        yield tool.encode()
        for name, kind, words in re.findall(r"^ +(?:-., )?--([\w-]+)\[?=?(\w*)(.*)", text, re.M):
            if (name, kind) not in seen:
                seen.add((name, kind))
                for value in {values.get(kind, "3"), *re.findall(r"[a-z]+", words)[:2]}:
                    yield f"{tool}\n{name}{'=' + value if kind else ''}\n".encode()


def elf_files() -> Iterator[bytes]:
    small = "-O2 -fPIC -shared -nostdlib -Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=4096"
    for compiler, sources in (
            ("gcc -gdwarf-5", "inlined.c other.c"), ("gcc -gdwarf-4 -gz", "inlined.c other.c"),
            ("clang -gdwarf-5 -fuse-ld=lld -fno-asynchronous-unwind-tables", "inlined.c other.c"),
            ("gcc -g0 -fno-asynchronous-unwind-tables", "inlined.c other.c"),
            ("gcc -s", "stubs.c"), ("gcc", "layout.s"), ("gcc -s", "../unwind/go_table.s"),
            ("gcc", "../exact/awkward.S"),
            ("clang --target=aarch64-linux-gnu -fuse-ld=lld", "stubs.c")):
        yield shell(f'out=$PWD/seed.so; cd "$SRC/tests/programs/symbols" && '
                    f'{compiler} {small} {sources} -o "$out" && cat "$out"')


def jit_maps() -> Iterator[bytes]:
    yield b"1000 100 one\n0x1080 0x20 two words\r\n\nffffffffffffff00 ff last\n7f 1 par"
    yield b"10 10 " + b"x" * 17000 + b"\n20 10 after a long line\n"


def main() -> None:
    makers = {"trace": traces, "perf_data": recordings, "options": option_lines, "elf": elf_files,
              "jit_map": jit_maps}
    for number, seed in enumerate(makers[sys.argv[1]]()):
        Path(f"corpus/seed{number}").write_bytes(seed)


if __name__ == "__main__":
    main()
