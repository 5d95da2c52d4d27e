"""Fourier–Motzkin elimination, with each monomial as an unknown of its own."""

from collections import Counter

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
        above: Counter[Monomial] = Counter()
        below: Counter[Monomial] = Counter()
        for poly, strict in rows:
            offset = poly.get(UNIT, 0)
            if poly.keys() <= {UNIT} and (offset < 0 or (strict and offset == 0)):
                return True
            for monomial, coefficient in poly.items():
                (above if coefficient > 0 else below)[monomial] += monomial != UNIT
        unknowns = list(above + below)
        if not unknowns:
            break
        # An unknown bounded on one side only can always be made to fit.
        loose = {m for m in unknowns if not (above[m] and below[m])}
        if loose:
            rows = [row for row in rows if loose.isdisjoint(row[0])]
        else:
            rows = _eliminated(rows, min(unknowns, key=lambda m: above[m] * below[m]))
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
