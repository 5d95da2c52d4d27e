"""Every experiment can fail. That they all hold is in `test_proof_report`."""

import json

import numpy as np
import pytest

import kernelproof_solvers as solvers
from kernelproof import InputError, Status, engine
from kernelproof.crosscheck import agreement, sweep
from kernelproof.crosscheck.run import EXPERIMENTS
from kernelproof.theory import catalogue, natural
from kernelproof_solvers.kernels import Kernel
from kernelproof_solvers.splines import sweep as updates


def altered(name, change):
    """A solver that is fitted with one parameter changed."""

    def plant(monkeypatch, solver):
        fit = solver.fit

        def wrong_fit(self, *data, **more):
            asked = getattr(self, name)
            setattr(self, name, change(asked))
            fit(self, *data, **more)
            setattr(self, name, asked)
            return self

        monkeypatch.setattr(solver, "fit", wrong_fit)

    return plant


def distorted(method, change):
    def plant(monkeypatch, solver):
        right = getattr(solver, method)
        monkeypatch.setattr(solver, method, lambda *args, **more: change(right(*args, **more)))

    return plant


def doubled(name):
    return altered(name, lambda value: value and 2 * value)


def negated_slopes(monkeypatch, solver):
    right = solver.coef_.fget
    monkeypatch.setattr(solver, "coef_", property(lambda model: -right(model)))


def without_intercept(model):
    model.intercept_ = np.zeros(1)
    return model


no_intercept = altered("fit_intercept", lambda _: False)
ramp = distorted("predict", lambda f: f + 1e-3 * np.arange(len(f)))
stretched = distorted("transform", lambda design: design * (1 + 1e-7))
BUGS = [
    ("basis.b-spline-span.solver", "BSplineBasis", stretched),
    ("natural.linear-tails.solver", "NaturalCubicBasis", stretched),
    ("penalty.entries.solver", "NaturalCubicBasis", distorted("penalty", np.triu)),
    ("penalty.banded.solver", "SmoothingSpline", doubled("lam")),
    ("spline.normal-equations.solver", "SmoothingSpline", altered("lam", lambda x: x * 1.000001)),
    ("reinsch.form.solver", "SmoothingSpline", doubled("lam")),
    ("eigen.shared-vectors.solver", "SmoothingSpline", doubled("lam")),
    ("df.trace.solver", "SmoothingSpline", doubled("lam")),
    ("logistic.newton.solver", "SplineLogistic", doubled("lam")),
    ("k1.closed-form.solver", Kernel, distorted("matrix", lambda gram: 2 * gram)),
    ("k1.coefficients.solver", "KernelRidge", doubled("lam")),
    ("k1.side-conditions.solver", "KernelRidge", altered("null_space", lambda _: "constant")),
    ("k1.natural-spline", "SmoothingSpline", doubled("lam")),
    ("rkhs.ridge.solver", "KernelRidge", doubled("lam")),
    ("kernel.poly-feature-map.solver", "KernelRidge", doubled("coef0")),
    ("kernel.rbf-feature-map.solver", "KernelRidge", doubled("gamma")),
    ("logistic.dense.solver", "KernelLogistic", doubled("lam")),
    ("svm.primal-weights.solver", "SVC", negated_slopes),
    ("kkt.stationarity.solver", "SVC", doubled("lam")),
    ("kkt.cases.solver", "SVC", doubled("C")),
    ("kkt.dual.solver", "SVC", doubled("C")),
    ("kkt.dual.solver", "SVC", no_intercept),
    ("kkt.intercept.solver", "SVC", distorted("fit", without_intercept)),
    ("svr.kkt.solver", "SVR", altered("epsilon", lambda width: width / 2)),
    ("svr.dual.solver", "SVR", no_intercept),
    ("basis.piecewise-linear", "PiecewisePolynomialBasis", distorted("transform", np.sign)),
    ("basis.conditioning", "BSplineBasis", distorted("transform", lambda design: design + 100)),
    (
        "natural.boundary-variance",
        "NaturalCubicBasis",
        distorted("transform", lambda _: np.eye(50)),
    ),
    ("spline.interpolation-limit", "SmoothingSpline", altered("lam", lambda lam: lam + 1e-9)),
    ("spline.line-limit", "SmoothingSpline", altered("lam", lambda lam: min(lam, 1e5))),
    ("smoother.equivalent-kernel", "SmoothingSpline", distorted("smoother_rows", np.flipud)),
    ("eigen.sign-changes", "SmoothingSpline", distorted("eigenbasis", lambda p: (0, abs(p[1])))),
    ("budget.equivalence", "SVC", no_intercept),
    ("svm.support-only", "SVC", altered("class_weight", lambda _: "balanced")),
    ("svm.norm-ball", "SVC", doubled("gamma")),
    ("multiclass.voting", "SVC", altered("multiclass", lambda _: "ovo")),
    ("example.ozone", "SmoothingSpline", ramp),
]


