"""The libraries known by name. Each adapter owns the conversion of parameters and conventions."""

import functools
import importlib.metadata
import shutil
import subprocess
from dataclasses import dataclass

from kernelproof.audit.problems import KINDS
from kernelproof.audit.solvers import Solver, from_module
from kernelproof.errors import InputError


@dataclass(frozen=True)
class Library:
    distribution: str
    kinds: tuple[str, ...]
    gcv: bool = False


ESTIMATORS = {  # our classes; scikit-learn has three of the same names
    "smoothing-spline": "SmoothingSpline",
    "kernel-ridge": "KernelRidge",
    "svc": "SVC",
    "svr": "SVR",
    "spline-logistic": "SplineLogistic",
    "kernel-logistic": "KernelLogistic",
}
_SPLINE = ("smoothing-spline",)
LIBRARIES = {
    "kernelproof": Library("kernelproof", KINDS, gcv=True),
    "scipy": Library("scipy", _SPLINE, gcv=True),
    "csaps": Library("csaps", _SPLINE),
    "r": Library("R", _SPLINE, gcv=True),
    "sklearn": Library("scikit-learn", ("kernel-ridge", "svc", "svr")),
    "sklearnex": Library("scikit-learn-intelex", ("svc", "svr")),
}


def find(target: str) -> Solver:
    """A library by its name or its distribution's, or a user's function as `FILE.py:FUNCTION`."""
    if ":" in target:
        return Solver.from_target(target)
    for name, library in LIBRARIES.items():
        if target.lower() in (name, library.distribution):
            load = functools.partial(from_module, f"{__name__}.{name}", "fit")
            version = _r_version() if name == "r" else _version(library.distribution)
            versions = ((library.distribution, version),) if version else ()
            install = "install R, such as Debian's r-base-core" if name == "r" else None
            how = f"{library.distribution} is not installed: "
            missing = "" if version else how + (install or f"pip install {library.distribution}")
            return Solver(name, load, (name,), library.kinds, library.gcv, versions, missing)
    raise InputError(
        f"unknown solver {target!r}; name a function as FILE.py:FUNCTION, "
        f"or one of {', '.join(LIBRARIES)}"
    )


def _version(distribution: str) -> str:
    try:
        return importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return ""


def _r_version() -> str:
    if not shutil.which("Rscript"):
        return ""
    ask = ["Rscript", "--vanilla", "-e", "cat(format(getRversion()))"]
    return subprocess.run(ask, capture_output=True, text=True, check=False).stdout.strip()
