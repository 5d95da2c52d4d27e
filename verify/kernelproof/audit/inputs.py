"""The fixed inputs of an audit: ordinary ones, hard families, and a ladder of sizes.

All come from NumPy's legacy generator, whose stream is frozen, so a baseline stays comparable.
"""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernelproof.audit.problems import Case, Floats, Problem

SPLINE_SIZES = (100, 1000, 10_000, 100_000, 1_000_000)
KERNEL_SIZES = (100, 300, 1200, 4000)


def default_max_size(kind: str) -> int:
    return 10_000 if "spline" in kind else 1200


def sample(kind: str, n: int, seed: int = 0, p: int = 2, **changes: Any) -> Problem:
    """A noisy smooth signal. Spline knots are jittered round an even grid on [0, 1]."""
    random = np.random.RandomState(seed)
    if "spline" in kind:
        x = (np.arange(n) + 0.2 + 0.6 * random.rand(n)) / n
        signal = np.sin(7 * x) + 0.6 * x
    else:
        x = random.randn(n, p) * np.linspace(1.2, 0.7, p) + 0.3
        signal = np.sin(1.5 * x[:, 0]) + 0.6 * x[:, -1]
    return _observed(kind, x, signal, random).replace(**changes)


def _observed(kind: str, x: Floats, signal: Floats, random: np.random.RandomState) -> Problem:
    problem = Problem(kind, x, signal + 0.3 * random.randn(len(x)), np.ones(len(x)))
    if problem.classifies:
        odds = np.exp(2.5 * (signal - 0.2))
        problem = problem.replace(y=np.where(random.rand(len(x)) < odds / (1 + odds), 1.0, -1.0))
    if problem.is_spline:
        return problem.replace(lam=len(x) * (2e-6 if problem.classifies else 1e-5))
    if problem.is_svm:
        return problem.replace(gamma=0.4, C=1.5, epsilon=0.2 if kind == "svr" else 0.0)
    return problem.replace(gamma=0.4, lam=0.3)


def penalised(problem: Problem, factor: float) -> Problem:
    """With the penalty `factor` times as heavy."""
    if problem.lam is None:
        return problem.replace(C=problem.C / factor)
    return problem.replace(lam=problem.lam * factor)


def stretched(problem: Problem, factor: float) -> Problem:
    """The same fit in other units of x."""
    problem = problem.replace(x=problem.x * factor)
    if problem.is_spline:
        return penalised(problem, factor**3)
    if problem.kernel == "linear":
        return penalised(problem, factor**2)
    return problem.replace(gamma=problem.gamma / factor**2)


def reweighted(problem: Problem, factor: float) -> Problem:
    """The same fit in other units of weight."""
    return penalised(problem.replace(weights=factor * problem.weights), factor)


def weights(n: int, decades: float = 1.2) -> Floats:
    return np.asarray(1.4 * 10 ** (decades * (np.random.RandomState(n).rand(n) - 0.5)))


@functools.cache
def ordinary(kind: str) -> dict[str, Case]:
    """Well-conditioned inputs, which every solver must accept and get right."""
    found = (_ordinary_splines if "spline" in kind else _ordinary_kernels)(kind)
    return {name: Case(name, about, problem, ordinary=True) for name, about, problem in found}


def one_point(kind: str) -> Case:
    """Where a squeezed axis, or a statistic of the batch, shows."""
    problem = next(iter(ordinary(kind).values())).problem
    return Case("one-point", "f at one point", problem, ordinary=True, x_new=problem.x[10:11])


def _ordinary_splines(kind: str) -> Iterator[tuple[str, str, Problem]]:
    yield "plain", "Sixty points on [0, 1]", sample(kind, 60)
    yield "weights", "Unequal weights", sample(kind, 81, 1, weights=weights(81))
    yield "stiff", "A heavy penalty", penalised(sample(kind, 50, 2), 100)
    yield "supple", "A light penalty", penalised(sample(kind, 150, 3), 0.1)
    wide = stretched(sample(kind, 70, 4), 35)
    wide = wide.replace(x=wide.x - 12, y=wide.y if wide.classifies else 40 * wide.y + 25)
    yield "units", "x from −12 to 23", wide


def _ordinary_kernels(kind: str) -> Iterator[tuple[str, str, Problem]]:
    poly = functools.partial(sample, kind, kernel="poly")
    yield "rbf", "Gaussian kernel", sample(kind, 40)
    yield "linear", "Linear kernel", sample(kind, 41, 1, p=3, kernel="linear")
    yield "poly", "Quadratic kernel", poly(44, 2, degree=2, gamma=0.6, coef0=1.3)
    yield "cubic", "Homogeneous cubic kernel", poly(45, 3, degree=3, gamma=0.3, coef0=0.0)
    yield "quintic", "Quintic kernel", poly(38, 4, degree=5, gamma=0.1, coef0=0.8)
    yield "weights", "Unequal weights", sample(kind, 47, 5, weights=weights(47))
    yield "stiff", "A heavy penalty", penalised(sample(kind, 50, 6), 12)
    yield "supple", "A light penalty", penalised(sample(kind, 48, 7, gamma=1.5), 0.08)
    yield "one-feature", "One feature", sample(kind, 35, 8, p=1, gamma=2.0)
    yield "wide", "More features than rows", sample(kind, 20, 9, p=30, gamma=0.02)
    yield "many-features", "261 features", sample(kind, 24, 16, p=261, gamma=0.002)
    lopsided = sample(kind, 60, 10)
    if lopsided.classifies:
        lopsided = lopsided.rows((lopsided.y < 0) | (np.arange(60) % 3 == 0))
        yield "lopsided", "Unequal classes", lopsided.rows(np.argsort(-lopsided.y, kind="stable"))
    else:
        yield "lopsided", "y far from zero", lopsided.replace(y=3 * lopsided.y + 7)


