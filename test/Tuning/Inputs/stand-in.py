#!/usr/bin/env python3
"""Stands in for tilecast-run: a time depends on the configuration alone.

FATES lists what becomes of the first cases: a status, a time, or one of the faults below.
"""

import itertools
import json
import os
import signal
import sys
import time
import zlib
from pathlib import Path


def kill_caller(finished: int) -> None:
    """Kills `tilecast tune` once it has logged the finished cases in LOG."""
    log = Path(os.environ["LOG"])
    deadline = time.monotonic() + 60
    while log.read_text().count("\n") < finished and time.monotonic() < deadline:
        time.sleep(0.01)
    os.kill(os.getppid(), signal.SIGKILL)
    sys.exit()


def main() -> None:
    text = sys.stdin.read() if sys.argv[1] == "-" else Path(sys.argv[1]).read_text()
    cases = [line["case"] for line in map(json.loads, text.splitlines()) if "case" in line]
    fates = itertools.chain(os.environ.get("FATES", "ok").split(","), itertools.repeat("ok"))
    for index, (case, fate) in enumerate(zip(cases, fates, strict=False)):
        time_us = 10 + zlib.crc32(json.dumps(case["config"], sort_keys=True).encode()) % 100 / 100
        result = {"device": os.environ.get("DEVICE", "H100"), "status": "ok", "time_us": time_us}
        if fate == "kill":
            kill_caller(index)
        elif fate == "quit":
            sys.exit("the GPU is gone")
        elif fate == "garble":
            result["time_us"] = -1
        elif fate == "repeat":
            case = cases[0]
        elif fate.isdigit():
            result["time_us"] = int(fate)
        elif fate != "ok":
            result = {"status": fate, "reason": "as planned"}
        print(json.dumps(case | result, sort_keys=True, separators=(",", ":")), flush=True)


if __name__ == "__main__":
    main()
