"""Kernels that rearrange data."""

from ..family import K, family
from ..idioms import (
    ANY_BLOCKS,
    BLOCKS,
    BLOCKS_2D,
    GRIDS,
    Pair,
    cooperate,
    each_cell,
    each_element,
    grid_stride,
    halvings,
)
from ..kernel import Kernel, Style
from ..values import F16, I32

MATRICES = (
    *((70, 90), (400, 600), (16, 50_000), (40_000, 20), (1024, 1024), (1500, 1900)),
    *((600, 8192), (3001, 3003), (4096, 4096), (9000, 5500)),
)


@family("transpose", "rows columns", MATRICES, small=(19, 45), variants=24, block=BLOCKS_2D,
        items=((1, 1), (1, 4), (4, 1), (1, 8)), coalesced=("loads", "stores"))  # fmt: skip
def transpose_direct(k: Kernel, block: Pair, items: Pair, coalesced: str) -> None:
    rows, columns = k.sizes("rows columns")
    x, out = k.buffer(rows, columns), k.buffer(columns, rows)
    if coalesced == "loads":
        for i, j in each_cell(k, rows, columns, block, items):
            out[j, i] = x[i, j]
    else:
        for j, i in each_cell(k, columns, rows, block, items):
            out[j, i] = x[i, j]


@family("transpose", "rows columns", MATRICES, small=(19, 45), style=Style(flat=True), variants=24,
        size=(8, 16, 32, 64), height=(1, 2, 4, 8, 16, 32), padding=(0, 1))  # fmt: skip
def transpose_shared(k: Kernel, size: int, height: int, padding: int) -> None:
    rows, columns = k.sizes("rows columns")
    x, out = k.buffer(rows, columns), k.buffer(columns, rows)
    k.require(height <= size)
    k.launch([columns.ceil_div(size), rows.ceil_div(size)], [size, height])
    tile, tx, ty = k.shared(size, size + padding), k.thread_id("x"), k.thread_id("y")
    top, left = k.block_id("y") * size, k.block_id("x") * size
    for y in cooperate(k, ty, height, size):
        with k.when((top + y < rows) & (left + tx < columns)):
            tile[y, tx] = x[top + y, left + tx]
    k.barrier()
    for y in cooperate(k, ty, height, size):
        with k.when((left + y < columns) & (top + tx < rows)):
            out[left + y, top + tx] = tile[tx, y]


@family("permute", "outer first second inner",
        [(2, 50, 12, 64), (8, 3, 50_176, 1), (4, 197, 12, 64), (32, 64, 784, 1), (2, 900, 700, 2),
         (16, 512, 16, 40), (64, 56, 56, 24), (8, 2048, 32, 64), (100, 300, 200, 4)],
        small=(2, 5, 7, 3), style=Style(index_type=I32), variants=24,
        block=ANY_BLOCKS, grid=GRIDS[2:], coalesced=("loads", "stores"))  # fmt: skip
def swap_axes_half(k: Kernel, block: int, grid: int, coalesced: str) -> None:
    outer, first, second, inner = k.sizes("outer first second inner")
    x = k.buffer(outer, first, second, inner, type=F16)
    out = k.buffer(outer, second, first, inner, type=F16)
    slow, fast = (first, second) if coalesced == "loads" else (second, first)
    for e in grid_stride(k, outer * first * second * inner, block, grid):
        row = e // inner
        n, i, j, c = row // fast // slow, row // fast % slow, row % fast, e % inner
        if coalesced == "loads":
            out[n, j, i, c] = x[n, i, j, c]
        else:
            out[n, i, j, c] = x[n, j, i, c]


@family("permute", "channels side window",
        [(3, 30, 3), (64, 14, 3), (3, 224, 7), (256, 28, 1), (128, 28, 3), (32, 100, 5),
         (64, 112, 3), (512, 56, 3), (48, 300, 3)],
        small=(2, 7, 3), style=Style(flat=True),
        block=ANY_BLOCKS, items=(1, 4), each=("pixel", "element"))  # fmt: skip
