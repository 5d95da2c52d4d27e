"""The rules of differentiation, for smooth terms of every sort."""

from collections.abc import Callable

from kernelproof.core.algebra.context import GENERIC
from kernelproof.core.algebra.special import definition
from kernelproof.core.build import (
    PI,
    cos,
    exp,
    integral,
    product,
    sin,
    sqrt,
    total,
    trace,
    zero_like,
)
from kernelproof.core.sorts import INT, INTEGERS, SCALARS
from kernelproof.core.terms import (
    BINDERS,
    ZERO,
    Term,
    fresh,
    make,
    rebuild,
    substitute,
    symbol,
)

LINEAR = {"neg", "transpose", "trace", "diag", "vec", "entry"}
BILINEAR = {"mul", "matmul", "inner", "hadamard", "kron"}


class Unsupported(Exception):
    pass


def renamed(node: Term, avoid: frozenset[Term]) -> Term:
    """The same binder, with variables that capture nothing in `avoid` and imply no range."""
    count = BINDERS.get(node.op, 0)
    names: dict[Term, Term] = {}
    for variable in node.args[:count]:
        name = "k" if variable.data.startswith(GENERIC) else variable.data
        plain = symbol(name, INT if variable.sort in INTEGERS else variable.sort)
        names[variable] = fresh(plain, avoid | node.free | set(names.values()))
    if not count:
        return node
    args = (*names.values(), substitute(node.args[count], names), *node.args[count + 1 :])
    return rebuild(node.op, args, node.data)


def differential(root: Term, x: Term, step: Term) -> Term | None:
    """The change in a smooth term as x moves by `step`, to first order; None for no change."""
    done: dict[Term, Term | None] = {x: step}

    def d(node: Term) -> Term | None:
        if x not in node.free:
            return None
        if node not in done:
            done[node] = _differentiated(renamed(node, step.free | {x}), d)
        return done[node]

    return d(root)


def _added(parts: list[Term | None]) -> Term | None:
    present = [part for part in parts if part is not None]
    return None if not present else present[0] if len(present) == 1 else make("add", *present)


def _differentiated(node: Term, d: Callable[[Term], Term | None]) -> Term | None:
    def chained(*pairs: tuple[Term, Callable[[Term], Term]]) -> Term | None:
        return _added([None if (change := d(part)) is None else use(change) for part, use in pairs])

    def at(place: int) -> Callable[[Term], Term]:
        before, after = node.args[:place], node.args[place + 1 :]
        return lambda change: rebuild(node.op, (*before, change, *after), node.data)

    def filled(part: Term) -> Term:
        return zero_like(part) if (change := d(part)) is None else change

    match node.op, node.args:
        case "add", parts:
            return _added([d(part) for part in parts])
        case op, (operand, *_) if op in LINEAR:
            return chained((operand, at(0)))
        case op, (left, right) if op in BILINEAR:
            return chained((left, at(0)), (right, at(1)))
        case "div", (above, below):
            return chained((above, at(0)), (below, lambda change: -(change / below) * node))
        case "pow", (base, power) if base.sort in SCALARS and d(power) is None:
            if power is ZERO:
                return None
            lowered = power.data - 1 if power.op == "number" else power - 1
            return chained((base, lambda change: power * base**lowered * change))
        case "pow", (base, power) if base.sort not in SCALARS:
            factor = base if power.data > 0 else base.inv
            rest = base ** (power.data - (1 if power.data > 0 else -1))
            return d(factor * rest) if power.data else None
        case "inverse", (square,):
            return chained((square, lambda change: -(node * change * node)))
        case "det", (square,):
            return chained((square, lambda change: node * trace(square.inv * change)))
        case "sinh" | "cosh" | "tanh" | "tan", _:
            return d(definition(node))
        case op, (u,) if op in _SLOPES:
            return chained((u, lambda change: _SLOPES[op](u) * change))
        case "cases", (condition, yes, no):
            flat = d(yes) is None and d(no) is None
            return None if flat else make("cases", condition, filled(yes), filled(no))
        case "blocks", cells:
            return rebuild("blocks", tuple(map(filled, cells)), node.data)
        case "sum" | "table", _:
            return chained((node.args[BINDERS[node.op]], at(BINDERS[node.op])))
        case "product", (i, body, lo, hi):
            return chained((body, lambda c: product(i, lo, hi, body) * total(i, lo, hi, c / body)))
        case "integral", (t, body, lo, hi):
            return chained(
                (body, lambda change: integral(t, lo, hi, change)),
                (hi, lambda change: change * substitute(body, {t: hi})),
                (lo, lambda change: -change * substitute(body, {t: lo})),
            )
        case "apply", (_, *given):
            return chained(*((arg, _partial(node, place)) for place, arg in enumerate(given)))
    raise Unsupported


_SLOPES: dict[str, Callable[[Term], Term]] = {
    "exp": exp,
    "log": lambda u: 1 / u,
    "sqrt": lambda u: 1 / (2 * sqrt(u)),
    "sin": cos,
    "cos": lambda u: -sin(u),
    "arctan": lambda u: 1 / (1 + u**2),
    "erf": lambda u: 2 * exp(-(u**2)) / sqrt(PI),
}


def _partial(node: Term, place: int) -> Callable[[Term], Term]:
    orders = list(node.data or [0] * (len(node.args) - 1))
    orders[place] += 1
    return lambda change: change * rebuild("apply", node.args, tuple(orders))
