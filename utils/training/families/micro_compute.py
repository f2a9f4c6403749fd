"""Microbenchmarks of the arithmetic pipes and of control flow."""

from collections.abc import Callable

from ..family import family
from ..idioms import MMA_A, MMA_B, MMA_C, mma, stack, total, unstack
from ..kernel import Kernel, Style
from ..values import F16, F32, F64, I32, I64, Value
from .micro_memory import ALL

# From one warp alone, which shows latency, to a full GPU, which shows throughput.
LAUNCHES = ((1, 32), (132, 128), (132, 512), (1056, 256))
MOST_THREADS = 1056 * 256

# A type, and a step that keeps a value in range, given another between 1 and 2.
STEPS: dict[str, tuple[str, Callable[[Value, Value], Value]]] = {
    "add": (F32, lambda x, y: x + y),
    "fma": (F32, lambda x, y: x * 0.5 + y),
    "max": (F32, lambda x, y: (y - x).max(x)),
    "select": (F32, lambda x, y: (x > y).select(x - y, x + 1)),
    "divide": (F32, lambda x, y: y / (x + y)),
    "sqrt": (F32, lambda x, y: (x + y).math("sqrt")),
    "rsqrt": (F32, lambda x, y: (x + y).math("rsqrt")),
    "exp": (F32, lambda x, y: (-x).math("exp")),
    "exp2": (F32, lambda x, y: (-x).math("exp2")),
    "log": (F32, lambda x, y: (x + y).math("log")),
    "sin": (F32, lambda x, y: (x + y).math("sin")),
    "tanh": (F32, lambda x, y: (y - x).math("tanh")),
    "erf": (F32, lambda x, y: (y - x).math("erf")),
    "pow": (F32, lambda x, y: y.math("powf", -x)),
    "floor": (F32, lambda x, y: (x + y).math("floor")),
    "convert": (F32, lambda x, y: (x.to(I32) ^ 1).to(F32)),
    "narrow": (F32, lambda x, y: x.to(F16).to(F32) + y),
    "widen": (F32, lambda x, y: (x.to(F64) * 1.0000001).to(F32)),
    "fma-f16": (F16, lambda x, y: x * 0.5 + y),
    "fma-f64": (F64, lambda x, y: x * 0.5 + y),
    "divide-f64": (F64, lambda x, y: y / x),
    "sqrt-f64": (F64, lambda x, y: (x + y).math("sqrt")),
    "exp-f64": (F64, lambda x, y: (-x).math("exp")),
    "logic-i32": (I32, lambda x, y: (x >> 3) ^ (x + y)),
    "multiply-i32": (I32, lambda x, y: x * x + y),
    "divide-i32": (I32, lambda x, y: (y + 1_000_000) // (x | 1)),
    "divide-by-7-i32": (I32, lambda x, y: x // 7 + y),
    "logic-i64": (I64, lambda x, y: (x >> 3) ^ (x + y)),
    "multiply-i64": (I64, lambda x, y: x * x + y),
    "divide-i64": (I64, lambda x, y: (y + 1_000_000) // (x | 1)),
    "divide-by-7-i64": (I64, lambda x, y: x // 7 + y),
}


def run_chains(
    k: Kernel,
    launch: tuple[int, int],
    chains: int,
    type: str,
    step: Callable[[Value, Value], Value],
    unroll: int = 4,
) -> None:
    """Has each thread apply `step` over and over to `chains` independent values."""
    (steps,) = k.sizes("steps")
    x = k.buffer(chains + 1, 1024, type=type, min=1, max=2)
    out = k.buffer(MOST_THREADS, type=type)
    k.launch(launch[:1], launch[1:])
    other = x[chains, k.thread_id("x")]
    values = [k.variable(x[chain, k.thread_id("x")]) for chain in range(chains)]
    for _ in k.loop(0, steps, unroll):
        for value in values * unroll:
            value.set(step(value, other))
    out[k.global_id("x")] = total(values)


@family("micro-pipe", "steps", [512], small=4, variants=ALL,
        op=tuple(STEPS), chains=(1, 4), launch=LAUNCHES)  # fmt: skip
def micro_pipe(k: Kernel, op: str, chains: int, launch: tuple[int, int]) -> None:
    run_chains(k, launch, chains, *STEPS[op])


@family("micro-pipe", "steps", [512], small=4, style=Style(fastmath="fast"), variants=ALL,
        op=("divide", "sqrt", "exp", "log", "sin", "tanh"), launch=LAUNCHES)  # fmt: skip
def micro_fast_math(k: Kernel, op: str, launch: tuple[int, int]) -> None:
    run_chains(k, launch, 4, *STEPS[op], unroll=1)


@family("micro-pipe", "steps", [64, 2048], small=4, style=Style(fastmath=""), variants=ALL,
        chains=(1, 2, 8), unroll=(1, 16), launch=LAUNCHES)  # fmt: skip
def micro_unfused(k: Kernel, chains: int, unroll: int, launch: tuple[int, int]) -> None:
    run_chains(k, launch, chains, *STEPS["fma"], unroll)


@family("micro-sync", "steps", [512], small=4, variants=ALL,
        chains=(1, 4), launch=LAUNCHES)  # fmt: skip
def micro_shuffle(k: Kernel, chains: int, launch: tuple[int, int]) -> None:
    run_chains(k, launch, chains, F32, lambda x, y: k.shuffle("xor", x, 1) + y)


@family("micro-sync", "blocks steps", [(1, 256), (132, 256), (2112, 64)], small=(1, 2),
        variants=ALL, block=(32, 64, 128, 256, 512, 1024), exchange=(False, True))  # fmt: skip
def micro_barrier(k: Kernel, block: int, exchange: bool) -> None:
    blocks, steps = k.sizes("blocks steps")
    out, data, thread = k.buffer(blocks * block), k.shared(1024), k.thread_id("x")
    k.launch([blocks], [block])
    value, opposite = k.variable(thread.to(F32)), k.block_dim("x") - 1 - thread
    for _ in k.loop(0, steps):
        if exchange:
            data[thread] = value
            k.barrier()
        value.set((data[opposite] if exchange else value) * 0.5 + 1)
        k.barrier()
    out[k.global_id("x")] = value


@family("micro-divergence", "blocks steps", [(132, 256), (2112, 256)], small=(1, 2), variants=ALL,
        ways=(1, 2, 4, 8), run=(1, 8, 32))  # fmt: skip
def micro_divergence(k: Kernel, ways: int, run: int) -> None:
    """Runs of `run` threads take the same one of `ways` branches."""
    blocks, steps = k.sizes("blocks steps")
    out, value = k.buffer(blocks * 256), k.variable(k.thread_id("x").to(F32))
    k.launch([blocks], [256])
    for way in range(ways):
        with k.when((k.thread_id("x") // run % ways).equals(way)):
            for _ in k.loop(0, steps):
                for _ in range(4):
                    value.set(value * (0.5 / (way + 1)) + 1)
    out[k.global_id("x")] = value


@family("micro-divergence", "blocks", [66, 132, 140, 264, 400, 1056, 1100, 5000], small=2,
        variants=ALL, block=(64, 1024), grows=("never", "by-thread", "by-block"))  # fmt: skip
def micro_imbalance(k: Kernel, block: int, grows: str) -> None:
    (blocks,) = k.sizes("blocks")
    out, value = k.buffer(blocks * block), k.variable(k.thread_id("x").to(F32))
    k.launch([blocks], [block])
    steps = {"by-thread": k.thread_id("x"), "by-block": k.block_id("x")}.get(grows, 256)
    for _ in k.loop(0, steps):
        for _ in range(4):
            value.set(value * 0.5 + 1)
    out[k.global_id("x")] = value


@family("micro-spill", "blocks steps", [(132, 64), (1056, 64)], small=(1, 2),
        style=Style(known_block_size=True), variants=ALL,
        block=(128, 512, 1024), live=(24, 56, 80, 120, 160, 280))  # fmt: skip
def micro_registers(k: Kernel, block: int, live: int) -> None:
    """Keeps `live` values, which spill if the block's size leaves too few registers."""
    blocks, steps = k.sizes("blocks steps")
    x, out = k.buffer(steps, block), k.buffer(blocks * block)
    k.launch([blocks], [block])
    values = [k.variable(i) for i in range(live)]
    for step in k.loop(0, steps):
        factor = x[step, k.thread_id("x")]
        for i, value in enumerate(values):
            value.set(value * factor + values[i - 1])
    out[k.global_id("x")] = total(values)


@family("micro-matrix", "steps", [128, 2048], small=2, variants=ALL,
        chains=(1, 2, 8), launch=LAUNCHES)  # fmt: skip
def micro_mma(k: Kernel, chains: int, launch: tuple[int, int]) -> None:
    (steps,) = k.sizes("steps")
    x, out = k.buffer(4 + 2 * chains, 1024, 2, type=F16), k.buffer(MOST_THREADS, 2)
    k.launch(launch[:1], launch[1:])
    rows = [x.load((i, k.thread_id("x"), 0), 2) for i in range(4 + 2 * chains)]
    left = stack(k, rows[:4], MMA_A)
    rights = [stack(k, rows[i : i + 2], MMA_B) for i in range(4, len(rows), 2)]
    products = [k.variable(0, MMA_C) for _ in rights]
    for _ in k.loop(0, steps):
        for right, product in zip(rights, products, strict=True):
            product.set(mma(k, left, right, product))
    out[k.global_id("x"), 0] = total(pair for product in products for pair in unstack(k, product))
