"""Matrix products, from a thread for each element to the matrix unit."""

from ..family import family
from ..idioms import (
    BLOCKS_2D,
    MMA_A,
    MMA_B,
    MMA_C,
    Pair,
    cooperate,
    each_cell,
    load_matrices,
    mma,
    pairs,
    stack,
    unstack,
)
from ..kernel import WARP, Buffer, Kernel, Style
from ..values import F16, F64, I32, Value, Variable

MODEST = (
    *((40, 56, 32), (96, 200, 160), (24, 1500, 600), (3000, 20, 300), (384, 384, 384)),
    *((100, 92, 3000), (1800, 1400, 24), (700, 900, 500), (1280, 768, 640), (8, 6000, 2500)),
)
LARGE = (
    *((72, 104, 64), (200, 328, 256), (32, 2560, 1280), (6000, 48, 704), (640, 640, 640)),
    *((160, 192, 5120), (2600, 2200, 96), (1100, 1304, 896), (1792, 1792, 1536)),
    *((48, 9000, 2048), (3584, 2816, 1280)),
)


@family("matmul-direct", "m n depth", MODEST, small=(13, 21, 9), style=Style(fastmath=""),
        variants=24, block=BLOCKS_2D, across=("columns", "rows"), unroll=(1, 4))  # fmt: skip
def matmul_naive(k: Kernel, block: Pair, across: str, unroll: int) -> None:
    m, n, depth = k.sizes("m n depth")
    a, b, c = k.buffer(m, depth), k.buffer(depth, n), k.buffer(m, n)
    for y, x in each_cell(k, m, n, block) if across == "columns" else each_cell(k, n, m, block):
        i, j = (y, x) if across == "columns" else (x, y)
        partial = k.variable(0)
        for p in k.loop(0, depth, unroll=unroll):
            partial.add(a[i, p] * b[p, j])
        c[i, j] = partial


def store_tile(
    k: Kernel, c: Buffer, rows: list[Value], columns: list[Value], sums: dict[Pair, Variable]
) -> None:
    for i, row in enumerate(rows):
        with k.when(row < c.shape[0]):
            for j, column in enumerate(columns):
                with k.when(column < c.shape[1]):
                    c[row, column] = sums[i, j]


@family("matmul-direct", "m n depth", [*MODEST[1:], (2304, 1900, 1000)], small=(13, 21, 5),
        style=Style(flat=True), variants=28, block=BLOCKS_2D[1:19],
        tile=((1, 2), (2, 2), (4, 1), (1, 8), (4, 4), (2, 8), (8, 4), (8, 8)),
        layout=("striped", "blocked"))  # fmt: skip
def matmul_registers(k: Kernel, block: Pair, tile: Pair, layout: str) -> None:
    m, n, depth = k.sizes("m n depth")
    a, b, c = k.buffer(m, depth), k.buffer(depth, n), k.buffer(m, n)
    k.require(tile[0] * tile[1] * block[0] * block[1] <= 16384)
    k.launch([n.ceil_div(block[0] * tile[0]), m.ceil_div(block[1] * tile[1])], block)
    rows = [k.global_id("y") * tile[1] + i for i in range(tile[1])]
    left, x = k.block_id("x") * k.block_dim("x") * tile[0], k.thread_id("x")
    columns = [
        left + (x + k.block_dim("x") * j if layout == "striped" else x * tile[0] + j)
        for j in range(tile[0])
    ]
    sums = {place: k.variable(0) for place in pairs(tile[1], tile[0])}
    for p in k.loop(0, depth):
        lefts = [a[row.min(m - 1), p] for row in rows]
        rights = [b[p, column.min(n - 1)] for column in columns]
        for (i, j), partial in sums.items():
            partial.add(lefts[i] * rights[j])
    store_tile(k, c, rows, columns, sums)


@family("matmul-direct", "batch m n depth",
        [(10, 8, 8, 8), (5000, 4, 4, 4), (300, 16, 16, 16), (12, 197, 197, 64), (2000, 24, 40, 12),
         (96, 128, 64, 128), (20_000, 16, 16, 32), (8, 500, 300, 200), (512, 49, 49, 32)],
        small=(2, 7, 11, 5), style=Style(index_type=I32),
        block=BLOCKS_2D[:19], items=((1, 1), (1, 2), (2, 2)))  # fmt: skip
def matmul_batched(k: Kernel, block: Pair, items: Pair) -> None:
    batch, m, n, depth = k.sizes("batch m n depth")
    a, b, c = k.buffer(batch, m, depth), k.buffer(batch, depth, n), k.buffer(batch, m, n)
    for i, j in each_cell(k, m, n, block, items, batch):
        z, partial = k.block_id("z"), k.variable(0)
        for p in k.loop(0, depth):
            partial.add(a[z, i, p] * b[z, p, j])
        c[z, i, j] = partial


@family("matmul-shared", "m n depth", MODEST, small=(13, 21, 19),
        size=(4, 8, 16, 32), items=(1, 2, 4, 8), padding=(0, 1))  # fmt: skip
