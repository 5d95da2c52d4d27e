"""The spline solvers against the natural basis, the Reinsch form and the kernel K¹."""

from functools import lru_cache
from typing import Any

import numpy as np

import kernelproof_solvers as solvers
from kernelproof.audit.problems import Floats, Problem
from kernelproof.core.build import matrix, sizes, vector
from kernelproof.core.evaluate import evaluate
from kernelproof.core.terms import Term, substitute
from kernelproof.crosscheck.agreement import BITS, agreement, crosscheck, exact, fit
from kernelproof.crosscheck.experiment import Finding, distance, experiment, series
from kernelproof.results import Figure, Panel
from kernelproof.theory import bases, logistic, natural, smoothing, sobolev, spectrum
from kernelproof.theory.page import KERNELS

SPLINE = "smoothing-spline"
Rows = list[list[Any]]  # of exact numbers

(count,) = sizes("r")
at_points = matrix("B", count, smoothing.n)
lines = matrix("L", count, sobolev.m)


def points(problem: Problem) -> Floats:
    """Some of the data, some points between them, and one beyond each end."""
    x = problem.x
    inside = np.sort(np.r_[x, (x[1:] + x[:-1]) / 2])[:: 1 if problem.n < 10 else 3]
    return np.hstack([x[0] - np.ptp(x) / 8, inside, x[-1] + np.ptp(x) / 8])


def design(knots: Floats, at: Floats) -> Rows:
    basis = natural.basis(natural.x, natural.a)
    last = {natural.p: knots[-2], natural.q: knots[-1]}
    return [
        [1, x, *(evaluate(basis, {natural.x: x, natural.a: a} | last) for a in knots[:-2])]
        for x in at
    ]


def penalty(knots: Floats) -> Rows:
    """Ω, whose first two rows and columns vanish by `penalty.null-space`."""
    rows: Rows = [[0] * len(knots) for _ in knots]
    last = {natural.p: knots[-2], natural.q: knots[-1]}
    for j, k in zip(*np.triu_indices(len(knots) - 2), strict=True):
        entry = evaluate(natural.penalty_entry(), {natural.a: knots[j], natural.b: knots[k]} | last)
        rows[j + 2][k + 2] = rows[k + 2][j + 2] = entry
    return rows


@lru_cache(maxsize=64)
def matrices(knots: tuple[float, ...]) -> dict[Term, Rows]:
    x = np.array(knots)
    return {smoothing.N: design(x, x), smoothing.Omega: penalty(x)}


def on_basis(problem: Problem) -> dict[Term, Any]:
    return matrices(tuple(problem.x)) | {smoothing.y: problem.y, smoothing.lam: problem.lam}


def basis_fit(problem: Problem, at: Floats) -> Floats:
    values = on_basis(problem) | {at_points: design(problem.x, at)}
    return exact(at_points * smoothing.coefficients(), values)


@crosscheck("basis.b-spline-span", SPLINE, "BSplineBasis follows the recursion, on seven knots")
def b_splines(problem: Problem) -> float:
    x = problem.x[:7]
    at = np.linspace(x[0], x[-1], 9)
    computed = solvers.BSplineBasis(knots=x[1:-1]).fit(x[:, None]).transform(at[:, None])
    knots = dict(zip(bases.t, x[1:-1], strict=False))
    derived = [exact(bases.b_spline(0), knots | {bases.x: point}) for point in at]
    return max(distance(computed[:, 4], derived, 1), distance(computed.sum(axis=1), 1))


@crosscheck("natural.linear-tails", SPLINE, "NaturalCubicBasis is this basis, beyond the knots too")
def natural_basis(problem: Problem) -> float:
    basis, at = solvers.NaturalCubicBasis(knots=problem.x).fit(problem.x[:, None]), points(problem)
    return distance(basis.transform(at[:, None]), np.array(design(problem.x, at), dtype=float))


@crosscheck("penalty.entries", SPLINE, "NaturalCubicBasis.penalty has the derived entries")
def penalty_entries(problem: Problem) -> float:
    basis = solvers.NaturalCubicBasis(knots=problem.x).fit(problem.x[:, None])
    return distance(basis.penalty(), exact(smoothing.Omega, on_basis(problem)))


@crosscheck("penalty.banded", SPLINE, "SmoothingSpline gives (I + λQR⁻¹Qᵀ)⁻¹y")
def banded(problem: Problem) -> float:
    gaps = {natural.h: np.diff(problem.x).tolist(), natural.m: problem.n - 2}
    K = matrix("K", smoothing.n, smoothing.n)
    values = {K: evaluate(natural.roughness, gaps, BITS), smoothing.lam: problem.lam}
    derived = exact(smoothing.reinsch(K) * smoothing.y, values | {smoothing.y: problem.y})
    return distance(fit(problem).predict(problem.x), derived, problem.y)


def two_fits(problem: Problem) -> Figure:
    at = points(problem)
    computed, derived = fit(problem).predict(at), basis_fit(problem, at)
    curves = (
        series("", problem.x, problem.y, "points"),
        series("SmoothingSpline", at, computed),
        series("the derived solution", at, derived, "rings"),
    )
    errors = series("", at, (computed - derived) * 1e15, "points")
    return Figure(
        "The solver's sweeps and the normal equations, solved in high precision, on real data.",
        (
            Panel(curves, "", "pressure gradient", "mean ozone"),
            Panel((errors,), "", "pressure gradient", "difference × 10¹⁵"),
        ),
    )


