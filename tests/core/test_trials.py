"""Sampling and rounding must not refute a true claim."""

import pytest

from kernelproof.core import build as b
from kernelproof.core.claims import Claim
from kernelproof.core.trials import Trial

(x,), (k,) = b.reals("x"), b.indices("k")
LINE = (x, -b.INFINITY, b.INFINITY)
VALUES = {
    "a far peak": (b.integral(*LINE, b.exp(-(x**2)) + b.exp(-((x - 1000) ** 2))), 2 * b.sqrt(b.PI)),
    "a narrow peak": (
        b.integral(*LINE, 1 / (1 + x**2) + b.exp(-(10**8) * (x - 3) ** 2)),
        b.PI + b.sqrt(b.PI) / 10**4,
    ),
    "an early term": (b.total(k, 0, b.INFINITY, b.delta(k, 200)), 1),
    "a limit with a logarithm": (b.limit(b.tanh(b.log(x)), x, b.INFINITY), 1),
    "a full rank": (b.rank(b.PI * b.identity(2)), 2),
}


@pytest.mark.parametrize("name", VALUES)
def test_only_the_wrong_value_is_refuted(name):
    term, value = VALUES[name]
    assert not Trial(Claim(name, b.eq(term, value))).refutes({})
    assert Trial(Claim(name, b.eq(term, value + b.rational(1, 1000)))).refutes({})


def test_a_term_beyond_those_summed_is_not_overlooked():
    late = b.total(k, 0, b.INFINITY, b.delta(k, 1000))
    assert not Trial(Claim("", b.eq(late, 1))).refutes({})


def test_a_limit_is_not_read_off_before_a_logarithm_has_grown():
    slow = b.limit(b.tanh(b.log(x) - 100), x, b.INFINITY)
    assert not Trial(Claim("", b.eq(slow, 1))).refutes({})


def test_an_irrational_matrix_with_a_zero_column_is_not_given_full_rank():
    scaled = b.blocks([[0, 0], [1, 0]]) / b.sqrt(2)
    assert not Trial(Claim("", b.eq(b.rank(scaled), 1))).refutes({})
