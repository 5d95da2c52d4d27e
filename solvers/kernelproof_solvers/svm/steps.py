"""Two ways to improve the coefficients of a working set whose kernel matrix is in memory.

`pair_steps` is sequential minimal optimisation with second-order selection (Fan, Chen and Lin,
2005): cheap steps, of which an ill-conditioned problem needs millions. `newton_steps` is an
active-set method: dearer steps, indifferent to conditioning, that end at the exact solution.

Both keep Σβ fixed and keep the slopes `up` and `down` (see `Dual.slopes`) current. Both return
after a given amount of work and can be resumed.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from ..compiled import compiled, compiled_with
from ..simd import filled, if_above, lanes, larger, largest, load, smaller, store
from ..validation import Floats, Indices

Numbers = NDArray[Any]


@register_jitable  # type: ignore[untyped-decorator]
def slopes_at(beta: Any, residual: Any, lo: float, hi: float, epsilon: float) -> tuple[Any, Any]:
    up = residual - epsilon if beta >= 0 else residual + epsilon
    down = residual + epsilon if beta <= 0 else residual - epsilon
    return (up if beta < hi else -np.inf), (down if beta > lo else np.inf)


@compiled
def set_slopes(
    up: Numbers,
    down: Numbers,
    rows: Indices,
    y: Floats,
    f: Numbers,
    beta: Numbers,
    lo: Floats,
    hi: Floats,
    epsilon: float,
) -> None:
    for k in range(len(rows)):
        i = rows[k]
        up[k], down[k] = slopes_at(beta[i], y[i] - f[i], lo[i], hi[i], epsilon)


@compiled
def pair_steps(
    K: Numbers,
    slots: Indices,
    lines: Numbers,
    beta: Floats,
    lo: Floats,
    hi: Floats,
    epsilon: float,
    tolerance: float,
    flat: float,
    limit: int,
) -> tuple[int, int]:
    """Take up to `limit` steps, or until `tolerance` is met, or until a row of K is missing.

    Returns the steps taken, and the missing row or −1. Row i is K[slots[i]], unless slots[i] < 0.
    The rows of `lines` are up, down, the diagonal of K and 0, 1, 2, ..., each as long as a row of
    K. Curvature below `flat` is rounding error.
    """
    size, width = K.shape[1], lanes(K)
    row_i = row_j = 0
    step = 0.0
    for count in range(limit + 1):
        # Apply the last step to the slopes, and find the steepest way up.
        tops, bottoms, places = filled(K, -np.inf), filled(K, -np.inf), filled(K, 0.0)
        for k in range(0, size, width):
            change = (load(K, row_i + k) - load(K, row_j + k)) * step
            up, down = load(lines, k) - change, load(lines, size + k) - change
            store(lines, k, up)
            store(lines, size + k, down)
            places = if_above(up, tops, load(lines, 3 * size + k), places)
            tops, bottoms = larger(up, tops), larger(down * -1.0, bottoms)
        top = largest(tops)
        if count == limit or not top + largest(bottoms) > tolerance:
            return count, -1
        i = int(largest(if_above(filled(K, top), tops, 0.0, places)))
        if slots[i] < 0:
            return count, i
        row_i = slots[i] * size

        # Its partner is the way down that gains most.
        gains, own = filled(K, 0.0), lines[2, i]
        for k in range(0, size, width):
            drop = smaller(load(lines, size + k) - top, 0.0)
            curvature = load(lines, 2 * size + k) + own - load(K, row_i + k) * 2.0
            gain = drop * drop / larger(curvature, flat)
            places = if_above(gain, gains, load(lines, 3 * size + k), places)
            gains = larger(gain, gains)
        j = int(largest(if_above(filled(K, largest(gains)), gains, 0.0, places)))
        if slots[j] < 0:
            return count, j
        row_j = slots[j] * size

        # Step to the optimum along the pair, a bound or the kink at zero, whichever is first.
        bottom = lines[1, j]
        ceiling, kink_i = (hi[i], epsilon) if beta[i] >= 0 else (0.0, -epsilon)
        floor, kink_j = (lo[j], -epsilon) if beta[j] <= 0 else (0.0, epsilon)
        room_i, room_j = ceiling - beta[i], beta[j] - floor
        step = (top - bottom) / max(own + lines[2, j] - 2.0 * K[slots[i], j], flat)
        step = min(step, min(room_i, room_j))
        beta[i] = beta[i] + step if step < room_i else ceiling
        beta[j] = beta[j] - step if step < room_j else floor
        lines[0, i], lines[1, i] = slopes_at(beta[i], top + kink_i, lo[i], hi[i], epsilon)
        lines[0, j], lines[1, j] = slopes_at(beta[j], bottom + kink_j, lo[j], hi[j], epsilon)
    return limit, -1


@compiled_with(fastmath={"reassoc", "contract"})
def newton_steps(
    K: Numbers,
    up: Numbers,
    down: Numbers,
    beta: Numbers,
    lo: Floats,
    hi: Floats,
    epsilon: float,
    tolerance: Any,
    noise: Floats,
    shift: Any,
    rounding: Any,
    U: Numbers,
    scratch: Numbers,
    basis: Indices,
    sides: Indices,
    limit: float,
) -> bool:
    """Work for about `limit` multiplications, and say whether the optimum is reached.

    The basis holds free coefficients; `sides` is the sign of each, and zero off the basis. On it,
    K + shift·11ᵀ (the same as K while Σβ is fixed, but definite) is kept factored as UᵀDU, with D
    on the diagonal of U. The basis grows by one violator at a time, and loses each coefficient
    that reaches a bound. Slopes within Σ noiseᵢ·|βᵢ| of each other count as equal.

    This also runs uncompiled, on numbers of more digits, so it uses only arithmetic.
    """
    m, size, work = len(beta), 0, 0.0
    for i in range(m):
        size += sides[i] != 0
    d, ones, slope, change = scratch[0], scratch[1], scratch[2], scratch[3]
    zero = 0 * shift
    while work < limit:
        work += 2.0 * size * size + 4 * m
        allowed = zero
        for i in range(m):
            allowed += noise[i] * abs(beta[i])
        allowed = max(allowed, tolerance)
        for a in range(size):
            slope[a] = up[basis[a]] if sides[basis[a]] > 0 else down[basis[a]]
        b, spread = slope[0] if size else zero, zero
        for a in range(size):
            slope[a] -= b
            spread = max(spread, abs(slope[a]))

        # First take in the free coefficients. Then, once the basis is level, the worst violator.
        new, side, worst = -1, 0, allowed if size else -np.inf
        for i in range(m):
            if sides[i] == 0 and beta[i] != 0 and lo[i] < beta[i] < hi[i]:
                new, side = i, 1 if beta[i] > 0 else -1
                break
        waiting = new >= 0
        if not waiting and spread <= allowed:
            for i in range(m):
                if sides[i] == 0 and up[i] - b > worst:
                    new, side, worst = i, 1 if beta[i] >= 0 else -1, up[i] - b
                if sides[i] == 0 and size > 0 and b - down[i] > worst:
                    new, side, worst = i, -1 if beta[i] <= 0 else 1, b - down[i]
            if new < 0:
                return True
            for a in range(size):
                slope[a] = zero  # Their errors could turn the newcomer the wrong way.
        if new >= 0:
            pivot = K[new, new] + shift
            flat = 64 * rounding * pivot
            for a in range(size):
                d[a] = K[new, basis[a]] + shift
            for a in range(size):
                entry = d[a] / U[a, a]
                U[a, size], pivot = entry, pivot - entry * d[a]
                entry = d[a]
                for c in range(np.uintp(a + 1), np.uintp(size)):
                    d[c] -= entry * U[a, c]
            U[size, size] = max(pivot, flat)
            # Whichever of its slopes is finite and on its own side of zero.
            rising = beta[new] < hi[new] and (side > 0 or beta[new] < 0)
            level = up[new] if rising else down[new]
            up[new] = down[new] = level
            basis[size], sides[new], slope[size] = new, side, level - b
            size += 1
            if size == 1 or (waiting and pivot > flat):
                continue

        # The Newton direction d: solve for the slopes and for ones, and combine so that Σd = 0.
        for a in range(size):
            d[a], ones[a] = slope[a], zero + 1
        for a in range(size):
            first, second = d[a], ones[a]
            for c in range(np.uintp(a + 1), np.uintp(size)):
                d[c] -= first * U[a, c]
                ones[c] -= second * U[a, c]
        first = second = zero
        for a in range(size):
            first += ones[a] * d[a] / U[a, a]
            second += ones[a] * ones[a] / U[a, a]
        level, total, longest = first / second, zero, size - 1
        for a in range(size - 1, -1, -1):
            entry = (d[a] - level * ones[a]) / U[a, a]
            for c in range(np.uintp(a + 1), np.uintp(size)):
                entry -= U[a, c] * d[c]
            d[a], total = entry, total + entry
            longest = a if abs(entry) > abs(d[longest]) else longest
        d[longest] -= total

        # Search exactly along d, up to the first bound.
        work += size * m
        for i in range(m):
            change[i] = zero
        for a in range(size):
            entry, row = d[a], basis[a]
            for i in range(m):
                change[i] += entry * K[row, i]
        gain, curvature, step = zero, zero, np.inf
        for a in range(size):
            i = basis[a]
            gain, curvature = gain + d[a] * slope[a], curvature + d[a] * change[i]
            ones[a] = zero if d[a] * sides[i] <= 0 else zero + (hi[i] if d[a] > 0 else lo[i])
            if d[a] != 0:
                step = min(step, (ones[a] - beta[i]) / d[a])
        if not gain > 0 and not waiting:
            return True  # Rounding error has the last word.
        if gain < step * curvature:
            step = gain / curvature
        step = step if gain > 0 else zero
        for i in range(m):
            up[i] -= step * change[i]
            down[i] -= step * change[i]

        for a in range(size - 1, -1, -1):
            i, move = basis[a], step * d[a]
            beta[i] += move
            room = ones[a] - beta[i] if d[a] > 0 else beta[i] - ones[a]
            if d[a] == 0 or room > 8 * rounding * (abs(move) + abs(beta[i])):
                continue
            beta[i] = ones[a]
            up[i], down[i] = slopes_at(beta[i], up[i] + sides[i] * epsilon, lo[i], hi[i], epsilon)
            sides[i] = 0
            _drop(U, basis, a, size, change)
            size -= 1
    return False


@register_jitable  # type: ignore[untyped-decorator]
def _drop(U: Numbers, basis: Indices, gone: int, size: int, w: Numbers) -> None:
    """Remove a row and column from UᵀDU, by a rank-one update of those after it."""
    one, last = np.uintp(1), np.uintp(size - 1)
    weight = U[gone, gone]
    for c in range(np.uintp(gone), last):
        w[c], basis[c] = U[gone, c + one], basis[c + one]
    for a in range(gone):
        for c in range(np.uintp(gone), last):
            U[a, c] = U[a, c + one]
    for a in range(gone, size - 1):
        lead, old = w[a], U[a + 1, a + 1]
        U[a, a] = old + weight * lead * lead
        share, weight = weight * lead / U[a, a], weight * old / U[a, a]
        kept = old / U[a, a]
        for c in range(np.uintp(a + 1), last):
            entry = U[a + 1, c + one]
            U[a, c] = kept * entry + share * w[c]
            w[c] -= lead * entry
