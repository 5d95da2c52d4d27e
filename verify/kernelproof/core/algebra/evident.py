"""Signs that can be read off a term's shape: squares, norms, and definite quadratic forms."""

from functools import reduce

from kernelproof.core.algebra.context import Context, remembered
from kernelproof.core.algebra.polynomials import as_term, constant, minus, word_term
from kernelproof.core.algebra.quotients import COMPOUND
from kernelproof.core.algebra.signs import (
    ANY,
    AT_LEAST_0,
    AT_MOST_0,
    NEGATIVE,
    NONZERO,
    NULL,
    POSITIVE,
    finite,
    flipped,
    known,
    of_power,
    of_product,
    of_sum,
    sign,
    within,
)
from kernelproof.core.build import INFINITY, det, inner
from kernelproof.core.sorts import SCALARS, SIZE
from kernelproof.core.terms import ONE, Term, shape, substitute


@remembered
def of_term(context: Context, node: Term) -> int:
    """Sees what expanding hides, such as that (x − y)² + 1 is positive."""
    signs = sign(context, context.normal(node))
    return signs if signs in (NEGATIVE, NULL, POSITIVE) else signs & _by_shape(context, node)


def _of_atom(context: Context, atom: Term) -> int:
    return of_term(context, atom) if atom.op in COMPOUND else _by_shape(context, atom)


of_atom = remembered(_of_atom, meanwhile=ANY)


def _by_shape(context: Context, node: Term) -> int:
    def of(part: Term) -> int:
        return of_term(context, part)

    match node.op, node.args:
        case "exp" | "pi" | "cosh", _:
            return POSITIVE
        case "symbol", _ if node.sort is SIZE:
            return POSITIVE
        case "indicator" | "pos" | "rank" | "norm" | "binomial", _:
            return AT_LEAST_0
        case "named", (body, *_):
            return of(body)
        case "add", parts:
            return of_sum(map(of, parts))
        case "neg", (part,):
            return flipped(of(part))
        case "mul" | "div", (left, right):
            return of_power(of(left), 2) if left is right else of_product(of(left), of(right))
        case "abs", (part,):
            return of_power(of(part), 2)
        case "pow", (base, exponent) if exponent.op == "number" and exponent.data % 1 == 0:
            return of_power(of(base), exponent.data) if exponent.data else POSITIVE
        case "pow" | "sqrt" | "gamma", (base, *_) if within(of(base), AT_LEAST_0):
            return of(base) | POSITIVE
        case "log", (part,) if of(part) == POSITIVE:
            return sign(context, minus(context.normal(part), constant(1)))
        case "cases", (_, yes, no):
            return of(yes) | of(no)
        case "max" | "min", parts:
            side = AT_LEAST_0 if node.op == "max" else AT_MOST_0
            found = [of(part) for part in parts]
            beyond = [signs | side & NONZERO for signs in found if within(signs, side)]
            return reduce(int.__and__, beyond, reduce(int.__or__, found))
        case "sum" | "maximum", (_, _, lo, hi):
            occupied = not finite(hi) or known(context, context.normal(hi - lo), AT_LEAST_0)
            each = of(context.opened(node)[1])
            return of_sum([each, each]) | (0 if occupied and finite(lo) else NULL)
        case "integral", (x, body, lo, hi) if ascending(context, lo, hi):
            each = of(substitute(body, {x: context.generic(x.sort, (lo, hi), node.free)}))
            return of_sum([each, each]) | NULL
        case "inner", (left, right):
            if context.normal(left) == context.normal(right):
                return AT_LEAST_0
            if right.op == "mul" and left in right.args:
                return of(right.args[right.args[0] is left] * inner(left, left))
            return ANY if shape(left)[0] is ONE else definiteness(context, left.T * right) | NULL
        case "matmul", _:
            return definiteness(context, node)
        case "trace", (square,):
            return definiteness(context, square)
        case "det", (square,):
            signs = definiteness(context, square)
            return signs if within(signs, AT_LEAST_0) else ANY
    return ANY


def ascending(context: Context, lo: Term, hi: Term) -> bool:
    if finite(lo) and finite(hi):
        return known(context, context.normal(hi - lo), AT_LEAST_0)
    return (finite(lo) or lo is -INFINITY) and (finite(hi) or hi is INFINITY)


def _definiteness(context: Context, square: Term) -> int:
    """The signs that the eigenvalues can have, if the matrix is seen to be symmetric; else ANY."""
    signs = _definite_as_written(context, square) & _definite_by_facts(context, square)
    if square.sort not in SCALARS and (normal := context.canonical(square)) is not square:
        signs &= definiteness(context, normal)
    return signs


definiteness = remembered(_definiteness, meanwhile=ANY)


def _definite_as_written(context: Context, square: Term) -> int:
    def of(part: Term) -> int:
        return (of_term if part.sort in SCALARS else definiteness)(context, part)

    match square.op, square.args:
        case "identity", _:
            return POSITIVE
        case "zeros", _:
            return NULL
        case "named" | "inverse" | "transpose", (part, *_):
            return of(part)
        case "neg", (part,):
            return flipped(of(part))
        case "add", parts:
            return of_sum(map(of, parts))
        case "mul" | "div", (left, right):
            return of_product(of(left), of(right))
        case "sum", _:
            return of_sum([of(context.opened(square)[1])] * 2) | NULL
        case "diag", (vector,):
            index = context.generic(SIZE, (ONE, shape(vector)[0]), vector.free)
            return of_sum([of(vector[index, 1])] * 2)
        case "matmul", _:
            return _congruent(context, chain(square))
    return ANY


def _congruent(context: Context, word: list[Term]) -> int:
    """BᵀMB is as definite as M, but for the null space of B."""
    for size in range(len(word) // 2, 0, -1):
        left, right = word_term(tuple(word[:size])), word_term(tuple(word[-size:]))
        if shape(left.T) == shape(right) and context.normal(left.T) == context.normal(right):
            middle = tuple(word[size:-size])
            signs = definiteness(context, word_term(middle)) if middle else POSITIVE
            rows, columns = shape(right)
            if columns is ONE and middle and signs == POSITIVE:
                full = known(context, context.normal(inner(right, right)), NONZERO)
            else:
                full = rows is columns and known(context, context.normal(det(right)), NONZERO)
            return signs if full else signs | NULL
    return ANY


def chain(product: Term) -> list[Term]:
    if product.op != "matmul":
        return [product]
    return [factor for part in product.args for factor in chain(part)]


def _definite_by_facts(context: Context, square: Term) -> int:
    from kernelproof.core.algebra.logic import definite_facts  # which normalises them

    signs = ANY
    for fact in [] if square.sort in SCALARS else definite_facts(context, square):
        (other,) = fact.args
        mine, theirs = context.normal(square), context.normal(other)
        if theirs and theirs.keys() <= mine.keys():
            rest = as_term(minus(mine, theirs), square)
            if len(context.normal(rest)) < len(mine):
                given = POSITIVE if fact.op == "pd" else AT_LEAST_0
                signs &= of_sum([given, definiteness(context, rest)])
    return signs
