"""The cubic smoothing spline in two sweeps, one from each end.

The usual banded system loses every digit by ten thousand knots. A sweep instead carries the least
cost of the data that it has passed, as a function of the curve's value f and slope g where it
stands. The state (a, p, u, b, e) means

    a·(f + p·g − u)² + b·g² − 2·e·g + a constant.

Since p ≤ 0, the updates of a, p and b only add terms of one sign, and nothing cancels. The sweep
from the right sees the mirror image, so its slope is −g.

`observe`, `advance`, `join`, `minimum` and `variance` are plain arithmetic with no branch. Through
`.py_func` they also run on arrays, fractions and symbols, which is how they are proved exact.

Below them, `gaps[i]` is the distance from knot i − 1 to knot i, with a zero at each end.
"""

import math

import numpy as np

from ..compiled import compiled_with
from ..validation import Floats

State = tuple[float, float, float, float, float]
compiled = compiled_with(fastmath={"contract"})  # a·b + c in one step, and with one rounding.

# No data yet. The trace of b keeps divisions defined while the data do not fix the slope.
START: State = (0.0, 0.0, 0.0, 1e-300, 0.0)

VALUE, SLOPE, CURVATURE, VARIANCE, LEVERAGE = range(5)  # The columns of a fit.
SQUARES, LEFT_OUT_SQUARES, FREEDOM, RESIDUAL_FREEDOM = range(4)  # The rows of `totals`.
LANES = 16  # Values of λ that `totals` carries side by side, in vector registers.
BLOCK = 128  # Knots whose states `totals` holds at once, in the processor's cache.


@compiled
def observe(state: State, y: float, w: float, owed: float = 0) -> State:
    """Add w·(y − f)² to the cost. `owed` is the share of a that rounding has taken from it."""
    a, p, u, b, e = state
    total = a + (w + a * owed)
    inverse = 1 / total
    kept = a * inverse
    pull = kept * w * p
    return total, p * kept, kept * u + w * inverse * y, b + pull * p, e + pull * (u - y)


@compiled
def advance(state: State, h: float, q: float) -> State:
    """Move on by h along the cubic that adds the least λ·∫f″² to the cost, where q = h/λ."""
    a, p, u, b, e = state
    k = h / 2 - p
    s = 1 / (1 + q * b)
    slack = q * (h * h / 12 + k * k * s)
    return a / (1 + a * slack), p * s - h / 2 * (1 + s), u + k * q * s * e, b * s, e * s


@compiled
def join(left: State, right: State) -> State:
    """The sum of the two sweeps' costs at one point, left(f, g) + right(f, −g)."""
    a1, p1, u1, b1, e1 = left
    a2, p2, u2, b2, e2 = right
    inverse = 1 / (a1 + a2)
    share1, share2 = a1 * inverse, a2 * inverse
    pull = share1 * a2 * (p1 + p2)
    return (
        a1 + a2,
        share1 * p1 - share2 * p2,
        share1 * u1 + share2 * u2,
        b1 + b2 + pull * (p1 + p2),
        e1 - e2 + pull * (u1 - u2),
    )


@compiled
def minimum(state: State) -> tuple[float, float]:
    """The value and the slope at which the cost is least."""
    _, p, u, b, e = state
    slope = e / b
    return u - p * slope, slope


@compiled
def variance(state: State) -> float:
    """The v for which the cost, at the best slope for each f, is (f − best f)²/v + a constant."""
    a, p, _, b, _ = state
    return 1 / a + p * p / b


@compiled
def fit(gaps: Floats, y: Floats, w: Floats, flexibility: float) -> Floats:
    """One row for each knot, for λ = 1/flexibility. VARIANCE leaves the knot's own datum out.

    Both sweeps run in one loop, which hides the latency of their divisions. Until they meet, they
    leave their states in the table; then each replaces the other's states with the result.
    """
    n = len(y)
    table = np.empty((n, 5))
    left = right = START
    left_owed = right_owed = 0.0
    for i in range(n):
        j = n - 1 - i
        if i <= j:
            _store(table, i, left)
            _store(table, j, right)
        if i >= j:
            left_of_j, right_of_i = left if i == j else _load(table, j), _load(table, i)
            _store(table, i, _finish(left, right_of_i, y[i], w[i], flexibility))
            _store(table, j, _finish(left_of_j, right, y[j], w[j], flexibility))
        left, left_owed = _pass_knot(left, left_owed, y[i], w[i], gaps[i + 1], flexibility)
        right, right_owed = _pass_knot(right, right_owed, y[j], w[j], gaps[j], flexibility)
    table[n - 1, CURVATURE] = 0.0
    return table


@compiled
def _pass_knot(
    state: State, owed: float, y: float, w: float, h: float, flexibility: float
) -> tuple[State, float]:
    """Equal weights round alike, and a million such errors would add up. So each is paid back."""
    seen = observe(state, y, w, owed)
    lost = w + state[0] * owed - (seen[0] - state[0])
    return advance(seen, h, h * flexibility), lost * (1 / seen[0])


