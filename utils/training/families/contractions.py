"""Kernels that combine all pairs of something, other than plain matrix products."""

from ..family import K, family
from ..idioms import (
    ANY_BLOCKS,
    BLOCKS,
    BLOCKS_2D,
    LOWEST,
    Pair,
    each_cell,
    each_element,
    pairs,
    reduce_lanes,
    total,
)
from ..kernel import Kernel, Style
from ..values import F32, I32
from .matmuls import store_tile
from .reductions import TEAMS


@family("n-body", "targets sources",
        [(200, 200), (1000, 1000), (50_000, 64), (500, 10_000), (4 * K, 4 * K), (10_000, 2500),
         (300_000, 300), (17_000, 17_000), (70_000, 8000)],
        small=(37, 21), variants=24,
        block=BLOCKS, items=(1, 2, 4), staged=(False, True), unroll=(1, 4))  # fmt: skip
def n_body(k: Kernel, block: int, items: int, staged: bool, unroll: int) -> None:
    targets, sources = k.sizes("targets sources")
    own, others, out = k.buffer(targets, 4), k.buffer(sources, 4), k.buffer(targets, 4)
    k.launch([targets.ceil_div(block * items)], [block])
    thread, size = k.thread_id("x"), k.block_dim("x")
    places = [(k.block_id("x") * items + item) * size + thread for item in range(items)]
    bodies = [own.load((i.min(targets - 1), 0), 4).lanes()[:3] for i in places]
    forces = [[k.variable(0) for _ in range(3)] for _ in places]
    tile = k.shared(block, 4) if staged else others
    for first in k.loop(0, sources, block) if staged else [k.index(0)]:
        if staged:
            tile[thread, 0] = others.load((first + thread, 0), 4, first + thread < sources)
            k.barrier()
        for j in k.loop(0, block if staged else sources, unroll=unroll):
            *position, mass = tile.load((j, 0), 4).lanes()
            for body, force in zip(bodies, forces, strict=True):
                offsets = [there - here for there, here in zip(position, body, strict=True)]
                inverse = (total(d * d for d in offsets) + 0.01).math("rsqrt")
                for component, offset in zip(force, offsets, strict=True):
                    component.add(offset * (mass * inverse * inverse * inverse))
        if staged:
            k.barrier()
    for i, force in zip(places, forces, strict=True):
        with k.when(i < targets):
            for axis, component in enumerate(force):
                out[i, axis] = component


@family("distances", "m n features",
        [(60, 90, 8), (500, 500, 3), (20, 8000, 64), (10_000, 16, 100), (700, 600, 128),
         (3000, 3000, 4), (1500, 2000, 32), (256, 256, 1000), (6000, 5000, 16)],
        small=(11, 21, 5), style=Style(fastmath=""),
        block=BLOCKS_2D[:20], tile=((1, 1), (2, 2), (1, 4), (4, 4)))  # fmt: skip
def distance_matrix(k: Kernel, block: Pair, tile: Pair) -> None:
    m, n, features = k.sizes("m n features")
    a, b, out = k.buffer(m, features), k.buffer(n, features), k.buffer(m, n)
    k.launch([n.ceil_div(block[0] * tile[0]), m.ceil_div(block[1] * tile[1])], block)
    rows = [k.global_id("y") * tile[1] + i for i in range(tile[1])]
    columns = [k.global_id("x") * tile[0] + j for j in range(tile[0])]
    sums = {place: k.variable(0) for place in pairs(tile[1], tile[0])}
    for p in k.loop(0, features):
        lefts = [a.load((row, p), where=row < m) for row in rows]
        rights = [b.load((column, p), where=column < n) for column in columns]
        for (i, j), partial in sums.items():
            partial.add((lefts[i] - rights[j]).math("absf"))
    store_tile(k, out, rows, columns, sums)


@family("distances", "points centres features",
        [(1000, 4, 4), (20_000, 10, 2), (3000, 100, 20), (100_000, 16, 8), (50_000, 64, 32),
         (1_000_000, 8, 3), (400_000, 5, 34), (2_000_000, 12, 16)],
        small=(45, 3, 5), style=Style(flat=True),
        block=ANY_BLOCKS, order=("points", "features"), unroll=(1, 4))  # fmt: skip
def nearest_centre(k: Kernel, block: int, order: str, unroll: int) -> None:
    points, centres, features = k.sizes("points centres features")
    x = k.buffer(points, features) if order == "points" else k.buffer(features, points)
    means, out = k.buffer(centres, features), k.buffer(points, type=I32)
    for i in each_element(k, points, block):
        least, nearest = k.variable(-LOWEST), k.variable(0, I32)
        for centre in k.loop(0, centres):
            distance = k.variable(0)
            for p in k.loop(0, features, unroll=unroll):
                offset = x[(i, p) if order == "points" else (p, i)] - means[centre, p]
                distance.add(offset * offset)
            nearest.set((distance < least).select(centre.to(I32), nearest))
            least.set(least.min(distance))
        out[i] = nearest


