"""Fast, accurate solvers for splines, kernel methods and SVMs, as scikit-learn estimators.

Each name is imported on first use, so that one estimator does not load the others.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .rkhs.kernel_logistic import KernelLogistic as KernelLogistic
    from .rkhs.kernel_ridge import KernelRidge as KernelRidge
    from .splines.bases import BSplineBasis as BSplineBasis
    from .splines.bases import NaturalCubicBasis as NaturalCubicBasis
    from .splines.bases import PiecewisePolynomialBasis as PiecewisePolynomialBasis
    from .splines.bases import TruncatedPowerBasis as TruncatedPowerBasis
    from .splines.smoothing_spline import SmoothingSpline as SmoothingSpline
    from .splines.spline_logistic import SplineLogistic as SplineLogistic
    from .svm.svc import SVC as SVC
    from .svm.svr import SVR as SVR
    from .validation import AccuracyError as AccuracyError

_MODULES = {
    "AccuracyError": "validation",
    "BSplineBasis": "splines.bases",
    "KernelLogistic": "rkhs.kernel_logistic",
    "KernelRidge": "rkhs.kernel_ridge",
    "NaturalCubicBasis": "splines.bases",
    "PiecewisePolynomialBasis": "splines.bases",
    "SmoothingSpline": "splines.smoothing_spline",
    "SplineLogistic": "splines.spline_logistic",
    "SVC": "svm.svc",
    "SVR": "svm.svr",
    "TruncatedPowerBasis": "splines.bases",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
