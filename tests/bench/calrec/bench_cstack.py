"""What recording wall-clock time costs: at a high rate of switches, on PostgreSQL, and when idle."""

import glob
import os
import re
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from harness import CALREC, PERF_RECORD, SOURCE, WORK, output_of, print_table

ROUNDS = int(os.environ.get("ROUNDS", "5"))
WARM_UP_SECONDS = 2
CSTACK = [str(CALREC), "-q", "-m", "cstack", "-o", "cstack.clt"]


def pipe_microseconds(recorder: list[str]) -> float:
    """The recorder shares the one CPU with the two processes."""
    cpu = str(min(os.sched_getaffinity(0)))
    text = output_of(["taskset", "-c", cpu, *recorder, "perf", "bench", "sched", "pipe",
                      "-l", "60000"])
    return float(re.findall(r"([\d.]+) usecs/op", text)[0])


def bench_switches() -> None:
    perf = [*PERF_RECORD, "-o", "/dev/null"]
    dwarf = "perf, a dwarf stack at every switch"
    recorders: dict[str, list[str]] = {
        "none": [], "calrec -m cstack": CSTACK,
        "perf, bare switch records": [*perf, "-e", "dummy:u", "--switch-events"],
        dwarf: [*perf, "-e", "context-switches", "-c", "1", "--call-graph", "dwarf"]}
    rounds = [{name: pipe_microseconds(command) for name, command in recorders.items()}
              for _ in range(ROUNDS)]
    times = {name: statistics.median(each[name] for each in rounds) for name in recorders}
    added = {name: value / times["none"] - 1 for name, value in times.items()}
    print_table("cstack: perf bench sched pipe on one CPU (target: at most 0.5 of what perf adds)",
                ["Recorder", "us per round trip", "Added", "Of what perf adds"],
                [[name, f"{times[name]:.2f}", f"{added[name]:.1%}",
                  f"{added[name] / added[dwarf]:.2f}"] for name in recorders])


def cpu_seconds(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)


@contextmanager
def stopped_at_exit(command: list[str]) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(command, cwd=WORK, stdout=subprocess.PIPE) as child:
        try:
            yield child
        finally:
            child.terminate()


def bench_idle_threads() -> None:
    output_of(["cc", "-O2", "-pthread", SOURCE / "tests/programs/waits/crowd.c", "-o", "crowd"])
    with stopped_at_exit(["./crowd", "2000", "600000"]) as crowd:
        assert crowd.stdout and crowd.stdout.readline()
        with stopped_at_exit([*CSTACK, "-p", str(crowd.pid)]) as recorder:
            time.sleep(2)
            at_start = cpu_seconds(recorder.pid)
            time.sleep(4)
            share = (cpu_seconds(recorder.pid) - at_start) / 4
    print_table("cstack: 2,000 idle threads (target: under 2% of a core)",
                ["Recorder's CPU in the first 2 s", "From then on"],
                [[f"{at_start * 1000:.0f} ms", f"{share:.2%}"]])


def as_server_user(command: list[str]) -> list[str]:
    """PostgreSQL refuses to run as root."""
    prefix = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "env", "-C", "/"]
    return [*prefix, *command] if os.getuid() == 0 else command


@contextmanager
def postgres(tools: Path) -> Iterator[tuple[int, list[str]]]:
    """Gives the server's id, and the pgbench command that reaches it by a socket in its folder."""
    with tempfile.TemporaryDirectory() as folder:
        if os.getuid() == 0:
            os.chown(folder, 65534, 65534)
        output_of(as_server_user([f"{tools}/initdb", "-N", "-U", "bench", "-D", f"{folder}/data"]))
        with stopped_at_exit(as_server_user(
                [f"{tools}/postgres", "-D", f"{folder}/data", "-k", folder, "-h", "",
                 "-c", "log_min_messages=panic"])) as server:
            while subprocess.run([tools / "pg_isready", "-q", "-h", folder], check=False).returncode:
                if server.poll() is not None:
                    raise SystemExit("PostgreSQL did not start")
                time.sleep(0.1)
            pgbench = [f"{tools}/pgbench", "-h", folder, "-U", "bench", "postgres"]
            output_of([*pgbench, "-i", "-s", "2"])
            yield server.pid, pgbench


def rates_in_turns(load: list[str], recorder: "subprocess.Popen[bytes]") -> list[float]:
    """Transactions in each second of one run: recorded in the even ones, paused in the odd ones.
    Separate runs differ by more than the cost. In a pause, no event is left on the server."""
    rates: list[float] = []
    with subprocess.Popen(load, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as pgbench:
        for line in pgbench.stderr or []:
            if found := re.match(r"progress: .* ([\d.]+) tps", line):
                rates.append(float(found[1]))
                if len(rates) > WARM_UP_SECONDS:
                    recorder.send_signal(signal.SIGUSR1 if len(rates) % 2 else signal.SIGUSR2)
    return rates


def bench_pgbench() -> None:
    found = sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb")) or [shutil.which("initdb") or ""]
    if not found[-1]:
        print("\ncstack on pgbench: skipped, since PostgreSQL is not installed")
        return
    with postgres(Path(found[-1]).parent) as (pid, pgbench):
        with stopped_at_exit([*CSTACK, "-p", str(pid)]) as recorder:
            time.sleep(0.5)
            rates = rates_in_turns([*pgbench, "-n", "-S", "-c", "8", "-j", "2", "-T", "84", "-P", "1"], recorder)
    losses = [1 - 2 * rates[at] / (rates[at - 1] + rates[at + 1])
              for at in range(WARM_UP_SECONDS + 2, len(rates) - 1, 2)]
    margin = 2 * statistics.stdev(losses) / len(losses) ** 0.5
    print_table("cstack: pgbench, select only, 8 clients (target: under 3%)",
                ["tps", "Turns", "Median loss", "Mean loss, with its 95% margin"],
                [[f"{statistics.median(rates):,.0f}", len(losses), f"{statistics.median(losses):.1%}",
                  f"{statistics.mean(losses):.1%} ± {margin:.1%}"]])


if __name__ == "__main__":
    bench_switches()
    bench_idle_threads()
    bench_pgbench()
