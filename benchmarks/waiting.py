"""How long a user waits for a new process, from its start to its exit."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from .harness import OURS, Row, Timed

FIRST_FIT = """
import numpy as np, kernelproof_solvers
X = np.random.default_rng(0).random((1000, 1))
y = np.sin(9 * X[:, 0]) > 0
kernelproof_solvers.{}().fit(X, y).predict(X)
"""
ESTIMATORS = ("SmoothingSpline", "SplineLogistic", "KernelRidge", "KernelLogistic", "SVC", "SVR")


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


ROWS = [
    row("help", [str(Path(sys.executable).with_name("kernelproof")), "--help"], 0.3, runs=2),
    *(row(f"first-fit.{name}", fit(name), 10) for name in ESTIMATORS),
    row("second-process.SmoothingSpline", fit("SmoothingSpline"), 2, runs=2),
]
