"""`kernelproof audit` as a user runs it, with real workers."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from kernelproof.cli import main

RIDGE = """
import os, time
import numpy as np

def fit(p, factor=1.0):
    print("noise")
    kernel = lambda x: np.exp(-p.gamma * ((x[:, None] - p.x) ** 2).sum(axis=2))
    alpha = np.linalg.solve(kernel(p.x) + np.diag(factor * p.lam / p.weights), p.y)
    return lambda x: kernel(x) @ alpha

def doubled(p):
    return fit(p, 2.0)

def fragile(p):
    if p.n == 47:
        os.abort()
    if p.n == 50:
        time.sleep(1000)
    return fit(p)
"""
PROGRAM = """
import json, sys
p = json.load(sys.stdin)
print("starting")
if 0 in p["weights"]:
    sys.exit("no zero weights")
if len(p["y"]) > 4:
    print(" ", json.dumps({"fitted_new": [2.5] * len(p["x_new"]), "log": {"error": 1}}, indent=1))
print('{"level": "done"}')
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my ridge.py").write_text(RIDGE)
    Path("program.py").write_text(PROGRAM)


def audit(line):
    done = CliRunner().invoke(main, ["audit", *shlex.split(line), "--json", "out.json"])
    assert isinstance(done.exception, SystemExit | None), done.exception
    if done.exit_code == 2:
        return 2, done.output
    results = json.loads(Path("out.json").read_text())["results"]
    return done.exit_code, {result["id"].rpartition("/")[2]: result for result in results}


def test_a_failure_is_shrunk_saved_and_replayed():
    code, results = audit("'my ridge.py:doubled' --problem kernel-ridge -k ordinary.weights")
    (saved,) = Path("kernelproof-failures").iterdir()
    case, command = json.loads(saved.read_text()), results["ordinary.weights"]["command"]
    assert code == 1
    assert (len(case["y"]), case["weights"], case["command"]) == (5, [1] * 5, command)
    replay = command.removeprefix("kernelproof audit")
    code, results = audit(replay)
    assert code == 1
    assert "λ multiplied by 2." in next(iter(results.values()))["reason"]
    assert audit(replay.replace(":doubled", ":fit"))[0] == 0


def test_a_crash_or_a_hang_is_one_failed_check():
    checks = "-k ordinary.rbf -k ordinary.weights -k ordinary.stiff -k ordinary.supple"
    code, results = audit(f"'my ridge.py:fragile' --problem kernel-ridge {checks} --time-limit 2")
    assert code == 1
    assert [r["status"] for r in results.values()] == ["passed", "failed", "failed", "passed"]
    assert results["ordinary.weights"]["reason"].startswith("Crash")
    assert results["ordinary.stiff"]["reason"].startswith("Time-out")


def test_a_program_speaks_json():
    command = shlex.quote(shlex.join([sys.executable, "program.py"]))
    checks = "-k unusual.constant -k unusual.zero-weights -k ordinary.plain -k unusual.four-rows"
    _, results = audit(f"--command {command} --problem smoothing-spline {checks} --no-save")
    assert [r["status"] for r in results.values()] == ["failed", "refused", "failed", "passed"]
    assert "malformed" in results["unusual.four-rows"]["reason"]
    assert "no zero weights" in results["unusual.zero-weights"]["reason"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "at least one solver"),
        ("scipi", "unknown solver"),
        ("scipy --problem svc", "no solver for svc"),
        ("scipy --problem spline", "unknown problem"),
        ("scipy -k nothing", "no check matches"),
        ("scipy --known beyond", "needs a reason"),
        ("scipy --known beyod=typo", "no check matches"),
        ("scipy --digits nan", "digits must be"),
        ("scipy --time-limit 0", "time limit"),
        ("scipy --case program.py", "not a readable case file"),
        ("scipy --baseline program.py", "not a readable kernelproof report"),
        ("scipy --baseline out.json", "would overwrite"),
        ("program.py:fit --problem svc --save-baseline program.py", "would overwrite"),
        ("program.py:fit --problem smoothing-spline -k gcv", "need --gcv"),
        ("program.py:fit", "--problem"),
        ("absent.py:fit --problem svc", "no file absent.py"),
        ("'my ridge.py:absent' --problem svc", "has no attribute 'absent'"),
        ("--command absent --problem svc", "not a program"),
    ],
)
def test_bad_usage_names_its_cause(line, cause):
    code, output = audit(line)
    assert code == 2
    assert cause in output