@crosscheck(
    "spline.normal-equations",
    SPLINE,
    "SmoothingSpline equals the natural-basis solution at, between and beyond the data",
    two_fits,
)
def normal_equations(problem: Problem) -> float:
    at = points(problem)
    return distance(fit(problem).predict(at), basis_fit(problem, at), problem.y)


@crosscheck("reinsch.form", SPLINE, "SmoothingSpline's smoother matrix is (I + λK)⁻¹")
def reinsch(problem: Problem) -> float:
    derived = exact(smoothing.reinsch(smoothing.K), on_basis(problem))
    return distance(fit(problem).smoother_rows(problem.x), derived)


def penalty_eigenvalues(problem: Problem, vectors: Floats) -> dict[Term, Any]:
    """As Rayleigh quotients, which are right to twice as many digits as the vectors."""
    form = spectrum.P.T * smoothing.K * spectrum.P
    quotients = np.diag(exact(form, on_basis(problem) | {spectrum.P: vectors}))
    return {spectrum.d: quotients, smoothing.lam: problem.lam}


@crosscheck(
    "eigen.shared-vectors", SPLINE, "Eigenvectors found at another λ have eigenvalues 1/(1 + λd)"
)
def eigenpairs(problem: Problem) -> float:
    _, vectors = fit(problem.replace(lam=1.0)).eigenbasis()
    factors = exact(spectrum.factors, penalty_eigenvalues(problem, vectors))
    return distance(fit(problem).smoother_rows(problem.x) @ vectors, vectors @ factors)


@crosscheck("df.trace", SPLINE, "SmoothingSpline.df_ is this sum")
def degrees_of_freedom(problem: Problem) -> float:
    model = fit(problem)
    derived = exact(spectrum.df, penalty_eigenvalues(problem, model.eigenbasis()[1]))
    return distance(model.df_, derived)


@crosscheck("logistic.newton", "spline-logistic", "A Newton step leaves SplineLogistic's fit alone")
def newton(problem: Problem) -> float:
    f = vector("f", smoothing.n)
    step = substitute(logistic.newton_step(), {smoothing.theta: smoothing.N.inv * f})
    odds = fit(problem).decision_function(problem.x)
    values = on_basis(problem) | {smoothing.y: (problem.y + 1) / 2, f: odds}
    return distance(odds, exact(smoothing.N * step, values), 1)


def on_unit_interval(problem: Problem) -> Problem:
    """The same spline with room on both sides. A power of two for the scale rounds nothing."""
    assert problem.lam is not None
    scale = 2.0 ** np.ceil(np.log2(2 * np.ptp(problem.x)))
    return problem.replace(x=(problem.x - problem.x[0]) / scale + 0.25, lam=problem.lam / scale**3)


@lru_cache(maxsize=64)
def sections(x: tuple[float, ...], at: tuple[float, ...]) -> Rows:
    return [[evaluate(sobolev.kernel(), {sobolev.s: s, sobolev.t: t}) for t in x] for s in at]


def in_sobolev_space(problem: Problem) -> dict[Term, Any]:
    return {
        sobolev.S: sections(tuple(problem.x), tuple(problem.x)),
        sobolev.T: np.vander(problem.x, 2, increasing=True),
        sobolev.y: problem.y,
        sobolev.lam: problem.lam,
    }


def kernel_fit(problem: Problem, at: Floats) -> Floats:
    c, d = sobolev.coefficients()
    new = {at_points: sections(tuple(problem.x), tuple(at)), lines: np.vander(at, 2, True)}
    return exact(at_points * c + lines * d, in_sobolev_space(problem) | new)


def kernel_ridge(problem: Problem) -> Any:
    model = solvers.KernelRidge(kernel="k1", lam=problem.lam, null_space="linear")
    return model.fit(problem.x[:, None], problem.y)


@crosscheck("k1.closed-form", SPLINE, "The solvers' kernel k1 is the derived integral")
def closed_form(problem: Problem) -> float:
    from kernelproof_solvers.kernels import Kernel

    unit = on_unit_interval(problem)
    computed = Kernel("k1").matrix(unit.x[:, None], unit.x[:, None])
    return distance(computed, exact(sobolev.S, in_sobolev_space(unit)))


@crosscheck("k1.coefficients", SPLINE, "KernelRidge with k1 and a free line gives this solution")
def coefficients(problem: Problem) -> float:
    unit = on_unit_interval(problem)
    at = points(unit)
    return distance(kernel_ridge(unit).predict(at[:, None]), kernel_fit(unit, at), unit.y)


@crosscheck("k1.side-conditions", SPLINE, "KernelRidge's coefficients meet them")
def side_conditions(problem: Problem) -> float:
    unit = on_unit_interval(problem)
    values = in_sobolev_space(unit) | {sobolev.c: kernel_ridge(unit).dual_coef_}
    # λc is the residual, whose rounding errors are on the scale of y.
    return distance(exact(sobolev.lam * sobolev.T.T * sobolev.c, values), 0, unit.y)


@experiment(
    "k1.natural-spline", "The kernel solution is the natural smoothing spline", KERNELS, "B772"
)
def natural_spline() -> Finding:
    def compare(problem: Problem) -> float:
        unit = on_unit_interval(problem)
        derived = kernel_fit(unit, points(unit))
        others = basis_fit(problem, points(problem)), fit(unit).predict(points(unit))
        return max(distance(other, derived, unit.y) for other in others)

    return agreement(compare, SPLINE, None)
