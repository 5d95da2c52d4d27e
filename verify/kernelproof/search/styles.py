"""The kinds of value that an instance is drawn from: small and readable first, then ever wider."""

from dataclasses import dataclass
from random import Random

from flint import fmpq, fmpq_mat

from kernelproof.core import arrays


def _pool(text: str) -> tuple[fmpq, ...]:
    return tuple(map(fmpq, text.split()))


SIGNS = _pool("0 1 -1")
SMALL = _pool("1 2 1 2 3 -1 -1 -2 0")
HALVES = _pool("1 2 3 4 5 -1 -2 -3 -4 1/2 3/2 5/2 -1/2 -3/2 1/3 2/3 -1/3 1/4 3/4")
GENERIC = tuple(fmpq(p, q) for q in (2, 3, 5, 7) for p in range(-3 * q, 4 * q) if p % q)
POSITIVE = tuple(value for value in HALVES if value > 0)
TINY = _pool("1/2 1/3 1/4 1/5 1/10 3/5 4/5 9/10 1/20 -1/2 -1/3 -1/4 -1/10 -3/5 -4/5")
EXTREME = _pool("10 -10 25 -7 100 1/10 -1/10 1/100 99/100 1 -1 0 6 12")
CYCLE = (SMALL, HALVES, GENERIC, POSITIVE, SMALL, TINY, GENERIC, EXTREME, HALVES, SIGNS, GENERIC)


@dataclass(frozen=True)
class Style:
    values: tuple[fmpq, ...]
    growth: int  # how far a size may be above its least value
    ties: float  # the chance that a value lies on a boundary, or repeats another


def style(attempt: int, landmarks: tuple[fmpq, ...] = ()) -> Style:
    """`landmarks` are values at which the claim itself may change its behaviour."""
    if attempt < 6:
        return Style(SMALL, min(attempt // 2, 1), 0.1)
    values = CYCLE[attempt % len(CYCLE)]
    if attempt % 5 == 4:
        values = values[:: max(1, len(values) // 8)] + landmarks
    growth = 4 if attempt % 29 == 28 else (2, 1, 2, 3, 1, 2, 0)[attempt % 7]
    return Style(values, growth, (0.0, 0.15, 0.05, 0.4)[attempt % 4])


def matrix(rng: Random, rows: int, columns: int, values: tuple[fmpq, ...] = SMALL) -> fmpq_mat:
    return fmpq_mat(rows, columns, rng.choices(values, k=rows * columns))


def orthogonal(rng: Random, size: int) -> fmpq_mat:
    """A product of reflections, which keeps the entries rational."""
    result: fmpq_mat = arrays.identity(size)
    for _ in range(rng.choice((1, 2, 2, 3))):
        normal = matrix(rng, size, 1)
        if length := (normal.transpose() * normal)[0, 0]:
            result -= result * normal * normal.transpose() * (2 / length)
    return result


def of_rank(rng: Random, rows: int, columns: int, rank: int) -> fmpq_mat:
    """Or, now and then, of a lower one."""
    return matrix(rng, rows, rank) * matrix(rng, rank, columns)


def projection(rng: Random, size: int, oblique: bool) -> fmpq_mat:
    rank = rng.randint(1, max(1, size - 1)) if rng.random() < 0.8 else rng.choice((0, size))
    onto = matrix(rng, size, rank)
    along = matrix(rng, rank, size) if oblique else onto.transpose()
    if not rank or not (along * onto).det():
        return fmpq_mat(size, size)
    return onto * (along * onto).inv() * along
