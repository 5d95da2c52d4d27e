from fractions import Fraction
from math import e, pi

import pytest
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from kernelproof.core import build as b
from kernelproof.core.evaluate import evaluate, floats, truth
from kernelproof.core.instances import Table
from kernelproof.core.numbers import Truth, Uncertain, Undefined
from kernelproof.core.sorts import Space
from kernelproof.core.terms import make, symbol, term
from kernelproof.errors import InputError

x, y, t = b.reals("x y t")
i, j = b.indices("i j")
n, p = b.sizes("n p")
A, X, v = b.matrix("A", n, n), b.matrix("X", n, p), b.vector("v", n)
f, c = b.function("f"), b.family("c")
half, oo = b.rational(1, 2), b.INFINITY
VALUES = {x: 2, y: Fraction(-1, 3), A: [[2, 1], [0, 3]], X: [[1, 2, 3], [4, 5, 6]], v: [3, 4]}
VALUES |= {f: lambda u: u * u * u, c: [5, 7]}


def d(body, order=1, at=None):
    return b.derivative(body, t, order, at)


EXACT = [
    (x**-2 + abs(y), "7/12"),
    (b.sqrt(x / 18) + term(8) ** b.rational(2, 3), "13/3"),
    (term(0) ** 0 + b.exp(x - 2) + b.log(x - 1), "2"),
    (b.cos(3 * b.PI / x) + b.sin(-b.PI * y / 2) + b.cos(n * b.PI), "3/2"),
    (b.floor(y) + b.sign(y) + b.pos(y) + b.larger(x, y, 1) + b.smaller(x, y), "-1/3"),
    (b.factorial(n + 2) + b.gamma(x + 1) + b.binomial(5, n) + b.binomial(n, 5), "36"),
    (b.cases((x < 2, 1 / (x - 2)), otherwise=5) + b.delta(n, 2), "6"),
    (v.T * A.inv * v, "47/6"),
    (b.trace(A**-2) + b.det(A) + b.rank(X), "301/36"),
    (b.vec(X)[2] + b.kron(A, X)[2, 4] + b.hadamard(v, v)[2] + b.diag(v)[2, 2], "28"),
    (b.norm(v) + b.norm(v, "1") + b.norm(-v, "inf") + b.norm(X) ** 2, "107"),
    (b.norm(b.diag(v), "spectral") + b.inner(A, A), "18"),
    (b.det(b.blocks([[A, v], [v.T, 1]])), "-41"),
    (b.table(i, j, n, p, i * 10 + j)[2, 3] + (b.ones(1, n) * b.identity(n) * v), "30"),
    (b.total(i, 1, n, c[i] * v[i]) + b.total(i, 3, 2, 1 / (x - 2)), "43"),
    (b.product(i, 1, 4, i) + b.maximum(i, 1, n, -c[i]), "19"),
    (d(t**5, 3, x), "240"),
    (d(b.pos(t - 2) ** 3, 2, x), "0"),
    (d(t * abs(t), 1, 0) + d(b.pos(t**2), 2, 0), "2"),
    (make("apply", f, x, data=(2,)), "12"),
    (b.derivative(v.T * A * v, v)[2], "27"),
    (b.derivative(b.derivative(b.norm(A * v) ** 2, v), v)[1, 2], "4"),
    (b.derivative(A * v, v)[1, 2], "1"),
    (b.derivative(b.log(b.det(A)), A)[2, 1], "-1/6"),
    (d(b.trace((A + t * b.identity(n)).inv), 1, 0), "-13/36"),
    (
        b.limit(d(b.pos(t - 1) ** 3, 3), t, 1, "+") - b.limit(d(b.pos(t - 1) ** 3, 3), t, 1, "-"),
        "6",
    ),
    (b.limit((1 - b.cos(t)) / t**2, t, 0), "1/2"),
    (b.limit((2 * t**2 + 1) / (t**2 - t) + t * b.exp(-t), t, oo), "2"),
    (b.limit(b.sqrt(t), t, 0, "+"), "0"),
    (b.integral(t, 0, 3, d(b.pos(t - x) ** 3, 2) ** 2), "12"),
    (b.integral(t, 2, -2, abs(t**2 - 1)), "-4"),
    (b.integral(t, 0, 1, b.integral(y, 0, 1, b.smaller(t, y) ** 2)), "1/6"),
    (b.integral(t, -oo, oo, b.pos(1 - abs(t))), "1"),
    (b.integral(t, 0, 3, b.floor(t)), "3"),
    (b.derivative(b.integral(t, 0, x, b.pos(x - t) * t), x, 2), "2"),
]


