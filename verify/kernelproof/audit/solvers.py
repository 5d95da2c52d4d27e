"""What a solver is, and how one of its fits becomes plain numbers inside a worker."""

import functools
import importlib
import importlib.util
import inspect
import os
import pickle
import shlex
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import cloudpickle
import numpy as np
from numpy.typing import ArrayLike

from kernelproof.audit.problems import Floats, Problem
from kernelproof.errors import InputError

Fit = Callable[[Problem], Any]


class MalformedAnswer(TypeError):
    """The solver answered, but not with what was asked for. That is never a refusal."""


@dataclass(frozen=True)
class Solution:
    """What `fit` may return in place of a bare function, to be judged on more.

    For an SVM, f = Σ dual_coef[i]·k(x[i], ·) + intercept, with one signed coefficient for each row.
    """

    predict: Callable[[Floats], ArrayLike]
    dual_coef: ArrayLike | None = None
    intercept: ArrayLike | None = None
    lam: float | None = None

    @classmethod
    def of(cls, returned: Any, problem: Problem) -> "Solution":
        """From a function, a Solution, a dict of its fields, or a fitted estimator."""
        if isinstance(returned, Solution):
            return returned
        if isinstance(returned, Mapping):
            names = [field.name for field in fields(cls)]
            if "predict" not in returned or not set(returned) <= set(names):
                raise MalformedAnswer(
                    f"the keys are {list(returned)}; they must be among {names}, with predict"
                )
            return cls(**returned)
        predict = getattr(returned, "decision_function", getattr(returned, "predict", returned))
        if not callable(predict):
            raise MalformedAnswer(
                f"fit must return a function of new points, not {type(returned).__name__}"
            )
        if problem.is_svm and hasattr(returned, "support_") and hasattr(returned, "dual_coef_"):
            dual_coef = np.zeros(problem.n)
            dual_coef[returned.support_] = np.ravel(returned.dual_coef_)
            return cls(predict, dual_coef, getattr(returned, "intercept_", None))
        return cls(predict, lam=getattr(returned, "lam_", None))


@dataclass(frozen=True)
class Deferred:
    """A fit that needs the new points before it can start, as a command does."""

    finish: Callable[[Floats], Solution]


@dataclass(frozen=True)
class Answer:
    values: Floats
    dual_coef: Floats | None = None
    intercept: float | None = None
    lam: float | None = None


@dataclass(frozen=True)
class Solver:
    name: str
    load: Callable[[], Fit]  # called in the worker
    arguments: tuple[str, ...] = ()  # what names it after `kernelproof audit`
    kinds: tuple[str, ...] = ()  # a library's own; a user's solver is told its problem
    gcv: bool = False  # chooses λ when `problem.lam` is None
    versions: tuple[tuple[str, str], ...] = ()
    missing: str = ""  # how to get a library that is not installed

    @classmethod
    def from_target(cls, target: str) -> Self:
        """`FILE.py:FUNCTION` or `package.module:FUNCTION`."""
        source, _, function = target.rpartition(":")
        if source.endswith(".py"):
            if not Path(source).is_file():
                raise InputError(f"there is no file {source}")
            load = functools.partial(_from_file, Path(source).resolve(), function)
            return cls(f"{Path(source).name}:{function}", load, (target,))
        return cls(target, functools.partial(from_module, source, function, os.getcwd()), (target,))

    @classmethod
    def from_command(cls, line: str) -> Self:
        from kernelproof.audit.adapters import command

        try:
            words = shlex.split(line)
        except ValueError as error:
            raise InputError(f"cannot read the command {line!r}: {error}") from error
        if not words:
            raise InputError("the command is empty")
        name = " ".join(Path(word).name or word for word in words)
        return cls(name, functools.partial(command.load, words), ("--command", line))

    @classmethod
    def from_function(cls, fit: Fit) -> Self:
        """Any function, also a closure or one from a notebook. Its code is sent to the worker."""
        name = getattr(fit, "__name__", type(fit).__name__)
        module = inspect.getmodule(fit)
        file = getattr(module, "__file__", None)
        arguments: tuple[str, ...] = ()
        if file and name.isidentifier() and getattr(fit, "__qualname__", "") == name:
            arguments = (f"{os.path.relpath(file)}:{name}",)
            name = f"{Path(file).name}:{name}"
        return cls(name, functools.partial(_unpack, fit), arguments)

    def packed(self) -> bytes:
        """`load`, with the code of any module that a worker could not import."""
        modules = {inspect.getmodule(part) for part in getattr(self.load, "args", ())}
        hidden = [module for module in modules if module and not _importable(module)]
        for module in hidden:
            cloudpickle.register_pickle_by_value(module)
        try:
            return bytes(cloudpickle.dumps(self.load))
        except (TypeError, pickle.PicklingError) as error:
            raise InputError(
                f"{self.name} cannot be sent to a worker ({error}); name it as FILE.py:FUNCTION"
            ) from error
        finally:
            for module in hidden:
                cloudpickle.unregister_pickle_by_value(module)


