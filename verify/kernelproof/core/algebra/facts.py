"""Taking a statement as a fact: as rules, as bounds, or to wait until it can be used."""

from collections.abc import Iterator

from kernelproof.core.algebra import equations, logic
from kernelproof.core.algebra.context import Bound, Clause, Context
from kernelproof.core.algebra.polynomials import (
    lone,
    primitive,
)
from kernelproof.core.algebra.quotients import factors
from kernelproof.core.algebra.signs import (
    NONZERO,
    NULL,
    POSITIVE,
    SIGNS,
    finite,
    flipped,
    known,
    of_number,
    of_product,
    sign,
    simplest,
)
from kernelproof.core.algebra.sums import members
from kernelproof.core.build import any_of, det, eq, identity, inner
from kernelproof.core.sorts import SCALARS, Matrix, Space
from kernelproof.core.terms import ONE, Term, make, shape, substitute, subterms


def assume(context: Context, *statements: Term) -> Context:
    for statement in map(logic.pushed, statements):
        if statement.op == "and":
            context = assume(context, *statement.args)
        else:
            context = context.replace(facts=tuple(dict.fromkeys((*context.facts, statement))))
            context = learn(context, Clause((), (), statement))
            if context.indices is not None and logic.about_indices(statement):
                context = context.replace(indices=assume(context.indices, statement))
            context = wake(context)
    return context


def wake(context: Context) -> Context:
    """Learn the facts whose guards, or all but one of whose alternatives, are now decided."""
    for clause in context.waiting:
        others, parts = tuple(c for c in context.waiting if c != clause), _alternatives(clause)
        # Deciding an implication assumes its premise, which would wake this clause again.
        nested = any(node.op == "implies" for part in parts for node in subterms(part))
        asked = context.replace(waiting=others) if nested else context
        open_parts = [part for part in parts if logic.truth(asked, part) is not False]
        if len(open_parts) < 2:
            rest = context.replace(waiting=others)
            return assume(rest, *open_parts) if open_parts else rest.replace(contradictory=True)
    return context


def _alternatives(clause: Clause) -> list[Term]:
    bodies = clause.body.args if clause.body.op == "or" else [clause.body]
    return [*(~guard for guard in clause.guards), *bodies]


def learn(context: Context, clause: Clause) -> Context:
    variables, guards, body = clause.variables, clause.guards, logic.pushed(clause.body)
    clause = clause._replace(body=body)

    def each(*parts: Term, start: Context = context) -> Context:
        for part in parts:
            start = learn(start, Clause(variables, guards, part))
        return start

    if context.contradictory:
        return context
    match body.op, body.args:
        case "and", parts:
            return each(*parts)
        case "forall", (i, inside, lo, hi) if (few := members(context, lo, hi)) is not None:
            return each(*(substitute(inside, {i: member}) for member in few))
        case "forall" | "every", _:
            variable, inside = context.opened(body, variables)
            limits = zip(context.ranges[variable], (Term.__ge__, Term.__le__), strict=False)
            ranges = tuple(compare(variable, end) for end, compare in limits if finite(end))
            return learn(context, Clause((*variables, variable), guards + ranges, inside))
        case "implies", (premise, conclusion):
            return learn(context, Clause(variables, (*guards, premise), conclusion))
        case "or", parts if len(parts) > 1 and all(
            p.op == "eq" and p.args[0].sort in SCALARS for p in parts
        ):
            product = ONE
            for part in parts:
                product = product * (part.args[0] - part.args[1])
            context = each(eq(product, 0))
        case "eq", (extreme, level) if extreme.op in ("min", "max"):
            beyond = "ge" if extreme.op == "min" else "le"
            reached = any_of(*(eq(part, level) for part in extreme.args))
            if not context.normal(level):
                return each(*(make(beyond, part, level) for part in extreme.args), reached)
    if not variables and (guards or body.op == "or"):
        return context.replace(waiting=(*context.waiting, clause))
    match body.op, body.args:
        case "eq", _:
            return equations.equate(context, clause)
        case "ne", (left, right) if isinstance(left.sort, Matrix | Space):
            return each(inner(left - right, left - right) > 0)
        case "psd" | "pd", (square,) if square.sort in SCALARS:
            return each(square > 0 if body.op == "pd" else square >= 0)
        case "psd" | "pd", (square,):
            regular = [det(square) > 0] * (body.op == "pd")
            context = each(eq(square.T, square), *regular)
            return context.replace(definite=(*context.definite, clause))
        case op, (left, right) if op in SIGNS and left.sort in SCALARS:
            if not variables:
                context = add_bound(context, left - right, SIGNS[op])
            elif not known(context, context.normal(left - right), SIGNS[op]):
                context = context.replace(universals=(*context.universals, clause))
            if not SIGNS[op] & NULL and any(t.op == "det" for t in subterms(body)):
                return each(*_inverse_laws(context, left - right), start=context)
    return context


def _inverse_laws(context: Context, nonzero: Term) -> Iterator[Term]:
    words = context.replace(modes=frozenset())
    for factor, times in factors(words, words.normal(nonzero))[1]:
        atom = lone(factor)
        if atom is not None and atom.op == "det" and times > 0:
            square, unit = atom.args[0], identity(shape(atom.args[0])[0])
            yield from (eq(square * square.inv, unit), eq(square.inv * square, unit))


def bounds_of(context: Context, gap: Term, signs: int) -> list[Bound]:
    """What it means that `gap` has one of these signs, factor by factor."""
    poly = context.normal(gap)
    if not poly:
        return [Bound({}, signs)]
    content, reduced = primitive(poly)
    core, direction = simplest(context, poly)
    found = [
        Bound(reduced, of_product(of_number(content), signs)),
        Bound(core, signs if direction == POSITIVE else flipped(signs)),
    ]
    if not signs & NULL:
        found += [Bound(factor, NONZERO) for factor, _ in factors(context, poly)[1]]
    return found


def add_bound(context: Context, gap: Term, signs: int) -> Context:
    signs &= sign(context, context.normal(gap))
    if not signs:
        return context.replace(contradictory=True)
    if signs == NULL:
        return equations.equate(context, Clause((), (), eq(gap, 0)))
    merged = list(context.bounds)
    for bound in bounds_of(context, gap, signs):
        for other in [other for other in merged if other.poly == bound.poly]:
            merged.remove(other)
            bound = Bound(bound.poly, bound.signs & other.signs)
        merged.append(bound)
    return context.replace(bounds=tuple(merged))
