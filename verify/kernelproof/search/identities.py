"""Tactics that cite the algebraic lemmas: inverses, determinants, vanishing squares, binomials."""

from collections.abc import Iterator
from itertools import combinations, permutations

from kernelproof.core.algebra import Context, truth
from kernelproof.core.algebra.evident import chain
from kernelproof.core.algebra.polynomials import UNIT, Monomial, as_term, word_term
from kernelproof.core.build import det, eq, forall, identity, inner
from kernelproof.core.certificates import Goal
from kernelproof.core.sorts import SCALARS
from kernelproof.core.terms import (
    ONE,
    ZERO,
    Term,
    shape,
    subterms,
)
from kernelproof.search.tactics import Plan, Step, closed, opened, plausible, residue

MOST_PAIRS = 3


def structural_lemmas(goal: Goal) -> Iterator[Plan]:
    if steps := consequences(goal):
        yield steps


def consequences(goal: Goal) -> list[Step]:
    """Facts about inverses and vanishing squares, which rewriting cannot find."""
    context, steps = goal.context, []
    for rule in context.rules:
        left, right = rule.clause.body.args
        word = rule.left.word
        square = len(word) > 1 and not rule.clause.variables and shape(left)[0] is shape(left)[1]
        if (
            square
            and shape(word[0]) == shape(left)
            and not any(m.word for m in context.normal(right))
        ):
            first, second = word[0], context.canonical(word_term(word[1:]) * right.inv)
            wanted = eq(second * first, identity(shape(left)[0]))
            if closed(goal.statement, "det"):
                wanted &= eq(det(first) * det(second), 1)
            if not truth(context, wanted):
                steps.append(Step("one_sided_inverse", (first, second)))
    for fact in context.facts:
        if (
            fact.op == "eq"
            and fact.args[0].op == "sum"
            and fact.args[1] is ONE
            and closed(goal.statement, "le", "lt", "ge", "gt")
        ):
            steps.append(Step("one_term", opened(fact.args[0])))  # a probability is at most 1
        if fact.op == "eq" and fact.args[1] is ZERO:
            for node in closed(fact.args[0], "norm", "inner", "matmul", "sum"):
                steps += _vanishing(context, node)
    return steps


def _vanishing(context: Context, node: Term) -> Iterator[Step]:
    """What follows if this part of an equation is both zero and a sum of squares."""
    if node.sort not in SCALARS or context.normal(node):
        return
    if node.op == "sum":
        i, lo, hi, body = opened(node)
        if truth(context, forall(i, lo, hi, body >= 0)) and not truth(
            context, forall(i, lo, hi, eq(body, 0))
        ):
            yield Step("sum_of_zeros", (i, lo, hi, body))
    elif context.normal(last := node.args[-1]):
        if not context.normal(inner(last, last)):
            yield Step("zero_norm", (last,))
        elif len(parts := chain(node)) == 3 and context.normal(parts[1] * last):
            yield Step("null_direction", (parts[1], last))


def equal_arguments(goal: Goal) -> Iterator[Plan]:
    """Two inverses or determinants may be of one matrix, written in two ways."""
    squares = [node.args[0] for node in closed(residue(goal), "inverse", "det")]
    pairs = [(a, b) for a, b in combinations(dict.fromkeys(squares), 2) if a.sort == b.sort]
    for a, b in pairs[:MOST_PAIRS]:
        if plausible(goal, Step("have", (eq(a, b),))):
            yield [Step("have", (eq(a, b),))]


def determinants(goal: Goal) -> Iterator[Plan]:
    steps = [Step("full_rank", node.args) for node in closed(goal.statement, "rank")]
    for node in closed(goal.statement, "det"):
        steps += _determinant_lemmas(goal.context, node.args[0])
        steps += [
            Step("block_determinant", b.args)
            for b in closed(node, "blocks")
            if (b.data, len(b.args)) == (2, 4)
        ]
    zeroed = {
        entry.args[0]
        for fact in goal.context.facts
        for part in subterms(fact)
        if part.op == "eq" and part.args[1] is ZERO and (entry := part.args[0]).op == "entry"
    }
    dets = closed(residue(goal), "det") if zeroed else []
    steps += [Step("triangular_determinant", d.args) for d in dets if d.args[0] in zeroed]
    if steps:
        yield steps


def binomial_sums(goal: Goal) -> Iterator[Plan]:
    for node in closed(goal.statement, "sum"):
        i, body, _, hi = node.args
        parts = list(subterms(body))
        if any(part.op in ("binomial", "factorial") for part in parts):
            bases = [
                p.args[0]
                for p in parts
                if p.op == "pow" and i in p.free and i not in p.args[0].free
            ]
            for a, b in permutations([*bases, ONE, ONE][:2]):
                yield [
                    Step(rule, terms, final=True)
                    for rule, terms in (("binomial_theorem", (a, b, hi)), ("ranges", ()))
                ]


def _determinant_lemmas(context: Context, square: Term) -> Iterator[Step]:
    """det(A + UV) = det(A)·det(I + VA⁻¹U)."""
    poly = context.normal(square)
    if square.sort in SCALARS or len(poly) != 2:
        return
    parts = [as_term({monomial: c}, square) for monomial, c in poly.items()]
    for base, update, monomial in zip(parts, parts[::-1], reversed(poly), strict=True):
        scalar = as_term({Monomial(monomial.factors): poly[monomial]})
        cuts = range(1, len(monomial.word))
        for cut in cuts:
            left, right = word_term(monomial.word[:cut]), word_term(monomial.word[cut:])
            yield Step("sylvester", (scalar * base.inv * left, right))
        if cuts and UNIT not in context.normal(base):
            yield Step(
                "product_of_determinants", (base, identity(shape(base)[0]) + base.inv * update)
            )
