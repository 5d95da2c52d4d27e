"""Hypothesis strategies for small, well-conditioned problems that vary every attribute."""

import functools
import tempfile
from typing import Any

import numpy as np
from hypothesis import HealthCheck, Phase, assume, given, seed, settings
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir

from kernelproof.audit.problems import KERNELS, Problem


@st.composite
def problems(
    draw: st.DrawFn, kind: str, min_rows: int = 6, max_rows: int = 24, peculiar: bool = True
) -> Problem:
    """Values are multiples of 1/16, so they are exact both as doubles and as small rationals.

    With `peculiar` off, x is distinct (and sorted, for a spline) and no weight is zero.
    """
    n = draw(st.integers(min_rows, max_rows))
    column = functools.partial(st.lists, min_size=n, max_size=n)
    sometimes = st.sampled_from([False, False, False, peculiar])
    ties, zeros, unsorted = draw(sometimes), draw(sometimes), draw(sometimes)

    x: np.ndarray
    if "spline" in kind:
        x = (draw(st.integers(-64, 64)) + np.cumsum(draw(column(st.integers(1 - ties, 8))))) / 16
    else:
        row = st.tuples(*[st.integers(-24, 24)] * draw(st.integers(1, 5)))
        x = np.array(draw(column(row, unique=not ties))) / 16
    if kind == "svc" or "logistic" in kind:
        y = np.array(draw(column(st.sampled_from([-1.0, 1.0]))))
    else:
        y = np.array(draw(column(st.integers(-64, 64)))) / 16
    weight = st.sampled_from([1.0, 2.0, 0.5, 3.0, 0.25] + [0.0] * zeros)
    weights = np.array(draw(column(weight))) if zeros or draw(st.booleans()) else np.ones(n)

    problem = Problem(kind, x, y, weights)
    strength = 2.0 ** draw(st.integers(-5, 3))
    problem = problem.replace(C=strength) if problem.is_svm else problem.replace(lam=strength)
    if kind == "svr":
        problem = problem.replace(epsilon=draw(st.sampled_from([0.125, 0.0, 0.5, 1.0])))
    if not problem.is_spline:
        choices: dict[str, list[Any]]
        choices = {"gamma": [0.5, 0.125, 1.0], "degree": [2, 1, 3, 4], "coef0": [1.0, 0.0, 0.5]}
        kernel = draw(st.sampled_from(list(KERNELS)))
        drawn = {name: draw(st.sampled_from(choices[name])) for name in KERNELS[kernel]}
        if kernel == "poly":  # keeps the kernel's values, and so the conditioning, moderate
            drawn["gamma"] /= 2 ** (x.shape[1] - 1).bit_length()
        problem = problem.replace(kernel=kernel, **drawn)
    if unsorted:
        problem = problem.rows(np.array(draw(st.permutations(range(n)))))
    assume(not problem.fault() and (peculiar or not problem.peculiarity()))
    assume(problem.classifies or problem.weighted().y.std() >= 1)  # something to fit, at unit scale
    return problem


def examples(kind: str, count: int) -> list[Problem]:
    """About `count` problems of a kind, from a fixed seed.

    Call this in a fresh worker. Hypothesis mixes in constants from whichever local modules are
    loaded, so only there are the examples the same on every run.
    """
    found: dict[object, Problem] = {}

    @seed(0)
    @settings(
        max_examples=5 * count,  # most are small variations of the one before, and are passed over
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(problems(kind))
    def collect(problem: Problem) -> None:
        found.setdefault(
            (problem.x.shape, problem.kernel, problem.peculiarity(), *problem.x.flat[:1]), problem
        )

    with tempfile.TemporaryDirectory() as home:  # or it leaves a cache in the user's folder
        set_hypothesis_home_dir(home)
        collect()
    return list(found.values())[:count]
