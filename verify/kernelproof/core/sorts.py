"""What kind of thing a term denotes."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kernelproof.core.terms import Term


class Basic(Enum):
    BOOL = "truth value"
    REAL = "real number"
    INT = "integer"
    SIZE = "positive integer"
    INDEX = "index"  # an integer that must be bound, or given a range by a hypothesis


BOOL, REAL, INT, SIZE, INDEX = Basic
INTEGERS = (INT, SIZE, INDEX)
SCALARS = (REAL, *INTEGERS)


@dataclass(frozen=True)
class Matrix:
    """Real, with at least one row and column. Vectors are columns, and 1 × 1 is `REAL`.

    Build it with `terms.matrix_sort`, which puts the sizes in a canonical form.
    """

    rows: Term
    columns: Term


@dataclass(frozen=True)
class Space:
    """An element of a real inner-product space."""

    name: str


@dataclass(frozen=True)
class Point:
    """An element of a set with no structure."""

    name: str


@dataclass(frozen=True)
class Function:
    """Only symbols have this sort. A family such as xᵢ is a function of an integer."""

    parameters: tuple[Sort, ...]
    result: Sort


@dataclass(frozen=True)
class Fault:
    """The sort of a term that makes no sense, and of every term that contains it."""

    message: str


Sort = Basic | Matrix | Space | Point | Function | Fault
