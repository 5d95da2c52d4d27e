"""Make a failing case smaller and plainer while it still fails, within a number of steps."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from kernelproof.audit.problems import Case, Problem

_FEWEST_ROWS = 5
_SMALL = 8  # rows that can be read at a glance
_STEPS, _POLISH_STEPS = 12, 8
_ROWS_A_STEP = 500  # a larger fit counts as four steps


def shrink(case: Case, still_fails: Callable[[Case], bool], polish: bool) -> Case:
    """Drop rows until few are left. `polish` goes on to the fewest, and to plainer numbers."""
    stages = [(_fewer_rows, _STEPS, _FEWEST_ROWS if polish else _SMALL)]
    for simpler, steps, enough in stages + [(_plainer, _POLISH_STEPS, 0)] * polish:
        candidates = simpler(case.problem)
        while steps > 0 and case.problem.n > enough and (problem := next(candidates, None)):
            if _comparable(problem, case):
                steps -= 1 if problem.n <= _ROWS_A_STEP else 4
                if still_fails(smaller := replace(case, problem=problem)):
                    case, candidates = smaller, simpler(problem)
    return case


def _comparable(problem: Problem, case: Case) -> bool:
    """A new tie, or a point newly beyond the data, could fail for a reason of its own."""
    if problem.fault() or problem.peculiarity() not in ("", case.problem.peculiarity()):
        return False
    if case.x_new is None or not problem.is_spline:
        return True
    old, new = case.problem.weighted().x, problem.weighted().x
    inside = case.x_new[(old.min() <= case.x_new) & (case.x_new <= old.max())]
    return bool(((new.min() <= inside) & (inside <= new.max())).all())


def _fewer_rows(problem: Problem) -> Iterator[Problem]:
    """The boldest cuts first: down to a handful, to every other row, then run by run."""
    n, index = problem.n, np.arange(problem.n)
    for keep in (_FEWEST_ROWS + 1, (n + 1) // 2):
        if _FEWEST_ROWS <= keep < n:
            yield problem.rows(np.linspace(0, n - 1, keep).round().astype(int))
    length = n // 2
    while length:
        if n - length >= _FEWEST_ROWS:
            for start in range(0, n, length):
                yield problem.rows((index < start) | (index >= start + length))
        length //= 2


def _plainer(problem: Problem) -> Iterator[Problem]:
    if (problem.weights != 1).any():
        yield problem.replace(weights=np.ones(problem.n))
    for name in ("y", "x", "weights"):
        array = getattr(problem, name)
        rounded = np.round(array, 2 - int(np.floor(np.log10(np.ptp(array) or 1))))
        if (rounded != array).any():
            yield problem.replace(**{name: rounded})
