"""Gradients and Jacobians, read off a differential by moving factors across an inner product."""

from kernelproof.core.algebra.differentials import renamed
from kernelproof.core.build import (
    delta,
    diag,
    hadamard,
    identity,
    inner,
    ones,
    table,
    total,
    zero_like,
)
from kernelproof.core.sorts import INT, SCALARS
from kernelproof.core.terms import (
    ONE,
    Term,
    fresh,
    make,
    shape,
    substitute,
    symbol,
)


def adjoint(node: Term, weight: Term, h: Term) -> Term:
    """G such that ⟨weight, node⟩ = ⟨G, h⟩, for a term that is linear in h."""
    if h not in node.free:
        return zero_like(h)
    node = renamed(node, weight.free | {h})
    match node.op, node.args:
        case "symbol", _:
            return weight
        case "add", parts:
            return make("add", *(adjoint(part, weight, h) for part in parts))
        case "neg", (part,):
            return adjoint(part, -weight, h)
        case "transpose", (part,):
            return adjoint(part, weight.T, h)
        case "trace", (part,):
            return adjoint(part, weight * identity(shape(part)[0]), h)
        case "div", (above, below):
            return adjoint(above, weight / below, h)
        case "mul" | "inner" | "hadamard", (left, right):
            varied, fixed = (left, right) if h in left.free else (right, left)
            if node.op == "mul" and varied.sort in SCALARS:
                return adjoint(varied, inner(weight, fixed), h)
            return adjoint(
                varied, (hadamard if node.op == "hadamard" else Term.__mul__)(weight, fixed), h
            )
        case "matmul", (left, right):
            if h in left.free:
                return adjoint(left, weight * right.T, h)
            return adjoint(right, left.T * weight, h)
        case "entry", (array, i, j):
            return adjoint(
                array, weight * _unit(i, shape(array)[0]) * _unit(j, shape(array)[1]).T, h
            )
        case "diag", (vector,):
            size = shape(vector)[0]
            return adjoint(vector, hadamard(weight, identity(size)) * ones(size, 1), h)
        case "cases", (condition, yes, no):
            return make("cases", condition, adjoint(yes, weight, h), adjoint(no, weight, h))
        case "sum" | "integral", (variable, body, *ends) if all(h not in e.free for e in ends):
            return make(node.op, variable, adjoint(body, weight, h), *ends)
    (i, j), (rows, columns) = _two_indices(inner(weight, node)), shape(h)
    probe = _unit(i, rows) * _unit(j, columns).T
    return table(i, j, rows, columns, inner(weight, substitute(node, {h: probe})))


def _two_indices(node: Term) -> tuple[Term, Term]:
    i = fresh(symbol("i", INT), node.free)
    return i, fresh(i, node.free | {i})


def _unit(place: Term, size: Term) -> Term:
    i, j = _two_indices(place + size)
    return table(i, j, size, 1, delta(i, place))


def jacobian(node: Term, h: Term) -> Term:
    """J such that node = J·h, for a column linear in the column h. Best on a normal form."""
    if h not in node.free:
        return make("zeros", shape(node)[0], shape(h)[0])
    if node.sort in SCALARS:
        return adjoint(node, ONE, h).T
    node = renamed(node, frozenset({h}))
    match node.op, node.args:
        case "symbol", _:
            return identity(shape(h)[0])
        case "add", parts:
            return make("add", *(jacobian(part, h) for part in parts))
        case "mul" | "matmul", (left, right) if h not in left.free:
            return left * jacobian(right, h)
        case "mul", (left, right) if h not in right.free:
            return right * jacobian(left, h)
        case "hadamard", (left, right):
            varied, fixed = (left, right) if h in left.free else (right, left)
            return diag(fixed) * jacobian(varied, h)
        case "sum", (index, body, lo, hi):
            return total(index, lo, hi, jacobian(body, h))
    i, j = _two_indices(node)
    size = shape(h)[0]
    return table(i, j, shape(node)[0], size, substitute(node, {h: _unit(j, size)})[i, 1])
