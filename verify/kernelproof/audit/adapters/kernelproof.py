"""Our own solvers, with their default settings."""

import kernelproof_solvers
from kernelproof.audit.problems import Problem

ESTIMATORS = {
    "smoothing-spline": "SmoothingSpline",
    "kernel-ridge": "KernelRidge",
    "svc": "SVC",
    "svr": "SVR",
    "spline-logistic": "SplineLogistic",
    "kernel-logistic": "KernelLogistic",
}


def fit(problem: Problem) -> object:
    model = getattr(kernelproof_solvers, ESTIMATORS[problem.kind])(**problem.parameters)
    return model.fit(problem.x, problem.y, sample_weight=problem.weights)
