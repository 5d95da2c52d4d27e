"""Finish a problem in as many digits as it needs, when double precision cannot hold the answer.

That happens when Σ βⱼk(x, xⱼ) cancels heavily: a huge C, a tiny gamma, a polynomial of years. The
Newton steps are those of double precision, run on python-flint floats from the best β so far. The
fitted function keeps its digits, and predicts with them.
"""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import flint
import numpy as np
from flint import arf

from ..kernels import Kernel, as_balls, ball_product
from ..validation import AccuracyError, Floats
from . import interior
from .dual import Certificate, Dual, Numbers
from .gram import Gram
from .working_set import WorkingSet, choose

_WORK = 1e8  # Kernel values, or their equivalent: about two minutes.
_NEWCOMERS = 48
_BLOCK = 2**16
_LOCK = threading.RLock()  # python-flint has one precision for all threads.

_floats: Callable[[Numbers], Numbers] = np.frompyfunc(arf, 1, 1)
_midpoints: Callable[[Numbers], Numbers] = np.frompyfunc(lambda x: arf(x.mid().man_exp()), 1, 1)


@dataclass(frozen=True)
class ExtendedFunction:
    """b + Σ βⱼk(·, centreⱼ). A number is a (mantissa, exponent), which pickles; b is last."""

    kernel: Kernel
    centres: Floats
    numbers: list[tuple[int, int]]
    bits: int

    def __call__(self, X: Floats) -> Floats:
        with _precision(self.bits):
            *beta, b = map(arf, self.numbers)
            return np.asarray(_sums(self.kernel, X, self.centres, np.array(beta)) + b, np.float64)

    def slope(self) -> Floats:
        """w, for the linear kernel."""
        with _precision(self.bits):
            beta = as_balls(np.array([arf(number) for number in self.numbers[:-1]]))
            return np.asarray(beta @ as_balls(self.centres), np.float64)


def finish(
    gram: Gram, dual: Dual, start: Floats, tol: float, by_features: bool
) -> tuple[Floats, Certificate, ExtendedFunction]:
    """`by_features` asks for a better start from the interior-point method."""
    kernel, everyone = gram.kernel, np.arange(len(start))
    points = gram.points(everyone)
    # |f| can be this much smaller than its terms. C multiplies its error once more in the gap.
    cancellation = math.log2(1 + gram.largest) + math.log2(1 + (dual.hi - dual.lo).sum())
    kept = 128 + 2 * math.ceil(cancellation)
    bits = kept + _bits_lost_in(kernel, points)
    with _precision(bits):
        rounding = arf((1, -kept))
        noise = np.full(len(start), 2**20 * rounding * gram.largest)
        if by_features and len(points) * _column_cost(kernel, points, math.inf) < _WORK / 20:
            start = interior.propose(kernel.features(as_balls(points)), dual)
        beta = _floats(start)
        dual.balance(beta)
        f, change, rows, work = _floats(np.zeros(len(beta))), beta, everyone, 0.0
        for turn in range(100 + len(beta)):
            moved = np.flatnonzero(change != 0)
            work += len(points) * _column_cost(kernel, points, len(moved))
            if work > _WORK:
                break
            f = f + _sums(kernel, points, gram.centres(rows[moved]), change[moved])
            slopes = dual.slopes(beta, f, everyone, dual.epsilon)
            top, bottom = dual.extremes(slopes)
            tolerance = (noise * abs(beta)).sum() + 2**20 * rounding
            if top - bottom <= 8 * tolerance:
                certificate = dual.certify(beta, f, np.zeros(len(f)))
                if certificate.gap > tol:
                    break
                support = np.flatnonzero(beta != 0)
                numbers = [_pair(value) for value in (*beta[support], certificate.intercept)]
                function = ExtendedFunction(kernel, gram.centres(support), numbers, bits)
                return beta.astype(np.float64), certificate, function

            free = np.flatnonzero(dual.is_free(beta, everyone))
            most = int(min(kernel.feature_count(points.shape[1]), len(beta))) + _NEWCOMERS
            if len(free) > most:
                free = np.random.default_rng(turn).choice(free, most, replace=False)
            rows = everyone
            if len(free) + 2 * _NEWCOMERS < len(beta):
                middle = (top + bottom) / 2
                scaled = ((slopes - middle) / (top - bottom)).astype(np.float64)
                rows = choose(scaled, free, len(free) + _NEWCOMERS)
            work += len(rows) ** 2 + len(free) ** 3 / 10
            if work > _WORK:
                break
            K = _midpoints(kernel.precise(points[rows], gram.centres(rows)))
            K = np.pad(K, (0, int(not dual.intercept))) + 0 * rounding  # Zeros of the same type.
            subproblem = WorkingSet(
                dual, rows, K, beta, slopes[:, rows], dual.epsilon, gram.check_wanted
            )
            subproblem.take_newton_steps(tolerance, noise[rows], rounding, _WORK - work)
            work += subproblem.spent
            change = subproblem.beta[: len(rows)] - beta[rows]
            beta[rows] = subproblem.beta[: len(rows)]
    raise AccuracyError(
        f"A gap of {tol:g} is out of reach in double precision, because kernel values up to "
        f"{gram.largest:.1e} cancel in the fit, and with {len(start):,} rows the problem is too "
        "large to solve in more digits. Standardise the features or lower C."
    )


@contextmanager
def _precision(bits: int) -> Iterator[None]:
    with _LOCK, flint.ctx.workprec(bits):
        yield


def _bits_lost_in(kernel: Kernel, points: Floats) -> int:
    """`Kernel.precise` expands the Gaussian kernel's squared distances."""
    if kernel.name != "rbf":
        return 0
    return math.ceil(2 * math.log2(1 + math.sqrt(kernel.gamma) * np.abs(points).max()))


def _pair(value: arf | float) -> tuple[int, int]:
    mantissa, exponent = (arf(0) + value).man_exp()
    return int(mantissa), int(exponent)


def _column_cost(kernel: Kernel, X: Floats, centres: float) -> float:
    """The work of `_sums` for each row of X, through the features if that is less."""
    return min(centres, kernel.feature_count(X.shape[1]) * kernel.degree / 2)


def _sums(kernel: Kernel, X: Floats, centres: Floats, beta: Numbers) -> Numbers:
    if not len(beta) or not len(X):
        return np.full(len(X), arf(0))
    coef = as_balls(beta)
    by_features = _column_cost(kernel, X, len(beta)) < len(beta)
    if by_features:
        coef = coef @ kernel.features(as_balls(centres))
    sums = []
    step = max(16, _BLOCK // len(coef))
    for start in range(0, len(X), step):
        rows = X[start : start + step]
        block = kernel.features(as_balls(rows)) if by_features else kernel.precise(rows, centres)
        sums.append(ball_product(block, coef[:, None])[:, 0])
    return np.asarray(_midpoints(np.concatenate(sums)))
