"""Taking a statement as a fact, and asking whether one follows from the facts."""

from collections.abc import Iterator

from kernelproof.core.algebra import entries, evident, rules
from kernelproof.core.algebra.context import Bound, Clause, Context, Rule, remembered
from kernelproof.core.algebra.instances import assignments
from kernelproof.core.algebra.polynomials import (
    UNIT,
    Monomial,
    Poly,
    as_term,
    leading,
    lone,
    minus,
    primitive,
    single,
)
from kernelproof.core.algebra.scalars import vanishes
from kernelproof.core.algebra.signs import (
    AT_LEAST_0,
    NONZERO,
    NULL,
    POSITIVE,
    SIGNS,
    cleared,
    expanded,
    factors,
    finite,
    flipped,
    known,
    of_number,
    of_product,
    sign,
    simplest,
    within,
)
from kernelproof.core.algebra.sums import members
from kernelproof.core.build import all_of, any_of, det, eq, forall, identity, implies, inner
from kernelproof.core.sorts import INT, INTEGERS, SCALARS, Matrix, Space
from kernelproof.core.terms import ONE, ZERO, Term, fresh, make, shape, substitute, subterms, symbol

OPPOSITE = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "gt": "le", "le": "gt"}
LONGEST_BY_ENTRIES = 3
RELATION = {signs: op for op, signs in SIGNS.items()}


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
            return truth(assume(context, premise), conclusion) or None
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


def assume(context: Context, *statements: Term) -> Context:
    for statement in map(pushed, statements):
        if statement.op == "and":
            context = assume(context, *statement.args)
        else:
            context = context.replace(facts=tuple(dict.fromkeys((*context.facts, statement))))
            context = _learn(context, Clause((), (), statement))
            if context.indices is not None and about_indices(statement):
                context = context.replace(indices=assume(context.indices, statement))
            context = _wake(context)
    return context


def _wake(context: Context) -> Context:
    """Learn the facts whose guards, or all but one of whose alternatives, are now decided."""
    for clause in context.waiting:
        open_parts = [p for p in _alternatives(clause) if truth(context, p) is not False]
        if len(open_parts) < 2:
            rest = context.replace(waiting=tuple(c for c in context.waiting if c != clause))
            return assume(rest, *open_parts) if open_parts else rest.replace(contradictory=True)
    return context


def _alternatives(clause: Clause) -> list[Term]:
    bodies = clause.body.args if clause.body.op == "or" else [clause.body]
    return [*(~guard for guard in clause.guards), *bodies]


def _learn(context: Context, clause: Clause) -> Context:
    variables, guards, body = clause.variables, clause.guards, pushed(clause.body)
    clause = clause._replace(body=body)

    def each(*parts: Term, start: Context = context) -> Context:
        for part in parts:
            start = _learn(start, Clause(variables, guards, part))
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
            return _learn(context, Clause((*variables, variable), guards + ranges, inside))
        case "implies", (premise, conclusion):
            return _learn(context, Clause(variables, (*guards, premise), conclusion))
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
            return _equate(context, clause)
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
                context = _bound(context, left - right, SIGNS[op])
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


def _bounds(context: Context, gap: Term, signs: int) -> list[Bound]:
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


def _bound(context: Context, gap: Term, signs: int) -> Context:
    signs &= sign(context, context.normal(gap))
    if not signs:
        return context.replace(contradictory=True)
    if signs == NULL:
        return _equate(context, Clause((), (), eq(gap, 0)))
    merged = list(context.bounds)
    for bound in _bounds(context, gap, signs):
        for other in [other for other in merged if other.poly == bound.poly]:
            merged.remove(other)
            bound = Bound(bound.poly, bound.signs & other.signs)
        merged.append(bound)
    return context.replace(bounds=tuple(merged))


def _equate(context: Context, clause: Clause) -> Context:
    left, right = clause.body.args
    if not isinstance(left.sort, Matrix):
        return _add_rule(context, clause)
    # Taken first: under the new rule, the transpose would say only that 0 = 0.
    mirror = eq(context.canonical(left.T), context.canonical(right.T))
    return _add_rule(_add_rule(context, clause), clause._replace(body=mirror))


def refined(context: Context, mode: str) -> Context:
    """The same facts under a finer normal form."""
    changed = {"entries": {"trace", "det", "inverse"}, "ranges": {"sum", "integral"}}[mode]

    def altered(node: Term) -> bool:
        return any(part.op in changed for part in subterms(node))

    redone = [rule for rule in context.rules if not rule.left.word and altered(rule.clause.body)]
    kept = tuple(rule for rule in context.rules if rule not in redone)
    context = context.replace(modes=context.modes | {mode}, rules=kept)
    for bound in context.bounds:
        if altered(as_term(bound.poly)):
            context = _bound(context, as_term(bound.poly), bound.signs)
    for rule in redone:
        context = _add_rule(context, rule.clause)
    return _wake(context)


