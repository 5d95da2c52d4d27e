"""scikit-learn at its default tolerance: the same C, and alpha = λ."""

from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import SVC, SVR

from kernelproof.audit.problems import Problem


def fit(problem: Problem) -> object:
    parameters = problem.parameters
    if problem.kind == "kernel-ridge":
        model = KernelRidge(alpha=parameters.pop("lam"), **parameters)
    else:
        model = (SVC if problem.kind == "svc" else SVR)(**parameters)
    return model.fit(problem.x, problem.y, sample_weight=problem.weights)
