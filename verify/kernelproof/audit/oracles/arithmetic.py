"""Two arithmetics for the kernel oracles, which are written once over NumPy arrays of either.

`Extended` is the hardware's long double: quick, and enough for a well-conditioned problem.
`Multiple` is FLINT's, with as many bits as the conditioning asks for. An oracle's iteration sees
for itself whether it has settled, and moves on to the second when the first falls short.
"""

import math
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

import numpy as np
from flint import arb, arb_mat, ctx
from numpy.typing import NDArray

from kernelproof.audit.oracles.optimum import OutOfReach
from kernelproof.audit.problems import Floats, Problem

Numbers = NDArray[Any]
Solved = TypeVar("Solved")

MULTIPLE_ROWS = 400  # above this, a multiple-precision solve takes minutes
EXTENDED_ROWS = 5000  # above this, the Gram matrix takes gigabytes
_BLOCK = 2**20  # kernel entries held at once by an expansion


class Extended:
    def __init__(self, goal: float) -> None:
        self.goal = goal  # the relative change in f at which an iteration has settled

    def working(self) -> AbstractContextManager[object]:
        return nullcontext()

    def numbers(self, values: Numbers | float) -> Numbers:
        return np.asarray(values, dtype=np.longdouble)

    def factor(self, gram: Numbers, diagonal: Numbers, border: bool) -> Callable[..., Numbers]:
        """A solver for K + diag, bordered by ones if asked. It need only be roughly right."""
        from scipy.linalg import lu_factor, lu_solve

        matrix = _assemble(gram.astype(float), diagonal.astype(float), border)
        with warnings.catch_warnings(action="ignore"):  # if singular, the iteration won't settle
            factors = lu_factor(matrix, overwrite_a=True, check_finite=False)
        return lambda b: self.numbers(lu_solve(factors, b.astype(float), check_finite=False))


class Multiple(Extended):
    def __init__(self, bits: int) -> None:
        super().__init__(goal=1e-17)
        self.bits = bits

    def working(self) -> AbstractContextManager[object]:
        manager: AbstractContextManager[object] = ctx.workprec(self.bits)
        return manager

    def numbers(self, values: Numbers | float) -> Numbers:
        """Balls lose their radii here: carried through an iteration, they would swamp it."""
        return np.asarray(np.frompyfunc(lambda v: arb(v).mid(), 1, 1)(values), dtype=object)

    def factor(self, gram: Numbers, diagonal: Numbers, border: bool) -> Callable[..., Numbers]:
        matrix = arb_mat(_assemble(gram.copy(), diagonal, border).tolist())

        def solve(b: Numbers) -> Numbers:
            column = arb_mat(len(b), 1, b.tolist())
            return np.array(matrix.solve(column, algorithm="approx").entries(), dtype=object)

        return solve


def _assemble(matrix: Numbers, diagonal: Numbers, border: bool) -> Numbers:
    matrix[np.diag_indices_from(matrix)] += diagonal
    if border:
        ones = np.ones((len(matrix), 1))
        return np.block([[matrix, ones], [ones.T, np.zeros((1, 1))]])
    return matrix


def with_enough_precision(problem: Problem, attempt: Callable[[Extended], Solved]) -> Solved:
    """Run `attempt` in the quickest arithmetic in which it settles."""
    if problem.n > EXTENDED_ROWS:
        raise OutOfReach(f"the oracle takes at most {EXTENDED_ROWS:,} rows")
    strength = problem.C if problem.lam is None else 1 / problem.lam
    condition = 1 + largest_kernel_value(problem) * strength * float(problem.weights.sum())
    goal = 1e-14 if problem.n <= MULTIPLE_ROWS // 4 else 1e-10
    noise = condition * float(np.finfo(np.longdouble).eps)
    if problem.n > MULTIPLE_ROWS:  # with nothing to fall back on, eight digits are worth having
        goal = min(max(goal, noise), 1e-8)
    candidates: list[Extended] = []
    if noise < 10 * goal:
        candidates.append(Extended(goal))
    if problem.n <= MULTIPLE_ROWS and math.isfinite(condition):
        spread = math.log2(problem.weights.max()) - math.log2(problem.weights.min())
        candidates.append(Multiple(256 + int(2 * math.log2(condition) + spread)))
    for arithmetic in candidates:
        try:
            with arithmetic.working(), np.errstate(all="ignore"):
                return attempt(arithmetic)
        except (OutOfReach, ZeroDivisionError):
            continue
    raise OutOfReach(f"the problem is too ill conditioned for the oracle at {problem.n:,} rows")


def largest_kernel_value(problem: Problem) -> float:
    square = float((problem.x**2).sum(axis=1).max())
    if problem.kernel == "poly":
        return float(np.power(problem.gamma * square + problem.coef0, problem.degree))
    return square if problem.kernel == "linear" else 1.0


def gram(problem: Problem, points: Floats, arithmetic: Extended) -> Numbers:
    """The kernel between `points` and the data, straight from its definition."""
    a, b = arithmetic.numbers(points), arithmetic.numbers(problem.x)
    if problem.kernel == "rbf":
        squares = sum(np.subtract.outer(u, v) ** 2 for u, v in zip(a.T, b.T, strict=True))
        return arithmetic.numbers(np.exp(-problem.gamma * squares))
    if problem.kernel == "poly":
        return arithmetic.numbers(_power(problem.gamma * (a @ b.T) + problem.coef0, problem.degree))
    return arithmetic.numbers(a @ b.T)


def _power(base: Numbers, exponent: int) -> Numbers:
    return base if exponent == 1 else base * _power(base, exponent - 1)


def expansion(
    problem: Problem, coefficients: Numbers, intercept: Any, arithmetic: Extended
) -> Callable[[Floats], Floats]:
    """The function Σ cᵢ k(xᵢ, ·) + b, rounded to doubles only at the end."""

    def f(points: Floats) -> Floats:
        blocks = np.array_split(points, 1 + len(points) * problem.n // _BLOCK)
        with arithmetic.working():
            parts = [gram(problem, rows, arithmetic) @ coefficients + intercept for rows in blocks]
        return np.concatenate(parts).astype(float)

    return f
