"""Compares calrec's stacks with eu-stack's, taken at the very same instruction.

eu-stack stops a thread to read it. That is a context switch, and calrec samples every one.
"""

import random
import re
import subprocess
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harness import CALREC, CALREP, WORK, Command, output_of

PAGE = 4096
PAUSE_SECONDS = 0.01
TRACE = "unwinding-stops.clt"

EQUAL = "equal"
OURS_CUT = "calrec's is truncated, and equal up to there"
THEIRS_LOST = "eu-stack's does not reach the root"
THEIRS_SKIPS = "eu-stack's leaves out callers"
DIFFERENT = "different"


@dataclass
class Stack:
    tid: int
    offsets: list[int]  # in their pages, which no loading changes; the pc, then return addresses
    is_whole: bool = True


def _running_threads(pid: int) -> list[int]:
    """Of the process's descendants."""
    running = []
    with suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in map(int, children.read_text().split()):
                running += [int(stat.parent.name) for stat in Path(f"/proc/{child}/task").glob("*/stat")
                            if stat.read_text().rpartition(") ")[2].startswith("R")]
                running += _running_threads(child)
    return running


def _record_while_stopping(command: Command) -> list[Stack]:
    stacks = []
    with subprocess.Popen([CALREC, "-s", "1,0,context-switches", "-o", TRACE, *command], cwd=WORK,
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as recorder:
        while recorder.poll() is None:
            time.sleep(PAUSE_SECONDS)
            if threads := _running_threads(recorder.pid):
                tid = random.choice(threads)
                text = subprocess.run(["eu-stack", "-1", "-q", "-n", "4096", "-p", str(tid)],
                                      capture_output=True, text=True, check=False).stdout
                if addresses := re.findall(r"^#\d+ +0x(\w+)", text, re.MULTILINE):
                    stacks.append(Stack(tid, [int(address, 16) % PAGE for address in addresses]))
    if recorder.returncode:
        raise SystemExit(f"{command} ended with {recorder.returncode}")
    return stacks


def _stacks_at_stops() -> list[Stack]:
    stacks = []
    script = output_of([CALREP, "export", "--format", "perf-script", "--no-inlines", TRACE])
    for sample in script.split("\n\n"):
        if " ptrace_stop+" not in sample:
            continue
        head, *lines = sample.splitlines()
        frames = [line for line in lines if not line.endswith(("([kernel.kallsyms])", "([truncated])"))]
        offsets = [(int(line.split()[0], 16) + (at > 0)) % PAGE for at, line in enumerate(frames)]
        stacks.append(Stack(int(re.findall(r"\d+/(\d+) +\[", head)[0]), offsets,
                            not lines[-1].endswith("([truncated])")))
    return stacks


def _verdict(ours: Stack, theirs: Stack) -> str:
    # The two frames at a signal are no return addresses, so the trace has not taken 1 from them.
    if ours.is_whole and len(ours.offsets) == len(theirs.offsets) and all(
            (our - their) % PAGE <= 1 for our, their in zip(ours.offsets, theirs.offsets)):
        return EQUAL
    if ours.offsets == theirs.offsets[:len(ours.offsets)] and not ours.is_whole:
        return OURS_CUT
    if (theirs.offsets[-1] != ours.offsets[-1] if ours.is_whole
            else len(theirs.offsets) < len(ours.offsets)):
        return THEIRS_LOST
    rest = iter(ours.offsets)
    return THEIRS_SKIPS if all(offset in rest for offset in theirs.offsets) else DIFFERENT


def _by_thread_and_pc(stacks: list[Stack]) -> dict[tuple[int, ...], list[Stack]]:
    groups: dict[tuple[int, ...], list[Stack]] = {}
    for stack in stacks:
        groups.setdefault((stack.tid, *stack.offsets[:1]), []).append(stack)
    return groups


def compare_with_eu_stack(command: Command) -> Counter[str]:
    """Counts the verdicts. It needs root, for kernel frames and to attach."""
    theirs = _by_thread_and_pc(_record_while_stopping(command))
    ours = _by_thread_and_pc(_stacks_at_stops())
    # Stops pair up by their order, which a lost sample would shift.
    return Counter(_verdict(*pair) for key in theirs if len(ours.get(key, [])) == len(theirs[key])
                   for pair in zip(ours[key], theirs[key]))
