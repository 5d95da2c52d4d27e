"""The lectures' worked examples, recomputed with our solvers."""

from pathlib import Path

import numpy as np

import kernelproof_solvers as solvers
from kernelproof.audit.problems import Floats
from kernelproof.core.build import indicator, log
from kernelproof.core.evaluate import evaluate, floats
from kernelproof.crosscheck import datasets
from kernelproof.crosscheck.experiment import (
    EXAMPLES,
    Finding,
    distance,
    experiment,
    generators,
    grid,
    series,
)
from kernelproof.errors import InputError
from kernelproof.results import Figure, Panel, Series
from kernelproof.theory import losses

HEART_NUMBERS = "Age Sex RestBP Chol Fbs RestECG MaxHR ExAng Oldpeak Slope Ca".split()  # noqa: SIM905
HEART_FACTORS = ["ChestPain", "Thal"]
GAMMAS = (0.001, 0.01, 0.1)
SPLITS, TRAINING_ROWS = 200, 207


@experiment(
    "example.bone",
    "Bone density: λ = 0.00022 gives about 12 degrees of freedom",
    EXAMPLES,
    "A457",
    "bone.csv",
    "the bone mineral density data of The Elements of Statistical Learning (`bone` in the R "
    "package ElemStatLearn), with columns age, gender (male or female) and spnbmd.",
)
def bone(path: Path) -> Finding:
    columns = datasets.read_columns(path, ["age", "gender", "spnbmd"])
    ages, changes = (datasets.numbers(path, columns, name) for name in ("age", "spnbmd"))
    scaled, in_years = [], []
    curves: list[Series] = []
    for sex in ("male", "female"):
        rows = np.char.lower(columns["gender"]) == sex
        age, change = ages[rows], changes[rows]
        if len(set(age)) < 2:
            raise InputError(f"{path} needs rows of different ages whose gender is {sex}")
        unit = (age - age.min()) / np.ptp(age)
        fit = solvers.SmoothingSpline(lam=0.00022).fit(unit, change)
        scaled.append(fit.df_)
        in_years.append(solvers.SmoothingSpline(lam=0.00022).fit(age, change).df_)
        curves.insert(0, series(sex, age, change, "points"))
        curves.append(series(sex, grid(age), fit.predict(grid(unit))))
    panel = Panel(tuple(curves), x_label="age", y_label="relative change in spinal density")
    return Finding(
        all(round(df) == 12 for df in scaled),
        f"With each sex's ages scaled to [0, 1], df is {scaled[0]:.10f} for males and "
        f"{scaled[1]:.10f} for females. With ages in years, the same λ gives {in_years[0]:.2f} "
        f"and {in_years[1]:.2f}.",
        2,
        (Figure("Smoothing splines for each sex, on the scaled ages.", (panel,)),),
    )


@experiment(
    "example.ozone",
    "Ozone: the fits at 5 and 11 degrees of freedom, and their eigenvectors",
    EXAMPLES,
    "A523–538",
)
def ozone() -> Finding:
    x, y = datasets.ozone()
    knots, means, days = datasets.merged_ozone()
    fits = {df: solvers.SmoothingSpline(df=df).fit(x, y) for df in (5, 11)}
    spectra = {df: fit.eigenbasis() for df, fit in fits.items()}
    errors = []
    for df, (values, vectors) in spectra.items():
        expansion = vectors @ (values * (vectors.T @ (days * means)))
        errors += [distance(values.sum(), df), distance(expansion, fits[df].predict(knots))]

    curves = (series(f"{df} df", grid(x), fit.predict(grid(x))) for df, fit in fits.items())
    decay = (series(f"{df} df", range(1, 26), s[0][:25], "marked") for df, s in spectra.items())
    overview = (
        Panel((series("", x, y, "points"), *curves), "", "pressure gradient", "ozone"),
        Panel(tuple(decay), "", "order", "eigenvalue"),
    )
    values, vectors = spectra[5]
    shapes = tuple(
        Panel(
            (
                series("eigenvector", knots, vectors[:, k]),
                series("damped at 5 df", knots, values[k] * vectors[:, k]),
            ),
            f"eigenvector {k + 1}, eigenvalue {values[k]:.2f}",
            "pressure gradient",
        )
        for k in range(2, 8)
    )
    return Finding(
        max(errors) < 1e-9,  # what sums over 128 computed eigenvectors can be held to
        f"λ = {fits[5].lam_:.10g} gives 5 df and λ = {fits[11].lam_:.10g} gives 11. The "
        f"eigenvalues sum to df, and the eigenvectors rebuild each fit, to {max(errors):.0e}.",
        2,
        (
            Figure("Los Angeles, 1976 (from the R package gss): fits and eigenvalues.", overview),
            Figure("The eigenvectors that follow the constant and the line.", shapes),
        ),
    )


