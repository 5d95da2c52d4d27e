"""The kernels, each as a matrix, as a sum over centres, and in as many digits as are asked for.

| Name | k(x, z) |
| --- | --- |
| linear | x·z |
| poly, polynomial | (gamma·x·z + coef0)^degree |
| rbf, gaussian | exp(−gamma·|x − z|²) |
| exponential | exp(−gamma·|x − z|) |
| min | Σ min(xₖ, zₖ), for x ≥ 0 |
| k0 | 1 + x·z |
| k1 | Σ ∫₀^∞ (xₖ − u)₊(zₖ − u)₊ du, for x ≥ 0 |

A callable maps two matrices of rows to their kernel matrix. With "precomputed", each row of X holds
its kernel values against the training rows, and a centre is the number of a training row.
"""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations_with_replacement
from numbers import Real
from typing import Any

import numpy as np
from flint import arb, arb_mat
from numpy.typing import ArrayLike, NDArray

from . import tiles
from .validation import Floats, Indices, checked_choice, checked_number

KernelFunction = Callable[[Floats, Floats], ArrayLike]

_NAMES = ("linear", "poly", "rbf", "exponential", "min", "k0", "k1", "precomputed")
_ALIASES = {"polynomial": "poly", "gaussian": "rbf"}
_FORMS = {
    "linear": tiles.POLYNOMIAL,
    "poly": tiles.POLYNOMIAL,
    "k0": tiles.POLYNOMIAL,
    "rbf": tiles.GAUSSIAN,
    "exponential": tiles.EXPONENTIAL,
}
_BLOCK = 2**20  # Entries of a matrix that is formed only to be summed.
as_balls: Callable[[Any], NDArray[Any]] = np.frompyfunc(arb, 1, 1)


