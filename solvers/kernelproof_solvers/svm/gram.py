"""The kernel matrix of one problem's rows, as blocks and products."""

from concurrent.futures import CancelledError
from functools import cached_property
from threading import Event
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compiled import compiled, compiled_with, in_threads
from ..kernels import Kernel
from ..simd import aligned, padded
from ..tiles import read_only
from ..validation import Floats, Indices


def entry_cost(kernel: Kernel, X: Floats) -> float:
    """Rough nanoseconds to compute one entry in single precision."""
    p = int(X.shape[1])
    if kernel.is_radial or kernel.is_polynomial:
        return 0.35 + 0.012 * p
    return 10.0 if kernel.function else 3.0 * p


class Gram:
    """Problem row i is row `rows[i]` of X. A block may take `memory` bytes.

    `dense` is the kernel matrix of all of X, if it was given or was worth keeping.
    """

    def __init__(
        self,
        kernel: Kernel,
        X: Floats,
        dense: Floats | None,
        diagonal: Floats,
        rows: Indices,
        memory: float,
        abandoned: Event,
    ) -> None:
        self.kernel, self.X, self.dense, self.rows, self.memory = kernel, X, dense, rows, memory
        self.abandoned = abandoned
        self.diagonal = diagonal[rows]
        self.roots = np.sqrt(self.diagonal)
        self.largest = float(self.diagonal.max())
        self.is_linear = kernel.name == "linear"
        self._storage, self._block, self._held = np.empty(0, np.uint8), np.empty((0, 0)), rows[:0]

    @cached_property
    def entry_cost(self) -> float:
        return entry_cost(self.kernel, self.X) if self.dense is None else 0.5

    @property
    def is_dear(self) -> bool:
        """Whether a kernel value costs more to compute than to store and read back."""
        return self.entry_cost > 1.2 and not self.is_linear

    @cached_property
    def leverage(self) -> float:
        """How much an outlier magnifies the errors at typical rows, beyond a hundredfold."""
        if self.kernel.is_radial or not self.largest:
            return 1.0
        roots = np.sort(self.roots[self.roots > 0])
        return max(1.0, float(roots[-1] / roots[len(roots) // 2]) / 100)

    def bounds(self, C: float, weights: Floats) -> Floats:
        """C times the weights, if the solver's arithmetic can take that."""
        if not C * float(weights.max()) * max(self.largest, 1.0) < 1e150:
            raise ValueError("C times the weights and the kernel overflows; lower C.")
        if not C * float(weights.min()) > 0:
            raise ValueError("C times the smallest weight underflows to zero; raise C.")
        return C * weights

    def keep_matrix(self) -> None:
        """Compute all of K now, in double precision, if there is room for it beside a block."""
        if self.dense is None and 12 * (len(self.rows) + 64) ** 2 < self.memory:
            self.X, self.rows = self.X[self.rows], np.arange(len(self.rows))
            self.dense, self.entry_cost = self.kernel.matrix(self.X, self.X), 0.5
            self.memory -= self.dense.nbytes

    def check_wanted(self) -> None:
        """Only the main thread sees Ctrl-C. This ends the work of the others."""
        if self.abandoned.is_set():
            raise CancelledError

    def points(self, rows: Indices) -> Floats:
        return self.X[self.rows[rows]]

    def centres(self, rows: Indices) -> Floats:
        return self.kernel.centres(self.X, self.rows[rows])

    def block(self, rows: Indices, spare: int, dtype: type) -> NDArray[Any]:
        """K[rows, rows], bordered by zeros: `spare` rows, and columns up to whole vectors.

        The next block overwrites it.
        """
        m, old, held = len(rows), self._block, self._held
        shape = (m + spare, padded(m + spare))
        size = shape[0] * shape[1] * np.dtype(dtype).itemsize
        self._block, self._held = np.empty((0, 0)), rows
        reusable = old.dtype == dtype and len(held) >= m and self.entry_cost > 0.7 + 1000 / m
        places = held.searchsorted(rows).clip(max=len(held) - 1) if reusable else None
        if size > len(self._storage):
            del self._storage, old
            self._storage, places = aligned(size, np.uint8), None
        K: NDArray[Any] = self._storage[:size].view(dtype).reshape(shape)
        self._block = K
        if places is not None and (held[places] == rows).all():
            # Rows are sorted, so none is overwritten before it is read.
            _gather(read_only(old), places, places, K)
        elif self.dense is not None:
            dense, sources = read_only(self.dense), self.rows[rows]
            in_threads(
                lambda top: _gather(dense, sources[top : top + 512], sources, K[top:]),
                range(0, m, 512),
            )
        else:
            points = self.points(rows)
            self.kernel.fill(points, points, K[:m])
        K[m:], K[:, m:] = 0, 0
        return K

    def times(self, coef: Floats, columns: Indices, rows: Indices, dtype: type) -> Floats:
        """K[rows, columns] @ coef."""
        if not len(rows):
            return np.empty(0)
        if many := dtype is np.float64 and len(columns) > 256:
            # Rows often come sorted by class. Mixed signs keep the partial sums small.
            order = np.argsort(columns * 0.6180339887498949 % 1)
            coef, columns = coef[order], columns[order]
        if self.dense is not None:
            sums = np.zeros(len(self.dense))
            _add_rows(read_only(self.dense), self.rows[columns], coef, sums)
            return sums[self.rows[rows]]
        if self.is_linear:
            X, w, sums = read_only(self.X), np.zeros(self.X.shape[1]), np.empty(len(rows))
            _add_rows(X, self.rows[columns], coef, w)
            _dot_rows(X, self.rows[rows], w, sums)
            return sums
        centres = self.centres(columns)
        if many and len(others := np.setdiff1d(rows, columns, True)) == len(rows) - len(columns):
            order, sums = np.concatenate([columns, others]), np.empty(len(self.rows))
            sums[order] = self.kernel.sums(self.X, centres, coef, self.rows[order], twins=True)
            return sums[rows]
        return self.kernel.sums(self.X, centres, coef, self.rows[rows], dtype)


@compiled
def _gather(source: NDArray[Any], rows: Indices, columns: Indices, out: NDArray[Any]) -> None:
    for i in range(len(rows)):
        row = np.uintp(rows[i])
        for j in range(len(columns)):
            out[i, j] = source[row, np.uintp(columns[j])]


@compiled
def _add_rows(source: Floats, rows: Indices, coef: Floats, sums: Floats) -> None:
    for k in range(len(rows)):
        row, factor = np.uintp(rows[k]), coef[k]
        for j in range(len(sums)):
            sums[j] += factor * source[row, j]


@compiled_with(fastmath={"reassoc", "contract"})
def _dot_rows(source: Floats, rows: Indices, w: Floats, sums: Floats) -> None:
    for k in range(len(rows)):
        row, total = np.uintp(rows[k]), 0.0
        for j in range(len(w)):
            total += source[row, j] * w[j]
        sums[k] = total
