"""Derivatives and limits, as terms.

Just beside a point, each condition of a piecewise term is settled, so the term is smooth there.
A derivative that exists equals the derivative of the branch to the right. Where the result would
not be defined, the derivative or limit stays an atom.
"""

from contextlib import suppress
from math import factorial

from kernelproof.core.algebra.context import Context, normalises, remembered
from kernelproof.core.algebra.differentials import Unsupported, differential, renamed
from kernelproof.core.algebra.gradients import adjoint, jacobian
from kernelproof.core.algebra.logic import truth
from kernelproof.core.algebra.piecewise import as_cases
from kernelproof.core.algebra.polynomials import Poly, as_term, by_power
from kernelproof.core.algebra.polynomials import value as constant_value
from kernelproof.core.algebra.regularity import rough, singular
from kernelproof.core.algebra.signs import SIGNS, finite
from kernelproof.core.build import (
    INFINITY,
    cases,
    eq,
    exp,
    inner,
    log,
    sqrt,
    zero_like,
)
from kernelproof.core.claims import conditions
from kernelproof.core.sorts import REAL, SCALARS
from kernelproof.core.terms import (
    ONE,
    ZERO,
    Term,
    fresh,
    make,
    rebuild,
    substitute,
    subterms,
    symbol,
)

UNDEFINED = ONE / 0
HIGHEST_POLE = 4
NOT_SMOOTH = {
    "derivative",
    "limit",
    "floor",
    "rank",
    "norm",
    "maximum",
    "forall",
    "every",
    "psd",
    "pd",
}


@normalises("derivative", "limit")
def _calculus(context: Context, node: Term, x: Term, body: Term, at: Term) -> Poly:
    try:
        result = (_derivative if node.op == "derivative" else _limit)(context, node)
        if _has_value(context, result):
            return context.normal(result)
    except Unsupported:
        pass
    variable = context.generic(x.sort, (), node.free)
    body = substitute(body, {x: variable})
    return context.atom(rebuild(node.op, (variable, body, context.canonical(at)), node.data))


def _limit(context: Context, node: Term) -> Term:
    x, body, at = node.args
    if at in (INFINITY, -INFINITY):
        far = 1 / (near := fresh(symbol("u"), node.free)) * (1 if at is INFINITY else -1)
        return _one_sided(context, near, substitute(body, {x: far}), ZERO, 1)
    if x.sort is not REAL or not finite(at):
        raise Unsupported
    sides = [side for mark, side in (("+", 1), ("-", -1)) if node.data in (mark, None)]
    values = [_one_sided(context, x, body, at, side) for side in sides]
    if not truth(context, eq(values[0], values[-1])):
        raise Unsupported
    return values[0]


def _one_sided(context: Context, old: Term, body: Term, at: Term, side: int) -> Term:
    """By continuity: of the term as written, or else once common factors have cancelled."""
    x = fresh(old, body.free | at.free | context.symbols())
    near = context.generic(
        REAL, (at, INFINITY) if side > 0 else (-INFINITY, at), body.free | at.free
    )
    for cancelled in (False, True):
        form = substitute(body, {old: near})
        form = substitute(context.canonical(form) if cancelled else form, {near: x})
        with suppress(Unsupported):
            value = substitute(_beside(context, form, x, at, side), {x: at})
            if _has_value(context, value):
                return value
    if body.op == "pow" and old in body.args[1].free:
        return exp(_one_sided(context, old, body.args[1] * log(body.args[0]), at, side))
    return _by_taylor(context, substitute(body, {old: at + side * x}), x)


def _by_taylor(context: Context, body: Term, x: Term) -> Term:
    """The limit as x falls to 0 of N(x)/xᵐ, where N is smooth and vanishes to order m."""
    near = context.generic(REAL, (ZERO, INFINITY), body.free)
    poly = context.normal(substitute(body, {x: near}))
    order = -min(by_power(poly, near), default=0)
    if body.sort not in SCALARS or order not in range(1, HIGHEST_POLE + 1):
        raise Unsupported
    top = substitute(context.canonical(near**order * as_term(poly)), {near: x})
    top = _beside(context, top, x, ZERO, 1)
    for _ in range(int(order)):
        value = substitute(top, {x: ZERO})
        if not _has_value(context, value) or context.normal(value):
            raise Unsupported
        top = _slope(top, x)
    if not _has_value(context, value := substitute(top, {x: ZERO})):
        raise Unsupported
    return value / factorial(int(order))


def _has_value(context: Context, node: Term) -> bool:
    return not node.fault and all(truth(context, c) for c in conditions(node))


