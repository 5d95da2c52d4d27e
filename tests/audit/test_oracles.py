import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from kernelproof.audit import inputs, oracles, strategies
from kernelproof.audit.oracles import arithmetic, gcv, shooting
from kernelproof.audit.oracles.spline import Reinsch
from kernelproof.audit.problems import KINDS, Case, Problem

CASES = sorted((Path(__file__).parents[1] / "data/cases").glob("*.json"))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_the_stored_answers_are_reproduced(path):
    case, expected = Case.load(path), json.loads(path.read_text())["expected"]
    problem, optimum = case.problem, oracles.solve(case.problem)
    # A minimum is located to the square root of the precision.
    tolerance = (1e-7 if problem.chooses_lam else 1e-13) * np.abs(expected["fitted"]).max()
    np.testing.assert_allclose(optimum(problem.x), expected["fitted"], rtol=0, atol=tolerance)
    if case.x_new is not None:
        np.testing.assert_allclose(optimum(case.x_new), expected["fitted_new"], rtol=1e-14)
    if problem.is_svm:
        assert 2 * optimum.leeway == pytest.approx(np.ptp(expected["intercept_interval"]))
    if problem.is_spline:
        lam = expected.get("lam", problem.lam)
        assert Reinsch(problem.weighted()).df(lam) == pytest.approx(expected["df"], rel=1e-13)
    if problem.chooses_lam:
        assert gcv.Curve(problem).score(expected["lam"]) == pytest.approx(
            expected["gcv"], rel=1e-13
        )


@settings(max_examples=20)
@given(st.sampled_from([k for k in KINDS if "spline" not in k]).flatmap(strategies.problems))
def test_both_arithmetics_agree(problem):
    points = Case("", "", problem).points
    quick = oracles.solve(problem)(points)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(arithmetic.Extended, "factor", lambda *_, **__: 1 / 0)
        np.testing.assert_allclose(oracles.solve(problem)(points), quick, rtol=0, atol=1e-11)


@given(strategies.problems("spline-logistic", peculiar=False))
def test_the_logistic_spline_is_stationary(problem):
    """Each jump in f‴, times λ, is the pull of the row at that knot."""
    optimum, x = oracles.solve(problem), problem.x
    step = 1 / 64  # a quarter of the least gap, so four points lie on one cubic

    def third(side):
        return side * np.array([-1, 3, -3, 1]) @ [optimum(x + side * k * step) for k in range(4)]

    pull = problem.weights * problem.y * expit(-problem.y * optimum(x))
    np.testing.assert_allclose(problem.lam * (third(1) - third(-1)) / step**3, pull, atol=1e-6)


@pytest.mark.parametrize("family", list(inputs.families("smoothing-spline")), ids=lambda f: f.name)
def test_more_bits_change_no_spline(family, monkeypatch):
    case = family.case(family.levels[-1])
    usual = oracles.solve(case.problem)(case.points)
    log2 = math.log2
    monkeypatch.setattr(math, "log2", lambda value: 10 * log2(value))
    np.testing.assert_array_equal(oracles.solve(case.problem)(case.points), usual)


@pytest.mark.parametrize("lam", [1e-12, 1e-3, 1e6])
def test_the_estimate_that_steers_gcv_agrees_with_the_spline(lam):
    problem = inputs.sized("smoothing-spline", 1000).problem.replace(weights=inputs.weights(1000))
    values, df = shooting.estimate(problem.x, problem.y, problem.weights, lam)
    spline = Reinsch(problem)
    np.testing.assert_allclose(values, spline.solve(lam)(problem.x), rtol=0, atol=1e-10)
    assert df == pytest.approx(spline.df(lam), rel=1e-10)


def test_the_minimum_of_gcv_is_located_among_tight_clusters():
    random = np.random.default_rng(388284)
    x = random.random(200).round(1) + 1e-7 * random.random(200)
    y = np.sin(3 * x) + 0.2 * np.sin(70 * x) + random.normal(0, 3, 200)
    problem = Problem.of("smoothing-spline", x, y, 10 ** random.uniform(-1, 1, 200))
    scores = map(gcv.Curve(problem).score, gcv.best_lam(problem) * np.exp([0, -1e-5, 1e-5]))
    assert np.argmin(list(scores)) == 0


def test_the_ends_of_the_range_of_lam():
    x, y = np.array([0.0, 1, 3, 4]), np.array([1.0, 3, 2, 5])
    problem = Problem.of("smoothing-spline", x, y, lam=0)
    np.testing.assert_allclose(oracles.solve(problem)(x), y)
    line = np.polyval(np.polyfit(x, y, 1), x)
    np.testing.assert_allclose(oracles.solve(problem.replace(lam=math.inf))(x), line)
    np.testing.assert_allclose(oracles.solve(problem.rows(np.arange(2)))(x), 1 + 2 * x)


def test_an_oracle_gives_no_answer_that_it_cannot_vouch_for():
    problem = inputs.sample("kernel-ridge", arithmetic.MULTIPLE_ROWS + 1, lam=1e-14)
    with pytest.raises(oracles.OutOfReach):
        oracles.solve(problem)
