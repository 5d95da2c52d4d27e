"""A symmetric matrix held as column panels of its lower triangle, and its Cholesky factor.

Panels take half the memory of a square array, keep the work in matrix products, and return to
Python often enough for Ctrl-C. Panel j holds all rows from its diagonal block down, in C order, so
BLAS sees any run of its rows, transposed, without a copy. All calls go to SciPy's BLAS: NumPy has
its own, and the idle threads of one would slow the other.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import NDArray
from scipy.linalg import get_blas_funcs, get_lapack_funcs, lapack

from ..compiled import compiled, compiled_with, in_threads
from ..kernels import Kernel
from ..validation import Floats, Indices, require_memory

Solver = Callable[[Floats], Floats]

MOST_CONDITION = 1e12  # Of normal equations; refined, their error is ε times its root.
NEGLIGIBLE = 1e-18  # Beside a unit diagonal. Keeping such entries leads to slow subnormal products.
THREADED_ROWS = 1500
TILE_ROWS = 1024


class Gram:
    """The kernel matrix of the training rows."""

    def __init__(self, kernel: Kernel, X: Floats, centres: Floats) -> None:
        self.kernel, self.X, self.centres, self.n = kernel, X, centres, len(X)
        self.width = 128 if self.n < 1500 else 256 if self.n < 12_000 else 512
        self.starts = range(0, self.n, self.width)
        require_memory(6 * self.n * (self.n + self.width), "the kernel matrix and its factor")
        self.panels = self.allocate(np.float64)

        def fill(tile: tuple[int, int, Floats]) -> None:
            row, column, out = tile
            kernel.fill(X[row : row + len(out)], centres[column : column + self.width], out)

        tiles = [
            (start + row, start, panel[row : row + TILE_ROWS])
            for start, panel in zip(self.starts, self.panels, strict=True)
            for row in range(0, len(panel), TILE_ROWS)
        ]
        # The user's own function may not be safe in threads.
        in_threads(fill, tiles, when=kernel.function is None and self.n > TILE_ROWS)
        self.diagonal = np.concatenate([panel.diagonal() for panel in self.panels])

    def allocate(self, dtype: type) -> list[NDArray[Any]]:
        shapes = [(self.n - start, min(self.width, self.n - start)) for start in self.starts]
        ends = np.cumsum([rows * columns for rows, columns in shapes])
        parts = np.split(np.empty(ends[-1], dtype), ends[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def entries(self, rows: Indices, columns: Indices) -> Floats:
        return self.kernel.matrix(self.X[rows], self.centres[columns])

    def __matmul__(self, vector: Floats) -> Floats:
        def times(panels: range) -> Floats:
            product = np.zeros(self.n)
            for j in panels:
                _add_product(self.panels[j], vector[self.starts[j] :], product[self.starts[j] :])
            return product

        # A fixed split, so that the sum does not depend on the number of threads.
        count = len(self.panels)
        parts = 1 if self.n < THREADED_ROWS else min(count, 8)
        return np.asarray(sum(in_threads(times, (range(j, count, parts) for j in range(parts)))))


class Cholesky:
    """The factor of K + diag(ridge) in single or double precision. May raise LinAlgError.

    The matrix is first scaled to a unit diagonal, which brings it into single precision's range.
    """

    def __init__(self, gram: Gram, ridge: Floats, dtype: type) -> None:
        require_memory((4 + np.dtype(dtype).itemsize / 2) * gram.n**2, "the kernel's factor")
        if (gram.diagonal + ridge).min() <= 0:
            raise LinAlgError
        self.scale = scale = 1 / np.sqrt(gram.diagonal + ridge)
        self.dtype, self.width = dtype, gram.width
        self.panels = list(zip(gram.starts, gram.allocate(dtype), strict=True))
        in_threads(
            lambda j: _rescale(gram.panels[j], scale[gram.starts[j] :], self.panels[j][1]),
            range(len(self.panels)),
            when=gram.n > TILE_ROWS,
        )
        gemm, trmm, trsm = get_blas_funcs(("gemm", "trmm", "trsm"), dtype=dtype)
        potrf, trtri = get_lapack_funcs(("potrf", "trtri"), dtype=dtype)
        for j, (start, panel) in enumerate(self.panels):
            top, below = panel[: self.width].T, panel[self.width :].T
            for earlier_start, earlier in self.panels[:j]:
                rows = earlier[start - earlier_start :]
                gemm(-1, rows[: self.width].T, rows.T, 1, panel.T, trans_a=1, overwrite_c=1)
            if potrf(top, overwrite_a=1)[1]:
                raise LinAlgError
            if not below.size:
                break
            # Multiplying by the inverse is four times as fast. It errs by about ε/pivot, which
            # must stay well below the smallest eigenvalue, about pivot².
            if top.diagonal().min() ** 3 > 1000 * np.finfo(dtype).eps:
                trmm(1, trtri(top)[0], below, trans_a=1, overwrite_b=1)
            else:
                trsm(1, top, below, trans_a=1, overwrite_b=1)

    def solve(self, vector: Floats) -> Floats:
        gemv, trsv = get_blas_funcs(("gemv", "trsv"), dtype=self.dtype)
        scaled = vector * self.scale
        size = np.abs(scaled).max() or 1.0
        x: NDArray[Any] = (scaled / size).astype(self.dtype)
        for start, panel in self.panels:
            end = start + self.width
            x[start:end] = trsv(panel[: self.width].T, x[start:end], trans=1)
            if end < len(x):
                x[end:] -= gemv(1, panel[self.width :].T, x[start:end], trans=1)
        for start, panel in reversed(self.panels):
            end = start + self.width
            if end < len(x):
                x[start:end] -= gemv(1, panel[self.width :].T, x[end:])
            x[start:end] = trsv(panel[: self.width].T, x[start:end])
        return np.asarray(x * self.scale * size)


def definite_solver(matrix: Floats) -> Solver:
    """b -> matrix⁻¹·b from the upper triangle, if it is well conditioned with a unit diagonal."""
    if not matrix.size:
        return np.copy
    if not (np.isfinite(matrix).all() and matrix.diagonal().min() > 0):
        raise LinAlgError
    scale = 1 / np.sqrt(matrix.diagonal())
    unit = matrix * scale * scale[:, None]
    factor, failed = lapack.dpotrf(unit)
    if failed or lapack.dpocon(factor, np.abs(unit).sum(axis=0).max())[0] < 1 / MOST_CONDITION:
        raise LinAlgError
    return lambda b: scale * lapack.dpotrs(factor, scale * b)[0]


@compiled
def _rescale(panel: Floats, scale: Floats, out: NDArray[Any]) -> None:
    for i in range(panel.shape[0]):
        for j in range(panel.shape[1]):
            entry = panel[i, j] * scale[i] * scale[j]
            out[i, j] = entry if abs(entry) > NEGLIGIBLE else 0.0
    for j in range(panel.shape[1]):
        out[j, j] = 1.0


@compiled_with(fastmath={"reassoc", "contract"})
def _add_product(panel: Floats, vector: Floats, product: Floats) -> None:
    """The panel's part and its mirror image's in one pass, since memory sets the pace."""
    rows, width = panel.shape
    mirrored = np.zeros(width)
    quarter = (rows - width) // 4
    first = rows - 4 * quarter
    for i in range(first):
        total, factor = 0.0, vector[i] if i >= width else 0.0
        for j in range(width):
            total += panel[i, j] * vector[j]
            mirrored[j] += panel[i, j] * factor
        product[i] += total
    for a in range(first, first + quarter):  # Four streams keep more reads in flight than one.
        b, c, d = a + quarter, a + 2 * quarter, a + 3 * quarter
        ta = tb = tc = td = 0.0
        va, vb, vc, vd = vector[a], vector[b], vector[c], vector[d]
        for j in range(width):
            pa, pb, pc, pd, v = panel[a, j], panel[b, j], panel[c, j], panel[d, j], vector[j]
            ta, tb, tc, td = ta + pa * v, tb + pb * v, tc + pc * v, td + pd * v
            mirrored[j] += pa * va + pb * vb + pc * vc + pd * vd
        for i, total in (a, ta), (b, tb), (c, tc), (d, td):
            product[i] += total
    for j in range(width):
        product[j] += mirrored[j]
