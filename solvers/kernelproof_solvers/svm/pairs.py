"""A short cut for one-versus-one, whose many machines are mostly small and easy.

Python would spend longer arranging such a machine than solving it. So one compiled call takes a
batch of them through the solver's own pair steps and gap, in double precision, computing a row of
the kernel matrix when it is first needed. It keeps only the answers that are plainly right; any
other machine is left to the full solver.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from ..compiled import compiled, in_threads
from ..simd import aligned, filled, lanes, load, padded, store
from ..tiles import POLYNOMIAL, kernel_values, read_only
from ..validation import Floats, Indices
from .base import Machine, Training
from .decomposition import EXACT
from .dual import ROUNDING, Certificate, measure_gap
from .solver import Solution
from .steps import pair_steps

Pair = tuple[int, int]

_ROWS, _VALUES = 3000, 2**17  # A machine's rows, and its features, which must stay in the cache.
_BATCH_ROWS = 4000
_LOOK_UP = -1


def fit_pairs(training: Training, codes: Indices, bounds: Floats) -> Iterator[tuple[Pair, Machine]]:
    """The pairs of classes that were settled. `bounds` is C times the weights."""
    kernel, X = training.kernel, training.X
    if not training.intercept or kernel.name in ("min", "k1", "callable"):
        return
    shape = (_LOOK_UP, 0.0, 0.0, 0) if kernel.name == "precomputed" else kernel.shape
    p = 0 if kernel.name == "precomputed" else X.shape[1]
    members = [(codes == k).nonzero()[0] for k in range(codes.max() + 1)]
    most = min(_ROWS, _VALUES // max(p, 1), int((training.memory / 8) ** 0.5) // 4)
    batches: list[list[Pair]] = []
    total = _BATCH_ROWS
    for i, j in combinations(range(len(members)), 2):
        if (size := len(members[i]) + len(members[j])) <= most:
            if total >= _BATCH_ROWS:
                batches.append([])
                total = 0
            batches[-1].append((i, j))
            total += size
    X, spare = read_only(X), list[Floats]()
    longest = padded(min(most, sum(sorted(map(len, members))[-2:])))

    def fit_batch(pairs: list[Pair]) -> list[tuple[Pair, Machine]]:
        parts = [members[k] for pair in pairs for k in pair]
        sizes = np.array([len(part) for part in parts])
        rows, ends = np.concatenate(parts), sizes.cumsum()[1::2].tolist()
        y = np.tile([1.0, -1.0], len(pairs)).repeat(sizes)
        signed, beta = y * bounds[rows], np.zeros(len(rows))
        results = np.full((len(pairs), 4), np.inf)
        try:
            storage = spare.pop()  # Fresh memory costs more to touch than to fill.
        except IndexError:
            storage = aligned(longest * (longest + 4 + p), np.float64)
        _fit_batch(
            *shape, X, training.diagonal, rows, np.array(ends), y, np.minimum(signed, 0.0),
            np.maximum(signed, 0.0), training.tol, training.exact, storage, beta, results,
        )  # fmt: skip
        spare.append(storage)
        spans = zip(pairs, [0, *ends], ends, results.tolist(), strict=False)
        return [
            (pair, Machine(rows[start:end], Solution(beta[start:end], Certificate(*result))))
            for pair, start, end, result in spans
            if result[-1] <= training.tol
        ]

    for machines in in_threads(fit_batch, batches):
        yield from machines


@compiled
def _fit_batch(
    form: int,
    gamma: float,
    coef0: float,
    degree: int,
    X: Floats,
    diagonal: Floats,
    all_rows: Indices,
    ends: Indices,
    all_y: Floats,
    all_lo: Floats,
    all_hi: Floats,
    tol: float,
    exact: bool,
    storage: Floats,
    all_beta: Floats,
    results: Floats,
) -> None:
    width, p = lanes(storage), 0 if form == _LOOK_UP else X.shape[1]
    for machine in range(len(ends)):
        span = slice(ends[machine - 1] if machine else 0, ends[machine])
        rows, y, beta = all_rows[span], all_y[span], all_beta[span]
        lo, hi, m = all_lo[span], all_hi[span], len(rows)
        size = m + -m % width
        table = storage[: size * (4 + p + size)].reshape(4 + p + size, size)
        lines, columns, K = table[:4], table[4 : 4 + p], table[4 + p :]
        slots, f, errors = np.empty(m, np.intp), np.empty(m), np.empty(m)
        largest = 1e-300
        for i in range(size):
            row, real = rows[min(i, m - 1)], i < m
            lines[0, i] = 1.0 if real and y[i] > 0 else -np.inf
            lines[1, i] = -1.0 if real and y[i] < 0 else np.inf
            lines[2, i], lines[3, i], K[0, i] = diagonal[row], i, 0.0
            slots[min(i, m - 1)], largest = -1, max(largest, diagonal[row])
            for k in range(p):
                columns[k, i] = X[row, k]

        used, left, target = 0, 30 * m + 2000, EXACT if exact else 3 * tol
        while left > 0 and target >= EXACT:
            taken, i = pair_steps(
                K, slots, lines, beta, lo, hi, 0.0, target, ROUNDING * largest, left
            )
            left -= taken + 1
            if i >= 0:
                slots[i], row = used, rows[i]
                for j in range(size if form == _LOOK_UP else 0):
                    K[used, j] = X[row, rows[min(j, m - 1)]]
                for j in range(0, 0 if form == _LOOK_UP else size, width):
                    total = filled(K, 0.0)
                    for k in range(p):
                        x = load(columns, k * size + j)
                        d = x - X[row, k]
                        total = total + (x * X[row, k] if form == POLYNOMIAL else d * d)
                    store(K, used * size + j, kernel_values(form, gamma, coef0, degree, total))
                used += 1
                continue

            noise = 0.0
            for j in range(m):
                f[j] = 0.0
            for i in range(m):
                if beta[i] != 0:
                    coef, slot = beta[i], slots[i]
                    noise += ROUNDING * largest * abs(coef)
                    for j in range(m):
                        f[j] += coef * K[slot, j]
            top, bottom, reach, doubtful = -np.inf, np.inf, 0.0, False
            for i in range(m):
                top = max(top, y[i] - f[i]) if beta[i] < hi[i] else top
                bottom = min(bottom, y[i] - f[i]) if beta[i] > lo[i] else bottom
                errors[i], reach = noise, max(reach, abs(f[i]))
                # Rounding may be all that frees this one, and it would pin the intercept.
                room = min(hi[i] - beta[i], beta[i] - lo[i])
                doubtful |= 0 < room * largest < 1e3 * noise
            if doubtful or noise > 1e-10 or reach < 1e-2 or top - bottom > 10 * target:
                break
            b = (top + bottom) / 2
            squared_norm, loss, gap = measure_gap(y, f, b, errors, beta, lo, hi, 0.0)
            results[machine, 0], results[machine, 1] = b, squared_norm
            results[machine, 2], results[machine, 3] = loss, gap
            if gap <= tol:
                break
            target *= 0.4 * tol / gap
