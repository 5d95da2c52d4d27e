"""Choose a working set, and optimise its coefficients while the others stay fixed."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..simd import aligned
from ..validation import Floats, Indices
from .dual import ROUNDING, Dual, Numbers
from .steps import newton_steps, pair_steps

_SLICE = 1e8  # Multiplications between two chances to see Ctrl-C.


def choose(slopes: Floats, kept: Indices, size: int) -> Indices:
    """About `size` positions: those `kept`, then the steepest ways up and down in equal number."""
    half = max(1, (size - len(kept)) // 2)
    chosen = np.zeros(slopes.shape[1], bool)
    chosen[kept] = True
    for badness in (-slopes[0], slopes[1].copy()):
        badness[chosen] = np.inf
        best = badness.argpartition(half)[:half]
        chosen[best[badness[best] < np.inf]] = True
    return chosen.nonzero()[0]


class WorkingSet:
    """The subproblem on `rows`. K has one spare row of zeros if there is no intercept.

    That row is a coefficient without kernel, slope or bounds. It takes up any change in Σβ, so the
    steps for problems with an intercept serve those without.

    `pause` is called between slices of work.
    """

    def __init__(
        self,
        dual: Dual,
        rows: Indices,
        K: Numbers,
        beta: Numbers,
        slopes: Numbers,
        epsilon: float,
        pause: Callable[[], None],
    ) -> None:
        self.K, self.epsilon, self.pause = K, epsilon, pause
        self.beta, self.lo, self.hi = beta[rows], dual.lo[rows], dual.hi[rows]
        if not dual.intercept:
            self.beta = np.append(self.beta, 0 * beta[0] + 1e280)  # Never near the kink at zero.
            self.lo, self.hi = np.append(self.lo, -np.inf), np.append(self.hi, np.inf)
            slopes = np.column_stack([slopes, np.zeros(2, slopes.dtype)])
        m, width = K.shape
        lines = np.empty(4 * width, object) if K.dtype == object else aligned(4 * width, K.dtype)
        self.lines = lines = lines.reshape(4, width)
        lines[:2, :m], lines[2, :m], lines[3] = slopes, K.diagonal(), np.arange(width)
        lines[0, m:], lines[1:3, m:] = -np.inf, np.inf
        positive = np.sort(lines[2, :m][lines[2, :m] > 0])
        self.typical = positive[len(positive) // 2] if len(positive) else lines[2, 0] + 1
        self.spent = 0.0  # Rough nanoseconds.

    def take_pair_steps(self, tolerance: float) -> bool:
        """Step until `tolerance` is met (True), or Newton steps would have been cheaper (False)."""
        m = len(self.beta)
        flat = max(float(self.typical) * float(np.finfo(self.K.dtype).eps), 1e-300)
        step_cost = 60 + 0.04 * m * self.K.itemsize
        limit = min(10 * m, int(_SLICE / m))
        while True:
            self.pause()
            taken, _ = pair_steps(
                self.K,
                np.arange(m),
                self.lines,
                self.beta,
                self.lo,
                self.hi,
                self.epsilon,
                tolerance,
                flat,
                limit,
            )
            self.spent += taken * step_cost
            if taken < limit:
                return True
            free = np.count_nonzero(self.lines[0] == self.lines[1])
            if self.spent > 0.05 * free**3 + 0.15 * (10 + free / 4) * free * (m + 4 * free):
                return False

    def take_newton_steps(
        self, tolerance: Any, noise: Floats, rounding: Any = ROUNDING, most: float = np.inf
    ) -> bool:
        """Step to the optimum, within `tolerance` or the rounding error Σ noiseᵢ·|βᵢ|.

        False means that the steps ran out, as they do when rounding error steers them, or that
        more than `most` was spent.
        """
        m, dtype = len(self.beta), self.K.dtype
        run = newton_steps.py_func if dtype == np.object_ else newton_steps
        factor: NDArray[Any] = np.empty((m, m), dtype)
        scratch, basis, sides = np.empty((4, m), dtype), np.empty(m, np.intp), np.zeros(m, np.intp)
        noise = np.append(noise, 0.0)
        total = 10.0 * (m + 30) ** 3
        limit = min(total, _SLICE / (100 if dtype == np.object_ else 1))
        for _ in range(round(total / limit)):
            self.pause()
            if run(
                self.K, self.lines[0], self.lines[1], self.beta, self.lo, self.hi, self.epsilon,
                tolerance, noise, self.typical, rounding, factor, scratch, basis, sides, limit,
            ):  # fmt: skip
                return True
            self.spent += 0.2 * limit
            if self.spent > most:
                break
        return False
