"""Elementwise kernels, from bound by bandwidth to bound by arithmetic."""

from ..family import K, M, family
from ..idioms import (
    ANY_BLOCKS,
    BLOCKS,
    BLOCKS_2D,
    GRIDS,
    Pair,
    each_cell,
    each_element,
    grid_stride,
    total,
)
from ..kernel import Kernel, Style
from ..values import F16, F32, F64, I8, I32, Value

LENGTHS = (4000, 60_000, 400_000, 1_200_008, 2_500_000, 4 * M, 7_000_008, 18 * M, 50_000_000)
MATRICES = (
    *((48, 200), (300, 1000), (20_000, 24), (12, 60_000), (1024, 1024), (1500, 2100)),
    *((4096, 1280), (3000, 5000), (50_000, 384), (8192, 6144)),
)
LAYOUTS = ("striped", "blocked", "loop")


@family("stream", "n", LENGTHS, small=1096, variants=28,
        block=ANY_BLOCKS, grid=GRIDS, width=(1, 2, 4), unroll=(1, 4))  # fmt: skip
def saxpy(k: Kernel, block: int, grid: int, width: int, unroll: int) -> None:
    (n,) = k.sizes("n")
    x, y = k.buffer(n), k.buffer(n)
    for i in grid_stride(k, n // width, block, grid, unroll):
        y[i * width] = x.load(i * width, width) * 0.01 + y.load(i * width, width)


@family("stream", "n", LENGTHS, small=1096, style=Style(fastmath=""), variants=28,
        block=ANY_BLOCKS, items=(1, 2, 4, 8, 16), layout=LAYOUTS, width=(1, 4))  # fmt: skip
def triad(k: Kernel, block: int, items: int, layout: str, width: int) -> None:
    (n,) = k.sizes("n")
    a, b, c, out = (k.buffer(n) for _ in range(4))
    for i in each_element(k, n // width, block, items, layout):
        i *= width
        out[i] = a.load(i, width) + b.load(i, width) * c.load(i, width)


@family("stream", "n", LENGTHS, small=1096, style=Style(index_type=I32),
        block=BLOCKS, items=(1, 2, 4, 8), width=(1, 2, 4, 8))  # fmt: skip
def residual_half(k: Kernel, block: int, items: int, width: int) -> None:
    """Loads all of a thread's items before it stores any."""
    (n,) = k.sizes("n")
    x, y, out = (k.buffer(n, type=F16) for _ in range(3))
    k.launch([n.ceil_div(block * items * width)], [block])
    first = k.block_id("x") * k.block_dim("x") * items + k.thread_id("x")
    places = [(first + k.block_dim("x") * item) * width for item in range(items)]
    loaded = [(x.load(i, width, i < n), y.load(i, width, i < n)) for i in places]
    for i, (left, right) in zip(places, loaded, strict=True):
        with k.when(i < n):
            out[i] = (left.to(F32) * 0.5 + right.to(F32)).to(F16)


@family("broadcast", "rows columns", MATRICES, small=(19, 45),
        block=BLOCKS_2D, items=((1, 1), (2, 1), (4, 1), (1, 4), (2, 2)))  # fmt: skip
def bias_gelu(k: Kernel, block: Pair, items: Pair) -> None:
    rows, columns = k.sizes("rows columns")
    x, bias, out = k.buffer(rows, columns), k.buffer(columns), k.buffer(rows, columns)
    for i, j in each_cell(k, rows, columns, block, items):
        v = x[i, j] + bias[j]
        out[i, j] = 0.5 * v * (1 + (0.79788456 * (v + 0.044715 * v * v * v)).math("tanh"))


@family("broadcast", "images channels pixels",
        [(1, 16, 784), (2, 512, 49), (8, 64, 3136), (32, 256, 196), (1, 3, 1_000_000),
         (16, 96, 3025), (64, 1024, 49), (32, 64, 12_544), (128, 128, 3136)],
        small=(2, 5, 49), style=Style(flat=True, fastmath=""),
        block=ANY_BLOCKS, items=(1, 2, 4, 8), layout=LAYOUTS)  # fmt: skip
def batch_norm(k: Kernel, block: int, items: int, layout: str) -> None:
    images, channels, pixels = k.sizes("images channels pixels")
    n = images * channels * pixels
    x, out = k.buffer(n), k.buffer(n)
    mean, variance = k.buffer(channels), k.buffer(channels, min=0.5, max=2)
    for i in each_element(k, n, block, items, layout):
        channel = i // pixels % channels
        out[i] = ((x[i] - mean[channel]) * (variance[channel] + 1e-5).math("rsqrt")).max(0)


@family("optimizer", "n", [2000, 50_000, 300_000, 800_000, 1_500_004, 3 * M, 9_000_000, 24 * M],
        small=1100, style=Style(aligned=False), variants=24,
        block=ANY_BLOCKS, grid=GRIDS, width=(1, 2, 4))  # fmt: skip
def adam(k: Kernel, block: int, grid: int, width: int) -> None:
    (n,) = k.sizes("n")
    weights, gradients, first = (k.buffer(n) for _ in range(3))
    second = k.buffer(n, min=0.1, max=1)
    for i in grid_stride(k, n // width, block, grid):
        i *= width
        gradient = gradients.load(i, width)
        m = 0.9 * first.load(i, width) + 0.1 * gradient
        v = 0.999 * second.load(i, width) + 0.001 * gradient * gradient
        first[i], second[i] = m, v
        steps = [a / (b.math("sqrt") + 1e-8) for a, b in zip(m.lanes(), v.lanes(), strict=True)]
        weights[i] = weights.load(i, width) - 0.001 * k.pack(steps)


@family("finance", "n", [3000, 40_000, 250_000, 700_001, 2 * M, 4_000_000, 11_000_000, 30 * M],
        small=333, style=Style(fastmath=""),
        block=ANY_BLOCKS, items=(1, 2, 4), layout=LAYOUTS)  # fmt: skip
def black_scholes(k: Kernel, block: int, items: int, layout: str) -> None:
    (n,) = k.sizes("n")
    spots, strikes, years = (k.buffer(n, min=1, max=most) for most in (30, 100, 10))
    calls, puts = k.buffer(n), k.buffer(n)

    def normal(d: Value) -> Value:
        t = 1 / (1 + 0.2316419 * d.math("absf"))
        series = t * (0.3193815 + t * (-0.3565638 + t * (1.781478 + t * (-1.821256 + t * 1.33027))))
        tail = 0.39894228 * (-0.5 * d * d).math("exp") * series
        return (d > 0).select(1 - tail, tail)

    for i in each_element(k, n, block, items, layout):
        spot, strike, time = spots[i], strikes[i], years[i]
        spread = 0.3 * time.math("sqrt")
        d = ((spot / strike).math("log") + 0.065 * time) / spread
        up, down, discounted = normal(d), normal(d - spread), strike * (-0.02 * time).math("exp")
        calls[i] = spot * up - discounted * down
        puts[i] = discounted * (1 - down) - spot * (1 - up)


@family("polynomial", "n degree",
        [(2000, 16), (5000, 2000), (100_000, 8), (150_000, 300), (M, 4), (M, 64), (3_000_001, 24),
         (2 * M, 500), (20 * M, 12)],
        small=(333, 9), block=ANY_BLOCKS, items=(1, 2, 4, 8), unroll=(1, 4))  # fmt: skip
def horner_double(k: Kernel, block: int, items: int, unroll: int) -> None:
    n, degree = k.sizes("n degree")
    x, coefficients, out = (k.buffer(size, type=F64) for size in (n, degree, n))
    k.launch([n.ceil_div(block * items)], [block])
    first = k.block_id("x") * k.block_dim("x") * items + k.thread_id("x")
    places = [first + k.block_dim("x") * item for item in range(items)]
    points = [x[i.min(n - 1)] for i in places]
    sums = [k.variable(0, F64) for _ in places]
    for power in k.loop(0, degree, unroll=unroll):
        coefficient = coefficients[power]
        for point, partial in zip(points, sums, strict=True):
            partial.set(partial.math("fma", point, coefficient))
    for i, partial in zip(places, sums, strict=True):
        with k.when(i < n):
            out[i] = partial


@family("hash", "n rounds",
        [(30_000, 10), (40_000, 3000), (70_000, 7), (200_000, 200), (M, 10), (1_500_000, 100),
         (8 * M, 4), (6_000_000, 64), (40 * M, 10)],
        small=(333, 3), style=Style(index_type=I32), variants=28,
        block=ANY_BLOCKS, grid=GRIDS)  # fmt: skip
def random_bits(k: Kernel, block: int, grid: int) -> None:
    n, rounds = k.sizes("n rounds")
    out = k.buffer(n)
    for i in grid_stride(k, n, block, grid):
        low, high = k.variable(i), k.variable(i ^ 0x2545F491)
        for step in k.loop(0, rounds):
            low.set((low + high) * 0x2C1B3C6D + step)
            high.set(((high << 13) | (high >> 19)) ^ low)
        out[i] = (high >> 8).to(F32) * 2.0**-24


@family("rotary", "tokens heads pairs",
        [(1, 32, 64), (77, 12, 32), (512, 8, 40), (K, 32, 64), (3000, 16, 32), (200, 64, 128),
         (4 * K, 40, 64), (16 * K, 12, 48)],
        small=(3, 3, 20), block=BLOCKS_2D, items=((1, 1), (1, 2), (1, 4), (2, 1)))  # fmt: skip
def rotary_embedding(k: Kernel, block: Pair, items: Pair) -> None:
    tokens, heads, pairs = k.sizes("tokens heads pairs")
    x, out = (k.buffer(tokens * heads, pairs * 2) for _ in range(2))
    k.require(block[0] <= 256)
    for row, pair in each_cell(k, tokens * heads, pairs, block, items):
        angle = (row // heads).to(F32) * (pair.to(F32) * -0.14).math("exp")
        sine, cosine = angle.math("sin"), angle.math("cos")
        real, imaginary = x[row, pair * 2], x[row, pair * 2 + 1]
        out[row, pair * 2] = real * cosine - imaginary * sine
        out[row, pair * 2 + 1] = real * sine + imaginary * cosine


@family("records", "n", [1500, 30_000, 200_000, 600_000, M, 2_000_003, 5 * M, 14_000_000],
        small=333, style=Style(flat=True), variants=24,
        block=ANY_BLOCKS, items=(1, 2, 4), order=("fields", "records", "vectors"))  # fmt: skip
def particles(k: Kernel, block: int, items: int, order: str) -> None:
    """Moves particles of 8 fields, stored field by field or record by record."""
    (n,) = k.sizes("n")
    state = k.buffer(8, n) if order == "fields" else k.buffer(n, 8)
    for i in each_element(k, n, block, items):
        if order == "vectors":
            state[i, 0] = state.load((i, 0), 4) + 0.01 * state.load((i, 4), 4)
            continue
        places = [(field, i) if order == "fields" else (i, field) for field in range(8)]
        moved = [state[places[axis]] + 0.01 * state[places[axis + 4]] for axis in range(3)]
        for axis in range(3):
            state[places[axis]] = moved[axis]


@family("records", "rows columns",
        [(64, 64), (240, 320), (480, 854), (1080, 1920), (30_000, 40), (2160, 3840), (3000, 4001),
         (8000, 9000)],
        small=(19, 45), style=Style(index_type=I32, flat=True),
        block=BLOCKS_2D, items=((1, 1), (4, 1), (1, 4)))  # fmt: skip
def grayscale(k: Kernel, block: Pair, items: Pair) -> None:
    rows, columns = k.sizes("rows columns")
    image, out = k.buffer(rows, columns, 3, type=I8), k.buffer(rows, columns, type=I8)
    for i, j in each_cell(k, rows, columns, block, items):
        weighted = (image[i, j, c].to(F32) * w for c, w in enumerate((0.299, 0.587, 0.114)))
        out[i, j] = total(weighted).to(I8)
