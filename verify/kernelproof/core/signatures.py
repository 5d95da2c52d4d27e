"""Every operator, what it means, and the sort of its result.

number, symbol, pi, infinity   infinity only as a bound of a sum or integral, or under `limit`
named(body, *shown)            equals `body`; printed as the LaTeX template in `data`
apply(f, *args)                `data` is None, or how often f is differentiated in each argument
add(*), neg, mul, div, matmul  `mul` has a scalar on one side, `div` a scalar below
pow(a, b)                      a > 0; or a = 0 ≤ b, with 0⁰ = 1; or a < 0 and b an integer.
                               A square matrix takes a literal integer.
SCALAR_FUNCTIONS, binomial     `pos` is the positive part; `binomial` takes integers ≥ 0
max(*), min(*), indicator(c), cases(c, a, b)
transpose, inverse, trace, det scalars count as 1 × 1 matrices
rank, diag(v), vec, hadamard, kron, entry(A, i, j)
identity(n), zeros(n, m), ones(n, m)
table(i, j, body, n, m)        the n × m matrix whose entries are `body`
blocks(*cells)                 scalars or matrices, row by row, `data` to a row
inner(a, b), norm(a)           Euclidean, Frobenius or the space's own; `data` may instead be
                               "1" or "inf" for a vector, or "spectral"
sum, product(i, body, lo, hi)  over lo ≤ i ≤ hi, which may be empty
maximum(i, body, lo, hi)       over a range that is not empty
integral(x, body, lo, hi)
derivative(x, body, at)        for a real x, of the body's sort; for a real body, the gradient, of
                               the sort of x; for two vectors, the Jacobian, a row per output
limit(x, body, at)             `data` is "-" from the left, "+" from the right, or None
eq, ne, lt, le, gt, ge         `eq` and `ne` on any sort, the others on scalars
psd, pd                        symmetric, and positive semidefinite or definite
and(*), or(*), not, implies, iff
forall(i, body, lo, hi), every(x, body)   over a range of integers; over all of x's sort
"""

from typing import Any

from kernelproof.core.sorts import (
    BOOL,
    INT,
    INTEGERS,
    REAL,
    SCALARS,
    Basic,
    Fault,
    Function,
    Matrix,
    Sort,
    Space,
)
from kernelproof.core.terms import BINDERS, ONE, Term, make, matrix_sort, shape

SCALAR_FUNCTIONS = frozenset(
    {"exp", "log", "sqrt", "abs", "sign", "pos", "floor", "gamma", "factorial", "erf"}
    | {"sin", "cos", "tan", "arctan", "sinh", "cosh", "tanh"}
)
RELATIONS = frozenset({"eq", "ne", "lt", "le", "gt", "ge"})


class _Mismatch(Exception):
    pass


def sort_of(op: str, args: tuple[Term, ...], data: Any) -> Sort:
    for arg in args:
        if arg.fault:
            return arg.sort
    try:
        if op in BINDERS:
            return _binder(op, args, data)
        return _operator(op, args, data)
    except _Mismatch as mismatch:
        return Fault(str(mismatch))


def describe(sort: Sort) -> str:
    """In words, for messages."""
    if isinstance(sort, Matrix):
        return f"a matrix of shape {_size(sort.rows)} × {_size(sort.columns)}"
    if isinstance(sort, Basic):
        return "a truth value" if sort is BOOL else "a number"
    return "a function" if isinstance(sort, Function | Fault) else f"an element of {sort.name}"


def _size(size: Term) -> str:
    parts = [_size(arg) for arg in size.args]
    if size.op == "add":
        return "(" + " + ".join(parts).replace("+ -", "- ") + ")"
    return "-" + parts[0] if size.op == "neg" else "·".join(parts) or str(size.data)


def _require(holds: bool, action: str, *args: Term) -> None:
    if not holds:
        raise _Mismatch(f"cannot {action} " + " and ".join(describe(arg.sort) for arg in args))


def _wide(sort: Sort) -> Sort:
    return REAL if sort in SCALARS else sort


def _linear(value: Term) -> bool:
    return value.sort in SCALARS or isinstance(value.sort, Matrix | Space)


def _array(value: Term) -> bool:
    return value.sort in SCALARS or isinstance(value.sort, Matrix)


def _square(value: Term) -> bool:
    return _array(value) and shape(value)[0] is shape(value)[1]


