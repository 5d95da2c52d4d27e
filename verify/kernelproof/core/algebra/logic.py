"""Whether a statement follows from the facts."""

from collections.abc import Iterator

from kernelproof.core.algebra import evident, facts
from kernelproof.core.algebra.context import Bound, Context, remembered
from kernelproof.core.algebra.instances import assignments
from kernelproof.core.algebra.scalars import vanishes
from kernelproof.core.algebra.signs import (
    AT_LEAST_0,
    NONZERO,
    NULL,
    POSITIVE,
    SIGNS,
    sign,
    within,
)
from kernelproof.core.algebra.sums import members
from kernelproof.core.build import all_of, any_of, implies, inner
from kernelproof.core.sorts import INTEGERS, SCALARS, Matrix, Space
from kernelproof.core.terms import Term, make, substitute

OPPOSITE = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "gt": "le", "le": "gt"}


def pushed(statement: Term) -> Term:
    """The same statement with no name, equivalence or avoidable negation at the top."""
    match statement.op, statement.args:
        case "named", (body, *_):
            return pushed(body)
        case "iff", (left, right):
            return implies(left, right) & implies(right, left)
        case "not", (inside,):
            inside = pushed(inside)
            if inside.op in OPPOSITE:
                return make(OPPOSITE[inside.op], *inside.args)
            if inside.op in ("and", "or"):
                return (any_of if inside.op == "and" else all_of)(*(~part for part in inside.args))
            if inside.op == "implies":
                return inside.args[0] & ~inside.args[1]
            return pushed(inside.args[0]) if inside.op == "not" else ~inside
    return statement


@remembered
def truth(context: Context, statement: Term) -> bool | None:
    """Whether the facts decide the statement, with no case analysis."""
    statement = pushed(statement)
    if context.contradictory or statement in context.facts:
        return True
    if pushed(~statement) in context.facts:
        return False
    match statement.op, statement.args:
        case "and" | "or", parts:
            decisive, unsure = statement.op == "or", False
            for part in parts:
                if (answer := truth(context, part)) is decisive:
                    return decisive
                unsure |= answer is None
            return None if unsure else not decisive
        case "not", (part,) if truth(context, part):
            return False
        case "implies", (premise, conclusion):
            if (given := truth(context, premise)) is not None:
                return truth(context, conclusion) if given else True
            return truth(facts.assume(context, premise), conclusion) or None
        case "forall", (i, body, lo, hi) if (few := members(context, lo, hi)) is not None:
            return truth(context, all_of(*(substitute(body, {i: member}) for member in few)))
        case "forall" | "every", _:
            return truth(context, context.opened(statement)[1]) or None
        case "psd" | "pd", (square,):
            wanted = POSITIVE if statement.op == "pd" else AT_LEAST_0
            of = evident.of_term if square.sort in SCALARS else evident.definiteness
            return within(of(context, square), wanted) or None
        case op, (left, right) if op in SIGNS:
            possible = _possible_signs(context, left, right, SIGNS[op])
            return within(possible, SIGNS[op]) or (None if possible & SIGNS[op] else False)
    return None


def _possible_signs(context: Context, left: Term, right: Term, wanted: int) -> int:
    if left.sort not in SCALARS and not isinstance(left.sort, Matrix | Space):
        return NULL if context.normal(left) == context.normal(right) else NULL | NONZERO
    poly = context.normal(left - right)
    if vanishes(context, poly):
        return NULL
    if left.sort not in SCALARS:
        apart = wanted == NONZERO and truth(context, inner(left - right, left - right) > 0)
        return NONZERO if apart else NULL | NONZERO
    signs = sign(context, poly)
    if wanted == NULL:
        return signs
    return signs if within(signs, wanted) else signs & evident.of_term(context, left - right)


def allowed(context: Context, guard: Term) -> bool:
    return bool(truth((about_indices(guard) and context.indices) or context, guard))


def about_indices(statement: Term) -> bool:
    return all(symbol.sort in INTEGERS for symbol in statement.free)


@remembered
def _before(context: Context, place: int) -> Context:
    """A quantified fact is normalised under the earlier ones only, which ends the regress."""
    return context.replace(universals=context.universals[:place])


@remembered
def _instance(context: Context, place: int, pairs: tuple[tuple[Term, Term], ...]) -> list[Bound]:
    clause, values = context.universals[place], dict(pairs)
    for guard in (substitute(guard, values) for guard in clause.guards):
        if not allowed(_before(context, place), guard):
            return []
    body = substitute(clause.body, values)
    gap = body.args[0] - body.args[1]
    linear = all(
        len(monomial.parts) < 2
        and all(p.op in ("apply", "entry", "symbol") for p in monomial.parts)
        for monomial in _before(context, 0).normal(gap)
    )
    return facts.bounds_of(_before(context, 0 if linear else place), gap, SIGNS[body.op])


@remembered
def instances(context: Context, near: frozenset[Term]) -> list[Bound]:
    """What the quantified inequalities say about the atoms in `near`."""
    return [
        bound
        for place, clause in enumerate(context.universals)
        for values in assignments(context, clause, clause.body, near)
        for bound in _instance(context, place, tuple(values.items()))
    ]


def definite_facts(context: Context, square: Term) -> Iterator[Term]:
    for clause in context.definite:
        for values in assignments(context, clause, clause.body, [square]):
            fact = substitute(clause.body, values)
            guards = (truth(context, substitute(guard, values)) for guard in clause.guards)
            if fact.args[0].sort == square.sort and all(guards):
                yield fact
