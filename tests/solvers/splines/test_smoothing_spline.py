import json
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.interpolate import CubicSpline

from kernelproof.audit.oracles import gcv
from kernelproof.audit.oracles.spline import Reinsch
from kernelproof.audit.problems import Problem
from kernelproof_solvers import AccuracyError, SmoothingSpline
from kernelproof_solvers.splines import sweep

CASES = sorted((Path(__file__).parents[2] / "data" / "cases").glob("spline-*.json"))


def error(values, expected):
    return np.abs(np.subtract(values, expected)).max() / np.abs(expected).max()


def oracle(x, y, w=None):
    return Reinsch(Problem.of("smoothing-spline", x, y, w, lam=1.0).weighted())


def wave(n, seed=0):
    """Unsorted, with ties, uneven weights and some zero weights."""
    random = np.random.default_rng(seed)
    x = random.integers(0, 2 * n, n) / n
    w = random.uniform(0.2, 5, n) * (np.arange(n) % 7 != 3)
    return x, np.sin(4 * x) + random.normal(0, 0.3, n), w


@st.composite
def hard_problems(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    n = draw(st.integers(2, 40))
    gaps = 10 ** random.uniform(-draw(st.sampled_from([0, 3, 12])), 0, n)
    gaps[2:] *= random.random(n - 2) >= draw(st.sampled_from([0, 0.4]))
    gaps[1] = 1
    scale = 10.0 ** draw(st.integers(-40, 40))
    x = scale * (np.cumsum(gaps) + draw(st.sampled_from([0, 1.7e9])))
    y = 10.0 ** draw(st.integers(-100, 100)) * (random.normal(size=n) + 3)
    spread = draw(st.sampled_from([0, 1, 10]))
    w = 10.0 ** draw(st.integers(-30, 30)) * 10 ** random.uniform(-spread, spread, n)
    lam = draw(st.sampled_from([0, math.inf]) | st.integers(-40, 30).map(lambda k: 10.0**k))
    order = random.permutation(n)
    return x[order], y[order], w[order], lam * scale**3 * w.max()


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_stored_cases(path):
    case = json.loads(path.read_text())
    chosen = case["lam"] == "gcv"
    model = SmoothingSpline(None if chosen else case["lam"])
    model.fit(case["x"], case["y"], case.get("weights"))
    assert error(model.predict(case["x"]), case["expected"]["fitted"]) < (1e-8 if chosen else 1e-13)
    if "x_new" in case:
        assert error(model.predict(case["x_new"]), case["expected"]["fitted_new"]) < 1e-13


@given(hard_problems())
def test_agrees_with_the_oracle_whatever_the_scales(problem):
    x, y, w, lam = problem
    model, exact = SmoothingSpline(lam).fit(x, y, w), oracle(x, y, w)
    assert error(model.predict(x), exact.solve(lam)(x)) < 1e-12
    points = x.min() + np.ptp(x) * np.linspace(-1, 2, 31)
    assert error(model.predict(points), exact.solve(lam)(points)) < 1e-10
    assert model.df_ == pytest.approx(exact.df(lam), rel=1e-12)


def test_keeps_its_digits_on_many_clustered_weighted_timestamps():
    random, n = np.random.default_rng(1), 20_000
    cluster = random.integers(9, size=n)
    t = random.random(9)[cluster] + random.random(n) / 10.0 ** (cluster % 7 + 1)
    x, y = 1.7e9 + 1e6 * t, np.sin(9 * t) + random.normal(size=n)
    w = 10 ** random.uniform(-4, 4, n)
    lam = 1e12 * w.sum()
    expected = oracle(x, y, w).solve(lam)(x)
    assert error(SmoothingSpline(lam).fit(x, y, w).predict(x), expected) < 1e-13


@given(st.integers(0, 999), st.floats(1e-4, 10))
def test_a_weight_is_a_repeat_count(seed, lam):
    x, y, _ = wave(20, seed)
    counts = np.random.default_rng(seed).integers(0, 4, 20)
    repeated = SmoothingSpline(lam).fit(x.repeat(counts), y.repeat(counts))
    assert error(SmoothingSpline(lam).fit(x, y, counts).predict(x), repeated.predict(x)) < 1e-12


def test_the_updates_run_exactly_on_fractions():
    """Three points: the fit at the middle one, against the Reinsch form worked by hand."""
    observe, advance = sweep.observe.py_func, sweep.advance.py_func
    zero, one = Fraction(0), Fraction(1)
    side = advance(observe((zero,) * 5, zero, one), one, one)
    state = observe(sweep.join.py_func(side, side), one, one)
    assert sweep.minimum.py_func(state) == (1 - 4 / (Fraction(2, 3) + 6), 0)


@pytest.mark.parametrize("seed", range(4))
def test_gcv_finds_the_oracles_global_minimum(seed):
    x, y, w = wave(8 + 5 * seed, seed)
    y = y if seed % 2 else np.sin(4 * x)  # Without noise, the bound on df decides.
    curve = gcv.Curve(Problem.of("smoothing-spline", x, y, w))
    model = SmoothingSpline().fit(x, y, w)
    assert model.gcv_ == pytest.approx(curve.score(model.lam_), rel=1e-9)
    assert error(model.predict(x[w > 0]), curve.spline.solve(curve.best_lam())(x[w > 0])) < 1e-6


@given(st.integers(0, 999), st.integers(3, 300), st.sampled_from(["gcv", "loo"]))
def test_no_allowed_lam_scores_better_than_the_chosen_one(seed, n, criterion):
    x, y, w = wave(n + 2, seed)
    x[:3] = 0.01, 0.52, 1.03
    model = SmoothingSpline(criterion=criterion).fit(x, y, w)
    most_df = max(2, 0.8 * len(model.knots_)) + 1e-9
    assert model.df_ <= most_df
    for lam in [*np.logspace(-9, 5, 57), math.inf]:
        other = SmoothingSpline(lam, criterion=criterion).fit(x, y, w)
        assert other.df_ > most_df or other.score_ >= model.score_ * (1 - 1e-11)


@pytest.mark.parametrize("criterion", ["gcv", "loo"])
def test_the_choice_does_not_depend_on_units(criterion):
    x, y, w = wave(64)
    model = SmoothingSpline(criterion=criterion).fit(x, y, w)
    for x_unit, y_unit, w_unit in (1e-50, 1e170, 1e9), (3600, 1e-170, 1e-20):
        other = SmoothingSpline(criterion=criterion).fit(x * x_unit, y * y_unit, w * w_unit)
        assert other.lam_ == pytest.approx(model.lam_ * x_unit**3 * w_unit, rel=1e-7, abs=0)


def test_leave_one_out_leaves_out_rows_even_among_ties():
    x, y, w = wave(25)
    misses = [
        y[i] - SmoothingSpline(0.01).fit(x, y, w * (np.arange(25) != i)).predict(x[[i]])[0]
        for i in range(25)
    ]
    expected = w @ np.square(misses) / np.count_nonzero(w)
    assert SmoothingSpline(0.01).fit(x, y, w).loo_ == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("df", [2, 2 + 1e-9, 2.5, 11, 29.999, 30])
def test_target_df(df):
    x = np.random.default_rng(0).random(30) ** 4
    model = SmoothingSpline(df=df).fit(x, np.sin(x))
    assert model.df_ == pytest.approx(df, rel=1e-10)
    assert SmoothingSpline(model.lam_).fit(x, np.sin(x)).df_ == pytest.approx(df, rel=1e-10)


@pytest.mark.parametrize("y", [[3, 3, 3, 3, 3, 3], [0, 0, 0, 0, 0, 0], [1, 3, 5, 7, 9, 11]])
def test_data_on_a_line_give_that_line(y):
    assert_allclose(SmoothingSpline().fit(range(6), y).predict(range(6)), y, atol=1e-14)


def test_two_points_give_their_line():
    model = SmoothingSpline().fit([1, 3], [2, 6])
    assert (model.lam_, model.df_) == (math.inf, 2)
    assert_allclose(model.predict([0, 2, 5]), [0, 4, 10], atol=1e-14)


def test_derivatives_and_the_scipy_object():
    x, y, w = wave(30)
    model, points = SmoothingSpline(1e-3).fit(x, y, w), np.linspace(x.min(), x.max(), 200)
    natural = CubicSpline(model.knots_, model.predict(model.knots_), bc_type="natural")
    wide = np.linspace(-9, 9, 200)
    for order in range(3):
        assert error(model.predict(points, order), natural(points, order)) < 1e-11
        assert error(model.to_scipy()(wide, order), model.predict(wide, order)) < 1e-13


def test_derivatives_keep_their_digits_between_close_knots():
    x, y, _ = wave(30)
    x[1] = x[0]
    tied = SmoothingSpline(1e-3).fit(x, y)
    x[1] += 1e-14
    close, between = SmoothingSpline(1e-3).fit(x, y), [x[0] + 5e-15]
    for order in 1, 2:
        assert error(close.predict(between, order), tied.predict(between, order)) < 1e-10


@pytest.mark.parametrize("lam", [0, 1e-3, math.inf])
def test_smoother_rows_leverages_and_standard_errors(lam):
    x, y, w = wave(24)
    model, points = SmoothingSpline(lam).fit(x, y, w), np.r_[x, np.linspace(-1, 3, 17)]
    rows = np.transpose([SmoothingSpline(lam).fit(x, e, w).predict(points) for e in np.eye(24)])
    assert error(model.smoother_rows(points), rows) < 1e-12
    assert_allclose(model.leverage_, rows.diagonal(), atol=1e-13)
    present = w > 0
    sigma = math.sqrt(w @ (y - model.predict(x)) ** 2 / (present.sum() - model.df_))
    assert model.sigma_ == pytest.approx(sigma)
    spread = np.sqrt(rows[:, present] ** 2 @ (1 / w[present]))
    assert_allclose(model.standard_error(points), sigma * spread, rtol=1e-10)
    posterior = np.sqrt(rows.diagonal()[present] / w[present])
    assert_allclose(model.standard_error(x[present], "bayesian"), sigma * posterior, rtol=1e-10)


def test_eigenbasis():
    x = np.linspace(0, 1, 25) ** 2
    w = 1 + 4 * x
    model = SmoothingSpline(1e-3).fit(x, np.sin(x), w)
    shrinkage, vectors = model.eigenbasis()
    assert_allclose(model.smoother_rows(x) @ vectors, vectors * shrinkage, atol=1e-11)
    assert_allclose(vectors.T * w @ vectors, np.eye(25), atol=1e-13)
    assert_allclose(shrinkage[:2], 1)
    assert (np.diff(shrinkage[1:]) < 0).all()
    assert [np.count_nonzero(np.diff(v > 0)) for v in vectors.T[:8]] == list(range(8))


def test_every_form_of_input_gives_the_same_fit():
    x, y = np.array([5, 1, 2, 9, 4, 7]), np.array([1, 0, 2, 5, 3, 3])
    expected = SmoothingSpline(2).fit(x.astype(float), y.astype(float)).predict(x)
    for form in x.tolist(), x[:, None], x.astype("f4"), pd.Series(x), pd.DataFrame({"x": x}):
        assert_allclose(SmoothingSpline(2).fit(form, pd.Series(y)).predict(form), expected)


def test_the_fit_does_not_share_the_callers_arrays():
    x, y = np.arange(9.0), np.sin(np.arange(9.0))
    model = SmoothingSpline(1).fit(x, y)
    before = model.predict([2.5])[0], model.gcv_
    x[:], y[:] = 0, 0
    assert (model.predict([2.5])[0], model.gcv_) == before


@pytest.mark.parametrize(
    ("parameters", "x", "message"),
    [
        ({}, [1, 1, 1], "two distinct x"),
        ({}, [[1, 2], [3, 4], [5, 6]], "one feature"),
        ({}, [-1e308, 0, 1e308], "range of x"),
        ({"lam": -1}, [1, 2, 3], "lam must be"),
        ({"lam": math.nan}, [1, 2, 3], "lam must be"),
        ({"lam": 1, "df": 2}, [1, 2, 3], "not both"),
        ({"df": 3}, [1, 2, 2], "from 2 to the 2 distinct"),
        ({"criterion": "aic"}, [1, 2, 3], "criterion must be"),
    ],
)
def test_errors_name_their_cause(parameters, x, message):
    with pytest.raises(ValueError, match=message):
        SmoothingSpline(**parameters).fit(x, [1, 2, 4])


@pytest.mark.parametrize("digits", [1, 3, 17])
def test_many_rows_in_any_order_give_the_fit_of_the_sorted_rows(digits):
    """Few knots are found by hashing, and many by a sort that first ignores the last bits."""
    random, n = np.random.default_rng(digits), 6000
    x = np.sort(np.r_[random.normal(size=n - 50), 1 + 1e-15 * np.arange(50)].round(digits))
    y, w = np.sin(3 * x) + random.normal(size=n), random.integers(0, 9, n)
    order = random.permutation(n)
    expected, model = SmoothingSpline(1).fit(x, y, w), SmoothingSpline(1)
    model.fit(x[order], y[order], w[order])
    assert (model.knots_ == np.unique(x[w > 0])).all()
    assert error(model.predict(2 * x[order]), expected.predict(2 * x)[order]) < 1e-13
    assert error(model.leverage_, expected.leverage_[order]) < 1e-13
    assert model.loo_ == pytest.approx(expected.loo_, rel=1e-12)


@pytest.mark.parametrize("lam", [1e3, math.inf])
def test_the_rounding_of_equal_weights_does_not_add_up(lam):
    x = np.random.default_rng(0).random(300_000)
    expected = SmoothingSpline(10 * lam).fit(x, np.sin(5 * x)).predict(x)
    assert error(SmoothingSpline(lam).fit(x, np.sin(5 * x), 0.1).predict(x), expected) < 2e-13


def test_a_million_ties_keep_their_digits():
    x, y = np.arange(999_999) % 3, np.array([0.1, 0.7, 0.3])
    model = SmoothingSpline(1e4).fit(x, y[x], np.full(len(x), 0.1))
    merged = SmoothingSpline(1e4).fit(x[:3], y, np.full(3, 33_333.3))
    assert error(model.predict(x[:3]), merged.predict(x[:3])) < 1e-14


def test_weights_that_underflow_beside_the_others_count_for_nothing():
    x, y, w = wave(30)
    expected = SmoothingSpline(1e7).fit(x, y, 1e9 * w).predict(x)
    assert error(SmoothingSpline(1e7).fit(x, y, 1e9 * w + 5e-324).predict(x), expected) < 1e-13
    with pytest.raises(AccuracyError, match="too small for floating point"):
        SmoothingSpline(1).fit([1, 2, 3], [1, 2, 4], [1e200, 1e-200, 1e-150])


def test_dates_count_in_seconds_whatever_their_unit():
    days, y = np.datetime64("2020-01-01") + np.arange(9) ** 2, np.sin(np.arange(9))
    seconds = days.astype("datetime64[s]").astype(float)
    expected = SmoothingSpline(1e17).fit(seconds, y).predict(seconds)
    model = SmoothingSpline(1e17).fit(days, y)
    zoned = pd.Series(days).dt.tz_localize("UTC").dt.tz_convert("+09:00")
    for form in days.astype("datetime64[ns]"), zoned:
        assert_allclose(model.predict(form), expected)
    assert_allclose(model.fit(zoned.to_frame("day"), y).predict(zoned.to_frame("day")), expected)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(np.append(days[1:], np.datetime64("NaT", "D")), y)


def test_knots_too_close_for_floating_point_are_smoothed_but_not_interpolated():
    x, y = [0, 5e-324, 1e-200, 1, 2, 3, 4], [1, 2, 3, 0, 1, 3, 2]
    tied = SmoothingSpline(1).fit([0, 0, 0, 1, 2, 3, 4], y).predict(x)
    assert error(SmoothingSpline(1).fit(x, y).predict(x), tied) < 1e-14
    assert np.isfinite(SmoothingSpline().fit(x, y).predict(x)).all()
    with pytest.raises(AccuracyError, match="closest x"):
        SmoothingSpline(0).fit(x, y)
