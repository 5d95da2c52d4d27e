"""How a solver is held to a derived expression: on Hypothesis's inputs, and then on real data.

A comparison takes a problem and returns a relative error. It evaluates the theory's own terms, in
rationals or in balls far narrower than a double, so the error is the solver's alone.
"""

import contextlib
import json
from collections.abc import Callable, Mapping
from functools import cache, partial
from random import Random
from typing import Any

import numpy as np

from kernelproof.audit.adapters import kernelproof as adapter
from kernelproof.audit.judges import digits_of
from kernelproof.audit.problems import Floats, Problem
from kernelproof.core.evaluate import evaluate, floats
from kernelproof.core.terms import Term
from kernelproof.crosscheck import datasets
from kernelproof.crosscheck.experiment import Experiment, Finding
from kernelproof.results import Figure
from kernelproof.theory import catalogue

Comparison = Callable[[Problem], float]

EXAMPLES = 15
SHRINKING_STEPS = 80
BITS = 512  # the natural basis has condition numbers near 10¹⁰, and normal equations square them
REQUIRED_DIGITS = 9.0  # a double has almost 16, and these inputs' conditioning costs at most 6


def fit(problem: Problem) -> Any:
    """Our estimator for the problem, fitted with its default settings."""
    return adapter.fit(problem)


def exact(term: Term, values: Mapping[Term, Any]) -> Floats:
    """The term's value, rounded once. A column comes back flat."""
    return np.array(floats(evaluate(term, values, BITS))).squeeze()


@cache
def real_problem(kind: str) -> tuple[str, Problem]:
    """Thinned so that exact evaluation takes a fraction of a second."""
    if "spline" in kind:
        x, y, _ = (column[::3] for column in datasets.merged_ozone())
        y = y if kind == "smoothing-spline" else np.where(y > 10, 1, -1)
        return "the ozone means at every third gradient", Problem.of(kind, x, y, lam=2000.0)
    if kind in ("svc", "kernel-logistic"):
        x, y = (column[::6] for column in datasets.bundled("breast_cancer"))
        problem = Problem.of(kind, x, 2 * y - 1, gamma=1 / 32, lam=0.25, C=4.0)
        return "every sixth row of the breast cancer data", problem
    x, y = (column[::5] for column in datasets.bundled("diabetes"))
    problem = Problem.of(kind, x, y / 64, gamma=1 / 16, lam=0.25, C=4.0, epsilon=0.25)
    return "every fifth row of the diabetes data", problem


class EnoughShrinking(BaseException):
    """Passes through Hypothesis, which would otherwise shrink each failure for minutes."""


def agreement(compare: Comparison, kind: str, draw: Callable[[Problem], Figure] | None) -> Finding:
    from hypothesis import HealthCheck, find, settings
    from hypothesis.errors import NoSuchExample

    from kernelproof.audit.strategies import problems

    digits: list[float] = []
    failing: list[tuple[Problem, float, str]] = []

    def fails(problem: Problem) -> bool:
        if failing and len(digits) > SHRINKING_STEPS:
            raise EnoughShrinking
        try:
            error, how = compare(problem), "It fails"
        except Exception as raised:
            error, how = 1.0, f"It raises {raised!r}"
        digits.append(digits_of(min(1.0, error)))
        if digits[-1] < REQUIRED_DIGITS:
            failing.append((problem, digits[-1], how))
        return digits[-1] < REQUIRED_DIGITS

    # The lectures have no weights and no ties.
    inputs = problems(kind, min_rows=7, max_rows=12, peculiar=False).map(
        lambda problem: problem.replace(weights=np.ones(problem.n))
    )
    effort = settings(
        max_examples=EXAMPLES, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )
    with contextlib.suppress(NoSuchExample, EnoughShrinking):
        find(inputs, fails, settings=effort, random=Random(0))

    name, real = real_problem(kind)
    if failing:
        smallest, least, how = failing[-1]
        measured = f"{how} on this shrunk input: {json.dumps(smallest.to_dict())}"
    elif fails(real):
        _, least, how = failing[-1]
        measured = f"{how} on {name}."
    else:
        measured, least = f"On {len(digits) - 1} generated inputs, and {name}.", min(digits)
    figures = (draw(real),) if draw else ()
    return Finding(not failing, measured, len(digits), figures, least, REQUIRED_DIGITS)


def crosscheck(
    claim: str, kind: str, title: str, draw: Callable[[Problem], Figure] | None = None
) -> Callable[[Comparison], Experiment]:
    """Hold a solver to `claim` on problems of a kind. `draw` pictures the real one."""

    def register(compare: Comparison) -> Experiment:
        group, measure = catalogue.entries()[claim].group, partial(agreement, compare, kind, draw)
        return Experiment(f"{claim}.solver", title, group, "", measure, claim=claim)

    return register
