"""The bridge between terms and SymPy: node by node in both directions, never through strings.

SymPy simplifies as it builds (x/x becomes 1), so a translation agrees with its term only where the
term's side conditions hold. What SymPy has no word for crosses as an unknown function or matrix,
and comes back as it was.
"""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import reduce
from operator import mul
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from kernelproof.core import build
from kernelproof.core.sorts import BOOL, INT, INTEGERS, REAL, SCALARS, SIZE, Matrix
from kernelproof.core.terms import (
    ONE,
    ZERO,
    Term,
    fresh,
    make,
    ordered,
    rebuild,
    shape,
    substitute,
    symbol,
    term,
)

Expr = Any  # SymPy has no type stubs

_SAME = {
    "add": sp.Add, "mul": sp.Mul, "pow": sp.Pow, "exp": sp.exp, "log": sp.log, "abs": sp.Abs,
    "sign": sp.sign, "floor": sp.floor, "gamma": sp.gamma, "factorial": sp.factorial, "erf": sp.erf,
    "sin": sp.sin, "cos": sp.cos, "tan": sp.tan, "arctan": sp.atan, "sinh": sp.sinh,
    "cosh": sp.cosh, "tanh": sp.tanh, "binomial": sp.binomial, "max": sp.Max, "min": sp.Min,
    "eq": sp.Eq, "ne": sp.Ne, "lt": sp.Lt, "le": sp.Le, "gt": sp.Gt, "ge": sp.Ge, "and": sp.And,
    "or": sp.Or, "not": sp.Not, "implies": sp.Implies, "iff": sp.Equivalent,
}  # fmt: skip
_SCALAR: dict[str, Callable[..., Expr]] = _SAME | {
    "pi": lambda: sp.pi,
    "infinity": lambda: sp.oo,
    "neg": lambda a: -a,
    "div": lambda a, b: a / b,
    "sqrt": sp.sqrt,
    "pos": lambda a: sp.Piecewise((a, a > 0), (0, True)),
    "indicator": lambda c: sp.Piecewise((1, c), (0, True)),
    "cases": lambda c, a, b: sp.Piecewise((a, c), (b, True)),
}
_RANGED = {"sum": sp.Sum, "product": sp.Product, "integral": sp.Integral}
_SIZED = {"identity": sp.Identity, "zeros": sp.ZeroMatrix}
_OPS = {head: op for op, head in (_SAME | _SIZED).items()} | {
    sp.MatAdd: "add", sp.MatPow: "pow", sp.Transpose: "transpose", sp.Inverse: "inverse",
    sp.Trace: "trace", sp.Determinant: "det",
}  # fmt: skip
_CONSTANTS = {
    sp.pi: build.PI, sp.E: build.exp(1), sp.oo: build.INFINITY, -sp.oo: -build.INFINITY,
    sp.true: build.TRUE, sp.false: build.FALSE,
}  # fmt: skip
_SIGNS = {"gt": "positive", "ge": "nonnegative", "lt": "negative", "le": "nonpositive"}
_MIRRORED = {"gt": "lt", "ge": "le", "lt": "gt", "le": "ge"}
_JUMPY = (sp.Piecewise, sp.Max, sp.Min, sp.Abs, sp.sign, sp.floor)


class Untranslatable(Exception):
    """The other side has no faithful counterpart."""