def _common(action: str, *args: Term) -> Sort:
    for arg in args[1:]:
        _require(_wide(arg.sort) == _wide(args[0].sort), action, args[0], arg)
    return INT if all(arg.sort in INTEGERS for arg in args) else _wide(args[0].sort)


def _scalars(op: str, *args: Term) -> Sort:
    _require(all(arg.sort in SCALARS for arg in args), f"take {op} of", *args)
    return _common(op, *args)


def _integers(*args: Term) -> None:
    if not all(arg.sort in INTEGERS for arg in args):
        raise _Mismatch("an index or a size is not an integer")


def _operator(op: str, args: tuple[Term, ...], data: Any) -> Sort:
    match op, args:
        case "pi", ():
            return REAL
        case "infinity", ():
            return INT
        case "named", (body, *_):
            return body.sort
        case "apply", (function, *given):
            return _applied(function, given, data)
        case ("add", (first, *_)) | ("neg", (first,)):
            _require(_linear(first), "add", first)
            return _common("add", *args)
        case "mul", (a, b):
            _require(_linear(a) and _linear(b), "multiply", a, b)
            _require(a.sort in SCALARS or b.sort in SCALARS, "multiply", a, b)
            return next((x.sort for x in args if x.sort not in SCALARS), None) or _common(op, a, b)
        case "div", (a, b):
            _require(_linear(a) and b.sort in SCALARS, "divide", a, b)
            return _wide(a.sort)
        case "pow", (a, b):
            literal = b.op == "number" and b.sort is INT
            allowed = b.sort in SCALARS if a.sort in SCALARS else literal and _square(a)
            _require(allowed, "take a power of", a)
            return INT if a.sort in INTEGERS and literal and b.data >= 0 else _wide(a.sort)
        case _, (a,) if op in SCALAR_FUNCTIONS:
            sort = _scalars(op, a)
            if op in ("sign", "floor"):
                return INT
            return sort if op in ("abs", "pos", "factorial") else REAL
        case "binomial", (_, _):
            _integers(*args)
            return INT
        case "max" | "min", (_, *_):
            return _scalars(op, *args)
        case "indicator", (condition,):
            _require(condition.sort is BOOL, "take the indicator of", condition)
            return INT
        case "cases", (condition, a, b):
            _require(condition.sort is BOOL, "branch on", condition)
            _require(_linear(a), "choose", a)
            return _common("choose between", a, b)
        case "inner", (a, b):
            _require(_linear(a), "take the inner product of", a, b)
            _common("take the inner product of", a, b)
            return REAL
        case "norm", (a,):
            vector = _array(a) and ONE in shape(a)
            kinds = {None: _linear(a), "1": vector, "inf": vector, "spectral": _array(a)}
            _require(kinds.get(data, False), "take this norm of", a)
            return REAL
        case "eq" | "ne", (a, b):
            _require(a.sort is not BOOL and not isinstance(a.sort, Function), "equate", a, b)
            _common("equate", a, b)
            return BOOL
        case "lt" | "le" | "gt" | "ge", (a, b):
            _require(a.sort in SCALARS and b.sort in SCALARS, "order", a, b)
            return BOOL
        case ("and" | "or", _) | ("not", (_,)) | ("implies" | "iff", (_, _)):
            _require(all(arg.sort is BOOL for arg in args), "combine as statements", *args)
            return BOOL
    _require(all(map(_array, args)), f"take {op} of", *args)
    return _matrix_operator(op, args, data)


def _applied(function: Term, given: list[Term], orders: tuple[int, ...] | None) -> Sort:
    sort = function.sort
    if not isinstance(sort, Function) or function.op != "symbol":
        raise _Mismatch(f"cannot apply {describe(sort)} to arguments")
    if len(given) != len(sort.parameters):
        raise _Mismatch(f"{function} takes {len(sort.parameters)} arguments, not {len(given)}")
    for parameter, arg in zip(sort.parameters, given, strict=True):
        fits = arg.sort in INTEGERS if parameter in INTEGERS else _wide(arg.sort) == parameter
        _require(fits, f"apply {function} to", arg)
    if orders is not None:
        varied = [p for p, order in zip(sort.parameters, orders, strict=True) if order]
        _require(set(varied) == {REAL} and sort.result not in INTEGERS, "differentiate", function)
    return sort.result


