#!/usr/bin/env python3
"""Times Tilecast's own matmul kernels, as training data. See docs/tiling.md."""

import argparse
import lzma
import random
import sys
from collections import defaultdict
from pathlib import Path

from training.family import digest
from training.kernel import Json
from training.measurements import (
    Measurements,
    SuiteError,
    print_lines,
    read_lines,
    write_atomically,
)
from training.tiled_matmul import FAMILY, Matmul, Tools

# Small, medium and large; few rows or columns; long and short reductions; unaligned.
SHAPES = """
    48x80x64 96x160x192 200x136x96_add 192x320x256 384x384x640 448x640x384_add 600x424x520
    768x896x1280 1152x960x896 880x1320x1100_add 1280x1792x640 1664x1920x1536
    2560x1792x2304 2900x2400x1200_add 3584x4608x3072 6144x5120x2560
    1x6144x3072 8x3072x5120 24x5120x3584 12x9000x2048_add 48x8192x3072 80x12288x2560
    96x2560x1024 160x4096x640 6000x24x2048 10240x192x384 4400x832x1792 12000x320x768_add
    192x320x6144 320x224x10240 64x96x16384 512x384x4096
    2560x3584x96 4096x2048x160_add 1792x1536x48
    333x517x271 1201x1111x903_add 2046x1534x1022
"""


def draw_configs(matmul: Matmul, ranking: list[str], count: int) -> list[str]:
    """Draws a third each from the model's favourites, its better quarter, and all."""
    generator = random.Random(matmul.name)
    drawn: list[str] = []
    for pool in (ranking[:count], ranking[: len(ranking) // 4], ranking):
        left = [config for config in pool if config not in drawn]
        drawn += generator.sample(left, min(len(left), -(-count // 3)))
    return drawn


def generate(tools: Tools, matmul: Matmul, configs: list[str]) -> tuple[str, list[Json]]:
    """Returns the configured functions of a problem, and their launches."""
    functions = [matmul.write_function(c, f"matmul_{matmul.name}_{c}") for c in configs]
    launches = []
    for config, result in zip(configs, tools.select("".join(functions)), strict=True):
        (launch,) = result["launches"]
        launches.append(
            {
                "family": FAMILY,
                "group": "matmul-shared",
                "problem": f"{FAMILY}/{matmul.name}",
                "variant": config,
                "kernel": f"{result['function']}_kernel",
                "grid": launch["grid"],
                "block": launch["block"],
                "dynamic_shared_bytes": launch["shared_bytes"],
                "args": [{"shape": shape} for shape in matmul.get_shapes()],
            }
        )
    return "".join(functions), launches


def run_compile(args: argparse.Namespace, tools: Tools) -> None:
    """Draws configurations, and compiles them to a compressed bundle for tilecast-run."""
    known = Measurements.load(args.missing_from) if args.missing_from else Measurements()
    bundles = []
    for matmul in map(Matmul, SHAPES.split()):
        timed = known.problems.get(f"{FAMILY}/{matmul.name}", {}).get("configs", [])
        ranking = [config for config in tools.rank(matmul) if config not in timed]
        configs = draw_configs(matmul, ranking, args.count)
        print(f"compiling {len(configs)} kernels for {matmul.name}", file=sys.stderr)
        bundles.append(tools.compile(matmul, configs))
    write_atomically(args.output, lzma.compress("".join(bundles).encode(), preset=1))


def run_record(args: argparse.Namespace, tools: Tools) -> None:
    """Makes a file of measurements from the logs of tilecast-run."""
    problems: dict[str, dict[str, Json]] = defaultdict(dict)
    for log in args.logs:
        for line in read_lines(log):
            if line.get("problem") not in SHAPES.split():
                raise SuiteError(f"{log}: {line.get('problem')} is not a training shape")
            if line["status"] != "ok":
                raise SuiteError(f"{log}: {line['problem']} has a case that is {line['status']}")
            problems[line["problem"]][line["variant"]] = line
    measurements = Measurements()
    for name, results in problems.items():
        configs = sorted(results)
        functions, launches = generate(tools, Matmul(name), configs)
        measurements.add(launches, [results[config] for config in configs])
        stored = measurements.problems[launches[0]["problem"]]
        stored |= {"configs": configs, "digest": digest(tools.apply(functions))}
    measurements.save(args.output)


def run_export(args: argparse.Namespace, tools: Tools) -> None:
    """Writes the kernels and their measured launches, for `tilecast calibrate`."""
    measurements = Measurements.load(args.measurements)
    texts = []
    lines = []
    for name, stored in measurements.problems.items():
        matmul = Matmul(name.removeprefix(f"{FAMILY}/"))
        functions, launches = generate(tools, matmul, stored["configs"])
        if digest(tools.apply(functions)) != stored["digest"]:
            raise SuiteError(f"{name} was measured on other kernels; measure it again")
        texts.append(functions)
        lines += measurements.expand(launches)
    write_atomically(args.output / f"{FAMILY}.mlir", tools.apply("".join(texts)).encode())
    write_atomically(args.output / f"{FAMILY}.jsonl", print_lines(lines).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    parsers = {}
    for run in (run_compile, run_record, run_export):
        command = commands.add_parser(run.__name__.removeprefix("run_"), help=run.__doc__)
        command.set_defaults(run=run)
        command.add_argument("-o", "--output", type=Path, required=True)
        Tools.add_options(command)
        parsers[run] = command
    parsers[run_compile].add_argument("--count", type=int, default=36, help="kernels a shape")
    parsers[run_compile].add_argument("--missing-from", type=Path, help="skip what this file has")
    parsers[run_record].add_argument("logs", type=Path, nargs="+")
    parsers[run_export].add_argument("measurements", type=Path)
    args = parser.parse_args()
    try:
        args.run(args, Tools(args.build, args.target))
    except (SuiteError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
