"""A primal-dual interior-point method for kernels with few explicit features.

It keeps w apart from Φᵀβ and solves only systems of the size of w, so its cost is linear in the
rows, and neither a large C nor the scales of the features slow it. It only proposes a β: the
caller finishes and certifies it. The steps are Mehrotra's predictor and corrector, for

    minimise ½|w|² + Σ cᵢξᵢ    with    sᵢ(φᵢ·w + b − levelᵢ) + ξᵢ = tᵢ,    ξ, t ≥ 0,

which has one constraint for each side on which a row can lose. αᵢ and μᵢ = cᵢ − αᵢ are the
multipliers of tᵢ and ξᵢ.
"""

import numpy as np
from scipy.linalg import lapack

from ..validation import Floats
from .dual import Dual

_STEPS = 150
_BLOCK = 2**17


def estimated_cost(rows: int, features: float) -> float:
    """Rough nanoseconds."""
    return 25 * (1e5 + rows * (60 + 2 * features + 0.02 * features**2) + 0.01 * features**3)


def propose(features: Floats, dual: Dual) -> Floats:
    """A feasible β that is nearly optimal, with its bounded coefficients exactly at their bounds."""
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
        primal = penalty @ w**2 / 2 + cap @ xi
        if not products.sum() > 1e-12 * primal + 1e-300:
            break
        weight = 1 / (t / alpha + xi / mu)
        factor = _factor(A, np.bincount(rows, weight, n), penalty)
        if factor is None:
            break
        shortfall = level - sign * (A @ w)[rows] - xi + t
        wanted = -products
        for corrector in (False, True):
            pull = weight * (shortfall + wanted[0] / alpha - wanted[1] / mu)
            right = np.bincount(rows, sign * (alpha + pull), n) @ A - penalty * w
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


def _design(features: Floats, intercept: bool) -> tuple[Floats, Floats]:
    """Columns of unit length that span the same functions, and the penalty on each."""
    A = np.ones((len(features), features.shape[1] + intercept))
    columns = A[:, : features.shape[1]]
    np.subtract(features, features.mean(axis=0) if intercept else 0.0, out=columns)
    products = columns.T @ columns
    lengths = np.sqrt(products.diagonal())
    varying = np.flatnonzero(lengths)
    cosines = products[np.ix_(varying, varying)] / np.outer(lengths[varying], lengths[varying])
    if lapack.dpotrf(cosines - 1e-8 * np.eye(len(varying)))[1]:
        # Nearly parallel columns, such as powers of years. A rotation leaves |w| as it is.
        columns[...] = columns @ np.linalg.svd(np.linalg.qr(columns, mode="r"))[2].T
    lengths = np.sqrt(np.einsum("ij,ij->j", A, A))
    lengths[lengths < 1e-150] = 1
    A /= lengths
    penalty = lengths**-2.0
    penalty[features.shape[1] :] = 0
    return A, penalty


def _factor(A: Floats, weights: Floats, penalty: Floats) -> Floats | None:
    """The Cholesky factor of Aᵀ·diag(weights)·A + diag(penalty), nudged to be definite."""
    matrix, roots = np.diag(penalty), np.sqrt(weights)[:, None]
    step = max(512, _BLOCK // A.shape[1])
    for start in range(0, len(A), step):
        scaled = A[start : start + step] * roots[start : start + step]
        matrix += scaled.T @ scaled
    for nudge in (1e-15, 1e-12, 1e-9):
        factor, failed = lapack.dpotrf(matrix + np.diag(nudge * matrix.diagonal()))
        if not failed:
            return np.asarray(factor)
    return None