@remembered
def _derivative(context: Context, node: Term) -> Term:
    old, body, at = node.args
    x = fresh(old, node.free | context.symbols())
    body = substitute(body, {old: x})
    smooth = _beside(context, body, x, at, 1)
    if x.sort is REAL or body.sort in SCALARS:
        return substitute(_slope(smooth, x), {x: at})
    step = fresh(symbol("h", x.sort), smooth.free | at.free | {x} | context.symbols())
    change = differential(smooth, x, step)
    if change is None:
        return zero_like(node)
    change = substitute(change, {x: at})
    # The normal form holds at this point only, so it cannot be differentiated again.
    if not _has_value(context, change):
        raise Unsupported
    return jacobian(context.canonical(change), step)


def _slope(smooth: Term, x: Term) -> Term:
    """The derivative in a real, or the gradient of a real."""
    step = ONE if x.sort is REAL else fresh(symbol("h", x.sort), smooth.free | {x})
    change = differential(smooth, x, step)
    if change is None:
        return zero_like(smooth if x.sort is REAL else x)
    return change if x.sort is REAL else adjoint(change, ONE, step)


def _beside(context: Context, root: Term, x: Term, at: Term, side: int) -> Term:
    """Equal to `root` for x just to one side of `at`, and with no x in any condition."""
    done: dict[Term, Term] = {}

    def visit(node: Term) -> Term:
        if x not in node.free or not node.args:
            return node
        if node not in done:
            context.budget.spend()
            done[node] = smoothed(node)
        return done[node]

    def smoothed(node: Term) -> Term:
        match node.op, node.args:
            case "named", (body, *_):
                return visit(body)
            case "derivative", (variable, body, _) if variable.sort is REAL or body.sort in SCALARS:
                if node.args[2] is x and (variable is x or x not in body.free):
                    return _slope(visit(substitute(body, {variable: x})), x)
                return visit(_derivative(context, node))
            case "integral", _ if _delicate(node, x):
                anywhere = context.generic(x.sort, (), node.free)
                value = context.canonical(substitute(node, {x: anywhere}))
                if any(t.op == "integral" and _delicate(t, anywhere) for t in subterms(value)):
                    raise Unsupported
                return visit(substitute(value, {anywhere: x}))
            case "pow", (base, power) if x in power.free:
                return visit(exp(power * log(base)))
            case "pow", (base, power) if base.op == "norm" and power.op == "number":
                if base.data is None and power.data % 2 == 0:
                    return visit(inner(*base.args, *base.args) ** (power.data / 2))
            case "norm", (operand,) if node.data is None:
                return visit(
                    abs(operand) if operand.sort in SCALARS else sqrt(inner(operand, operand))
                )
            case relation, (left, right) if relation in SIGNS and left.sort in SCALARS:
                return _settled(context, relation, visit(left - right), x, at, side)
        if as_cases(node) is not node:
            return visit(as_cases(node))
        if node.op in SIGNS or node.op in NOT_SMOOTH:
            raise Unsupported
        node = renamed(node, at.free | {x} | context.symbols())
        if node.op in ("sum", "product") and not all(
            finite(e) and x not in e.free for e in node.args[2:]
        ):
            raise Unsupported
        smooth = rebuild(node.op, tuple(map(visit, node.args)), node.data)
        if node.op == "integral" and singular(smooth.args[1], smooth.args[0]):
            # The area from x to 2x need not vanish at a pole. This has no value at one.
            t, body, *ends = smooth.args
            for end in (end for end in ends if x in end.free):
                smooth += 0 * substitute(body, {t: substitute(end, {x: at})})
        return smooth

    return visit(root)


def _delicate(area: Term, x: Term) -> bool:
    """Whether a limit or derivative in x might not pass under this integral."""
    t, body, lo, hi = area.args
    if x not in area.free:
        return False
    improper = not (finite(lo) and finite(hi)) or singular(body, t)
    return (improper and x in body.free) or rough(body, t, x)


def _settled(context: Context, relation: str, gap: Term, x: Term, at: Term, side: int) -> Term:
    """Whether `gap` stands in the relation to 0 just beside `at`: at a tie, its slope decides."""
    tie, value = UNDEFINED, substitute(gap, {x: at})
    if x.sort is REAL and (slope := differential(gap, x, ONE)) is not None:
        straight = differential(slope, x, ONE) is None
        slope = side * substitute(slope, {x: at})
        plain = Context(context.budget)
        number = constant_value(plain.normal(slope))
        if number and relation not in ("eq", "ne") and _has_value(plain, slope):
            holds_at_tie = (number > 0) == (relation in ("gt", "ge"))
            return make(relation[0] + "te"[holds_at_tie], value, 0)
        tie = slope if straight else cases((eq(slope, 0), UNDEFINED), otherwise=slope)
    elif x.sort is REAL:
        tie = value
    return make(relation, cases((eq(value, 0), tie), otherwise=value), 0)
