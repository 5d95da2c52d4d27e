"""R's smooth.spline with all knots, in one R session that answers line by line.

R scales x to [0, 1] and the positive weights to mean 1, so its lambda is λ/(range³·mean weight).
It keeps its default `tol`, and so merges x that are closer than 10⁻⁶ of their interquartile range.
Numbers cross as hexadecimal, which both sides read exactly.
"""

import functools
import os
import subprocess

import numpy as np
from numpy.typing import ArrayLike

from kernelproof.audit.problems import Floats, Problem
from kernelproof.audit.solvers import Solution

_SERVER = """
input <- file("stdin", "r")
numbers <- function() as.numeric(strsplit(readLines(input, 1), " ")[[1]])
while (length(task <- readLines(input, 1))) {
  x <- numbers()
  if (task == "fit") { y <- numbers(); w <- numbers(); lambda <- numbers() }
  cat(tryCatch(sprintf("%a", if (task == "predict") predict(model, x)$y else {
    model <- if (length(lambda)) smooth.spline(x, y, w, all.knots = TRUE, lambda = lambda)
             else smooth.spline(x, y, w, all.knots = TRUE)
    model$lambda
  }), error = function(e) c("error", gsub("[[:space:]]+", " ", conditionMessage(e)))), fill = 2e9)
  flush(stdout())
}
"""


@functools.cache
def _session() -> subprocess.Popen[str]:
    command = ["Rscript", "--vanilla", "-e", _SERVER]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def _ask(task: str, *arrays: ArrayLike) -> Floats:
    session = _session()
    assert session.stdin
    assert session.stdout
    lines = [" ".join(map(float.hex, np.asarray(array, dtype=float))) for array in arrays]
    print(task, *lines, sep="\n", file=session.stdin, flush=True)
    reply = session.stdout.readline()
    if not reply:  # R crashed, so the worker does too
        os._exit(session.wait())
    if reply.startswith("error"):
        raise ValueError(reply.removeprefix("error").strip())
    return np.array([float.fromhex(word) for word in reply.replace("NA", "nan").split()])


def fit(problem: Problem) -> Solution:
    unit = np.ptp(problem.x) ** 3 * problem.weighted().weights.mean()
    given = [] if problem.lam is None else [problem.lam / unit]
    chosen = _ask("fit", problem.x, problem.y, problem.weights, given)[0]
    return Solution(functools.partial(_ask, "predict"), lam=chosen * unit)
