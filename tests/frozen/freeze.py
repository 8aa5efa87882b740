#!/usr/bin/env python3
"""
Adds a frozen trace, NAME.clt, and what its report must say for ever after, NAME.json.

    tests/frozen/freeze.py traps                            records subject.c with `calrec -m traps`
    tests/frozen/freeze.py dcache --from FILE --origin TEXT takes a trace that was made elsewhere
    tests/frozen/freeze.py fprof --expect-again             after a deliberate change of a report

A trace is never replaced: for a new layout of a measurement, add NAME-2 beside the old one.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / os.environ.get("BUILD", "build")
NEUTRAL = Path("/tmp/frozen")
# These load code into the program, which must then be linked dynamically.
EXACT = {"fcount", "fcover", "cgprof"}


def record(measurement: str, trace: Path) -> None:
    """A static program has all its names in the trace, so no host's debug files can add any."""
    NEUTRAL.mkdir()
    try:
        linking = [] if measurement in EXACT else ["-static"]
        subprocess.run(["gcc", "-O2", "-pthread", *linking, "-o", NEUTRAL / "subject",
                        HERE / "subject.c"], check=True)
        subprocess.run([BUILD / "calrec", "-m", measurement, "-o", "run.clt", "./subject"],
                       cwd=NEUTRAL, check=True)
        shutil.copyfile(NEUTRAL / "run.clt", trace)
    finally:
        shutil.rmtree(NEUTRAL)


def expectation(trace: Path, known: dict[str, Any]) -> str:
    """One row a line, so that a change reads well in a diff."""
    report = json.loads(subprocess.run(
        [BUILD / "calrep", *known["arguments"].split(), "--format", "json", trace],
        check=True, stdout=subprocess.PIPE).stdout)
    tables = [f'  "{key}": [\n' + ",\n".join(f"   {json.dumps(row)}" for row in report["tables"][key])
              + "]" for key in known["tables"]]
    run = {key: report["run"][key] for key in ["samples", "lost"]}
    return (f'{{"origin": {json.dumps(known["origin"])},\n'
            f' "arguments": {json.dumps(known["arguments"])},\n'
            f' "run": {json.dumps(run)},\n "tables": {{\n' + ",\n".join(tables) + "}}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("name", help="a measurement, perhaps followed by -2")
    parser.add_argument("--tables", default="functions", help="those to expect, joined by commas")
    parser.add_argument("--from", dest="source", type=Path)
    parser.add_argument("--origin", default="recorded from subject.c")
    parser.add_argument("--expect-again", action="store_true")
    options = parser.parse_args()
    measurement = options.name.split("-")[0]
    trace, expected = HERE / f"{options.name}.clt", HERE / f"{options.name}.json"
    own_code = " --module-include subject" if measurement in EXACT else ""
    known = {"origin": options.origin, "arguments": f"{measurement} --offline{own_code}",
             "tables": options.tables.split(",")}
    if options.expect_again:
        known = json.loads(expected.read_text())
    elif trace.exists():
        sys.exit(f"{trace} is frozen; add {measurement}-2 beside it")
    elif options.source:
        shutil.copyfile(options.source, trace)
    else:
        record(measurement, trace)
    expected.write_text(expectation(trace, known))


main()