def _importable(module: Any) -> bool:
    """False for a module loaded from a path, as pytest may load a test."""
    if module.__name__ == "__main__" or not getattr(module, "__file__", None):
        return True  # cloudpickle already knows what to do
    file = Path(module.__file__).resolve()
    stem = file.parent if file.stem == "__init__" else file.with_suffix("")
    return any(Path(root, *module.__name__.split(".")).resolve() == stem for root in sys.path)


# The rest runs in the worker.

_installed: list[Fit] = []


def _unpack(fit: Fit) -> Fit:
    return fit


def _from_file(path: Path, function: str) -> Fit:
    """Import the file as part of its package, or beside its neighbours as `python FILE` would."""
    root = path.parent
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    sys.path[:0] = [str(root), os.getcwd()]
    sys.path.append(str(path.parent))
    if root != path.parent:
        return from_module(".".join(path.with_suffix("").relative_to(root).parts), function)
    name = f"audited_{path.stem}" if path.stem in sys.modules else path.stem
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
    return from_module(name, function)


def from_module(module: str, function: str, folder: str | None = None) -> Fit:
    if folder:
        sys.path.insert(0, folder)
    fit = functools.reduce(getattr, function.split("."), importlib.import_module(module))
    if not callable(fit):
        raise TypeError(f"{function} is not a function")
    return getattr(inspect.unwrap(fit), "kernelproof_solver", fit)  # behind the pytest decorator


def install(packed: bytes) -> None:
    _installed[:] = [pickle.loads(packed)()]


def answer(request: tuple[Problem, Floats]) -> Answer:
    problem, points = request
    fitted = _installed[0](problem)
    solution = Solution.of(
        fitted.finish(points) if isinstance(fitted, Deferred) else fitted, problem
    )
    values = _flat(solution.predict(points), len(points), "predict")
    if problem.is_svm and solution.dual_coef is not None:
        intercept = _number(solution.intercept, "intercept")
        return Answer(values, _flat(solution.dual_coef, problem.n, "dual_coef"), intercept)
    return Answer(values, lam=_number(solution.lam, "lam"))


def _number(value: ArrayLike | None, name: str) -> float | None:
    return None if value is None else float(_flat(value, 1, name)[0])


def _flat(values: ArrayLike, count: int, name: str) -> Floats:
    try:
        array = np.asarray(values, dtype=complex if np.iscomplexobj(values) else float)
    except (TypeError, ValueError) as error:
        raise MalformedAnswer(f"{name} gave something other than numbers: {error}") from error
    if array.size != count:
        raise MalformedAnswer(f"{name} gave shape {array.shape} where {count} values were due")
    if (np.abs(array.imag) > 1e-8 * np.abs(array).max()).any():  # less is an eigensolver's rounding
        raise MalformedAnswer(f"{name} gave complex numbers")
    return np.asarray(array.real.ravel(), dtype=float)
