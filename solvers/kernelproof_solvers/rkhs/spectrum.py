"""Scores of kernel ridge regression at many λ for the price of one decomposition.

With the null space projected out of M = W^½·K·W^½, the weighted residuals are λ(M + λ)⁻¹·W^½·y.
Leave-one-out needs M's eigenvectors. GCV needs only its tridiagonal form, at a third of the cost.
Where rounding M would hide eigenvalues that matter, they come from the kernel's features instead.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, eigh, lapack, solve_banded

from .. import selection
from ..validation import AccuracyError, Floats, require_memory
from .ridge import Ridge

RESOLUTION = 1e-12  # Eigenvalues of M below this share of its trace have few digits.
UNPREDICTABLE = 1e300  # The score of a fit with no residual freedom.


@dataclass(frozen=True)
class Spectrum:
    """M's eigenvalues off the null space, and W^½·y with the null space projected out."""

    values: Floats
    floor: float  # Eigenvalues below this cannot be trusted.
    lines: Floats  # An orthonormal basis of the weighted null space.
    y: Floats
    vectors: Floats | None = None
    bands: Floats | None = None  # M, tridiagonal in a basis that starts with y.

    def measure(self, lams: Floats, criterion: str) -> tuple[Floats, Floats]:
        """The score and the df at each λ."""
        n, free = self.lines.shape
        outside = n - free - len(self.values)  # Dimensions that no fit reaches.
        with np.errstate(all="ignore"):
            kept = 1 / (1 + self.values[:, None] / lams)  # Of each component, in the residuals.
            spare = kept.sum(axis=0) + outside
            if self.vectors is None:
                shares = np.array([self._residual_share(lam) for lam in lams])
                scores = n * (self.y @ self.y) * (shares / spare) ** 2
            else:
                components = self.y @ self.vectors
                residuals = self.vectors @ (kept * components[:, None])
                if outside:
                    residuals += (self.y - self.vectors @ components)[:, None]
                rests = spare / n
                if criterion == "loo":
                    squares = self.vectors**2
                    rests = squares @ kept  # 1 − leverage.
                    if outside:
                        rests += (1 - squares.sum(axis=1) - (self.lines**2).sum(axis=1))[:, None]
                scores = np.mean((residuals / rests) ** 2, axis=0)
        return np.nan_to_num(scores, nan=UNPREDICTABLE, posinf=UNPREDICTABLE), n - spare

    def _residual_share(self, lam: float) -> float:
        assert self.bands is not None
        shifted = self.bands / lam + [[0], [1], [0]]
        return float(blas.dnrm2(solve_banded((1, 1), shifted, np.eye(1, len(self.y))[0])))


def choose_lam(
    ridge: Ridge, y: Floats, w: Floats, candidates: Floats | None, criterion: str
) -> tuple[float, float, float]:
    """The best λ among the candidates, or among all if there are none; its score; and its df."""
    if len(y) <= max(ridge.null.size, 1):
        raise ValueError(f"Choosing lam takes more than the {len(y)} sample(s) given.")
    y_unit, w_unit = float(np.abs(y).max()) or 1.0, float(w.max())
    lams = None if candidates is None else candidates / w_unit
    spectrum = _decompose(ridge, y / y_unit, w / w_unit, lams, criterion)
    if lams is None:
        lams = np.array([_search(spectrum, len(np.unique(ridge.X, axis=0)), criterion)])
    scores, dfs = spectrum.measure(lams, criterion)
    i = np.argmin(scores)
    lam = lams[i] * w_unit if candidates is None else candidates[i]
    return float(lam), float(scores[i]) * y_unit * w_unit * y_unit, float(dfs[i])


def _search(spectrum: Spectrum, distinct: int, criterion: str) -> float:
    top = 1e6 * spectrum.values.max(initial=0)
    smallest = spectrum.values.min(initial=top)
    bottom = max(1e-8 * smallest if smallest >= spectrum.floor else spectrum.floor, 1e-300)
    if top <= bottom:
        return math.inf
    return selection.best_lam(
        lambda lams: spectrum.measure(lams, criterion),
        top,
        bottom,
        selection.MOST_FREEDOM * distinct,
    )


