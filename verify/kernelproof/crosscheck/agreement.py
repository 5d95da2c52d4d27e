"""How a solver is held to a derived expression: on Hypothesis's inputs, and then on real data.

A comparison takes a problem and returns a relative error. It evaluates the theory's own terms, in
rationals or in balls far narrower than a double, so the error is the solver's alone.
"""

import contextlib
import json
from collections.abc import Callable, Mapping
from functools import cache, partial
from random import Random
from typing import Any, NamedTuple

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


def search(kind: str, wanted: Callable[[Problem], bool]) -> None:
    """Show `wanted` the same inputs on every run. Once it accepts one, show it smaller ones."""
    from hypothesis import HealthCheck, Phase, find, settings
    from hypothesis.errors import NoSuchExample

    from kernelproof.audit.strategies import problems

    # The lectures have no weights and no ties.
    inputs = problems(kind, min_rows=7, max_rows=12, peculiar=False).map(
        lambda problem: problem.replace(weights=np.ones(problem.n))
    )
    effort = settings(
        max_examples=EXAMPLES,
        database=None,
        deadline=None,
        phases=[Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
    )
    with contextlib.suppress(NoSuchExample, EnoughShrinking):
        find(inputs, wanted, settings=effort, random=Random(0))


@cache
def generated(kind: str) -> list[Problem]:
    found: list[Problem] = []

    def keep(problem: Problem) -> bool:
        found.append(problem)
        return False

    search(kind, keep)
    return found


class Trial(NamedTuple):
    problem: Problem
    digits: float
    raised: str = ""

    @property
    def failed(self) -> bool:
        return self.digits < REQUIRED_DIGITS


def attempt(compare: Comparison, problem: Problem) -> Trial:
    try:
        return Trial(problem, digits_of(min(1.0, compare(problem))))
    except Exception as error:
        return Trial(problem, 0.0, repr(error))


def shrunk(compare: Comparison, failure: Trial) -> Trial:
    trials = [failure]

    def fails(problem: Problem) -> bool:
        if len(trials) > SHRINKING_STEPS:
            raise EnoughShrinking
        trials.append(attempt(compare, problem))
        return trials[-1].failed

    search(failure.problem.kind, fails)
    return next(trial for trial in reversed(trials) if trial.failed)


def agreement(compare: Comparison, kind: str, draw: Callable[[Problem], Figure] | None) -> Finding:
    name, real = real_problem(kind)
    trials = []
    for problem in [*generated(kind), real]:
        trials.append(attempt(compare, problem))
        if trials[-1].failed:
            break
    worst = min(trials, key=lambda trial: trial.digits)
    if not worst.failed:
        measured = f"On {len(trials) - 1} generated inputs, and {name}."
    elif worst.problem is real:
        measured = f"{worst.raised or 'It fails'} on {name}."
    else:
        worst = shrunk(compare, worst)
        case = json.dumps(worst.problem.to_dict())
        measured = f"{worst.raised or 'It fails'} on this input: {case}"
    figures = (draw(real),) if draw and not worst.raised else ()
    return Finding(not worst.failed, measured, len(trials), figures, worst.digits, REQUIRED_DIGITS)


def crosscheck(
    claim: str, kind: str, title: str, draw: Callable[[Problem], Figure] | None = None
) -> Callable[[Comparison], Experiment]:
    """Hold a solver to `claim` on problems of a kind. `draw` pictures the real one."""

    def register(compare: Comparison) -> Experiment:
        group, measure = catalogue.entries()[claim].group, partial(agreement, compare, kind, draw)
        return Experiment(f"{claim}.solver", title, group, "", measure, claim=claim)

    return register
