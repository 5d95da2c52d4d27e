"""Experiments on bases and on the smoothing spline."""

from itertools import pairwise

import numpy as np

import kernelproof_solvers as solvers
from kernelproof.audit.problems import Floats
from kernelproof.crosscheck import datasets
from kernelproof.crosscheck.experiment import (
    Finding,
    distance,
    experiment,
    generators,
    grid,
    series,
)
from kernelproof.results import Figure, Panel
from kernelproof.theory.page import BASES, SPLINES

SAMPLES = 20
ROUNDING = 1e-9  # of a least-squares fit whose design has a condition number below a million


def noisy_wave(random: np.random.Generator, n: int) -> tuple[Floats, Floats]:
    """One point in each of n equal cells of [0, 1], so that no gap is tiny."""
    x = (np.arange(n) + random.uniform(0.1, 0.9, n)) / n
    return x, np.cos(6 * x) + random.normal(0, 0.3, n)


@experiment(
    "basis.piecewise-linear",
    "Without continuity, the fit splits into one line per region",
    BASES,
    "A154",
)
def piecewise_linear() -> Finding:
    errors = []
    for random in generators(SAMPLES):
        x, y = noisy_wave(random, 45)
        knots = np.array([1, 2]) / 3 + random.uniform(-0.1, 0.1, 2)
        design = solvers.PiecewisePolynomialBasis(knots=knots, degree=1).fit_transform(x[:, None])
        joint = design @ np.linalg.lstsq(design, y)[0]
        regions = [np.digitize(x, knots) == region for region in range(3)]
        separate = [np.polyval(np.polyfit(x[r], y[r], 1), x[r]) for r in regions]
        errors.append(distance(joint, np.concatenate(separate)))
    lines = (series("joint fit", x[r], joint[r]) for r in regions)
    panel = Panel((series("", x, y, "points"), *lines), x_label="x", y_label="y")
    return Finding(
        max(errors) < ROUNDING,
        f"Least squares on the six functions and three separate lines differ by {max(errors):.0e}.",
        SAMPLES,
        (Figure("One of the samples, fitted on all six basis functions at once.", (panel,)),),
    )


@experiment(
    "basis.conditioning", "Truncated powers are far worse conditioned than B-splines", BASES, "A254"
)
def conditioning() -> Finding:
    x = np.linspace(0, 1, 400)[:, None]
    counts = [4, 8, 16, 32, 64]

    def condition(design: Floats) -> float:
        return float(np.linalg.cond(design / np.linalg.norm(design, axis=0)))

    powers, local = (
        np.array([condition(basis(knots=count).fit_transform(x)) for count in counts])
        for basis in (solvers.TruncatedPowerBasis, solvers.BSplineBasis)
    )
    curves = series("truncated powers", counts, powers, "marked")
    panel = Panel(
        (curves, series("B-splines", counts, local, "marked")),
        x_label="knots",
        y_label="condition number",
        log_y=True,
    )
    return Finding(
        bool((powers > 100 * local).all()),
        f"From {counts[0]} to {counts[-1]} knots, the condition number of truncated powers grows "
        f"from {powers[0]:.1e} to {powers[-1]:.1e}. That of B-splines stays below "
        f"{np.ceil(local.max()):.0f}.",
        len(counts),
        (Figure("Cubic bases on 400 even points, with columns scaled to unit length.", (panel,)),),
    )


@experiment(
    "natural.boundary-variance",
    "The natural constraints lower the variance at the boundary",
    BASES,
    "A285",
)
def boundary_variance() -> Finding:
    ratios = []
    for random in generators(SAMPLES):
        x, _ = noisy_wave(random, 50)
        knots = np.linspace(0.1, 0.9, 6)
        bases = {
            "natural, 6 knots": solvers.NaturalCubicBasis(knots=knots),
            "cubic, the same knots": solvers.TruncatedPowerBasis(knots=knots),
            "cubic, the same df": solvers.TruncatedPowerBasis(knots=[1 / 3, 2 / 3]),
        }
        variances = {
            name: (np.linalg.qr(basis.fit_transform(x[:, None])).Q ** 2).sum(axis=1)
            for name, basis in bases.items()
        }
        natural, *cubics = (variance[[0, -1]] for variance in variances.values())
        ratios.append(natural / np.min(cubics, axis=0))
    curves = tuple(series(name, x, variance) for name, variance in variances.items())
    panel = Panel(curves, x_label="x", y_label="variance of the fit")
    return Finding(
        bool(np.max(ratios) < 1),
        f"At the outermost points, the natural spline has at most {np.max(ratios):.0%} of the "
        "variance of a cubic spline with the same knots or the same degrees of freedom.",
        SAMPLES,
        (Figure("Pointwise variance on one sample of 50 points, for unit noise.", (panel,)),),
    )


