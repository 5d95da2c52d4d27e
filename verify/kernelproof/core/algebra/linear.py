"""Fourier–Motzkin elimination, with each monomial as an unknown of its own."""

from kernelproof.core.algebra.context import Budget
from kernelproof.core.algebra.polynomials import (
    UNIT,
    Monomial,
    Poly,
    combine,
    constant,
    frozen,
    plus,
    primitive,
    scale,
    whole,
)

Row = tuple[Poly, bool]  # poly > 0 if strict, else poly ≥ 0
MOST_ROWS = 300


def infeasible(rows: list[Row], budget: Budget) -> bool:
    """True only if no real numbers meet all the rows."""
    rows = [_tightened(*row) for row in rows]
    while len(rows) <= MOST_ROWS:
        budget.spend(len(rows) // 2)
        counts: dict[Monomial, list[int]] = {}  # of the rows that bound it from above and below
        for poly, strict in rows:
            if len(poly) == (UNIT in poly) and (poly[UNIT] < 0 if poly else strict):
                return True
            for monomial, coefficient in poly.items():
                counts.setdefault(monomial, [0, 0])[coefficient > 0] += 1
        pairs = {m: above * below for m, (above, below) in counts.items() if m != UNIT}
        if not pairs:
            break
        # An unknown bounded on one side only can always be made to fit.
        if loose := {m for m, count in pairs.items() if not count}:
            rows = [row for row in rows if loose.isdisjoint(row[0])]
        else:
            rows = _eliminated(rows, min(pairs, key=pairs.__getitem__))
    return False


def _eliminated(rows: list[Row], unknown: Monomial) -> list[Row]:
    lower = [row for row in rows if row[0].get(unknown, 0) > 0]
    upper = [row for row in rows if row[0].get(unknown, 0) < 0]
    rest = [row for row in rows if unknown not in row[0]]
    rest += [
        (combine([(1 / p[unknown], p), (-1 / q[unknown], q)]), strict or also)
        for p, strict in lower
        for q, also in upper
    ]
    return list({(frozen(poly), strict): (poly, strict) for poly, strict in rest}.values())


def _tightened(poly: Poly, strict: bool) -> Row:
    """Between integers, > 0 is ≥ 1."""
    if strict and poly and all(map(whole, poly)):
        return plus(scale(poly, 1 / abs(primitive(poly)[0])), constant(-1)), False
    return poly, strict
