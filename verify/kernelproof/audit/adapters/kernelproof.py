"""Our own solvers, with their default settings."""

import kernelproof_solvers
from kernelproof.audit.adapters import ESTIMATORS
from kernelproof.audit.problems import Problem


def fit(problem: Problem) -> object:
    model = getattr(kernelproof_solvers, ESTIMATORS[problem.kind])(**problem.parameters)
    return model.fit(problem.x, problem.y, sample_weight=problem.weights)
