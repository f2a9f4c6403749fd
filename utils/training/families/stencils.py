"""Stencils on two- and three-dimensional grids."""

from ..family import family
from ..idioms import BLOCKS_2D, Pair, cooperate, each_cell, pairs, total
from ..kernel import Kernel, Style
from ..values import F64, I32
from .convolutions import IMAGES

CROSS = ((-1, 0), (1, 0), (0, -1), (0, 1))
VOLUMES = (
    *((16, 16, 16), (40, 50, 60), (500, 20, 24), (6, 400, 500), (100, 100, 100), (128, 128, 160)),
    *((64, 300, 333), (256, 256, 256), (300, 380, 420)),
)


@family("stencil-2d", "rows columns", [*IMAGES, (8192, 8192)], small=(11, 21),
        style=Style(fastmath=""), variants=24,
        block=BLOCKS_2D, items=((1, 1), (2, 1), (4, 1), (1, 2), (1, 8), (2, 2)))  # fmt: skip
def jacobi(k: Kernel, block: Pair, items: Pair) -> None:
    rows, columns = k.sizes("rows columns")
    x, out = k.buffer(rows + 2, columns + 2), k.buffer(rows + 2, columns + 2)
    for i, j in each_cell(k, rows, columns, block, items):
        out[i + 1, j + 1] = 0.25 * total(x[i + (1 + r), j + (1 + s)] for r, s in CROSS)


@family("stencil-2d", "rows columns", IMAGES, small=(11, 21),
        style=Style(flat=True, known_block_size=True),
        block=[b for b in BLOCKS_2D if b[0] >= 8], items=(1, 2, 4, 8))  # fmt: skip