def approach(lams: Floats, limit: str) -> Finding:
    """The distance to the limit falls in proportion to λ or 1/λ, so by 100 in each last step."""
    from scipy.interpolate import CubicSpline

    holds, worst = True, 0.0
    for random in generators(SAMPLES):
        x, y = noisy_wave(random, 15)
        at = grid(x)
        if limit == "interpolant":
            target = CubicSpline(x, y, bc_type="natural")(at)
        else:
            target = np.polyval(np.polyfit(x, y, 1), at)
        fits = [solvers.SmoothingSpline(lam=lam).fit(x, y).predict(at) for lam in lams]
        distances = [distance(fit, target) for fit in fits]
        holds &= all(far > 50 * near for far, near in pairwise(distances[2:]))
        worst = max(worst, distances[-1])
    curves = [series(f"λ = {lam:g}", at, fit) for lam, fit in zip(lams[:2], fits, strict=False)]
    shown = (series("", x, y, "points"), *curves, series(limit, at, target, "dashed"))
    panels = (
        Panel(shown, x_label="x", y_label="y"),
        Panel((series("", lams, distances, "marked"),), "", "λ", "distance", True, True),
    )
    return Finding(
        holds and worst < 1e-6,
        f"At λ = {lams[-1]:g}, no fit is further than {worst:.0e} from the {limit}.",
        SAMPLES,
        (Figure(f"One sample's fits, and their relative distance from the {limit}.", panels),),
    )


@experiment("spline.interpolation-limit", "As λ → 0, the spline interpolates", SPLINES, "A325")
def interpolation_limit() -> Finding:
    return approach(np.logspace(-3, -13, 6), "interpolant")


@experiment("spline.line-limit", "As λ → ∞, the spline is the least-squares line", SPLINES, "A326")
def line_limit() -> Finding:
    return approach(np.logspace(-2, 8, 6), "least-squares line")


def lobes(values: Floats) -> list[Floats]:
    """The runs of one sign, without the values that rounding could have given either sign."""
    values = values[np.abs(values) > ROUNDING * np.abs(values).max()]
    return np.split(values, np.flatnonzero(np.diff(np.sign(values))) + 1)


@experiment(
    "smoother.equivalent-kernel",
    "The envelope of each row of the smoother decays away from the diagonal",
    SPLINES,
    "B806",
)
def equivalent_kernel() -> Finding:
    x, y, days = datasets.merged_ozone()
    ratios, panels = [], []
    for df in (5, 11):
        rows = solvers.SmoothingSpline(df=df).fit(x, y, days).smoother_rows(x) / days
        for i, row in enumerate(rows):
            for outwards in (row[i:], row[i::-1]):
                peaks = [np.abs(lobe).max() for lobe in lobes(outwards)]
                ratios += [far / near for near, far in pairwise(peaks)]
        curves = (series(f"x = {x[i]:g}", x, rows[i]) for i in (11, 49, 99, 119))
        panels.append(Panel(tuple(curves), f"{df} df", "pressure gradient", "weight of one day"))
    return Finding(
        max(ratios) < 1,
        f"In every row of both ozone fits, each lobe is at most {max(ratios):.0%} as high as the "
        "one before it.",
        2 * len(x),
        (Figure("Equivalent kernels: four rows of the smoother matrix.", tuple(panels)),),
    )


@experiment("eigen.sign-changes", "Later eigenvectors oscillate more", SPLINES, "A548")
def sign_changes() -> Finding:
    # Much later eigenvectors are confined to where the data are dense, and elsewhere their
    # values are below rounding.
    first = 12
    samples = [(*noisy_wave(random, 20), None) for random in generators(SAMPLES)]
    counts = []
    for sample in [*samples, datasets.merged_ozone()]:
        _, vectors = solvers.SmoothingSpline(df=5).fit(*sample).eigenbasis()
        counts.append([len(lobes(vector)) - 1 for vector in vectors.T[:first]])
    exact = sum(count == list(range(first)) for count in counts)
    return Finding(
        exact == len(counts),
        f"For k up to {first}, eigenvector k changes sign exactly k − 1 times in {exact} of "
        f"{len(counts)} data sets, the ozone data among them.",
        len(counts),
    )
