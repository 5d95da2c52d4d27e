import subprocess
import sys

import msgspec
import pytest
from benchmarks.random_terms import A, B, X, a, i, j, n, u, x, y
from flint import fmpq
from msgspec.structs import replace

from kernelproof import engine
from kernelproof.core import build as b
from kernelproof.core import serial
from kernelproof.core.certificates import Proof
from kernelproof.core.claims import Claim
from kernelproof.results import Result, Status
from kernelproof.search.repair import candidates

eq = b.eq
TRUE = Claim("true", abs(x) * y >= x * y, [y > 0, x < 5])
FALSE = Claim("false", eq((x + y) ** 2, x**2 + y**2), [x > 0])


def stored(result):
    return msgspec.json.decode(msgspec.json.encode(result), type=Result)


def test_a_proof_comes_with_its_evidence():
    result = engine.decide(TRUE, necessities=True)
    assert (result.status, result.trust) == (Status.PROVED, "certificate")
    assert result.instances > 10
    assert result.derivation
    assert [bool(one.counterexample) for one in result.necessities] == [True, False]
    assert engine.needed(TRUE) == [y > 0]


def test_a_refutation_shows_small_values_and_both_sides():
    example = engine.decide(FALSE).counterexample
    assert [value.latex for value in example.values] == ["x = 1", "y = 1"]
    assert [(side.name, side.text) for side in example.sides] == [
        ("(x + y)²", "4"),
        ("x² + y²", "2"),
    ]


def test_a_refutation_names_the_index_that_fails():
    example = engine.refute(Claim("", b.forall(i, 1, n, i * a[i] ** 2 <= a[i] ** 2)))
    assert example.values[-1].latex == "i = 2"


def test_sides_that_are_close_are_told_apart():
    left, right = engine.refute(Claim("", eq(b.PI, b.exp(b.rational(114472988585, 10**11))))).sides
    assert left.text != right.text


def test_only_side_conditions_that_say_something_are_listed():
    claim = Claim("", eq(x / x + y / y + u[1] - u[1], 2), [x > 0])
    assert engine.decide(claim).side_conditions == (r"y \neq 0",)


@pytest.mark.parametrize(
    ("claim", "status", "reason"),
    [
        (Claim("", eq(A * X, X * A)), Status.ILL_FORMED, "cannot multiply"),
        (Claim("", eq(b.total(i, 1, n, a[j]), 0)), Status.ILL_FORMED, "not bound"),
        (Claim("", eq(x, x + 1), [x > 1, x < 0]), Status.UNDECIDED, "meet the hypotheses"),
        (Claim("", eq(1 / (x - x), 5)), Status.UNDECIDED, "undefined"),
        (Claim("", b.every(x, 1 / x < 10**9)), Status.UNDECIDED, "undefined"),
        (Claim("", b.integral(x, 1, b.INFINITY, 1 / x) >= 0), Status.UNDECIDED, "not be evaluated"),
        (Claim("", x > 1, [eq(x * b.exp(x) + x, 1)]), Status.UNDECIDED, "seem to meet"),
    ],
)
def test_claims_that_get_no_verdict(claim, status, reason):
    result = engine.decide(claim)
    assert result.status is status
    assert reason in result.reason


def test_without_a_proof_a_claim_is_only_tested(monkeypatch):
    monkeypatch.setattr(engine, "find_proof", lambda claim, effort: Proof("evident"))
    result = engine.decide(TRUE)
    assert (result.status, result.trust, result.certificate) == (Status.TESTED, None, None)
    assert result.instances > 100


def test_a_false_proof_is_caught_by_the_instances(monkeypatch):
    monkeypatch.setattr(engine, "BEFORE_PROOF", 1)
    monkeypatch.setattr(engine, "find_proof", lambda claim, effort: Proof("evident"))
    monkeypatch.setattr(engine, "verify", lambda *args: "certificate")
    result = engine.decide(Claim("", x < 50))
    assert result.status is Status.UNDECIDED
    assert "internal error" in result.reason


