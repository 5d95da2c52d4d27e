"""The six problems that a solver can be audited on, and the case files that store one.

    smoothing-spline   Σ wᵢ(yᵢ − f(xᵢ))² + λ∫f″², with f linear beyond the data
    kernel-ridge       Σ wᵢ(yᵢ − f(xᵢ))² + λ‖f‖²
    svc, svr           ½‖f‖² + C Σ wᵢ lossᵢ, with a free intercept
    spline-logistic    Σ wᵢ log(1 + exp(−yᵢf(xᵢ))) + ½λ∫f″²
    kernel-logistic    Σ wᵢ log(1 + exp(−yᵢf(xᵢ))) + ½λ‖f‖², with a free intercept

This definition is all that a solver and its judges share.
"""

import dataclasses
import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from kernelproof import files
from kernelproof.errors import InputError

Floats = NDArray[np.float64]
KernelFunction = Callable[[Floats, Floats], Floats]  # from two sets of rows to their matrix

CASE_SCHEMA = 1
KINDS = ("smoothing-spline", "kernel-ridge", "svc", "svr", "spline-logistic", "kernel-logistic")
KERNELS = {"rbf": ("gamma",), "linear": (), "poly": ("gamma", "degree", "coef0")}


@dataclass(eq=False)  # not frozen: a solver gets a copy, and may write `problem.y -= mean`
class Problem:
    """One fit. `x` has shape (n,) for a spline and (n, p) otherwise; classes are y = ±1."""

    kind: str
    x: Floats
    y: Floats
    weights: Floats
    lam: float | None = None  # None asks a smoothing spline to choose it by GCV
    kernel: str = "rbf"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0
    C: float = 1.0
    epsilon: float = 0.0
    kernel_function: KernelFunction | None = None  # in place of `kernel`; only `certify` sets it

    @classmethod
    def of(
        cls, kind: str, x: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None, **given: Any
    ) -> Self:
        """Build a problem from lists or arrays, and check that it is well posed."""
        require_kind(kind)
        try:
            x, y = np.array(x, dtype=float), np.array(y, dtype=float)
            weights = np.ones_like(y) if weights is None else np.array(weights, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"x, y and weights must be arrays of numbers: {error}") from error
        if "spline" not in kind and x.ndim == 1:
            x = x[:, None]
        elif "spline" in kind and x.shape[1:] == (1,):
            x = x[:, 0]
        problem = cls(kind, x, y, weights, **given)
        if fault := problem.fault():
            raise InputError(fault)
        return problem

    @property
    def n(self) -> int:
        return len(self.y)

    @property
    def is_spline(self) -> bool:
        return "spline" in self.kind

    @property
    def is_svm(self) -> bool:
        return self.kind in ("svc", "svr")

    @property
    def classifies(self) -> bool:
        return self.kind == "svc" or "logistic" in self.kind

    @property
    def y_size(self) -> float:
        return float(np.abs(self.y[self.weights > 0]).max()) or 1.0

    @property
    def chooses_lam(self) -> bool:
        return self.kind == "smoothing-spline" and self.lam is None

    @property
    def parameters(self) -> dict[str, Any]:
        """Those that apply to this kind and kernel."""
        names = ["C"] if self.is_svm else ["lam"]
        if self.kind == "svr":
            names.append("epsilon")
        if not self.is_spline:
            names += ["kernel", *KERNELS[self.kernel]]
        return {name: getattr(self, name) for name in names}

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    def rows(self, index: NDArray[Any]) -> Self:
        return self.replace(x=self.x[index], y=self.y[index], weights=self.weights[index])

    def weighted(self) -> Self:
        """Without the rows of weight zero, which have no say."""
        return self.rows(self.weights > 0)

    def fault(self) -> str:
        """Why the problem has no unique answer, or "" if it has one."""
        shapes = self.x.ndim, self.x.shape[:1], self.y.ndim, self.weights.shape
        if shapes != (1 if self.is_spline else 2, self.y.shape, 1, self.y.shape):
            return (
                f"x, y and weights have shapes {self.x.shape}, {self.y.shape} and "
                f"{self.weights.shape}; {self.kind} needs "
                f"{'(n,)' if self.is_spline else '(n, p)'}, (n,) and (n,)"
            )
        if not all(np.isfinite(array).all() for array in (self.x, self.y, self.weights)):
            return "x, y and weights must be finite"
        if (self.weights < 0).any() or not self.weights.any():
            return "weights must not be negative, nor all zero"
        return self._parameter_fault() or self.weighted()._data_fault()

    def _parameter_fault(self) -> str:
        if self.kernel not in KERNELS:
            return f"the kernel must be one of {', '.join(KERNELS)}, not {self.kernel!r}"
        for name, value in self.parameters.items():
            if name == "kernel":
                continue
            if (name, self.kind) == ("lam", "smoothing-spline"):
                valid = value is None or value >= 0
            elif name in ("epsilon", "coef0"):
                valid = 0 <= value < math.inf
            else:
                valid = value is not None and 0 < value < math.inf
            if not valid:
                return f"{name} = {value} is out of range for {self.kind}"
        return ""

    def _data_fault(self) -> str:
        if self.classifies and set(self.y) != {-1, 1}:
            return "y must hold both −1 and +1, and nothing else"
        if self.is_spline and len(np.unique(self.x)) < (2 if self.lam is not None else 3):
            return "a spline needs more distinct x of positive weight"
        if self.kind == "spline-logistic":
            a, b = self.x[self.y > 0], self.x[self.y < 0]
            if a.max() <= b.min() or b.max() <= a.min():
                return "a line separates the classes, so the likelihood has no maximum"
        return ""

    def peculiarity(self) -> str:
        """What a solver may fairly decline in these data, or "" if they are ordinary."""
        if not self.weights.all():
            return "zero weights"
        if len(np.unique(self.x, axis=0)) < self.n:
            return "tied x"
        if self.is_spline and (np.diff(self.x) < 0).any():
            return "unsorted x"
        if self.n < 5:
            return "fewer than five rows"
        if not self.classifies and np.ptp(self.y) <= 2 * self.epsilon:
            return "nothing to fit"
        return ""

    def to_dict(self, every_parameter: bool = False) -> dict[str, Any]:
        """As in a case file. With `every_parameter`, also those that this kernel ignores."""
        arrays = {name: getattr(self, name).tolist() for name in ("x", "y", "weights")}
        parameters = {k: "gcv" if v is None else v for k, v in self.parameters.items()}
        if every_parameter and not self.is_spline:
            parameters |= {name: getattr(self, name) for name in KERNELS["poly"]}
        return {"problem": self.kind, **parameters, **arrays}


