"""Put cases to one solver in its worker, and tell a failure from a fair refusal."""

import hashlib
import re
from pathlib import Path

import numpy as np

from kernelproof.audit import inputs, solvers
from kernelproof.audit.problems import KERNELS, Case, Floats, Problem
from kernelproof.audit.solvers import Answer, Solver
from kernelproof.errors import InputError
from kernelproof.results import Status
from kernelproof.workers import Failure, Worker

_LOAD_SECONDS = 120.0
_FIRST_FIT = 4  # times the usual limit, for a solver that compiles itself on first use
_PATIENCE = 3  # time-outs in a row before the solver is given up
_MALFORMED = f"{solvers.MalformedAnswer.__name__}: "
_SLIPS = (
    "AttributeError",
    "IndexError",
    "KeyError",
    "LinAlgError",
    "NameError",
    "TypeError",
    "Unbound",
    "Zero",
)


class NoAnswer(Exception):
    """The solver gave nothing that can be judged."""

    def __init__(self, status: Status, reason: str) -> None:
        self.status, self.reason = status, reason


class Runner:
    def __init__(self, solver: Solver, seconds: float) -> None:
        self.solver, self._seconds = solver, seconds
        self._worker = Worker([solvers.__name__])
        self._known: dict[bytes, Answer | Failure] = {}
        self._timeouts = 0

    def close(self) -> None:
        self._worker.close()

    def broke_on(self, case: Case) -> bool:
        """Whether the case crashed or hung the solver, which is slow to repeat."""
        answer = self._known.get(_fingerprint(case))
        return isinstance(answer, Failure) and answer.kind != "error"

    def fit(self, case: Case) -> Answer:
        """The solver's values at the case's points."""
        answer = self._ask(case)
        if isinstance(answer, Answer):
            if not is_finite(answer.values):
                raise NoAnswer(Status.FAILED, "It returned NaN or overflowed, without an error.")
            return answer
        message = " ".join(answer.message.split())[:300]
        if answer.kind != "error":
            label = "Crash" if answer.kind == "crash" else "Time-out"
            raise NoAnswer(Status.FAILED, f"{label}: {message}.")
        if message.startswith(_MALFORMED):
            raise NoAnswer(Status.FAILED, f"A malformed answer: {message.removeprefix(_MALFORMED)}")
        if not case.ordinary or self._out_of_scope(case.problem, message):
            raise NoAnswer(Status.REFUSED, message)
        where = _raised_at(answer.traceback)
        raise NoAnswer(Status.FAILED, f"An error on an ordinary input: {message}{where}")

    def _ask(self, case: Case) -> Answer | Failure:
        if (key := _fingerprint(case)) not in self._known:
            if self._timeouts >= _PATIENCE:
                raise NoAnswer(Status.SKIPPED, f"Not run, after {_PATIENCE} time-outs in a row.")
            if not self._worker.running:
                self._load()
            factor = max(1 if self._known else _FIRST_FIT, case.problem.n / 1000)
            request = case.problem, case.points
            answer = self._worker.call(solvers.answer, request, self._seconds * factor)
            hung = isinstance(answer, Failure) and answer.kind == "timeout"
            self._timeouts = self._timeouts + 1 if hung else 0
            self._known[key] = answer
        return self._known[key]

    def _load(self) -> None:
        if failure := self._worker.call(solvers.install, self.solver.packed(), _LOAD_SECONDS):
            raise InputError(f"cannot load {self.solver.name}: {failure.message}")

    def _out_of_scope(self, problem: Problem, message: str) -> bool:
        """Whether a solver that works elsewhere says it lacks a feature, or this whole kernel."""
        plain = inputs.ordinary(problem.kind)
        names = ["plain"] if problem.is_spline else list(KERNELS)
        accepted = {name for name in names if isinstance(self._ask(plain[name]), Answer)}
        if not accepted or message.startswith(_SLIPS):
            return False
        lacks_kernel = not problem.is_spline and problem.kernel not in accepted
        return lacks_kernel or message.startswith("NotImplementedError")


def _fingerprint(case: Case) -> bytes:
    """Two checks on one input shrink it alike, and a slow fit should be paid for once."""
    problem = case.problem
    digest = hashlib.sha256(repr((problem.kind, problem.x.shape, problem.parameters)).encode())
    for array in (problem.x, problem.y, problem.weights, case.points):
        digest.update(array.tobytes())
    return digest.digest()


def is_finite(values: Floats) -> bool:
    """Also once squared, as the judges will."""
    return bool((np.abs(values) < 1e140).all())


def _raised_at(traceback: str) -> str:
    """The innermost frame that belongs neither to us nor to an installed library."""
    for file, line in reversed(re.findall(r'File "(.*)", line (\d+)', traceback)):
        path = Path(file)
        if "site-packages" not in path.parts and not path.is_relative_to(Path(__file__).parents[1]):
            return f" ({path.name}, line {line})"
    return ""
