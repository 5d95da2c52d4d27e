"""How long a user waits for a new process, from its start to its exit."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from .harness import OURS, SHARED_DATA, Missing, Row, Timed

FIRST_FIT = """
import numpy as np, kernelproof_solvers
X = np.random.default_rng(0).random((1000, 1))
y = np.sin(9 * X[:, 0]) > 0
kernelproof_solvers.{}().fit(X, y).predict(X)
"""
ESTIMATORS = ("SmoothingSpline", "SplineLogistic", "KernelRidge", "KernelLogistic", "SVC", "SVR")
PROBLEMS = ("smoothing-spline", "kernel-ridge", "svc", "svr", "spline-logistic", "kernel-logistic")
LECTURES = ("basis-expansion", "support-vector-machines")
SHORT_NOTES = sorted((Path(__file__).parents[1] / "tests/data/derivations").glob("*.wrong.*"))
KERNELPROOF = str(Path(sys.executable).with_name("kernelproof"))


def process(command, runs):
    """The last of `runs` runs that share a cache of compiled code, which starts empty."""

    def call():
        with tempfile.TemporaryDirectory() as cache:
            for _ in range(runs):
                start = time.perf_counter()
                environment = os.environ | {"NUMBA_CACHE_DIR": cache}
                subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
                seconds = time.perf_counter() - start
        return Timed(None, seconds)

    return call


def row(name, command, most_seconds, runs=1):
    contenders = {OURS: partial(process, runs=runs)}
    return Row(f"waiting.{name}", lambda: command, contenders, most_seconds=most_seconds)


def fit(estimator):
    return [sys.executable, "-c", FIRST_FIT.format(estimator)]


def command_row(name, arguments, most_seconds, before=()):
    """The slowest of the commands. `before` loads the files, and compiles what is not compiled."""

    def contender(commands):
        def seconds(words):
            start = time.perf_counter()
            done = subprocess.run([KERNELPROOF, *words], capture_output=True, text=True)
            if done.returncode > 1:
                raise Missing(done.stderr)
            return time.perf_counter() - start

        seconds(before or ["check", "a + b = b + a"])
        return lambda: Timed(None, max(map(seconds, commands)))

    return Row(f"waiting.{name}", lambda: arguments, {OURS: contender}, most_seconds=most_seconds)


def audit(problem):
    words = ["audit", "kernelproof", "--problem", problem, "--no-save"]
    return command_row(f"audit.{problem}", [words], 15, before=[*words, "-k", "ordinary"])


ROWS = [
    row("help", [KERNELPROOF, "--help"], 0.3, runs=2),
    *(row(f"first-fit.{name}", fit(name), 10) for name in ESTIMATORS),
    row("second-process.SmoothingSpline", fit("SmoothingSpline"), 2, runs=2),
    command_row("prove", [["prove", "--html", "-"]], 30, before=["prove", "*.solver"]),
    command_row("check.short-note", [["check", str(note)] for note in SHORT_NOTES], 2),
    *(
        command_row(f"check.{name}", [["check", f"{SHARED_DATA.parent}/notes/{name}.md"]], 10)
        for name in LECTURES
    ),
    *map(audit, PROBLEMS),
]
