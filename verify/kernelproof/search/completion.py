"""Bounded Knuth–Bendix completion: where two rules overlap, their results must be equal.

For words this is noncommutative Buchberger, and for scalars the ordinary kind.
"""

from collections.abc import Iterator

from kernelproof.core.algebra import Context, truth
from kernelproof.core.algebra.polynomials import Exponent, Monomial, as_term, merge, rank, single
from kernelproof.core.algebra.scalars import vanishes
from kernelproof.core.build import eq
from kernelproof.core.certificates import Goal, knowing
from kernelproof.core.terms import Term, subterms
from kernelproof.search.tactics import Plan, Step

MOST_NEW_RULES = 40


def overlaps(goal: Goal) -> Iterator[Plan]:
    if any(node.op == "blocks" for node in subterms(goal.statement)):
        return  # their products are known already, and index notation does better
    steps: list[Step] = []
    seen: set[tuple[Term, Term]] = set()
    while len(steps) < MOST_NEW_RULES and not truth(*goal):
        for _, sides in sorted(_critical_pairs(goal.context), key=lambda pair: rank(pair[0])):
            if sides not in seen:
                seen.add(sides)
                if not vanishes(goal.context, goal.context.normal(sides[0] - sides[1])):
                    goal = knowing(goal, eq(*sides))
                    steps.append(Step("regroup", sides))
                    break
        else:
            break
    if steps and (len(steps) < MOST_NEW_RULES or truth(*goal)):
        yield steps


def _critical_pairs(context: Context) -> Iterator[tuple[Monomial, tuple[Term, Term]]]:
    """Each monomial that two rules can rewrite, bracketed so that either acts first."""
    sides = [(r.left, r.clause.body.args[0]) for r in context.rules if not r.clause.variables]
    for first, left in sides:
        for second, right in sides:
            context.budget.spend()
            a, b = first.word, second.word
            shares = [k for k in range(1, min(len(a), len(b)) + 1) if a[-k:] == b[:k]]
            if (
                not b
                and first is not second
                and {x for x, _ in first.factors} & {x for x, _ in second.factors}
            ):
                shares = [0]
            for shared in shares:
                if first is second and shared == len(a):
                    continue
                after = Monomial(_missing(first, second), b[shared:])
                before = Monomial(_missing(second, first), a[: len(a) - shared])
                pair = left * as_term(single(after)), as_term(single(before)) * right
                yield merge(first, after), pair


def _missing(present: Monomial, wanted: Monomial) -> frozenset[tuple[Term, Exponent]]:
    have = dict(present.factors)
    return frozenset(
        (atom, k - have.get(atom, 0)) for atom, k in wanted.factors if k > have.get(atom, 0)
    )
