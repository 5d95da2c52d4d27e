"""Forged proofs of false claims: each tries to misuse one rule."""

import pytest

from kernelproof.core import build as b
from kernelproof.core.build import eq
from kernelproof.core.certificates import BadCertificate, Proof, verify
from kernelproof.core.claims import Claim
from kernelproof.core.sorts import INT
from kernelproof.core.terms import ONE, ZERO, symbol
from kernelproof.search.prover import ORACLES, find_proof

n, m = b.sizes("n m")
(i,) = b.indices("i")
x, y = b.reals("x y")
A, B = b.matrix("A", n, n), b.matrix("B", n, n)
a = b.family("a")
DONE = Proof("evident")
positive = b.forall(i, 1, n, a[i] > 0)
backwards = b.integral(x, 1, 0, b.function("f")(x) ** 2)
pole = b.integral(x, -1, 1, 1 / x**2)
(k,), (t,), f = b.integers("k"), b.reals("t"), b.function("f")
short = b.every(x, b.integral(t, 0, x, b.exp(-t)) < 1)
jump = b.integral(x, 0, 1, b.derivative(0**x, x))

FORGERIES = {
    "not evident": (eq(A * B, B * A), [], DONE),
    "unknown rule": (x > 0, [], Proof("trust me")),
    "a goal left out": (x > 0, [], Proof("cases", (x > 0,), (DONE,))),
    "one case only": (x > 0, [], Proof("cases", (x > 0,), (DONE, DONE))),
    "unproved lemma": (x > 0, [], Proof("have", (x > 0,), (DONE, DONE))),
    "false identity": (eq(x, y), [], Proof("regroup", (x, y), (DONE,))),
    "multiplying by zero": (eq(y, 0), [eq(x * y, 0)], Proof("multiply", (x, ONE), (DONE, DONE))),
    "a singular factor": (eq(B, 0), [eq(A * B, 0)], Proof("multiply", (A, ONE), (DONE, DONE))),
    "dividing by zero": (eq(y, 0), [eq(x * y, 0)], Proof("have", (eq(x / x, 1),), (DONE, DONE))),
    "out of range": (a[n + 1] > 0, [positive], Proof("instance", (positive, n + 1), (DONE, DONE))),
    "invented fact": (a[1] > 0, [], Proof("instance", (positive, ONE), (DONE, DONE))),
    "another sum": (x >= 0, [], Proof("termwise", (b.total(i, 1, n, x**2),), (DONE, DONE))),
    "empty sum": (
        b.total(i, m, n, 1) > 0,
        [],
        Proof("termwise", (b.total(i, m, n, 1),), (DONE, DONE)),
    ),
    "backwards": (backwards >= 0, [], Proof("termwise", (backwards,), (DONE, DONE))),
    "across a pole": (eq(pole, -2), [], Proof("antiderivative", (pole, -1 / x), (DONE, DONE))),
    "a reserved name": (n >= m, [], Proof("have", (symbol("#0[m, n]", INT) <= n,), (DONE, DONE))),
    "wrong arity": (x > 0, [], Proof("jensen", (x,), (DONE,))),
    "a matrix with no rows": (
        k > 0,
        [],
        Proof("have", (b.trace(b.identity(k)) > 0,), (DONE, DONE)),
    ),
    "an instance at infinity": (
        x > 0,
        [],
        Proof("have", (short,), (DONE, Proof("instance", (short, b.INFINITY), (DONE,)))),
    ),
    "a number for a square matrix": (
        eq(b.det(x * A), x * b.det(A)),
        [],
        Proof("product_of_determinants", (x, A), (DONE,)),
    ),
    "a number for a vector": (
        b.norm(A) <= b.norm(A, "spectral"),
        [],
        Proof("operator_norm", (A, ONE), (DONE,)),
    ),
    "an index in its own range": (
        b.FALSE,
        [eq(k, 0)],
        Proof("one_term", (k, ONE, 2 - k, ONE), (DONE,)),
    ),
    "across a jump": (eq(jump, -1), [], Proof("antiderivative", (jump, 0**x), (DONE, DONE))),
    "stretching a pole": (
        eq(b.integral(x, 0, 1, (f(2 * x) - f(x)) / x), b.integral(x, 1, 2, f(x) / x)),
        [],
        Proof(
            "ranges",
            (),
            (Proof("linear_substitution", (x, ZERO, ONE, f(2 * x) / x, 2 * ONE, ZERO), (DONE,)),),
        ),
    ),
    "SymPy cancels": (b.ne(x, 0), [], Proof("sympy", (x / x,), (Proof("z3"),))),
    "z3 disagrees": (x * y > 0, [x > 0], Proof("z3")),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_is_rejected(name):
    statement, hypotheses, proof = FORGERIES[name]
    with pytest.raises(BadCertificate):
        verify(Claim(name, statement, hypotheses), proof, ORACLES)


def test_a_proof_does_not_carry_over_to_another_claim():
    proof = find_proof(Claim("true", eq(abs(x) + x, 2 * b.pos(x)) & (abs(x) >= x)))
    assert proof is not None
    with pytest.raises(BadCertificate):
        verify(Claim("false", eq(abs(x) + x, 2 * b.pos(x)) & (abs(x) > x)), proof, ORACLES)


def test_a_lemma_is_proved_and_never_assumed():
    assert find_proof(Claim("circular", x > 0, lemmas=[x > 0])) is None


def test_an_outside_tool_is_not_trusted_unless_it_is_offered():
    claim = Claim("product", x * y > 1, [x > 1, y > 1])
    assert verify(claim, Proof("z3"), ORACLES) == "z3"
    with pytest.raises(BadCertificate):
        verify(claim, Proof("z3"), {})
