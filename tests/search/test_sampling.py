import pytest
from benchmarks.random_terms import A, B, X, a, c, f, g, h, i, j, n, p, t, u, v, w, x, y, z

from kernelproof.core import build as b
from kernelproof.core.claims import Claim
from kernelproof.core.evaluate import truth
from kernelproof.core.numbers import Truth
from kernelproof.core.sorts import REAL, Point, Space
from kernelproof.core.terms import make, symbol
from kernelproof.core.trials import Outcome
from kernelproof.search.refute import Search

eq, ne, unit = b.eq, b.ne, b.identity(n)
q, r = symbol("q", Point("X")), symbol("r", Point("X"))
k, real_k = b.function("k", q.sort, q.sort), b.function("k", REAL, REAL)
phi, e = b.function(r"\phi", q.sort, result=Space("H")), b.family("e", Space("H"))
points = b.family("q", q.sort)


def each(body):
    return b.forall(i, 1, n, body)


def pairs(body):
    return each(b.forall(j, 1, n, body))


def summed(body):
    return b.total(i, 1, n, body)


labels = each(eq(a[i], 1) | eq(a[i], -1))
big = n >= 3

# Hypotheses, and a statement that fails only on instances of them that are not degenerate.
CASES = {
    "symmetric": ([b.symmetric(A)], eq(A[1, n], 0) | (n < 3)),
    "singular psd": ([b.psd(A), big], b.pd(A) | eq(A, 0)),
    "pd": ([b.pd(A), b.pd(B)], eq(A * B, B * A)),
    "correlation": ([b.psd(A), each(eq(A[i, i], 1))], eq(A, unit)),
    "orthogonal": ([eq(A.T * A, unit), eq(A * A.T, unit)], b.symmetric(A)),
    "tall orthonormal": ([eq(X.T * X, b.identity(p)), p >= 2], eq(X * X.T, unit)),
    "triangular": (
        [pairs(b.implies(i < j, eq(B[i, j], 0))), eq(A, B * B.T), b.pd(A)],
        b.symmetric(B),
    ),
    "oblique projection": ([eq(A * A, A)], b.symmetric(A)),
    "projection": ([eq(A * A, A), b.symmetric(A), big], eq(A[1, 2], 0)),
    "low rank": ([eq(b.rank(X), 1), big, p >= 2], eq(X[1, 1] * X[2, 2], 0)),
    "eigenvector": ([eq(A * u, x * u), b.symmetric(A), ne(u, 0), big], eq(A, x * unit)),
    "normal equations": ([eq(X.T * X * w, X.T * u)], eq(X * w, u)),
    "commuting": ([eq(A * B, B * A), n >= 2], b.symmetric(A * B)),
    "knots": ([b.forall(i, 1, n - 1, a[i] < a[i + 1]), a[1] > 0, a[n] < 1], n < 4),
    "tied knots": ([x <= y, y <= z], x < z),
    "simplex": ([each(c[i] >= 0), eq(summed(c[i]), 1), big], eq(c[1] * c[2] * c[3], 0)),
    "dual feasible": (
        [labels, each(b.between(0, c[i], x)), eq(summed(c[i] * a[i]), 0)],
        eq(c[1], c[n]),
    ),
    "unit vector": ([eq(b.norm(u), 1)], eq(b.norm(u, "1"), 1)),
    "unit ball": ([b.norm(u) <= 1, big], eq(u[1] * u[2] * u[3], 0)),
    "complementary": (
        [
            each((u[i] >= 0) & (v[i] >= 0) & eq(u[i] * v[i], 0)),
            eq(v, A * u + b.ones(n, 1)),
            b.pd(A + unit),
        ],
        eq(v, b.ones(n, 1)) | (n < 2),
    ),
    "defined": ([eq(b.log(x / (1 - x)), y + z)], eq(y, -z)),
    "defined family": ([each(eq(a[i], b.exp(c[i])))], summed(a[i]) <= n),
    "function value": ([eq(b.log(f(x) * y), b.PI * x)], f(x) > 0),
    "quadratic": ([eq(x**3 - 12 * x**2 + 47 * x, 60)], x < 5),
    "boundary values": (
        [eq(f(0), 0), eq(b.derivative(f(t), t, at=0), 0), eq(b.integral(t, 0, 1, f(t)), 1)],
        eq(f(1), 3),
    ),
    "feature map": ([b.every(q, b.every(r, eq(k(q, r), b.inner(phi(q), phi(r)))))], k(q, r) >= 0),
    "symmetric kernel": (
        [b.every(x, b.every(y, eq(real_k(x, y), real_k(y, x))))],
        eq(real_k(x, y), real_k(x, x)),
    ),
    "psd kernel": (
        [b.psd(b.table(i, j, n, n, k(points[i], points[j])))],
        k(points[1], points[n]) >= 0,
    ),
    "orthonormal": (
        [pairs(eq(b.inner(e[i], e[j]), b.delta(i, j))), n >= 2],
        eq(summed(b.inner(g, e[i]) * e[i]), g),
    ),
    "perpendicular": ([eq(b.inner(g, h), 0)], eq(g, 0) | eq(h, 0)),
    "sequence": (
        [b.forall(i, 1, b.INFINITY, a[i] > 0)],
        b.total(i, 1, b.INFINITY, c[i] / a[i]) >= 0,
    ),
    "unequal sizes": ([], n <= p),
    "a coincidence": ([], ne(3 * x + y, 1001)),
    "a narrow premise": ([], b.implies((x > 70) & (x < 71), y < x)),
}


