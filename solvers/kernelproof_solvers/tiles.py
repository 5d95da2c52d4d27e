"""The compiled loop behind every built-in kernel matrix and kernel sum.

A panel of points fills the lanes of a vector and meets four centres at a time. Distances are sums
of squared differences. The quicker |x|² + |z|² − 2x·z loses its digits to offsets and outliers, so
it is used only about the centres' mean, when they all lie within a few kernel widths of it. The
kernel is applied in the registers, so a sum Σ cⱼ k(x, zⱼ) never stores a matrix.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from .compiled import compiled, in_threads, thread_count
from .simd import (
    VECTOR_BYTES,
    add_to,
    aligned,
    exp,
    filled,
    filled_like,
    lanes,
    load,
    padded,
    sqrt,
    store,
)
from .validation import Floats, Indices

POLYNOMIAL, GAUSSIAN, EXPONENTIAL = range(3)
Shape = tuple[int, float, float, int]  # One of the three forms, gamma, coef0 and degree.

_LANES = VECTOR_BYTES // 4
_THREAD_WORK = 8e6  # Multiplications that repay waking a thread.
_CALL_WORK = 4e9  # Multiplications between two chances to see Ctrl-C.
_NO_SUMS, _NO_COEF = np.empty((0, 0)), np.empty((0, 0))


def fill_matrix(shape: Shape, centres: Floats, X: Floats, out: NDArray[Any]) -> None:
    """Set out[j, i] = k(centres[j], X[i]), in the precision of `out`. Spare columns are junk."""
    _run(shape, X, np.arange(len(X)), centres, _NO_COEF, _NO_SUMS, out)


def kernel_sums(
    shape: Shape, X: Floats, rows: Indices, centres: Floats, coef: Floats, dtype: type
) -> Floats:
    """sums[k, i] = Σⱼ coef[j, k]·k(centres[j], X[rows[i]]), with k(·, ·) in precision `dtype`."""
    sums = np.zeros((coef.shape[1], padded(len(rows))))
    whole = np.zeros((len(coef) + 3, coef.shape[1]))  # The last tile may overhang.
    whole[: len(coef)] = coef
    _run(shape, X, rows, centres, whole, sums, np.empty((0, 0), dtype))
    return sums[:, : len(rows)]


def _run(
    shape: Shape,
    X: Floats,
    rows: Indices,
    centres: Floats,
    coef: Floats,
    sums: Floats,
    out: NDArray[Any],
) -> None:
    form, gamma, coef0, degree = shape
    count, p = len(rows), X.shape[1]
    if not count or not len(centres):
        return
    single = out.dtype == np.float32
    origin, scale, norms = np.zeros(p), 1.0, np.empty(0, out.dtype)
    if form == GAUSSIAN and p >= 12:
        mean = centres.mean(axis=0)
        shifted = centres - mean
        squares = np.einsum("ij,ij->i", shifted, shifted)
        if gamma * squares.max() <= (30 if single else 4):
            origin, centres = mean, shifted
            norms = (squares * (gamma if single else 1)).astype(out.dtype)
    if single:  # Spend the few digits, and the small range, on what varies.
        scale, gamma = gamma if form == EXPONENTIAL else gamma**0.5, 1.0
        if form != POLYNOMIAL and not len(norms):
            origin = centres[len(centres) // 2]
            centres = centres - origin
        centres = np.multiply(centres, scale, out=np.empty(centres.shape, np.float32))
    X, centres = read_only(X), read_only(centres)
    origin = origin.copy()
    work = count * len(centres) * (p + 12 + len(sums)) * out.itemsize / 4
    parts = 1 if work < _THREAD_WORK else max(4 * thread_count(), int(work / _CALL_WORK))
    step = padded(-(-count // parts))

    def part(start: int) -> None:
        panel = aligned((p + 4) * _LANES, out.dtype)
        stop = min(start + step, count)
        _sweep(
            form, gamma, coef0, degree, X, rows, start, stop,
            origin, scale, centres, norms, panel, coef, sums, out,
        )  # fmt: skip

    in_threads(part, range(0, count, step))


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
def _sweep(
    form: int,
    gamma: float,
    coef0: float,
    degree: int,
    X: Floats,
    rows: Indices,
    start: int,
    stop: int,
    origin: Floats,
    scale: float,
    centres: NDArray[Any],
    norms: NDArray[Any],
    panel: NDArray[Any],
    coef: Floats,
    sums: Floats,
    out: NDArray[Any],
) -> None:
    m, p = centres.shape
    width = lanes(panel)
    tile = p * width  # Four vectors of kernel values follow the panel's coordinates.
    for first in range(start, stop, width):
        for lane in range(width):
            row = np.uintp(rows[min(first + lane, stop - 1)])
            for k in range(p):
                panel[np.uintp(k * width + lane)] = (X[row, k] - origin[k]) * scale
        squares = filled(panel, 0.0)
        for k in range(p if len(norms) else 0):
            squares = squares + load(panel, k * width) * load(panel, k * width)
        for j in range(0, m, 4):
            j0, j1 = np.uintp(j), np.uintp(min(j + 1, m - 1))
            j2, j3 = np.uintp(min(j + 2, m - 1)), np.uintp(min(j + 3, m - 1))
            a = b = c = d = filled(panel, 0.0)
            if form == POLYNOMIAL or len(norms):
                for k in range(p):
                    x = load(panel, k * width)
                    a, b = a + x * centres[j0, k], b + x * centres[j1, k]
                    c, d = c + x * centres[j2, k], d + x * centres[j3, k]
            else:
                for k in range(p):
                    x = load(panel, k * width)
                    s, t = x - centres[j0, k], x - centres[j1, k]
                    u, v = x - centres[j2, k], x - centres[j3, k]
                    a, b, c, d = a + s * s, b + t * t, c + u * u, d + v * v
            store(panel, tile, a)
            store(panel, tile + width, b)
            store(panel, tile + 2 * width, c)
            store(panel, tile + 3 * width, d)
            for k in range(4):
                x = load(panel, tile + k * width)
                if len(norms):
                    x = squares + norms[min(j + k, m - 1)] - x * 2.0
                x = kernel_values(form, gamma, coef0, degree, x)
                store(panel, tile + k * width, x)
            for k in range(sums.shape[0]):
                x = filled(panel, 0.0)
                for i in range(4):
                    x = x + load(panel, tile + i * width) * coef[np.uintp(j + i), k]
                add_to(sums, k * sums.shape[1] + first, x)
            for i in range(j, min(j + 4, out.shape[0])):
                if first + width <= out.shape[1]:
                    store(out, i * out.shape[1] + first, load(panel, tile + (i - j) * width))
                else:
                    for lane in range(stop - first):
                        out[i, first + lane] = panel[tile + (i - j) * width + lane]
