"""Prints seeded random loop nests, each with a random legal configuration.

The nests are on integers and stay within their arrays, so `tilecast check` finds any loop that is
wrongly taken for parallel. Nests that are declined are left out.
"""

import json
import random
import re
import subprocess
import sys

ARRAY = "memref<96x96xi32>"
SCALAR = "memref<i32>"
CONFIG = "/*config*/"


class NestWriter:
    """Writes one function. Counters stay from 0 to 15."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.count = 0
        self.arrays = ["%a", "%b", "%c", "%d"]

    def name(self) -> str:
        self.count += 1
        return f"%v{self.count}"

    def subscript(self, counter: str, counters: list[str]) -> str:
        rng = self.rng
        term = rng.choice(
            [counter] * 12
            + [f"{counter} * 2", f"-{counter}", f"{counter} floordiv 2", f"{counter} mod 3", "0"]
            + [f"{counter} + {rng.choice(counters)}", f"{counter} + symbol(%n)"]
        )
        return f"{term} + {40 + rng.choice([0] * 8 + [-1, 1, 2, 16])}"

    def element(self, array: str, counters: list[str]) -> str:
        pair = [counters[0], self.rng.choice(counters[1:2] * 3 + counters)]
        if self.rng.random() < 0.2:
            pair = [self.rng.choice(counters), counters[-1]]
        return f"{array}[{', '.join(self.subscript(c, counters) for c in pair)}] : {ARRAY}"

    def statement(self, counters: list[str], values: list[str]) -> str:
        rng = self.rng
        target = self.element(rng.choice(self.arrays[:2]), counters)
        source = self.element(rng.choice(self.arrays[1:] + self.arrays[2:] * 2), counters)
        other = target if rng.random() < 0.6 else self.element("%d", counters)
        kind = rng.random()
        if kind < 0.06:
            target = other = f"%s[] : {SCALAR}"
        elif kind < 0.12:
            other = f"%s[] : {SCALAR}"
        x, y, product, total = (self.name() for _ in range(4))
        text = (
            f"{x} = affine.load {source} {y} = affine.load {other} "
            f"{product} = arith.muli {y}, {rng.choice(values)} : i32 "
            f"{total} = arith.addi {x}, {product} : i32 affine.store {total}, {target} "
        )
        values.append(rng.choice([x, total]))
        return text

    def bounds(self, counters: list[str]) -> str:
        rng = self.rng
        lowers, uppers = ["0", "0", "1", "3"], ["7", "12", "16", "16", "%n"]
        for outer in counters[-1:]:
            lowers.append(f"affine_map<(d) -> (d)>({outer})")
            uppers.append(f"min affine_map<(d) -> (d + 5, 16)>({outer})")
            uppers.append(f"affine_map<(d) -> (d floordiv 2)>({outer})")
        return f"{rng.choice(lowers)} to {rng.choice(uppers)} step {rng.choice([1, 1, 1, 2, 3])}"

    def body(self, counters: list[str], values: list[str]) -> str:
        rng = self.rng
        values = values if rng.random() < 0.5 else ["%three"]
        values, text = list(values), ""
        if rng.random() < 0.15:
            text += f"affine.store {rng.choice(values)}, %s[] : {SCALAR} "
        for _ in range(rng.choice([1, 1, 1, 2, 3])):
            kind = rng.random()
            if kind < [0, 0.75, 0.45, 0][len(counters)]:
                text += self.loop(counters, values)
            elif kind > 0.9:
                test = f"affine_set<(d) : ({rng.choice(['d - 4 >= 0', 'd mod 2 == 0'])})>"
                sides = [self.statement(counters, list(values)) for _ in range(rng.randint(1, 2))]
                text += f"affine.if {test}({rng.choice(counters)}) {{ {'} else { '.join(sides)}}} "
            else:
                text += self.statement(counters, values)
        return text

    def loop(self, counters: list[str], values: list[str]) -> str:
        counter = self.name()
        bounds = self.bounds(counters)
        return f"affine.for {counter} = {bounds} {{ {self.body([*counters, counter], values)}}} "

    def function(self, name: str) -> str:
        arguments = ", ".join(f"{array}: {ARRAY}" for array in self.arrays)
        use = f"%last = affine.load %s[] : {SCALAR} affine.store %last, %a[0, 0] : {ARRAY}"
        return (
            f"func.func @{name}({arguments}, %n: index) {{ %three = arith.constant 3 : i32 "
            f"%s = memref.alloca() : {SCALAR} affine.store %three, %s[] : {SCALAR} "
            f"{self.loop([], ['%three'])}{CONFIG} "
            f"{use if self.rng.random() < 0.2 else ''} return }}"
        )


def select(functions: list[str]) -> "subprocess.CompletedProcess[str]":
    command = ["tilecast", "select", "-", "--format=json"]
    text = "\n".join(functions)
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


def configure(function: str, threads: list[int], repeats: list[int]) -> str:
    block = [count * repeat for count, repeat in zip(threads, repeats, strict=True)]
    config = f"#tilecast.config<block = {block}, thread = {repeats}>"
    return function.replace(CONFIG, f"{{tilecast.config = {config}}}")


def main() -> None:
    first, count = int(sys.argv[1]), int(sys.argv[2])
    rng = random.Random(first)
    seeds = range(first, first + count)
    functions = [NestWriter(random.Random(seed)).function(f"seed{seed}") for seed in seeds]
    results = select([function.replace(CONFIG, "") for function in functions])
    if results.returncode != 0:
        sys.exit(results.stderr)

    nests = []
    for function, line in zip(functions, results.stdout.splitlines(), strict=True):
        if block := json.loads(line).get("config", {}).get("block"):
            threads = [rng.randint(1, 5) if size > 1 else 1 for size in block]
            nests.append((function, threads, [rng.randint(1, min(size, 3)) for size in block]))
    # Not every loop lets a thread run several iterations.
    pattern = r":(\d+):\d+: error: .*'thread' must be 1 for loop (\d+)"
    while faults := re.findall(pattern, select([configure(*nest) for nest in nests]).stderr):
        for number, loop in faults:
            nests[int(number) - 1][2][int(loop)] = 1
    print("\n".join(configure(*nest) for nest in nests))


if __name__ == "__main__":
    main()
