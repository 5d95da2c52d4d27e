"""A counterexample as a reader sees it: the value of each symbol, and of the sides that differ."""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from operator import mul
from typing import Any

from flint import arb, ctx, fmpq

from kernelproof.core import arrays
from kernelproof.core.binders import probes
from kernelproof.core.build import blocks, named
from kernelproof.core.instances import Formula, Instance, Table, is_discrete
from kernelproof.core.latex import latex
from kernelproof.core.numbers import NoValue, Truth
from kernelproof.core.plain import plain
from kernelproof.core.scope import PRECISION, Scope, Settings
from kernelproof.core.serial import dump_instance
from kernelproof.core.signatures import RELATIONS
from kernelproof.core.sorts import REAL, SIZE, Function, Point, Sort
from kernelproof.core.terms import ZERO, Term, make, ordered, symbol, term
from kernelproof.core.trials import Trial
from kernelproof.results import Counterexample, Value

LONGEST_FRACTION = 24  # bits
LONGEST_NAME = 40  # characters; a longer side is called "left side"


def counterexample(trial: Trial, instance: Instance) -> Counterexample:
    scope = Scope(Settings(instance, care=1))
    with ctx.workprec(2 * PRECISION):
        names = sorted(ordered(instance), key=lambda name: name.sort is not SIZE)
        values = [value for name in names for value in _described(name, instance[name], scope)]
        witnesses, sides = _failure(trial.statement, scope)
    return Counterexample((*values, *witnesses), sides, dump_instance(instance))


def _equation(left: Term, right: Term, exact: bool = True, name: str = "") -> Value:
    sign = "=" if exact else r"\approx"
    text = plain(latex(right))
    return Value(
        name or plain(latex(left)),
        text if exact else f"{text} (rounded)",
        f"{latex(left)} {sign} {latex(right)}",
    )


def _is_short(cell: Any) -> bool:
    return type(cell) is fmpq and cell.height_bits() <= LONGEST_FRACTION


def _cell(cell: Any, digits: int) -> Term:
    if _is_short(cell):
        return term(Fraction(int(cell.p), int(cell.q)))
    if arb(cell).contains(0):
        return ZERO
    mantissa, _, exponent = arb(cell).str(digits, radius=False).partition("e")
    return named(mantissa + (rf" \times 10^{{{int(exponent)}}}" if exponent else ""), 0)


def _literal(value: Any, sort: Sort, digits: int = 6) -> Term:
    if isinstance(sort, Point):
        return named(rf"\text{{point {int(value) + 1}}}", 0)
    if not arrays.is_array(value):
        return _cell(value, digits)
    return blocks([[_cell(cell, digits) for cell in row] for row in value.tolist()])


def _valued(left: Term, value: Any, digits: int = 6, name: str = "") -> Value:
    exact = all(map(_is_short, arrays.cells(value)))
    return _equation(left, _literal(value, left.sort, digits), exact, name)


def _described(name: Term, value: Any, scope: Scope) -> Iterator[Value]:
    if isinstance(value, Table):
        yield from _members(name, value, scope)
    elif isinstance(value, Formula) and value.parameters:
        yield _equation(name(*value.parameters), value.body)
    else:
        yield _valued(name, scope.value(name))


def _members(name: Term, table: Table, scope: Scope) -> Iterator[Value]:
    assert isinstance(name.sort, Function)
    kinds, result = name.sort.parameters, name.sort.result
    continuous = [kind for kind in kinds if not is_discrete(kind)]
    letters = "t" if len(continuous) == 1 else [f"t_{k + 1}" for k in range(len(continuous))]
    variables = [symbol(letter, kind) for letter, kind in zip(letters, continuous, strict=False)]
    coordinates = [x for variable in variables for x in _coordinates(variable, scope)]
    count = len(kinds) - len(continuous)
    for member in sorted({key[:count] for key in table.entries}):
        indices, others = iter(member), iter(variables)
        args = [_index(next(indices), k, table) if is_discrete(k) else next(others) for k in kinds]
        left = make("apply", name, *args)
        if not continuous:
            yield _equation(left, _literal(table.entries[member], result))
            continue
        parts = [
            _monomial(_literal(entry, result), [coordinates[k] for k in key[count:]])
            for key, entry in table.entries.items()
            if key[:count] == member and any(arrays.cells(entry))
        ]
        yield _equation(left, make("add", *parts) if parts else ZERO)


def _index(index: int, kind: Sort, table: Table) -> Term:
    if isinstance(kind, Point):
        return _literal(fmpq(index), kind)
    return named(rf"\ge {index}", index) if index == table.horizon else term(index)


def _coordinates(variable: Term, scope: Scope) -> list[Term]:
    if variable.sort is REAL:
        return [variable]
    count = len(arrays.cells(scope.zero(variable.sort)))
    base = variable.data if variable.data == "t" else f"({variable.data})"
    return [symbol(f"{base}_{{{k + 1}}}") for k in range(count)]


def _monomial(coefficient: Term, factors: list[Term]) -> Term:
    powers = [x ** factors.count(x) if factors.count(x) > 1 else x for x in dict.fromkeys(factors)]
    if powers and coefficient.op == "number" and abs(coefficient.data) == 1:
        product: Term = reduce(mul, powers)
        return product if coefficient.data > 0 else -product
    return reduce(mul, powers, coefficient)


def _failure(statement: Term, scope: Scope) -> tuple[list[Value], tuple[Value, ...]]:
    """The values of the bound symbols at which a false statement fails, and its sides there."""
    match statement.op, statement.args:
        case ("named", (part, *_)) | ("implies", (_, part)):
            return _failure(part, scope)
        case "and", parts:
            return _failure(next(p for p in parts if scope.value(p) is Truth.FALSE), scope)
        case (("forall" | "every"), (x, body, *bounds)):
            tried = (
                map(fmpq, scope.indices(x, body, *bounds)[0]) if bounds else probes(scope, x.sort)
            )
            for value in tried:
                if (inner := scope.bind(x, value)).value(body) is Truth.FALSE:
                    witnesses, sides = _failure(body, inner)
                    return [_valued(x, value), *witnesses], sides
        case op, sides_ if op in RELATIONS or op in ("psd", "pd"):
            try:
                return [], _sides(sides_, [scope.value(side) for side in sides_])
            except NoValue:  # a side is infinite
                pass
    return [], ()


def _sides(sides: tuple[Term, ...], values: list[Any]) -> tuple[Value, ...]:
    """With as many digits as it takes to tell them apart."""
    digits = 6
    while digits < 48 and len({_literal(value, REAL, digits) for value in values}) < len(values):
        digits *= 2
    shown = []
    for side, value, place in zip(sides, values, ("left side", "right side"), strict=False):
        if side.free or latex(side) != latex(_literal(value, side.sort)):
            long = len(plain(latex(side))) > LONGEST_NAME
            shown.append(_valued(side, value, digits, place if long else ""))
    return tuple(shown)
