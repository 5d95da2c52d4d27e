"""The dual solver: the cheapest route that ends in a certified answer.

1. A brief try with pair steps alone, which settles a small or very sparse problem.
2. Decomposition, in single and then double precision.
3. For a kernel with few features, once that has cost a fair part of what an interior-point method
   would: the interior-point method, with decomposition to finish.
4. If double precision cannot certify the answer: more digits.
"""

import math
from typing import NamedTuple

import numpy as np

from ..validation import Floats
from . import extended, interior, quick
from .decomposition import Decomposition
from .dual import Certificate, Dual
from .extended import ExtendedFunction
from .gram import Gram


class Solution(NamedTuple):
    beta: Floats
    certificate: Certificate
    extended: ExtendedFunction | None = None  # The function, where β as doubles cannot give it.


def solve(gram: Gram, dual: Dual, tol: float, exact: bool) -> Solution:
    """Reach a gap of `tol`, and with `exact` the optimum itself, or raise AccuracyError."""
    n, p = len(dual.y), gram.X.shape[1]
    count = gram.kernel.feature_count(p)
    few = n > 100 and count < n and (gram.is_linear or 32 * n * count <= gram.memory)
    start = None
    small = n <= (1200 if gram.dense is None else 2000)
    effort = quick.Effort(min(128, 1 + 2**14 // p), 800)
    if thorough := small and (n <= 400 or not gram.is_linear):
        effort = quick.Effort(n, 8 * n + 4000)
    if dual.intercept and quick.can_take(gram, n, effort) and (small or _looks_sparse(gram, dual)):
        storage = quick.make_storage(gram, n, effort)
        start, (certificate,) = quick.attempt(
            gram, np.arange(n), [n], dual, tol, exact, effort, storage
        )
        if certificate:
            return Solution(start, certificate)
        del storage

    search = Decomposition(gram, dual, tol, exact)
    if start is not None:
        search.restart(start, nearly_optimal=thorough or int(np.count_nonzero(start)) < 40)
    certificate = search.solve(interior.estimated_cost(n, count) / 3 if few else math.inf)
    start = search.beta
    # A search that came near the optimum, and still failed, lacks only digits.
    if certificate is None and few and (search.out_of_budget or search.gap > 1e-2):
        start = interior.propose(gram.kernel.features(gram.points(search.everyone)), dual)
        search.restart(start.copy(), nearly_optimal=True)
        certificate = search.solve()
    if certificate is None:
        return Solution(*extended.finish(gram, dual, start, tol, few and gram.kernel.degree > 1))
    return Solution(search.beta, certificate)


def _looks_sparse(gram: Gram, dual: Dual) -> bool:
    """Whether two classes lie so far apart that the line between their means sorts a sample."""
    n = len(dual.y)
    if dual.is_two_sided or n > 20_000 or gram.kernel.name == "precomputed":
        return False
    rows = np.arange(0, n, 1 + n // 256)
    points, positive = gram.points(rows), dual.y[rows] > 0
    with np.errstate(over="ignore", invalid="ignore"):
        scores = points @ ((positive - positive.mean()) @ points)
    return bool(scores[positive].min(initial=np.inf) > scores[~positive].max(initial=-np.inf))
