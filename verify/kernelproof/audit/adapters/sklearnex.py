"""scikit-learn-intelex at its default tolerance, with scikit-learn's parameters."""

from sklearnex.svm import SVC, SVR

from kernelproof.audit.problems import Problem


def fit(problem: Problem) -> object:
    model = (SVC if problem.kind == "svc" else SVR)(**problem.parameters)
    return model.fit(problem.x, problem.y, sample_weight=problem.weights)
