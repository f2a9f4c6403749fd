"""Reductions, normalizations and scans."""

from ..family import K, M, family
from ..idioms import (
    ANY_BLOCKS,
    BLOCKS,
    GRIDS,
    LOWEST,
    Pair,
    each_element,
    grid_stride,
    halvings,
    reduce_row,
    total,
)
from ..kernel import WARP, Kernel, Style
from ..values import F16, F32, F64, I32, Value, vector

LENGTHS = (3000, 50_000, 500_000, 2 * M, 5_000_000, 9_000_004, 16 * M, 30_000_000, 80 * M)
ROWS = (
    *((16, 256), (8, 20_000), (200, 1000), (30_000, 24), (1024, 768), (100, 32_000)),
    *((12_000, 392), (2048, 4096), (200_000, 128), (5000, 5000), (16 * K, 3072)),
)
# Threads for each row, and rows for each block.
TEAMS = (
    *((1, 64), (1, 256), (2, 64), (4, 32), (8, 4), (8, 32), (16, 8), (16, 32), (32, 1), (32, 2)),
    *((32, 4), (32, 8), (32, 32), (64, 1), (64, 4), (128, 1), (128, 2), (128, 8), (256, 1)),
    *((256, 4), (512, 1), (1024, 1)),
)
METHODS = ("tree", "shuffle")


def launch_teams(k: Kernel, rows: Value, team: Pair) -> tuple[Value, Value]:
    """Returns a thread's row, which is the last for spare threads, and whether it is its own."""
    k.launch([rows.ceil_div(team[1])], team)
    row = k.block_id("x") * team[1] + k.thread_id("y")
    return row.min(rows - 1), row < rows


@family("reduce-all", "n", LENGTHS, small=1100, variants=32,
        block=BLOCKS, grid=GRIDS, width=(1, 4), method=(*METHODS, "warp"))  # fmt: skip