@pytest.mark.parametrize(("expression", "expected"), EXACT, ids=lambda item: str(item)[:40])
def test_exact_values(expression, expected):
    found = evaluate(expression, VALUES)
    assert type(found) is fmpq
    assert found == fmpq(expected)


ENCLOSED = [
    (b.exp(x) * b.PI, lambda: arb(2).exp() * arb.pi()),
    (
        d(make("arctan", t) + make("tan", t), 2, x),
        lambda: 2 * arb(2).tan() / arb(2).cos() ** 2 - fmpq(4, 25),
    ),
    (d(make("erf", t) + b.tanh(t), 1, 0), lambda: 2 / arb.pi().sqrt() + 1),
    (d(b.gamma(t), 1, 1), lambda: -arb.const_euler()),
    (d(t**t, 1, x), lambda: 4 * (arb(2).log() + 1)),
    (b.limit(t**t + t * b.log(t), t, 0, "+"), lambda: arb(1)),
    (b.limit((1 + x / t) ** t, t, oo), lambda: arb(2).exp()),
    (b.integral(t, -oo, oo, b.exp(-((t - 5) ** 2) * 8)), lambda: (arb.pi() / 8).sqrt()),
    (b.integral(t, 0, oo, t ** b.rational(-2, 3) * b.exp(-t)), lambda: arb(fmpq(1, 3)).gamma()),
    (b.integral(t, -oo, oo, b.exp(-abs(t - y))), lambda: arb(2)),
    (b.integral(t, 0, 1, b.log(t)), lambda: arb(-1)),
    (
        b.integral(t, 0, 1, b.sin(b.PI * t) * b.smaller(t, half)),
        lambda: (1 + arb.pi() / 2) / arb.pi() ** 2,
    ),
    (b.integral(t, 0, 2, abs(t**2 - 2)), lambda: (8 * arb(2).sqrt() - 4) / 3),
    (b.derivative(b.integral(t, 0, 1, b.exp(x * t)), x), lambda: (arb(2).exp() + 1) / 4),
    (b.total(i, 0, oo, (20 * x) ** i / b.factorial(i)), lambda: arb(40).exp()),
    (b.total(i, 1, oo, 1 / (i - half) ** 4), lambda: arb.pi() ** 4 / 6),
    (b.total(i, 1, oo, (-1) ** i / i), lambda: -arb(2).log()),
    (b.total(i, -oo, oo, half ** abs(i)), lambda: arb(3)),
]


@pytest.mark.parametrize(
    ("expression", "expected"), ENCLOSED, ids=[str(e)[:40] for e, _ in ENCLOSED]
)
def test_balls_are_narrow_and_hold_the_value(expression, expected):
    found = evaluate(expression, VALUES)
    with ctx.workprec(300):
        assert found.contains(expected())
        assert found.rad() < 1e-8 * abs(found)


@pytest.mark.parametrize(
    "expression",
    [
        x / (x - 2),
        b.log(y),
        y**half,
        (X.T * X).inv,
        v[3],
        c[3],
        b.maximum(i, 2, 1, i),
        d(abs(t), 1, 0),
        d(b.pos(t) ** 3, 3, 0),
        d(b.indicator(b.eq(t, 0)), 1, 0),
        d(t / t, 1, 0),
        b.derivative(b.norm(v), v, at=0 * v),
        b.limit(b.sign(t), t, 0),
        b.limit(1 / t, t, 0, "+"),
        b.integral(t, 0, oo, t),
    ],
    ids=str,
)
def test_undefined(expression):
    with pytest.raises(Undefined):
        evaluate(expression, VALUES)