@pytest.fixture
def no_shrinking(monkeypatch):
    monkeypatch.setattr(agreement, "SHRINKING_STEPS", 0)


@pytest.mark.usefixtures("no_shrinking")
@pytest.mark.parametrize(("name", "solver", "plant"), BUGS, ids=[bug[0] for bug in BUGS])
def test_a_planted_bug_fails(monkeypatch, name, solver, plant):
    plant(monkeypatch, getattr(solvers, solver) if isinstance(solver, str) else solver)
    result = EXPERIMENTS[name].run()
    assert result.status is Status.FAILED
    assert "Error(" not in result.reason


def test_every_cross_check_has_a_claim_and_a_planted_bug():
    checks = {name: found.claim for name, found in EXPERIMENTS.items() if found.claim}
    assert set(checks.values()) <= set(catalogue.entries())
    assert set(checks) <= {name for name, *_ in BUGS}


@pytest.mark.usefixtures("no_shrinking")
def test_a_changed_derivation_changes_the_cross_check(monkeypatch):
    monkeypatch.setattr(natural, "roughness", 2 * natural.roughness)
    assert EXPERIMENTS["penalty.banded.solver"].run().status is Status.FAILED


def test_a_failure_is_shrunk_to_a_case_file():
    found = agreement.agreement(lambda problem: float(problem.y.max() > 1), "svr", None)
    case = json.loads(found.measured.partition(": ")[2])
    assert (found.holds, found.digits) == (False, 0)
    assert len(case["y"]) == 7
    assert max(case["y"]) > 1


@pytest.mark.usefixtures("no_shrinking")
@pytest.mark.parametrize("compare", [lambda _: float("nan"), lambda _: 1 / 0, lambda p: p.n > 20])
def test_nan_an_error_and_a_fault_on_real_data_alone_all_fail(compare):
    assert not agreement.agreement(compare, "svr", None).holds


@pytest.mark.parametrize(
    ("name", "part"), [("observe", 4), ("advance", 0), ("join", 1), ("minimum", 1)]
)
def test_the_sweep_claim_is_about_the_functions_that_run(monkeypatch, name, part):
    right = getattr(updates, name).py_func

    def wrong(*args):
        return tuple(2 * value if k == part else value for k, value in enumerate(right(*args)))

    monkeypatch.setattr(getattr(updates, name), "py_func", wrong)
    assert engine.refute(sweep.claim())


def test_the_examples_give_the_known_figures(shared):
    bone, heart = (EXPERIMENTS[f"example.{n}"].run(shared / "data") for n in ("bone", "heart"))
    assert bone.status is heart.status is Status.TESTED
    assert all(df in bone.reason for df in ("12.0293203318", "12.3594411334", "74.92", "81.20"))
    assert "0.92, 0.93, 0.99 in training and 0.91, 0.90, 0.88 in testing" in heart.reason


def test_a_missing_data_file_is_skipped_with_where_to_find_it(tmp_path):
    for data in (None, tmp_path):
        result = EXPERIMENTS["example.bone"].run(data)
        assert result.status is Status.SKIPPED
        assert "ElemStatLearn" in result.reason


def test_a_data_file_as_a_spreadsheet_saves_it_reads_the_same(tmp_path):
    rows = [f"{age},{sex},{age % 3}" for age in range(9, 20) for sex in ("male", "female")]
    reasons = set()
    for start, ending, extra in [("", "\n", []), ("\ufeff", "\r\n", ["12,male,NA", ",,", ""])]:
        text = start + ending.join(["age,gender,spnbmd", *rows, *extra])
        (tmp_path / "bone.csv").write_bytes(text.encode())
        reasons.add(EXPERIMENTS["example.bone"].run(tmp_path).reason)
    assert len(reasons) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "columns named age"),
        (b"age;gender;spnbmd\n1;male;2", "comma-separated"),
        (b"age,gender,spnbmd\n", "no complete row"),
        (b"age,gender,spnbmd\nten,male,1", "column age"),
        (b"age,gender,spnbmd\n10,male,inf", "not finite"),
        (b"age,gender,spnbmd\n10,m,1", "gender is male"),
        (b"\xff\xfe\x00", "cannot read"),
    ],
)
def test_a_faulty_data_file_names_its_fault(tmp_path, content, cause):
    (tmp_path / "bone.csv").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        EXPERIMENTS["example.bone"].run(tmp_path)
