"""Convolutions, pooling and resampling."""

from ..family import M, family
from ..idioms import (
    ANY_BLOCKS,
    BLOCKS,
    BLOCKS_2D,
    LOWEST,
    Pair,
    each_cell,
    each_element,
    pairs,
)
from ..kernel import Kernel, Style
from ..values import F32, I32, vector

IMAGES = (
    *((60, 80), (256, 256), (24, 9000), (7000, 40), (720, 1280), (1500, 1501), (2048, 2048)),
    *((2900, 3700), (5000, 6000)),
)


@family("filter-1d", "n taps",
        [(2000, 5), (10_000, 250), (100_000, 31), (M, 3), (700_001, 64), (2 * M, 17), (M, 255),
         (9_000_000, 9), (20 * M, 33)],
        small=(150, 5), variants=24,
        block=BLOCKS, items=(1, 2, 4, 8), source=("striped", "blocked", "shared"))  # fmt: skip
def fir_filter(k: Kernel, block: int, items: int, source: str) -> None:
    n, taps = k.sizes("n taps")
    x, weights, out = k.buffer(n + taps), k.buffer(taps), k.buffer(n)
    k.launch([n.ceil_div(block * items)], [block])
    thread, size = k.thread_id("x"), k.block_dim("x")
    base = k.block_id("x") * size * items
    own = [thread * items + i if source == "blocked" else thread + size * i for i in range(items)]
    if source == "shared":
        window, starts = k.shared(block * items + 256), own
        for i in k.loop(thread, size * items + taps, size):
            window[i] = x.load(base + i, where=base + i < n + taps)
        k.barrier()
    else:
        window, starts = x, [(base + i).min(n) for i in own]
    sums = [k.variable(0) for _ in own]
    for tap in k.loop(0, taps):
        weight = weights[tap]
        for start, partial in zip(starts, sums, strict=True):
            partial.add(window[start + tap] * weight)
    for i, partial in zip(own, sums, strict=True):
        with k.when(base + i < n):
            out[base + i] = partial


@family("filter-2d", "rows columns size",
        [(*image, size) for image, size in zip(IMAGES, (5, 11, 3, 7, 9, 3, 13, 5, 3), strict=True)],
        small=(11, 21, 3), style=Style(fastmath=""), variants=24,
        block=BLOCKS_2D, items=((1, 1), (2, 1), (1, 2), (1, 4)))  # fmt: skip
def filter_direct(k: Kernel, block: Pair, items: Pair) -> None:
    rows, columns, size = k.sizes("rows columns size")
    image, weights = k.buffer(rows + size, columns + size), k.buffer(size, size)
    out = k.buffer(rows, columns)
    for i, j in each_cell(k, rows, columns, block, items):
        partial = k.variable(0)
        for y in k.loop(0, size):
            for x in k.loop(0, size):
                partial.add(image[i + y, j + x] * weights[y, x])
        out[i, j] = partial


@family("filter-2d", "rows columns", IMAGES, small=(11, 21), style=Style(flat=True), variants=28,
        block=((8, 8), (16, 4), (16, 8), (16, 16), (32, 2), (32, 4), (32, 8), (64, 4), (48, 4),
               (32, 16), (128, 2), (32, 32)),
        tile=((1, 1), (2, 1), (1, 2), (1, 4), (2, 2), (4, 2), (2, 4)),
        staged=(False, True), inner=("loop", "unrolled"))  # fmt: skip
def filter_tiled(k: Kernel, block: Pair, tile: Pair, staged: bool, inner: str) -> None:
    """A 7 x 7 filter with a tile of sums in each thread."""
    rows, columns = k.sizes("rows columns")
    image, weights, out = k.buffer(rows + 6, columns + 6), k.buffer(7, 7), k.buffer(rows, columns)
    across, down = block[0] * tile[0], block[1] * tile[1]
    k.require(across * down <= 2048)
    k.launch([columns.ceil_div(across), rows.ceil_div(down)], block)
    top, left = k.block_id("y") * down, k.block_id("x") * across
    ys = [k.thread_id("y") * tile[1] + i for i in range(tile[1])]
    xs = [k.thread_id("x") + block[0] * j for j in range(tile[0])]
    if staged:
        source, first_rows, first_columns = k.shared(down + 6, across + 6), ys, xs
        for y in k.loop(k.thread_id("y"), down + 6, block[1]):
            for x in k.loop(k.thread_id("x"), across + 6, block[0]):
                source[y, x] = image[(top + y).min(rows + 5), (left + x).min(columns + 5)]
        k.barrier()
    else:
        source = image
        first_rows = [(top + y).min(rows - 1) for y in ys]
        first_columns = [(left + x).min(columns - 1) for x in xs]
    sums = {place: k.variable(0) for place in pairs(tile[1], tile[0])}
    for y in k.loop(0, 7):
        for x in k.loop(0, 7) if inner == "loop" else map(k.index, range(7)):
            weight = weights[y, x]
            for (i, j), partial in sums.items():
                partial.add(source[first_rows[i] + y, first_columns[j] + x] * weight)
    for (i, j), partial in sums.items():
        with k.when((top + ys[i] < rows) & (left + xs[j] < columns)):
            out[top + ys[i], left + xs[j]] = partial


@family("convolution", "images inputs outputs side",
        [(1, 3, 16, 32), (1, 64, 64, 14), (1, 256, 256, 7), (4, 3, 32, 112), (8, 32, 64, 28),
         (2, 64, 64, 56), (32, 16, 16, 30), (16, 128, 128, 14), (4, 32, 48, 150)],
        small=(1, 2, 8, 5), style=Style(flat=True, index_type=I32), variants=24,
        block=[b for b in BLOCKS_2D if b[0] <= 64], filters=(1, 2, 4, 8))  # fmt: skip
