"""The kernel matrix of one problem's rows, never formed whole: only blocks and products."""

from concurrent.futures import CancelledError
from functools import cached_property
from threading import Event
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
        self,
        kernel: Kernel,
        X: Floats,
        diagonal: Floats,
        rows: Indices,
        memory: float,
        abandoned: Event,
    ) -> None:
        self.kernel, self.X, self.rows, self.memory = kernel, X, rows, memory
        self.abandoned = abandoned
        self.diagonal = diagonal[rows]
        self.roots = np.sqrt(self.diagonal)
        self.largest = float(self.diagonal.max())
        self.is_linear = kernel.name == "linear"
        self._storage, self._block, self._held = np.empty(0, np.uint8), np.empty((0, 0)), rows[:0]

    @cached_property
    def entry_cost(self) -> float:
        """Rough nanoseconds for one entry in single precision."""
        if self.kernel.is_radial or self.kernel.is_polynomial:
            return 0.2 + 0.008 * int(self.X.shape[1])
        return 3.0

    @cached_property
    def leverage(self) -> float:
        """How much an outlier magnifies the errors at typical rows, beyond a hundredfold."""
        if self.kernel.is_radial or not self.largest:
            return 1.0
        roots = np.sort(self.roots[self.roots > 0])
        return max(1.0, float(roots[-1] / roots[len(roots) // 2]) / 100)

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
        reusable = self.entry_cost > 0.5 and old.dtype == dtype and len(held) >= m > 1500
        places = held.searchsorted(rows).clip(max=len(held) - 1) if reusable else None
        if size > len(self._storage):
            del self._storage, old
            self._storage, places = aligned(size, np.uint8), None
        K: NDArray[Any] = self._storage[:size].view(dtype).reshape(shape)
        self._block = K
        if places is not None and (held[places] == rows).all():
            for k, place in enumerate(
                places
            ):  # Rows are sorted, so each is read before it is lost.
                K[k, :m] = old[place].take(places)
        else:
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
