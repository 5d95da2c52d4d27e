"""The dual solver: the cheapest route that ends in a certified answer.

1. Decomposition, in single and then double precision.
2. For a kernel with few features, once that has cost a fair part of what an interior-point method
   would: the interior-point method, with decomposition to finish.
3. If double precision cannot certify the answer: more digits.
"""

import math
from typing import NamedTuple

from ..validation import Floats
from . import extended, interior
from .decomposition import Decomposition
from .dual import Certificate, Dual
from .extended import ExtendedFunction
from .gram import Gram


class Solution(NamedTuple):
    beta: Floats
    certificate: Certificate
    extended: ExtendedFunction | None = None  # The function, where β as doubles cannot give it.


def solve(gram: Gram, dual: Dual, tol: float, exact: bool) -> Solution:
    """Reach a relative gap of `tol`, and with `exact` the optimum itself, or raise AccuracyError."""
    n, count = len(dual.y), gram.kernel.feature_count(gram.X.shape[1])
    few = count < n and (gram.is_linear or 16 * n * count <= gram.memory)
    search = Decomposition(gram, dual, tol, exact)
    certificate = search.solve(interior.estimated_cost(n, count) / 3 if few else math.inf)
    if certificate is None and few and n > 100:
        search.restart(interior.propose(gram.kernel.features(gram.points(search.everyone)), dual))
        certificate = search.solve()
    elif search.out_of_budget:
        search.restart(search.beta)
        certificate = search.solve()
    if certificate is None:
        return Solution(*extended.finish(gram, dual, search.beta, tol))
    return Solution(search.beta, certificate)
