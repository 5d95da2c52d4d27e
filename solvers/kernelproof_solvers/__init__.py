"""Fast, accurate solvers for splines, kernel methods and SVMs, as scikit-learn estimators.

Each name is imported on first use, so that one estimator does not load the others.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .kernel_ridge import KernelRidge as KernelRidge
    from .smoothing_spline import SmoothingSpline as SmoothingSpline
    from .svm.svc import SVC as SVC
    from .svm.svr import SVR as SVR
    from .validation import AccuracyError as AccuracyError

_MODULES = {
    "AccuracyError": "validation",
    "KernelRidge": "kernel_ridge",
    "SmoothingSpline": "smoothing_spline",
    "SVC": "svm.svc",
    "SVR": "svm.svr",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
