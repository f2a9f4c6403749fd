#!/usr/bin/env python3
"""Times the kernels for dynamic sizes beside those that are picked for each static size.

With no stage it builds, runs and reports. Only `run` needs a GPU, and it needs no MLIR.
"""

import argparse
import random
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import geometric_mean

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "utils"))

from training.measurements import SuiteError, read_lines, write_atomically
from training.tiled import LOG, Tools, clear

NUM_SIZES = 30
MAX_ROWS = 8192
WIDTH = 4096
LEAST_SIDE = 16
MATMUL = "linalg.matmul ins(%a0, %a1 : {0}, {1}) outs(%a2 : {2})"
ROW_SUM = "linalg.reduce {{ arith.addf }} ins(%a0 : {0}) outs(%a1 : {1}) dimensions = [1]"

# Each size of each argument, and whether it is known only at run time.
Shape = Sequence[tuple[int, bool]]


def write_functions(kind: str, size: str, op: str, shapes: Sequence[Shape]) -> Iterator[str]:
    """Yields the function with static types, and the same with dynamic ones."""
    for form in ("static", "dynamic"):
        types = []
        arguments = []
        for index, shape in enumerate(shapes):
            sizes = ("?" if varies and form == "dynamic" else str(n) for n, varies in shape)
            types.append(f"memref<{'x'.join(sizes)}xf32>")
            actual = ", ".join(str(n) for n, _ in shape)
            arguments.append(f"%a{index}: {types[-1]} {{tilecast.shape = array<i64: {actual}>}}")
        yield f"""func.func @{form}_{size}({", ".join(arguments)})
    attributes {{kind = "{kind}", size = "{size}", form = "{form}"}} {{
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%a{len(shapes) - 1} : {types[-1]})
  {op.format(*types)}
  return
}}
"""


def write_matmuls() -> Iterator[str]:
    """The rows are as evenly spread in their logarithm as distinct integers can be."""
    rows = 0
    fixed = (WIDTH, False)
    for index in range(NUM_SIZES):
        rows = max(rows + 1, round(MAX_ROWS ** (index / (NUM_SIZES - 1))))
        tall = [(rows, True), fixed]
        yield from write_functions("matmul", str(rows), MATMUL, [tall, [fixed, fixed], tall])


def write_row_sums() -> Iterator[str]:
    """Both sizes are log-uniform from 16 to 16384; every other row length is a multiple of 16."""
    generator = random.Random(0)
    for index in range(NUM_SIZES):
        rows, columns = (round(2 ** generator.uniform(4, 14)) for _ in range(2))
        if index % 2:
            columns -= columns % 16
        shapes = [[(rows, True), (columns, True)], [(rows, True)]]
        yield from write_functions("row sum", f"{rows}x{columns}", ROW_SUM, shapes)


def build(tools: Tools, work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    clear(work)
    common = ("compile", f"--target={tools.target}", "--emit=bundle")
    for index, (functions, options) in enumerate(
        [
            (write_matmuls(), [f"--bucket-max={MAX_ROWS}"]),
            (write_row_sums(), [f"--bucket-min={LEAST_SIDE}"]),
        ]
    ):
        bundle = tools.call("tilecast", *common, *options, text="".join(functions))
        write_atomically(work / f"{index:03}.bundle", bundle.encode())


def report(work: Path) -> None:
    results = read_lines(work / LOG)
    times: dict[str, dict[str, dict[str, float]]] = {}
    for result in results:
        if result["status"] != "ok":
            raise SuiteError(f"{result['function']} is {result['status']}: {result['reason']}")
        sizes = times.setdefault(result["kind"], {})
        sizes.setdefault(result["size"], {})[result["form"]] = result["time_us"]

    print("| Op | Sizes | Geomean | Worst | At |\n|---|--:|--:|--:|---|")
    details = ["| Op | Size | Static, us | Dynamic, us | Share |\n|---|---|--:|--:|--:|"]
    for kind, sizes in times.items():
        shares = {size: both["static"] / both["dynamic"] for size, both in sizes.items()}
        worst = min(shares, key=shares.__getitem__)
        mean = geometric_mean(shares.values())
        print(f"| {kind} | {len(shares)} | **{mean:.3f}** | {shares[worst]:.2f} | {worst} |")
        for size, both in sizes.items():
            cells = f"{both['static']:.1f} | {both['dynamic']:.1f} | {shares[size]:.2f}"
            details.append(f"| {kind} | {size} | {cells} |")
    print("", *details, sep="\n")
    print(f"\nAll {len(results)} cases gave right results on {results[0]['device']}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", nargs="?", choices=["build", "run", "report"])
    Tools.add_options(parser)
    parser.add_argument("--work", type=Path, help="holds what passes between the stages")
    args = parser.parse_args()
    tools = Tools(args.build, args.target)
    work = args.work or args.build / "dynamic-shapes"
    try:
        if args.stage in (None, "build"):
            build(tools, work)
        if args.stage in (None, "run"):
            tools.measure(work)
        if args.stage in (None, "report"):
            report(work)
    except (SuiteError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