@family("triangular", "n samples",
        [(48, 100), (200, 30), (128, 3000), (500, 500), (1000, 64), (2500, 16), (1100, 900),
         (2048, 256), (5000, 40)],
        small=(21, 5), block=BLOCKS_2D, items=((1, 1), (1, 2), (2, 1)))  # fmt: skip
def covariance(k: Kernel, block: Pair, items: Pair) -> None:
    """Computes the lower triangle, and mirrors it."""
    n, samples = k.sizes("n samples")
    x, out = k.buffer(samples, n), k.buffer(n, n)
    for i, j in each_cell(k, n, n, block, items):
        with k.when(j <= i):
            partial = k.variable(0)
            for p in k.loop(0, samples):
                partial.add(x[p, i] * x[p, j])
            out[i, j] = partial
            out[j, i] = partial


@family("triangular", "n", [100, 400, 1000, 1800, 3000, 4096, 6500, 12_000], small=45,
        style=Style(flat=True), team=TEAMS, unroll=(1, 4))  # fmt: skip
def triangular_gemv(k: Kernel, team: Pair, unroll: int) -> None:
    (n,) = k.sizes("n")
    a, x, out = k.buffer(n, n), k.buffer(n), k.buffer(n)
    k.launch([n.ceil_div(team[1])], team)
    row, lane = k.block_id("x") * k.block_dim("y") + k.thread_id("y"), k.thread_id("x")
    partial, lanes = k.variable(0), min(team[0], 32)
    with k.when(row < n):
        for j in k.loop(lane, row + 1, k.block_dim("x"), unroll):
            partial.add(a[row, j] * x[j])
    result = reduce_lanes(k, partial, lanes)
    with k.when((row < n) & (lane % lanes).equals(0)):
        out.atomic_add(row, result)


@family("attention", "heads queries keys",
        [(2, 32, 32), (12, 77, 77), (32, 1, 2000), (256, 1, 700), (8, 256, 256), (96, 49, 49),
         (12, 600, 600), (64, 16, 2048), (16, 1024, 1024)],
        small=(2, 3, 5), style=Style(flat=True, known_block_size=True),
        lanes=(2, 4, 8, 16, 32), block=BLOCKS[:5], width=(1, 2, 4))  # fmt: skip
def attention(k: Kernel, lanes: int, block: int, width: int) -> None:
    """A few lanes share each query's 64 features, and keep a running softmax."""
    heads, queries, keys = k.sizes("heads queries keys")
    q, out = k.buffer(heads, queries, 64), k.buffer(heads, queries, 64)
    key, value = k.buffer(heads, keys, 64), k.buffer(heads, keys, 64)
    k.require(lanes * width <= 64)
    k.launch([queries.ceil_div(block // lanes), heads], [block])
    head, row = k.block_id("y"), k.global_id("x") // lanes
    parts = [k.thread_id("x") % lanes * width + first for first in range(0, 64, lanes * width)]
    query = [q.load((head, row.min(queries - 1), part), width) for part in parts]
    sums = [k.variable(0, part.type) for part in query]
    peak, weights = k.variable(LOWEST), k.variable(0)
    for j in k.loop(0, keys):
        products = (v * key.load((head, j, p), width) for v, p in zip(query, parts, strict=True))
        score = reduce_lanes(k, total(total(products).lanes()), lanes) * 0.125
        higher = peak.max(score)
        decay, weight = (peak - higher).math("exp"), (score - higher).math("exp")
        for partial, part in zip(sums, parts, strict=True):
            partial.set(partial * decay + value.load((head, j, part), width) * weight)
        weights.set(weights * decay + weight)
        peak.set(higher)
    with k.when(row < queries):
        for partial, part in zip(sums, parts, strict=True):
            out[head, row, part] = partial * (1 / weights)


@family("fourier", "frequencies samples",
        [(128, 128), (1000, 500), (64, 8000), (30_000, 50), (4096, 2048), (200_000, 128),
         (20_000, 5000), (1_000_000, 200)],
        small=(45, 7), style=Style(fastmath="fast"),
        block=ANY_BLOCKS, items=(1, 2, 4))  # fmt: skip
def fourier_sum(k: Kernel, block: int, items: int) -> None:
    frequencies, samples = k.sizes("frequencies samples")
    times, signal, out = k.buffer(samples), k.buffer(samples), k.buffer(2, frequencies)
    for i in each_element(k, frequencies, block, items, "loop" if items > 1 else "striped"):
        real, imaginary = k.variable(0), k.variable(0)
        for j in k.loop(0, samples):
            angle, amplitude = times[j] * (i.to(F32) * 1e-4), signal[j]
            real.add(amplitude * angle.math("cos"))
            imaginary.add(amplitude * angle.math("sin"))
        out[0, i], out[1, i] = real, imaginary
