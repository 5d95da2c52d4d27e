"""A preconditioner ΦΦᵀ + a diagonal, where Φ explains K through some landmark rows (Nyström's).

Costs are counted in products with K. Their constants were fitted to timings, and affect only speed.
"""

import math

import numpy as np
from numpy.linalg import LinAlgError
from scipy.linalg import blas, lapack

from ..compiled import in_threads
from ..validation import Floats, Indices
from .panels import Gram, definite_solver

PROBES = 128  # Rows at which to see what the landmarks leave unexplained.
PART = 2**19  # Entries of Φ for one thread at a time.


class LowRank:
    """Raises LinAlgError, before the real work, if a Cholesky factor looks cheaper."""

    def __init__(self, gram: Gram, ridge: Floats) -> None:
        self.gram, self.known = gram, _leading_features(gram)
        landmarks = np.random.default_rng(0).permutation(gram.n)[: gram.n // 8 + PROBES]
        block = self._unknown(landmarks, landmarks)
        block[np.diag_indices_from(block)] += 1e-9 * gram.diagonal[landmarks]
        factor, failed = lapack.dpotrf(block, overwrite_a=1)
        if failed:
            raise LinAlgError
        rank, self.most_steps = self._plan(factor, 1 / np.mean(1 / ridge))
        inverse = lapack.dtrtri(factor[:rank, :rank])[0]
        columns = self._unknown(landmarks[:rank], np.arange(gram.n))
        features = blas.dtrmm(1, inverse, columns, trans_a=1, overwrite_b=1).T
        if self.known.size:
            features = np.hstack([self.known, features])
        rest = np.maximum(gram.diagonal - np.einsum("ij,ij->i", features, features), 0)
        self.scale = 1 / np.sqrt(ridge + rest)
        features *= self.scale[:, None]
        self.solve_small = definite_solver(blas.dsyrk(1, features.T) + np.eye(features.shape[1]))
        self.parts = np.array_split(features, 1 + features.size // PART)

    def solve(self, vector: Floats) -> Floats:
        """By Woodbury's identity. BLAS would leave its threads spinning in the way of ours."""
        scaled = self.scale * vector
        pairs = zip(np.array_split(scaled, len(self.parts)), self.parts, strict=True)
        overlaps = in_threads(lambda pair: np.einsum("i,ij", *pair), pairs)
        weights = self.solve_small(np.sum(overlaps, axis=0))
        explained = in_threads(lambda part: np.einsum("ij,j", part, weights), self.parts)
        return np.asarray(self.scale * (scaled - np.concatenate(explained)))

    def _unknown(self, rows: Indices, columns: Indices) -> Floats:
        """Entries of K less the known features' part, in Fortran order."""
        entries = self.gram.entries(columns, rows).T
        if self.known.size:
            down, across = self.known[rows].T, self.known[columns].T
            blas.dgemm(-1, down, across, 1, entries, trans_a=1, overwrite_c=1)
        return entries

    def _plan(self, factor: Floats, ridge: float) -> tuple[int, int]:
        """The cheapest number of landmarks, and the steps after which to give up."""
        n, plans = self.gram.n, []
        factoring = n / 80 + 10
        for rank in np.geomspace(16, len(factor) - PROBES, 8).astype(int):
            corner = factor[rank : rank + PROBES, rank : rank + PROBES]
            rest = blas.dgemm(1, corner, corner, trans_a=1)
            # A random n × n matrix with such entries has eigenvalues (√diagonal ± spread)².
            diagonal = rest.diagonal().mean()
            spread = math.sqrt(2 * n * np.sum(np.tril(rest, -1) ** 2) / diagonal) / PROBES
            root = math.sqrt(diagonal)
            condition = (ridge + (root + spread) ** 2) / (ridge + max(root - spread, 0) ** 2)
            steps = 13 * math.sqrt(condition)
            width = rank + self.known.shape[1]
            step = 1 + 6 * width / n
            cost = steps * step + (width / 5 + 40) * width / n
            plans.append((cost, int(rank), int(1.5 * factoring / step)))
        cost, rank, most_steps = min(plans)
        if cost > factoring:
            raise LinAlgError
        return rank, most_steps


def _leading_features(gram: Gram) -> Floats:
    """A part of the Gaussian kernel that landmarks miss in many dimensions.

    In suitable units k(x, z) = exp(−|x|²/2)·exp(−|z|²/2)·(1 + x·z + positive semidefinite terms).
    """
    if gram.kernel.name != "rbf" or not 20 <= gram.X.shape[1] <= gram.n // 8:
        return np.empty((gram.n, 0))
    X = (gram.X - gram.X.mean(axis=0)) * math.sqrt(2 * gram.kernel.gamma)
    envelope = np.exp(-np.einsum("ij,ij->i", X, X) / 2)[:, None]
    return np.hstack([envelope, envelope * X])
