"""The audit finds each fault that the case files record for a library."""

import json
import re
from pathlib import Path

import pytest

from kernelproof import audit
from kernelproof.audit import adapters
from kernelproof.audit.judges import DEFAULT_DIGITS
from kernelproof.results import Status

CASES = Path(__file__).parents[1] / "data/cases"
SLOW = {"svc-large-c", "svr-linear-years"}  # scikit-learn needs up to half a minute


def installed(name):
    solver = adapters.find(name)
    if solver.missing:
        pytest.skip(solver.missing)
    return solver


def run(name, **options):
    report = audit.run(installed(name), failures=None, time_limit=100, **options)
    return {result.id.rpartition("/")[2]: result for result in report.results}


@pytest.mark.parametrize("name", ["scipy", "csaps", "r", "sklearn"])
def test_recorded_faults_are_found(name):
    records = {}
    for path in sorted(CASES.glob("*.json")):
        case = json.loads(path.read_text())
        found = [seen for peer, seen in case["peers"].items() if peer.lower().split()[0] == name]
        if found and path.stem not in SLOW:
            records[path] = (
                found[0],
                3 if case.get("lam") == "gcv" else DEFAULT_DIGITS[case["problem"]],
            )
    results = run(name, cases=list(records))
    for path, (record, digits) in records.items():
        if "exception" in record:
            due = Status.REFUSED
        else:
            due = Status.PASSED if float(record["rel_error"]) < 10**-digits else Status.FAILED
        assert results[f"case.{path.stem}"].status is due, path.stem
    if name == "sklearn":
        assert results["case.svc-zero-weights.dual"].status is Status.FAILED


@pytest.mark.parametrize("name", ["scipy", "csaps"])
def test_cubic_extrapolation_and_large_sizes_fail_by_themselves(inline, name):
    results = run(name, only=["ordinary", "beyond", "size.100", "size.10000"])
    failed = {check for check, result in results.items() if result.status is not Status.PASSED}
    assert failed == {"beyond.plain", "size.10000"}
    assert "linear" in results["beyond.plain"].reason


def test_r_s_third_is_explained():
    results = run("r", only=["ordinary", "beyond", "gcv.weights", "gcv.two-minima"])
    failed = {check for check, result in results.items() if result.status is not Status.PASSED}
    assert failed == {"ordinary.small", "gcv.two-minima.rough"}
    assert "0.333 for 1/3" in results["ordinary.small"].reason


def test_gcv_on_a_long_series():
    (chosen,) = run("r", only="gcv.size.10000").values()
    used, best = map(float, re.findall(r"([\d.]+) df", chosen.reason))
    assert chosen.status is Status.FAILED
    assert used > 5 * best


def test_a_missing_library_is_skipped_with_how_to_get_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    report = audit.run("r")
    assert [result.status for result in report.results] == [Status.SKIPPED]
    assert "r-base-core" in report.results[0].reason
    assert not report.failures()
