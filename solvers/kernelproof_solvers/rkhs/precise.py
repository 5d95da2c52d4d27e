"""Features for a kernel whose matrix double precision cannot hold.

Rounding K loses its small eigenvalues, which matter when λ is smaller still. So we factor K = ΦΦᵀ
by pivoted Cholesky in as many bits as it takes, and round Φ instead. Each column keeps its own
scale and, scaled, the columns are well conditioned, so ridge regression on Φ is easy in double
precision. The factorisation stops once the rest of K cannot matter, which for a smooth kernel is
after few columns.

The null space joins the kernel with so large a factor that its penalty vanishes.
"""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx
from numpy.typing import NDArray

from ..kernels import Kernel, as_balls
from ..validation import AccuracyError, Floats
from .null_space import NullSpace

Balls = NDArray[np.object_]

TRUNCATION = 1e-11  # The most, relative to y, that the omitted columns change the fit anywhere.
GUARD_BITS = 128
BLOCK = 8  # Finished columns move to FLINT's matrices in groups of this many.
MOST_WORK = 6e9  # In units of about 10 ns.

_midpoints = np.frompyfunc(arb.mid, 1, 1)  # Radii grow far faster than the true errors do.
_precision_lock = threading.RLock()


@dataclass(frozen=True)
class PreciseFunction:
    """A kernel expansion whose terms cancel. FLINT's numbers do not pickle, so it holds ints."""

    kernel: Kernel
    null: NullSpace
    centres: Floats
    coef: list[tuple[int, int]]  # Mantissa and exponent: for the null space, then the centres.
    bits: int

    def __call__(self, X: Floats) -> Floats:
        values = np.empty(len(X))
        step = max(1, 2**15 // len(self.coef))
        with _precision(self.bits):
            coef = np.array([arb(pair) for pair in self.coef])
            for start in range(0, len(X), step):
                rows = X[start : start + step]
                terms = np.hstack(
                    [self.null(rows, as_balls), self.kernel.precise(rows, self.centres)]
                )
                values[start : start + step] = terms @ coef
        return values

    def rounded(self) -> Floats:
        with _precision(self.bits):
            return np.array([float(arb(pair)) for pair in self.coef])


class PreciseFeatures:
    """Φ at the training rows, as `matrix`: good for these weights and any λ from `lam` up."""

    def __init__(self, kernel: Kernel, null: NullSpace, X: Floats, w: Floats, lam: float) -> None:
        self.kernel, self.null, self.X = kernel, null, X
        # Sizes as powers of two, since their ratios can overflow.
        size = math.log2(kernel.diagonal(X).max() or 1.0)
        ridge = math.log2(lam) - math.log2(w.max()) - math.log2(np.sum(w / w.max()))
        # An omitted k(x, xᵢ) is at most √(k(x, x)·rest of k(xᵢ, xᵢ)), and |αᵢ| is about wᵢ·y/λ.
        floor = math.floor(2 * (min(ridge, size) + math.log2(TRUNCATION)) - size)
        self.boost = math.ceil(max(size, math.log2(lam) - math.log2(w.min())) + GUARD_BITS)
        self.bits = math.ceil((self.boost if null.size else size) - floor) + GUARD_BITS
        with _precision(self.bits):
            self._factor(as_balls(w), arb((1, floor)))

    def _factor(self, w: Balls, floor: arb) -> None:
        X, n = self.X, len(self.X)
        self.lines = self.null(X, as_balls)
        self.boosted = self.lines * arb((1, self.boost))
        rest = _midpoints(_diagonal(self.kernel, X) + (self.boosted * self.lines).sum(axis=1))
        blocks: list[arb_mat] = []
        recent: list[Balls] = []
        rounded: list[Floats] = []
        self.pivots: list[int] = []
        self.triangle: list[list[arb]] = []
        while (open_rows := np.flatnonzero(rest > floor)).size:
            _require_affordable(n, X.shape[1], len(self.pivots) + 1)
            pivot = int(open_rows[np.argmax(_midpoints(rest[open_rows] * w[open_rows]))])
            row: list[arb] = []
            explained = arb_mat(n, 1)
            for block in blocks:
                row += [block[pivot, j] for j in range(BLOCK)]
                explained += block * arb_mat(BLOCK, 1, row[-BLOCK:])
            column = self.kernel.precise(X, X[[pivot]])[:, 0] - np.array(explained.entries())
            if self.null.size:
                column += self.boosted @ self.lines[pivot]
            for earlier in recent:
                row.append(earlier[pivot])
                column -= earlier * earlier[pivot]
            column = _midpoints(column / rest[pivot].sqrt())
            column[self.pivots] = arb(0)
            rest = _midpoints(rest - column * column)
            rest[pivot] = arb(0)
            self.pivots.append(pivot)
            self.triangle.append([*row, column[pivot]])
            rounded.append(column.astype(np.float64))
            recent.append(column)
            if len(recent) == BLOCK:
                blocks.append(arb_mat(np.array(recent).T.tolist()))
                recent = []
        self.matrix = np.array(rounded).reshape(-1, n).T

    def function(self, beta: Floats) -> PreciseFunction:
        """x -> φ(x)·beta, as an expansion on the pivot rows."""
        with _precision(self.bits):
            coef = as_balls(beta)
            for j, row in reversed(list(enumerate(self.triangle))):
                coef[j] = (coef[j] / row[j]).mid()
                coef[:j] -= np.array(row[:j], dtype=object) * coef[j]
            every = np.concatenate([coef @ self.boosted[self.pivots], coef])
            pairs = [(int(m), int(e)) for m, e in (c.mid().man_exp() for c in every)]
        return PreciseFunction(self.kernel, self.null, self.X[self.pivots], pairs, self.bits)


def has_more_digits(kernel: Kernel) -> bool:
    """Whether the kernel has a formula, and is positive semidefinite."""
    return kernel.name not in ("callable", "precomputed") and kernel.coef0 >= 0


def _diagonal(kernel: Kernel, X: Floats) -> Any:
    if kernel.is_radial:
        return as_balls(np.ones(len(X)))
    groups = (X[start : start + 4] for start in range(0, len(X), 4))
    return np.concatenate([kernel.precise(group, group).diagonal() for group in groups])


def _require_affordable(rows: int, features: int, columns: int) -> None:
    if rows * columns * (columns + 500 + 60 * features) > MOST_WORK:
        raise AccuracyError(
            f"lam is too small beside the kernel matrix for double precision, and with {rows:,} "
            f"rows and a rank above {columns - 1:,} more precision would take too long. "
            "Use a larger lam, or centre and scale the features."
        )


@contextmanager
def _precision(bits: int) -> Iterator[None]:
    with _precision_lock, ctx.workprec(bits):  # FLINT has one setting for all threads.
        yield
