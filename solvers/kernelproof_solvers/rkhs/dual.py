"""(K + diag(ridge))·α + N·γ = y with Nᵀα = 0, by preconditioned conjugate gradients.

K is always in double precision. The preconditioner is the cheapest that will do: a low-rank
approximation if the ridge is large, a Cholesky factor in single precision if it is moderate, and
one in double precision otherwise. Each hands its progress on to the next if it falls short.

A tiny ridge makes α so large that K·α cancels, and rounding K's entries shows in the fit. Then the
last factor still serves, to refine α against sums taken in twice double precision.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.linalg import LinAlgError
from scipy.linalg import blas

from ..kernels import Kernel
from ..validation import Floats
from . import extended
from .low_rank import LowRank
from .null_space import NullSpace
from .panels import Cholesky, Gram, Solver, definite_solver
from .precise import has_more_digits

Corrector = Callable[[Floats, Floats], tuple[Floats, Floats]]
"""A residual and Nᵀα -> steps for α and γ that would remove both."""

EPSILON = 2.0**-52
AIM = 1e-11  # Iteration stops at this error relative to max |f|, or where rounding stops it.
TOLERANCE = 2e-9  # On the estimated error at the training rows, relative to max |f|.
FEW_ROWS, FEW_ROWS_TOLERANCE = 80, 2e-11  # FLINT fits these sooner than `extended` compiles.
EXTRAPOLATED = 5e-7  # The most error anywhere, relative to max |f|.
SINGLE_ROWS = 600  # Below this, single precision saves less than its extra steps cost.
LOW_RANK_ROWS = 1500
FACTORED_STEPS = 25


@dataclass(frozen=True)
class Iterate:
    alpha: Floats
    gamma: Floats
    fitted: Floats
    alpha_low: Floats | None = None  # The rest of α, if it takes more than double precision.


class DualSystem:
    def __init__(self, gram: Gram, null: NullSpace, ridge: Floats, y: Floats) -> None:
        self.gram, self.null, self.lines, self.ridge, self.y = gram, null, null(gram.X).T, ridge, y
        sizes = np.abs(gram.diagonal)
        self.rounding = EPSILON * np.sqrt(sizes) * math.sqrt(sizes.max())
        # A bound on how far a residual in each row can move the fit, through K and through N.
        through_null = (0, ridge.min() / ridge, 1)[min(null.size, 2)]
        self.influence = np.minimum(np.minimum(sizes.sum(), ridge) / ridge + through_null, 1)
        # Away from the data, an error in the fitted values can grow by this much.
        self.growth = 1 + math.sqrt(sizes.max()) / math.sqrt(ridge.min())
        self.aim = min(AIM, EXTRAPOLATED / 50 / self.growth)

    def solve(self) -> Iterate:
        """Raises LinAlgError unless the estimated error is within the tolerance."""
        few = len(self.y) <= FEW_ROWS
        tolerance = min(FEW_ROWS_TOLERANCE if few else TOLERANCE, EXTRAPOLATED / self.growth)
        if not has_more_digits(self.gram.kernel):
            tolerance = EXTRAPOLATED
        at = Iterate(np.zeros(len(self.y)), np.zeros(len(self.lines)), np.zeros(len(self.y)))
        for precondition, steps in self._preconditioners():
            correct = self._constrained(precondition)
            with suppress(LinAlgError):
                at = self._iterate(at, correct, steps)
            error, hidden = self._size(self._residual(at)), self._noise(at)
            if self.null.size:  # Nor does the residual show how far α has left its constraint.
                shift = correct(self._residual(at), self._moments(at))[1]
                hidden += np.abs(np.einsum("i,ij", shift, self.lines)).max()
            if error <= 8 * self._goal(at) and error + hidden <= self._allowed(at, tolerance):
                return at
        if few or not has_more_digits(self.gram.kernel):
            raise LinAlgError
        return self._extend(at, correct, tolerance)

    def _preconditioners(self) -> Iterator[tuple[Solver, int]]:
        gram, ridge, n = self.gram, self.ridge, len(self.y)
        # Rounding errors in a factor add up like a random walk, and must stay below the ridge.
        if n >= SINGLE_ROWS and (2.0**-24 * math.sqrt(n) * gram.diagonal < 0.3 * ridge).all():
            if n >= LOW_RANK_ROWS:
                with suppress(LinAlgError):
                    low_rank = LowRank(gram, ridge)
                    yield low_rank.solve, low_rank.most_steps
            with suppress(LinAlgError):
                yield Cholesky(gram, ridge, np.float32).solve, FACTORED_STEPS
        yield Cholesky(gram, ridge, np.float64).solve, FACTORED_STEPS

    def _constrained(self, precondition: Solver) -> Corrector:
        lines = self.lines
        solved = np.array([precondition(line) for line in lines]).reshape(lines.shape)
        solve_for_lines = definite_solver(np.einsum("ik,jk", lines, solved))

        def correct(residual: Floats, moments: Floats) -> tuple[Floats, Floats]:
            step = precondition(residual)
            shift = solve_for_lines(moments + np.einsum("ij,j", lines, step))
            return step - np.einsum("i,ij", shift, solved), shift

        return correct

    def _iterate(self, at: Iterate, correct: Corrector, steps: int) -> Iterate:
        direction, energy = np.zeros(len(self.y)), math.inf
        for _ in range(steps):
            step, shift = correct(self._residual(at), self._moments(at))
            at = Iterate(
                at.alpha, at.gamma + shift, at.fitted + np.einsum("i,ij", shift, self.lines)
            )
            residual = self._residual(at)
            energy, last = np.einsum("i,i", residual, step), energy
            if not energy > 0:
                break
            direction = step + energy / last * direction
            change = self.gram @ direction
            stiffness = np.einsum("i,i", direction, change + self.ridge * direction)
            if not stiffness > 0:
                raise LinAlgError
            length = energy / stiffness
            at = Iterate(at.alpha + length * direction, at.gamma, at.fitted + length * change)
            if self._size(self._residual(at)) <= self._goal(at):
                break
        return at

    def _extend(self, at: Iterate, correct: Corrector, tolerance: float) -> Iterate:
        gram, null = self.gram, self.null
        high, low, gamma, last = at.alpha, np.zeros(len(self.y)), at.gamma, math.inf
        raw_lines = np.column_stack([np.ones(gram.n), gram.X[:, null.columns]])
        for _ in range(2 * FACTORED_STEPS):
            sums = extended.kernel_sums(gram.kernel, gram.X, gram.X, high, low)
            at = Iterate(high, gamma, sums + np.einsum("i,ij", gamma, self.lines), low)
            residual = self._residual(at)
            error = self._size(residual)
            if error <= self._allowed(at, self.aim) or not error < 0.7 * last:
                break
            moments = np.empty(0)
            if null.size:  # Nᵀα cancels too, so it is summed before the lines are centred.
                raw = extended.kernel_sums(
                    Kernel("linear"), np.eye(null.size), raw_lines, high, low
                )
                moments = np.append(raw[0], (raw[1:] - null.centre * raw[0]) / null.spread)
            step, shift = correct(residual, moments)
            high, carried = extended.exact_sum.py_func(high, step)
            high, low = extended.exact_sum.py_func(high, low + carried)
            gamma, last = gamma + shift, error
        noise = 2**extended.SQUARINGS * EPSILON * self._noise(at) + EPSILON * np.abs(sums).max()
        if not error + noise <= self._allowed(at, tolerance):
            raise LinAlgError
        return at

    def _allowed(self, at: Iterate, tolerance: float) -> float:
        # A fit that is all but zero can be no more exact than the data that cancel in it.
        return tolerance * float(np.abs(at.fitted).max()) + 16 * EPSILON * self._size(self.y)

    def _residual(self, at: Iterate) -> Floats:
        return self.y - at.fitted - self.ridge * at.alpha

    def _moments(self, at: Iterate) -> Floats:
        return np.asarray(np.einsum("ij,j", self.lines, at.alpha))

    def _size(self, residual: Floats) -> float:
        return float(np.abs(self.influence * residual).max())

    def _noise(self, at: Iterate) -> float:
        """What rounding K's entries does to f. It does not show in the residual."""
        return float(blas.dnrm2(self.rounding * at.alpha))

    def _goal(self, at: Iterate) -> float:
        reachable = max(self._noise(at), 2 * EPSILON * self._size(self.y))
        return max(self.aim * float(np.abs(at.fitted).max()), reachable)
