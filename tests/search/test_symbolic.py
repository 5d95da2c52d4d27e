import pytest
import sympy as sp

from kernelproof.core.build import (
    INFINITY,
    derivative,
    eq,
    exp,
    function,
    indices,
    integral,
    limit,
    matrix,
    norm,
    pos,
    reals,
    sizes,
    sqrt,
    total,
    trace,
    vector,
)
from kernelproof.core.terms import make, term
from kernelproof.search.symbolic import Bridge, Untranslatable

x, a = reals("x a")
(i,) = indices("i")
n, m = sizes("n m")
f = function("f")
A, W, v = matrix("A", n, n), matrix("W", n, m), vector("v", n)


def computed(value, hypotheses=()):
    bridge = Bridge(hypotheses)
    return bridge.from_sympy(bridge.to_sympy(value).doit())


@pytest.mark.parametrize(
    "value",
    [
        x / a,
        sqrt(x),
        exp(-x),
        f(x**2),
        make("apply", f, a**2, data=(2,)),
        v[n],
        norm(v),
        A.T * v,
        A.inv,
        v.T * A * v,
        trace(A),
        integral(x, 0, a, f(x)),
        x < a,
    ],
    ids=repr,
)
def test_a_term_comes_back_as_it_was(value):
    bridge = Bridge()
    assert bridge.from_sympy(bridge.to_sympy(value)) is value


def test_signs_come_from_the_hypotheses():
    assert computed(integral(x, 0, INFINITY, exp(-a * x)), [a > 0]) is 1 / a
    assert computed(abs(a), [a > -1]) is abs(a)


def test_a_hypothesis_says_nothing_about_a_bound_namesake():
    assert computed(integral(x, -1, 1, abs(x)), [x > 0]) is term(1)


def test_a_reversed_sum_is_empty():
    assert computed(total(i, 5, 1, i)) is term(0)


def test_an_unknown_term_still_varies_with_its_index():
    assert Bridge().to_sympy(total(i, 1, n, (A * v)[i])).doit().has(sp.Sum)


def test_the_gradient_of_a_quadratic_form_is_not_zero():
    assert set(computed(derivative(v.T * A * v, v)).args) == {A * v, A.T * v}


def test_the_inverse_of_a_product_is_not_distributed():
    assert computed((W * W.T).inv) is (W * W.T).inv


@pytest.mark.parametrize(
    "value",
    [
        limit(derivative(pos(x - 1) ** 3, x, 3), x, 1, "+"),
        derivative(trace(v * v.T) + trace(A * v * v.T), v),
        derivative(norm(v), v),
        eq(A, A.T),
        A + v,
    ],
    ids=repr,
)
def test_what_sympy_would_get_wrong_is_refused(value):
    with pytest.raises(Untranslatable):
        Bridge().to_sympy(value)
