"""How many stacks of real programs reach their root. Arguments choose programs by name."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from harness import CALREC, CALREP, SOURCE, WORK, measure, output_of, print_table
from workloads import cc1plus_workload, sqlite_workload, xz_workload

# The kernel did not hand over the whole stack.
OUT_OF_VIEW = ["deeper than the stack snapshot", "the kernel's copy ends at an untouched stack page",
               "no user stack was captured"]

PYTHON = """
import json, re
for _ in range(12):
    text = json.dumps([{"id": i, "name": f"n{i * 7919 % 1009}"} for i in range(30000)])
    sorted(json.loads(text), key=lambda row: re.sub("[0-4]", "", row["name"]))
"""

JAVASCRIPT = """
const rows = () => Array.from({length: 30000}, (_, id) => ({id, name: `n${id * 7919 % 1009}`}));
const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2);
for (let turn = 0; turn < 30; turn++)
    JSON.parse(JSON.stringify(rows())).map(row => row.name.replace(/[0-4]/g, "") + fib(9)).sort();
"""

RUST = """
use std::collections::{BTreeMap, HashMap};
fn main() {
    let words: HashMap<String, Vec<usize>> = std::env::args().map(|a| (a, vec![1])).collect();
    let mut sorted: Vec<_> = words.into_iter().collect::<BTreeMap<_, _>>().into_iter().collect();
    sorted.sort_by_key(|pair| pair.1.len());
    std::thread::spawn(move || println!("{sorted:?}")).join().unwrap();
}
"""

SQL = """CREATE TABLE t AS SELECT i, md5(i::text) AS s FROM generate_series(1, 300000) i;
CREATE INDEX ON t(s);
SELECT count(*) FROM t a JOIN t b USING (s) GROUP BY a.i % 10;
"""

NGINX = """daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log off; keepalive_requests 1000000;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    server { listen unix:nginx.socket; return 200 "$request_id"; }
}
"""


def written(name: str, text: str) -> str:
    (WORK / name).write_text(text)
    return name


def shell(script: str) -> list[str]:
    return ["sh", "-ec", script]


def postgres(folder: Path) -> list[str]:
    """One backend, with no sockets. It refuses to run as root."""
    tools = max(Path("/usr/lib/postgresql").glob("*/bin"))
    folder.chmod(0o777)
    user = "" if os.geteuid() else "setpriv --reuid nobody --regid nogroup --clear-groups"
    return shell(f"exec <{written('work.sql', SQL)}; cd {folder}; {user} {tools}/initdb -N data; "
                 f"{user} {tools}/postgres --single -F -D data postgres")


def nginx() -> list[str]:
    return shell(f"rm -f nginx.socket; nginx -p . -e stderr -c {written('nginx.conf', NGINX)} & "
                 "trap 'kill $!' EXIT; sleep 0.3; "
                 "curl -s --noproxy '*' --unix-socket nginx.socket 'http://localhost/[1-30000]'")


def command_of(name: str, folder: Path) -> list[str]:
    if name == "cc1plus":
        return cc1plus_workload(4)
    if name == "clang":
        cc1plus_workload(2)
        return ["clang++", "-std=c++17", "-O2", "-c", "heavy.cc", "-o", "/dev/null"]
    if name == "sqlite3":
        return sqlite_workload(400_000)
    if name == "xz":
        return xz_workload(4)
    if name == "psql":
        return postgres(folder)
    return {
        "python3": ["/usr/bin/python3", "-c", PYTHON],
        "make": ["make", "-j2", "-C", str(SOURCE), f"BUILD={folder}", "CC=gcc",
                 *(f"{folder}/obj/format/{path.stem}.o" for path in SOURCE.glob("format/*.c"))],
        "node": ["node", "-e", JAVASCRIPT],
        "rustc": ["rustc", "-O", "--edition=2021", written("words.rs", RUST), "-o", f"{folder}/a"],
        "nginx": nginx(),
        "ffmpeg": ["ffmpeg", "-f", "lavfi", "-i", "testsrc2=size=1280x720:duration=3",
                   "-c:v", "libx264", "-preset", "veryfast", "-f", "null", "-"],
        "go": ["env", f"GOCACHE={folder}", "go", "build", "fmt"],
    }[name]


def row_of(name: str) -> list[object]:
    trace = f"unwinding-{name}.clt"
    with tempfile.TemporaryDirectory() as folder:
        measure([CALREC, "-F", "10000", "-o", trace, *command_of(name, Path(folder))])
    run = json.loads(output_of([CALREP, "show", "--format", "json", trace]))["run"]
    reasons: dict[str, int] = run["truncated_by_reason"]
    samples, unseen = run["samples"], sum(reasons.pop(key, 0) for key in OUT_OF_VIEW)
    whole = samples - run["truncated"]
    return ["postgres" if name == "psql" else name, samples, f"{whole / samples:.2%}",
            f"{whole / (samples - unseen):.2%}",
            "; ".join(f"{count} {reason}" for reason, count in reasons.items() if count)]


PROGRAMS = ["cc1plus", "sqlite3", "python3", "xz", "make", "node", "rustc", "clang", "psql",
            "nginx", "ffmpeg", "go"]

print_table("Whole stacks of real programs, at 10 kHz",
            ["Program", "Samples", "Whole", "Of those that fit the snapshot", "The others"],
            [row_of(name) for name in sys.argv[1:] or PROGRAMS
             if name == "cc1plus" or shutil.which(name)])