@compiled
def _finish(left: State, right: State, y: float, w: float, flexibility: float) -> State:
    others = join(left, right)
    f, g = minimum(observe(others, y, w))
    a, p, u, b, e = left
    # λ·f″ is half the derivative of the left cost in g. Differences of f would lose its digits.
    curvature = flexibility * (a * p * (f + p * g - u) + b * g - e)
    v = variance(others)
    return f, g, curvature, v, 1 / (1 + 1 / (w * v))


@compiled
def _load(table: Floats, i: int) -> State:
    return table[i, 0], table[i, 1], table[i, 2], table[i, 3], table[i, 4]


@compiled
def _store(table: Floats, i: int, row: State) -> None:
    table[i, 0], table[i, 1], table[i, 2], table[i, 3], table[i, 4] = row


@compiled
def totals(gaps: Floats, y: Floats, w: Floats, flexibility: Floats) -> Floats:
    """The sums over knots that choose λ, for LANES values of 1/λ at once.

    The right sweep's states would take 40 bytes for each knot and lane. So it first leaves one
    mark for each block, and runs again from that mark just before the left sweep needs the block.
    """
    n = len(y)
    blocks = (n + BLOCK - 1) // BLOCK
    marks = np.empty((blocks, 5 * LANES))
    held = np.empty((BLOCK, 5 * LANES))
    left, right = np.empty(5 * LANES), np.empty(5 * LANES)
    sums = np.zeros(4 * LANES)
    for lane in range(LANES):
        _put(left, lane, START)
        _put(right, lane, START)
    for i in range(n - 1, -1, -1):
        if i == n - 1 or i % BLOCK == BLOCK - 1:
            _copy(right, marks[i // BLOCK])
        _step(right, y[i], w[i], gaps[i], flexibility)
    for block in range(blocks):
        first, end = block * BLOCK, min(n, (block + 1) * BLOCK)
        _copy(marks[block], right)
        for i in range(end - 1, first - 1, -1):
            _copy(right, held[i - first])
            _step(right, y[i], w[i], gaps[i], flexibility)
        for i in range(first, end):
            _add_knot(sums, left, held[i - first], y[i], w[i])
            _step(left, y[i], w[i], gaps[i + 1], flexibility)
    return sums


@compiled
def _step(states: Floats, y: float, w: float, h: float, flexibility: Floats) -> None:
    for lane in range(LANES):
        _put(states, lane, advance(observe(_get(states, lane), y, w), h, h * flexibility[lane]))


@compiled
def _add_knot(sums: Floats, left: Floats, right: Floats, y: float, w: float) -> None:
    for lane in range(LANES):
        others = join(_get(left, lane), _get(right, lane))
        miss = y - minimum(others)[0]
        odds = min(w * variance(others), 1e300)
        rest = 1 / (1 + odds)  # 1 − leverage, without the subtraction.
        sums[SQUARES * LANES + lane] += w * (miss * rest) ** 2
        sums[LEFT_OUT_SQUARES * LANES + lane] += w * miss**2
        sums[FREEDOM * LANES + lane] += odds * rest
        sums[RESIDUAL_FREEDOM * LANES + lane] += rest


@compiled
def _get(states: Floats, lane: int) -> State:
    return (
        states[lane],
        states[LANES + lane],
        states[2 * LANES + lane],
        states[3 * LANES + lane],
        states[4 * LANES + lane],
    )


@compiled
def _put(states: Floats, lane: int, state: State) -> None:
    for part in range(5):
        states[part * LANES + lane] = state[part]


@compiled
def _copy(source: Floats, target: Floats) -> None:
    for i in range(5 * LANES):  # Slice assignment takes seconds to compile.
        target[i] = source[i]


@compiled
def noise(gaps: Floats, w: Floats, flexibility: float) -> Floats:
    """What noise of variance 1/w does to the left sweep: row i is the state after i knots.

    Only u and e depend on y, and they do so linearly. The two states in a row are two independent
    sources of noise that together have the covariance of (u, e).
    """
    states = np.empty((2, len(w) + 1, 5))
    one = two = START
    for i in range(len(w) + 1):
        _store(states[0], i, one)
        _store(states[1], i, two)
        if i == len(w):
            break
        h, q = gaps[i], gaps[i] * flexibility
        a, p, u1, b, e1 = advance(one, h, q)
        _, _, u2, _, e2 = observe(advance(two, h, q), 0.0, w[i])
        _, _, u3, _, e3 = observe((a, p, 0.0, b, 0.0), 1 / math.sqrt(w[i]), w[i])
        a, p, u1, b, e1 = observe((a, p, u1, b, e1), 0.0, w[i])
        # Rotate three sources into two, of which the second leaves u alone.
        u = math.hypot(math.hypot(u1, u2), u3)
        u1, u2, u3 = u1 / u, u2 / u, u3 / u
        e = e1 * u1 + e2 * u2 + e3 * u3
        rest = math.hypot(math.hypot(e1 - e * u1, e2 - e * u2), e3 - e * u3)
        one, two = (a, p, u, b, e), (a, p, 0.0, b, rest)
    return states
