"""The plugin, in a project of someone else's."""

import subprocess
import sys

import pytest

SOLVER_TESTS = """
from kernelproof.audit import oracles
from kernelproof.plugin import audit_tests

def solve(problem, factor):
    if problem.peculiarity():
        raise ValueError("no ties")
    return oracles.solve(problem.replace(lam=factor * problem.lam))

@audit_tests("smoothing-spline", only=["ordinary.plain", "unusual.ties", "size"])
def test_right(problem):
    return solve(problem, 1)

@audit_tests("smoothing-spline", only=["ordinary.plain", "beyond"], known={"beyond": "to do"})
def test_wrong(problem):
    return solve(problem, 2)
"""
MATHS_TESTS = """
from kernelproof.core.build import eq, reals
from kernelproof.core.claims import Claim
from kernelproof.plugin import claim_tests, notes_tests

(x,) = reals("x")
test_claims = claim_tests(
    Claim("square", eq((x + 1) ** 2, x**2 + 2 * x + 1)), Claim("slip", eq((x + 1) ** 2, x**2 + 1))
)

class TestNotes:
    test_notes = notes_tests("right.md", "wrong.md")
"""


def run(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", "--strict-markers", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout


@pytest.mark.parametrize("arguments", [["-n", "2"], ["--import-mode=importlib"]], ids=" ".join)
def test_an_audit_is_ordinary_tests(tmp_path, arguments):
    (tmp_path / "test_solver.py").write_text(SOLVER_TESTS)
    output = run(tmp_path, "-k", "not size", *arguments)
    assert "1 failed, 1 passed, 1 skipped" in output
    assert "1 xfailed" in output
    assert "λ multiplied by 2." in output
    replay = output.partition("Replay: ")[2].splitlines()[0].split()
    assert replay[:3] == ["kernelproof", "audit", "test_solver.py:test_wrong"]
    again = subprocess.run([sys.executable, "-m", *replay], cwd=tmp_path, capture_output=True)
    assert "λ multiplied by 2." in again.stdout.decode()


def test_claims_and_notes_are_tests(tmp_path):
    (tmp_path / "test_maths.py").write_text(MATHS_TESTS)
    (tmp_path / "right.md").write_text("For real $x$,\n\n$$(x-1)(x+1) = x^2 - 1.$$\n")
    (tmp_path / "wrong.md").write_text("For real $x$,\n\n$$(x-1)(x+1) = x^2 + 1.$$\n")
    output = run(tmp_path)
    assert "2 failed, 2 passed" in output
    assert "test_claims[slip]" in output
    assert "wrong.md:3: refuted" in output


def test_it_costs_nothing_where_it_is_not_used():
    script = "import sys, kernelproof.plugin; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {m for m in loaded if m.startswith(("kernelproof", "numpy"))} == {
        "kernelproof",
        "kernelproof.plugin",
    }
