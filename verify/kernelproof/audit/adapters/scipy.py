"""SciPy's make_smoothing_spline: the same λ, with x in ascending order."""

from scipy.interpolate import make_smoothing_spline

from kernelproof.audit.problems import Problem


def fit(problem: Problem) -> object:
    problem = problem.rows(problem.x.argsort())
    return make_smoothing_spline(problem.x, problem.y, w=problem.weights, lam=problem.lam)
