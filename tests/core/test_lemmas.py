"""The core takes the lemmas on trust, so the evaluator tries each on many instances."""

import pytest

from kernelproof.core import build as b
from kernelproof.core.claims import Claim
from kernelproof.core.lemmas import LEMMAS
from kernelproof.core.sorts import REAL
from kernelproof.search.refute import Search

n, p = b.sizes("n p")
i, j = b.indices("i j")
x, y, z = b.reals("x y z")
f = b.function("f", REAL, REAL)
A, B, X, Y = b.matrix("A", n, n), b.matrix("B", n, n), b.matrix("X", n, p), b.matrix("Y", p, n)
u, v, w = (b.vector(name, n) for name in "uvw")
over = (i, b.rational(1, 1), n)

ARGUMENTS = {
    "exp_tangent": (x,),
    "log_tangent": (x,),
    "circle": (x,),
    "roots": (x, y),
    "cauchy_schwarz": (u, v),
    "cauchy_schwarz_for_sums": (*over, w[i], u[i], v[i]),
    "jensen": (*over, w[i], u[i]),
    "largest_term": (*over, abs(u[i])),
    "one_term": (*over, u[i]),
    "sum_of_zeros": (*over, u[i]),
    "zero_norm": (u,),
    "null_direction": (A, u),
    "one_sided_inverse": (A, B),
    "sylvester": (X, Y),
    "product_of_determinants": (A, B),
    "block_determinant": (A, X, Y, b.matrix("D", p, p)),
    "inverse_order": (A, B, u),
    "logarithms": (x, y),
    "binomial_theorem": (x, y, n),
    "operator_norm": (Y, u),
    "trace_of_definite": (A, B),
    "cauchy_schwarz_for_forms": (A, u, v),
    "cauchy_schwarz_for_integrals": (x, y, z, f(x, y), x - 1),
    "definite_entries": (A, *b.integers("r s")),
    "triangular_determinant": (b.table(i, j, n, n, b.indicator(i >= j + x) * A[i, j]),),
    "chord": (z, x, y),
    "linear_substitution": (x, y, z, x * f(x, y), y + 2, z),
    "fubini": (x, z, 2 * z, y, z - 1, z**2, f(x, y)),
    "full_rank": (A,),
}


@pytest.mark.parametrize("name", LEMMAS)
def test_a_lemma_holds_wherever_its_premise_does(name):
    lemma = LEMMAS[name](*ARGUMENTS[name])
    *premise, conclusion = lemma.args if lemma.op == "implies" else (lemma,)
    search = Search(Claim(name, conclusion, premise))
    assert search.run(60) is None
    assert search.evaluated >= 5


def test_a_pole_inside_an_inner_integral_stops_an_exchange():
    body = b.integral(z, 0, 1, (x - y) / (x + y + z) ** 4)
    zero, one = b.rational(0, 1), b.rational(1, 1)
    assert LEMMAS["fubini"](x, zero, one, y, zero, one, body) is b.TRUE
