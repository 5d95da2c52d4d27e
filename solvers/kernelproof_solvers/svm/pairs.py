"""One-versus-one has many machines, mostly small. They take the short cut of `quick` in batches."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from ..compiled import in_threads, thread_count
from ..validation import Floats, Indices
from . import quick
from .base import Machine, Training
from .dual import Dual
from .solver import Solution

Pair = tuple[int, int]

_ROWS = 3000  # Larger machines gain from decomposition.
_BATCH_ROWS = 4000


def fit_pairs(
    training: Training, codes: Indices, C: float, weights: Floats
) -> Iterator[tuple[Pair, Machine]]:
    """The pairs of classes that were settled."""
    present = training.present
    gram, codes = training.gram(present, 1 / thread_count()), codes[present]
    bounds = gram.bounds(C, weights[present])
    members = [(codes == k).nonzero()[0] for k in range(codes.max() + 1)]
    batches: list[list[Pair]] = []
    total, longest = _BATCH_ROWS, 0
    for i, j in combinations(range(len(members)), 2):
        if (size := len(members[i]) + len(members[j])) <= _ROWS:
            if total >= _BATCH_ROWS:
                batches.append([])
                total = 0
            batches[-1].append((i, j))
            total, longest = total + size, max(longest, size)
    effort = quick.Effort(longest, 30 * longest + 2000)
    if not (training.intercept and quick.can_take(gram, longest, effort)):
        return
    spare: list[Floats] = []

    def fit_batch(pairs: list[Pair]) -> list[tuple[Pair, Machine]]:
        parts = [members[k] for pair in pairs for k in pair]
        sizes = np.array([len(part) for part in parts])
        rows, ends = np.concatenate(parts), sizes.cumsum()[1::2].tolist()
        dual = Dual.of_classes(np.tile([1.0, -1.0], len(pairs)).repeat(sizes), bounds[rows], True)
        try:
            storage = spare.pop()  # Fresh memory costs more to touch than to fill.
        except IndexError:
            storage = quick.make_storage(gram, longest, effort)
        beta, certificates = quick.attempt(
            gram, rows, ends, dual, training.tol, training.exact, effort, storage
        )
        spare.append(storage)
        return [
            (pair, Machine(present[rows[start:end]], Solution(beta[start:end], certificate)))
            for pair, start, end, certificate in zip(
                pairs, [0, *ends], ends, certificates, strict=False
            )
            if certificate
        ]

    for machines in in_threads(fit_batch, batches):
        yield from machines
