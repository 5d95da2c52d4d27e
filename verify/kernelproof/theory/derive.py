"""SymPy works out what the definitions give.

Its answers are candidates: each goes into a statement or a lemma, which the engine decides. SymPy
is imported on first use, since listing the claims and building most of them do not need it.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal

from kernelproof.core.build import derivative
from kernelproof.core.terms import Like, Term, term

if TYPE_CHECKING:
    from kernelproof.search.symbolic import Bridge

Form = Literal["expand", "factor", "simplify"]


def _bridge() -> "Bridge":
    from kernelproof.search.symbolic import Bridge

    return Bridge(rash=True)


def _piece(expr: Any, order: Sequence[Any]) -> Any:
    """The branch that holds when `order` increases. Its only numbers may be a first 0, a last 1."""
    import sympy as sp

    sample = {s: sp.Rational(k, len(order) - 1) for k, s in enumerate(order) if s.is_Symbol}
    return expr.replace(
        sp.Piecewise,
        lambda *pairs: next(value for value, test in pairs if test.xreplace(sample)),
    ).replace(sp.Min, lambda *args: min(args, key=lambda arg: arg.xreplace(sample)))


def value(definition: Term, form: Form = "expand", order: Sequence[Like] = ()) -> Term:
    """Carry out derivatives, sums and integrals, where the terms in `order` increase."""
    bridge = _bridge()
    expr = bridge.to_sympy(definition)
    if order:
        expr = _piece(expr, [bridge.to_sympy(term(point)) for point in order])
    return bridge.from_sympy(getattr(expr.doit(), form)())


def integral(body: Term, x: Term, points: Sequence[Like], form: Form = "expand") -> Term:
    """Integrate a piecewise polynomial between each of its increasing breakpoints and the next."""
    bridge = _bridge()
    expr, variable = bridge.to_sympy(body), bridge.to_sympy(x)
    ends = [bridge.to_sympy(term(point)) for point in points]
    total: Any = 0
    for k, (lo, hi) in enumerate(pairwise(ends), 1):
        powers = _piece(expr, [*ends[:k], variable, *ends[k:]]).as_poly(variable)
        antiderivative = powers.integrate().as_expr()
        total += antiderivative.xreplace({variable: hi}) - antiderivative.xreplace({variable: lo})
    return bridge.from_sympy(getattr(total, form)())


def solution(zeros: Sequence[Term], *unknowns: Term) -> list[Term]:
    """The only values of the scalar `unknowns` that make all of `zeros` vanish."""
    import sympy as sp

    bridge = _bridge()
    equations = [bridge.to_sympy(zero).doit() for zero in zeros]
    variables = [bridge.to_sympy(unknown) for unknown in unknowns]
    (found,) = sp.solve(equations, variables, dict=True, simplify=False, check=False)
    return [bridge.from_sympy(found[variable].factor()) for variable in variables]


def matrix_value(definition: Term, *symmetric: Term) -> Term:
    """Carry out gradients and multiply out, given which matrices are symmetric."""
    bridge = _bridge()
    return bridge.from_sympy(_multiplied_out(bridge, definition, symmetric))


def gradient(objective: Term, vector: Term, *symmetric: Term) -> Term:
    return matrix_value(derivative(objective, vector), *symmetric)


def root(affine: Term, vector: Term, *symmetric: Term) -> Term:
    """The `vector` at which Hv + g vanishes: −H⁻¹g, with H and g read off by SymPy."""
    import sympy as sp

    bridge = _bridge()
    expr, unknown = _multiplied_out(bridge, affine, symmetric), bridge.to_sympy(vector)
    slope = expr.diff(unknown).T.doit()
    offset = expr.xreplace({unknown: sp.ZeroMatrix(*unknown.shape)}).doit()
    scale = reduce(sp.gcd, (part.as_coeff_mmul()[0] for part in sp.Add.make_args(slope)))
    slope, target = ((part / scale).expand().doit() for part in (slope, -offset))
    if slope.is_Identity:
        return bridge.from_sympy(target)
    return bridge.from_sympy(slope).inv * bridge.from_sympy(target)


def _multiplied_out(bridge: "Bridge", definition: Term, symmetric: Sequence[Term]) -> Any:
    letters = [bridge.to_sympy(matrix) for matrix in symmetric]
    expr = bridge.to_matrix(definition).doit().expand()
    return expr.xreplace({letter.T: letter for letter in letters}).doit()
