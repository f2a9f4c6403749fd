#!/usr/bin/env python3
"""Compares the model's register estimates with those of ptxas, as the driver reported them."""

import argparse
import json
import pathlib
import statistics
import subprocess

LANE_REGISTERS, MAX_WARPS = 512, 16  # in a partition of an H100's multiprocessor


def count_warps(registers: int) -> int:
    return min(LANE_REGISTERS // (-(-registers // 8) * 8), MAX_WARPS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tilecast")
    parser.add_argument("training", type=pathlib.Path, help="what `utils/suite.py export` wrote")
    arguments = parser.parse_args()

    kernels: dict[str, tuple[int, int]] = {}
    for source in sorted(arguments.training.glob("*.mlir")):
        lines = source.with_suffix(".jsonl").read_text().splitlines()
        records = {r["kernel"]: r for r in map(json.loads, lines) if "registers" in r}.values()
        results = subprocess.run(
            [arguments.tilecast, "predict", source, "--launches=-", "--format=json"],
            input="\n".join(map(json.dumps, records)),
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout.splitlines()
        for record, result in zip(records, map(json.loads, results), strict=True):
            kernels[record["kernel"]] = (record["registers"], result["registers"])

    pairs = list(kernels.values())
    for name, chosen in (("all", pairs), ("above 32", [p for p in pairs if p[0] > 32])):
        error = statistics.median(abs(estimate / real - 1) for real, estimate in chosen)
        same = statistics.fmean(count_warps(a) == count_warps(b) for a, b in chosen)
        print(f"{name}: {len(chosen)} kernels, median error {error:.0%}, same occupancy {same:.0%}")


if __name__ == "__main__":
    main()
