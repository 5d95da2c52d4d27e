"""The functions that a kernel fit does not penalise: none, the constants, or the lines."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import qr

from ..kernels import Kernel
from ..validation import Floats, Indices

NULL_SPACES = (None, "constant", "linear")


def harmless_origin(kernel: Kernel, null_space: str | None, X: Floats) -> Floats:
    """An origin that takes the offsets out of X without changing the fit, or else zeros.

    Moving the origin changes the linear and min kernels by what a free constant absorbs, and K¹ by
    what free lines do. Only a feature that spans less than a factor of two moves, which is exact.
    """
    needs_constant = kernel.name == "min" or (kernel.is_polynomial and kernel.degree == 1)
    if not ((needs_constant and null_space) or (kernel.name == "k1" and null_space == "linear")):
        return np.zeros(X.shape[1])
    low, high = X.min(axis=0), X.max(axis=0)
    return np.where((high / 2 <= low) | (high <= low / 2), low, 0)


@dataclass(frozen=True)
class NullSpace:
    """A constant, if `size` > 0, and the standardised features in `columns`."""

    size: int
    columns: Indices
    centre: Floats
    spread: Floats

    @classmethod
    def named(cls, name: str | None, X: Floats, w: Floats) -> "NullSpace":
        if name != "linear":
            return cls(int(name == "constant"), np.empty(0, np.intp), np.empty(0), np.empty(0))
        columns = np.flatnonzero(np.ptp(X, axis=0))
        if len(columns) > 1:  # A feature that the others determine adds nothing.
            shifted = X[:, columns] - X[0, columns]
            triangle, order = qr(shifted / np.abs(shifted).max(axis=0), mode="r", pivoting=True)
            pivots = np.abs(triangle.diagonal())
            columns = columns[np.sort(order[: np.count_nonzero(pivots > 1e-13 * pivots[0])])]
        centre = np.average(X[:, columns], axis=0, weights=w / w.max())
        return cls(1 + len(columns), columns, centre, np.ptp(X[:, columns], axis=0))

    def __call__(self, X: Floats, number: Any = np.asarray) -> NDArray[Any]:
        """The basis at X. `number` converts arrays to the arithmetic to use."""
        lines = (number(X[:, self.columns]) - number(self.centre)) / number(self.spread)
        return np.hstack([number(np.ones((len(X), min(self.size, 1)))), lines])

    def in_original_units(self, coef: Floats, features: int) -> tuple[float, Floats]:
        """The intercept and one slope for each feature."""
        slopes = np.zeros(features)
        slopes[self.columns] = coef[1:] / self.spread
        return float(coef[:1].sum() - slopes[self.columns] @ self.centre), slopes
