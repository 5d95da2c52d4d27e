"""The logical shape of what an instance must meet, and of what would make a claim fail."""

from collections.abc import Iterator
from typing import NamedTuple

from kernelproof.core.arrays import Value
from kernelproof.core.build import all_of, symmetric, zero_like
from kernelproof.core.sorts import SCALARS
from kernelproof.core.terms import ONE, Term, make, subterms

OPPOSITES = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "le": "gt", "gt": "le"}


class Goal(NamedTuple):
    statement: Term
    bindings: tuple[tuple[Term, Value], ...] = ()

    def about(self, statement: Term) -> "Goal":
        return Goal(statement, self.bindings)


def negation(statement: Term) -> Term:
    match statement.op, statement.args:
        case "not", (inner,):
            return inner
        case "named", (body, *_):
            return negation(body)
        case (("and" | "or"), parts):
            return make("or" if statement.op == "and" else "and", *map(negation, parts))
        case "implies", (premise, conclusion):
            return premise & negation(conclusion)
        case "iff", (a, b):
            return make("iff", a, negation(b))
        case op, sides if op in OPPOSITES:
            return make(OPPOSITES[op], *sides)
    return ~statement


def branches(statement: Term) -> list[Term]:
    """The cases of a statement that is a choice between several, such as ab = 0."""
    match statement.op, statement.args:
        case "or", parts:
            return list(parts)
        case "implies", (premise, conclusion):
            return [negation(premise), premise & conclusion]
        case "eq", (left, right) if left.op == "mul" and right is zero_like(left):
            if all(factor.free for factor in left.args):
                return [make("eq", factor, zero_like(factor)) for factor in left.args]
        case "eq", (left, right) if left.op in ("min", "max"):
            bound = "ge" if left.op == "min" else "le"
            within = [make(bound, part, right) for part in left.args]
            return [all_of(make("eq", part, right), *within) for part in left.args]
        case "eq", (left, right) if left.op == "pow" and right is ONE and left.sort in SCALARS:
            if left.args[1].data == 2:
                return [make("eq", left.args[0], value) for value in (1, -1)]
    return []


def without_inverse(statement: Term) -> Term:
    """A matrix is symmetric or definite if its inverse is, and is easier to choose."""
    match statement.op, statement.args:
        case (("psd" | "pd"), (square,)) if square.op == "inverse":
            return make("pd", square.args[0])
        case "eq", (left, right):
            for a, b in ((left, right), (right, left)):
                if a.op == "inverse" and b in (a.T, a.args[0].T.inv):
                    return symmetric(a.args[0])
    return statement


def aims(statement: Term) -> Iterator[Term]:
    """Where a statement is put to the test, if values drawn at random would seldom get there.

    That is where its premises hold, where an inequality is reversed, and where two things that
    should differ are equal. An equation that is false is false nearly everywhere.
    """
    match statement.op, statement.args:
        case "and", parts:
            for part in parts:
                yield from aims(part)
        case "named", (body, *_):
            yield from aims(body)
        case "implies", (premise, conclusion):
            yield premise
            yield from (premise & aim for aim in aims(conclusion))
        case "iff", (a, b):
            yield from (a, b, negation(statement))
        case "forall", (i, body, lo, hi):
            yield from (~make("forall", i, negation(aim), lo, hi) for aim in aims(body))
        case (("lt" | "gt"), sides):
            yield from (make("eq", *sides), negation(statement))
        case (("le" | "ge" | "ne" | "or" | "not"), _):
            yield negation(statement)


def is_worth_imposing(condition: Term) -> bool:
    """Other side conditions nearly always hold, and a draw where they do not is thrown away."""
    ranges = []
    while condition.op == "forall":
        i, condition, lo, hi = condition.args
        ranges += [lo <= i, i <= hi]
    if (
        condition in ranges
        or condition.op == "implies"
        or (condition.op == "ne" and condition.size > 4)
    ):
        return False
    return not any(node.op in ("det", "exp", "every", "integral") for node in subterms(condition))
