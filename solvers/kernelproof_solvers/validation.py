"""What every estimator does with its input before the mathematics starts.

Each function returns plain float64 arrays or raises a ValueError that names the cause. The arrays
may be the caller's own, so nothing writes to them.
"""

import math
import os
from contextlib import suppress
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import NotFittedError
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d, validate_data

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


class AccuracyError(ValueError):
    """The input is valid, but the fit cannot reach its stated accuracy within its limits."""


def regression_data(
    estimator: Any, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
) -> tuple[Floats, Floats, Floats]:
    """Features, targets and weights, all rows kept. Records the features on the estimator."""
    features = checked_features(estimator, X, reset=True)
    targets = _finite(_column(estimator, y, len(features)), "y")
    return features, targets, checked_weights(sample_weight, len(features))


def classification_data(
    estimator: Any, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
) -> tuple[Floats, NDArray[Any], Indices, Floats]:
    """Features, sorted classes, each row's index among them, and weights.

    A row of weight zero counts as absent: a label found only on such rows is no class, and those
    rows get the index -1.
    """
    features = checked_features(estimator, X, reset=True)
    labels = _column(estimator, y, len(features))
    if labels.dtype.kind not in "biuU":
        labels = check_array(labels, ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(labels)
    weights = checked_weights(sample_weight, len(features))
    present = weights > 0
    codes = np.full(len(labels), -1, dtype=np.intp)
    classes, codes[present] = np.unique(labels[present], return_inverse=True)
    if len(classes) < 2:
        raise ValueError(
            f"y has only one class ({classes[0]}) among the rows of positive weight; "
            "a classifier needs at least two classes."
        )
    return features, classes, codes, weights


def checked_features(estimator: Any, X: ArrayLike, *, reset: bool = False) -> Floats:
    """X as a finite C-ordered matrix. Without `reset`, it must match what `fit` saw."""
    if not reset:
        require_fitted(estimator)
    if _is_clean(X, ndim=2) and not hasattr(estimator, "feature_names_in_"):
        features = np.ascontiguousarray(X)
        if reset:
            estimator.n_features_in_ = features.shape[1]
        if estimator.n_features_in_ == features.shape[1]:
            return features
    X = _dates_as_seconds(X)
    return np.asarray(validate_data(estimator, X, reset=reset, dtype=np.float64, order="C"))


def as_one_feature(X: Any) -> Any:
    """The x of a curve as a single column, whether it came flat or as a column."""
    shape = X.shape if hasattr(X, "shape") else np.asarray(X).shape
    if len(shape) == 2 and shape[1] > 1:
        raise ValueError(
            f"A spline takes one feature, but X has {shape[1]}. "
            "For an additive model, put a basis such as NaturalCubicBasis in a pipeline."
        )
    return np.asarray(_dates_as_seconds(X)).reshape(-1, 1) if len(shape) < 2 else X


def _dates_as_seconds(X: Any) -> Any:
    """scikit-learn would count ticks, whose length varies between arrays, and take NaT for one."""
    if hasattr(X, "select_dtypes"):
        dates = [name for name, dtype in X.dtypes.items() if dtype.kind in "mM"]
        X = X.copy() if dates else X
        for name in dates:
            X[name] = _dates_as_seconds(X[name])
    elif (kind := getattr(getattr(X, "dtype", None), "kind", None)) in ("m", "M"):
        ticks = np.asarray(X, X.dtype.base)  # In UTC, if pandas holds a time zone.
        return (ticks - np.datetime64(0, "s") if kind == "M" else ticks) / np.timedelta64(1, "s")
    return X


def checked_weights(sample_weight: ArrayLike | None, rows: int) -> Floats:
    """One finite weight for each row, none negative and not all zero."""
    if sample_weight is None:
        return np.ones(rows)
    if isinstance(sample_weight, Real):
        sample_weight = np.full(rows, sample_weight)
    weights = _finite(sample_weight, "sample_weight")
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {rows} rows.")
    if weights.min() < 0:
        raise ValueError(f"sample_weight is negative in row {np.argmax(weights < 0)}.")
    if weights.max() == 0:
        raise ValueError("Every sample weight is zero; at least one must be positive.")
    return weights


def checked_number(
    name: str, value: object, *, zero: bool = False, infinite: bool = False
) -> float:
    """A positive, finite parameter; zero and infinity pass only where they are allowed."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if 0 < number < math.inf or (zero and number == 0) or (infinite and number == math.inf):
            return number
    kind = ("a non-negative" if zero else "a positive") + ("" if infinite else ", finite")
    raise ValueError(f"{name} must be {kind} number, not {value!r}.")


def checked_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    value = value.item() if isinstance(value, np.generic) else value
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def power_of_two(size: float) -> float:
    """The one in (size/2, size], or ½ for zero: a unit to which data convert without rounding."""
    return math.ldexp(1.0, max(math.frexp(size)[1] - 1, -1022))


def require_fitted(estimator: Any) -> None:
    if not hasattr(estimator, "n_features_in_"):
        raise NotFittedError(f"This {type(estimator).__name__} is not fitted yet. Call fit first.")


def require_memory(size: float, purpose: str) -> None:
    """Refuse to allocate `size` bytes if the machine cannot hold them, before it starts to swap."""
    if size > 2**27 and size > (limit := _memory_limit()):
        raise ValueError(
            f"The problem is too large for memory: {purpose} needs {size / 2**30:,.1f} GiB, "
            f"and this machine has {limit / 2**30:,.1f} GiB."
        )


def _memory_limit() -> float:
    limits = [math.inf]
    with suppress(AttributeError, ValueError):  # Windows has no sysconf, and fails cleanly itself.
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    with suppress(OSError, ValueError):  # A container's limit; "max" if it has none.
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits)


def _column(estimator: Any, y: ArrayLike | None, rows: int) -> NDArray[Any]:
    if y is None:
        raise ValueError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    flat = type(y) is np.ndarray and y.ndim == 1
    column = np.asarray(y if flat else column_or_1d(y, warn=True))
    if len(column) != rows:
        raise ValueError(f"Inconsistent numbers of samples: X has {rows} and y has {len(column)}.")
    return column


def _finite(values: ArrayLike, name: str) -> Floats:
    if not _is_clean(values, ndim=1):
        values = check_array(values, ensure_2d=False, dtype=np.float64, input_name=name)
    return np.ascontiguousarray(values)


def _is_clean(values: object, ndim: int) -> bool:
    """scikit-learn's checks take longer than a small fit, and a clean array does not need them."""
    return (
        type(values) is np.ndarray
        and values.dtype == np.float64
        and values.ndim == ndim
        and values.size > 0
        and bool(np.isfinite(values).all())
    )