@pytest.mark.parametrize("name", CASES)
def test_structured_hypotheses_get_rich_instances(name):
    hypotheses, statement = CASES[name]
    claim = Claim(name, statement, hypotheses)
    assert not claim.fault
    search = Search(claim)
    assert search.run(200) is not None
    instance = search.smallest()
    assert all(truth(given, instance) >= Truth.LIKELY for given in hypotheses)
    assert truth(statement, instance) is Truth.FALSE


kl = x * b.log(x / y) + (1 - x) * b.log((1 - x) / (1 - y))


@pytest.mark.parametrize(
    "claim",
    [
        Claim("valley", (x - b.sqrt(b.PI)) ** 2 + (y - b.exp(1)) ** 2 + 1 > b.rational(1001, 1000)),
        Claim("Pinsker", kl >= b.rational(201, 100) * (x - y) ** 2, [b.increasing(0, x, y, 1)]),
        Claim("Taylor", b.log(1 + x) >= x - x**2 * b.rational(49, 100), [x > 0]),
        Claim(
            "entropy",
            -summed(c[i] * b.log(c[i])) <= b.log(n) * b.rational(999, 1000),
            [each(c[i] > 0), eq(summed(c[i]), 1), big],
        ),
        Claim("late", b.factorial(n) <= 5**n),
    ],
    ids=lambda claim: claim.id,
)
def test_inequalities_that_fail_only_narrowly(claim):
    assert Search(claim).persist(200) is not None


def test_counterexamples_are_small():
    search = Search(Claim("", eq((A * B).T, A.T * B.T)))
    search.run(50)
    instance = search.smallest()
    assert instance[n] == 2
    assert sum(abs(cell) for name in (A, B) for cell in instance[name].entries()) <= 4


def test_the_same_claim_meets_the_same_instances():
    claim = Claim("", x * y < 50, [x < y])
    assert Search(claim).run(200) == Search(claim).run(200) is not None


def test_an_equation_with_no_rational_solution_is_met_nearly_and_refutes_nothing():
    hypotheses = [eq(x * b.exp(x) + x, 1)]
    true, false = Search(Claim("", x < 1, hypotheses)), Search(Claim("", x > 1, hypotheses))
    assert true.run(4) is false.run(4) is None
    assert true.outcomes[Outcome.HOLDS]
    assert false.outcomes[Outcome.SUSPECT]


@pytest.mark.parametrize(
    "claim",
    [
        Claim("side condition", eq(x / x, 1)),
        Claim("root", eq(b.sqrt(x) ** 2, x)),
        Claim("power", (x**y) >= 0),
        Claim("kink", eq(b.derivative(abs(x), x), b.sign(x))),
        Claim("rounding", b.exp(b.log(x)) <= x),
        Claim(
            "probed hypothesis",
            x <= 0,
            [b.every(t, x * b.exp(-((t - 50) ** 2)) * 10**30 <= 1) & (x <= 1) & (x * 2 >= 1)],
        ),
        Claim(
            "gaussian",
            eq(
                b.integral(t, -b.INFINITY, b.INFINITY, b.exp(-(((t - y) / x) ** 2))),
                abs(x) * b.sqrt(b.PI),
            ),
        ),
        Claim("geometric", eq(b.total(i, 0, b.INFINITY, x**i), 1 / (1 - x))),
        Claim("integer limit", eq(b.limit(make("sin", b.PI * n), n, b.INFINITY), 0)),
    ],
    ids=lambda claim: claim.id,
)
def test_true_claims_are_not_refuted(claim):
    assert Search(claim).run(40) is None
