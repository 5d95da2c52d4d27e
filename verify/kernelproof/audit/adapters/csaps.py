"""csaps minimises p·RSS + (1 − p)·∫f″², so p = 1/(1 + λ). It wants x in ascending order."""

from csaps import csaps

from kernelproof.audit.problems import Problem


def fit(problem: Problem) -> object:
    assert problem.lam is not None
    rows = problem.rows(problem.x.argsort())
    return csaps(rows.x, rows.y, weights=rows.weights, smooth=1 / (1 + problem.lam))
