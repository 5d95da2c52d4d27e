"""Random well-formed terms and statements over a small fixed vocabulary.

`Terms` needs only a `random.Random`; `terms()` and `statements()` wrap it for Hypothesis.
"""

from collections.abc import Callable
from fractions import Fraction
from random import Random

from hypothesis import strategies as st

from kernelproof.core import build as b
from kernelproof.core.sorts import SCALARS, Space
from kernelproof.core.terms import ONE, Term, make, matrix_sort, symbol, term

x, y, z, t = b.reals("x y z t")
n, p = b.sizes("n p")
i, j = b.indices("i j")
A, B, X = b.matrix("A", n, n), b.matrix("B", n, n), b.matrix("X", n, p)
u, v, w = b.vector("u", n), b.vector("v", n), b.vector("w", p)
a, c, f = b.family("a"), b.family("c"), b.function("f")
g, h = symbol("g", Space("H")), symbol("h", Space("H"))

TOPICS = ("algebra", "functions", "pieces", "sums", "matrices", "spaces", "calculus")
HYPOTHESES = {
    "algebra": [
        x > 0,
        y > 0,
        x < 0,
        x >= 0,
        x <= y,
        x < 1,
        b.ne(x, 0),
        b.eq(x * y, 1),
        b.eq(x**2, 1),
    ],
    "functions": [x > 0, y >= 0, y < 0, x > 1],
    "pieces": [x < y, y <= z, b.eq(x * y, 0), abs(x) <= 1],
    "sums": [
        b.forall(i, 1, n, a[i] > 0),
        b.forall(i, 1, n, c[i] >= 0),
        b.forall(i, 2, n, a[i] >= 0),
        b.eq(b.total(i, 1, n, a[i]), 0),
        b.eq(b.total(i, 1, n, c[i]), 1),
        n >= 2,
        p <= n,
        b.forall(i, 1, n, b.eq(a[i], 1) | b.eq(a[i], -1)),
        b.forall(i, 1, p, b.eq(a[i], c[i])),
    ],
    "matrices": [
        b.symmetric(A),
        b.symmetric(B),
        b.psd(A),
        b.pd(A),
        b.psd(B),
        b.pd(B),
        b.invertible(A),
        b.eq(A.T * A, b.identity(n)),
        b.eq(X.T * X, b.identity(p)),
        b.eq(A * A, A),
        b.eq(A * B, B * A),
        b.eq(A * u, x * u),
        b.eq(u.T * v, 0),
        b.eq(b.norm(u), 1),
        b.eq(b.rank(X), p),
        b.eq(X.T * u, 0),
        b.eq(A, X * X.T),
        b.ne(u, 0),
    ],
    "spaces": [b.eq(b.inner(g, h), 0), b.eq(b.norm(g), 1), b.ne(g, 0)],
    "calculus": [b.eq(f(0), 0), x >= 0, b.between(0, y, 1)],
}