def image_to_columns(k: Kernel, block: int, items: int, each: str) -> None:
    channels, side, window = k.sizes("channels side window")
    x = k.buffer(channels, side + window, side + window)
    out = k.buffer(channels, window, window, side, side)
    count = channels * side * side * (1 if each == "pixel" else window * window)
    for e in each_element(k, count, block, items, "loop" if items > 1 else "striped"):
        j, i, plane = e % side, e // side % side, e // side // side
        if each == "pixel":
            for r in k.loop(0, window):
                for s in k.loop(0, window):
                    out[plane, r, s, i, j] = x[plane, i + r, j + s]
        else:
            s, r, channel = plane % window, plane // window % window, plane // window // window
            out[channel, r, s, i, j] = x[channel, i + r, j + s]


@family("concatenate", "rows left right",
        [(30, 100, 28), (20_000, 3, 1), (500, 768, 256), (8, 90_000, 10_001), (50_000, 17, 47),
         (4 * K, 512, 512), (3000, 100, 3000), (60_000, 300, 84), (8 * K, 4096, 1024)],
        small=(7, 13, 9), block=BLOCKS_2D, items=((1, 1), (4, 1), (1, 4)))  # fmt: skip
def concatenate(k: Kernel, block: Pair, items: Pair) -> None:
    rows, left, right = k.sizes("rows left right")
    a, b, out = k.buffer(rows, left), k.buffer(rows, right), k.buffer(rows, left + right)
    for i, j in each_cell(k, rows, left + right, block, items):
        with k.when(j < left):
            out[i, j] = a[i, j]
        with k.when(j >= left):
            out[i, j] = b[i, j - left]


BATCHES = (2, 40, 132, 500, 1500, 4000, 10_000, 30_000)


@family("butterfly", "rows", BATCHES, small=1, style=Style(known_block_size=True),
        block=BLOCKS, padding=(0, 1), stages=("loop", "unrolled"))  # fmt: skip
def hadamard(k: Kernel, block: int, padding: int, stages: str) -> None:
    """Transforms rows of 2048 in shared memory."""
    (rows,) = k.sizes("rows")
    x, out, row = k.buffer(rows, 2048), k.buffer(rows, 2048), k.block_id("x")
    k.launch([rows], [block])
    thread, data = k.thread_id("x"), k.shared(2048 + 64 * padding)
    for i in k.loop(thread, 2048, block):
        data[i + i // 32 * padding] = x[row, i]
    k.barrier()
    for stage in k.loop(0, 11) if stages == "loop" else map(k.index, range(11)):
        reach = k.index(1) << stage
        for pair in k.loop(thread, 1024, block):
            first = pair * 2 - (pair & (reach - 1))
            low, high = (i + i // 32 * padding for i in (first, first + reach))
            a, b = data[low], data[high]
            data[low], data[high] = a + b, a - b
        k.barrier()
    for i in k.loop(thread, 2048, block):
        out[row, i] = data[i + i // 32 * padding]


@family("butterfly", "rows", [8 * rows for rows in BATCHES], small=3,
        style=Style(flat=True, index_type=I32),
        lanes=(8, 16, 32, 64), height=(1, 2, 4, 8, 16))  # fmt: skip
def bitonic_sort(k: Kernel, lanes: int, height: int) -> None:
    """Sorts rows of 128 in shared memory."""
    (rows,) = k.sizes("rows")
    x, out = k.buffer(rows, 128), k.buffer(rows, 128)
    k.launch([rows.ceil_div(height)], [lanes, height])
    lane, y, data = k.thread_id("x"), k.thread_id("y"), k.shared(height, 128)
    row = k.block_id("x") * height + y
    for i in k.loop(lane, 128, lanes):
        data[y, i] = x.load((row, i), where=row < rows)
    k.barrier()
    for run in reversed(halvings(256)[:-1]):
        for reach in halvings(run):
            for pair in k.loop(lane, 64, lanes) if lanes < 64 else [lane]:
                low = pair // reach * (2 * reach) + pair % reach
                a, b, rising = data[y, low], data[y, low + reach], (low & run).equals(0)
                data[y, low] = rising.select(a.min(b), a.max(b))
                data[y, low + reach] = rising.select(a.max(b), a.min(b))
            k.barrier()
    with k.when(row < rows):
        for i in k.loop(lane, 128, lanes):
            out[row, i] = data[y, i]
