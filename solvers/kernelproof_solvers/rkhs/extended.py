"""Kernel sums Σ αⱼ·k(x, zⱼ) in twice double precision, for sums whose terms cancel.

A number is a pair of doubles, a rounded value and its rounding error. That gives about 28 digits at
a few nanoseconds a term, a thousand times faster than FLINT. Each stage is a plain loop over a
block of points, which the compiler turns into vector code.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from ..compiled import compiled, in_threads
from ..kernels import Kernel
from ..validation import Floats

Pair = tuple[float, float]

POLYNOMIAL, GAUSSIAN, EXPONENTIAL, MINIMUM, CUBIC = range(5)
FORMS = {"rbf": GAUSSIAN, "exponential": EXPONENTIAL, "min": MINIMUM, "k1": CUBIC}
BLOCK = 128
SQUARINGS = 14  # exp(t) = exp(t/2¹⁴)^(2¹⁴), and ten terms of the series then suffice.
TERMS = 10
FACTORIAL = float(math.factorial(TERMS))
LEAST_EXPONENT = -80.0


def kernel_sums(kernel: Kernel, X: Floats, centres: Floats, high: Floats, low: Floats) -> Floats:
    """The sums at the rows of X, for α = high + low, rounded only at the end."""
    form = POLYNOMIAL if kernel.is_polynomial else FORMS[kernel.name]
    shape = form, kernel.gamma, kernel.coef0, kernel.degree

    def block(start: int) -> Floats:
        return _sums(*shape, X[start : start + BLOCK].T.copy(), centres, high, low)

    sums = np.concatenate(in_threads(block, range(0, len(X), BLOCK)))
    return sums / 6 if form == CUBIC else sums


@intrinsic  # type: ignore[untyped-decorator]
def _fma(context: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c, rounded once."""
    signature = types.float64(types.float64, types.float64, types.float64)
    return signature, lambda context, builder, signature, arguments: builder.fma(*arguments)


@compiled
def exact_sum(a: Any, b: Any) -> tuple[Any, Any]:
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


@compiled
def _add(a: Pair, b: Pair) -> Pair:
    high, low = exact_sum(a[0], b[0])
    return exact_sum(high, low + (a[1] + b[1]))


@compiled
def _times(a: Pair, b: Pair) -> Pair:
    high = a[0] * b[0]
    low = _fma(a[0], b[1], _fma(a[1], b[0], _fma(a[0], b[0], -high)))
    total = high + low
    return total, low - (total - high)


@compiled
def _sums(
    form: int,
    gamma: float,
    coef0: float,
    degree: int,
    columns: Floats,
    centres: Floats,
    high: Floats,
    low: Floats,
) -> Floats:
    m = columns.shape[1]
    total, s, k = np.zeros((2, m)), np.zeros((2, m)), np.zeros((2, m))
    for j in range(len(centres)):
        _sum_over_features(form, columns, centres[j], s)
        if form == POLYNOMIAL:
            _power(s, gamma, coef0, degree, k)
        elif form in (GAUSSIAN, EXPONENTIAL):
            _decay(s, gamma, form == EXPONENTIAL, k)
        values, alpha = s if form >= MINIMUM else k, (high[j], low[j])
        for i in range(m):
            term = _times((values[0, i], values[1, i]), alpha)
            total[0, i], total[1, i] = _add((total[0, i], total[1, i]), term)
    return total[0, :]


@compiled
def _sum_over_features(form: int, columns: Floats, centre: Floats, s: Floats) -> None:
    for i in range(s.shape[1]):
        s[0, i] = s[1, i] = 0.0
    for feature in range(len(centre)):
        z = centre[feature]
        for i in range(s.shape[1]):
            x = columns[feature, i]
            least = min(x, z), 0.0
            if form == POLYNOMIAL:
                term = _times((x, 0.0), (z, 0.0))
            elif form == MINIMUM:
                term = least
            elif form == CUBIC:  # Six times the kernel.
                rest = _add(_times((3.0, 0.0), (max(x, z), 0.0)), (-least[0], 0.0))
                term = _times(_times(least, least), rest)
            else:
                term = _times(exact_sum(x, -z), exact_sum(x, -z))
            s[0, i], s[1, i] = _add((s[0, i], s[1, i]), term)


@compiled
def _power(s: Floats, gamma: float, coef0: float, degree: int, k: Floats) -> None:
    """k = (gamma·s + coef0)^degree."""
    for i in range(s.shape[1]):
        s[0, i], s[1, i] = _add(_times((s[0, i], s[1, i]), (gamma, 0.0)), (coef0, 0.0))
        k[0, i], k[1, i] = 1.0, 0.0
    for _ in range(degree):
        for i in range(s.shape[1]):
            k[0, i], k[1, i] = _times((k[0, i], k[1, i]), (s[0, i], s[1, i]))


@compiled
def _decay(s: Floats, gamma: float, take_root: bool, k: Floats) -> None:
    """k = exp(−gamma·s), or exp(−gamma·√s)."""
    m = s.shape[1]
    for i in range(m):
        t = s[0, i], s[1, i]
        if take_root and t[0] > 0:
            root = math.sqrt(t[0])
            t = root, (_fma(-root, root, t[0]) + t[1]) / (2 * root)
        t = _times(t, (-gamma, 0.0))
        t = t if t[0] > LEAST_EXPONENT else (LEAST_EXPONENT, 0.0)
        s[0, i], s[1, i] = t[0] / 2**SQUARINGS, t[1] / 2**SQUARINGS
        k[0, i], k[1, i] = 1.0, 0.0
    coefficient = 1.0  # Times TERMS!, the series has whole coefficients.
    for order in range(TERMS, 0, -1):
        coefficient *= order
        for i in range(m):
            product = _times((k[0, i], k[1, i]), (s[0, i], s[1, i]))
            k[0, i], k[1, i] = _add(product, (coefficient, 0.0))
    inverse = 1 / FACTORIAL, _fma(-FACTORIAL, 1 / FACTORIAL, 1.0) / FACTORIAL
    for i in range(m):
        k[0, i], k[1, i] = _times((k[0, i], k[1, i]), inverse)
    for _ in range(SQUARINGS):
        for i in range(m):
            k[0, i], k[1, i] = _times((k[0, i], k[1, i]), (k[0, i], k[1, i]))