def peculiar(kind: str) -> Iterator[Case]:
    """Well-conditioned inputs that a solver may decline, but must not get wrong."""
    base = sample(kind, 60, 11, weights=weights(60))
    shuffle = np.random.RandomState(0).permutation(60)
    if base.is_spline:
        yield Case("unsorted", "Rows in random order", base.rows(shuffle))
    tied = base.x[np.sort(np.r_[shuffle[:45], shuffle[:12], shuffle[:3]])]
    yield Case("ties", "Repeated x with different y", base.replace(x=tied))
    absent = base.weights * (np.arange(60) % 5 != 0)
    yield Case("zero-weights", "Rows of weight zero", base.replace(weights=absent))
    few = sample(kind, 4, 12, y=np.array([1.0, -1.0, 1.0, 1.0]))
    yield Case("four-rows", "Four rows", penalised(few, 100) if few.is_spline else few)
    if not base.classifies:
        yield Case("constant", "Constant y", base.replace(y=np.full(60, 2.5)))
    if not base.is_spline:
        flat = np.c_[base.x, np.full(60, 2.0), base.x[:, 0]]
        yield Case("redundant", "A constant and a repeated feature", base.replace(x=flat))
    if kind == "svc":
        even = sample(kind, 30, 13, y=np.resize([1.0, -1.0], 30), C=1e-3)
        yield Case("no-free-vectors", "Every multiplier at its bound", even)
        apart = base.replace(x=base.x + 2.5 * base.y[:, None], kernel="linear", C=1e3)
        yield Case("separable", "Separable classes and a large C", apart)
    if kind == "svr":
        yield Case("inside-tube", "Every y inside the tube", base.replace(epsilon=4.0))
        yield Case("no-tube", "ε = 0", base.replace(epsilon=0.0))


def small_spline(kind: str) -> Case:
    problem = sample(kind, 10, 3, x=np.arange(10.0), lam=0.5)
    if problem.classifies:
        problem = problem.replace(y=np.array([-1.0, 1, 1, -1, 1, 1, -1, -1, 1, -1]))
    return Case("small", "Ten points", problem, ordinary=True)


@dataclass(frozen=True)
class Family:
    """Problems that get harder along `levels`."""

    name: str
    measure: str  # what a level is
    levels: tuple[float, ...]
    make: Callable[[float], Problem]

    def case(self, level: float) -> Case:
        name = f"{self.name}.{level:.0e}".replace("+0", "").replace("+", "").replace("-0", "-")
        return Case(name, f"{self.measure} = {level:g}", self.make(level))


def families(kind: str) -> Iterator[Family]:
    base = sample(kind, 60 if "spline" in kind else 30, 14)

    def uneven(ratio: float) -> Problem:
        return base.replace(weights=weights(base.n, np.log10(ratio)) / ratio**0.25)

    yield Family("offset", "Offset of x", (1e3, 1e6, 1e9), lambda c: _offset(base, c))
    yield Family("x-scale", "Unit of x", (1e-6, 1e-3, 1e6), lambda c: stretched(base, c))
    yield Family("weight-scale", "Unit of weight", (1e-9, 1e9), lambda c: reweighted(base, c))
    yield Family("weight-range", "Ratio of weights", (1e4, 1e8), uneven)
    if not base.classifies:
        yield Family(
            "y-scale",
            "Unit of y",
            (1e-9, 1e9),
            lambda c: base.replace(y=base.y * c, epsilon=base.epsilon * c, C=base.C * c),
        )
    yield from _spline_families(base) if base.is_spline else _kernel_families(base)


def _offset(base: Problem, offset: float) -> Problem:
    wide = stretched(base, 100)
    return wide.replace(x=wide.x + offset)