@experiment("example.losses", "The losses beside the error that they bound", EXAMPLES, "B455")
def loss_functions() -> Finding:
    margins = np.sort(np.r_[np.linspace(-1.5, 3, 91), -1e-6])
    terms = {
        "error": indicator(losses.z < 0),
        "hinge": losses.hinge,
        "logistic, to base 2": losses.deviance / log(2),
        "exponential": losses.exponential,
    }
    values = np.array(
        [[floats(evaluate(term, {losses.z: z})) for z in margins] for term in terms.values()]
    )
    slack = (values[1:] - values[0]).min(axis=1)
    curves = tuple(series(name, margins, row) for name, row in zip(terms, values, strict=True))
    return Finding(
        bool((slack >= 0).all()),
        f"On the plotted margins, the least excess of a loss over the error is {slack.min():g}.",
        len(margins),
        (Figure("The terms of loss.surrogates, evaluated.", (Panel(curves, "", "y·f", "loss"),)),),
    )


def heart_data(path: Path) -> tuple[Floats, Floats]:
    columns = datasets.read_columns(path, [*HEART_NUMBERS, *HEART_FACTORS, "AHD"])
    features = [datasets.numbers(path, columns, name) for name in HEART_NUMBERS]
    for name in HEART_FACTORS:
        features += [np.equal(columns[name], level) for level in sorted(set(columns[name]))[1:]]
    ill = np.equal(columns["AHD"], "Yes")
    if min(ill.sum(), (~ill).sum()) <= len(ill) - TRAINING_ROWS or len(ill) < TRAINING_ROWS + 40:
        raise InputError(f"{path} needs the 297 complete rows, with Yes or No in column AHD")
    return np.array(features, dtype=float).T, np.where(ill, 1.0, -1.0)


def heart_scores(x: Floats, y: Floats) -> dict[str, Floats]:
    """Each classifier's scores on all rows, after training on the first ones."""
    training, labels = x[:TRAINING_ROWS], y[:TRAINING_ROWS]
    spread = training.std(axis=0, ddof=1)
    x = (x - training.mean(axis=0)) / np.where(spread > 0, spread, 1)
    training = x[:TRAINING_ROWS]
    machines = {"linear": solvers.SVC(kernel="linear")}
    machines |= {f"γ = {gamma}": solvers.SVC(kernel="rbf", gamma=gamma) for gamma in GAMMAS}
    # For two classes, least squares on the labels gives the direction of linear discriminants.
    scores = {"LDA": x @ np.linalg.lstsq(training, labels)[0]}
    return scores | {n: m.fit(training, labels).decision_function(x) for n, m in machines.items()}


def roc(scores: Floats, y: Floats, rates: Floats) -> tuple[float, Floats]:
    """The area under the ROC curve, and its height at the given false positive rates."""
    negatives = np.sort(scores[y < 0])
    outscored_by = 1 - np.searchsorted(negatives, scores[y > 0]) / len(negatives)
    return float(1 - outscored_by.mean()), (outscored_by <= rates[:, None]).mean(axis=1)


@experiment(
    "example.heart",
    "Heart disease: γ = 0.1 has the best training ROC curve and the worst test one",
    EXAMPLES,
    "B370–378",
    "Heart.csv",
    "the Cleveland heart disease data as published with An Introduction to Statistical Learning, "
    f"with columns {', '.join(HEART_NUMBERS + HEART_FACTORS)} and AHD.",
)
def heart(path: Path) -> Finding:
    x, y = heart_data(path)
    rates = np.linspace(0, 1, 101)
    parts = {"training": slice(TRAINING_ROWS), "test": slice(TRAINING_ROWS, None)}
    found: dict[str, dict[str, list[tuple[float, Floats]]]] = {part: {} for part in parts}
    for random in generators(SPLITS):
        order = random.permutation(len(y))
        for name, scores in heart_scores(x[order], y[order]).items():
            for part, rows in parts.items():
                found[part].setdefault(name, []).append(roc(scores[rows], y[order][rows], rates))

    areas, panels = {}, []
    for part, classifiers in found.items():
        areas[part] = [np.mean([area for area, _ in classifiers[f"γ = {g}"]]) for g in GAMMAS]
        curves = tuple(
            series(name, [0, *rates], [0, *np.mean([curve for _, curve in splits], axis=0)])
            for name, splits in classifiers.items()
        )
        panels.append(Panel(curves, f"{part} data", "false positive rate", "true positive rate"))
    training, test = (", ".join(f"{area:.2f}" for area in areas[part]) for part in parts)
    return Finding(
        len(y) == 297 and int(np.argmax(areas["training"])) == int(np.argmin(areas["test"])) == 2,
        f"There are {len(y)} complete rows. The lecture's split is not published. Over {SPLITS} "
        f"random ones, with C = 1 and standardised features, γ = 0.001, 0.01 and 0.1 have mean "
        f"AUC {training} in training and {test} in testing.",
        SPLITS,
        (Figure("ROC curves, averaged over the splits.", tuple(panels)),),
    )