def convolution_planar(k: Kernel, block: Pair, filters: int) -> None:
    """3 x 3, channels first. A thread computes one pixel for several filters."""
    images, inputs, outputs, side = k.sizes("images inputs outputs side")
    x, weights = k.buffer(images, inputs, side + 2, side + 2), k.buffer(outputs, inputs, 3, 3)
    out, groups = k.buffer(images, outputs, side, side), outputs // filters
    k.require_multiple(outputs, filters)
    for i, j in each_cell(k, side, side, block, depth=images * groups):
        image, first = k.block_id("z") // groups, k.block_id("z") % groups * filters
        sums = [k.variable(0) for _ in range(filters)]
        for channel in k.loop(0, inputs):
            for r, s in pairs(3, 3):
                pixel = x[image, channel, i + r, j + s]
                for f, partial in enumerate(sums):
                    partial.add(pixel * weights[first + f, channel, r, s])
        for f, partial in enumerate(sums):
            out[image, first + f, i, j] = partial.max(0)


@family("convolution", "images side channels",
        [(1, 7, 96), (1, 56, 32), (4, 14, 576), (2, 112, 24), (16, 28, 192), (64, 7, 960),
         (8, 112, 64), (32, 56, 144), (3, 300, 128)],
        small=(1, 4, 12), style=Style(aligned=False),
        block=ANY_BLOCKS, width=(1, 2, 4), items=(1, 2))  # fmt: skip
def depthwise(k: Kernel, block: int, width: int, items: int) -> None:
    """3 x 3, channels last, with a guard for the border."""
    images, side, channels = k.sizes("images side channels")
    x, out = (k.buffer(images, side, side, channels) for _ in range(2))
    weights, groups = k.buffer(3, 3, channels), channels // width
    count = images * side * side * groups
    for e in each_element(k, count, block, items, "loop" if items > 1 else "striped"):
        channel, pixel = e % groups * width, e // groups
        j, i, image = pixel % side, pixel // side % side, pixel // side // side
        partial = k.variable(0, vector(width, F32))
        for r, s in pairs(3, 3):
            row, column = i + (r - 1), j + (s - 1)
            with k.when((row >= 0) & (row < side) & (column >= 0) & (column < side)):
                weight = weights.load((r, s, channel), width)
                partial.add(x.load((image, row, column, channel), width) * weight)
        out[image, i, j, channel] = partial


@family("resample", "planes side window stride",
        [(6, 14, 2, 2), (64, 56, 3, 2), (2048, 7, 2, 2), (3, 500, 4, 4), (512, 27, 3, 2),
         (96, 110, 3, 1), (1024, 56, 2, 2), (16, 700, 5, 2), (4096, 55, 3, 2)],
        small=(2, 9, 3, 2), block=BLOCKS_2D[:22], items=((1, 1), (1, 2), (1, 4)))  # fmt: skip
def max_pool(k: Kernel, block: Pair, items: Pair) -> None:
    planes, side, window, stride = k.sizes("planes side window stride")
    extent = (side - 1) * stride + window
    x, out = k.buffer(planes, extent, extent), k.buffer(planes, side, side)
    for i, j in each_cell(k, side, side, block, items, planes):
        peak = k.variable(LOWEST)
        for r in k.loop(0, window):
            for s in k.loop(0, window):
                peak.set(peak.max(x[k.block_id("z"), i * stride + r, j * stride + s]))
        out[k.block_id("z"), i, j] = peak


@family("resample", "rows columns eighths",
        [(*size, step) for size, step in zip(IMAGES, (12, 4, 8, 20, 24, 5, 16, 2, 6), strict=True)],
        small=(11, 21, 5), style=Style(flat=True),
        block=BLOCKS_2D, items=((1, 1), (2, 1), (1, 4)))  # fmt: skip
def resize(k: Kernel, block: Pair, items: Pair) -> None:
    """Bilinear. Output pixels lie `eighths` / 8 input pixels apart."""
    rows, columns, eighths = k.sizes("rows columns eighths")
    x = k.buffer(rows * eighths // 8 + 2, columns * eighths // 8 + 2)
    out = k.buffer(rows, columns)
    for i, j in each_cell(k, rows, columns, block, items):
        top, left = i * eighths // 8, j * eighths // 8
        down, across = ((v * eighths % 8).to(F32) * 0.125 for v in (i, j))
        upper, lower = (x[r, left] * (1 - across) + x[r, left + 1] * across for r in (top, top + 1))
        out[i, j] = upper * (1 - down) + lower * down


@family("bilateral", "rows columns", IMAGES[:-1], small=(11, 21), style=Style(index_type=I32),
        block=BLOCKS_2D, inner=("loop", "unrolled"))  # fmt: skip
def bilateral(k: Kernel, block: Pair, inner: str) -> None:
    rows, columns = k.sizes("rows columns")
    image, out = k.buffer(rows, columns), k.buffer(rows, columns)
    for i, j in each_cell(k, rows, columns, block):
        centre, values, weights = image[i, j], k.variable(0), k.variable(0)
        for y in k.loop(-2, 3):
            for x in k.loop(-2, 3) if inner == "loop" else map(k.index, range(-2, 3)):
                pixel = image[(i + y).max(0).min(rows - 1), (j + x).max(0).min(columns - 1)]
                contrast = (pixel - centre) * (pixel - centre)
                weight = (-2 * contrast - 0.1 * (y * y + x * x).to(F32)).math("exp")
                values.add(weight * pixel)
                weights.add(weight)
        out[i, j] = values / weights