def sum_all(k: Kernel, block: int, grid: int, width: int, method: str) -> None:
    (n,) = k.sizes("n")
    x, out = k.buffer(n), k.buffer(1)
    partial = k.variable(0)
    for i in grid_stride(k, n // width, block, grid):
        partial.add(total(x.load(i * width, width).lanes()))
    lanes = WARP if method == "warp" else block
    result = reduce_row(k, partial, (lanes, 1), "tree" if method == "tree" else "shuffle")
    with k.when((k.thread_id("x") % lanes).equals(0)):
        out.atomic_add(0, result)


@family("reduce-all", "n", LENGTHS[:-1], small=1100, style=Style(known_block_size=True),
        block=BLOCKS, items=(1, 2, 4, 16, 64), tree=("halving", "interleaved"))  # fmt: skip
def dot_double(k: Kernel, block: int, items: int, tree: str) -> None:
    (n,) = k.sizes("n")
    x, y = k.buffer(n, type=F64), k.buffer(n, type=F64)
    out = k.buffer(n.ceil_div(block * items), type=F64)
    partial, thread = k.variable(0, F64), k.thread_id("x")
    for i in each_element(k, n, block, items, "loop" if items > 4 else "striped"):
        partial.add(x[i] * y[i])
    sums = k.shared(block, type=F64)
    sums[thread] = partial
    k.barrier()
    for offset in halvings(block)[:: 1 if tree == "halving" else -1]:
        with k.when(thread < offset if tree == "halving" else (thread % (2 * offset)).equals(0)):
            sums[thread] = sums[thread] + sums[thread + offset]
        k.barrier()
    with k.when(thread.equals(0)):
        out[k.block_id("x")] = sums[0]


@family("reduce-rows", "rows columns", ROWS, small=(5, 72), style=Style(fastmath=""),
        team=TEAMS, method=METHODS, unroll=(1, 4))  # fmt: skip
def row_norm(k: Kernel, team: Pair, method: str, unroll: int) -> None:
    rows, columns = k.sizes("rows columns")
    x, out = k.buffer(rows, columns), k.buffer(rows)
    row, owned = launch_teams(k, rows, team)
    partial = k.variable(0)
    for j in k.loop(k.thread_id("x"), columns, team[0], unroll):
        value = x[row, j]
        partial.add(value * value)
    result = reduce_row(k, partial, team, method)
    with k.when(owned & k.thread_id("x").equals(0)):
        out[row] = result.math("sqrt")


@family("reduce-rows", "rows columns", ROWS, small=(5, 72), style=Style(flat=True), variants=24,
        team=TEAMS, method=METHODS, width=(1, 2, 4))  # fmt: skip
def gemv_rows(k: Kernel, team: Pair, method: str, width: int) -> None:
    rows, columns = k.sizes("rows columns")
    a, x, out = k.buffer(rows, columns), k.buffer(columns), k.buffer(rows)
    row, owned = launch_teams(k, rows, team)
    partial = k.variable(0, vector(width, F32))
    for j in k.loop(k.thread_id("x") * width, columns, team[0] * width):
        partial.add(a.load((row, j), width) * x.load(j, width))
    result = reduce_row(k, total(partial.lanes()), team, method)
    with k.when(owned & k.thread_id("x").equals(0)):
        out[row] = result


COLUMNS = (
    *((64, 200), (10_000, 32), (20, 40_000), (1000, 1000), (4096, 520), (300, 16_000)),
    *((30_000, 256), (3072, 3072), (6000, 4400), (2048, 28_000)),
)


@family("reduce-columns", "rows columns", COLUMNS, small=(37, 44), variants=24,
        block=((32, 1), (64, 1), (256, 1), (1024, 1), (4, 64), (8, 16), (16, 16), (32, 4), (32, 8),
               (64, 8), (32, 32), (128, 4), (8, 128)),
        splits=(1, 4, 16, 64))  # fmt: skip
def column_sum(k: Kernel, block: Pair, splits: int) -> None:
    rows, columns = k.sizes("rows columns")
    x, out = k.buffer(rows, columns), k.buffer(columns)
    k.launch([columns.ceil_div(block[0]), splits], block)
    column, partial = k.global_id("x"), k.variable(0)
    with k.when(column < columns):
        for i in k.loop(k.global_id("y"), rows, k.grid_dim("y") * block[1]):
            partial.add(x[i, column])
    if block[1] > 1:
        sums, tx, ty = k.shared(block[1], block[0]), k.thread_id("x"), k.thread_id("y")
        sums[ty, tx] = partial
        k.barrier()
        with k.when(ty.equals(0)):
            for i in k.loop(1, block[1]):
                partial.add(sums[i, tx])
    with k.when((column < columns) & k.thread_id("y").equals(0)):
        if splits == 1:
            out[column] = partial
        else:
            out.atomic_add(column, partial)


@family("reduce-columns", "rows columns", COLUMNS, small=(37, 44),
        style=Style(flat=True, index_type=I32),
        block=ANY_BLOCKS, width=(1, 2, 4), unroll=(1, 8), splits=(1, 8, 32))  # fmt: skip
def gemv_columns(k: Kernel, block: int, width: int, unroll: int, splits: int) -> None:
    rows, columns = k.sizes("rows columns")
    a, x, out = k.buffer(rows, columns), k.buffer(rows), k.buffer(splits, columns)
    k.launch([columns.ceil_div(block * width), splits], [block])
    column, share = k.global_id("x") * width, rows.ceil_div(k.grid_dim("y"))
    first = k.block_id("y") * share
    with k.when(column < columns):
        partial = k.variable(0, vector(width, F32))
        for i in k.loop(first, (first + share).min(rows), unroll=unroll):
            partial.add(a.load((i, column), width) * x[i])
        out[k.block_id("y"), column] = partial


@family("normalize", "rows columns", ROWS, small=(5, 72),
        team=TEAMS[3:], method=METHODS, passes=(2, 3))  # fmt: skip
def softmax(k: Kernel, team: Pair, method: str, passes: int) -> None:
    rows, columns = k.sizes("rows columns")
    x, out = k.buffer(rows, columns), k.buffer(rows, columns)
    row, owned = launch_teams(k, rows, team)
    lane, peak, partial = k.thread_id("x"), k.variable(LOWEST), k.variable(0)
    for j in k.loop(lane, columns, team[0]):
        value = x[row, j]
        higher = peak.max(value)
        if passes == 2:
            partial.set(partial * (peak - higher).math("exp") + (value - higher).math("exp"))
        peak.set(higher)
    highest = reduce_row(k, peak, team, method, Value.max)
    if passes == 2:
        partial.set(partial * (peak - highest).math("exp"))
    else:
        for j in k.loop(lane, columns, team[0]):
            partial.add((x[row, j] - highest).math("exp"))
    scale = 1 / reduce_row(k, partial, team, method)
    with k.when(owned):
        for j in k.loop(lane, columns, team[0]):
            out[row, j] = (x[row, j] - highest).math("exp") * scale


@family("normalize", "rows columns", ROWS, small=(5, 72),
        style=Style(flat=True, known_block_size=True),
        team=TEAMS[2:], method=METHODS, width=(1, 4))  # fmt: skip
def layer_norm(k: Kernel, team: Pair, method: str, width: int) -> None:
    rows, columns = k.sizes("rows columns")
    x, out = k.buffer(rows, columns), k.buffer(rows, columns)
    gains, biases = k.buffer(columns), k.buffer(columns)
    row, owned = launch_teams(k, rows, team)
    first, sums, squares = k.thread_id("x") * width, k.variable(0), k.variable(0)
    for j in k.loop(first, columns, team[0] * width):
        for value in x.load((row, j), width).lanes():
            sums.add(value)
            squares.add(value * value)
    mean = reduce_row(k, sums, team, method) / columns.to(F32)
    variance = reduce_row(k, squares, team, method) / columns.to(F32) - mean * mean
    scale = (variance + 1e-5).math("rsqrt")
    with k.when(owned):
        for j in k.loop(first, columns, team[0] * width):
            centred = x.load((row, j), width) - mean
            out[row, j] = centred * scale * gains.load(j, width) + biases.load(j, width)


@family("normalize", "rows columns", [(40, 512), (3000, 1024), (700, 8192), (20_000, 2048)],
        small=(3, 512), style=Style(static=True, known_block_size=True),
        team=TEAMS[8:], width=(2, 8))  # fmt: skip
def rms_norm_half(k: Kernel, team: Pair, width: int) -> None:
    """Keeps its part of the row in registers if that is short."""
    rows, columns = k.sizes("rows columns")
    x, out = k.buffer(rows, columns, type=F16), k.buffer(rows, columns, type=F16)
    row, owned = launch_teams(k, rows, team)
    first, step, squares = k.thread_id("x") * width, team[0] * width, k.variable(0)
    length, kept = columns.constant or 0, []
    if length <= 4 * step:
        places = [first + offset for offset in range(0, length, step)]
        kept = [(j, x.load((row, j), width, j < columns).to(F32)) for j in places]
        squares.set(total(lane * lane for _, value in kept for lane in value.lanes()))
    else:
        for j in k.loop(first, columns, step):
            squares.add(total(lane * lane for lane in x.load((row, j), width).to(F32).lanes()))
    scale = (reduce_row(k, squares, team, "shuffle") * (1 / length) + 1e-6).math("rsqrt")
    for j, value in kept:
        with k.when(owned & (j < columns)):
            out[row, j] = (value * scale).to(F16)
    if not kept:
        with k.when(owned):
            for j in k.loop(first, columns, step):
                out[row, j] = (x.load((row, j), width).to(F32) * scale).to(F16)


@family("scan", "n", LENGTHS[:-1], small=1100, style=Style(index_type=I32),
        block=BLOCKS, items=(1, 2, 4, 8), method=METHODS)  # fmt: skip
def block_scan(k: Kernel, block: int, items: int, method: str) -> None:
    (n,) = k.sizes("n")
    x, out = k.buffer(n), k.buffer(n)
    k.launch([n.ceil_div(block * items)], [block])
    thread, first = k.thread_id("x"), k.global_id("x") * items
    values = [x.load(first + item, where=first + item < n) for item in range(items)]
    own = total(values)
    running = k.variable(own)
    if method == "tree":
        sums = k.shared(2, block)
        for level, offset in enumerate(reversed(halvings(block))):
            sums[level % 2, thread] = running
            k.barrier()
            with k.when(thread >= offset):
                running.add(sums[level % 2, thread - offset])
    else:
        lane, sums = thread % WARP, k.shared(block // WARP)
        for offset in reversed(halvings(WARP)):
            running.add((lane >= offset).select(k.shuffle("up", running, offset), 0))
        with k.when(lane.equals(WARP - 1)):
            sums[thread // WARP] = running
        k.barrier()
        for warp in k.loop(0, thread // WARP):
            running.add(sums[warp])
    running.set(running - own)
    for item, value in enumerate(values):
        running.add(value)
        with k.when(first + item < n):
            out[first + item] = running


@family("recurrence", "series steps",
        [(100, 50), (64, 2000), (2000, 300), (50_000, 16), (10_000, 500), (4096, 2048),
         (300_000, 40), (40_000, 700), (M, 32)],
        small=(45, 11), block=ANY_BLOCKS, order=("series", "steps"), batch=(1, 4, 8))  # fmt: skip
def moving_average(k: Kernel, block: int, order: str, batch: int) -> None:
    """Each thread filters one series, and loads `batch` steps ahead."""
    series, steps = k.sizes("series steps")
    shape = (series, steps) if order == "series" else (steps, series)
    x, out = k.buffer(*shape), k.buffer(*shape)
    for i in each_element(k, series, block):
        state = k.variable(0)
        for first in k.loop(0, steps, batch):
            times = [(first + ahead).min(steps - 1) if ahead else first for ahead in range(batch)]
            places = [(i, time) if order == "series" else (time, i) for time in times]
            for place, value in [(place, x[place]) for place in places]:
                state.set(0.9 * state + 0.1 * value)
                out[place] = state