def wave_shared(k: Kernel, block: Pair, items: int) -> None:
    """A star of radius 2 from a shared tile with a halo."""
    rows, columns = k.sizes("rows columns")
    now, before, out = (k.buffer(rows, columns) for _ in range(3))
    across, down = block[0], block[1] * items
    k.launch([columns.ceil_div(across), rows.ceil_div(down)], block)
    tile, x = k.shared(down + 4, across + 4), k.thread_id("x")
    top, left = k.block_id("y") * down, k.block_id("x") * across
    thread = k.thread_id("y") * across + x
    for e in cooperate(k, thread, block[0] * block[1], (down + 4) * (across + 4)):
        i, j = top + e // (across + 4) - 2, left + e % (across + 4) - 2
        inside = (i >= 0) & (i < rows) & (j >= 0) & (j < columns)
        tile[e // (across + 4), e % (across + 4)] = now.load((i, j), where=inside)
    k.barrier()
    for item in range(items):
        y = k.thread_id("y") + item * block[1]
        with k.when((top + y < rows) & (left + x < columns)):
            near, far = (
                total(tile[y + (2 + r * reach), x + (2 + s * reach)] for r, s in CROSS)
                for reach in (1, 2)
            )
            change = 0.13 * near - 0.008 * far - before[top + y, left + x]
            out[top + y, left + x] = 1.5 * tile[y + 2, x + 2] + change


@family("stencil-2d", "rows columns", [(200, 300), (1024, 1024), (1999, 2001), (4096, 5120)],
        small=(11, 21), style=Style(static=True),
        block=BLOCKS_2D, strip=(1, 4, 16, 64))  # fmt: skip
def sobel_strips(k: Kernel, block: Pair, strip: int) -> None:
    """A thread walks down a strip, and keeps the two rows above in registers."""
    rows, columns = k.sizes("rows columns")
    image, out = k.buffer(rows + 2, columns + 2), k.buffer(rows, columns)
    for band, j in each_cell(k, rows.ceil_div(strip), columns, block):
        top = band * strip
        upper, middle = ([k.variable(image[top + r, j + s]) for s in range(3)] for r in (0, 1))
        for i in k.loop(top, (top + strip).min(rows)):
            lower = [image[i + 2, j + s] for s in range(3)]
            down = lower[0] - upper[0] + 2 * (lower[1] - upper[1]) + lower[2] - upper[2]
            across = upper[2] - upper[0] + 2 * (middle[2] - middle[0]) + lower[2] - lower[0]
            out[i, j] = (down * down + across * across).math("sqrt")
            for s in range(3):
                upper[s].set(middle[s])
                middle[s].set(lower[s])


@family("stencil-3d", "planes rows columns", VOLUMES, small=(4, 6, 11), variants=24,
        block=((4, 4, 4), (8, 8, 8), (8, 4, 2), (16, 4, 4), (16, 16, 1), (32, 1, 1), (32, 4, 1),
               (32, 4, 2), (32, 8, 4), (64, 2, 2), (64, 4, 1), (128, 1, 1), (128, 2, 4),
               (2, 8, 16), (256, 1, 1), (16, 8, 8)),
        items=(1, 4))  # fmt: skip
def box_3d(k: Kernel, block: tuple[int, int, int], items: int) -> None:
    """27 points."""
    planes, rows, columns = k.sizes("planes rows columns")
    x, out = k.buffer(planes + 2, rows + 2, columns + 2), k.buffer(planes, rows, columns)
    grid = [columns.ceil_div(block[0]), rows.ceil_div(block[1]), planes.ceil_div(block[2] * items)]
    k.launch(grid, block)
    first, i, j = k.global_id("z") * items, k.global_id("y"), k.global_id("x")
    with k.when((i < rows) & (j < columns)):
        for z in k.loop(first, (first + items).min(planes)):
            points = (x[z + q, i + r, j + s] for q in range(3) for r, s in pairs(3, 3))
            out[z, i, j] = total(points) * (1 / 27)


@family("stencil-3d", "planes rows columns", VOLUMES, small=(4, 6, 11),
        style=Style(flat=True, index_type=I32), variants=24,
        block=[b for b in BLOCKS_2D if 8 <= b[0] <= 128], march=(2, 8, 32, 1024),
        staged=(False, True))  # fmt: skip
def heat_3d_double(k: Kernel, block: Pair, march: int, staged: bool) -> None:
    """7 points. A thread marches through planes, and may share each with its block."""
    planes, rows, columns = k.sizes("planes rows columns")
    x, out = (k.buffer(planes + 2, rows + 2, columns + 2, type=F64) for _ in range(2))
    k.launch([columns.ceil_div(block[0]), rows.ceil_div(block[1]), planes.ceil_div(march)], block)
    owned = (k.global_id("y") < rows) & (k.global_id("x") < columns)
    i, j = (k.global_id("y") + 1).min(rows + 1), (k.global_id("x") + 1).min(columns + 1)
    first, tx, ty = k.block_id("z") * march + 1, k.thread_id("x") + 1, k.thread_id("y") + 1
    below, centre = k.variable(x[first - 1, i, j]), k.variable(x[first, i, j])
    tile = k.shared(block[1] + 2, block[0] + 2, type=F64) if staged else None
    for z in k.loop(first, (first + march).min(planes + 1)):
        above = x[z + 1, i, j]
        if tile:
            k.barrier()
            tile[ty, tx] = centre
            edges = (ty.equals(1), ty.equals(block[1]), tx.equals(1), tx.equals(block[0]))
            for edge, (r, s) in zip(edges, CROSS, strict=True):
                with k.when(edge & owned):
                    tile[ty + r, tx + s] = x[z, i + r, j + s]
            k.barrier()
        with k.when(owned):
            around = total(tile[ty + r, tx + s] if tile else x[z, i + r, j + s] for r, s in CROSS)
            out[z, i, j] = 0.4 * centre + 0.1 * (around + below + above)
        below.set(centre)
        centre.set(above)


@family("lattice", "rows columns",
        [(32, 64), (128, 200), (3000, 30), (400, 500), (50, 9000), (768, 1024), (1500, 1400),
         (2048, 3072)],
        small=(7, 13), style=Style(flat=True),
        block=BLOCKS_2D, order=("directions", "cells"))  # fmt: skip
def lattice_boltzmann(k: Kernel, block: Pair, order: str) -> None:
    """Pulls nine populations from the neighbours of a cell, and relaxes them."""
    rows, columns = k.sizes("rows columns")
    shape = (9, rows + 2, columns + 2) if order == "directions" else (rows + 2, columns + 2, 9)
    x, out = k.buffer(*shape, min=0.1, max=0.2), k.buffer(*shape)
    for i, j in each_cell(k, rows, columns, block):
        flows = [
            x[(d, i + r, j + s) if order == "directions" else (i + r, j + s, d)]
            for d, (r, s) in enumerate(pairs(3, 3))
        ]
        density = total(flows)
        down = (total(flows[:3]) - total(flows[6:])) / density
        across = (total(flows[::3]) - total(flows[2::3])) / density
        rest = 1 - 1.5 * (down * down + across * across)
        for d, (r, s) in enumerate(pairs(3, 3)):
            along = down * (1 - r) + across * (1 - s)
            settled = density * 0.11 * (rest + along * (3 + 4.5 * along))
            place = (d, i + 1, j + 1) if order == "directions" else (i + 1, j + 1, d)
            out[place] = flows[d] + 1.2 * (settled - flows[d])
