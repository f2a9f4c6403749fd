"""Kernels whose addresses are loaded from memory. Their indices are uniformly random."""

from ..family import K, M, family
from ..idioms import ANY_BLOCKS, BLOCKS, GRIDS, Pair, each_element, grid_stride, reduce_lanes
from ..kernel import Kernel, Style
from ..values import F32, I32, vector
from .maps import LAYOUTS
from .reductions import TEAMS

LOOKUPS = (
    *((3000, 1000), (100_000, 256), (50_000, 8 * M), (M, 20_000), (M, M), (700_000, 40 * M)),
    *((5_000_000, 3 * M), (16 * M, 4 * K), (8 * M, 30_000_000)),
)


@family("gather", "n entries", LOOKUPS, small=(333, 50),
        block=ANY_BLOCKS, items=(1, 2, 4, 8), layout=LAYOUTS)  # fmt: skip
def gather(k: Kernel, block: int, items: int, layout: str) -> None:
    n, entries = k.sizes("n entries")
    indices = k.buffer(n, type=I32, min=0, max=entries - 1)
    table, out = k.buffer(entries), k.buffer(n)
    for i in each_element(k, n, block, items, layout):
        out[i] = table[indices[i]]


@family("gather", "bags size entries features",
        [(32, 1, 1000, 64), (512, 1, 30_000, 768), (2000, 20, 5000, 16), (256, 80, 500_000, 64),
         (16 * K, 1, 50_000, 1024), (8 * K, 10, 20_000, 128), (100_000, 4, 2_000_000, 32),
         (4 * K, 32, 200_000, 256)],
        small=(5, 3, 20, 12), style=Style(flat=True), team=TEAMS[2:], width=(1, 4))  # fmt: skip
def embedding_bag(k: Kernel, team: Pair, width: int) -> None:
    bags, size, entries, features = k.sizes("bags size entries features")
    indices = k.buffer(bags, size, type=I32, min=0, max=entries - 1)
    table, out = k.buffer(entries, features), k.buffer(bags, features)
    k.launch([bags.ceil_div(team[1])], team)
    bag = k.block_id("x") * k.block_dim("y") + k.thread_id("y")
    with k.when(bag < bags):
        for j in k.loop(k.thread_id("x") * width, features, k.block_dim("x") * width):
            partial = k.variable(0, vector(width, F32))
            for member in k.loop(0, size):
                partial.add(table.load((indices[bag, member], j), width))
            out[bag, j] = partial


@family("scatter", "n entries", LOOKUPS[1:], small=(333, 50), style=Style(index_type=I32),
        variants=26, block=ANY_BLOCKS, grid=GRIDS)  # fmt: skip
def scatter_add(k: Kernel, block: int, grid: int) -> None:
    n, entries = k.sizes("n entries")
    indices = k.buffer(n, type=I32, min=0, max=entries - 1)
    values, out = k.buffer(n), k.buffer(entries)
    for i in grid_stride(k, n, block, grid):
        out.atomic_add(indices[i], values[i])


@family("scatter", "n bins",
        [(60_000, 64), (200_000, 16), (300_000, 2048), (M, 256), (2_000_000, 10), (4 * M, 1000),
         (12_000_000, 256), (24 * M, 2048)],
        small=(333, 10), variants=26,
        block=BLOCKS, grid=GRIDS[:-1], copies=(0, 1, 4))  # fmt: skip
def histogram(k: Kernel, block: int, grid: int, copies: int) -> None:
    """Counts in `copies` shared histograms, or with none in the global one."""
    n, bins = k.sizes("n bins")
    x, out = k.buffer(n, type=I32, min=0, max=bins - 1), k.buffer(bins, type=I32)
    if not copies:
        for i in grid_stride(k, n, block, grid):
            out.atomic_add(x[i], 1)
        return
    counts, thread = k.shared(copies, 2048, type=I32), k.thread_id("x")
    for i in k.loop(thread, bins, k.block_dim("x")):
        for copy in range(copies):
            counts[copy, i] = 0
    k.barrier()
    for i in grid_stride(k, n, block, grid):
        counts.atomic_add((thread // 32 % copies, x[i]), 1)
    k.barrier()
    for i in k.loop(thread, bins, k.block_dim("x")):
        count = counts[0, i]
        for copy in range(1, copies):
            count += counts[copy, i]
        out.atomic_add(i, count)


@family("sparse", "rows entries",
        [(1000, 5), (500, 200), (20_000, 27), (200_000, 7), (8000, 300), (100_000, 50),
         (2_000_000, 5), (60_000, 256), (1_000_000, 32)],
        small=(45, 5), variants=24,
        block=BLOCKS, lanes=(1, 2, 4, 8, 32), order=("rows", "entries"))  # fmt: skip
def sparse_ell(k: Kernel, block: int, lanes: int, order: str) -> None:
    """Multiplies by a matrix that has the same number of entries in each row."""
    rows, entries = k.sizes("rows entries")
    shape = (rows, entries) if order == "rows" else (entries, rows)
    columns, values = k.buffer(*shape, type=I32, min=0, max=rows - 1), k.buffer(*shape)
    x, out = k.buffer(rows), k.buffer(rows)
    k.launch([(rows * lanes).ceil_div(block)], [block])
    row, lane, partial = k.global_id("x") // lanes, k.thread_id("x") % lanes, k.variable(0)
    with k.when(row < rows):
        for j in k.loop(lane, entries, lanes):
            place = (row, j) if order == "rows" else (j, row)
            partial.add(values[place] * x[columns[place]])
    result = reduce_lanes(k, partial, lanes)
    with k.when((row < rows) & lane.equals(0)):
        out[row] = result


@family("walk", "walkers steps nodes",
        [(500, 10, 1000), (200, 500, M), (20_000, 20, 5000), (10_000, 100, 16 * M),
         (300_000, 8, 200_000), (100_000, 64, 2 * M), (2 * M, 16, 10_000), (M, 12, 30_000_000)],
        small=(45, 3, 20), block=ANY_BLOCKS, items=(1, 2, 4))  # fmt: skip
def random_walk(k: Kernel, block: int, items: int) -> None:
    """Follows one of four edges out of each node, for `items` walkers in lockstep."""
    walkers, steps, nodes = k.sizes("walkers steps nodes")
    edges = k.buffer(nodes, 4, type=I32, min=0, max=nodes - 1)
    starts, out = k.buffer(walkers, type=I32, min=0, max=nodes - 1), k.buffer(walkers, type=I32)
    k.launch([walkers.ceil_div(block * items)], [block])
    own = [k.global_id("x") * items + item for item in range(items)]
    places = [k.variable(starts[i.min(walkers - 1)]) for i in own]
    for step in k.loop(0, steps):
        for i, place in zip(own, places, strict=True):
            place.set(edges[place, (i + step + (i >> (step % 16))) % 4])
    for i, place in zip(own, places, strict=True):
        with k.when(i < walkers):
            out[i] = place