def with_entries(context: Context, rule: Rule) -> Context:
    """A rule between matrices, entry by entry."""
    word, (left, right) = rule.left.word, rule.clause.body.args
    composite = any(letter.op == "inverse" and letter.args[0].op == "add" for letter in word)
    if composite or len(word) > LONGEST_BY_ENTRIES or not isinstance(left.sort, Matrix):
        return context
    i, j = (fresh(symbol(name, INT), rule.clause.body.free) for name in "ij")
    written = entries.written(context, word, i, j)
    equation = eq(as_term(single(Monomial(rule.left.factors))) * written, right[i, j])
    return _learn(
        context,
        rule.clause._replace(
            body=forall(i, 1, shape(left)[0], forall(j, 1, shape(left)[1], equation))
        ),
    )


def _reduced(context: Context, equation: Term) -> Poly:
    """A polynomial that is zero exactly when the equation holds."""
    left, right = equation.args
    poly = cleared(context, minus(context.normal(left), context.normal(right)))[0]
    if left.sort not in SCALARS or not poly:
        return _cancelled(context, poly)
    found = factors(context, poly)[1]
    kept = [factor for factor, _ in found if not known(context, factor, NONZERO)]
    return context.times(*(_radicand(context, factor) for factor in kept))


def _cancelled(context: Context, poly: Poly) -> Poly:
    """Without an invertible letter that all the words begin or end with."""
    for end, rest in ((slice(1), slice(1, None)), (slice(-1, None), slice(-1))):
        shared = {monomial.word[end] for monomial in poly}
        letter = next(iter(shared), ())
        square = len(shared) == len(letter) == 1 and not det(*letter).fault
        if square and known(context, context.normal(det(*letter)), NONZERO):
            return _cancelled(
                context, {Monomial(m.factors, m.word[rest]): c for m, c in poly.items()}
            )
    return poly


def _radicand(context: Context, factor: Poly) -> Poly:
    """A root is zero with what is under it."""
    parts = leading(factor).parts
    return expanded(context, parts[0]) if len(factor) == len(parts) == 1 else factor


def _add_rule(context: Context, clause: Clause) -> Context:
    context.budget.spend(5)
    poly = _reduced(context, clause.body)
    if not poly:
        return context
    if leading(poly) == UNIT:
        return context if clause.variables else context.replace(contradictory=True)
    rule = rules.oriented(context, clause, poly)
    if clause.variables and any(part.op == "indicator" for part in rule.left.parts):
        return context  # of use only once it is instantiated and split into cases
    seen = rule.left in context.retired
    stale = [
        old for old in context.rules if not seen and _rewrites(rule, old.clause.body.args[0], old)
    ]
    unsure = [bound for bound in context.bounds if _rewrites(rule, as_term(bound.poly))]
    context = context.replace(
        rules=(*(old for old in context.rules if old not in stale), rule),
        retired=context.retired | {old.left for old in stale},
    )
    for bound in unsure:
        context = _learn(
            context, Clause((), (), make(RELATION[bound.signs], as_term(bound.poly), ZERO))
        )
    for old in stale:
        context = _add_rule(context, old.clause)
    return context


def _rewrites(rule: Rule, target: Term, holder: Rule | None = None) -> bool:
    """Whether a new rule may change the normal form of `target`, the left side of `holder`."""
    if rule.clause.variables or rule.summed:
        symbols = rule.pattern.free.difference(rule.clause.variables, rule.summed)
        kinds = {part.op for part in rule.left.parts}
        return symbols <= target.free and kinds <= {part.op for part in subterms(target)}
    needed, word = set(rule.left.parts), rule.left.word
    if holder is None or not word:
        return needed <= set(subterms(target))
    outer = holder.left.word
    inside = any(outer[k : k + len(word)] == word for k in range(len(outer)))
    return inside or any(needed <= set(subterms(part)) - {part} for part in holder.left.parts)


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
    return _bounds(_before(context, 0 if linear else place), gap, SIGNS[body.op])


def allowed(context: Context, guard: Term) -> bool:
    return bool(truth((about_indices(guard) and context.indices) or context, guard))


def about_indices(statement: Term) -> bool:
    return all(symbol.sort in INTEGERS for symbol in statement.free)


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
