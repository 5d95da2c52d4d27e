"""Choosing λ: the global minimum of a score, or the λ that gives a stated df.

Scores and df are rational in λ with poles only on the negative axis. As functions of log λ they
are therefore analytic in a strip of half-width π, whatever the data. So a grid of half decades
sees every valley, and over two of its steps sixteen Chebyshev points give twelve digits. A few
rounds of evaluation, each of many values at once, replace a long sequential search.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev
from scipy.optimize import brentq

from .validation import Floats

Measure = Callable[[Floats], tuple[Floats, Floats]]
"""Values of λ -> the score and the df at each."""

CRITERIA = ("gcv", "loo")
MOST_FREEDOM = 0.8  # Of the distinct points. Beyond it, GCV often all but interpolates noise.
STEP = math.log(10) / 2
BATCH = 32
VALLEYS = 4
NODES = chebyshev.chebpts1(16)
TO_SERIES = np.linalg.inv(chebyshev.chebvander(NODES, len(NODES) - 1))
ORDERS = np.arange(len(NODES))
TO_POWERS = np.array([np.r_[chebyshev.cheb2poly([0] * k + [1]), [0] * (15 - k)] for k in range(16)])
PLACES = np.linspace(0, 1, 33)
ROUNDING = 1e-13  # Scores closer than this tie, and the smoother fit wins.


def best_lam(measure: Measure, top: float, bottom: float, most_df: float) -> float:
    """The λ ≥ bottom of least score with df ≤ most_df. Above `top`, only ∞ is tried."""
    logs, scores, dfs = _descend(measure, top, bottom, most_df)
    if dfs[1] > most_df:
        return math.inf
    valleys = _valleys(scores[1:], dfs[1:] <= most_df) + 1
    lows, highs = logs[np.minimum(valleys + 1, len(logs) - 1)], logs[np.maximum(valleys - 1, 1)]
    best, least = math.inf, scores[0] * (1 - ROUNDING)
    for low, high, score, df in zip(lows, highs, *_series(measure, lows, highs), strict=True):
        place, value = _lowest(score, _crossing(df, most_df))
        if value < least:
            best, least = float(_lam_at(place, low, high)), value
    return best


def lam_for_df(measure: Measure, top: float, bottom: float, df: float) -> float:
    """The λ between `bottom` and `top` that gives `df`, or the nearer end if none does."""
    logs, _, dfs = _descend(measure, top, bottom, df)
    if dfs[1] > df:
        return top
    _, series = _series(measure, logs[-1:], logs[-2:-1])
    return float(_lam_at(_crossing(series[0], df), logs[-1], logs[-2]))


def _descend(measure: Measure, top: float, bottom: float, df: float) -> tuple[Floats, ...]:
    """Log λ, score and df from ∞ and `top` down to the first grid point past `df` or `bottom`."""
    steps = max(1, math.ceil((math.log(top) - math.log(bottom)) / STEP))
    logs = math.log(top) + (math.log(bottom) - math.log(top)) / steps * np.arange(-1, steps + 1)
    logs[0] = math.inf
    scores, dfs = np.empty((2, len(logs)))
    for start in range(0, len(logs), BATCH):
        batch = slice(start, start + BATCH)
        scores[batch], dfs[batch] = measure(np.exp(logs[batch]))
        if (past := np.flatnonzero(dfs[1 : batch.stop] > df)).size:
            return logs[: past[0] + 2], scores[: past[0] + 2], dfs[: past[0] + 2]
    return logs, scores, dfs


def _valleys(scores: Floats, allowed: np.ndarray) -> np.ndarray:
    """The grid's local minima that could hide the least score, the most promising first."""
    last = np.count_nonzero(allowed) - 1
    walls = np.concatenate([scores[:1], scores, scores[-1:]])
    before, here, after = walls[: last + 1], scores[: last + 1], walls[2 : last + 3]
    is_valley = (here <= before) & (here <= after)
    # Between grid points a valley sinks by less than its walls rise.
    floor = here - np.maximum(before - here, after - here)
    if after[last] < here[last]:  # Still falling where the bound on df cuts it off.
        is_valley[last], floor[last] = True, min(floor[last], after[last])
    found = np.flatnonzero(is_valley & (floor <= here.min()))
    return found[np.argsort(here[found])[:VALLEYS]]


def _series(measure: Measure, lows: Floats, highs: Floats) -> Floats:
    """The score and df as power series on [−1, 1], one row for each interval of log λ."""
    lams = _lam_at(NODES, lows[:, None], highs[:, None])
    values = np.reshape(measure(lams.ravel()), (2, *lams.shape))
    return np.asarray(values @ TO_SERIES.T @ TO_POWERS)  # As one matrix, they would cancel.


def _lowest(series: Floats, start: float) -> tuple[float, float]:
    """Where in [start, 1] a series is least, and its value there."""
    places = start + (1 - start) * PLACES
    i = int(np.argmin(np.vander(places, len(series)) @ series[::-1]))
    around = places[max(i - 1, 0) : i + 2].tolist()
    place = _crossing(-series[1:] * ORDERS[1:], 0, around[0], around[-1])
    return place, float(place**ORDERS @ series)


def _crossing(series: Floats, level: float, low: float = -1.0, high: float = 1.0) -> float:
    """Where in [low, high] a falling series comes down to `level`."""

    terms = series[::-1].tolist()

    def excess(place: float) -> float:
        total = 0.0
        for term in terms:
            total = total * place + term
        return total - level

    if excess(low) <= 0:
        return low
    return high if excess(high) >= 0 else float(brentq(excess, low, high, xtol=1e-15, disp=False))


def _lam_at(place: Floats | float, low: Floats | float, high: Floats | float) -> Floats:
    return np.asarray(np.exp((high + low) / 2 + place * (high - low) / 2))