def _matrix_operator(op: str, args: tuple[Term, ...], data: Any) -> Sort:
    match op, args:
        case "matmul", (a, b):
            _require(shape(a)[1] is shape(b)[0], "multiply", a, b)
            return matrix_sort(shape(a)[0], shape(b)[1])
        case "transpose", (a,):
            return matrix_sort(*reversed(shape(a)))
        case "inverse", (a,):
            _require(_square(a), "invert", a)
            return _wide(a.sort)
        case "trace" | "det", (a,):
            _require(_square(a), "take the " + {"det": "determinant"}.get(op, op) + " of", a)
            return REAL
        case "psd" | "pd", (a,):
            _require(_square(a), "ask for the definiteness of", a)
            return BOOL
        case "rank", (_,):
            return INT
        case "diag", (a,):
            _require(shape(a)[1] is ONE, "lay along a diagonal", a)
            return matrix_sort(shape(a)[0], shape(a)[0])
        case "vec", (a,):
            return matrix_sort(shape(a)[0] * shape(a)[1], ONE)
        case "hadamard", (a, b):
            return _wide(_common("multiply entry by entry", a, b))
        case "kron", (a, b):
            return matrix_sort(shape(a)[0] * shape(b)[0], shape(a)[1] * shape(b)[1])
        case "entry", (a, *indices):
            _require(len(indices) == 2, f"use {len(indices)} indices on", a)
            _integers(*indices)
            return REAL
        case ("identity", (_,)) | ("zeros" | "ones", (_, _)):
            _integers(*args)
            return matrix_sort(args[0], args[-1])
        case "blocks", (_, *_) if data > 0 and len(args) % data == 0:
            for place, cell in enumerate(args):
                beside, above = args[place - place % data], args[place % data]
                _require(shape(cell)[0] is shape(beside)[0], "put side by side", beside, cell)
                _require(shape(cell)[1] is shape(above)[1], "stack", above, cell)
            rows = make("add", *(shape(cell)[0] for cell in args[::data]))
            return matrix_sort(rows, make("add", *(shape(cell)[1] for cell in args[:data])))
    raise _Mismatch(f"{op} with {len(args)} arguments is not an operator")


def _binder(op: str, args: tuple[Term, ...], data: Any) -> Sort:
    variables = args[: BINDERS[op]]
    if any(v.op != "symbol" for v in variables) or len(set(variables)) < len(variables):
        raise _Mismatch(f"{op} must bind distinct symbols")
    body = args[len(variables)]
    for other in body.free - set(variables):
        if not other.free.isdisjoint(variables):
            raise _Mismatch(f"the shape of {other} depends on a bound symbol")
    if any(not size.free.isdisjoint(variables) for size in shape(body)):
        raise _Mismatch(f"the shape of the terms of a {op} varies")
    match op, args:
        case "sum", (i, _, lo, hi):
            _integers(i, lo, hi)
            _require(_linear(body), "sum", body)
            return _common(op, body)
        case "product" | "maximum", (i, _, lo, hi):
            _integers(i, lo, hi)
            return _scalars(op, body)
        case "integral", (x, _, lo, hi):
            _scalars("an integral", lo, hi)
            _require(x.sort is REAL and _linear(body), "integrate", body)
            return _wide(body.sort)
        case "limit", (x, _, at) if data in ("-", "+", None):
            _scalars("a limit", x, at)
            _require(_linear(body), "take a limit of", body)
            return _wide(body.sort)
        case "derivative", (x, _, at):
            _require(x.sort not in INTEGERS and _array(x), "differentiate with respect to", x)
            _require(_array(body), "differentiate", body)
            _common("substitute for one another", x, at)
            if x.sort is REAL or body.sort in SCALARS:
                return _wide(body.sort) if x.sort is REAL else x.sort
            _require(shape(x)[1] is shape(body)[1] is ONE, "take a Jacobian of", body, x)
            return matrix_sort(shape(body)[0], shape(x)[0])
        case "table", (i, j, _, rows, columns):
            _integers(i, j, rows, columns)
            _scalars("a table", body)
            return matrix_sort(rows, columns)
        case ("forall", (_, _, _, _)) | ("every", (_, _)):
            _require(body.sort is BOOL, "quantify over", body)
            if op == "forall":
                _integers(args[0], *args[2:])
            return BOOL
    raise _Mismatch(f"{op} with {len(args)} arguments is not an operator")