class Bridge:
    """One translation; it remembers its symbols, so use the same bridge to come back.

    The signs of single symbols are taken from `hypotheses`. SymPy is wrong about limits and
    derivatives at the joints of piecewise terms, so those are refused unless `rash`, which suits
    a caller who treats the answer as a guess.
    """

    def __init__(self, hypotheses: Iterable[Term] = (), rash: bool = False) -> None:
        self._rash = rash
        self._signs: dict[Term, dict[str, bool]] = {}
        self._bound: list[Term] = []
        self._binders: dict[tuple[Term, Term], int] = {}
        self._out: dict[Term, Expr] = {}
        self._back: dict[Expr, Term] = {}
        self._functions: dict[Expr, tuple[Term, list[Term]]] = {}
        for hypothesis in hypotheses:
            self._assume(hypothesis)

    def _assume(self, fact: Term) -> None:
        if fact.op == "and":
            for part in fact.args:
                self._assume(part)
        elif fact.op in _SIGNS:
            for op, (a, b) in ((fact.op, fact.args), (_MIRRORED[fact.op], fact.args[::-1])):
                if b.op == "number" and (b.data >= 0 if op[0] == "g" else b.data <= 0):
                    strict = op if b is ZERO else op[0] + "t"
                    self._signs.setdefault(a, {})[_SIGNS[strict]] = True

    def to_sympy(self, node: Term) -> Expr:
        """Integrals, sums and limits stay unevaluated until `.doit()`."""
        if node.fault:
            raise Untranslatable(node.fault)
        try:
            return self.to_matrix(node) if isinstance(node.sort, Matrix) else self._scalar(node)
        except (TypeError, ValueError, NotImplementedError) as error:  # such as 1/0 > 0
            raise Untranslatable(str(error)) from error

    def _scalar(self, node: Term) -> Expr:
        if node.sort not in (*SCALARS, BOOL):
            raise Untranslatable(f"SymPy has no counterpart of {node}")
        match node.op, node.args:
            case "number", _:
                return sp.Rational(node.data.numerator, node.data.denominator)
            case "symbol", _:
                return self._symbol(node)
            case "named", (body, *_):
                return self._scalar(body)
            case (("sum" | "product" | "integral"), (x, body, start, stop)):
                lo, hi = self._scalar(start), self._scalar(stop)
                if node.op != "integral" and not (hi - lo + 1).is_extended_nonnegative:
                    hi = sp.Max(hi, lo - 1)  # SymPy negates a reversed range; ours is empty
                variable, inside = self._bind(x, body, self._scalar)
                return _RANGED[node.op](inside, (variable, lo, hi))
            case "limit", (x, body, at):
                variable, inside = self._bind(x, body, self._smooth)
                point = self._scalar(at)
                side = node.data or ("+" if point.is_infinite else "+-")
                return sp.Limit(inside, variable, point, side)
            case "derivative", (x, body, at):
                variable, inside = self._bind(x, body, self._smooth)
                return inside.diff(variable).subs(variable, self._scalar(at))
            case (("apply" | "entry"), (head, *args)) if head.op == "symbol" and _plain(args):
                return self._applied(node, head, args)
            case "trace" | "det", (square,):
                return (sp.Trace if node.op == "trace" else sp.Determinant)(self.to_matrix(square))
            case "matmul", _:
                return MatrixElement(self.to_matrix(node), 0, 0)
            case op, args if op in _SCALAR and _plain(args):
                return _SCALAR[op](*map(self._scalar, args))
        if node.sort is BOOL:
            raise Untranslatable(f"SymPy cannot state {node.op} on these terms")
        varying = [x for x in self._bound if x in node.free]
        if not _plain(varying):
            raise Untranslatable(f"SymPy cannot vary a matrix inside {node.op}")
        return self._unknown(node, varying)(*map(self._symbol, varying))

    def _smooth(self, node: Term) -> Expr:
        result = self._scalar(node)
        if not self._rash and result.has(*_JUMPY):
            raise Untranslatable("SymPy is unreliable at the joints of piecewise terms")
        return result

    def to_matrix(self, node: Term) -> Expr:
        """Scalars too, as 1 × 1 matrices: in that form SymPy differentiates them rightly."""
        match node.op, node.args:
            case "named", (body, *_):
                return self.to_matrix(body)
            case "add", args:
                return sp.MatAdd(*map(self.to_matrix, args)).doit(deep=False)
            case "neg", (a,):
                return -self.to_matrix(a)
            case "mul", (a, b):
                if a.sort not in SCALARS or (b.sort in SCALARS and not _plain(a.free)):
                    a, b = b, a
                return self._scalar(a) * self.to_matrix(b)
            case "div", (a, b):
                return self.to_matrix(a) / self._scalar(b)
            case "matmul", (a, b):
                return self.to_matrix(a) * self.to_matrix(b)
            case "transpose", (a,):
                return self.to_matrix(a).T
            case "inverse", (a,):
                # Its own `.inv()` would distribute over a product of matrices that are not square.
                return sp.MatPow(self.to_matrix(a), -1) if a.op == "symbol" else self._letter(node)
            case "pow", (a, b) if a.op == "norm" and a.data is None and b is term(2):
                if isinstance(a.args[0].sort, Matrix) and shape(a.args[0])[1] is ONE:
                    return self.to_matrix(a.args[0].T * a.args[0])
            case "derivative", (x, body, at) if body.sort in SCALARS and shape(x)[1] is ONE:
                variable, inside = self._bind(x, body, self.to_matrix)
                if any(part.has(variable) for part in inside.atoms(MatrixElement, sp.Trace)):
                    raise Untranslatable("SymPy is unreliable on gradients of traces and entries")
                if x.sort is not REAL:
                    return inside.diff(variable).xreplace({variable: self.to_matrix(at)})
            case op, args if op in _SIZED:
                return _SIZED[op](*map(self._scalar, args))
        return self._scalar(node) * sp.Identity(1) if node.sort in SCALARS else self._letter(node)

    def _letter(self, node: Term) -> Expr:
        if node.op != "symbol" and not node.free.isdisjoint(self._bound):
            raise Untranslatable(f"SymPy cannot vary a symbol inside {node.op}")
        if node not in self._out:
            label = f"{node.data if node.op == 'symbol' else node.op}#{len(self._out)}"
            self._remember(node, sp.MatrixSymbol(label, *map(self._scalar, shape(node))))
        return self._out[node]

    def _symbol(self, node: Term) -> Expr:
        if node not in self._out:
            facts = {"integer" if node.sort in INTEGERS else "real": True}
            facts |= {"positive": True} if node.sort is SIZE else self._signs.get(node, {})
            self._remember(node, sp.Dummy(node.data, dummy_index=len(self._out), **facts))
        return self._out[node]

    def _remember(self, node: Term, expr: Expr) -> None:
        self._out[node], self._back[expr] = expr, node

    def _bind(self, x: Term, body: Term, translate: Callable[[Term], Expr]) -> tuple[Expr, Expr]:
        """Each bound variable gets a symbol of its own, which nothing can capture."""
        number = self._binders.setdefault((x, body), len(self._binders))
        private = symbol(f"{x.data}#{number}", INT if x.sort is SIZE else x.sort)
        variable = self._symbol(private) if x.sort in SCALARS else self._letter(private)
        self._bound.append(private)
        try:
            return variable, translate(substitute(body, {x: private}))
        finally:
            self._bound.pop()

    def _applied(self, node: Term, head: Term, args: list[Term]) -> Expr:
        sorts = getattr(head.sort, "parameters", (INT, INT))
        places = [symbol(f"#{k}", REAL if s is REAL else INT) for k, s in enumerate(sorts)]
        unknown = self._unknown(rebuild(node.op, (head, *places), None), places)
        if node.data is None:
            return unknown(*map(self._scalar, args))
        variables = [self._symbol(place) for place in places]
        derived = unknown(*variables).diff(*zip(variables, node.data, strict=True))
        return sp.Subs(derived, variables, [self._scalar(arg) for arg in args]).doit(deep=False)

    def _unknown(self, template: Term, places: list[Term]) -> Expr:
        entry = (template, places)
        for function, known in self._functions.items():
            if known == entry:
                return function
        function = sp.Function(f"f{len(self._functions)}", real=True)
        self._functions[function] = entry
        return function

    def from_sympy(self, expr: Expr) -> Term:
        if expr in self._back:
            return self._back[expr]
        if expr in _CONSTANTS:
            return _CONSTANTS[expr]
        back = self.from_sympy
        if isinstance(expr, sp.Rational):
            return term(Fraction(int(expr.p), int(expr.q)))
        if isinstance(expr, sp.MatMul):
            scale, factors = expr.as_coeff_matrices()
            word = reduce(mul, map(back, factors))
            return word if scale == 1 else -word if scale == -1 else back(scale) * word
        if isinstance(expr, sp.Add):
            parts = expr.args if isinstance(expr, sp.MatAdd) else expr.as_ordered_terms()
            signed = [(part.could_extract_minus_sign(), part) for part in parts]
            signed.sort(key=lambda pair: pair[0])
            return make("add", *(-back(-part) if minus else back(part) for minus, part in signed))
        if isinstance(expr, sp.Mul | sp.Pow):
            return self._product(expr)
        if isinstance(expr, sp.MatPow) and expr.exp == -1:
            return back(expr.base).inv
        if isinstance(expr, MatrixElement):
            whole = back(expr.parent)
            return whole if whole.sort in SCALARS else whole[back(expr.i + 1), back(expr.j + 1)]
        if isinstance(expr, sp.Piecewise) and expr.args[-1].cond is sp.true:
            branches = [(back(test), back(value)) for value, test in expr.args[:-1]]
            return build.cases(*branches, otherwise=back(expr.args[-1].expr))
        if isinstance(expr, AppliedUndef) and expr.func in self._functions:
            template, places = self._functions[expr.func]
            return substitute(template, dict(zip(places, map(back, expr.args), strict=True)))
        if type(expr) in _OPS:
            return ONE if expr == sp.Identity(1) else make(_OPS[type(expr)], *map(back, expr.args))
        return self._binder(expr)

    def _product(self, expr: Expr) -> Term:
        back = self.from_sympy
        if expr.could_extract_minus_sign():
            return -back(-expr)
        above, below = sp.fraction(expr, exact=True)
        if below != 1:
            return back(above) / back(below)
        if isinstance(expr, sp.Mul):
            return reduce(mul, map(back, expr.as_ordered_factors()))
        if expr.exp == sp.S.Half:
            return build.sqrt(back(expr.base))
        return back(expr.base) ** back(expr.exp)

    def _binder(self, expr: Expr) -> Term:
        back = self.from_sympy
        if isinstance(expr, sp.Derivative | sp.Subs):
            plain = expr.expr if isinstance(expr, sp.Subs) else expr
            call = plain.expr if isinstance(plain, sp.Derivative) else None
            if isinstance(call, AppliedUndef) and all(
                call.args.count(v) == 1 for v in plain.variables
            ):
                inner = back(call)
                if inner.op == "apply" and len(inner.args) == len(call.args) + 1:
                    orders = tuple(dict(plain.variable_count).get(arg, 0) for arg in call.args)
                    result = rebuild("apply", inner.args, tuple(map(int, orders)))
                    moved = (
                        zip(expr.variables, expr.point, strict=True) if expr is not plain else ()
                    )
                    return substitute(result, {back(v): back(at) for v, at in moved})
        for op, head in _RANGED.items():
            if isinstance(expr, head) and all(len(limits) == 3 for limits in expr.limits):
                result = back(expr.function)
                for variable, lo, hi in expr.limits:
                    result = _rebound(op, back(variable), result, back(lo), back(hi))
                return result
        raise Untranslatable(f"no term says {type(expr).__name__}")


def _plain(terms: Iterable[Term]) -> bool:
    return all(part.sort in (*SCALARS, BOOL) for part in terms)


def _rebound(op: str, private: Term, body: Term, *outer: Term) -> Term:
    """Bind `private` under the name that it had before it crossed."""
    public = fresh(symbol(private.data.split("#")[0], private.sort), ordered(body.free))
    return make(op, public, substitute(body, {private: public}), *outer)
