from dataclasses import replace

import pytest

from kernelproof import engine
from kernelproof.core.evaluate import evaluate
from kernelproof.core.terms import rebuild, subterms
from kernelproof.results import Status
from kernelproof.theory import catalogue, kkt, margins, natural, smoothing, sobolev

ILL_FORMED = {
    "erratum.eigen-sum": "index k",
    "erratum.inner-product": "index j",
    "erratum.distance": "cannot add a number and a matrix",
}
ONLY_TESTED = {"kernel.gaussian-psd", "kernel.exponential-psd", "erratum.rank-with-ties.corrected"}


@pytest.mark.parametrize("name", catalogue.entries())
def test_each_claim_reaches_its_status(name):
    claim = catalogue.claim(name)
    if name in ILL_FORMED:
        assert ILL_FORMED[name] in claim.fault
    elif claim.erratum:
        assert engine.holds(claim) is Status.REFUTED
    else:
        assert engine.holds(claim) is (Status.TESTED if name in ONLY_TESTED else Status.PROVED)


def edited(root, old, new):
    if root is old:
        return new
    args = tuple(edited(arg, old, new) for arg in root.args)
    return rebuild(root.op, args, root.data) if args else root


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("penalty.entries", natural.p - natural.b, natural.b - natural.p),
        ("penalty.banded", natural.R.inv, natural.R),
        ("k1.closed-form", sobolev.s**3 / 6, sobolev.s**3 / 3),
        ("k1.coefficients", sobolev.M, sobolev.S + 2 * sobolev.M),
        ("k1.side-conditions", sobolev.T.T * sobolev.M.inv * sobolev.T, sobolev.T.T * sobolev.T),
        ("spline.normal-equations", smoothing.normal.inv * smoothing.N.T, smoothing.normal.inv),
        ("reinsch.form", smoothing.N.T.inv, smoothing.N.inv),
        ("kkt.stationarity", 2 * kkt.lam * (kkt.K * kkt.alpha)[kkt.j], kkt.alpha[kkt.j]),
        ("kkt.cases", kkt.y[kkt.i] / (2 * kkt.lam), kkt.y[kkt.i] / kkt.lam),
        ("kkt.dual", 4 * kkt.lam, 2 * kkt.lam),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_slip_in_the_printed_formula_is_refuted(name, old, new):
    claim = catalogue.claim(name)
    assert old in set(subterms(claim.statement))
    assert engine.refute(replace(claim, statement=edited(claim.statement, old, new)), 200)


@pytest.mark.parametrize(
    ("name", "hypothesis"),
    [
        ("smoother.shrinks", smoothing.standing[0]),
        ("spline.normal-equations", smoothing.standing[1]),
        ("erratum.separable.corrected", margins.labels),
        ("penalty.entries", natural.a <= natural.b),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_standing_hypothesis_is_needed(name, hypothesis):
    claim = catalogue.claim(name)
    rest = [given for given in claim.hypotheses if given is not hypothesis]
    assert engine.refute(replace(claim, hypotheses=rest), 200)


def test_the_derived_expressions_have_known_values():
    # On the knots 0, 1, 2, N₃″ is the hat that rises to 3, so its square integrates to 6.
    knots = {natural.a: 0, natural.b: 0, natural.p: 1, natural.q: 2}
    assert evaluate(natural.penalty_entry(), knots) == 6
    assert evaluate(3 * sobolev.kernel(), {sobolev.s: 1, sobolev.t: 1}) == 1
    # One point with K = 1: the primal (1 − α)₊ + 2α² is least at α = ¼, where it is ⅞.
    one_point = {kkt.K: [[1]], kkt.y: [1], kkt.eta: [1], kkt.lam: 2}
    assert evaluate(8 * kkt.dual(), one_point) == 7