class Terms:
    def __init__(self, rng: Random, topics: tuple[str, ...] = TOPICS) -> None:
        self.rng, self.topics = rng, topics

    def _one_of(self, *makers: Callable[[], Term]) -> Term:
        return self.rng.choice(makers)()

    def scalar(self, depth: int, bound: tuple[Term, ...] = ()) -> Term:
        if depth <= 0 or self.rng.random() < 0.1:
            return self._leaf(bound)
        topic = self.rng.choice(("algebra", *self.topics, *self.topics))
        made: Term = getattr(self, "_" + topic)(depth - 1, bound)
        return made

    def _leaf(self, bound: tuple[Term, ...]) -> Term:
        leaves = [x, x, y, y, z, term(self.rng.choice((0, 1, 1, 2, 2, 3, Fraction(1, 2))))]
        for k in bound:
            leaves += [k] * 6 if k is t else [a[k], a[k], a[k], c[k], c[k], a[k + 1], k]
        if "sums" in self.topics:
            leaves += [n, a[1], a[n]]
        return self.rng.choice(leaves)

    def _algebra(self, depth: int, bound: tuple[Term, ...]) -> Term:
        left, right = self.scalar(depth, bound), self.scalar(self.rng.randint(0, depth), bound)
        power = self.rng.choice((2, 2, 3, -1))
        return self.rng.choice(
            [
                left + right,
                left - right,
                left * right,
                left * right,
                left / right,
                -left,
                left**power,
            ]
        )

    def _functions(self, depth: int, bound: tuple[Term, ...]) -> Term:
        inside = self.scalar(depth, bound)
        names = ("exp", "exp", "log", "log", "sqrt", "sqrt", "sin", "cos", "tanh", "gamma")
        exponent = self.rng.choice((y, n, term(Fraction(1, 2)), term(Fraction(2, 3))))
        return (
            inside**exponent if self.rng.random() < 0.25 else make(self.rng.choice(names), inside)
        )

    def _pieces(self, depth: int, bound: tuple[Term, ...]) -> Term:
        left, right = self.scalar(depth, bound), self.scalar(self.rng.randint(0, depth), bound)
        test = make(
            self.rng.choice(("lt", "le", "gt", "ge", "eq")), self._leaf(bound), self._leaf(())
        )
        return self._one_of(
            lambda: make(self.rng.choice(("abs", "abs", "pos", "pos", "sign", "floor")), left),
            lambda: make(self.rng.choice(("abs", "pos")), left - right),
            lambda: make(self.rng.choice(("max", "min")), left, right),
            lambda: b.cases((test, left), otherwise=right),
            lambda: b.indicator(test) * left,
        )

    def _sums(self, depth: int, bound: tuple[Term, ...]) -> Term:
        if j in bound:
            return b.delta(i, j) * self.scalar(depth, bound)
        k = j if i in bound else i
        lo = self.rng.choice((1, 1, 1, 1, 0, 2, *([i, i + 1] if k is j else [p])))
        hi = self.rng.choice((n, n, n, n, n - 1, p, 2, *([i] if k is j else [])))
        op = self.rng.choice(("sum",) * 6 + ("product", "maximum"))
        return make(op, k, self.scalar(depth, (*bound, k)), lo, hi)

    def _matrices(self, depth: int, bound: tuple[Term, ...]) -> Term:
        size, other = self.rng.choice((n, n, n, p)), self.rng.choice((n, n, p, ONE))
        return self._one_of(
            lambda: b.trace(self.matrix(size, size, depth)),
            lambda: b.det(self.matrix(size, size, depth)),
            lambda: self.matrix(size, ONE, depth).T * self.matrix(size, ONE, depth),
            lambda: b.norm(self.matrix(size, other, depth)) ** 2,
            lambda: b.norm(
                self.matrix(size, ONE, depth), self.rng.choice((None, None, "1", "inf"))
            ),
            lambda: self.matrix(n, n, depth)[i if i in bound else 1, j if j in bound else n],
        )

    def _spaces(self, depth: int, bound: tuple[Term, ...]) -> Term:
        def element() -> Term:
            return self.rng.choice([g, h, g + h, g - h, self.scalar(depth - 1, bound) * g + h])

        return self.rng.choice(
            [b.inner(element(), element()), b.norm(element()), b.norm(element()) ** 2]
        )

    def _calculus(self, depth: int, bound: tuple[Term, ...]) -> Term:
        if t in bound:
            return f(self.scalar(depth - 1, bound))
        body, end = self.scalar(depth + 1, (*bound, t)), self.rng.choice((x, y, 0, 1))
        return self._one_of(
            lambda: b.derivative(self.scalar(depth + 1, bound), x),
            lambda: b.derivative(body, t, self.rng.choice((1, 2)), at=end),
            lambda: b.integral(t, self.rng.choice((0, 0, -1, y)), self.rng.choice((1, x)), body),
            lambda: b.limit(body, t, end, self.rng.choice(("-", "+", None))),
        )

    def matrix(self, rows: Term, columns: Term, depth: int) -> Term:
        sort = matrix_sort(rows, columns)
        if sort in SCALARS:
            return self.scalar(depth)
        if depth <= 0:
            leaves = [m for s in (A, A, B, X, u, v, w) for m in (s, s, s.T)]
            leaves += [b.identity(n), b.identity(p), b.ones(n, 1), X.T * X, X * X.T, u * v.T]
            return self.rng.choice([leaf for leaf in leaves if leaf.sort == sort])

        def part(height: Term = rows, width: Term = columns) -> Term:
            return self.matrix(height, width, self.rng.randint(0, depth - 1))

        inner = self.rng.choice((n, n, n, p, ONE))
        makers = [lambda: part(rows, inner) * part(inner, columns)] * 4
        makers += [lambda: part() + part(), lambda: part() - part(), lambda: part(columns, rows).T]
        makers += [lambda: self._leaf(()) * part(), lambda: b.hadamard(part(), part())]
        if rows is columns:
            makers += [lambda: part().inv] * 2 + [
                lambda: b.diag(part(rows, ONE)),
                lambda: part() ** 2,
            ]
        if "calculus" in self.topics and sort in (u.sort, A.sort):
            variable = u if sort == u.sort else A
            makers += [lambda: b.derivative(self._matrices(depth - 1, ()), variable)] * 3
        return self._one_of(*makers)

    def value(self, depth: int) -> Term:
        if "matrices" in self.topics and self.rng.random() < 0.4:
            return self.matrix(n, self.rng.choice((n, n, ONE, p)), depth)
        return self.scalar(depth)

    def relation(self, depth: int) -> Term:
        op = self.rng.choice(("eq", "ne", "lt", "le", "gt", "ge"))
        return make(op, self.scalar(depth), self.scalar(self.rng.randint(0, depth)))

    def hypotheses(self) -> list[Term]:
        usual = [given for topic in ("algebra", *self.topics) for given in HYPOTHESES[topic]]
        chosen = self.rng.sample(usual, self.rng.randint(0, 3))
        return chosen + [self.relation(1) for _ in range(self.rng.random() < 0.3)]


def terms(depth: int = 3, topics: tuple[str, ...] = TOPICS) -> st.SearchStrategy[Term]:
    return st.randoms().map(lambda rng: Terms(rng, topics).value(depth))


def statements(depth: int = 2, topics: tuple[str, ...] = TOPICS) -> st.SearchStrategy[Term]:
    return st.randoms().map(lambda rng: Terms(rng, topics).relation(depth))
