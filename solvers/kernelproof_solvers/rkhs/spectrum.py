"""Scores of kernel ridge regression at many λ for the price of one decomposition.

With the null space projected out of M = W^½·K·W^½, the weighted residuals are λ(M + λ)⁻¹·W^½·y.
Leave-one-out needs M's eigenvectors. GCV needs only its tridiagonal form, at a third of the cost.
Where rounding M would hide eigenvalues that matter, they come from the kernel's features instead.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import blas, eigh_tridiagonal, lapack, solve_banded

from .. import selection
from ..validation import AccuracyError, Floats, require_memory
from .precise import has_more_digits
from .ridge import Ridge
from .tridiagonal import Tridiagonal

RESOLUTION = 1e-12  # Eigenvalues of M below this share of its trace have few digits.
FEW_ROWS = 400  # Up to this many, eigenvalues in high precision take seconds.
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

    @property
    def is_resolved(self) -> bool:
        return bool(self.values.min(initial=math.inf) >= self.floor)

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
    root = np.sqrt(w / w_unit)
    lines = np.linalg.qr(root[:, None] * ridge.lines).Q
    y = _without(lines, root * (y / y_unit))
    if ridge.has_few_features:
        spectrum = _from_features(ridge, root, lines, y)
    else:
        spectrum = _from_gram(ridge, root, lines, y, criterion)
    most_df = selection.MOST_FREEDOM * len(np.unique(ridge.X, axis=0))
    if candidates is None:
        best = _search(spectrum, most_df, criterion)
        if _should_look_deeper(ridge, spectrum, best, most_df):
            deeper = spectrum.floor * RESOLUTION ** (2 * max(ridge.kernel.degree, 1))
            spectrum = _from_precise_features(ridge, root, lines, y, max(deeper, 1e-250))
            best = _search(spectrum, most_df, criterion)
        candidates = np.array([best * w_unit])
        lams = np.array([best])
    else:
        candidates = np.sort(candidates)
        lams = candidates / w_unit
        first = _first_worth_scoring(ridge, spectrum, lams, most_df, criterion)
        if first is None:
            spectrum = _from_precise_features(ridge, root, lines, y, float(lams[0]))
        candidates, lams = candidates[first:], lams[first:]
    scores, dfs = spectrum.measure(lams, criterion)
    i = np.argmin(scores)
    return float(candidates[i]), float(scores[i]) * y_unit * w_unit * y_unit, float(dfs[i])


def _first_worth_scoring(
    ridge: Ridge, spectrum: Spectrum, lams: Floats, most_df: float, criterion: str
) -> int | None:
    """Where to start in the rising `lams`, or None if the smallest ones need more precision.

    That takes minutes on many rows. There, scores of two digits serve to rank the candidates, and
    the still smaller ones are passed over if the score has stopped falling before them.
    """
    if spectrum.is_resolved or lams[0] >= spectrum.floor:
        return 0
    is_exact = has_more_digits(ridge.kernel)
    first = int(np.searchsorted(lams, spectrum.floor / (100 if is_exact else 1)))
    if first == len(lams) or (is_exact and len(ridge.X) <= FEW_ROWS):
        return None
    best = first + np.argmin(spectrum.measure(lams[first:], criterion)[0])
    is_falling = best == first > 0
    return (
        None if is_falling or _should_look_deeper(ridge, spectrum, lams[best], most_df) else first
    )


def _search(spectrum: Spectrum, most_df: float, criterion: str) -> float:
    top = 1e6 * spectrum.values.max(initial=0)
    bottom = 1e-8 * spectrum.values.min(initial=top) if spectrum.is_resolved else spectrum.floor
    if top <= max(bottom, 1e-300):
        return math.inf
    measure = partial(spectrum.measure, criterion=criterion)
    return selection.best_lam(measure, top, max(bottom, 1e-300), most_df)


def _should_look_deeper(ridge: Ridge, spectrum: Spectrum, best: float, most_df: float) -> bool:
    """Whether eigenvalues below the floor may hold a better λ, and can be afforded.

    With offset or unevenly scaled features, a few huge eigenvalues hide the ones that matter. The
    Gaussian kernel ignores offsets and its eigenvalues never end, so it needs a stronger sign.
    """
    if spectrum.is_resolved or not has_more_digits(ridge.kernel):
        return False
    seen = ridge.null.size + np.count_nonzero(spectrum.values > spectrum.floor)
    if (best < 100 * spectrum.floor or seen <= ridge.null.size + 1) and len(ridge.X) <= FEW_ROWS:
        return True
    return bool(
        ridge.kernel.name != "rbf" and seen < min(most_df, 50) and seen * ridge.X.size < 2e6
    )


def _from_features(ridge: Ridge, root: Floats, lines: Floats, y: Floats) -> Spectrum:
    features = root[:, None] * ridge.features[:, ridge.null.size :]
    vectors, singular, _ = np.linalg.svd(_without(lines, features), full_matrices=False)
    rank = len(y) - ridge.null.size
    floor = RESOLUTION**1.5 * float(np.sum(features**2))  # An SVD does not square the errors.
    return Spectrum(singular[:rank] ** 2, floor, lines, y, vectors[:, :rank])


def _from_precise_features(
    ridge: Ridge, root: Floats, lines: Floats, y: Floats, least: float
) -> Spectrum:
    vectors, singular = _graded_svd(root[:, None] * ridge.precise_features(root**2, least).matrix)
    curved = slice(ridge.null.size, None)  # The null space has the largest singular values.
    return Spectrum(singular[curved] ** 2, least, lines, y, vectors[:, curved])


def _from_gram(ridge: Ridge, root: Floats, lines: Floats, y: Floats, criterion: str) -> Spectrum:
    n, free = lines.shape
    require_memory((16 if criterion == "gcv" else 32) * n * n, "the kernel's eigenvalues")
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
    reduced, vectors, bands = Tridiagonal(bordered), None, None
    middle, side = reduced.middle[1:], reduced.side
    if criterion == "loo":
        values, vectors = eigh_tridiagonal(middle, side[1:])
        vectors = np.asfortranarray(vectors[:, free:])
        reduced.rotate(vectors)
    else:
        values = lapack.dsterf(middle, side[1:])[0]
        bands = np.array([side, middle, np.roll(side, -1)])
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
