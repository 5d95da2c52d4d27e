"""Penalised logistic regression by Newton's method: each step is a weighted smoothing problem.

The criterion is Σ loss(f) + ½λ·penalty(f). The penalty itself is never evaluated. Its gradient is
linear in f, and at a smoother's output it equals the weighted residuals, so it can be carried
along, and the line search needs only slopes.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from .compiled import compiled
from .validation import AccuracyError, Floats

Fit = TypeVar("Fit")

MOST_STEPS = 300
CONVERGED = 1e-8  # A relative change this small leaves an error near its square.
ROUNDING = 3e-7  # Of max |f|. Smaller steps that no longer shrink are the smoother's own error.
FLATTEST = 1e-150  # Any positive curvature leads to the same minimum; zero would not do.
LEAST = float(np.finfo(float).tiny)


def minimise(
    smooth: Callable[[Floats, Floats], tuple[Floats, Fit]], ones: Floats, zeros: Floats
) -> Fit:
    """Minimise Σ ones·log(1 + e^−f) + zeros·log(1 + e^f) + ½λ·penalty(f).

    `smooth(z, w)` returns the values and the fit that minimise Σ w·(z − f)² + λ·penalty(f).
    Constants must be free of penalty.
    """
    f = np.full(len(ones), np.log(ones.sum()) - np.log(zeros.sum()))
    pull = np.zeros(len(f))  # Minus the gradient of ½λ·penalty at f.
    gradient, curvature = _loss_derivatives(f, ones, zeros)
    last = np.inf
    for _ in range(MOST_STEPS):
        target, fit = smooth(f - gradient / curvature, curvature)
        step = target - f
        size, scale = np.abs(step).max(), np.abs(target).max()
        if not np.isfinite(size):
            break
        # Point by point, or the huge log odds of an outlier would excuse every other step.
        change = (np.abs(step) / np.maximum(np.abs(target), np.clip(scale, 1e-6, 1))).max()
        if change <= CONVERGED or (last / 2 < change <= 1e-4 and size <= ROUNDING * scale):
            return fit
        last = change
        turn = gradient + curvature * step - pull  # The change in `pull` over the whole step.
        pulling, turning = _dot(pull, step), _dot(turn, step)
        length, longer = 1.0, None
        while True:
            gradient, curvature = _loss_derivatives(f + length * step, ones, zeros)
            slope = _dot(gradient, step) - pulling - length * turning
            # The criterion is convex, so it has fallen if its slopes halfway and at the end of a
            # step add up to less than zero. Over half a unit of log odds, it is near quadratic.
            if longer is not None and slope + longer[0] < 0:
                length, (_, gradient, curvature) = 2 * length, longer
                break
            if slope <= 0 or size * length < 0.5:
                break
            length, longer = length / 2, (slope, gradient, curvature)
        f, pull = f + length * step, pull + length * turn
    raise AccuracyError(
        "Newton's method did not converge: the classes are all but separated, and the log odds "
        "keep growing. Use a larger lam."
    )


def _loss_derivatives(f: Floats, ones: Floats, zeros: Floats) -> tuple[Floats, Floats]:
    return _from_odds(f, np.exp(-np.minimum(np.abs(f), 700)), ones, zeros)


@compiled
def _from_odds(f: Floats, odds: Floats, ones: Floats, zeros: Floats) -> tuple[Floats, Floats]:
    """`odds` are those of the less likely class, so that both probabilities keep their digits."""
    gradient, curvature = np.empty(len(f)), np.empty(len(f))
    for i in range(len(f)):
        likely = 1 / (1 + odds[i])
        unlikely = odds[i] * likely
        p, q = (likely, unlikely) if f[i] > 0 else (unlikely, likely)
        gradient[i] = zeros[i] * p - ones[i] * q
        curvature[i] = max((ones[i] + zeros[i]) * max(p * q, FLATTEST), LEAST)
    return gradient, curvature


def _dot(a: Floats, b: Floats) -> float:
    return float(np.einsum("i,i", a, b))  # BLAS would wake its threads for this.
