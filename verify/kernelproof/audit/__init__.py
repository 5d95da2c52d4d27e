"""Regression tests with real oracles for any spline, kernel or SVM solver.

`problems` defines what is solved and `oracles` solves it. `inputs` and `strategies` make cases;
`judges`, `duality` and `properties` judge answers; `checks` pairs the two. `runner` puts cases to a
solver in a worker, and `auditor` follows up each failure with `mistakes` and `shrink`.
`certification` applies the same judges, and `stationarity`, to an estimator that `models` has read.
"""

from kernelproof.audit.auditor import run
from kernelproof.audit.certification import Certificate, certify
from kernelproof.audit.problems import Problem
from kernelproof.audit.solvers import Solution, Solver

__all__ = ["Certificate", "Problem", "Solution", "Solver", "certify", "run"]
