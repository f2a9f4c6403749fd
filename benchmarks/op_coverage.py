#!/usr/bin/env python3
"""Measures how many kernels in some folders of MLIR files have no op of unknown cost.

It also checks that each file is annotated, in both forms, and that the result parses back and
prints the same. The exit status is 1 if a file fails that.
"""

import argparse
import collections
import json
import subprocess
import sys
from pathlib import Path

# How the names of the unknowns start that stand for an op, and not for data.
UNKNOWN_OPS = ("op.", "call.", "recursion.")


def run(command: list[str | Path], text: str = "") -> str:
    """Returns the output of one of Tilecast's tools; raises if it fails."""
    return subprocess.run(
        [*command, "--allow-unregistered-dialect"],
        input=text,
        capture_output=True,
        text=True,
        check=True,
    ).stdout


def round_trips(opt: Path, path: Path) -> bool:
    """Whether the file's attributes are the same after they are parsed and printed."""
    for options in ("", "=builtin-only"):
        annotated = run([opt, path, f"--tilecast-annotate-cost{options}"])
        reprinted = run([opt], annotated)
        costs = [
            [line for line in text.splitlines() if "version = " in line or "kind = " in line]
            for text in (annotated, reprinted)
        ]
        if costs[0] != costs[1]:
            return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="the tools' folder")
    args = parser.parse_args()

    paths = sorted(path for folder in args.folders for path in folder.glob("*.mlir"))
    failures = kernels = known = exact = 0
    unknown_ops: collections.Counter[str] = collections.Counter()
    for path in paths:
        try:
            report = run([args.bin / "tilecast", "analyze", "--format=json", path])
            if not round_trips(args.bin / "tilecast-opt", path):
                print(f"{path}: the attributes changed when they were parsed", file=sys.stderr)
                failures += 1
        except subprocess.CalledProcessError as error:
            print(f"{path}: {error.stderr[:500]}", file=sys.stderr)
            failures += 1
            continue
        for kernel in map(json.loads, report.splitlines()):
            names = {u["name"] for u in kernel["unknowns"] if u["name"].startswith(UNKNOWN_OPS)}
            unknown_ops.update(names)
            kernels += 1
            known += not names
            exact += kernel["exact"]
    if kernels == 0:
        print("there is no kernel in these folders", file=sys.stderr)
        return 1

    print(f"files annotated and parsed back  {len(paths) - failures} of {len(paths)}")
    print(f"kernels with no unknown op       {known} of {kernels} ({known / kernels:.1%})")
    print(f"kernels with exact counts        {exact} of {kernels} ({exact / kernels:.1%})")
    for name, count in unknown_ops.most_common():
        print(f"  {count:3}  {name}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
