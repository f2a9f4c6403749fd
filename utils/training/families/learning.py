"""Further kernels of neural networks: small batches, quantized weights and gradients."""

from ..family import K, family
from ..idioms import (
    BLOCKS,
    BLOCKS_2D,
    LOWEST,
    Combine,
    Pair,
    add,
    cooperate,
    each_cell,
    each_element,
    pairs,
    reduce_lanes,
    reduce_row,
    total,
)
from ..kernel import Kernel, Style
from ..values import F16, F32, I8, I32, Value, vector
from .maps import MATRICES
from .reductions import METHODS, ROWS, TEAMS, launch_teams


@family("reduce-rows", "rows columns",
        [(64, 256), (1000, 1024), (32, 32 * K), (20_000, 128), (4 * K, 4 * K), (11_008, 2560),
         (5120, 13_824), (50_000, 4 * K)],
        small=(5, 96), style=Style(flat=True),
        team=TEAMS[4:], width=(1, 4, 8), outputs=(1, 2, 4))  # fmt: skip
def gemv_quantized(k: Kernel, team: Pair, width: int, outputs: int) -> None:
    """Byte weights with a scale for every 32. A team shares its input among `outputs` rows."""
    rows, columns = k.sizes("rows columns")
    weights, scales = k.buffer(rows, columns, type=I8), k.buffer(rows, columns // 32, type=F16)
    x, out = k.buffer(columns, type=F16), k.buffer(rows)
    band, owned = launch_teams(k, rows.ceil_div(outputs), team)
    own = [(band * outputs + i, k.variable(0)) for i in range(outputs)]
    for j in k.loop(k.thread_id("x") * width, columns, team[0] * width):
        inputs = x.load(j, width).to(F32)
        for row, partial in own:
            i = row.min(rows - 1)
            products = (weights.load((i, j), width).to(F32) - 128) * inputs
            partial.add(total(products.lanes()) * scales[i, j // 32].to(F32))
    for row, partial in own:
        result = reduce_row(k, partial, team, "shuffle")
        with k.when(owned & (row < rows) & k.thread_id("x").equals(0)):
            out[row] = result


@family("normalize", "rows columns", ROWS, small=(5, 72), style=Style(flat=True, fastmath=""),
        block=BLOCKS, unroll=(1, 2, 4), stages=("loop", "shuffle"))  # fmt: skip
def log_sum_exp(k: Kernel, block: int, unroll: int, stages: str) -> None:
    """A block for each row. Its tree in shared memory is a loop."""
    rows, columns = k.sizes("rows columns")
    x, out, row, thread = k.buffer(rows, columns), k.buffer(rows), k.block_id("x"), k.thread_id("x")
    k.launch([rows], [block])

    def reduce(partial: Value, combine: Combine) -> Value:
        if stages == "shuffle":
            return reduce_row(k, partial, (block, 1), "shuffle", combine)
        tree = k.shared(block)
        tree[thread] = partial
        k.barrier()
        for level in k.loop(1, block.bit_length()):
            offset = k.index(block) >> level
            with k.when(thread < offset):
                tree[thread] = combine(tree[thread], tree[thread + offset])
            k.barrier()
        return tree[0]

    highest, partial = k.variable(LOWEST), k.variable(0)
    for j in k.loop(thread, columns, block, unroll):
        highest.set(highest.max(x[row, j]))
    peak = reduce(highest, Value.max)
    for j in k.loop(thread, columns, block, unroll):
        partial.add((x[row, j] - peak).math("exp"))
    result = reduce(partial, add)
    with k.when(thread.equals(0)):
        out[row] = peak + result.math("log")


@family("reduce-middle", "images channels pixels",
        [(2, 16, 64), (8, 64, 196), (128, 32, 49), (4, 3, 50_176), (32, 256, 196), (16, 64, 3136),
         (256, 1024, 49), (64, 128, 3136), (8, 32, 200_000)],
        small=(3, 2, 45), style=Style(flat=True),
        block=BLOCKS, splits=(1, 2, 8), method=METHODS)  # fmt: skip
def channel_moments(k: Kernel, block: int, splits: int, method: str) -> None:
    images, channels, pixels = k.sizes("images channels pixels")
    x, out = k.buffer(images, channels, pixels), k.buffer(channels, 2)
    k.launch([channels, splits], [block])
    channel, sums, squares = k.block_id("x"), k.variable(0), k.variable(0)
    for image in k.loop(k.block_id("y"), images, splits):
        for pixel in k.loop(k.thread_id("x"), pixels, block):
            value = x[image, channel, pixel]
            sums.add(value)
            squares.set(value.math("fma", value, squares))
    for moment, partial in enumerate((sums, squares)):
        result = reduce_row(k, partial, (block, 1), method)
        with k.when(k.thread_id("x").equals(0)):
            out.atomic_add((channel, moment), result)


@family("matmul-shared", "m n depth",
        [(16, 16, 500), (64, 48, 4000), (10, 784, 2048), (128, 128, 20_000), (300, 200, 1000),
         (512, 384, 6000), (27, 64, 200_000), (1024, 768, 768), (2000, 1200, 300)],
        small=(19, 21, 40), style=Style(flat=True, fastmath=""), variants=28,
        side=(8, 16), items=(1, 2, 4), step=(8, 16, 32), splits=(1, 4, 16, 64))  # fmt: skip
def weight_gradient(k: Kernel, side: int, items: int, step: int, splits: int) -> None:
    """A product with the first operand transposed, whose depth is split among blocks."""
    m, n, depth = k.sizes("m n depth")
    a, b, c, size = k.buffer(depth, m), k.buffer(depth, n), k.buffer(m, n), side * items
    k.launch([n.ceil_div(size), m.ceil_div(size), splits], [side * side])
    a_tile, b_tile, thread = k.shared(step, size), k.shared(step, size), k.thread_id("x")
    top, left, y, x = k.block_id("y") * size, k.block_id("x") * size, thread // side, thread % side
    sums = {place: k.variable(0) for place in pairs(items, items)}
    for first in k.loop(k.block_id("z") * step, depth, splits * step):
        for source, tile, origin in ((a, a_tile, top), (b, b_tile, left)):
            for e in cooperate(k, thread, side * side, step * size):
                p, column = first + e // size, origin + e % size
                inside = (p < depth) & (column < source.shape[1])
                tile[e // size, e % size] = source.load((p, column), where=inside)
        k.barrier()
        for p in k.loop(0, step):
            lefts = [a_tile[p, y * items + i] for i in range(items)]
            rights = [b_tile[p, x + side * j] for j in range(items)]
            for (i, j), partial in sums.items():
                partial.set(lefts[i].math("fma", rights[j], partial))
        k.barrier()
    for (i, j), partial in sums.items():
        row, column = top + y * items + i, left + x + side * j
        with k.when((row < m) & (column < n)):
            c.atomic_add((row, column), partial)


@family("convolution", "images side inputs outputs",
        [(1, 8, 16, 32), (1, 56, 3, 64), (1, 14, 128, 128), (8, 28, 32, 32), (2, 100, 16, 24),
         (16, 7, 256, 256), (4, 56, 64, 64), (32, 32, 32, 128)],
        small=(1, 3, 2, 12), style=Style(flat=True), variants=24,
        block=BLOCKS_2D[1:21], pixels=(1, 2, 4), width=(1, 4))  # fmt: skip
def convolution_interleaved(k: Kernel, block: Pair, pixels: int, width: int) -> None:
    """3 x 3, channels last. A thread computes `width` filters for `pixels` pixels of a row."""
    images, side, inputs, outputs = k.sizes("images side inputs outputs")
    x, weights = k.buffer(images, side + 2, side + 5, inputs), k.buffer(3, 3, inputs, outputs)
    out, runs = k.buffer(images, side, side, outputs), side.ceil_div(pixels)
    for run, group in each_cell(k, images * side * runs, outputs // width, block):
        image, i, j = run // runs // side, run // runs % side, run % runs * pixels
        sums = [k.variable(0, vector(width, F32)) for _ in range(pixels)]
        for r in k.loop(0, 3):
            for s in k.loop(0, 3):
                for channel in k.loop(0, inputs):
                    weight = weights.load((r, s, channel, group * width), width)
                    for pixel, partial in enumerate(sums):
                        partial.add(weight * x[image, i + r, j + s + pixel, channel])
        for pixel, partial in enumerate(sums):
            with k.when(j + pixel < side):
                out[image, i, j + pixel, group * width] = partial


@family("broadcast", "rows columns", MATRICES, small=(19, 44), style=Style(flat=True),
        variants=24, block=BLOCKS_2D[1:], width=(1, 2, 4), height=(1, 4, 16))  # fmt: skip
def outer_product(k: Kernel, block: Pair, width: int, height: int) -> None:
    rows, columns = k.sizes("rows columns")
    x, y, out = k.buffer(rows), k.buffer(columns), k.buffer(rows, columns)
    for band, group in each_cell(k, rows.ceil_div(height), columns // width, block):
        right = y.load(group * width, width)
        for i in k.loop(band * height, (band * height + height).min(rows)):
            out[i, group * width] = right * x[i]


@family("broadcast", "rows columns", MATRICES[:-1], small=(19, 44),
        style=Style(flat=True, known_block_size=True),
        block=BLOCKS, width=(1, 2, 4), mapping=("flat", "row"))  # fmt: skip
def gated_activation(k: Kernel, block: int, width: int, mapping: str) -> None:
    rows, columns = k.sizes("rows columns")
    x, out, groups = k.buffer(rows, 2, columns), k.buffer(rows, columns), columns // width

    def apply(i: Value, j: Value) -> None:
        gates, values = (x.load((i, half, j * width), width).lanes() for half in (0, 1))
        lanes = zip(gates, values, strict=True)
        out[i, j * width] = k.pack([g / (1 + (-g).math("exp")) * v for g, v in lanes])

    if mapping == "flat":
        for e in each_element(k, rows * groups, block):
            apply(e // groups, e % groups)
    else:
        k.launch([rows], [block])
        for j in k.loop(k.thread_id("x"), groups, block):
            apply(k.block_id("x"), j)


@family("attention", "heads keys features",
        [(4, 100, 64), (32, 512, 128), (512, 64, 32), (8, 20_000, 64), (96, 2048, 64),
         (40, 3000, 128), (2048, 300, 80), (256, 4096, 128)],
        small=(2, 11, 24), style=Style(index_type=I32),
        lanes=(1, 2, 4, 8, 16, 32), block=BLOCKS[1:], width=(1, 8))  # fmt: skip
def decode_scores(k: Kernel, lanes: int, block: int, width: int) -> None:
    """One query for each head, staged in shared memory, against its cached keys."""
    heads, keys, features = k.sizes("heads keys features")
    q, cache = k.buffer(heads, features), k.buffer(heads, keys, features, type=F16)
    out, query, head = k.buffer(heads, keys), k.shared(128), k.block_id("y")
    k.launch([(keys * lanes).ceil_div(block), heads], [block])
    for p in k.loop(k.thread_id("x"), features, k.block_dim("x")):
        query[p] = q[head, p]
    k.barrier()
    key, lane, partial = k.global_id("x") // lanes, k.thread_id("x") % lanes, k.variable(0)
    with k.when(key < keys):
        for p in k.loop(lane * width, features, lanes * width):
            products = cache.load((head, key, p), width).to(F32) * query.load(p, width)
            partial.add(total(products.lanes()))
    result = reduce_lanes(k, partial, lanes)
    with k.when((key < keys) & lane.equals(0)):
        out[head, key] = result
