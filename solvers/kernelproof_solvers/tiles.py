"""The compiled loop behind every built-in kernel matrix and kernel sum.

The centres are packed in panels, each of which fills the lanes of a vector and meets six points at
a time. Distances are sums of squared differences. The quicker |x|² + |z|² − 2x·z loses its digits
to offsets and outliers, so it is used only about the centres' mean, when they all lie within a few
kernel widths of it. Values are made a tile at a time, so a sum Σ cⱼ k(x, zⱼ) never stores a matrix.
Where the first points are the centres themselves, a tile serves for its mirror image too.
"""

from functools import partial
from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from .compiled import compiled, compiled_with, in_threads, thread_count
from .simd import (
    add_to,
    aligned,
    count_up,
    exp,
    filled,
    filled_like,
    lanes,
    load,
    padded,
    prefetch,
    spread,
    sqrt,
    square,
    store,
    total,
)
from .validation import Floats, Indices

POLYNOMIAL, GAUSSIAN, EXPONENTIAL = range(3)
Shape = tuple[int, float, float, int]  # One of the three forms, gamma, coef0 and degree.

_ROWS, _COLUMNS = 24, 192  # Of a tile. The columns hold whole vectors, and whole tiles' rows.
_THREAD_WORK = 6e6  # Multiplications that repay waking a thread.
_CALL_WORK = 10**10  # Multiplications between two chances to see Ctrl-C.
_PARTS = 64  # Of one call's rows.
_NOTHING = np.empty((0, 0))


def fill_matrix(shape: Shape, X: Floats, centres: Floats, out: NDArray[Any]) -> None:
    """Set out[i, j] = k(X[i], centres[j]), in the precision of `out`. Spare columns are junk."""
    twins = X is centres and X.shape[1] >= 24  # A cheaper value is quicker made than mirrored.
    _run(shape, X, np.arange(len(X)), centres, twins, np.empty((0, 0), out.dtype), _NOTHING, out)


def kernel_sums(
    shape: Shape, X: Floats, rows: Indices, centres: Floats, coef: Floats, dtype: type, twins: bool
) -> Floats:
    """sums[k, i] = Σⱼ coef[j, k]·k(X[rows[i]], centres[j]), with k(·, ·) in precision `dtype`."""
    m, count = coef.shape
    sums = np.zeros((count, len(rows)))
    lines: NDArray[Any] = np.zeros((count, padded(m)), dtype)
    lines[:, :m] = coef.T
    _run(shape, X, rows, centres, twins and count == 1, lines, sums, np.empty((0, 0), dtype))
    return sums


