"""Relations between fits that the theory implies, checked on the solver's own answers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from kernelproof.audit import inputs
from kernelproof.audit.judges import Verdict, accuracy, digits_of, judged, scale_of
from kernelproof.audit.problems import Case, Floats, Problem
from kernelproof.audit.runner import NoAnswer, Runner
from kernelproof.results import Status


@dataclass(frozen=True)
class Property:
    """The fit of `case` is the sum of the fits of `terms`, times `sign`, plus `constant`."""

    case: Case
    terms: tuple[Case, ...]
    sign: float = 1.0
    constant: Floats | float = 0.0
    rests_on: tuple[str, ...] = ()

    def judge(self, runner: Runner, required: float) -> Verdict:
        cases = (*self.terms, self.case)
        values = []
        for case in cases:
            try:
                values.append(runner.fit(case).values)
            except NoAnswer:
                return judged(accuracy, runner, case, required)
        due = self.sign * np.sum(values[:-1], axis=0) + self.constant
        error = float(np.abs(values[-1] - due).max()) / scale_of(self.case.problem, due)
        verdict = Verdict.of(digits_of(error), required)
        if verdict.status is Status.PASSED:
            return verdict
        # One of the fits must then be wrong by itself, unless permitted errors have added up.
        for case in cases:
            if witness := judged(accuracy, runner, case, required).witness:
                return replace(verdict, reason=f"It is off by {error:.1e}.", witness=witness)
        reason = "Each of the fits is within its own tolerance."
        return Verdict.of(digits_of(error), digits_of(error), reason)


def properties(kind: str) -> Iterator[Property]:
    base = inputs.ordinary(kind)["weights"]
    problem, points = base.problem, base.points
    random = np.random.RandomState(0)

    def case(name: str, about: str, changed: Problem, at: Floats = points) -> Case:
        return Case(name, about, changed, ordinary=not changed.peculiarity(), x_new=at)

    def same(name: str, about: str, changed: Problem, at: Floats = points) -> Property:
        return Property(case(name, about, changed, at), (base,))

    shuffled = problem.rows(random.permutation(problem.n))
    yield same("order", "The order of the rows is irrelevant", shuffled)
    shifted = problem.replace(x=problem.x - 5.25)
    yield same("shift", "Shifting x shifts f", shifted, points - 5.25)
    stretched = inputs.stretched(problem, 7)
    yield same("scale", "The unit of x is irrelevant", stretched, 7 * points)
    heavier = inputs.reweighted(problem, 5)
    yield same("weight-scale", "Weights and penalty scale together", heavier)
    negated = case("negation", "Negating y negates f", problem.replace(y=-problem.y))
    yield Property(negated, (base,), sign=-1)

    counts = random.randint(1, 4, problem.n)
    counted = case("counts", "Whole weights", problem.replace(weights=counts.astype(float)))
    rows = problem.replace(weights=np.ones(problem.n)).rows(np.repeat(np.arange(problem.n), counts))
    yield Property(case("repeats", "A weight of k is k repeated rows", rows), (counted,))

    if kind in ("smoothing-spline", "kernel-ridge"):
        noise = random.randn(problem.n)
        other = case("noise", "Noise alone", problem.replace(y=noise))
        total = case("linearity", "f is linear in y", problem.replace(y=problem.y + noise))
        yield Property(total, (base, other))
    if kind == "svr":
        raised = case("level", "Raising y raises f", problem.replace(y=problem.y + 2))
        yield Property(raised, (base,), constant=2.0, rests_on=("svr.loss",))
    if kind == "smoothing-spline":
        tilted = case("lines", "Lines pass unchanged", problem.replace(y=problem.y + 3 * problem.x))
        yield Property(tilted, (base,), constant=3 * points, rests_on=("eigen.unit-pair",))
        yield from _limits()


def _limits() -> Iterator[Property]:
    """λ is far enough out that the exact fit is within 1e-7 of its limit."""
    few = inputs.sample("smoothing-spline", 12, weights=inputs.weights(12))
    line: Floats = np.poly1d(np.polyfit(few.x, few.y, 1, w=np.sqrt(few.weights)))(few.x)
    for name, about, lam, limit in (
        ("interpolation-limit", "λ → 0 interpolates", 1e-13, few.y),
        ("line-limit", "λ → ∞ gives the least-squares line", 1e6, line),
    ):
        case = Case(name, about, few.replace(lam=lam), x_new=few.x)
        yield Property(case, (), constant=limit, rests_on=(f"spline.{name}",))
