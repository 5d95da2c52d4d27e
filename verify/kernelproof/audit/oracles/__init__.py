"""The true answer to each problem, right to about the last digit of a double.

Oracles evaluate the formulas that the theory proves, at whatever precision the input needs. They
compute the kernel themselves, and use none of the methods that make a solver fast.
"""

from kernelproof.audit.oracles import gcv, logistic, ridge, spline, svm
from kernelproof.audit.oracles.optimum import Optimum, OutOfReach
from kernelproof.audit.problems import Problem

__all__ = ["Optimum", "OutOfReach", "solve"]


def solve(problem: Problem) -> Optimum:
    """The minimiser of the problem's criterion, as a function of new points."""
    problem = problem.weighted()
    if problem.kind == "smoothing-spline":
        lam = gcv.best_lam(problem) if problem.lam is None else problem.lam
        return spline.Reinsch(problem).solve(lam)
    if problem.kind == "kernel-ridge":
        return ridge.solve(problem)
    return svm.solve(problem) if problem.is_svm else logistic.solve(problem)
