"""One-versus-one has many machines, mostly small. They take the short cut of `quick` in batches."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from ..compiled import in_threads, thread_count
from ..validation import Floats, Indices
from . import quick
from .base import Machine, Training
from .dual import Dual
from .gram import Gram
from .solver import Solution

Pair = tuple[int, int]

_ROWS = 3000  # Larger machines gain from decomposition.
_BATCH_ROWS = 4000
_SAMPLE = 128  # Rows of a class that show how many support vectors to expect.


def fit_pairs(
    training: Training, codes: Indices, C: float, weights: Floats
) -> Iterator[tuple[Pair, Machine]]:
    """The pairs of classes that were settled."""
    order = training.present[codes[training.present].argsort(kind="stable")]
    counts = np.bincount(codes[order])
    sizes = {(i, j): counts[i] + counts[j] for i, j in combinations(range(len(counts)), 2)}
    sizes = {pair: size for pair, size in sizes.items() if size <= _ROWS}
    if not (training.intercept and sizes):
        return
    gram = training.gram(order)
    bounds = gram.bounds(C, weights[order])
    members = np.split(np.arange(len(order)), counts.cumsum()[:-1])
    if gram.is_dear and _should_share(gram, members, sizes, bounds):
        gram.keep_matrix()
    gram.memory /= thread_count()
    longest = int(max(sizes.values()))
    effort = quick.Effort(longest, 30 * longest + 2000)
    if not quick.can_take(gram, longest, effort):
        return
    spare: list[Floats] = []

    def fit_batch(pairs: list[Pair]) -> list[tuple[Pair, Machine]]:
        rows, ends, dual = _end_to_end([members[k] for pair in pairs for k in pair], bounds)
        try:
            storage = spare.pop()  # Fresh memory costs more to touch than to fill.
        except IndexError:
            storage = quick.make_storage(gram, longest, effort)
        beta, certificates = quick.attempt(
            gram, rows, ends, dual, training.tol, training.exact, effort, storage
        )
        spare.append(storage)
        return [
            (pair, Machine(order[rows[start:end]], Solution(beta[start:end], certificate)))
            for pair, start, end, certificate in zip(
                pairs, [0, *ends], ends, certificates, strict=False
            )
            if certificate
        ]

    batches: list[list[Pair]] = []
    total = _BATCH_ROWS
    for pair, size in sizes.items():
        if total >= _BATCH_ROWS:
            batches.append([])
            total = 0
        batches[-1].append(pair)
        total += size
    for machines in in_threads(fit_batch, batches):
        yield from machines


def _end_to_end(parts: list[Indices], bounds: Floats) -> tuple[Indices, list[int], Dual]:
    """The rows, ends and dual of a batch. `parts` holds the rows of two classes for each pair."""
    rows, sizes = np.concatenate(parts), np.array([len(part) for part in parts])
    signs = np.resize([1.0, -1.0], len(parts)).repeat(sizes)
    return rows, sizes.cumsum()[1::2].tolist(), Dual.of_classes(signs, bounds[rows], True)


def _should_share(
    gram: Gram, members: list[Indices], sizes: dict[Pair, int], bounds: Floats
) -> bool:
    """Whether one matrix of all rows costs less than the rows that each machine would compute."""
    pairs = list(sizes)[len(sizes) // 8 :: 1 + len(sizes) // 4]
    parts = [members[k][:: 1 + len(members[k]) // _SAMPLE] for pair in pairs for k in pair]
    effort = quick.Effort(2 * _SAMPLE, 4 * _SAMPLE)
    if not quick.can_take(gram, 2 * _SAMPLE, effort):
        return False
    storage = quick.make_storage(gram, 2 * _SAMPLE, effort)
    beta, _ = quick.attempt(gram, *_end_to_end(parts, bounds), 1e-2, False, effort, storage)
    share = np.mean(beta != 0) ** 2  # A sample has more than its share of support vectors.
    entries = sum(size * min(size, 2 * share * size + 100) for size in sizes.values())
    return bool(4 * entries * gram.entry_cost > len(bounds) ** 2 * (gram.entry_cost + 1))
