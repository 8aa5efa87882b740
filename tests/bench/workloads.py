"""Real programs with work to do.

Each function prepares its input and returns a command of a few CPU seconds, to be run in WORK any
number of times. A server's command starts it on a Unix socket, loads it and stops it.
"""

import atexit
import os
import random
import shutil
import tempfile
from pathlib import Path
from typing import Callable

from harness import WORK, output_of

Workload = Callable[[], list[str]]


def _written(name: str, text: str) -> str:
    (WORK / name).write_text(text)
    return name


def _server_folder() -> Path:
    """Short enough for a socket's path, and open to a server that gives up root."""
    folder = Path(tempfile.mkdtemp(prefix="bench"))
    atexit.register(shutil.rmtree, folder)
    if os.geteuid() == 0:
        shutil.chown(folder, "nobody")
    return folder


def _unprivileged(script: str) -> list[str]:
    user = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
    return [*([] if os.geteuid() else user), "sh", "-ec", script]


def _served(folder: Path, server: str, ready: str, load: str) -> list[str]:
    return _unprivileged(f"""cd {folder}
        {server} & server=$!
        trap 'kill $server; wait' EXIT
        until {ready}; do kill -0 $server; sleep 0.05; done
        {load}""")


def _heavy_source(copies: int) -> str:
    """A template-heavy C++ file."""
    headers = ["algorithm", "map", "regex", "sstream", "unordered_map", "vector"]
    body = """
template <int N> struct Key {
    int id;
    std::string name;
    bool operator<(const Key &other) const { return id < other.id; }
};
template <int N> long work(const std::string &text) {
    std::map<Key<N>, std::vector<Key<N>>> groups;
    std::unordered_map<std::string, Key<N>> index;
    std::istringstream words(text);
    for (Key<N> key; words >> key.id >> key.name; index[key.name] = key)
        groups[key].push_back(key);
    for (auto &group : groups)
        std::stable_sort(group.second.begin(), group.second.end());
    if constexpr (N > 1)
        return groups.size() + work<N - 1>(text);
    return std::regex_match(text, std::regex("[a-z]+"));
}
"""
    source = "".join(f"#include <{header}>\n" for header in headers) + body
    return _written("heavy.cc", f"{source}template long work<{copies}>(const std::string &);\n")


def cc1plus_workload(copies: int = 2) -> list[str]:
    """GCC's C++ compiler proper."""
    output_of(["g++", "-std=c++23", "-E", _heavy_source(copies), "-o", "heavy.ii"])
    compiler = output_of(["g++", "-print-prog-name=cc1plus"]).strip()
    return [compiler, "-quiet", "-fpreprocessed", "-std=c++23", "-O2", "heavy.ii", "-o", "/dev/null"]


def sqlite_workload(rows: int = 2_000_000) -> list[str]:
    return ["sqlite3", ":memory:", f"""
        CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {rows})
            SELECT i, i * 7919 % 100003 AS k, printf('%x', i * 2654435761 % 4294967296) AS s FROM n;
        CREATE INDEX by_k ON t(k, s);
        SELECT count(*), max(s) FROM t GROUP BY k % 1000;
        SELECT count(*) FROM t a JOIN t b ON a.i = b.k WHERE b.s LIKE '%a%';"""]


def xz_workload(megabytes: int = 6) -> list[str]:
    """Keeps two cores busy."""
    path = WORK / f"words{megabytes}.txt"
    if not path.exists():
        chance = random.Random(1)
        words = ["".join(chance.choices("etaoinshrdlu", k=7)) for _ in range(20000)]
        path.write_text(" ".join(chance.choices(words, k=megabytes * 131072)))
    return ["xz", "-T2", "--block-size=1MiB", "-c", str(path)]


def clang_workload(copies: int = 1) -> list[str]:
    return ["clang++", "-std=c++23", "-O2", "-c", _heavy_source(copies), "-o", "/dev/null"]


def rustc_workload(copies: int = 4) -> list[str]:
    """The compiler itself, without rustup's proxy."""
    calls = "".join(f"work::<{n}>();" for n in range(1, copies + 1))
    source = _written("words.rs", """
use std::collections::{BTreeMap, HashMap};
fn work<const N: usize>() {
    let words: HashMap<String, Vec<[u8; N]>> = std::env::args().map(|a| (a, vec![[1; N]])).collect();
    let mut sorted: Vec<_> = words.into_iter().collect::<BTreeMap<_, _>>().into_iter().collect();
    sorted.sort_by_key(|pair| pair.1.len());
    std::thread::spawn(move || println!("{sorted:?}")).join().unwrap();
}
fn main() {""" + calls + "}")
    compiler = Path(output_of(["rustc", "--print", "sysroot"]).strip()) / "bin/rustc"
    return [str(compiler), "-O", "--edition=2021", source, "-o", "words"]


