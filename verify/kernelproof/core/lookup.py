"""Evaluation of symbols and of applied functions, from the values in an instance."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from flint import fmpq

from kernelproof.core import analysis, arrays, numbers
from kernelproof.core.arrays import Value
from kernelproof.core.instances import Formula, Table, extent, is_discrete
from kernelproof.core.numbers import UNIT, Number
from kernelproof.core.sorts import (
    SIZE,
    Function,
    Point,
    Sort,
)
from kernelproof.core.terms import Term
from kernelproof.errors import InputError

if TYPE_CHECKING:
    from kernelproof.core.scope import Scope


def symbol(scope: Scope, term: Term) -> Any:
    try:
        found = scope.settings.instance[term]
    except KeyError:
        raise InputError(f"no value is given for {term}") from None
    if isinstance(term.sort, Function):
        return found
    if isinstance(found, Formula):
        found = scope.value(found.body)
    return _fitted(scope, found, term)


def _outermost(scope: Scope) -> Scope:
    while scope.outer is not None:
        scope = scope.outer
    return scope


def _fitted(scope: Scope, value: Value, term: Term) -> Value:
    """Values come from outside, and one of the wrong sort could make a true claim look false."""
    shape = scope.shape(term.sort)
    fits = shape == ((value.nrows(), value.ncols()) if arrays.is_array(value) else None)
    if fits and is_discrete(term.sort) and type(value) is fmpq:
        fits = value.q == 1 and (value > 0 or term.sort is not SIZE)
        if isinstance(term.sort, Point) and extent(term.sort) in scope.settings.instance:
            fits = fits and 0 <= value < scope.integer(extent(term.sort))
    if not fits:
        raise InputError(f"the value of {term} is not of its sort or shape")
    return value


def applied(scope: Scope, term: Term, name: Term, *given: Term) -> Value:
    function = scope.value(name)
    assert isinstance(name.sort, Function)
    kinds = name.sort.parameters

    def call(args: list[Value], orders: tuple[int, ...]) -> Value:
        for k, order in enumerate(orders):
            if order:
                rest = (*[0] * (k + 1), *orders[k + 1 :])
                varied = partial(
                    lambda k, rest, x: call([*args[:k], x, *args[k + 1 :]], rest), k, rest
                )
                return analysis.derivative(varied, args[k], order)
        if isinstance(function, Table):
            return _look_up(scope, function, kinds, args, term.sort)
        if isinstance(function, Formula):
            inner = _outermost(scope)
            for parameter, arg in zip(function.parameters, args, strict=True):
                inner = inner.bind(parameter, arg)
            return inner.value(function.body)
        return function(*args)

    return _fitted(scope, call([scope.value(arg) for arg in given], term.data or ()), term)


def _look_up(
    scope: Scope, table: Table, kinds: tuple[Sort, ...], args: list[Value], sort: Sort
) -> Value:
    member: list[int] = []
    coordinates: list[Number] = []
    for kind, arg in zip(kinds, args, strict=True):
        if not is_discrete(kind):
            coordinates += arrays.cells(arg)
        elif table.horizon is None or isinstance(kind, Point):
            member.append(numbers.integer(arg))
        else:
            member.append(min(max(numbers.integer(arg), 0), table.horizon))
    parts = []
    powers: dict[tuple[int, ...], Number] = {(): UNIT}
    for monomial in table.monomials(len(coordinates)):
        scope.spend(1)
        key = (*member, *monomial)
        if key not in table.entries and table.supply is not None:
            table.entries[key] = table.supply(key)
        if monomial:
            powers[monomial] = powers[monomial[:-1]] * coordinates[monomial[-1]]
        if key in table.entries:
            found = table.entries[key]
            parts.append(arrays.scale(powers[monomial], found) if monomial else found)
    return arrays.total(parts) if parts else scope.zero(sort)
