"""Random kernels, for the mixes of accesses and arithmetic that no one thought to write."""

import functools
import random
from collections.abc import Callable, Sequence
from typing import TypeVar

from ..family import Family
from ..idioms import BLOCKS_2D, Pair, reduce_lanes, total
from ..kernel import Indices, Kernel, Style
from ..values import F16, F32, F64, I32, INDEX, Operand, Problem, Value

T = TypeVar("T")
Step = Callable[[Value, Value], Value]

CHEAP: list[Step] = [
    lambda x, y: x + y,
    lambda x, y: x * y,
    lambda x, y: x * y + x,
    lambda x, y: 0.5 * x - y,
    lambda x, y: x.max(y) * 0.9,
    lambda x, y: (x > y).select(x - y, y),
]
COSTLY: list[Step] = [
    lambda x, y: x / (y * y + 1),
    lambda x, y: (x * x + 1).math("sqrt") - y,
    lambda x, y: (x * x + 1).math("rsqrt") * y,
    lambda x, y: (-(x * x)).math("exp") + y,
    lambda x, y: (x * x + 1).math("log") - y,
    lambda x, y: x.math("tanh") * y,
]

# A buffer's shape from the rows, columns and depth, and its indices from a place in those.
Pattern = Callable[[Value, Value, Value], tuple[Operand, ...]]
OUTER: list[tuple[Pattern, Pattern]] = [
    *[(lambda m, n, d: (m, n), lambda i, j, p: (i, j))] * 4,
    (lambda m, n, d: (n, m), lambda i, j, p: (j, i)),
    (lambda m, n, d: (m,), lambda i, j, p: (i,)),
    (lambda m, n, d: (n,), lambda i, j, p: (j,)),
    (lambda m, n, d: (m, n * 2), lambda i, j, p: (i, j * 2)),
    (lambda m, n, d: (m, n, 3), lambda i, j, p: (i, j, 1)),
    (lambda m, n, d: (m + 1, n + 3), lambda i, j, p: (i + 1, j + 3)),
    (lambda m, n, d: (m // 2 + 1, n // 2 + 1), lambda i, j, p: (i // 2, j // 2)),
    (lambda m, n, d: (16, 64), lambda i, j, p: (i % 16, j % 64)),
]
INNER: list[tuple[Pattern, Pattern]] = [
    (lambda m, n, d: (m, d), lambda i, j, p: (i, p)),
    (lambda m, n, d: (d, m), lambda i, j, p: (p, i)),
    (lambda m, n, d: (d, n), lambda i, j, p: (p, j)),
    (lambda m, n, d: (n, d), lambda i, j, p: (j, p)),
    (lambda m, n, d: (d,), lambda i, j, p: (p,)),
    (lambda m, n, d: (m, n + d), lambda i, j, p: (i, j + p)),
    (lambda m, n, d: (m + d, n), lambda i, j, p: (i + p, j)),
    (lambda m, n, d: (d, m, n), lambda i, j, p: (p, i, j)),
    (lambda m, n, d: (m, n, d), lambda i, j, p: (i, j, p)),
]


class Dice:
    """Draws through `random()` alone, the one method that Python keeps the same."""

    def __init__(self, seed: int) -> None:
        self._source = random.Random(seed)

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self._source.random() * len(options))]

    def chance(self, probability: float) -> bool:
        return self._source.random() < probability