def _spline_families(base: Problem) -> Iterator[Family]:
    def close(gap: float) -> Problem:
        x = base.x.copy()
        x[[21, 40]] = x[[20, 39]] + gap
        return base.replace(x=x)

    def clusters(distance: float) -> Problem:
        return base.replace(x=base.x + distance * (np.arange(base.n) >= base.n // 2))

    yield Family("close-knots", "Closest gap", (1e-5, 1e-9, 1e-13), close)
    yield Family("clusters", "Distance between two clusters", (1e2, 1e5), clusters)
    yield Family("large-lam", "λ", (1e3, 1e7, 1e11), lambda lam: base.replace(lam=lam))
    least = (1e-7,) if base.classifies else (1e-9, 1e-15)
    yield Family("small-lam", "Small λ", least, lambda lam: base.replace(lam=lam))


def _kernel_families(base: Problem) -> Iterator[Family]:
    def years(start: float) -> Problem:
        x = start + np.round(5 * base.x[:, :1], 2)
        if base.is_svm:
            return base.replace(x=x, kernel="linear", C=10.0)
        return base.replace(x=x, kernel="poly", gamma=1.0, coef0=1.0, lam=1.0)

    def flat(gamma: float) -> Problem:
        return penalised(base, gamma).replace(gamma=gamma)

    kernel = "linear" if base.is_svm else "cubic"
    yield Family("years", f"Centre of x ({kernel} kernel)", (1e1, 2e3), years)
    unit = functools.partial(stretched, base.replace(kernel="linear"))
    yield Family("linear-scale", "Unit of x (linear kernel)", (1e-4, 1e4), unit)
    yield Family("flat-kernel", "γ of a nearly flat kernel", (1e-2, 1e-5, 1e-8), flat)
    yield Family("narrow-kernel", "γ of a narrow kernel", (1e3,), lambda g: base.replace(gamma=g))
    if base.is_svm:
        few = sample(base.kind, 20, 14, kernel="linear")  # SMO's time grows with n and with C
        levels = (1e2, 1e4, 1e6) if base.classifies else (1e1, 1e3, 1e5)
        yield Family("large-c", "C", levels, lambda c: few.replace(C=c))
    else:
        line = sample(base.kind, 40, 15, p=1)
        levels = (1e-3, 1e-6, 1e-9) if base.classifies else (1e-4, 1e-8, 1e-12)
        yield Family("small-lam", "Small λ", levels, lambda lam: line.replace(lam=lam))


def sized(kind: str, n: int) -> Case:
    """Random x, whose closest pair gets closer with n; the fit stays as smooth."""
    if "spline" in kind:
        random = np.random.RandomState(n)
        x = np.sort(random.rand(n))
        problem = _observed(kind, x, np.sin(7 * x) + 0.6 * x, random)
    else:
        problem = sample(kind, n, n, p=5, gamma=0.2)
    return Case(str(n), f"{n:,} rows", problem, ordinary=n <= 300)


def mixed(kind: str) -> Case:
    """What a solver's separate path for large inputs may forget, all at once."""
    if "spline" in kind:
        problem = sized(kind, 1100).problem
        problem = problem.replace(x=problem.x.round(3))
        problem = problem.rows(np.random.RandomState(0).permutation(problem.n))
        about = "1,100 rows, unsorted, with ties and weights"
    else:
        problem = sample(kind, 530, 17, p=4, kernel="poly", degree=2, gamma=0.15, coef0=0.7)
        about = "530 rows, with weights and a quadratic kernel"
    return Case("mixed", about, problem.replace(weights=weights(problem.n)))


def gcv(max_size: int) -> Iterator[Case]:
    """Curves on which a search for λ can go wrong. The first is ordinary."""

    def waves(x: Floats, signal: Floats, noise: Floats | float, seed: int) -> Problem:
        y = signal + noise * np.random.RandomState(seed).randn(len(x))
        return Problem("smoothing-spline", x, y, np.ones(len(x)))

    t = np.linspace(0, 10, 60)
    plain = waves(t, np.sin(t), 0.3, 0)
    yield Case("plain", "A noisy sine", plain, ordinary=True)
    yield Case("timestamps", "Unix times", plain.replace(x=1.7e9 + 3600 * np.arange(60.0)))
    u = np.linspace(0, 1, 100)
    yield Case("unit-interval", "A fast wave on [0, 1]", waves(u, np.sin(45 * u), 0.1, 1))
    noise = np.where(np.arange(60) % 3, 1.0, 0.1)
    uneven = waves(t, np.sin(t), noise, 2).replace(weights=noise**-2)
    yield Case("weights", "Weights that match the noise", uneven)
    yield Case("ties", "Repeated x", waves(np.repeat(t[::2], 2), np.sin(t), 0.3, 3))
    absent = plain.replace(weights=1.0 * (np.arange(60) % 3 != 1))
    yield Case("zero-weights", "Rows of weight zero, which do not count", absent)
    yield Case("line", "A noisy line, for which λ = ∞ is best", waves(t, 0.5 * t, 0.3, 4))
    few = np.linspace(0, 10, 16)
    yield Case("short", "Sixteen points, where one df matters", waves(few, np.sin(few), 0.3, 3))
    s = np.linspace(0, 10, 80)
    for name, ripple in (("rough", 0.2), ("smooth", 0.15)):
        two = waves(s, np.sin(0.8 * s) + ripple * np.sin(6 * s), 0.3, 0)
        yield Case(f"two-minima.{name}", f"Two local minima, of which the {name} is lower", two)
    for n in [n for n in SPLINE_SIZES if n <= max_size]:
        problem = sized(plain.kind, n).problem.replace(lam=None)
        yield Case(f"size.{n}", f"{n:,} random x", problem)
