"""Equations as rewrite rules: which way to read one, and where it applies.

A quantified rule is matched by trying it at likely values and comparing normal forms, which needs
no knowledge of the symmetries of atoms.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import permutations

from kernelproof.core.algebra.context import Clause, Context, Rule, remembered
from kernelproof.core.algebra.instances import assignments
from kernelproof.core.algebra.polynomials import (
    UNIT,
    Monomial,
    Poly,
    as_term,
    integer_valued,
    leading,
    lone,
    merge,
    minus,
    power_of,
    quotient,
    rank,
    scale,
    single,
)
from kernelproof.core.algebra.signs import NONZERO, known
from kernelproof.core.sorts import INTEGERS
from kernelproof.core.terms import Term, make, substitute, subterms


def oriented(context: Context, clause: Clause, poly: Poly) -> Rule:
    """The rule for poly = 0: solved for an unknown if it can be, else for its leading monomial."""
    like, written = clause.body.args[0], lone(context.normal(clause.body.args[0]))

    def units(monomial: Monomial, unknown: Term | None = None) -> Monomial:
        others = (f for f in monomial.factors if f[0] is not unknown)
        return Monomial(
            frozenset(f for f in others if known(context, context.normal(f[0]), NONZERO))
        )

    holders = Counter(symbol for monomial in poly for symbol in monomial.free)
    scalar = not any(monomial.word for monomial in poly)

    def solvable(monomial: Monomial, unknown: Term) -> bool:
        if unknown is written and unknown.op == "inverse" and monomial == Monomial(word=(unknown,)):
            return unknown not in subterms(as_term(minus(poly, {monomial: poly[monomial]}), like))
        head = unknown
        while head.op in ("apply", "entry"):
            head = head.args[0]
        if head.op != "symbol" or head in clause.variables or holders[head] > 1:
            return False
        if not holders.keys() & clause.variables <= unknown.free:
            return False
        if unknown.sort in INTEGERS:
            alone = power_of(unknown)
            return scalar and monomial == alone and integer_valued(scale(poly, 1 / poly[monomial]))
        weight = units(monomial, unknown)
        alone = power_of(unknown) if scalar else Monomial(word=(unknown,))
        return head not in weight.free and monomial == merge(weight, alone)

    choices = [(m, part) for m in poly for part in m.parts if solvable(m, part)]
    if choices:
        top, unknown = max(choices, key=lambda c: (-len(c[0].parts), c[1] is written, c[1].key))
        divisor = units(top, unknown)
    else:
        top = leading(poly)
        # A scalar equation keeps its factors: dividing by them could leave nothing to rewrite.
        divisor = units(top) if top.word else UNIT
        whole = {Monomial(m.factors): c for m, c in poly.items() if m.word == top.word}
        if top.word and len(whole) > 1 and known(context, whole, NONZERO):
            others = {m: c for m, c in poly.items() if m.word != top.word}
            right = -as_term(others, like) / as_term(whole)
            return _rule(context, clause, Monomial(word=top.word), right)
    left = Monomial(top.factors - divisor.factors, top.word)
    others = scale(minus({top: poly[top]}, poly), 1 / poly[top])
    right = as_term(others, like)
    return _rule(
        context, clause, left, right / as_term(single(divisor)) if divisor != UNIT else right
    )


def _rule(context: Context, clause: Clause, left: Monomial, right: Term) -> Rule:
    from kernelproof.core.algebra.sums import unnested  # which applies the rules in turn

    equation = make("eq", as_term(single(left), right), right)
    atom = lone(single(left))
    opened: tuple[tuple[Term, ...], Term] = ((), equation.args[0])
    if atom is not None and not left.word:
        opened = unnested(context, atom, equation.free.union(clause.variables))
    return Rule(clause._replace(body=equation), left, *opened)


def matching(context: Context, monomial: Monomial) -> Iterator[tuple[Monomial, Term]]:
    """Left and right sides of the rules, and instances of rules, that may apply to a monomial."""
    context.budget.spend(len(context.rules) // 4)
    free = monomial.free if context.rules else frozenset()
    for rule in context.rules:
        clause = rule.clause
        if bool(rule.left.word) > bool(monomial.word):
            continue
        if not clause.variables:
            if rule.left.parts[-1] in monomial.parts:
                yield rule.left, clause.body.args[1]
        elif not rule.summed and rule.pattern.free.difference(clause.variables) <= free:
            for values in assignments(context, clause, rule.pattern, monomial.parts):
                if found := _instance(context, rule, tuple(values.items())):
                    yield found


@remembered
def ground(context: Context) -> Context:
    """Without the quantified rules, which would rewrite their own instances."""
    return context.replace(
        rules=tuple(r for r in context.rules if not r.clause.variables and not r.summed)
    )


@remembered
def _instance(
    context: Context, rule: Rule, pairs: tuple[tuple[Term, Term], ...]
) -> tuple[Monomial, Term] | None:
    from kernelproof.core.algebra.logic import allowed  # which normalises the guards

    plain, values = ground(context), dict(pairs)
    if not all(allowed(plain, substitute(guard, values)) for guard in rule.clause.guards):
        return None
    left, right = (
        plain.normal(substitute(rule.pattern, values)),
        substitute(rule.clause.body.args[1], values),
    )
    if len(left) != 1 or UNIT in left:
        return None
    ((monomial, coefficient),) = left.items()
    # A symmetry such as k(x, y) = k(y, x) is used only downhill.
    symmetry = rule.pattern.free <= rule.clause.body.args[1].free and not rule.summed
    if symmetry and any(rank(other) >= rank(monomial) for other in plain.normal(right)):
        return None
    return monomial, right if coefficient == 1 else right / as_term({UNIT: coefficient})


def simplify_scalars(context: Context, monomial: Monomial) -> Poly | None:
    if monomial.factors:
        for left, right in matching(context, Monomial(monomial.factors)):
            if (rest := quotient(monomial, left)) is not None:
                return context.times(
                    single(Monomial(rest.factors, monomial.word)), context.normal(right)
                )
    return None


def contraction(
    context: Context, indices: tuple[Term, ...], monomial: Monomial
) -> tuple[tuple[Term, ...], Poly] | None:
    """Use a rule such as Σₖ AᵢₖBₖⱼ = δᵢⱼ inside a bigger sum: the indices and summand left."""
    for rule in context.rules:
        variables = rule.clause.variables
        if (
            not rule.summed
            or not rule.pattern.free.difference(variables, rule.summed) <= monomial.free
        ):
            continue
        for values in assignments(context, rule.clause, rule.pattern, monomial.parts):
            ranges = [
                tuple(context.canonical(substitute(end, values)) for end in context.ranges[index])
                for index in rule.summed
            ]
            unused = [i for i in indices if all(i not in v.free for v in values.values())]
            for chosen in permutations(unused, len(ranges)):
                if [context.ranges[index] for index in chosen] != ranges:
                    continue
                pairs = (*values.items(), *zip(rule.summed, chosen, strict=True))
                found = _instance(context, rule, pairs)
                rest = quotient(monomial, found[0]) if found else None
                if found and rest is not None and rest.free.isdisjoint(chosen):
                    left = tuple(index for index in indices if index not in chosen)
                    return left, context.times(single(rest), context.normal(found[1]))
    return None
