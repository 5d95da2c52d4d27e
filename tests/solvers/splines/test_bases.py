import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from kernelproof_solvers import (
    BSplineBasis,
    NaturalCubicBasis,
    PiecewisePolynomialBasis,
    SmoothingSpline,
    TruncatedPowerBasis,
)

BASES = [PiecewisePolynomialBasis, TruncatedPowerBasis, BSplineBasis, NaturalCubicBasis]
GRID = np.linspace(0, 10, 201)[:, None]
knot_sets = st.lists(st.integers(1, 9), min_size=2, max_size=6, unique=True)


def coefficients(basis, values):
    matrix = basis.fit_transform(GRID)
    theta = np.linalg.lstsq(matrix, values)[0]
    assert np.abs(matrix @ theta - values).max() <= 1e-9 * np.abs(values).max()
    return theta


def test_indicators():
    matrix = PiecewisePolynomialBasis([1, 2]).fit_transform([[0], [1], [1.5], [2], [9]])
    assert_array_equal(matrix, np.eye(3)[[0, 1, 1, 2, 2]])


def test_truncated_powers():
    matrix = TruncatedPowerBasis([1, 2], degree=2).fit_transform([[0.5], [4]])
    assert_array_equal(matrix, [[1, 0.5, 0.25, 0, 0], [1, 4, 16, 9, 4]])


def test_the_natural_basis_is_the_textbooks_and_stays_linear_far_out():
    basis = NaturalCubicBasis([1, 2, 4, 7]).fit(GRID)
    x = GRID[:, 0]
    d = [(np.maximum(x - k, 0) ** 3 - np.maximum(x - 7, 0) ** 3) / (7 - k) for k in (1, 2, 4)]
    expected = np.column_stack([x**0, x, d[0] - d[2], d[1] - d[2]])
    assert_allclose(basis.transform(GRID), expected, atol=1e-12)
    assert_allclose(basis.transform([[1e12]])[0, 2:], expected[-1, 2:] + np.r_[9, 6] * (1e12 - 10))


@given(knot_sets, st.integers(0, 4), st.integers(0, 5))
def test_one_spline_has_one_penalty_in_every_basis(knots, degree, derivative):
    splines = BSplineBasis(knots, degree).fit(GRID)
    theta = np.cos(np.arange(len(knots) + degree + 1))
    values, expected = splines.transform(GRID) @ theta, theta @ splines.penalty(derivative) @ theta
    for other in TruncatedPowerBasis(knots, degree), PiecewisePolynomialBasis(knots, degree):
        beta = coefficients(other, values)
        assert beta @ other.penalty(derivative) @ beta == pytest.approx(expected, rel=1e-6)


def test_the_penalty_of_a_cube():
    basis = BSplineBasis([3, 4])
    theta = coefficients(basis, GRID[:, 0] ** 3)
    assert theta @ basis.penalty() @ theta == pytest.approx(12 * 10**3)


@given(knot_sets, st.floats(0.01, 100))
def test_penalised_natural_splines_are_the_smoothing_spline(knots, lam):
    x = np.array(knots, float)[:, None]
    y, basis = np.sin(x[:, 0]), NaturalCubicBasis(knots).fit(GRID)
    N = basis.transform(x)
    theta = np.linalg.solve(N.T @ N + lam * basis.penalty(), N.T @ y)
    expected = SmoothingSpline(lam).fit(x, y).predict(GRID)
    assert_allclose(basis.transform(GRID) @ theta, expected, atol=1e-8)


@pytest.mark.parametrize("basis", [BSplineBasis(3), PiecewisePolynomialBasis(3, degree=3)])
def test_timestamps_lose_nothing(basis):
    x = np.arange(41.0)[:, None]
    expected = basis.fit_transform(x), basis.penalty()
    assert_array_equal(basis.fit_transform(x + 1.7e12), expected[0])
    assert_array_equal(basis.penalty(), expected[1])


def test_quantile_knots():
    x = np.arange(1.0, 9)[:, None]
    assert_array_equal(BSplineBasis(3).fit(x).knots_[0], [2.5, 4.5, 6.5])
    assert_array_equal(NaturalCubicBasis(3).fit(x).knots_[0], [1, 4.5, 8])
    counts = np.array([0, 3, 1, 1, 4, 1, 2, 0])
    weighted = NaturalCubicBasis(5).fit(x, sample_weight=counts / 10)
    assert_array_equal(weighted.knots_, NaturalCubicBasis(5).fit(x.repeat(counts, 0)).knots_)


@pytest.mark.parametrize("kind", BASES)
def test_constant_and_binary_columns(kind):
    X = np.column_stack([np.full(9, 4.0), np.arange(9) % 2])
    basis = kind().fit(X)
    width = basis.transform(X).shape[1]
    assert np.isfinite(basis.transform(X)).all()
    assert basis.penalty().shape == (width, width)


@pytest.mark.parametrize("kind", BASES[1:])
def test_an_additive_model_is_a_pipeline(kind):
    X = pd.DataFrame(np.random.default_rng(0).random((300, 2)) * [3, 6], columns=["a", "b"])
    y = np.sin(X.a) + np.cos(X.b)
    knots = [np.linspace(0.2, 2.8, 6), np.linspace(0.2, 5.8, 9)]
    model = make_pipeline(kind(knots, include_bias=False), LinearRegression()).fit(X, y)
    assert model.score(X, y) > 0.999
    assert model[1].rank_ == len(model[0].get_feature_names_out()) == len(model[0].penalty())


@pytest.mark.parametrize(
    ("basis", "message"),
    [
        (BSplineBasis(-1), "knots must be an integer"),
        (BSplineBasis(2.5), "knots must be an integer"),
        (BSplineBasis([1, 1]), "finite and distinct"),
        (BSplineBasis([1, np.nan]), "finite and distinct"),
        (BSplineBasis([[1], [2]]), "2 sequences, but X has 1"),
        (BSplineBasis(degree=-1), "degree must be"),
        (NaturalCubicBasis([1]), "at least two"),
    ],
)
def test_errors_name_their_cause(basis, message):
    with pytest.raises(ValueError, match=message):
        basis.fit(GRID)
