"""Where SymPy 1.14 is wrong, the engine accepts the truth and rejects SymPy's answer."""

import pytest

from kernelproof import engine
from kernelproof.core.build import (
    derivative,
    eq,
    identity,
    indices,
    matrix,
    pd,
    pos,
    reals,
    sizes,
    symmetric,
    total,
    trace,
    vector,
)
from kernelproof.core.claims import Claim
from kernelproof.core.terms import term
from kernelproof.results import Status
from kernelproof.theory.page import jump

(x,), (i,), (n, m) = reals("x"), indices("i"), sizes("n m")
A, B, X, W = matrix("A", n, n), matrix("B", n, n), matrix("X", n, n), matrix("W", n, m)
v = vector("v", n)


@pytest.mark.parametrize(
    ("value", "right", "wrong"),
    [
        (jump(pos(x - 1) ** 3, x, term(1), 3), 6, 0),
        (derivative(trace(A * X) + trace(B * X), X), A.T + B.T, 0),
        (derivative(v.T * A * v, v), (A + A.T) * v, 0),
        (total(i, 1, n, pos(v[i]) - pos(-v[i])), total(i, 1, n, v[i]), 0),
    ],
    ids=["one-sided limits", "sum of traces", "quadratic form", "pieces inside a sum"],
)
def test_values(value, right, wrong):
    assert engine.holds(Claim("right", eq(value, right))) is Status.PROVED
    assert engine.holds(Claim("wrong", eq(value, wrong))) is Status.REFUTED


@pytest.mark.parametrize("quality", [symmetric, pd])
def test_a_product_does_not_inherit_symmetry_or_definiteness(quality):
    claim = Claim("product", quality(A * B), [quality(A), quality(B)])
    assert engine.holds(claim) is Status.REFUTED


def test_a_tall_matrix_times_its_transpose_has_no_inverse():
    claim = Claim("tall", eq((W * W.T).inv * W * W.T, identity(n)), [n > m])
    assert engine.holds(claim) is Status.UNDECIDED
