"""A primal-dual interior-point method for kernels with few explicit features.

It keeps w apart from Φᵀβ and solves only systems of the size of w, so its cost is linear in the
rows, and neither a large C nor the scales of the features slow it. It only proposes a β: the
caller finishes and certifies it. The steps are Mehrotra's predictor and corrector, for

    minimise ½|w|² + Σ cᵢξᵢ    with    sᵢ(φᵢ·w + b − levelᵢ) + ξᵢ = tᵢ,    ξ, t ≥ 0,

which has one constraint for each side on which a row can lose. αᵢ and μᵢ = cᵢ − αᵢ are the
multipliers of tᵢ and ξᵢ.
"""

import numpy as np
from scipy.linalg import lapack, qr, solve_triangular

from ..kernels import ball_product
from ..validation import Floats
from .dual import Dual, Numbers

_STEPS = 150
_BLOCK = 2**17


def estimated_cost(rows: int, features: float) -> float:
    """Rough nanoseconds."""
    return 25 * (1e5 + rows * (60 + 2 * features + 0.02 * features**2) + 0.01 * features**3)


def propose(features: Numbers, dual: Dual) -> Floats:
    """A nearly optimal β, with its bounded coefficients exactly at their bounds."""
    A, penalty = _design(features, dual.intercept)
    n = len(A)
    above, below = np.flatnonzero(dual.hi > 0), np.flatnonzero(dual.lo < 0)
    rows = np.concatenate([above, below])
    sign = np.concatenate([np.ones(len(above)), -np.ones(len(below))])
    cap = np.concatenate([dual.hi[above], -dual.lo[below]])
    level = sign * dual.y[rows] - dual.epsilon

    w = np.zeros(A.shape[1])
    pairs = np.array([[cap / 2, cap / 2], [np.maximum(-level, 0) + 1, np.maximum(level, 0) + 1]])
    (alpha, mu), (t, xi) = multipliers, slacks = pairs
    before = pairs.copy()
    for _ in range(_STEPS):
        products = multipliers * slacks
        primal = w @ penalty @ w / 2 + cap @ xi
        if not products.sum() > 1e-12 * primal + 1e-300:
            break
        weight = 1 / (t / alpha + xi / mu)
        factor = _factor(A, np.asarray(np.bincount(rows, weight, n), np.float64), penalty)
        if factor is None:
            break
        shortfall = level - sign * (A @ w)[rows] - xi + t
        wanted = -products
        for corrector in (False, True):
            pull = weight * (shortfall + wanted[0] / alpha - wanted[1] / mu)
            right = np.bincount(rows, sign * (alpha + pull), n) @ A - penalty @ w
            dw = lapack.dpotrs(factor, right)[0]
            change = np.empty_like(pairs)
            change[0, 0] = pull - weight * sign * (A @ dw)[rows]
            change[0, 1] = -change[0, 0]
            change[1] = (wanted - slacks * change[0]) / multipliers
            step = 1 / max(1.0, -(change / pairs).min() / 0.995)
            if not corrector:
                second_order = change[0] * change[1]
                left = max(0.0, 1 - step + step**2 * second_order.sum() / products.sum())
                # The path is weighted by c, so that light rows settle as early as heavy ones.
                wanted += left**3 * products.sum() / (2 * cap.sum()) * cap - second_order
        if not (step > 1e-8 and np.isfinite(change).all()):
            break
        before[...] = pairs
        w += step * dw
        pairs += step * change

    # Of a multiplier and its slack, the one that vanishes is the one that shrank more.
    shrinkage = pairs / before
    vanishes = (shrinkage[0] < shrinkage[1]) & (shrinkage[0] < 0.9)
    alpha = np.where(vanishes[0], 0.0, np.where(vanishes[1], cap, np.minimum(alpha, cap)))
    return np.asarray(np.bincount(rows, sign * alpha, n))


def _design(features: Numbers, intercept: bool) -> tuple[Floats, Floats]:
    """Columns of unit length that span the same functions, and the penalty matrix on them.

    Nearly parallel columns, such as powers of years, are eliminated against each other. A pass
    gains the digits of a double, so features that have more digits get several.
    """
    n, d = features.shape
    precise = features.dtype == object
    columns = features - features.sum(axis=0) / n if intercept else features
    A, transform = np.ones((n, d + intercept)), np.eye(d)
    A[:, :d] = columns
    for _ in range(8 if precise else 1):
        products = A[:, :d].T @ A[:, :d]
        if not lapack.dpotrf(products + np.diag(1e-300 - 1e-8 * products.diagonal()))[1]:
            break
        R, order = qr(A[:, :d], mode="raw", pivoting=True)[1:]
        pivots = np.where(R.diagonal() == 0, 1.0, R.diagonal())[:, None]
        step = solve_triangular(R / pivots, np.eye(d), unit_diagonal=True)[order.argsort()]
        columns = ball_product(columns, step) if precise else columns @ step
        A[:, :d], transform = columns, transform @ step
    lengths = np.sqrt(np.einsum("ij,ij->j", A, A))
    lengths[lengths < 1e-100] = 1
    A /= lengths
    transform /= lengths[:d]
    return A, np.pad(transform.T @ transform, (0, int(intercept)))


def _factor(A: Floats, weights: Floats, penalty: Floats) -> Floats | None:
    """The Cholesky factor of Aᵀ·diag(weights)·A + penalty, nudged to be definite."""
    matrix, roots = penalty.copy(), np.sqrt(weights)[:, None]
    step = max(512, _BLOCK // A.shape[1])
    for start in range(0, len(A), step):
        scaled = A[start : start + step] * roots[start : start + step]
        matrix += scaled.T @ scaled
    for nudge in (1e-15, 1e-12, 1e-9):
        factor, failed = lapack.dpotrf(matrix + np.diag(nudge * matrix.diagonal()))
        if not failed:
            return np.asarray(factor)
    return None
