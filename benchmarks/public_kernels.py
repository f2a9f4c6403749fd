"""Kernels with the structure of two that other people have tuned exhaustively.

Each function takes a row of tuning parameters under their published names.
"""

import sys
from collections.abc import Mapping
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "utils"))

from training.idioms import cooperate, pairs
from training.kernel import Buffer, Kernel, Style
from training.values import F32, I32, Value, vector

SIZE = 4096


def drop_unused(row: Mapping[str, int]) -> dict[str, int]:
    """Zeroes the parameters that make no difference to the kernel, so that it is built once."""
    used = {"read_only": 0, "MDIMA": row.get("SA"), "NDIMB": row.get("SB")}
    return {name: value if used.get(name, 1) else 0 for name, value in row.items()}


def convolution(row: Mapping[str, int]) -> Kernel:
    """Kernel Tuner's convolution: a shared tile with a halo, and a fully unrolled filter.

    The original's weights are in constant memory, which costs no loads; here they are literals.
    Its `read_only`, which picks a cache for the global loads, has no counterpart.
    """
    k = Kernel(Style(index_type=I32, flat=True))
    block_x, block_y = row["block_size_x"], row["block_size_y"]
    tile_x, tile_y = row["tile_size_x"], row["tile_size_y"]
    halo_x, halo_y = row["filter_width"] - 1, row["filter_height"] - 1
    across, down = block_x * tile_x, block_y * tile_y
    ragged = SIZE % across or SIZE % down
    # Padding makes a warp that spans two rows of threads use consecutive banks.
    padding = (block_x - across - halo_x) % 32 if row["use_padding"] and block_x % 32 else 0

    out, image = k.buffer(SIZE, SIZE), k.buffer(SIZE + halo_y, SIZE + halo_x)
    tile = k.shared(down + halo_y, across + halo_x + padding, limit=64 * 1024)
    k.launch([-(-SIZE // across), -(-SIZE // down)], [block_x, block_y])
    x, y = k.thread_id("x"), k.thread_id("y")
    top, left = k.block_id("y") * down, k.block_id("x") * across
    for ty in cooperate(k, y, block_y, down + halo_y):
        for tx in cooperate(k, x, block_x, across + halo_x):
            inside = (top + ty < SIZE + halo_y) & (left + tx < SIZE + halo_x) if ragged else None
            tile[ty, tx] = image.load((top + ty, left + tx), where=inside)
    k.barrier()

    places = [(i * block_y, j * block_x) for i, j in pairs(tile_y, tile_x)]
    sums = [k.convert(0, F32) for _ in places]
    for tap, (r, s) in enumerate(pairs(halo_y + 1, halo_x + 1)):
        sums = [
            tile[y + (i + r), x + (j + s)].math("fma", 1 / (tap + 3), partial)
            for (i, j), partial in zip(places, sums, strict=True)
        ]
    for (i, j), result in zip(places, sums, strict=True):
        if ragged:
            with k.when((top + y + i < SIZE) & (left + x + j < SIZE)):
                out[top + y + i, left + x + j] = result
        else:
            out[top + y + i, left + x + j] = result
    return k


class GemmOperand:
    """One input of `gemm`. It is stored depth first, and each thread takes a contiguous run."""

    def __init__(self, k: Kernel, row: Mapping[str, int], side: str, matrix: str) -> None:
        axis = "x" if side == "M" else "y"
        self.k, self.depth, self.extent = k, row["KWG"], row[f"{side}WG"]
        self.width, self.loaders = row[f"VW{side}"], row[f"{side}DIM{matrix}"]
        self.items = self.extent // row[f"{side}DIMC"]
        self.origin, self.own = k.block_id(axis) * self.extent, k.thread_id(axis) * self.items
        self.source = k.buffer(SIZE, SIZE)
        self.tile: Buffer | None = k.shared(self.depth, self.extent) if row[f"S{matrix}"] else None

    def stage(self, first: Value, thread: Value, threads: int) -> None:
        """Copies a tile to shared memory, if this operand goes through it."""
        if not self.tile:
            return
        rows, run = self.depth * self.loaders // threads, self.extent // self.loaders
        for i, j in pairs(rows, run // self.width):
            p = thread // self.loaders * rows + i
            column = thread % self.loaders * run + j * self.width
            self.tile[p, column] = self.source.load((first + p, self.origin + column), self.width)

    def load(self, first: Value, p: Value) -> list[Value]:
        columns = [self.own + offset for offset in range(0, self.items, self.width)]
        if self.tile:
            return [self.tile.load((p, column), self.width) for column in columns]
        return [self.source.load((first + p, self.origin + j), self.width) for j in columns]


def gemm(row: Mapping[str, int]) -> Kernel:
    """CLBlast's general kernel, with contiguous runs for each thread (STRM = STRN = 0)."""
    k = Kernel(Style(index_type=I32, flat=True, known_block_size=True))
    a, b, c = GemmOperand(k, row, "M", "A"), GemmOperand(k, row, "N", "B"), k.buffer(SIZE, SIZE)
    k.launch([SIZE // a.extent, SIZE // b.extent], [row["MDIMC"], row["NDIMC"]])
    thread = k.thread_id("y") * row["MDIMC"] + k.thread_id("x")
    sums = {
        place: k.variable(0, vector(a.width, F32)) for place in pairs(b.items, a.items // a.width)
    }
    for first in k.loop(0, SIZE, row["KWG"]):
        for operand in (a, b):
            operand.stage(first, thread, row["MDIMC"] * row["NDIMC"])
        if a.tile or b.tile:
            k.barrier()
        for p in k.loop(0, row["KWG"], unroll=row["KWI"]):
            lefts = a.load(first, p)
            rights = [lane for value in b.load(first, p) for lane in value.lanes()]
            for (j, i), partial in sums.items():
                partial.set(lefts[i].math("fma", rights[j], partial))
        if a.tile or b.tile:
            k.barrier()
    for (j, i), partial in sums.items():
        place = (b.origin + b.own + j, a.origin + a.own + i * a.width)
        c[place] = c.load(place, a.width) + partial
    return k
