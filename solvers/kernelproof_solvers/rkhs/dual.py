"""(K + diag(ridge))·α + N·γ = y with Nᵀα = 0, by preconditioned conjugate gradients.

K is always in double precision. The preconditioner is the cheapest that will do: a low-rank
approximation if the ridge is large, a Cholesky factor in single precision if it is moderate, and
one in double precision otherwise. Each hands its progress on to the next if it falls short.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.linalg import LinAlgError
from scipy.linalg import blas, lapack

from ..validation import Floats
from .panels import Cholesky, Gram

Solver = Callable[[Floats], Floats]

EPSILON = 2.0**-52
AIM = 3e-12  # Iteration stops at this error relative to max |f|, or where rounding stops it.
MOST_CONDITION = 1e12  # Of normal equations; refined, their error is EPSILON times its root.
SINGLE_ROWS = 600  # Below this, single precision saves less than its extra steps cost.
LOW_RANK_ROWS = 1500
FACTORED_STEPS = 25


@dataclass(frozen=True)
class Iterate:
    alpha: Floats
    gamma: Floats
    fitted: Floats


class DualSystem:
    def __init__(self, gram: Gram, lines: Floats, ridge: Floats, y: Floats) -> None:
        self.gram, self.lines, self.ridge, self.y = gram, lines.T, ridge, y
        sizes = np.abs(gram.diagonal)
        self.rounding = EPSILON * np.sqrt(sizes) * math.sqrt(sizes.max())
        # A bound on how far a residual in each row can move the fit.
        through_lines = ridge.min() / ridge if lines.size else 0
        self.influence = np.minimum(np.minimum(sizes.sum(), ridge) / ridge + through_lines, 1)

    def solve(self, tolerance: float) -> Iterate:
        """Raises LinAlgError unless the error, relative to max |f|, is within `tolerance`."""
        at = Iterate(np.zeros(len(self.y)), np.zeros(len(self.lines)), np.zeros(len(self.y)))
        for precondition, steps in self._preconditioners():
            with suppress(LinAlgError):
                at = self._iterate(at, precondition, steps)
                # A fit that is all but zero can be no more exact than the data that cancel in it.
                allowed = tolerance * np.abs(at.fitted).max() + 16 * EPSILON * self._size(self.y)
                if self._size(self._residual(at)) <= min(allowed, 8 * self._goal(at)):
                    if 2 * self._noise(at) <= allowed:
                        return at
                    break
            del precondition  # Before the next one takes its memory.
        raise LinAlgError

    def _preconditioners(self) -> Iterator[tuple[Solver, int]]:
        gram, ridge, n = self.gram, self.ridge, len(self.y)
        # Rounding errors in a factor add up like a random walk, and must stay below the ridge.
        if n >= SINGLE_ROWS and (2.0**-24 * math.sqrt(n) * gram.diagonal < 0.3 * ridge).all():
            break_even = n // 80 + 10  # Steps that take as long as factoring does.
            if n >= LOW_RANK_ROWS:
                with suppress(LinAlgError):
                    yield _low_rank(gram, ridge, break_even), 2 * break_even
            with suppress(LinAlgError):
                yield Cholesky(gram, ridge, np.float32).solve, FACTORED_STEPS
        yield Cholesky(gram, ridge, np.float64).solve, FACTORED_STEPS

    def _iterate(self, at: Iterate, precondition: Solver, steps: int) -> Iterate:
        lines = self.lines
        solved_lines = np.array([precondition(line) for line in lines]).reshape(lines.shape)
        solve_for_lines = definite_solver(np.einsum("ik,jk", lines, solved_lines))
        direction, energy = np.zeros(len(self.y)), math.inf
        for _ in range(steps):
            # γ takes up the part of the residual that would lead α out of the constraint.
            step = precondition(self._residual(at))
            if len(lines):
                shift = solve_for_lines(np.einsum("ij,j", lines, at.alpha + step))
                step -= np.einsum("i,ij", shift, solved_lines)
                at = Iterate(
                    at.alpha, at.gamma + shift, at.fitted + np.einsum("i,ij", shift, lines)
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

    def _residual(self, at: Iterate) -> Floats:
        return self.y - at.fitted - self.ridge * at.alpha

    def _size(self, residual: Floats) -> float:
        return float(np.abs(self.influence * residual).max())

    def _noise(self, at: Iterate) -> float:
        """What rounding K's entries does to f. It does not show in the residual."""
        return float(blas.dnrm2(self.rounding * at.alpha))

    def _goal(self, at: Iterate) -> float:
        reachable = max(self._noise(at), 2 * EPSILON * self._size(self.y))
        return max(AIM * float(np.abs(at.fitted).max()), reachable)


def _low_rank(gram: Gram, ridge: Floats, affordable: int) -> Solver:
    """Solves with ΦΦᵀ + a diagonal, where Φ explains K through evenly spaced landmark rows.

    Raises LinAlgError, before the real work, if that would take more than `affordable` steps.
    """
    rank = min(gram.n // 16, 768)
    landmarks = np.arange(rank) * gram.n // rank
    block = gram.entries(landmarks, landmarks)
    block[np.diag_indices(rank)] *= 1 + 1e-9
    factor, failed = lapack.dpotrf(block)
    # The last pivots show what the landmarks leave unexplained. Little of that matters if they
    # have stopped falling, for then it is nearly diagonal.
    _, earlier, _, last = (np.mean(part**2) for part in np.array_split(factor.diagonal(), 4))
    unexplained = np.clip(3 * (earlier - last), last / 10, last)
    if failed or 16**2 * (1 + unexplained * np.sum(1 / ridge) / rank) > affordable**2:
        raise LinAlgError
    columns = gram.entries(np.arange(gram.n), landmarks).T
    features = blas.dtrmm(1, lapack.dtrtri(factor)[0], columns, trans_a=1, overwrite_b=1)
    rest = np.maximum(gram.diagonal - np.einsum("ij,ij->j", features, features), 0)
    scale = 1 / np.sqrt(ridge + rest)
    features *= scale
    solve = definite_solver(blas.dsyrk(1, features) + np.eye(rank))

    def precondition(vector: Floats) -> Floats:  # Woodbury's identity.
        scaled = scale * vector
        weights = solve(np.einsum("ij,j", features, scaled))
        return np.asarray(scale * (scaled - np.einsum("i,ij", weights, features)))

    return precondition


def definite_solver(matrix: Floats) -> Solver:
    """b -> matrix⁻¹·b from the upper triangle, if it is well conditioned with a unit diagonal."""
    if not matrix.size:
        return np.copy
    if not (np.isfinite(matrix).all() and matrix.diagonal().min() > 0):
        raise LinAlgError
    scale = 1 / np.sqrt(matrix.diagonal())
    unit = matrix * scale * scale[:, None]
    factor, failed = lapack.dpotrf(unit)
    if failed or lapack.dpocon(factor, np.abs(unit).sum(axis=0).max())[0] < 1 / MOST_CONDITION:
        raise LinAlgError
    return lambda b: scale * lapack.dpotrs(factor, scale * b)[0]