def node_workload(turns: int = 40) -> list[str]:
    """It names its JIT code in /tmp/perf-PID.map."""
    script = _written("rows.js", """
const rows = () => Array.from({length: 30000}, (_, id) => ({id, name: `n${id * 7919 % 1009}`}));
const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2);
const label = row => row.name.replace(/[0-4]/g, "") + fib(9);
for (let turn = 0; turn < process.argv[2]; turn++)
    JSON.parse(JSON.stringify(rows())).map(label).sort();
""")
    return ["node", "--perf-basic-prof", "--logfile=/dev/null", "--no-logfile-per-isolate", script,
            str(turns)]


def ffmpeg_workload(seconds: int = 6, threads: int = 0) -> list[str]:
    """Scales a test picture and encodes it with x264, by default on several threads."""
    return ["ffmpeg", "-nostdin", "-v", "error", "-f", "lavfi",
            "-i", f"testsrc2=size=1280x720:duration={seconds}", "-vf", "scale=960:540",
            "-c:v", "libx264", "-preset", "fast", "-threads", str(threads), "-f", "null", "-"]


def go_workload() -> list[str]:
    """Go's formatter, which is a stripped Go program."""
    root = Path(output_of(["go", "env", "GOROOT"]).strip())
    return [str(root / "bin/gofmt"), "-l", *(f"{root}/src/{part}/" for part in ("net", "crypto", "runtime"))]


def postgres_workload(transactions: int = 3000) -> list[str]:
    """pgbench's transactions from two clients, then a sort and a join."""
    tools, folder = max(Path("/usr/lib/postgresql").glob("*/bin")), _server_folder()
    output_of(_unprivileged(f"cd {folder}; {tools}/initdb -N --no-locale data"))
    server = f"{tools}/postgres -F -D data -k {folder} -h '' -c log_min_messages=fatal"
    ready = f"{tools}/pg_isready -q -h {folder} -d postgres"
    output_of(_served(folder, server, ready, f"{tools}/pgbench -h {folder} -iq -s 2 postgres"))
    query = """CREATE TEMP TABLE t AS SELECT aid, md5(aid::text) AS s FROM pgbench_accounts;
        CREATE INDEX ON t(s);
        SELECT count(*) FROM t a JOIN t b USING (s) GROUP BY a.aid % 10"""
    return _served(folder, server, ready,
                   f"""{tools}/pgbench -h {folder} -n -c 2 -t {transactions} postgres
                   {tools}/psql -h {folder} -X -c '{query}' postgres""")


def nginx_workload(requests: int = 8000) -> list[str]:
    """A master and a worker, which proxies a file, compresses it and sends it to curl by TLS."""
    folder = _server_folder()
    (folder / "page.html").write_text("".join(f"<li>{n * 7919 % 1009}</li>" for n in range(300)))
    (folder / "nginx.conf").write_text("""daemon off; pid nginx.pid; events {}
http {
    access_log /dev/null; keepalive_requests 100; gzip on;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    server { listen unix:back.socket; root .; rewrite ^/[0-9]+$ /page.html break; }
    server {
        listen unix:front.socket ssl; ssl_certificate key.pem; ssl_certificate_key key.pem;
        location / { proxy_pass http://unix:back.socket:; }
    }
}
""")
    output_of(_unprivileged(f"""cd {folder}; openssl req -x509 -newkey rsa:2048 -nodes \\
        -subj /CN=localhost -keyout key.pem -out key.pem"""))
    return _served(folder, "nginx -p . -e stderr -c nginx.conf", "test -S front.socket",
                   "curl -qsSf --noproxy '*' --cacert key.pem --compressed "
                   f"--unix-socket front.socket 'https://localhost/[1-{requests}]' >/dev/null")


# Programs that nothing was tuned on.
REAL_PROGRAMS: dict[str, Workload] = {
    "postgres": postgres_workload, "nginx": nginx_workload, "node": node_workload,
    "rustc": rustc_workload, "clang": clang_workload, "ffmpeg": ffmpeg_workload,
}
