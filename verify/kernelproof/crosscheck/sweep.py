"""The smoothing spline's own update functions, called on symbols and stated as one claim.

A state s stands for a cost C(s; f, g) of the curve's value f and slope g. Each update is exact if
the new state's cost is what it should be, up to a constant.
"""

from typing import Any

from kernelproof.core.build import all_of, derivative, eq, integral, named, reals
from kernelproof.core.claims import Claim
from kernelproof.core.terms import ZERO, Like, Term, substitute
from kernelproof.results import Step
from kernelproof.theory.page import SPLINES

ID, GROUP = "spline.sweep", SPLINES

f, g, y, w, h, t, lam, alpha, beta = reals(r"f g y w h t \lambda \alpha \beta")
first, second = tuple(reals("a p u b e")), tuple(reals("a' p' u' b' e'"))


def cost(name: str, state: tuple[Term, ...], value: Like, slope: Like) -> Term:
    a, p, u, b, e = state
    body = a * (value + p * slope - u) ** 2 + b * slope**2 - 2 * e * slope
    return named(rf"C({name};\, #1, #2)", body, value, slope)


def new_cost(update: str, arguments: str, state: tuple[Term, ...]) -> Term:
    parts = (named(rf"{x}_{{\mathrm{{{update}}}}}", v) for x, v in zip("apube", state, strict=True))
    return cost(rf"\operatorname{{{update}}}({arguments})", tuple(parts), f, g)


def up_to_constant(number: int, left: Term, right: Term) -> Term:
    """The sides differ by what they differ by for the zero curve."""
    constant = substitute(left - right, dict.fromkeys([f, g, alpha, beta], ZERO))
    return eq(left, right + named(f"c_{number}", constant))


def cubic(value: Like, slope: Like, bend: Term, twist: Term) -> tuple[Term, Term, Term]:
    """From a cubic's derivatives at h: its value and slope at 0, and ∫φ″² between."""
    return (
        value - slope * h + bend * h**2 / 2 - twist * h**3 / 6,
        slope - bend * h + twist * h**2 / 2,
        integral(t, 0, h, (bend + twist * (t - h)) ** 2),
    )


def advancing(sweep: Any) -> Term:
    """Any cubic φ that ends at (f, g) costs the new state's cost, plus squares that can vanish."""
    after = new_cost("advance", "s, h", sweep.advance.py_func(first, h, h / lam))
    value, slope, energy = cubic(f, g, alpha, beta)
    total = cost("s", first, named(r"\varphi(0)", value), named(r"\varphi'(0)", slope))
    total += lam * named(r"\int_0^h \varphi''^2", energy)

    best_bend = named(r"\alpha^*", derivative(after, g) / (2 * lam))
    best_twist = named(r"\beta^*", -derivative(after, f) / (2 * lam))
    value, slope, energy = cubic(0, 0, alpha - best_bend, beta - best_twist)
    value, slope = named(r"\delta(0)", value), named(r"\delta'(0)", slope)
    a, p, _, b, _ = first
    squares = a * (value + p * slope) ** 2 + b * slope**2 + lam * energy
    return up_to_constant(2, total, after + named(r"\lVert \delta \rVert^2", squares))


def claim() -> Claim:
    from kernelproof_solvers.splines import sweep as module

    sweep: Any = module
    observed = new_cost("observe", "s, y, w", sweep.observe.py_func(first, y, w))
    joined = new_cost("join", "s, s'", sweep.join.py_func(first, second))
    best_f, best_g = map(named, [r"\hat f", r"\hat g"], sweep.minimum.py_func(second))
    a, p, u, b, e = second
    slope_for_f = named("g^*", (e - a * p * (f - u)) / (a * p**2 + b))
    squares = (f - best_f) ** 2 / named("v", sweep.variance.py_func(second))
    squares += (a * p**2 + b) * (g - slope_for_f) ** 2
    statement = all_of(
        up_to_constant(1, observed, cost("s", first, f, g) + w * (y - f) ** 2),
        advancing(sweep),
        up_to_constant(3, joined, cost("s", first, f, g) + cost("s'", second, f, -g)),
        up_to_constant(4, cost("s'", second, f, g), squares),
        eq(best_g, substitute(slope_for_f.args[0], {f: best_f})),
    )
    return Claim(
        ID,
        statement,
        [first[0] >= 0, first[3] > 0, a > 0, b > 0, w > 0, h > 0, lam > 0],
        title="The solver's own update formulas are exact",
        group=GROUP,
        scope="Every state, datum and gap, so any number of knots. Rounding is left to the audit.",
        derivation=[
            Step(
                "A state s = (a, p, u, b, e) holds the least cost of the data passed so far.",
                r"C(s;\, f, g) = a (f + p g - u)^2 + b g^2 - 2 e g",
            ),
            Step(
                "The functions observe, advance, join, minimum and variance of "
                "kernelproof_solvers.splines.sweep are called on symbols. Nothing is retyped."
            ),
            Step(
                "φ is any cubic with value f and slope g at h, and δ is its difference from one "
                "such cubic. These squares vanish with δ, so the new cost is the least one.",
                r"\lVert \delta \rVert^2 = a (\delta(0) + p \delta'(0))^2 + b \delta'(0)^2"
                r" + \lambda \int_0^h \delta''^2",
            ),
            Step(
                "The fourth equation completes the square. So minimum gives the best value and "
                "slope, and variance gives the v from which the leverages follow."
            ),
        ],
    )
