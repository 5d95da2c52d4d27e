"""A symmetric matrix held as column panels of its lower triangle, and its Cholesky factor.

Panels take half the memory of a square array, keep the work in matrix products, and return to
Python often enough for Ctrl-C. Panel j holds all rows from its diagonal block down, in C order, so
BLAS sees any run of its rows, transposed, without a copy. All calls go to SciPy's BLAS: NumPy has
its own, and the idle threads of one would slow the other.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, get_blas_funcs, get_lapack_funcs

from .compiled import compiled, in_threads
from .kernels import Kernel
from .validation import Floats, require_memory

NEGLIGIBLE = 1e-18  # Beside a unit diagonal. Keeping such entries leads to slow subnormal products.


class Gram:
    """The kernel matrix of the training rows."""

    def __init__(self, kernel: Kernel, X: Floats, centres: Floats) -> None:
        self.n = len(X)
        self.width = 128 if self.n < 1500 else 256 if self.n < 5000 else 512
        self.starts = range(0, self.n, self.width)
        require_memory(6 * self.n * (self.n + self.width), "the kernel matrix and its factor")
        self.panels = self.allocate(np.float64)
        for start, panel in zip(self.starts, self.panels, strict=True):
            kernel.fill(X[start:], centres[start : start + self.width], panel)
        self.diagonal = np.concatenate([panel.diagonal() for panel in self.panels])

    def allocate(self, dtype: type) -> list[NDArray[Any]]:
        shapes = [(self.n - start, min(self.width, self.n - start)) for start in self.starts]
        ends = np.cumsum([rows * columns for rows, columns in shapes])
        parts = np.split(np.empty(ends[-1], dtype), ends[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def __matmul__(self, vector: Floats) -> Floats:
        product = np.zeros(self.n)
        for start, panel in zip(self.starts, self.panels, strict=True):
            end = start + self.width
            product[start:] += blas.dgemv(1, panel.T, vector[start:end], trans=1)
            if end < self.n:
                product[start:end] += blas.dgemv(1, panel[self.width :].T, vector[end:])
        return product


class Cholesky:
    """The factor of K + diag(ridge) in single or double precision. May raise LinAlgError.

    The matrix is first scaled to a unit diagonal, which brings it into single precision's range.
    """

    def __init__(self, gram: Gram, ridge: Floats, dtype: type) -> None:
        require_memory((4 + np.dtype(dtype).itemsize / 2) * gram.n**2, "the kernel's factor")
        if (gram.diagonal + ridge).min() <= 0:
            raise np.linalg.LinAlgError
        self.scale = scale = 1 / np.sqrt(gram.diagonal + ridge)
        self.dtype, self.width = dtype, gram.width
        self.panels = list(zip(gram.starts, gram.allocate(dtype), strict=True))
        in_threads(
            lambda j: _rescale(gram.panels[j], scale[gram.starts[j] :], self.panels[j][1]),
            range(len(self.panels)),
        )
        gemm, trsm = get_blas_funcs(("gemm", "trsm"), dtype=dtype)
        potrf = get_lapack_funcs("potrf", dtype=dtype)
        for j, (start, panel) in enumerate(self.panels):
            top, below = panel[: self.width].T, panel[self.width :].T
            for earlier_start, earlier in self.panels[:j]:
                rows = earlier[start - earlier_start :]
                gemm(-1, rows[: self.width].T, rows.T, 1, panel.T, trans_a=1, overwrite_c=1)
            if potrf(top, overwrite_a=1)[1]:
                raise np.linalg.LinAlgError
            if below.size:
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


@compiled
def _rescale(panel: Floats, scale: Floats, out: NDArray[Any]) -> None:
    for i in range(panel.shape[0]):
        for j in range(panel.shape[1]):
            entry = panel[i, j] * scale[i] * scale[j]
            out[i, j] = entry if abs(entry) > NEGLIGIBLE else 0.0
    for j in range(panel.shape[1]):
        out[j, j] = 1.0
