"""Sampling an integral or a series must not refute a true claim by missing where its mass is."""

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
}


@pytest.mark.parametrize("name", VALUES)
def test_only_the_wrong_value_is_refuted(name):
    term, value = VALUES[name]
    assert not Trial(Claim(name, b.eq(term, value))).refutes({})
    assert Trial(Claim(name, b.eq(term, value + b.rational(1, 1000)))).refutes({})


def test_a_term_beyond_those_summed_is_not_overlooked():
    late = b.total(k, 0, b.INFINITY, b.delta(k, 1000))
    assert not Trial(Claim("", b.eq(late, 1))).refutes({})
