#!/usr/bin/env python3
"""Times the model's first pick for f32 matmuls, beside other candidates and cuBLAS.

With no stage it does all three. Only `run` needs a GPU, and only `build` needs MLIR.
"""

import argparse
import random
import re
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "utils"))

from training.kernel import Json
from training.measurements import SuiteError, print_lines, read_lines, write_atomically
from training.tiled_matmul import BENCHMARK_SHAPES, Matmul, Tools

BUNDLE = "matmul.bundle"
CANDIDATES = "candidates.jsonl"
MEASUREMENTS = "measurements.jsonl"


def choose_configs(matmul: Matmul, ranking: list[str], others: int) -> list[str]:
    """Returns the first pick and `others` more: half at random, and the best of the rest."""
    # The draw does not depend on the model, so a new model reuses the compiled kernels.
    count = min((others + 1) // 2, len(ranking))
    chosen = {ranking[0], *random.Random(matmul.name).sample(sorted(ranking), count)}
    for config in ranking:
        if len(chosen) <= others:
            chosen.add(config)
    return [config for config in ranking if config in chosen]


def build(args: argparse.Namespace, tools: Tools, work: Path) -> None:
    candidates: list[Json] = []
    bundles = []
    for matmul in args.shape or map(Matmul, BENCHMARK_SHAPES.split()):
        ranking = tools.rank(matmul, args.model)
        configs = choose_configs(matmul, list(ranking), args.others)
        print(f"compiling {len(configs)} kernels for {matmul.name}", file=sys.stderr)
        bundles.append(tools.compile(matmul, configs))
        problem = {"problem": matmul.name, "legal": len(ranking)}
        candidates += [{**problem, "variant": c, "predicted_us": ranking[c]} for c in configs]
    write_atomically(work / BUNDLE, "".join(bundles).encode())
    write_atomically(work / CANDIDATES, print_lines(candidates).encode())


def run(tools: Tools, work: Path) -> None:
    # A case that fails gets a line like any other, which the report finds.
    command = [tools.find("tilecast-run"), str(work / BUNDLE), "--cublas"]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout
    if not output:
        raise SuiteError("nothing was measured")
    write_atomically(work / MEASUREMENTS, output)


def report(work: Path) -> None:
    measured = {(m["problem"], m["variant"]): m for m in read_lines(work / MEASUREMENTS)}
    problems: dict[str, list[Json]] = defaultdict(list)
    for candidate in read_lines(work / CANDIDATES):
        key = (candidate["problem"], candidate["variant"])
        result = measured.get(key, {"status": "missing", "reason": "it was not run"})
        if result["status"] != "ok":
            raise SuiteError(f"{' with '.join(key)} is {result['status']}: {result['reason']}")
        problems[key[0]].append(result | candidate)

    print(
        "| M x N x K | First pick: block, thread | Predicted, us | Measured, us | Best, us "
        "| cuBLAS, us | Of best | Of cuBLAS | Timed / legal |\n"
        "|---|---|--:|--:|--:|--:|--:|--:|--:|"
    )
    shares = []
    for problem, results in problems.items():
        pick = results[0]
        best = min(result["time_us"] for result in results)
        shares.append((best / pick["time_us"], pick["cublas_us"] / pick["time_us"]))
        times = (pick["predicted_us"], pick["time_us"], best, pick["cublas_us"])
        cells = [
            problem,
            pick["variant"].replace("_", ", "),
            *(f"{time:.1f}" for time in times),
            *(f"{share:.2f}" for share in shares[-1]),
            f"{len(results)} / {pick['legal']}",
        ]
        print(f"| {' | '.join(cells)} |")
    of_best, of_cublas = map(statistics.geometric_mean, zip(*shares, strict=True))
    print(f"| Geomean | | | | | | **{of_best:.3f}** | **{of_cublas:.3f}** | |")
    devices = ", ".join(sorted({m["device"] for m in measured.values()}))
    print(f"\nAll {sum(map(len, problems.values()))} kernels gave right results on {devices}.")


def parse_shape(text: str) -> Matmul:
    if not re.fullmatch(r"\d+x\d+x\d+", text):
        raise argparse.ArgumentTypeError(f"expected MxNxK, not '{text}'")
    return Matmul(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", nargs="?", choices=["build", "run", "report"])
    Tools.add_options(parser)
    parser.add_argument("--work", type=Path, help="holds what passes between the stages")
    parser.add_argument("--model", default="", help="a time model's name, or a model file")
    parser.add_argument("--shape", type=parse_shape, action="append", metavar="MxNxK")
    parser.add_argument("--others", type=int, default=100, help="candidates beside the pick")
    args = parser.parse_args()
    tools = Tools(args.build, args.target)
    work = args.work or args.build / "matmul-benchmark"
    try:
        if args.stage in (None, "build"):
            build(args, tools, work)
        if args.stage in (None, "run"):
            run(tools, work)
        if args.stage in (None, "report"):
            report(work)
    except (SuiteError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
