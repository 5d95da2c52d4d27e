"""A short cut for problems that are small or have few support vectors.

Python would spend longer arranging such a problem than solving it. So one compiled call takes a
batch of them through the solver's own pair steps and gap, in double precision, computing a row of
the kernel matrix when it is first needed. It certifies only answers that are plainly right, and
gives up early on the others.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from ..compiled import compiled_with
from ..simd import aligned, filled, lanes, load, padded, spread, square, store
from ..tiles import POLYNOMIAL, kernel_values, read_only
from ..validation import Floats, Indices
from .dual import EXACT, ROUNDING, Certificate, Dual, measure_gap
from .gram import Gram
from .steps import pair_steps, slopes_at

_FOCUS = 512  # The most rows that `_focus` takes.
_LOOK_UP = -1  # In place of a kernel's form: X is the kernel matrix.


class Effort(NamedTuple):
    """When to give up on a problem."""

    rows: int  # Of the kernel matrix.
    steps: int  # On all rows, or their cost in shorter steps.


def can_take(gram: Gram, size: int, effort: Effort) -> bool:
    """Whether problems of this size have a compiled kernel, and features that stay in the cache."""
    p = _features(gram)
    compiled_kernel = gram.kernel.is_radial or gram.kernel.is_polynomial
    return (
        (gram.dense is not None or (compiled_kernel and size * p <= 2**18))
        and 8 * _storage_size(gram, size, effort) <= gram.memory
        and gram.leverage == 1
    )


def make_storage(gram: Gram, size: int, effort: Effort) -> Floats:
    return aligned(_storage_size(gram, size, effort), np.float64)


def attempt(
    gram: Gram,
    rows: Indices,
    ends: list[int],
    dual: Dual,
    tol: float,
    exact: bool,
    effort: Effort,
    storage: Floats,
) -> tuple[Floats, list[Certificate | None]]:
    """β and the certificates of problems with intercepts, laid end to end in `rows` and `dual`."""
    X, shape = (
        (gram.X, gram.kernel.shape) if gram.dense is None else (gram.dense, (_LOOK_UP, 0.0, 0.0, 0))
    )
    beta, results = np.zeros(len(rows)), np.full((len(ends), 4), np.inf)
    indices = np.empty(3 * len(rows), np.intp)
    _attempt(
        *shape, read_only(X), gram.rows[rows], gram.diagonal[rows], np.array([0, *ends]),
        dual.y, dual.lo, dual.hi, dual.epsilon, tol, exact, *effort,
        storage, indices, beta, results,
    )  # fmt: skip
    return beta, [Certificate(*row) if row[-1] <= tol else None for row in results.tolist()]


def _storage_size(gram: Gram, size: int, effort: Effort) -> int:
    focus = padded(min(_FOCUS, size // 2, effort.rows))
    return padded(size) * (effort.rows + 6 + _features(gram)) + focus * (focus + 7)


def _features(gram: Gram) -> int:
    return int(gram.X.shape[1]) if gram.dense is None else 0


@compiled_with(_nrt=False)  # It allocates nothing, and compiles sooner without counting references.
def _attempt(
    form: int,
    gamma: float,
    coef0: float,
    degree: int,
    X: Floats,
    all_rows: Indices,
    diagonal: Floats,
    starts: Indices,
    all_y: Floats,
    all_lo: Floats,
    all_hi: Floats,
    epsilon: float,
    tol: float,
    exact: bool,
    most_rows: int,
    most_steps: int,
    storage: Floats,
    indices: Indices,
    all_beta: Floats,
    results: Floats,
) -> None:
    width, p = lanes(storage), 0 if form == _LOOK_UP else X.shape[1]
    for problem in range(len(results)):
        start, stop = starts[problem], starts[problem + 1]
        rows, y, beta = all_rows[start:stop], all_y[start:stop], all_beta[start:stop]
        lo, hi, m = all_lo[start:stop], all_hi[start:stop], len(rows)
        size = m + -m % width
        table = storage[: size * (6 + p + most_rows)].reshape(6 + p + most_rows, size)
        lines, K, panels = table[:4], table[4 + p : -2], storage[4 * size :]
        slots, f, errors = indices[:m], table[-2], table[-1]
        largest = 1e-300
        for j in range(size):
            i = min(j, m - 1)
            lines[0, j], lines[1, j] = slopes_at(
                0.0, y[i], lo[i] * (j < m), hi[i] * (j < m), epsilon
            )
            lines[2, j], lines[3, j], K[0, j] = diagonal[start + i], j, 0.0
            slots[i], largest = -1, max(largest, diagonal[start + i])
            for k in range(p):
                panels[np.uintp((j - j % width) * p + k * width + j % width)] = X[rows[i], k]

        # Bursts of steps on all rows find the rows that matter, and `_focus` settles those.
        used, left, target = 0, most_steps, EXACT if exact else 3 * tol
        flat, burst = ROUNDING * largest, min(100, left)
        while left > 0 and target >= EXACT:
            taken, missing = pair_steps(K, slots, lines, beta, lo, hi, epsilon, target, flat, burst)
            left, burst = left - taken, burst - taken
            if missing >= 0:
                if used == most_rows:
                    break
                slots[missing], row = used, rows[missing]
                for j in range(size if form == _LOOK_UP else 0):
                    K[used, j] = X[row, rows[min(j, m - 1)]]
                for j in range(0, 0 if form == _LOOK_UP else size, width):
                    total = waiting = filled(K, 0.0)  # Two sums take turns, which is quicker.
                    for k in range(p):
                        z, x = load(panels, j * p + k * width), spread(X, row * p + k)
                        term = z * x if form == POLYNOMIAL else square(z - x)
                        total, waiting = waiting, total + term
                    values = kernel_values(form, gamma, coef0, degree, total + waiting)
                    store(K, used * size + j, values)
                used, burst = used + 1, burst + 1
                continue
            if burst == 0:
                spare = storage[table.size :]
                left -= _focus(
                    K, slots, lines, beta, lo, hi, epsilon, target, flat, left, spare, indices[m:]
                )
                burst = 20 + used // 4
                continue

            # The steps have ended. Compute f afresh, and judge it.
            noise = ROUNDING / 4
            for j in range(m):
                f[j] = 0.0
            for i in range(m):
                if beta[i] != 0:
                    coef, slot = beta[i], slots[i]
                    noise += flat * abs(coef)
                    for j in range(m):
                        f[j] += coef * K[slot, j]
            top, bottom, reach, doubtful = -np.inf, np.inf, 0.0, False
            for i in range(m):
                up, down = slopes_at(beta[i], y[i] - f[i], lo[i], hi[i], epsilon)
                top, bottom = max(top, up), min(bottom, down)
                errors[i], reach = noise, max(reach, abs(f[i]))
                # Rounding may be all that frees this one, and it would pin the intercept.
                room = min(abs(beta[i]), min(hi[i] - beta[i], beta[i] - lo[i]))
                doubtful |= room > 0 and room * largest < 1e3 * noise
            if doubtful or noise > 1e-10 or reach < 1e-2 or top - bottom > 10 * target:
                break
            b = (top + bottom) / 2
            squared_norm, loss, gap = measure_gap(y, f, b, errors, beta, lo, hi, epsilon)
            results[problem, 0], results[problem, 1] = b, squared_norm
            results[problem, 2], results[problem, 3] = loss, gap
            if not gap > tol:
                break
            target *= 0.4 * tol / gap


@register_jitable(_nrt=False)  # type: ignore[untyped-decorator]
def _focus(
    K: Floats,
    slots: Indices,
    lines: Floats,
    beta: Floats,
    lo: Floats,
    hi: Floats,
    epsilon: float,
    target: float,
    flat: float,
    limit: int,
    storage: Floats,
    indices: Indices,
) -> int:
    """Take shorter steps, on only the rows of K that are at hand and still in play.

    Returns their cost, in steps on all rows.
    """
    m, top, bottom = len(beta), -np.inf, np.inf
    for i in range(m):
        top, bottom = max(top, lines[0, i]), min(bottom, lines[1, i])
    chosen, own_slots, count = indices[:m], indices[m:], 0
    for i in range(m):
        if slots[i] >= 0 and (lines[0, i] > bottom or lines[1, i] < top):
            chosen[count], own_slots[count], count = i, count, count + 1
    if not 2 <= count <= min(_FOCUS, m // 2):
        return 0
    size = count + -count % lanes(K)
    table = storage[: size * (7 + count)].reshape(7 + count, size)
    own_lines, own_beta, own_lo, own_hi, block = table[:4], table[4], table[5], table[6], table[7:]
    for a in range(size):
        i = chosen[min(a, count - 1)]
        own_lines[0, a] = lines[0, i] if a < count else -np.inf
        own_lines[1, a] = lines[1, i] if a < count else np.inf
        own_lines[2, a], own_lines[3, a] = lines[2, i], a
        own_beta[a], own_lo[a], own_hi[a] = beta[i], lo[i], hi[i]
        for c in range(size if a < count else 0):
            block[a, c] = K[slots[i], chosen[min(c, count - 1)]]
    saving = (m + 150) / (count + 150)
    tolerance = max(target / 2, min(0.05, top - bottom) * (top - bottom))
    taken, _ = pair_steps(
        block, own_slots, own_lines, own_beta, own_lo, own_hi, epsilon, tolerance, flat,
        int(limit * saving),
    )  # fmt: skip
    for a in range(count):
        change, row = own_beta[a] - beta[chosen[a]], slots[chosen[a]] * K.shape[1]
        for j in range(0, K.shape[1] if change else 0, lanes(K)):
            move = load(K, row + j) * change
            store(lines, j, load(lines, j) - move)
            store(lines, K.shape[1] + j, load(lines, K.shape[1] + j) - move)
    for a in range(count):
        i = chosen[a]
        beta[i], lines[0, i], lines[1, i] = own_beta[a], own_lines[0, a], own_lines[1, a]
    return int(taken / saving + count / 2)
