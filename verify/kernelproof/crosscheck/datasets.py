"""The data sets of the examples: ours, scikit-learn's, and those that a user supplies."""

import csv
import io
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kernelproof.audit.problems import Floats
from kernelproof.errors import InputError

MISSING = {"", "NA", "?"}


def read_columns(path: Path, names: Sequence[str]) -> dict[str, list[str]]:
    """The named columns of a CSV file, over the rows that have all of them."""
    try:
        reader = csv.DictReader(io.StringIO(path.read_text("utf-8-sig")), restval="")
        absent = [name for name in names if name not in (reader.fieldnames or ())]
        rows = [] if absent else [[row[name].strip() for name in names] for row in reader]
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(f"cannot read {path}: {error}") from error
    if absent:
        raise InputError(f"{path} needs comma-separated columns named {', '.join(absent)}")
    if not (rows := [row for row in rows if MISSING.isdisjoint(row)]):
        raise InputError(f"{path} has no complete row")
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


def numbers(path: Path, columns: dict[str, list[str]], name: str) -> Floats:
    try:
        values = [float(cell) for cell in columns[name]]
    except ValueError as error:
        raise InputError(f"{path}, column {name}: {error}") from error
    if not all(map(math.isfinite, values)):
        raise InputError(f"{path}, column {name}: a value is not finite")
    return np.array(values)


def ozone() -> tuple[Floats, Floats]:
    """Pressure gradient and ozone on 330 days. `data/README.md` has the credit."""
    path = Path(__file__).parent / "data" / "ozone.csv"
    columns = read_columns(path, ["dgpg", "upo3"])
    return numbers(path, columns, "dgpg"), numbers(path, columns, "upo3")


def merged_ozone() -> tuple[Floats, Floats, Floats]:
    """The 128 distinct gradients, with the mean ozone and the number of days at each."""
    x, y = ozone()
    knots, which, days = np.unique(x, return_inverse=True, return_counts=True)
    return knots, np.bincount(which, y) / days, days.astype(float)


def bundled(name: str) -> tuple[Floats, Floats]:
    """A data set that comes with scikit-learn, its features standardised."""
    from sklearn import datasets

    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    return (x - x.mean(axis=0)) / x.std(axis=0), y.astype(float)