def _decompose(ridge: Ridge, y: Floats, w: Floats, lams: Floats | None, criterion: str) -> Spectrum:
    root = np.sqrt(w)
    lines = np.linalg.qr(root[:, None] * ridge.lines).Q
    y = _without(lines, root * y)
    least = None if lams is None else float(lams.min())
    if ridge.has_few_features:
        features = root[:, None] * ridge.features[:, ridge.null.size :]
        vectors, singular, _ = np.linalg.svd(_without(lines, features), full_matrices=False)
        rank = len(y) - ridge.null.size
        floor = RESOLUTION**1.5 * float(np.sum(features**2))  # An SVD does not square the errors.
        spectrum = Spectrum(singular[:rank] ** 2, floor, lines, y, vectors[:, :rank])
    else:
        spectrum = _from_gram(ridge, root, lines, y, criterion)
    if max(least or 0, spectrum.values.min(initial=math.inf)) >= spectrum.floor:
        return spectrum
    if least is None:
        # A smooth kernel's eigenvalues go on for ever, so the search has to stop somewhere. A
        # polynomial's end, and with offset features it is the smallest that matter.
        if not (ridge.has_more_digits and ridge.kernel.is_polynomial):
            return spectrum
        least = max(spectrum.floor * RESOLUTION ** (2 * ridge.kernel.degree), 1e-250)
    features = root[:, None] * ridge.precise_features(w, least).matrix
    vectors, singular = _graded_svd(features)
    curved = slice(ridge.null.size, None)  # The null space has the largest singular values.
    return Spectrum(singular[curved] ** 2, least, lines, y, vectors[:, curved])


def _from_gram(ridge: Ridge, root: Floats, lines: Floats, y: Floats, criterion: str) -> Spectrum:
    n, free = lines.shape
    require_memory((24 if criterion == "gcv" else 40) * n * n, "the kernel's eigenvalues")
    # Reducing [[0, yᵀ], [y, M]] to tridiagonal form turns y into the first basis vector.
    bordered = np.zeros((n + 1, n + 1), order="F")
    bordered[1:, 0] = y
    matrix, gram = bordered[1:, 1:], ridge.gram
    for start, panel in zip(gram.starts, gram.panels, strict=True):
        columns = slice(start, start + gram.width)
        matrix[start:, columns] = root[start:, None] * panel * root[columns]
    floor = RESOLUTION * float(np.abs(matrix.diagonal()).sum())
    if free:
        pulls = np.column_stack([root * (gram @ (root * line)) for line in lines.T])
        pulls -= lines @ (lines.T @ pulls) / 2
        # An eigenvalue of −trace sets the null space's vectors apart from all others.
        pulls += lines * (floor / RESOLUTION / 2 or 1.0)
        padded = (np.vstack([np.zeros(free), part]) for part in (lines, pulls))
        blas.dsyr2k(-1, *padded, 1, bordered, lower=1, overwrite_c=1)
    vectors = bands = None
    if criterion == "loo":
        values, vectors = eigh(bordered[1:, 1:], driver="evd", check_finite=False)
        vectors = vectors[:, free:]
    else:
        _, middle, side, _, _ = lapack.dsytrd(bordered, lower=1, lwork=64 * n + 64, overwrite_a=1)
        values = lapack.dsterf(middle[1:], side[1:])[0]
        bands = np.array([side, middle[1:], np.roll(side, -1)])
    # A kernel that was rounded, to single precision perhaps, has negative eigenvalues.
    floor = max(floor, -10 * values[free])
    return Spectrum(values[free:], floor, lines, y, vectors, bands)


def _graded_svd(matrix: Floats) -> tuple[Floats, Floats]:
    """Left vectors and singular values, accurate however much the columns differ in size."""
    if not matrix.size:
        return matrix, np.empty(0)
    singular, vectors, _, work, _, failed = lapack.dgejsv(matrix, joba=0, jobv=3, jobr=0, jobp=1)
    if failed:
        raise AccuracyError("The kernel's eigenvalues could not be found; give one lam.")
    return vectors, singular * work[0] / work[1]


def _without(lines: Floats, columns: Floats) -> Floats:
    return columns - lines @ (lines.T @ columns)
