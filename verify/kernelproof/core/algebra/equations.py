"""Adding an equation to the rules, and redoing the rules and bounds that it changes."""

from kernelproof.core.algebra import entries, facts, rules
from kernelproof.core.algebra.context import Clause, Context, Rule
from kernelproof.core.algebra.polynomials import (
    UNIT,
    Monomial,
    Poly,
    as_term,
    leading,
    minus,
    single,
)
from kernelproof.core.algebra.quotients import cleared, expanded, factors
from kernelproof.core.algebra.signs import NONZERO, SIGNS, known
from kernelproof.core.build import det, eq, forall
from kernelproof.core.sorts import INT, SCALARS, Matrix
from kernelproof.core.terms import ZERO, Term, fresh, make, shape, substitute, subterms, symbol

LONGEST_BY_ENTRIES = 3
RELATION = {signs: op for op, signs in SIGNS.items()}


def equate(context: Context, clause: Clause) -> Context:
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
            context = facts.add_bound(context, as_term(bound.poly), bound.signs)
    for rule in redone:
        context = _add_rule(context, rule.clause)
    return facts.wake(context)


def with_entries(context: Context, rule: Rule) -> Context:
    """A rule between matrices, entry by entry."""
    word, (left, right) = rule.left.word, rule.clause.body.args
    composite = any(letter.op == "inverse" and letter.args[0].op == "add" for letter in word)
    if composite or len(word) > LONGEST_BY_ENTRIES or not isinstance(left.sort, Matrix):
        return context
    i, j = (fresh(symbol(name, INT), rule.clause.body.free) for name in "ij")
    written = entries.written(context, word, i, j)
    equation = eq(as_term(single(Monomial(rule.left.factors))) * written, right[i, j])
    return facts.learn(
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
        context = facts.learn(
            context, Clause((), (), make(RELATION[bound.signs], as_term(bound.poly), ZERO))
        )
    for old in stale:
        context = _add_rule(context, _apart(context, old.clause))
    return context


def _apart(context: Context, clause: Clause) -> Clause:
    """With variables of which the facts say nothing: what holds of one i does not hold of all."""
    if context.symbols().isdisjoint(clause.variables):
        return clause
    names: dict[Term, Term] = {}
    for old in clause.variables:
        ends = tuple(substitute(end, names) for end in context.ranges[old])
        names[old] = context.generic(old.sort, ends, names.values())
    guards = tuple(substitute(guard, names) for guard in clause.guards)
    return Clause(tuple(names.values()), guards, substitute(clause.body, names))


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
