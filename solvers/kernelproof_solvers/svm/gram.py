"""The kernel matrix of one problem's rows, which is never formed whole: only blocks and products."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels import Kernel
from ..simd import aligned, padded
from ..validation import Floats, Indices

_ONE = np.ones(1)


class Gram:
    """Problem row i is row `rows[i]` of X. A block may take `memory` bytes."""

    def __init__(
        self, kernel: Kernel, X: Floats, diagonal: Floats, rows: Indices, memory: float
    ) -> None:
        self.kernel, self.X, self.rows, self.memory = kernel, X, rows, memory
        self.diagonal = diagonal[rows]
        self.roots = np.sqrt(self.diagonal)
        self.largest = float(self.diagonal.max())
        self.is_linear = kernel.name == "linear"
        self._storage = np.empty(0, np.uint8)

    @cached_property
    def entry_cost(self) -> float:
        """Rough nanoseconds for one entry in single precision."""
        if self.kernel.is_radial or self.kernel.is_polynomial:
            return 0.15 + 0.007 * self.X.shape[1]
        return 3.0

    def points(self, rows: Indices) -> Floats:
        return self.X[self.rows[rows]]

    def centres(self, rows: Indices) -> Floats:
        return self.kernel.centres(self.X, self.rows[rows])

    def block(self, rows: Indices, spare: int, dtype: type) -> NDArray[Any]:
        """K[rows, rows], bordered by zeros: `spare` rows, and columns up to whole vectors.

        The next block overwrites it.
        """
        m = len(rows)
        shape = (m + spare, padded(m + spare))
        size = shape[0] * shape[1] * np.dtype(dtype).itemsize
        if size > len(self._storage):
            del self._storage
            self._storage = aligned(size, np.uint8)
        K = self._storage[:size].view(dtype).reshape(shape)
        self.kernel.fill_block(self.X, self.rows[rows], K[:m])
        K[m:], K[:, m:] = 0, 0
        return K

    def times(self, coef: Floats, columns: Indices, rows: Indices, dtype: type) -> Floats:
        """K[rows, columns] @ coef."""
        if self.is_linear:
            w = np.einsum("i,ij->j", coef, self.points(columns))
            return self.kernel.sums(self.X, w[None], _ONE, self.rows[rows])
        if dtype is np.float64 and len(columns) > 256:
            # Rows often come sorted by class. Mixed signs keep the partial sums small.
            order = np.argsort(columns * 0.6180339887498949 % 1)
            coef, columns = coef[order], columns[order]
        return self.kernel.sums(self.X, self.centres(columns), coef, self.rows[rows], dtype)
