import pickle

import pytest

from kernelproof.core import build as b
from kernelproof.core.claims import Claim
from kernelproof.core.sorts import REAL
from kernelproof.core.terms import ZERO, shape, substitute, term

n, p = b.sizes("n p")
i, j = b.indices("i j")
x, y = b.reals("x y")
X, u, v = b.matrix("X", n, p), b.vector("u", n), b.vector("v", n)


def test_a_term_stays_as_written():
    assert (x / x).args == (x, x)
    assert b.eq(u.T * v, 0).args == (u.T * v, ZERO)
    assert (u.T * v).sort is REAL


def test_equal_terms_are_one_object_also_across_processes():
    claim = b.total(i, 1, n, u[i] * x) >= X[1, p]
    assert pickle.loads(pickle.dumps(claim)) is claim


def test_substitution_does_not_capture_an_index():
    result = substitute(b.total(i, 1, n, u[i] * v[j]), {j: i})
    assert i in result.free
    assert result.args[0] is not i


def test_substituting_a_size_reshapes_the_matrices():
    assert shape(substitute(X.T * X, {p: term(3)})) == (term(3), term(3))


def test_sizes_are_compared_as_polynomials():
    assert not (b.matrix("A", n, p + 1) * b.vector("w", 1 + p)).fault


@pytest.mark.parametrize(
    ("broken", "complaint"),
    [
        (X * X, "cannot multiply a matrix of shape n × p and a matrix of shape n × p"),
        (X + 1, "cannot add a matrix of shape n × p and a number"),
        (X.inv, "cannot invert a matrix of shape n × p"),
        (u[x], "an index or a size is not an integer"),
    ],
)
def test_a_mismatch_is_named_and_reaches_the_claim(broken, complaint):
    assert Claim("c", b.eq(broken.T, broken)).fault == complaint


def test_an_index_must_be_bound_or_have_a_range():
    statement = b.eq(b.total(i, 1, n, u[j]), n * u[j])
    assert "j is not bound" in Claim("c", statement).fault
    assert not Claim("c", statement, [b.between(1, j, n)]).fault


def test_side_conditions_keep_their_guards():
    statement = b.cases((y > 0, b.log(x)), otherwise=b.total(i, 1, n, 1 / u[i])) > 0
    found = Claim("c", statement).side_conditions
    assert b.implies(y > 0, x > 0) in found
    assert b.implies(~(y > 0), b.forall(i, 1, n, b.ne(u[i], 0))) in found


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        (lambda: Claim("c", x == y), "write eq"),
        (lambda: Claim("c", x > 0, y > 0), "lists of statements"),
        (lambda: 0 < x < 1, "no truth value"),
        (lambda: x * 0.1, "not exact"),
    ],
)
def test_python_slips_are_explained(slip, advice):
    with pytest.raises(TypeError, match=advice):
        slip()
