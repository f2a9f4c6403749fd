"""Microbenchmarks of launches and of the memory system."""

import itertools

from ..family import K, M, family
from ..idioms import BLOCKS_2D, Pair, each_cell, each_element, grid_stride, total
from ..kernel import Kernel, Style
from ..values import F32, I32, vector

ALL = 1000
"""More variants than any microbenchmark has."""


@family("micro-launch", "blocks", [1, 16, 132, 264, 1000, 4 * K, 16 * K, 64 * K, 256 * K, M],
        small=3, variants=ALL, block=(1, 32, 128, 256, 512, 1024),
        work=("none", "store", "copy", "shared"))  # fmt: skip
def micro_launch(k: Kernel, block: int, work: str) -> None:
    (blocks,) = k.sizes("blocks")
    x, out, i = k.buffer(blocks), k.buffer(blocks), k.block_id("x")
    k.launch([blocks], [block])
    if work == "shared":
        x, thread = k.shared(4 * K), k.thread_id("x")
        x[thread] = thread.to(F32)
        k.barrier()
    if work != "none":
        with k.when(k.thread_id("x").equals(0)):
            out[i] = 1 if work == "store" else x[i if work == "copy" else i % k.block_dim("x")]


@family("micro-bandwidth", "n",
        [K * kib // 4 for kib in (64, 512, 2048)]
        + [M * mib // 4 for mib in (4, 8, 12, 16, 20, 24, 28, 32, 40, 48, 56, 64, 96, 192, 768)],
        small=1100, variants=ALL,
        mode=("read", "write", "copy", "update"), width=(1, 4), grid=(132, 1056))  # fmt: skip
def micro_bandwidth(k: Kernel, mode: str, width: int, grid: int) -> None:
    (n,) = k.sizes("n")
    x, out = k.buffer(n), k.buffer(n if mode == "copy" else grid * 256)
    partial = k.variable(0, vector(width, F32))
    for i in grid_stride(k, n // width, 256, grid):
        if mode == "read":
            partial.add(x.load(i * width, width))
        elif mode == "write":
            x[i * width] = partial + i.to(F32)
        else:
            (out if mode == "copy" else x)[i * width] = x.load(i * width, width) + 1
    if mode == "read":
        out[k.global_id("x")] = total(partial.lanes())


COPIES = (64 * K, 2 * M, 32 * M)


@family("micro-copy", "n", COPIES, small=2048, variants=ALL,
        items=(1, 2, 4, 8, 16), layout=("striped", "blocked"),
        order=("in-turn", "loads-first"), block=(64, 256))  # fmt: skip
def micro_items(k: Kernel, items: int, layout: str, order: str, block: int) -> None:
    """A copy without guards."""
    (n,) = k.sizes("n")
    k.require(items > 1 or (layout, order) == ("striped", "in-turn"))
    k.require_multiple(n, block * items)
    x, out, size, thread = k.buffer(n), k.buffer(n), k.block_dim("x"), k.thread_id("x")
    k.launch([n // (block * items)], [block])
    base = k.block_id("x") * size * items
    places = [
        base + (thread + size * item if layout == "striped" else thread * items + item)
        for item in range(items)
    ]
    loads = (x[i] for i in places)
    for i, value in zip(places, loads if order == "in-turn" else list(loads), strict=True):
        out[i] = value


@family("micro-copy", "n", COPIES, small=2048, style=Style(aligned=False), variants=ALL,
        width=(2, 4, 8), grid=(33, 132, 528, 4224, M))  # fmt: skip
def micro_unaligned(k: Kernel, width: int, grid: int) -> None:
    (n,) = k.sizes("n")
    x, out = k.buffer(n), k.buffer(n)
    for i in grid_stride(k, n // width, 256, grid):
        out[i * width] = x.load(i * width, width)


@family("micro-copy", "rows columns", [(256, 256), (K, 2 * K), (1000, 2001), (4 * K, 8 * K)],
        small=(19, 45), variants=ALL, block=(*BLOCKS_2D, (1, 256), (4, 64)))  # fmt: skip
def micro_tiles(k: Kernel, block: Pair) -> None:
    rows, columns = k.sizes("rows columns")
    x, out = k.buffer(rows, columns), k.buffer(rows, columns)
    for i, j in each_cell(k, rows, columns, block):
        out[i, j] = x[i, j]


@family("micro-bandwidth", "window passes",
        [(words * K, 256 // words) for words in (1, 4, 12, 24, 48, 128)],
        small=(K, 2), variants=ALL,
        blocks=(132, 528), block=(128, 1024), width=(1, 4), owner=("block", "grid"))  # fmt: skip
def micro_reread(k: Kernel, blocks: int, block: int, width: int, owner: str) -> None:
    """Blocks read a window again and again: each its own, or all the same."""
    window, passes = k.sizes("window passes")
    x, out = k.buffer(blocks if owner == "block" else 1, window), k.buffer(blocks * block)
    k.launch([blocks], [block])
    partial, row = k.variable(0, vector(width, F32)), k.block_id("x") if owner == "block" else 0
    for _ in k.loop(0, passes):
        for i in k.loop(k.thread_id("x") * width, window, k.block_dim("x") * width):
            partial.add(x.load((row, i), width))
    out[k.global_id("x")] = total(partial.lanes())


@family("micro-stride", "n stride",
        [(n, stride) for n in (64 * K, 512 * K, 4 * M) for stride in (1, 2, 3, 4, 8, 16, 32, 33)]
        + [(16 * K, K), (256 * K, K), (256 * K, K + 8)],
        small=(300, 3), variants=ALL,
        mode=("read", "write", "update"), offset=(0, 1), items=(1, 4))  # fmt: skip
def micro_stride(k: Kernel, mode: str, offset: int, items: int) -> None:
    n, stride = k.sizes("n stride")
    k.require(not offset or items == 1)
    sparse, dense = k.buffer(n * stride + 1), k.buffer(n)
    for i in each_element(k, n, 256, items):
        place = i * stride + offset
        if mode == "read":
            dense[i] = sparse[place]
        else:
            sparse[place] = (dense[i] if mode == "write" else sparse[place]) + 1


@family("micro-stride", "lanes pitch",
        [*itertools.product((1, 4, 8, 32), (1, 8, 32, 33)), (32, 2), (32, 4), (16, 64), (32, 256)],
        small=(4, 8), variants=ALL, mode=("read", "write"), blocks=(2, 528))  # fmt: skip
def micro_lines(k: Kernel, mode: str, blocks: int) -> None:
    """A warp touches `lanes` addresses that lie `pitch` apart, in a footprint that fits L1."""
    lanes, pitch = k.sizes("lanes pitch")
    x, out = k.buffer(lanes * pitch + 256 * 32), k.buffer(blocks * 256)
    k.launch([blocks], [256])
    lane, partial = k.thread_id("x") % 32, k.variable(0)
    first = lane % lanes * pitch
    if mode == "write":
        # Each warp has rows of its own, so that no two threads store to one place.
        x = k.buffer(blocks * 8, lanes * pitch)
    for i in k.loop(0, 256):
        if mode == "read":
            partial.add(x[first + i * 32])
        else:
            with k.when(lane < lanes):
                x[k.global_id("x") // 32, first + i % pitch] = i.to(F32)
    out[k.global_id("x")] = partial


@family("micro-latency", "words steps",
        [(words, 1000) for words in (K, 16 * K, 256 * K, 4 * M, 32 * M, 256 * M)],
        small=(K, 3), style=Style(index_type=I32), variants=ALL,
        blocks=(1, 132), block=(1, 32, 256))  # fmt: skip
def micro_chase(k: Kernel, blocks: int, block: int) -> None:
    """Each load's address is the last one's value."""
    words, steps = k.sizes("words steps")
    links = k.buffer(words, type=I32, min=0, max=words - 1)
    out, place = k.buffer(blocks * block, type=I32), k.variable(k.global_id("x") * 977)
    k.launch([blocks], [block])
    for step in k.loop(0, steps):
        place.set(links[(place + step) & (words - 1)])
    out[k.global_id("x")] = place


@family("micro-latency", "blocks steps",
        [(1, 16), (1, 256), (1, 4096), (132, 16), (132, 256), (132, 4096), (1056, 16), (1056, 400)],
        small=(2, 16), variants=ALL,
        block=(32, 256), batch=(1, 2, 4, 16), between=("nothing", "store", "barrier"))  # fmt: skip
def micro_in_flight(k: Kernel, block: int, batch: int, between: str) -> None:
    """Streams with `batch` loads between things that the next ones cannot pass."""
    blocks, steps = k.sizes("blocks steps")
    threads, i, partial = k.grid_dim("x") * k.block_dim("x"), k.global_id("x"), k.variable(0)
    x, out = k.buffer(blocks * block * steps), k.buffer(blocks * block)
    k.launch([blocks], [block])
    for step in k.loop(0, steps, batch):
        partial.add(total([x[(step + ahead) * threads + i] for ahead in range(batch)]))
        if between == "store":
            out[i] = partial
        elif between == "barrier":
            k.barrier()
    out[i] = partial


@family("micro-occupancy", "n", [256 * K, 2 * M, 32 * M], small=300, variants=ALL,
        block=(32, 64, 128, 256, 1024), kibibytes=(4, 12, 24, 48))  # fmt: skip
def micro_occupancy(k: Kernel, block: int, kibibytes: int) -> None:
    """A copy through a shared buffer whose size limits the resident blocks."""
    (n,) = k.sizes("n")
    x, out, staged = k.buffer(n), k.buffer(n), k.shared(kibibytes * 256)
    k.launch([n.ceil_div(block)], [block])
    i, thread = k.global_id("x"), k.thread_id("x")
    staged[thread] = x.load(i, where=i < n)
    k.barrier()
    with k.when(i < n):
        out[i] = staged[thread ^ 1]


@family("micro-shared", "blocks steps", [(1, 512), (528, 512)], small=(1, 3), variants=ALL,
        mode=("read", "write"), width=(1, 2, 4), stride=(0, 1, 2, 4, 8, 32, 33))  # fmt: skip
def micro_banks(k: Kernel, mode: str, width: int, stride: int) -> None:
    blocks, steps = k.sizes("blocks steps")
    k.require(stride * width <= 66 and (mode == "read" or stride > 0))
    out, data, thread = k.buffer(blocks * 128), k.shared(8704), k.thread_id("x")
    k.launch([blocks], [128])
    for i in k.loop(thread, 8704, 128):
        data[i] = i.to(F32)
    k.barrier()
    partial = k.variable(0, vector(width, F32))
    for step in k.loop(0, steps):
        if mode == "read":
            partial.add(data.load((thread * stride + step % 64) * width, width))
        else:
            data[((thread + step) % 128 * stride) * width] = partial + step.to(F32)
            k.barrier()
    k.barrier()
    out[k.global_id("x")] = total(partial.lanes()) + data[thread]


@family("micro-atomic", "blocks addresses",
        [*itertools.product((4, 528), (1, 4, 32, 256, 4096)), (528, 128 * K)],
        small=(2, 4), variants=ALL,
        space=("global", "shared"), type=(F32, I32), spacing=(1, 32))  # fmt: skip
def micro_atomic(k: Kernel, space: str, type: str, spacing: int) -> None:
    blocks, addresses = k.sizes("blocks addresses")
    k.launch([blocks], [256])
    x, thread = k.buffer(256, type=type), k.thread_id("x")
    value = x[thread]
    if space == "global":
        out = k.buffer(addresses * spacing, type=type)
        for step in k.loop(0, 16):
            out.atomic_add((k.global_id("x") + step) % addresses * spacing, value)
        return
    out, sums = k.buffer(blocks * 256, type=type), k.shared(256 * spacing, type=type)
    sums[thread * spacing] = 0
    k.barrier()
    for step in k.loop(0, 16):
        sums.atomic_add((thread + step) % addresses.min(256) * spacing, value)
    k.barrier()
    out[k.global_id("x")] = sums[thread * spacing]


@family("micro-spill", "blocks steps", [(8, 256), (132, 256), (1056, 256)], small=(1, 3),
        variants=ALL, block=(64, 512), words=(8, 64, 512))  # fmt: skip
def micro_private(k: Kernel, block: int, words: int) -> None:
    """An array that is indexed at run time, and so lives in local memory."""
    blocks, steps = k.sizes("blocks steps")
    out, table = k.buffer(blocks * block), k.private(words)
    k.launch([blocks], [block])
    for i in k.loop(0, words):
        table[i] = (i + k.thread_id("x")).to(F32)
    for step in k.loop(0, steps):
        table[step * 5 % words] = table[step * 3 % words] + 1
    out[k.global_id("x")] = table[steps % words]