def matmul_double(k: Kernel, size: int, items: int, padding: int) -> None:
    """The textbook's square tiles, with the second operand transposed."""
    m, n, depth = k.sizes("m n depth")
    a, b, c = (k.buffer(*shape, type=F64) for shape in ((m, depth), (n, depth), (m, n)))
    k.require(size >= 2 * items)
    k.launch([n.ceil_div(size), m.ceil_div(size)], [size, size // items])
    a_tile, b_tile = k.shared(size, size, type=F64), k.shared(size, size + padding, type=F64)
    top, left, x = k.block_id("y") * size, k.block_id("x") * size, k.thread_id("x")
    ys = [k.thread_id("y") + item * (size // items) for item in range(items)]
    sums = {(item, 0): k.variable(0, F64) for item in range(items)}
    for first in k.loop(0, depth, size):
        p = first + x
        for y in ys:
            a_tile[y, x] = a.load((top + y, p), where=(top + y < m) & (p < depth))
            b_tile[y, x] = b.load((left + y, p), where=(left + y < n) & (p < depth))
        k.barrier()
        for p in k.loop(0, size):
            right = b_tile[x, p]
            for item, y in enumerate(ys):
                sums[item, 0].add(a_tile[y, p] * right)
        k.barrier()
    store_tile(k, c, [top + y for y in ys], [left + x], sums)


def tiled_product(
    k: Kernel, block: Pair, tile: Pair, step: int, width: int, padding: int, layout: str
) -> None:
    """Stages tiles in shared memory, and keeps a tile of sums in each thread."""
    m, n, depth = k.sizes("m n depth")
    a, b, c = k.buffer(m, depth), k.buffer(depth, n), k.buffer(m, n)
    across, down, threads = block[0] * tile[0], block[1] * tile[1], block[0] * block[1]
    k.require(16 <= min(across, down) <= max(across, down) <= 256 and across * down <= 32768)
    k.require(min(tile) >= width and (across + down) * step <= 32 * threads)
    k.require_multiple(n, width)
    k.require_multiple(depth, width)
    k.launch([n.ceil_div(across), m.ceil_div(down)], block)
    a_tile, b_tile = k.shared(step, down + padding * width), k.shared(step, across)
    x, y = k.thread_id("x"), k.thread_id("y")
    top, left, thread = k.block_id("y") * down, k.block_id("x") * across, y * block[0] + x

    def place(lane: Value, lanes: int, items: int, item: int) -> Value:
        if layout == "blocked":
            return lane * items + item
        return lane * width + (item // width * lanes * width + item % width)

    ys = [place(y, block[1], tile[1], i) for i in range(tile[1])]
    xs = [place(x, block[0], tile[0], j) for j in range(tile[0])]
    sums = {item: k.variable(0) for item in pairs(tile[1], tile[0])}
    for first in k.loop(0, depth, step):
        for e in cooperate(k, thread, threads, down * step // width):
            i, p = e // (step // width), e % (step // width) * width
            loaded = a.load((top + i, first + p), width, (top + i < m) & (first + p < depth))
            for lane, value in enumerate(loaded.lanes()):
                a_tile[p + lane, i] = value
        for e in cooperate(k, thread, threads, across * step // width):
            p, j = e // (across // width), e % (across // width) * width
            inside = (first + p < depth) & (left + j < n)
            b_tile[p, j] = b.load((first + p, left + j), width, inside)
        k.barrier()
        for p in k.loop(0, step):
            lefts = [v for i in ys[::width] for v in a_tile.load((p, i), width).lanes()]
            rights = [v for j in xs[::width] for v in b_tile.load((p, j), width).lanes()]
            for (row, column), partial in sums.items():
                partial.add(lefts[row] * rights[column])
        k.barrier()
    store_tile(k, c, [top + i for i in ys], [left + j for j in xs], sums)


TILED_BLOCKS = ((8, 4), (8, 8), (16, 4), (16, 8), (8, 16), (16, 16), (32, 8), (32, 16), (32, 32))


@family("matmul-shared", "m n depth", LARGE, small=(19, 20, 12), variants=32,
        block=TILED_BLOCKS, tile=((1, 1), (2, 2), (1, 4), (4, 2), (4, 4), (2, 8), (4, 8), (8, 8)),
        step=(4, 8, 16, 32), padding=(0, 1), layout=("striped", "blocked"))  # fmt: skip
def matmul_tiled(k: Kernel, block: Pair, tile: Pair, step: int, padding: int, layout: str) -> None:
    k.require(tile[0] * tile[1] * block[0] * block[1] <= 16384)
    tiled_product(k, block, tile, step, 1, padding, layout)


@family("matmul-shared", "m n depth", LARGE, small=(19, 20, 12),
        style=Style(flat=True, index_type=I32, known_block_size=True), variants=28,
        block=TILED_BLOCKS, tile=((2, 2), (2, 4), (4, 4), (8, 4), (4, 8), (8, 8)),
        step=(8, 16, 32), width=(2, 4), layout=("striped", "blocked"))  # fmt: skip
def matmul_vectors(k: Kernel, block: Pair, tile: Pair, step: int, width: int, layout: str) -> None:
    tiled_product(k, block, tile, step, width, 1, layout)


def store_products(
    k: Kernel, c: Buffer, top: Value, left: Value, sums: dict[Pair, Variable]
) -> None:
    lane = k.thread_id("x") % WARP
    for (i, j), product in sums.items():
        for half, pair in enumerate(unstack(k, product)):
            row, column = top + lane // 4 + (16 * i + 8 * half), left + lane % 4 * 2 + 8 * j
            with k.when((row < c.shape[0]) & (column < c.shape[1])):
                c[row, column] = pair


WARPS = ((1, 1), (2, 1), (1, 4), (2, 2), (4, 2), (2, 4), (4, 4))


@family("matmul-unit", "m n depth", LARGE, small=(19, 24, 32), style=Style(flat=True),
        warps=WARPS, tile=((1, 1), (2, 1), (2, 2), (4, 1), (4, 2), (4, 4), (8, 2)))  # fmt: skip
def matmul_mma_direct(k: Kernel, warps: Pair, tile: Pair) -> None:
    """Each warp loads its operands from global memory. The second is transposed."""
    m, n, depth = k.sizes("m n depth")
    a, b, c = k.buffer(m, depth, type=F16), k.buffer(n, depth, type=F16), k.buffer(m, n)
    k.require(tile[0] * tile[1] * warps[0] * warps[1] <= 128)
    k.require_multiple(depth, 16)
    grid = [n.ceil_div(8 * tile[0] * warps[0]), m.ceil_div(16 * tile[1] * warps[1])]
    k.launch(grid, [WARP * warps[0], warps[1]])
    lane = k.thread_id("x") % WARP
    top, left = k.global_id("y") * (16 * tile[1]), k.global_id("x") // WARP * (8 * tile[0])
    sums = {item: k.variable(0, MMA_C) for item in pairs(tile[1], tile[0])}
    for first in k.loop(0, depth, 16):
        p, lefts, rights = first + lane % 4 * 2, [], []
        for i in range(tile[1]):
            rows = [(top + lane // 4 + (16 * i + half)).min(m - 1) for half in (0, 8)]
            lefts.append(stack(k, [a.load((r, p + q), 2) for q in (0, 8) for r in rows], MMA_A))
        for j in range(tile[0]):
            row = (left + lane // 4 + 8 * j).min(n - 1)
            rights.append(stack(k, [b.load((row, p + q), 2) for q in (0, 8)], MMA_B))
        for (i, j), product in sums.items():
            product.set(mma(k, lefts[i], rights[j], product))
    store_products(k, c, top, left, sums)


@family("matmul-unit", "m n depth", [*LARGE[1:], (5120, 4608, 2560)], small=(19, 24, 40),
        style=Style(known_block_size=True), variants=28,
        warps=WARPS, tile=((2, 1), (2, 2), (4, 2), (4, 4), (8, 2), (8, 4)),
        step=(16, 32, 64), padding=(0, 8))  # fmt: skip
def matmul_mma_shared(k: Kernel, warps: Pair, tile: Pair, step: int, padding: int) -> None:
    m, n, depth = k.sizes("m n depth")
    a, b, c = k.buffer(m, depth, type=F16), k.buffer(n, depth, type=F16), k.buffer(m, n)
    across, down = 8 * tile[0] * warps[0], 16 * tile[1] * warps[1]
    threads = WARP * warps[0] * warps[1]
    k.require(across * down <= 32768)
    k.require_multiple(depth, 8)
    k.launch([n.ceil_div(across), m.ceil_div(down)], [threads])
    a_tile, b_tile = (k.shared(rows, step + padding, type=F16) for rows in (down, across))
    thread, top, left = k.thread_id("x"), k.block_id("y") * down, k.block_id("x") * across
    lane, warp = thread % WARP, thread // WARP
    y, x = warp // warps[0] * (16 * tile[1]), warp % warps[0] * (8 * tile[0])
    sums = {item: k.variable(0, MMA_C) for item in pairs(tile[1], tile[0])}
    for first in k.loop(0, depth, step):
        for source, staged, origin, rows in ((a, a_tile, top, down), (b, b_tile, left, across)):
            for e in cooperate(k, thread, threads, rows * step // 8):
                row, p = e // (step // 8), e % (step // 8) * 8
                inside = (origin + row < source.shape[0]) & (first + p < depth)
                staged[row, p] = source.load((origin + row, first + p), 8, inside)
        k.barrier()
        for p in k.loop(0, step, 16):
            lefts = [
                load_matrices(k, a_tile, y + lane % 16 + 16 * i, p + lane // 16 * 8, MMA_A)
                for i in range(tile[1])
            ]
            rights = [
                load_matrices(k, b_tile, x + lane % 8 + 8 * j, p + lane // 8 % 2 * 8, MMA_B)
                for j in range(tile[0])
            ]
            for (i, j), product in sums.items():
                product.set(mma(k, lefts[i], rights[j], product))
        k.barrier()
    store_products(k, c, top + y, left + x, sums)