@pytest.mark.parametrize(
    "expression",
    [
        b.integral(t, -1, 1, 1 / t),
        b.integral(t, 1, oo, 1 / t),
        b.integral(t, 0, oo, b.sin(t)),
        b.integral(t, 0, 9, b.indicator(b.sin(t) > b.rational(999999, 10**6))),
        b.total(i, 1, oo, 1 / i),
        b.limit((-1) ** n, n, oo),
        b.limit(1 / b.log(t), t, oo),
        b.limit(b.sin(1 / t), t, 0),
        b.total(i, 0, oo, (-1) ** i),
        b.total(i, 0, oo, b.indicator(i > 5000) / 2**i),
        b.sign(b.sqrt(x) * b.sqrt(x) - 2),
    ],
    ids=str,
)
def test_no_value_is_made_up(expression):
    with pytest.raises(Uncertain):
        evaluate(expression, VALUES)


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        (b.eq(b.exp(b.log(x)), x), Truth.LIKELY),
        (b.exp(b.log(x)) < x, Truth.UNLIKELY),
        (b.eq(b.exp(b.log(x)), x + b.rational(1, 10**20)), Truth.FALSE),
        (b.psd(X.T * X) & ~b.pd(X.T * X) & b.pd(X * X.T) & ~b.psd(A), Truth.TRUE),
        (b.psd(b.blocks([[0, 1], [1, 5]])), Truth.FALSE),
        (b.psd(b.PI * X.T * X), Truth.LIKELY),
        (b.implies(y > 0, b.log(y) > 0) & b.iff(x > 0, y < 0), Truth.TRUE),
        (b.forall(i, 1, n, v[i] > 3), Truth.FALSE),
        (b.forall(i, 1, oo, i > 0), Truth.LIKELY),
        (b.every(t, t**2 + 1 > t), Truth.TRUE),
        (b.every(t, b.ne(t, 1000)), Truth.FALSE),
        (b.every(t, b.every(y, abs(t + y) <= abs(t) + abs(y))), Truth.TRUE),
        (b.every(v, b.eq(v.T * A * v, v.T * A.T * v)), Truth.TRUE),
        (b.every(t, b.exp(t) > 0), Truth.LIKELY),
        (b.eq(b.limit(1 / t**2, t, 0), oo) & (x < oo), Truth.TRUE),
    ],
    ids=str,
)
def test_truth(statement, expected):
    assert truth(statement, VALUES) is expected


def test_a_family_that_ends_has_an_exact_series():
    ending = Table({(1,): fmpq(3), (2,): fmpq(4)}, horizon=3)
    assert evaluate(b.total(i, 1, oo, c[i] ** 2), {c: ending}) == 25
    with pytest.raises(Undefined):
        evaluate(b.total(i, 1, oo, c[i] + 1), {c: ending})


def test_spaces_are_columns():
    g = symbol("g", Space("H"))
    assert evaluate(b.inner(g, b.total(i, 1, 0, g) + 2 * g), {g: [1, 2]}) == 10


def test_real_data_is_taken_exactly_or_in_balls():
    size = 100
    points = [e * k % pi for k in range(size)]
    gram = b.table(i, j, n, n, b.smaller(v[i], v[j])) + b.identity(n)
    residual = gram * (gram.inv * v) - v
    assert evaluate(residual, {v: points}) == fmpq_mat(size, 1)
    balls = evaluate(residual, {v: points}, precision=200)
    assert type(balls) is arb_mat
    assert all(abs(cell) < 1e-40 for cell in balls.entries())
    assert floats(evaluate(v, {v: points})) == [[point] for point in points]


@pytest.mark.parametrize(
    "values", [{v: [1, 2]}, {A: [[1, 2]], v: [1]}, {A: [[1]], v: [float("nan")]}, {A: [[1], []]}]
)
def test_bad_values_are_named(values):
    with pytest.raises(InputError):
        evaluate(A * v, values)