@pytest.mark.parametrize(
    "claim", [TRUE, FALSE, Claim("", eq(X, A)), Claim("", y < x, [eq(y, b.exp(x))])]
)
def test_evidence_replays_without_search(claim, monkeypatch):
    result = stored(engine.decide(claim))
    monkeypatch.delattr(engine, "find_proof")
    monkeypatch.delattr(engine, "Search")
    assert engine.replay(result) == result


def test_damaged_evidence_is_rejected():
    proved, refuted = engine.decide(TRUE), engine.decide(FALSE)

    def at(instance):
        example = replace(refuted.counterexample, instance=serial.dump_instance(instance))
        return replace(refuted, counterexample=example)

    weaker = proved.claim | serial.dump_claim(Claim("", TRUE.statement, [x < 5]))
    damaged = [
        replace(proved, certificate=serial.dump_proof(Proof("evident"))),
        replace(proved, certificate=None),
        replace(proved, claim=weaker),
        replace(proved, statement="x = 1"),
        replace(proved, hypotheses=()),
        replace(proved, trust="z3"),
        replace(proved, status=Status.ILL_FORMED),
        replace(refuted, status=Status.PROVED, certificate=proved.certificate, trust=proved.trust),
        replace(refuted, counterexample=None),
        at({x: fmpq(1), y: fmpq(0)}),
        at({x: fmpq(-1), y: fmpq(1)}),
        at({x: fmpq(1)}),
    ]
    assert {engine.replay(stored(result)).status for result in damaged} == {Status.FAILED}
    assert engine.replay(at({x: fmpq(2), y: fmpq(3)})).status is Status.REFUTED


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        (eq((x - y) ** 2, x**2 - 3 * x * y + y**2), "write 2 x for 3 x"),
        (eq(b.trace(A * B), b.trace(A.T * B)), "write"),
        (eq(b.total(i, 1, n, a[j]), b.total(j, 1, n, a[j])), "write"),
        (eq(b.derivative(u.T * A * u, u), 2 * A * u), "assume Aᵀ = A"),
    ],
)
def test_repairs_are_proved(statement, words):
    found = engine.repair(Claim("", statement))
    assert found.status is Status.PROVED
    assert found.text.startswith(words)


def test_an_edit_that_only_empties_the_domain_is_no_repair():
    found = candidates(Claim("", eq(b.sqrt(x) * y, x * y), [x >= 0]), hypotheses=False)
    statements = [candidate.claim.statement for candidate in found]
    assert eq(x * y, x * y) in statements
    assert eq(b.sqrt(-x) * y, x * y) not in statements


def test_what_is_far_from_true_has_no_repair():
    assert engine.repair(Claim("", eq(b.sin(x) + 5 * y, b.exp(y) - 7 * x**3))) is None


def test_deciding_a_simple_claim_loads_no_large_library():
    code = (
        "import sys; from kernelproof import engine; from kernelproof.core import build;"
        "x, = build.reals('x'); engine.decide(engine.Claim('', x * x >= 0));"
        "print({'sympy', 'z3', 'numpy', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_side_conditions_that_nothing_meets_prove_nothing():
    t, power = b.reals("t p")
    impossible = (-b.exp(t)) ** b.exp(power)
    assert engine.holds(Claim("empty", b.eq(impossible, impossible + 1))) is Status.UNDECIDED


def test_holding_only_where_it_is_trivial_is_not_tested():
    (t,) = b.reals("t")
    diverging = b.integral(t, 0, x, 1 / b.smaller(t, 1))
    assert engine.holds(Claim("", eq(diverging, x**2))) is Status.UNDECIDED


def test_a_huge_exponent_does_not_stall_z3():
    assert engine.holds(Claim("", b.exp(-(10**6) * x**2) <= y, [y >= 1])) is not Status.REFUTED


def test_a_long_decimal_in_an_exponent_is_decided():
    odds = b.exp(b.rational(-1464601, 10**7))
    assert engine.holds(Claim("", eq(odds / (1 + odds) + 1 / (1 + odds), 1))) is Status.PROVED
