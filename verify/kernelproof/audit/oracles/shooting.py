"""A quick estimate of the smoothing spline and its df, to steer the search for λ.

The state (f, f′, f″, f‴) passes from knot to knot by Taylor's formula, f‴ jumps at each by
w(y − f)/λ, and f″ = f‴ = 0 beyond both ends. Unlike Reinsch's, this banded system never divides by
a gap, so doubles serve for a million random points. Its determinant is a multiple of Π(1/λ + dₖ)
over the penalty's eigenvalues, so df = d log det / d log(1/λ), which one complex step gives.
"""

import math

import numpy as np

from kernelproof.audit.problems import Floats

_STEP = 1e-30
_BELOW, _ABOVE = 2, 2  # diagonals of the system


def estimate(knots: Floats, y: Floats, weights: Floats, lam: float) -> tuple[Floats, float]:
    """The values at the distinct, sorted knots, and df."""
    from scipy.linalg.lapack import zgbsv

    n = len(knots)
    bandwidth = (lam * np.ptp(knots) / weights.sum()) ** 0.25
    unit = np.clip(bandwidth, np.ptp(knots) / n, np.ptp(knots))  # of x, to balance the state
    h, pull = np.diff(knots) / unit, weights * (unit**3 / lam)
    bands = np.zeros((2 * _BELOW + _ABOVE + 1, 4 * n), dtype=complex, order="F")

    def put(row: int, column: int, count: int, values: Floats | complex) -> None:
        """Entries (row + 4i, column + 4i) for i below `count`."""
        bands[_BELOW + _ABOVE + row - column, column::4][:count] = values

    # Column 4i + k is the kth derivative just right of knot i.
    for k in range(4):
        put(2 + k, 4 + k, n - 1, 1)
        for j in range(k, 4):
            put(2 + k, j, n - 1, -(h ** (j - k)) / math.factorial(j - k))
    put(0, 2, 1, 1)
    put(1, 3, 1, 1)
    put(1, 0, n, pull * complex(1, _STEP))
    put(4 * n - 2, 4 * n - 2, 1, 1)
    put(4 * n - 1, 4 * n - 1, 1, 1)
    target = np.zeros(4 * n, dtype=complex)
    target[1::4] = pull * y
    factors, _, state, _ = zgbsv(_BELOW, _ABOVE, bands, target, overwrite_ab=True, overwrite_b=True)
    pivots = factors[_BELOW + _ABOVE]
    return state[::4].real, float((pivots.imag / pivots.real).sum() / _STEP)