def _run(
    shape: Shape,
    X: Floats,
    rows: Indices,
    centres: Floats,
    twins: bool,
    coef: NDArray[Any],
    sums: Floats,
    out: NDArray[Any],
) -> None:
    form, gamma, coef0, degree = shape
    count, (m, p) = len(rows), centres.shape
    if not count or not m:
        return
    X, centres = read_only(X), read_only(centres)
    single, scale = out.dtype == np.float32, 1.0
    if single:  # Spend the few digits, and the small range, on what varies.
        scale, gamma = gamma if form == EXPONENTIAL else gamma**0.5, 1.0
    panels, norms = aligned(padded(m) * p, out.dtype), np.zeros(padded(m), out.dtype)
    if expanded := form == GAUSSIAN and p >= 12:
        origin = np.add.reduce(centres) / m
        _pack(centres, origin, scale, panels, norms)
        expanded = gamma * float(norms.max()) <= (30 if single else 4)
    if not expanded:
        origin = centres[m // 2].copy() if single and form != POLYNOMIAL else np.zeros(p)
        _pack(centres, origin, scale, panels, norms)

    # Threads take the parts in turn. The parts are fixed, and so the rounding is too.
    work = count * m * (p + 12 + len(sums)) * out.itemsize / 4
    step = _ROWS * -(-count // (_ROWS * (_PARTS * -(-int(work) // _CALL_WORK))))
    threads = 1 if work < _THREAD_WORK else thread_count()
    for start in range(0, count, _PARTS * step):
        stop = min(start + _PARTS * step, count)
        mirrored = np.zeros((_PARTS, m * len(sums) if twins and start < m else 0))
        sweep = partial(
            _sweep, form, gamma, coef0, degree, X, rows, start, stop, step, np.zeros(1, np.intp),
            origin, scale, panels, norms, m, expanded, twins, coef, sums, mirrored, out,
        )  # fmt: skip
        in_threads(sweep, [aligned(_ROWS * (_COLUMNS + p + 1), out.dtype) for _ in range(threads)])
        if mirrored.size:
            sums[0, :m] += mirrored.sum(axis=0)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Numba would compile again for read-only input, such as joblib's memory maps."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@register_jitable(forceinline=True)  # type: ignore[untyped-decorator]
def kernel_values(form: int, gamma: float, coef0: float, degree: int, x: Any) -> Any:
    """The kernel at a vector of dot products or, if it is radial, of squared distances."""
    if form != POLYNOMIAL:
        return exp((sqrt(x) if form == EXPONENTIAL else x) * -gamma)
    base = x * gamma + coef0
    power = filled_like(x, 1.0)
    for _ in range(degree):
        power = power * base
    return power


@compiled
def _pack(
    centres: Floats, origin: Floats, scale: float, panels: NDArray[Any], norms: NDArray[Any]
) -> None:
    """The last centre fills the spare lanes."""
    (m, p), width = centres.shape, lanes(panels)
    for j in range(len(norms)):
        row, place, norm = np.uintp(min(j, m - 1)), (j - j % width) * p + j % width, 0.0
        for k in range(p):
            value = (centres[row, k] - origin[k]) * scale
            panels[np.uintp(place + k * width)], norm = value, norm + value * value
        norms[j] = norm


@compiled_with(fastmath={"reassoc", "contract"})
def _sweep(
    form: int,
    gamma: float,
    coef0: float,
    degree: int,
    X: Floats,
    rows: Indices,
    start: int,
    stop: int,
    step: int,
    taken: Indices,
    origin: Floats,
    scale: float,
    panels: NDArray[Any],
    norms: NDArray[Any],
    m: int,
    expanded: bool,
    twins: bool,
    coef: NDArray[Any],
    sums: Floats,
    mirrored: Floats,
    out: NDArray[Any],
    scratch: NDArray[Any],
) -> None:
    p, width = X.shape[1], lanes(panels)
    tile, squares = scratch, scratch[_ROWS * _COLUMNS :]
    points = squares[_ROWS:]
    top = end = part = 0
    while True:
        top += _ROWS
        if top >= end:
            part = _PARTS - 1 - count_up(taken)  # With twins, the last parts are the longest.
            if part < 0:
                return
            top, end = start + part * step, min(start + (part + 1) * step, stop)
            if top >= end:
                continue
        height = min(_ROWS, stop - top)
        for i in range(height + -height % 6):
            row, norm = np.uintp(rows[min(top + i, stop - 1)]), 0.0
            for k in range(p):
                value = (X[row, k] - origin[k]) * scale
                points[np.uintp(i * p + k)], norm = value, norm + value * value
            squares[i] = norm
        own = top - top % _COLUMNS if twins and top < m else -1
        for left in range(0, m if own < 0 else own + 1, _COLUMNS):
            size = min(_COLUMNS, m - left)
            for j in range(0, size, width):
                for i in range(0, height, 6):
                    _meet(
                        panels, (left + j) * p, points, i * p, p,
                        form == POLYNOMIAL or expanded, tile, i * _COLUMNS + j,
                    )  # fmt: skip
            for i in range(height):
                line, own_norm = i * _COLUMNS, squares[i]
                for j in range(0, size, width):
                    x = load(tile, line + j)
                    if expanded:
                        x = load(norms, left + j) + own_norm - x * 2.0
                    store(tile, line + j, kernel_values(form, gamma, coef0, degree, x))
                for k in range(len(sums)):
                    x = filled(tile, 0.0)
                    for j in range(0, size, width):
                        x = x + load(tile, line + j) * load(coef, k * coef.shape[1] + left + j)
                    sums[k, top + i] += total(x)
                for j in range(size if len(out) else 0):
                    out[np.uintp(top + i), np.uintp(left + j)] = tile[np.uintp(line + j)]
            if left >= own:
                continue
            for j in range(0, size if len(sums) else 0, width):
                x = filled(tile, 0.0)
                for i in range(min(height, m - top)):
                    x = x + load(tile, i * _COLUMNS + j) * coef[0, np.uintp(top + i)]
                add_to(mirrored, part * m + left + j, x)
            for j in range(size if len(out) else 0):
                for i in range(height):
                    out[np.uintp(left + j), np.uintp(top + i)] = tile[np.uintp(i * _COLUMNS + j)]


@register_jitable(forceinline=True, _nrt=False)  # type: ignore[untyped-decorator]
def _meet(
    panels: NDArray[Any],
    panel: int,
    points: NDArray[Any],
    point: int,
    p: int,
    dots: bool,
    tile: NDArray[Any],
    place: int,
) -> None:
    """Store the dot products or squared distances of a panel and six points."""
    width = lanes(panels)
    a = b = c = d = e = f = filled(panels, 0.0)
    if dots:
        for k in range(p):
            z, at = load(panels, panel + k * width), point + k
            prefetch(panels, panel + (p + k) * width)
            a, b = a + z * spread(points, at), b + z * spread(points, at + p)
            c, d = c + z * spread(points, at + 2 * p), d + z * spread(points, at + 3 * p)
            e, f = e + z * spread(points, at + 4 * p), f + z * spread(points, at + 5 * p)
    else:
        for k in range(p):
            z, at = load(panels, panel + k * width), point + k
            prefetch(panels, panel + (p + k) * width)
            a = a + square(z - spread(points, at))
            b = b + square(z - spread(points, at + p))
            c = c + square(z - spread(points, at + 2 * p))
            d = d + square(z - spread(points, at + 3 * p))
            e = e + square(z - spread(points, at + 4 * p))
            f = f + square(z - spread(points, at + 5 * p))
    store(tile, place, a)
    store(tile, place + _COLUMNS, b)
    store(tile, place + 2 * _COLUMNS, c)
    store(tile, place + 3 * _COLUMNS, d)
    store(tile, place + 4 * _COLUMNS, e)
    store(tile, place + 5 * _COLUMNS, f)