def build(seed: int, looped: bool, k: Kernel, block: Pair, items: int) -> None:
    """Each thread computes `items` cells of a matrix, and may share values with its block."""
    dice = Dice(seed)
    sizes = rows, columns, depth = k.sizes("rows columns depth")
    stored = dice.pick([F32] * 6 + [F16, F64])
    computed = F64 if stored == F64 else F32
    steps = CHEAP * 2 + (COSTLY if dice.chance(0.5) else [])

    down = dice.chance(0.5)
    tall, wide = (items, 1) if down else (1, items)
    k.launch([columns.ceil_div(block[0] * wide), rows.ceil_div(block[1] * tall)], block)
    top, left = k.global_id("y") * tall, k.global_id("x") * wide
    cells = [(top + item, left) if down else (top, left + item) for item in range(items)]
    clamped = [(i.min(rows - 1), j.min(columns - 1)) for i, j in cells]
    thread = k.thread_id("y") * k.block_dim("x") + k.thread_id("x")

    def load(patterns: list[tuple[Pattern, Pattern]], p: Value) -> list[Value]:
        shape, indices = dice.pick(patterns)
        buffer = k.buffer(*shape(*sizes), type=stored)
        return [buffer[indices(i, j, p)].to(computed) for i, j in clamped]

    def mix(inputs: list[list[Value]], count: int) -> list[Value]:
        """Combines every input, and then goes on for `count` more steps."""
        pool = inputs[:1]
        for position in range(1, len(inputs) + count):
            other = inputs[position] if position < len(inputs) else dice.pick(pool + inputs)
            pool.append([*map(dice.pick(steps), pool[-1], other)])
        return pool[-1]

    def exchange(values: list[Value]) -> list[Value]:
        spacing, partner = dice.pick((1, 1, 2)), thread ^ dice.pick((1, 5, 31))
        data = k.shared(1024 * spacing, type=computed)
        data[thread * spacing] = total(values)
        k.barrier()
        received = data[partner * spacing]
        k.barrier()
        return [value + received for value in values]

    inputs = [load(OUTER, depth) for _ in range(dice.pick((1, 1, 2, 3, 5)))]
    values = mix(inputs, dice.pick((0, 2, 6, 16)))
    if looped:
        sums = [k.variable(value) for value in values]
        for p in k.loop(0, depth):
            inputs = [load(INNER, p) for _ in range(dice.pick((1, 2, 2, 3)))]
            terms = mix([*inputs, values], dice.pick((0, 0, 2, 6)))
            if dice.chance(0.2):
                terms = exchange(terms)
            for partial, term in zip(sums, terms, strict=True):
                partial.add(term)
        values = [partial.get() for partial in sums]
    if dice.chance(0.25):
        results = [k.variable(value) for value in values]
        with k.when(dice.pick((left < top, (left % 3).equals(0), (top % 2).equals(0)))):
            for result, value in zip(results, mix([values, load(OUTER, depth)], 6), strict=True):
                result.set(value)
        values = [result.get() for result in results]
    if dice.chance(0.2):
        values = exchange(values)
    if dice.chance(0.2):
        lanes = dice.pick((4, 32))
        values = [reduce_lanes(k, value, lanes) for value in values]

    ending = dice.pick(["direct"] * 5 + ["transposed", "update", "atomic"])
    shape = (columns, rows) if ending == "transposed" else (rows, columns)
    out = k.buffer(*shape, type=computed if ending == "atomic" else stored)
    for (i, j), value in zip(cells, values, strict=True):
        place: Indices = (j, i) if ending == "transposed" else (i, j)
        with k.when((i < rows) & (j < columns)):
            if ending == "atomic":
                out.atomic_add((i // 4, j), value)
            elif ending == "update":
                out[place] = out[place] + value.to(stored)
            else:
                out[place] = value.to(stored)


def draw_problem(dice: Dice, work: int, looped: bool) -> Problem:
    """Returns sizes whose product is about `work`."""
    depth = dice.pick((4, 9, 24, 64, 200)) if looped else 1
    cells = max(work // depth, 400)
    columns = max(8, int(cells**0.5 * dice.pick((0.15, 0.6, 1, 1, 1.7, 6))))
    if dice.chance(0.5):
        columns += -columns % 32
    return {"rows": max(2, cells // columns), "columns": columns, "depth": depth}


def draw_program(seed: int) -> Family:
    dice = Dice(-1 - seed)
    looped = dice.chance(0.6)
    style = Style(
        flat=dice.chance(0.5),
        index_type=dice.pick((INDEX, INDEX, INDEX, I32)),
        fastmath=dice.pick(("contract", "")),
    )
    scale = 4 if looped else 1
    works = ((20_000, 100_000, 300_000), (700_000, 1_500_000, 3_000_000), (7_000_000, 20_000_000))
    return Family(
        name=f"random/{seed}",
        group="random",
        build=functools.partial(build, seed + 1000, looped),
        knobs={"block": BLOCKS_2D[1:], "items": (1, dice.pick((2, 4)))},
        problems=[draw_problem(dice, dice.pick(work) * scale, looped) for work in works],
        small={"rows": 5, "columns": 11, "depth": 3},
        style=style,
        variants=16,
    )


PROGRAMS = [draw_program(seed) for seed in range(64)]
