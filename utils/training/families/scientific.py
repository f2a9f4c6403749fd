"""Further kernels of numerical and image-processing codes."""

from ..family import K, M, family
from ..idioms import ANY_BLOCKS, BLOCKS, BLOCKS_2D, Pair, each_cell, each_element, pairs, total
from ..kernel import Kernel, Style
from ..values import F32, F64, I32, vector
from .convolutions import IMAGES
from .stencils import VOLUMES

FLAT = Style(flat=True)


@family("butterfly", "n reach",
        [(4 * K, 1), (64 * K, 16), (256 * K, 2), (M, 1), (M, 4 * K), (2 * M, 4), (8 * M, 1),
         (8 * M, 64), (32 * M, M)],
        small=(512, 4), style=FLAT,
        block=BLOCKS, items=(1, 2, 4), layout=("planes", "pairs"))  # fmt: skip
def fourier_pass(k: Kernel, block: int, items: int, layout: str) -> None:
    """One radix-2 pass of Stockham's transform."""
    n, reach = k.sizes("n reach")
    x, out = (k.buffer(2, n) if layout == "planes" else k.buffer(n, 2) for _ in range(2))
    for i in each_element(k, n // 2, block, items):
        (ar, ai), (br, bi) = (
            [x[0, j], x[1, j]] if layout == "planes" else x.load((j, 0), 2).lanes()
            for j in (i, i + n // 2)
        )
        phase = i % reach
        angle = phase.to(F32) * -3.14159265 / reach.to(F32)
        cosine, sine = angle.math("cos"), angle.math("sin")
        real, imaginary, first = br * cosine - bi * sine, br * sine + bi * cosine, i * 2 - phase
        for j, parts in (
            (first, [ar + real, ai + imaginary]),
            (first + reach, [ar - real, ai - imaginary]),
        ):
            if layout == "planes":
                out[0, j], out[1, j] = parts
            else:
                out[j, 0] = k.pack(parts)


@family("filter-2d", "rows columns", IMAGES, small=(11, 21), style=FLAT, variants=24,
        block=BLOCKS_2D[4:], items=(1, 2, 4, 8), staged=(False, True))  # fmt: skip
def column_blur(k: Kernel, block: Pair, items: int, staged: bool) -> None:
    """The vertical half of a separable filter of 11 taps."""
    rows, columns = k.sizes("rows columns")
    image, out = k.buffer(rows, columns), k.buffer(rows, columns)
    down = block[1] * items
    k.launch([columns.ceil_div(block[0]), rows.ceil_div(down)], block)
    x, y, top = k.thread_id("x"), k.thread_id("y") * items, k.block_id("y") * down
    j = k.block_id("x") * block[0] + x
    column = j.min(columns - 1)
    if staged:
        tile = k.shared(down + 10, block[0])
        for i in k.loop(k.thread_id("y"), down + 10, block[1]):
            tile[i, x] = image[(top + i - 5).max(0).min(rows - 1), column]
        k.barrier()
        window = [tile[y + r, x] for r in range(items + 10)]
    else:
        window = [image[(top + y + r).max(0).min(rows - 1), column] for r in range(-5, items + 5)]
    for item in range(items):
        with k.when((top + y + item < rows) & (j < columns)):
            out[top + y + item, j] = total(window[item + r] * (1 / (r + 6)) for r in range(11))


@family("median", "rows columns", IMAGES, small=(11, 21), style=Style(flat=True, index_type=I32),
        block=BLOCKS_2D, items=((1, 1), (2, 1), (1, 2), (1, 4)))  # fmt: skip
def median_filter(k: Kernel, block: Pair, items: Pair) -> None:
    rows, columns = k.sizes("rows columns")
    image, out = k.buffer(rows + 2, columns + 2), k.buffer(rows, columns)
    for i, j in each_cell(k, rows, columns, block, items):
        pixels = [image[i + r, j + s] for r, s in pairs(3, 3)]
        for least in range(5):
            for other in range(least + 1, 9):
                a, b = pixels[least], pixels[other]
                pixels[least], pixels[other] = a.min(b), a.max(b)
        out[i, j] = pixels[4]


@family("stencil-3d", "planes rows columns", VOLUMES, small=(4, 6, 11), style=FLAT, variants=24,
        block=BLOCKS_2D[1:], depth=(1, 2, 8))  # fmt: skip
def curl_update(k: Kernel, block: Pair, depth: int) -> None:
    """Updates the three components of one field of Yee's scheme from the other."""
    planes, rows, columns = k.sizes("planes rows columns")
    electric = [k.buffer(planes + 1, rows + 1, columns + 1) for _ in range(3)]
    magnetic = [k.buffer(planes, rows, columns) for _ in range(3)]
    for i, j in each_cell(k, rows, columns, block, depth=planes.ceil_div(depth)):
        first = k.block_id("z") * depth
        for z in k.loop(first, (first + depth).min(planes)):
            here, ahead = (z, i, j), [(z, i, j + 1), (z, i + 1, j), (z + 1, i, j)]
            for axis, field in enumerate(magnetic):
                u, v = (axis + 1) % 3, (axis + 2) % 3
                rise = electric[v][ahead[u]] - electric[v][here]
                field[here] = field[here] - 0.1 * (rise - electric[u][ahead[v]] + electric[u][here])


@family("elimination", "n pivot",
        [(100, 3), (500, 250), (1000, 10), (1024, 900), (2048, 1024), (2500, 0), (4000, 333),
         (6000, 4500), (8192, 2000)],
        small=(21, 3), style=Style(flat=True, fastmath=""), variants=24,
        block=BLOCKS_2D, items=((1, 1), (1, 4), (2, 2)), covers=("matrix", "rest"))  # fmt: skip
def eliminate_double(k: Kernel, block: Pair, items: Pair, covers: str) -> None:
    """One step of an LU factorization. The grid covers the whole matrix, or what is left."""
    n, pivot = k.sizes("n pivot")
    a = k.buffer(n, n, type=F64, min=-0.1, max=0.1)
    skipped = pivot + 1 if covers == "rest" else k.index(0)
    for y, x in each_cell(k, n - skipped, n - skipped, block, items):
        i, j = y + skipped, x + skipped
        with k.when((i > pivot) & (j > pivot)):
            a[i, j] = a[i, j] - a[i, pivot] * a[pivot, j]


@family("tensor", "slices rows columns rank",
        [(20, 10, 10, 8), (300, 30, 40, 16), (64, 200, 200, 32), (5000, 12, 20, 24),
         (1000, 64, 64, 64), (40_000, 8, 16, 16), (400, 150, 100, 128), (10_000, 40, 50, 32)],
        small=(5, 3, 4, 12), style=FLAT, block=BLOCKS_2D[:21], width=(1, 2, 4))  # fmt: skip
def khatri_rao(k: Kernel, block: Pair, width: int) -> None:
    """Contracts a tensor with two factor matrices, as a step of its decomposition."""
    slices, rows, columns, rank = k.sizes("slices rows columns rank")
    x, out = k.buffer(slices, rows, columns), k.buffer(slices, rank)
    b, c = k.buffer(rows, rank), k.buffer(columns, rank)
    for i, group in each_cell(k, slices, rank // width, block):
        result = k.variable(0, vector(width, F32))
        for j in k.loop(0, rows):
            partial = k.variable(0, vector(width, F32))
            for p in k.loop(0, columns):
                partial.add(c.load((p, group * width), width) * x[i, j, p])
            result.add(partial * b.load((j, group * width), width))
        out[i, group * width] = result


@family("recurrence", "systems size",
        [(64, 32), (1000, 100), (200, 2000), (30_000, 16), (16 * K, 128), (5000, 1000),
         (250_000, 32), (60_000, 256)],
        small=(45, 5), style=FLAT, block=ANY_BLOCKS, order=("systems", "rows"))  # fmt: skip
def tridiagonal(k: Kernel, block: int, order: str) -> None:
    """Each thread solves one system by Thomas's algorithm."""
    systems, size = k.sizes("systems size")
    shape = (systems, size) if order == "systems" else (size, systems)
    diagonal, side, right = k.buffer(*shape, min=3, max=4), k.buffer(*shape), k.buffer(*shape)
    ratios, out = k.buffer(*shape), k.buffer(*shape)
    for system in each_element(k, systems, block):
        ratio, value = k.variable(0), k.variable(0)
        for row in k.loop(0, size):
            at = (system, row) if order == "systems" else (row, system)
            coupling = side[at]
            scale = 1 / (diagonal[at] - coupling * ratio)
            ratio.set(coupling * scale)
            value.set((right[at] - coupling * value) * scale)
            ratios[at], out[at] = ratio, value
        for back in k.loop(2, size + 1):
            at = (system, size - back) if order == "systems" else (size - back, system)
            value.set(out[at] - ratios[at] * value)
            out[at] = value


@family("fractal", "rows columns steps",
        [(64, 64, 20), (100, 150, 1000), (600, 800, 16), (30, 5000, 200), (1080, 1920, 8),
         (1024, 1024, 256), (4000, 3000, 32), (2160, 3840, 200)],
        small=(11, 21, 3), style=Style(flat=True, fastmath=""),
        block=BLOCKS_2D, items=(1, 2, 4))  # fmt: skip
def escape_time(k: Kernel, block: Pair, items: int) -> None:
    """Iterates `items` points in lockstep, for a fixed number of steps."""
    rows, columns, steps = k.sizes("rows columns steps")
    out = k.buffer(rows, columns, type=I32)
    for band, j in each_cell(k, rows.ceil_div(items), columns, block):
        x = j.to(F32) * 1e-3 - 2
        ys = [(band * items + item).to(F32) * 1e-3 - 1 for item in range(items)]
        points = [(y, k.variable(0), k.variable(0), k.variable(0, I32)) for y in ys]
        for _ in k.loop(0, steps):
            for y, real, imaginary, count in points:
                count.set((real * real + imaginary * imaginary < 4).select(count + 1, count))
                square = real * real - imaginary * imaginary
                imaginary.set(2 * real * imaginary + y)
                real.set(square + x)
        for item, (*_point, count) in enumerate(points):
            with k.when(band * items + item < rows):
                out[band * items + item, j] = count


@family("transpose", "batch rows columns",
        [(4, 16, 20), (1000, 8, 8), (3, 500, 300), (200, 64, 48), (8, 4, 100_000), (64, 196, 384),
         (10_000, 32, 32), (12, 1024, 1024), (32, 3136, 256)],
        small=(2, 12, 20), style=FLAT, block=BLOCKS_2D[:21], size=(1, 2, 4))  # fmt: skip
def transpose_registers(k: Kernel, block: Pair, size: int) -> None:
    """Each thread transposes a square between vector loads and vector stores."""
    batch, rows, columns = k.sizes("batch rows columns")
    x, out = k.buffer(batch, rows, columns), k.buffer(batch, columns, rows)
    for i, j in each_cell(k, rows // size, columns // size, block, depth=batch):
        z = k.block_id("z")
        square = [x.load((z, i * size + r, j * size), size).lanes() for r in range(size)]
        for s in range(size):
            out[z, j * size + s, i * size] = k.pack([row[s] for row in square])
