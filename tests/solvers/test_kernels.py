import flint
import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelproof_solvers.kernels import Kernel, make_kernel

EPS = np.finfo(float).eps


def dot(x, z):
    return mpmath.fdot(x, z)


def distance(x, z):
    return mpmath.norm([a - b for a, b in zip(x, z, strict=True)])


def k1(s, t):
    return mpmath.quad(lambda u: (s - u) * (t - u), [0, min(s, t)])


DEFINITIONS = {
    "linear": dot,
    "poly": lambda x, z: (0.5 * dot(x, z) + 2) ** 3,
    "rbf": lambda x, z: mpmath.exp(-0.5 * distance(x, z) ** 2),
    "exponential": lambda x, z: mpmath.exp(-0.5 * distance(x, z)),
    "min": lambda x, z: sum(map(min, x, z)),
    "k0": lambda x, z: 1 + dot(x, z),
    "k1": lambda x, z: sum(map(k1, x, z)),
}


def build(name, X, gamma=0.5, weights=None):
    return make_kernel(name, gamma, 3, 2.0, X, np.ones(len(X)) if weights is None else weights)


def truth(kernel, X, Z):
    with flint.ctx.workprec(300):
        return kernel.precise(X, Z).astype(float)


@pytest.mark.parametrize("name", DEFINITIONS)
def test_precise_values_match_the_definition(name):
    X = np.random.default_rng(0).random((3, 2))
    with flint.ctx.workprec(120), mpmath.workprec(120):
        for (i, j), ball in np.ndenumerate(build(name, X).precise(X, X[:2])):
            expected = DEFINITIONS[name](mpmath.matrix(X[i]), mpmath.matrix(X[j]))
            assert abs(mpmath.mpf(ball.mid()) / expected - 1) < 1e-32


@pytest.mark.parametrize("name", DEFINITIONS)
@given(n=st.integers(1, 140), m=st.integers(1, 9), p=st.sampled_from([1, 3, 14]))
def test_every_form_agrees_at_any_shape(name, n, m, p):
    random = np.random.default_rng(n)
    X, Z, coef = random.random((n, p)), random.random((m, p)), random.random((m, 2))
    kernel = build(name, X)
    expected = truth(kernel, X, Z)
    rounding = 4 * (p + 3)
    assert np.allclose(kernel.matrix(X, Z), expected, rounding * EPS, 0)
    assert np.allclose(kernel.matrix(X, Z, np.float32), expected, rounding * 2.0**-23, 0)
    assert np.allclose(kernel.sums(X, Z, coef), expected @ coef, rounding * EPS, 0)
    assert np.allclose(kernel.diagonal(Z), truth(kernel, Z, Z).diagonal(), rounding * EPS, 0)
    if kernel.is_polynomial:
        assert kernel.features(X).shape == (n, kernel.feature_count(p))
        assert np.allclose(kernel.features(X) @ kernel.features(Z).T, expected, rounding * EPS, 0)


@pytest.mark.parametrize("name", ["rbf", "exponential"])
@pytest.mark.parametrize("p", [2, 20])
@pytest.mark.parametrize(("offset", "outlier"), [(1.7e9, 0), (0, 1e9)])
def test_offsets_and_outliers_cost_no_digits(name, p, offset, outlier):
    X = np.random.default_rng(0).normal(size=(30, p)) / p**0.5 + offset
    X[0] += outlier
    kernel = build(name, X)
    assert np.abs(kernel.matrix(X, X) - truth(kernel, X, X)).max() < 16 * EPS


def test_the_exponential_is_right_over_its_whole_range():
    x = np.concatenate([np.linspace(0, 640, 5000), [1e3, 1e150]])
    values = Kernel("exponential").matrix(x[:, None], np.zeros((1, 1)))[:, 0]
    assert np.allclose(values, np.exp(-x), 3 * EPS, 0)


def test_large_sums_are_split_without_loss():
    random = np.random.default_rng(0)
    X, coef, rows = random.random((3001, 2)), random.random(500), np.arange(3000, 0, -1)
    for name in ("rbf", "min"):
        kernel = build(name, X)
        expected = kernel.matrix(X[rows], X[:500]) @ coef
        assert np.allclose(kernel.sums(X, X[:500], coef, rows), expected, 500 * EPS, 0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("m", [191, 192, 193, 409])
def test_mirrored_values_are_the_same(m, dtype):
    random = np.random.default_rng(m)
    X, coef, rows = random.random((500, 30)), random.random(m), random.permutation(500)
    kernel, centres = build("rbf", X), X[rows[:m]]
    expected, rounding = kernel.matrix(X[rows], centres), 4 * (30 + 3) * np.finfo(dtype).eps
    assert np.allclose(kernel.matrix(centres, centres, dtype), expected[:m], rounding, 0)
    found = kernel.sums(X, centres, coef, rows, dtype, twins=True)
    assert np.allclose(found, expected @ coef, rounding, 0)


def test_scale_uses_the_weighted_variance():
    X, counts = np.random.default_rng(0).normal(size=(5, 3)) + 1e6, np.array([0, 1, 2, 3, 1])
    expected = 1 / (3 * X.repeat(counts, axis=0).var())
    assert build("rbf", X, "scale", counts * 1.0).gamma == pytest.approx(expected, rel=1e-12)
    assert build("rbf", np.full((3, 2), 0.1), "scale").gamma == 1
    assert build("rbf", X, "scale", counts * 5e307).gamma == pytest.approx(expected, rel=1e-12)
    assert build("gaussian", X, "auto") == Kernel("rbf", 1 / 3)


@pytest.mark.parametrize(
    ("arguments", "X", "message"),
    [
        (("sigmoid", 1, 3, 0), [[1.0]], "kernel must be one of"),
        (("rbf", -1, 3, 0), [[1.0]], "gamma"),
        (("rbf", "wide", 3, 0), [[1.0]], "gamma"),
        (("rbf", "scale", 3, 0), [[0.0], [1e-170]], "rescale"),
        (("rbf", "scale", 3, 0), [[0.0], [1e170]], "rescale"),
        (("poly", 1, 2.5, 0), [[1.0]], "degree"),
        (("poly", 1, 2, np.nan), [[1.0]], "coef0"),
        (("min", 1, 2, 0), [[-1.0]], "features ≥ 0"),
        (("precomputed", 1, 2, 0), [[1.0, 2.0]], "square"),
        (("precomputed", 1, 2, 0), [[1.0, 0.5], [0.0, 1.0]], "symmetric"),
    ],
)
def test_bad_parameters_are_named(arguments, X, message):
    with pytest.raises(ValueError, match=message):
        make_kernel(*arguments, np.array(X), np.ones(len(X)))


def test_a_callable_must_return_a_finite_matrix():
    X = np.ones((2, 1))
    with pytest.raises(ValueError, match="shape"):
        build(lambda A, B: 1.0, X).matrix(X, X)
    with pytest.raises(ValueError, match="NaN"):
        build(lambda A, B: A @ B.T * np.nan, X).matrix(X, X)
