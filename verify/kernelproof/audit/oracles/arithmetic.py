"""Two arithmetics for the kernel oracles, which are written once over NumPy arrays of either.

`Extended` is the hardware's long double: quick, and enough for a well-conditioned problem.
`Multiple` is FLINT's, with as many bits as the conditioning asks for. An oracle's iteration sees
for itself whether it has settled, and moves on to the second when the first falls short.
"""

import math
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
_LONG_WORK = 2**26  # products that long doubles get through in about a second


class Extended:
    def __init__(self, goal: float) -> None:
        self.goal = goal  # the relative change in f at which an iteration has settled

    def working(self) -> AbstractContextManager[object]:
        return nullcontext()

    def numbers(self, values: Numbers | float) -> Numbers:
        return np.asarray(values, dtype=np.longdouble)

    def factor(self, gram: Numbers, diagonal: Numbers, border: bool) -> Callable[..., Numbers]:
        """A solver for K + diag, bordered by ones if asked. It need only be roughly right."""
        from scipy.linalg.lapack import dgetrf, dgetrs

        matrix = _assemble(gram, diagonal, border, float).T  # symmetric, and now in LAPACK's order
        lu, pivots, _ = dgetrf(matrix, overwrite_a=True)  # if singular, the iteration won't settle
        return lambda b: self.numbers(dgetrs(lu, pivots, b.astype(float))[0])


class _Double(Extended):
    def numbers(self, values: Numbers | float) -> Numbers:
        return np.asarray(values, dtype=float)


class Multiple(Extended):
    def __init__(self, bits: int, enough: float) -> None:
        super().__init__(goal=max(1e-17, enough))
        self.bits = bits

    def working(self) -> AbstractContextManager[object]:
        manager: AbstractContextManager[object] = ctx.workprec(self.bits)
        return manager

    def numbers(self, values: Numbers | float) -> Numbers:
        """Balls lose their radii here: carried through an iteration, they would swamp it."""
        return np.asarray(np.frompyfunc(lambda v: arb(v).mid(), 1, 1)(values), dtype=object)

    def factor(self, gram: Numbers, diagonal: Numbers, border: bool) -> Callable[..., Numbers]:
        matrix = arb_mat(_assemble(gram, diagonal, border, object).tolist())

        def solve(b: Numbers) -> Numbers:
            column = arb_mat(len(b), 1, b.tolist())
            return np.array(matrix.solve(column, algorithm="approx").entries(), dtype=object)

        return solve


def _assemble(gram: Numbers, diagonal: Numbers, border: bool, dtype: type) -> Numbers:
    n = len(gram)
    matrix: Numbers = np.ones((n + border, n + border), dtype)
    matrix[:n, :n], matrix[n:, n:] = gram, 0
    matrix[np.diag_indices(n)] += diagonal.astype(dtype)
    return matrix


def with_enough_precision(
    problem: Problem, attempt: Callable[[Extended], Solved], enough: float = 0.0
) -> Solved:
    """Run `attempt` in the quickest arithmetic in which it settles. `enough` relaxes the goal."""
    if problem.n > EXTENDED_ROWS:
        raise OutOfReach(f"the oracle takes at most {EXTENDED_ROWS:,} rows")
    strength = problem.C if problem.lam is None else 1 / problem.lam
    condition = 1 + largest_kernel_value(problem) * strength * float(problem.weights.sum())
    goal = 1e-14 if problem.n <= MULTIPLE_ROWS // 4 else 1e-10
    noise = condition * float(np.finfo(np.longdouble).eps)
    if problem.n > MULTIPLE_ROWS:  # with nothing to fall back on, eight digits are worth having
        goal = min(max(goal, noise), 1e-8)
    goal = max(goal, enough)
    candidates: list[Extended] = []
    if noise < 10 * goal:
        candidates.append(Extended(goal))
    if problem.n <= MULTIPLE_ROWS and math.isfinite(condition):
        spread = math.log2(problem.weights.max()) - math.log2(problem.weights.min())
        candidates.append(Multiple(256 + int(2 * math.log2(condition) + spread), enough))
    for arithmetic in candidates:
        try:
            with arithmetic.working(), np.errstate(all="ignore"):
                return attempt(arithmetic)
        except (OutOfReach, ZeroDivisionError):
            continue
    raise OutOfReach(f"the problem is too ill conditioned for the oracle at {problem.n:,} rows")


def largest_kernel_value(problem: Problem) -> float:
    if problem.kernel_function:
        blocks = np.array_split(problem.x, 1 + problem.n // 16)
        return max(float(np.max(problem.kernel_function(rows, rows))) for rows in blocks)
    square = float((problem.x**2).sum(axis=1).max())
    if problem.kernel == "poly":
        return float(np.power(problem.gamma * square + problem.coef0, problem.degree))
    return square if problem.kernel == "linear" else 1.0


def gram(problem: Problem, points: Floats, arithmetic: Extended) -> Numbers:
    """The kernel between `points` and the data, straight from its definition."""
    if problem.kernel_function:
        return arithmetic.numbers(np.asarray(problem.kernel_function(points, problem.x), float))
    a, b = arithmetic.numbers(points), arithmetic.numbers(problem.x)
    if problem.kernel == "rbf":
        return arithmetic.numbers(np.exp(-problem.gamma * _squared_distances(a, b)))
    if problem.kernel == "poly":
        return arithmetic.numbers(_power(problem.gamma * (a @ b.T) + problem.coef0, problem.degree))
    return arithmetic.numbers(a @ b.T)


def _squared_distances(a: Numbers, b: Numbers) -> Any:
    if a.dtype == float:
        from scipy.spatial.distance import cdist

        return cdist(a, b, "sqeuclidean")
    return sum(np.subtract.outer(u, v) ** 2 for u, v in zip(a.T, b.T, strict=True))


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


def stored_expansion(problem: Problem, coefficients: Floats, points: Floats) -> Floats:
    """Σ cᵢ k(xᵢ, ·) for a solver's coefficients, which have only the digits of a double.

    Long doubles add no error to theirs. Doubles, used for large data, add about as much again.
    """
    support = problem.rows(coefficients != 0)
    if not support.n:
        return np.zeros(len(points))
    arithmetic = (_Double if support.x.size * len(points) > _LONG_WORK else Extended)(goal=0)
    numbers = arithmetic.numbers(coefficients[coefficients != 0])
    return expansion(support, numbers, 0, arithmetic)(points)