@dataclass(frozen=True)
class Kernel:
    """A kernel with its parameters settled. Linear and k0 carry theirs as polynomials."""

    name: str
    gamma: float = 1.0
    degree: int = 1
    coef0: float = 0.0
    function: KernelFunction | None = None

    @property
    def is_polynomial(self) -> bool:
        return _FORMS.get(self.name) == tiles.POLYNOMIAL

    @property
    def is_radial(self) -> bool:
        return self.name in ("rbf", "exponential")

    def check_domain(self, X: Floats) -> None:
        if self.name in ("min", "k1") and X.min() < 0:
            raise ValueError(f"The {self.name} kernel needs features ≥ 0, but X has {X.min():g}.")

    def centres(self, X: Floats, rows: Indices) -> Floats:
        """What to keep of these training rows, to pass later as `centres`."""
        return rows[:, None].astype(np.float64) if self.name == "precomputed" else X[rows]

    def matrix(self, X: Floats, centres: Floats, dtype: type = np.float64) -> NDArray[Any]:
        """k(X[i], centres[j]) at [i, j], as float64 or float32."""
        out: NDArray[Any] = np.empty((len(X), len(centres)), dtype)
        self.fill(X, centres, out)
        return out

    def fill(self, X: Floats, centres: Floats, out: NDArray[Any]) -> None:
        """`matrix`, written into a C-ordered array. Any spare columns get finite junk."""
        if self.name in _FORMS:
            tiles.fill_matrix(self.shape, X, centres, out)
            return
        step = max(1, _BLOCK // max(1, len(centres)))
        for start in range(0, len(X), step):
            out[start : start + step, : len(centres)] = self._plain(
                X[start : start + step], centres
            )

    def sums(
        self,
        X: Floats,
        centres: Floats,
        coef: Floats,
        rows: Indices | None = None,
        dtype: type = np.float64,
        twins: bool = False,
    ) -> Floats:
        """`matrix(X[rows], centres, dtype) @ coef` without the matrix. `coef` may have columns.

        `twins` promises that the first of those rows are the centres, which saves work.
        """
        rows = np.arange(len(X)) if rows is None else rows
        if self.name in _FORMS:
            columns = coef[:, None] if coef.ndim == 1 else coef
            sums = tiles.kernel_sums(self.shape, X, rows, centres, columns, dtype, twins)
            return sums[0] if coef.ndim == 1 else sums.T
        out = np.zeros((len(rows), *coef.shape[1:]))
        if len(centres):
            step = max(1, _BLOCK // max(len(centres), X.shape[1]))
            for start in range(0, len(rows), step):
                out[start : start + step] = (
                    self._plain(X[rows[start : start + step]], centres) @ coef
                )
        return out

    def diagonal(self, X: Floats) -> Floats:
        """k(x, x) for each training row."""
        if self.is_radial:
            return np.ones(len(X))
        if self.is_polynomial:
            return np.asarray(
                (self.gamma * np.einsum("ij,ij->i", X, X) + self.coef0) ** self.degree
            )
        if self.name == "precomputed":
            return X.diagonal().copy()
        blocks = (X[start : start + 64] for start in range(0, len(X), 64))
        return np.concatenate([self._plain(block, block).diagonal() for block in blocks])

    def feature_count(self, p: int) -> float:
        """The number of columns of `features`; infinite if there is no such map."""
        if not self.is_polynomial or self.coef0 < 0:
            return math.inf
        return math.comb(p + (self.coef0 > 0) + self.degree - 1, self.degree)

    def features(self, X: NDArray[Any]) -> NDArray[Any]:
        """Φ with k(X[i], X[j]) = Φ[i]·Φ[j], for doubles or python-flint balls.

        If coef0 > 0, the first column is the constant.
        """
        root: Callable[[float], Any] = (lambda v: arb(v).sqrt()) if X.dtype == object else math.sqrt
        base = X if self.gamma == 1 else X * root(self.gamma)
        if self.coef0 > 0:
            base = np.column_stack([np.full(len(X), root(self.coef0)), base])
        if self.degree == 1:
            return base
        terms = list(combinations_with_replacement(range(base.shape[1]), self.degree))
        repeats = [math.prod(map(math.factorial, Counter(term).values())) for term in terms]
        out = np.tile([root(math.factorial(self.degree) // r) for r in repeats], (len(X), 1))
        for factor in zip(*terms, strict=True):
            out *= base[:, factor]
        return out

    def precise(self, X: Floats, centres: Floats) -> NDArray[np.object_]:
        """`matrix` as python-flint balls, at the precision of `flint.ctx`.

        The values of a callable or precomputed kernel are taken to be exact.
        """
        if self.name in ("callable", "precomputed"):
            return np.asarray(as_balls(self._plain(X, centres)))
        if self.name in ("min", "k1"):
            return self._additive(X, centres, as_balls)
        A, B = as_balls(X), as_balls(centres)
        dots = ball_product(A, B.T)
        if self.is_polynomial:
            return np.asarray((dots * arb(self.gamma) + arb(self.coef0)) ** self.degree)
        if self.name == "rbf":
            squares = (A * A).sum(axis=1)[:, None] + (B * B).sum(axis=1) - dots - dots
            return np.asarray(np.exp(squares * arb(-self.gamma)))
        squares = sum((a[:, None] - b) ** 2 for a, b in zip(A.T, B.T, strict=True))
        return np.asarray(np.exp(np.sqrt(squares) * arb(-self.gamma)))

    @property
    def shape(self) -> tiles.Shape:
        """A polynomial or radial kernel, as compiled code takes it."""
        return _FORMS[self.name], self.gamma, self.coef0, self.degree

    def _plain(self, X: Floats, centres: Floats) -> Floats:
        if self.name == "precomputed":
            return X[:, centres[:, 0].astype(np.intp)]
        if self.function is None:
            return self._additive(X, centres, np.asarray)
        values = np.asarray(self.function(X, centres), dtype=np.float64)
        if values.shape != (len(X), len(centres)):
            raise ValueError(
                f"The kernel function must return a matrix of shape {len(X), len(centres)} for "
                f"{len(X)} and {len(centres)} rows, but it returned shape {values.shape}."
            )
        if not np.isfinite(values).all():
            raise ValueError("The kernel function returned NaN or infinity.")
        return values

    def _additive(self, X: Floats, centres: Floats, number: Callable[..., Any]) -> NDArray[Any]:
        total: Any = 0
        for x, z in zip(X.T, centres.T, strict=True):
            low = number(np.minimum.outer(x, z))
            if self.name == "k1":
                low = low * low * (3 * number(np.maximum.outer(x, z)) - low) / 6
            total = total + low
        return np.asarray(total)


def ball_product(A: NDArray[Any], B: NDArray[Any]) -> NDArray[np.object_]:
    """A @ B as python-flint balls; several times quicker than NumPy's loop over objects."""
    left, right = (arb_mat(len(M), M.shape[1], M.ravel().tolist()) for M in (A, B))
    return np.array((left * right).entries(), dtype=object).reshape(len(A), B.shape[1])


def make_kernel(
    kernel: object, gamma: object, degree: object, coef0: object, X: Floats, weights: Floats
) -> Kernel:
    """Check an estimator's kernel parameters against its training data, and settle gamma."""
    if callable(kernel):
        return Kernel("callable", function=kernel)
    checked_choice("kernel", kernel, (*_NAMES, *_ALIASES))
    name = _ALIASES.get(str(kernel), str(kernel))
    if name == "precomputed":
        _check_gram(X)
    if name not in ("poly", "rbf", "exponential"):
        plain = Kernel(name, coef0=float(name == "k0"))
        plain.check_domain(X)
        return plain
    if gamma is None or isinstance(gamma, str):
        checked_choice("gamma", gamma, ("scale", "auto", None))
        gamma = _scale_gamma(X, weights, name) if gamma == "scale" else 1 / X.shape[1]
    width = checked_number("gamma", gamma, zero=True)
    if name != "poly":
        return Kernel(name, width)
    if not isinstance(degree, Real) or degree < 0 or not float(degree).is_integer():
        raise ValueError(f"degree must be a non-negative integer, not {degree!r}.")
    if not isinstance(coef0, Real) or not math.isfinite(coef0):
        raise ValueError(f"coef0 must be a finite number, not {coef0!r}.")
    return Kernel(name, width, int(float(degree)), float(coef0))


def _scale_gamma(X: Floats, weights: Floats, name: str) -> float:
    """1/(p·variance of all entries); its root for the exponential kernel, which has no square."""
    share = weights / weights.max()
    share /= share.sum() * X.shape[1]
    shifted = X - X[weights.argmax(), 0]  # Exactly zero if X is constant.
    shifted -= np.einsum("i,ij->", share, shifted)
    spread = float(np.einsum("i,i->", share, np.einsum("ij,ij->i", shifted, shifted))) * X.shape[1]
    if 1e-290 < spread < 1e300:
        return 1 / (math.sqrt(spread) if name == "exponential" else spread)
    if shifted[weights > 0].any():
        raise ValueError("The variance of X is beyond double precision; rescale the features.")
    return 1.0


def _check_gram(K: Floats) -> None:
    if K.shape[0] != K.shape[1]:
        raise ValueError(f"A precomputed kernel must be a square matrix, not of shape {K.shape}.")
    allowed = 1e-5 * np.abs(K.diagonal()).max()  # It may have been computed in single precision.
    for start in range(0, len(K), 64):
        rows = slice(start, start + 64)
        if np.abs(K[rows, start:] - K[start:, rows].T).max() > allowed:
            raise ValueError("A precomputed kernel must be a symmetric matrix.")
