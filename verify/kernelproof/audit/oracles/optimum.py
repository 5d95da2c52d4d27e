"""What every oracle returns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kernelproof.audit.problems import Floats


class OutOfReach(ArithmeticError):
    """The oracle cannot vouch for an answer, so there is none."""


@dataclass(frozen=True)
class Optimum:
    """The minimiser f. Every f + c with |c| ≤ `leeway` is optimal too."""

    f: Callable[[Floats], Floats]
    leeway: float = 0.0

    def __call__(self, points: Floats) -> Floats:
        return self.f(points)

    def nearest(self, points: Floats, values: Floats) -> Floats:
        """Of all the minimisers, the values at `points` of the one closest to `values`."""
        best = self.f(points)
        gaps = values - best
        return best + float(np.clip((gaps.max() + gaps.min()) / 2, -self.leeway, self.leeway))