def require_kind(kind: str) -> None:
    if kind not in KINDS:
        raise InputError(f"unknown problem {kind!r}; choose from {', '.join(KINDS)}")


@dataclass(frozen=True, eq=False)
class Case:
    """A named problem, with what makes it worth solving."""

    name: str
    about: str
    problem: Problem
    ordinary: bool = False  # an error on an ordinary case is a failure, not a refusal
    x_new: Floats | None = None  # points to judge, in place of those at and between the data

    @property
    def points(self) -> Floats:
        """Where f is judged: at the data, thinned if there are many, and between neighbours."""
        if self.x_new is not None:
            return self.x_new
        if self.problem.chooses_lam:  # the residuals tell which λ was chosen
            return self.problem.weighted().x
        x, most = self.problem.x, 2000 if self.problem.is_spline else 300
        if self.problem.is_spline:  # rows of weight zero may lie beyond the fitted range
            knots = self.problem.weighted().x
            x = np.unique(x[(knots.min() <= x) & (x <= knots.max())])
        gaps = np.diff(x, axis=0)
        between = x[:-1] + 0.375 * gaps
        if self.problem.is_spline:  # across a vast gap f is vast too, and would hide other errors
            between = between[gaps <= 100 * np.median(gaps)]
        return np.concatenate([_thinned(x, most), _thinned(between, most)])

    def save(self, path: Path, command: str) -> None:
        fields = {"schema": CASE_SCHEMA, "about": self.about, "command": command}
        fields |= {"ordinary": self.ordinary, **self.problem.to_dict()}
        if self.x_new is not None:
            fields["x_new"] = self.x_new.tolist()
        lines = (f' "{key}": {json.dumps(value)}' for key, value in fields.items())
        files.write(path, "{\n" + ",\n".join(lines) + "\n}\n")

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            stored = msgspec.json.decode(path.read_text("utf-8-sig"), type=_CaseFile)
            if stored.schema > CASE_SCHEMA:
                raise InputError(f"a newer kernelproof wrote it (schema {stored.schema})")
            if stored.lam is None and stored.problem == "smoothing-spline":
                raise InputError('lam must be a number or "gcv"')
            names = ("kernel", "gamma", "degree", "coef0", "C", "epsilon")
            given = {name: getattr(stored, name) for name in names}
            lam = None if stored.lam == "gcv" else stored.lam
            problem = Problem.of(
                stored.problem, stored.x, stored.y, stored.weights, lam=lam, **given
            )
            x_new = None
            if stored.x_new:
                x_new = np.array(stored.x_new, dtype=float).reshape(-1, *problem.x.shape[1:])
        except (OSError, ValueError, msgspec.DecodeError) as error:
            raise InputError(f"{path} is not a readable case file: {error}") from error
        return cls(path.stem, stored.about, problem, stored.ordinary, x_new)


def _thinned(points: Floats, most: int) -> Floats:
    chosen = np.linspace(0, len(points) - 1, min(len(points), most))
    return points.take(chosen.round().astype(int), axis=0)


class _CaseFile(msgspec.Struct):
    problem: str
    x: list[float | list[float]]
    y: list[float]
    weights: list[float] | None = None
    x_new: list[float | list[float]] | None = None
    lam: float | Literal["gcv"] | None = None
    kernel: str = Problem.kernel
    gamma: float = Problem.gamma
    degree: int = Problem.degree
    coef0: float = Problem.coef0
    C: float = Problem.C
    epsilon: float = Problem.epsilon
    about: str = ""
    ordinary: bool = False
    schema: int = CASE_SCHEMA
