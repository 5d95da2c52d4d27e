"""Say which simple mistake explains a wrong answer, by solving the mistaken problem exactly."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from kernelproof.audit import oracles
from kernelproof.audit.judges import error_of, optimum_of, scale_of
from kernelproof.audit.oracles import OutOfReach
from kernelproof.audit.oracles.spline import Reinsch
from kernelproof.audit.problems import KERNELS, Floats, Problem

_MOST_ROWS = 150
_NAMES = {"lam": "λ", "C": "C", "gamma": "γ", "epsilon": "ε", "coef0": "coef0"}


def explain(problem: Problem, points: Floats, values: Floats, required: float) -> str:
    """A sentence, or "". A mistake counts if it removes most of the error and leaves a pass."""
    if problem.n > _MOST_ROWS or problem.lam in (0, math.inf):
        return ""
    optimum = optimum_of(problem)
    best = optimum.nearest(points, values)
    goal = min(error_of(problem, optimum, points, values) / 10, 10**-required)

    def fits(candidate: Floats, where: NDArray[np.bool_] | slice = slice(None)) -> bool:
        left, before = np.abs(values - candidate)[where], np.abs(values - best)[where]
        small = goal * scale_of(problem, candidate)
        return bool(left.max() <= small and np.median(left) <= np.median(before) / 2 + small / 100)

    for sentence, candidate in _outputs(problem, points, values, best):
        if fits(candidate):
            return sentence
    for sentence, mistaken in _variants(problem):
        if fits(_solved(mistaken, points, values)):
            return sentence
    if problem.kind == "smoothing-spline" and (at_knots := np.isin(points, problem.x)).any():
        slipped = Reinsch(problem.weighted(), slip=0.333 - 1 / 3).solve(problem.lam or 0)(points)
        if fits(slipped, at_knots):
            return "The answer fits a penalty that uses 0.333 for 1/3."
    for name in _NAMES:
        if problem.parameters.get(name):
            factor, candidate = _best_factor(problem, name, points, values)
            if fits(candidate):
                return f"The answer fits {_NAMES[name]} multiplied by {_named(factor, problem)}."
    return _beyond(problem, points, values)


def _solved(problem: Problem, points: Floats, values: Floats) -> Floats:
    try:
        return oracles.solve(problem).nearest(points, values)
    except OutOfReach:
        return np.full_like(values, np.nan)


def _outputs(
    problem: Problem, points: Floats, values: Floats, best: Floats
) -> Iterator[tuple[str, Floats]]:
    """Mistakes made after a right fit."""
    yield "The sign of f is reversed.", -best
    yield "f is constant: check for an absolute tolerance or bound.", np.full_like(best, values[0])
    if problem.classifies:
        yield "These are class labels; return the values of f.", np.sign(best)
        yield "These are probabilities; return the log odds.", (1 + np.tanh(best / 2)) / 2
    shift = float(np.median(values - best))
    yield f"f is off by the constant {shift:.3g}: check the intercept.", best + shift
    factor = float(values @ best / (best @ best or 1))
    yield f"The answer fits f multiplied by {factor:.5g}.", factor * best
    if problem.is_spline:
        x = np.unique(problem.weighted().x)
        broken_line = np.interp(points, x, optimum_of(problem)(x))
        if x[0] <= points.min() and points.max() <= x[-1]:
            yield "The fitted values are right, but are joined by straight lines.", broken_line
        else:
            yield "f is held constant beyond the data, where it should be linear.", broken_line


def _variants(problem: Problem) -> Iterator[tuple[str, Problem]]:
    """Mistakes in what is fitted."""
    w = problem.weights
    if (w != 1).any():
        for how, wrong in (
            ("are ignored", np.ones_like(w)),
            ("are squared", w**2),
            ("enter as their square roots", np.sqrt(w)),
            ("are inverted", np.divide(1, w, out=np.zeros_like(w), where=w > 0)),
            ("are rescaled to mean 1", w / w[w > 0].mean()),
            ("are rescaled to sum 1", w / w.sum()),
        ):
            yield f"The answer fits weights that {how}.", problem.replace(weights=wrong)
    if problem.kind == "svr" and problem.epsilon:
        yield "The answer fits ε = 0.", problem.replace(epsilon=0.0)
    if problem.kind == "smoothing-spline":
        yield "The answer fits λ = 0.", problem.replace(lam=0.0)
    if problem.is_spline:
        return
    for kernel in [other for other in KERNELS if other != problem.kernel]:
        yield f"The answer fits the {kernel} kernel.", problem.replace(kernel=kernel)
    if problem.kernel == "poly":
        for degree in sorted({2, 3, problem.degree - 1, problem.degree + 1} - {0, problem.degree}):
            yield f"The answer fits degree {degree}.", problem.replace(degree=degree)
        for coef0 in sorted({0.0, 1.0} - {problem.coef0}):
            yield f"The answer fits coef0 = {coef0:g}.", problem.replace(coef0=coef0)


def _best_factor(
    problem: Problem, name: str, points: Floats, values: Floats
) -> tuple[float, Floats]:
    """Secant steps on the logarithm of one parameter, until they stop gaining."""

    def at(t: float) -> tuple[float, float, Floats]:
        scaled = problem.replace(**{name: getattr(problem, name) * math.exp(t)})
        fitted = _solved(scaled, points, values)
        return float(np.nan_to_num(np.linalg.norm(values - fitted), nan=np.inf)), t, fitted

    best, other, idle = at(0.0), at(0.1), 0
    for _ in range(20):
        idle = 0 if other[0] < 0.98 * best[0] else idle + 1
        best, other = sorted([best, other], key=lambda trial: trial[0])
        chord = other[2] - best[2]
        if idle > 2 or not chord @ chord > 0:
            break
        step = (other[1] - best[1]) * ((values - best[2]) @ chord) / (chord @ chord)
        other = at(best[1] + float(np.clip(step, -2, 2)))
    return math.exp(best[1]), best[2]


def _named(factor: float, problem: Problem) -> str:
    known = {"n": float(problem.n), "2n": 2.0 * problem.n}
    if problem.is_spline:
        known["range(x)³"] = float(np.ptp(problem.x)) ** 3
    for name, value in known.items():
        for label, power in ((name, 1), (f"1/({name})" if name == "2n" else f"1/{name}", -1)):
            if math.isclose(factor, value**power, rel_tol=1e-3):
                return label
    return f"{factor:.3g}" if problem.is_svm else f"{factor:.5g}"


def _beyond(problem: Problem, points: Floats, values: Floats) -> str:
    """A spline's last cubic piece, continued where the minimiser is a line."""
    if problem.is_spline:
        right = points > problem.weighted().x.max()
        if right.sum() > 2:
            line = np.polynomial.Polynomial.fit(points[right], values[right], 1)
            if np.abs(line(points[right]) - values[right]).max() > 1e-6 * np.abs(values).max():
                return "f curves beyond the data, where the minimiser is linear."
    return ""
