"""From the caller's rows to sorted, distinct knots, and back."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..compiled import compiled
from ..validation import Floats, Indices

MANY_ROWS = 5000  # From here on, the quicker ways to sort and group repay their set-up.
SLOT_BITS = 17  # The hash table of `_number_distinct` stays in the processor's cache.


@dataclass(frozen=True)
class Rows:
    """The caller's rows of positive weight: in order of x, or else each with its knot's number."""

    knots: Floats
    order: Indices | slice
    knot_of: Indices | None  # None when there are no ties.
    count: int  # Of all the caller's rows.

    @classmethod
    def group(cls, x: Floats, w: Floats) -> "Rows":
        present: Indices | slice = slice(None) if w.min() > 0 else np.flatnonzero(w)
        knots, order, knot_of = _group(x[present])
        if len(knots) == 1:
            raise ValueError(
                "A spline needs at least two distinct x of positive weight, but there is only "
                f"one: {np.count_nonzero(w)} sample(s) at x = {knots[0]}."
            )
        return cls(knots, order if isinstance(present, slice) else present[order], knot_of, len(x))

    def sum_ties(self, values: Floats) -> Floats:
        if self.knot_of is None:
            return values
        return _sum_by(self.knot_of, values, len(self.knots))

    def repeat_ties(self, values: Floats) -> Floats:
        """One value for each knot -> one for each row, along the last axis."""
        return values if self.knot_of is None else values.take(self.knot_of, axis=-1)

    def unsort(self, values: Floats) -> Floats:
        """Back in the caller's order along the last axis, with zeros for the absent rows."""
        restored = np.zeros((*values.shape[:-1], self.count))
        restored[..., self.order] = values
        return restored


def is_sorted(x: Floats) -> bool:
    return not (x[1:] < x[:-1]).any()


def sorting(x: Floats) -> tuple[Indices, Floats]:
    """The order that sorts x, and x in that order.

    NumPy sorts values several times faster than it finds their order. So each value's last bits
    make way for its row number, and a second sort, which is quick on data that are nearly in
    order, places the few values that differ only there.
    """
    if len(x) < MANY_ROWS:
        order = np.argsort(x)
        return order, x[order]
    row_bits = 2 ** len(x).bit_length() - 1
    with np.errstate(over="ignore"):
        order = (x - x.min()).view(np.int64)  # Non-negative doubles sort as integers do.
    order &= ~row_bits
    order |= np.arange(len(x))
    order.sort()
    order &= row_bits
    x = x.take(order)
    if is_sorted(x):
        return order, x
    rest = np.argsort(x, kind="stable")
    return order.take(rest), x.take(rest)


def _group(x: Floats) -> tuple[Floats, Indices | slice, Indices | None]:
    order: Indices | slice = slice(None)
    if is_sorted(x):
        x = x.copy()
    elif len(x) >= MANY_ROWS and (few := _few_knots(x)):
        return few[0], order, few[1]
    else:
        order, x = sorting(x)
    is_first = np.append(True, x[1:] > x[:-1])
    return (x, order, None) if is_first.all() else (x[is_first], order, np.cumsum(is_first) - 1)


def _few_knots(x: Floats) -> tuple[Floats, Indices] | None:
    """The knots and each row's knot without sorting the rows, if most rows are ties."""
    bits, numbers = (x + 0.0).view(np.int64), np.empty(len(x), np.intp)  # −0.0 becomes 0.0.
    distinct = np.empty(min(2**SLOT_BITS // 4, len(x) // 8), np.int64)
    count = _number_distinct(bits, np.zeros(2**SLOT_BITS, np.uint16), distinct, numbers)
    if not count:
        return None
    knots, ranks = np.unique(distinct[:count].view(np.float64), return_inverse=True)
    return knots, ranks.take(numbers, out=numbers, mode="clip")


@compiled
def _number_distinct(
    values: NDArray[np.int64],
    slots: NDArray[np.uint16],
    distinct: NDArray[np.int64],
    numbers: Indices,
) -> int:
    """Set distinct[numbers] = values, and return how many are distinct; 0 if they do not fit."""
    count, mask = 0, len(slots) - 1
    for row in range(len(values)):
        value = values[row]
        slot = ((value ^ value >> 32) * 0x2545F4914F6CDD1D >> 64 - SLOT_BITS) & mask
        while slots[slot] and distinct[slots[slot] - 1] != value:
            slot = (slot + 1) & mask
        if not slots[slot]:
            if count == len(distinct):
                return 0
            distinct[count] = value
            slots[slot] = count = count + 1
        numbers[row] = slots[slot] - 1
    return count


@compiled
def _sum_by(groups: Indices, values: Floats, count: int) -> Floats:
    """Kahan's summation: a plain sum of a million ties would lose the twelfth digit."""
    sums, excess = np.zeros(count), np.zeros(count)
    for row in range(len(values)):
        group = groups[row]
        term = values[row] - excess[group]
        total = sums[group] + term
        sums[group], excess[group] = total, (total - sums[group]) - term
    return sums
