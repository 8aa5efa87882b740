"""Prints a trace's samples as folded stacks, knowing only what docs/format.md says."""

import collections
import io
import subprocess
import sys
from pathlib import Path

MAGIC = bytes.fromhex("89434c540d0a1a0a")
TABLES = {
    "runs": "id:number",
    "modules": "kind:number path:string build_id:string content_hash:number machine:number",
    "symbols": "module:module name:string start:number size:number",
    "frames": "symbol:symbol offset:number",
    "processes": "run:run serial:delta parent_serial:delta start:time pid:delta parent_pid:delta "
                 "origin:number name:string path:string",
    "threads": "process:process serial:delta start:time tid:delta name:string",
    "streams": "run:run name:string columns:string measurement:string event:string unit:string "
               "period:number",
}
Row = dict[str, int]


def varint(data: io.BytesIO) -> int:
    value, shift = 0, 0
    while (byte := data.read(1)[0]) & 0x80:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
    return value | byte << shift


def u32(data: io.BytesIO) -> int:
    return int.from_bytes(data.read(4), "little")


def column(data: io.BytesIO, kind: str, count: int) -> list[int]:
    values, base = [], 0
    for code in [varint(data) for _ in range(count)]:
        if kind in ("delta", "time"):
            code = base = (base + (code >> 1 ^ -(code & 1))) % 2**64
        elif kind != "number":
            code = base + (code >> 2 ^ -(code >> 1 & 1)) if code & 1 else code >> 1
            base = max(base, code)
        values.append(code)
    return values


def rows(data: io.BytesIO, columns: str) -> list[Row]:
    count = varint(data)
    pairs = [word.split(":") for word in columns.split()]
    values = {name: column(data, kind, count) for name, kind in pairs}
    return [{name: values[name][i] for name in values} for i in range(count)]


class Segment:
    def __init__(self, counts: collections.Counter[str]) -> None:
        self.counts = counts
        self.strings = [""]
        self.tables: dict[str, list[Row]] = {name: [{}] for name in TABLES}
        self.stacks = [(0, 0)]  # caller, frame
        self.seen_on_top: dict[int, list[int]] = collections.defaultdict(list)

    def add_stacks(self, body: io.BytesIO) -> None:
        count = varint(body)
        distances, ranks = column(body, "number", count), column(body, "number", count)
        frames = iter(column(body, "frame", ranks.count(0)))
        for distance, rank in zip(distances, ranks):
            caller = len(self.stacks) - distance if distance else 0
            seen = self.seen_on_top[self.stacks[caller][1]]
            if rank == 0:
                seen.append(next(frames))
            self.stacks.append((caller, seen[rank - 1]))

    def folded(self, stack: int) -> str:
        names = []
        while stack:
            stack, frame = self.stacks[stack]
            symbol = self.tables["symbols"][self.tables["frames"][frame]["symbol"]]
            names.append(self.strings[symbol["name"]] or "?")
        return ";".join(reversed(names))

    def add_part(self, name: str, body: io.BytesIO) -> None:
        if name == "strings":
            sizes = column(body, "number", varint(body))
            self.strings += [body.read(size).decode(errors="replace") for size in sizes]
        elif name == "stacks":
            self.add_stacks(body)
        elif name in TABLES:
            self.tables[name] += rows(body, TABLES[name])
        elif name == "rows":
            stream = self.tables["streams"][varint(body)]
            for row in rows(body, self.strings[stream["columns"]]):
                if stream["measurement"]:
                    self.counts[self.folded(row["stack"])] += 1
        assert not body.read(), f"bytes are left in {name}"

    def read(self, file: io.BytesIO) -> None:
        number, name = 0, ""
        while name != "end":
            # The tool objects to padding, but only after it has written the frame's content.
            payload = subprocess.run(["zstd", "-dq"], input=file.read(u32(file)),
                                     capture_output=True, check=False).stdout
            chunk = io.BytesIO(payload)
            assert varint(chunk) == number
            while chunk.tell() < len(payload):
                name = chunk.read(payload.index(0, chunk.tell()) - chunk.tell()).decode()
                chunk.read(2)  # the name's end, and the flags
                self.add_part(name, io.BytesIO(chunk.read(u32(chunk))))
            number += 1


def main() -> None:
    file = io.BytesIO(Path(sys.argv[1]).read_bytes())
    counts: collections.Counter[str] = collections.Counter()
    while magic := file.read(len(MAGIC)):
        assert magic == MAGIC and u32(file) == 1
        Segment(counts).read(file)
    for stack, count in counts.items():
        print(stack, count)


if __name__ == "__main__":
    main()
