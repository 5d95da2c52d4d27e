import json
import math
from pathlib import Path

import numpy as np
import pytest

from kernelproof import audit
from kernelproof.audit import Solver, oracles, runner
from kernelproof.audit.problems import Case
from kernelproof.errors import InputError
from kernelproof.results import Status

pytestmark = pytest.mark.usefixtures("inline")
FEW = {"problem": "smoothing-spline", "only": ["ordinary.plain", "ordinary.weights"]}


def off_by(plain, weighted):
    def fit(problem):
        error = plain if (problem.weights == 1).all() else weighted
        if error is None:
            raise NotImplementedError
        return oracles.solve(problem.replace(lam=problem.lam * (1 + error)))

    return fit


@pytest.mark.parametrize(
    ("now", "worse", "better"),
    [
        (off_by(0, 0.01), [], 0),
        (off_by(0, 0.015), [], 0),
        (off_by(0, 0.3), ["weights"], 0),
        (off_by(0.01, 0), ["plain"], 1),
        (off_by(1e-6, 0.01), ["plain"], 0),  # it still passes, but lost half its digits
        (off_by(0, None), [], 1),
    ],
)
def test_a_baseline_fails_only_what_got_worse(now, worse, better):
    assert audit.run(off_by(0, 0.01), save_baseline="baseline.json", **FEW).failures()
    report = audit.run(now, baseline="baseline.json", **FEW)
    assert [result.id.rpartition(".")[2] for result in report.failures()] == worse
    assert sum(remark.startswith("Better") for remark in report.remarks) == better


def test_a_check_that_is_new_to_the_baseline_still_fails():
    audit.run(off_by(0, 0), problem=FEW["problem"], only="ordinary.plain", save_baseline="b.json")
    assert len(audit.run(off_by(0, 0.01), baseline="b.json", **FEW).failures()) == 1


def test_a_declared_limitation_is_reported_and_does_not_fail():
    known = {"ordinary.weights": "approximate weights", "ordinary.plain": "mended since"}
    report = audit.run(off_by(0, 0.01), known=known, **FEW)
    assert not report.failures()
    assert report.results[1].status is Status.FAILED
    assert "approximate weights" in report.results[1].reason
    assert report.remarks == ("The limitation declared for ordinary.plain no longer shows.",)


def test_every_failure_is_shrunk():
    solver = Solver("wrong", lambda: off_by(1, 1), arguments=("wrong.py:fit",))
    report = audit.run(solver, problem="smoothing-spline", only=["ordinary", "unusual", "size.100"])
    sizes = [Case.load(path).problem.n for path in Path("kernelproof-failures").iterdir()]
    assert len(sizes) == len(report.failures()) > 10
    assert max(sizes) <= 8


def test_a_large_fit_gets_its_time_also_when_it_comes_first(monkeypatch):
    limits, call = [], runner.Worker.call
    monkeypatch.setattr(
        runner.Worker, "call", lambda *given: limits.append(given[3]) or call(*given)
    )
    audit.run(off_by(None, None), problem="smoothing-spline", only="size.10000", time_limit=1)
    assert limits[-1] == 10


def test_the_tolerance_can_be_set():
    assert not audit.run(off_by(1e-3, 1e-3), digits=3, **FEW).failures()
    assert len(audit.run(off_by(1e-6, 1e-6), digits=10, **FEW).failures()) == 2


def test_solvers_side_by_side_give_the_same_report_on_every_run():
    options = {"problem": "smoothing-spline", "only": ["size", "generated"], "max_size": 1000}
    first, second = (audit.run(off_by(0, 0), off_by(1, 1), **options) for _ in range(2))
    assert first.to_json() == second.to_json()
    (panel,) = first.figures[0].panels
    assert [(line.label, line.x) for line in panel.series] == [
        ("fit", (100, 1000)),
        ("fit #2", (100, 1000)),
        ("required", (100, 1000)),
    ]


def test_a_reported_lam_must_be_the_one_that_was_used():
    def fit(problem):
        best = oracles.gcv.best_lam(problem)
        return {"predict": oracles.solve(problem.replace(lam=2 * best)), "lam": best}

    (result,) = audit.run(fit, problem="smoothing-spline", gcv=True, only="gcv.plain").results
    assert "that it reports" in result.reason
    assert result.status is Status.FAILED


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"schema": 99}, "newer"),
        ({"y": [1, 2]}, "shapes"),
        ({"x": [[1], [2, 3], [4]]}, "arrays of numbers"),
        ({"weights": [1, -1, 1]}, "negative"),
        ({"lam": -1}, "out of range"),
        ({"problem": "svc"}, "both −1 and \\+1"),
        ({"problem": "spline-logistic", "y": [-1, 1, 1]}, "separates"),
    ],
)
def test_a_bad_case_file_is_refused(tmp_path, change, cause):
    case = {"problem": "smoothing-spline", "x": [0, 1, 2], "y": [1, 0, 1], "lam": 1}
    (tmp_path / "case.json").write_text(json.dumps(case | change))
    with pytest.raises(InputError, match=cause):
        Case.load(tmp_path / "case.json")


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("junk", [0.0, 1e-300, 1e120, -1.7e308, math.inf, math.nan])
@pytest.mark.parametrize("kind", ["smoothing-spline", "svr"])
def test_any_junk_is_a_failure_and_no_more(kind, junk):
    def junk_values(problem):
        return lambda x: np.resize([junk, -junk], len(x))

    def junk_extras(problem):
        return audit.Solution(oracles.solve(problem), np.full(problem.n, junk), junk, junk)

    only = ["dual.rbf"] if kind == "svr" else ["gcv.plain"]
    options = {"problem": kind, "gcv": True, "failures": None}
    extras = audit.run(junk_extras, only=only, **options).results
    only = ["ordinary.stiff", "beyond.rbf"] if kind == "svr" else ["beyond", "gcv.plain"]
    values = audit.run(junk_values, only=only, **options).results
    assert {result.status for result in extras + values} == {Status.FAILED}
