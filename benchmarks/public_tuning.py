#!/usr/bin/env python3
"""Scores `tilecast predict` on other people's exhaustive tuning runs.

See docs/public-measurements.md for the data and its credit.
"""

import argparse
import csv
import functools
import gzip
import itertools
import json
import math
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import public_kernels

RUNS = {
    "convolution": {"A100": "a100", "A6000": "a6000", "MI250X": "mi250x"},
    "gemm": {"RTX_3090": "rtx3090"},
}
RESULT_COLUMNS = ("status", "time_ms", "median_ms", "runs")
CHUNK = 50


def read_run(path: Path) -> list[tuple[str, float]]:
    """Returns the JSON and the microseconds of each configuration that ran."""
    times = []
    with gzip.open(path, "rt") as file:
        for row in csv.DictReader(file):
            # The published convolution has no variant without shared memory.
            if row["status"] == "ok" and row.get("use_shmem") != "0":
                parameters = {k: int(v) for k, v in row.items() if k not in RESULT_COLUMNS}
                key = json.dumps(public_kernels.drop_unused(parameters))
                times.append((key, 1000 * float(row["time_ms"])))
    return times


def predict(kernel: str, command: list[str], keys: list[str]) -> list[dict[str, float]]:
    """Returns each configuration's microseconds on each of the kernel's targets."""
    modules, launches = {}, ""
    for key in keys:
        built = getattr(public_kernels, kernel)(json.loads(key))
        name, text = built.print(kernel)
        modules[name] = text
        launches += json.dumps({"kernel": name, **built.describe_launch({})}) + "\n"
    times: list[dict[str, float]] = [{} for _ in keys]
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
        file.writelines(modules.values())
        file.flush()
        for target in RUNS[kernel].values():
            line = [*command, file.name, f"--target={target}", "--launches=-", "--format=json"]
            output = subprocess.check_output(line, input=launches, text=True)
            for result, time in zip(map(json.loads, output.splitlines()), times, strict=True):
                time[target] = result["time_us"] if result["status"] == "ok" else math.inf
    return times


def score(measured: list[float], predicted: list[float]) -> list[str]:
    """A pick scores the best time over its own. Of tied predictions, the slowest comes first."""
    pairs = list(zip(predicted, measured, strict=True))
    ranked = [time for _, time in sorted(pairs, key=lambda pair: (pair[0], -pair[1]))]
    best = min(measured)
    random_pick = statistics.geometric_mean(best / time for time in measured)
    error = statistics.median(abs(guess / time - 1) for guess, time in pairs)
    shares = (best / ranked[0], best / min(ranked[:5]), random_pick)
    return [*(f"{share:.2f}" for share in shares), f"{error:.0%}", str(predicted.count(math.inf))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with convolution/ and gemm/")
    parser.add_argument("--tilecast", default="build/bin/tilecast")
    parser.add_argument("--kernel", choices=RUNS, action="append", help="default: both")
    parser.add_argument("--every", type=int, default=1, help="use every Nth configuration only")
    parser.add_argument("--csv", type=argparse.FileType("w"), help="write every prediction here")
    args = parser.parse_args()

    print("| Kernel | GPU | Variants | top1 | top5 | Random pick | Median error | Refused |")
    print("|---|---|---|---|---|---|---|---|")
    for kernel in args.kernel or RUNS:
        runs = {
            target: read_run(args.data / kernel / f"{device}.csv.gz")
            for device, target in RUNS[kernel].items()
        }
        keys = list(dict.fromkeys(key for run in runs.values() for key, _ in run))[:: args.every]
        chunks = [keys[first : first + CHUNK] for first in range(0, len(keys), CHUNK)]
        with ProcessPoolExecutor() as pool:
            work = functools.partial(predict, kernel, [args.tilecast, "predict"])
            times = dict(zip(keys, itertools.chain(*pool.map(work, chunks)), strict=True))
        for target, run in runs.items():
            rows = [(key, measured, times[key][target]) for key, measured in run if key in times]
            figures = score([row[1] for row in rows], [row[2] for row in rows])
            print("|", " | ".join([kernel, target, str(len(rows)), *figures]), "|", flush=True)
            if args.csv:
                csv.writer(args.csv).writerows((target, *row) for row in rows)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
