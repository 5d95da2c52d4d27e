"""Each general method proves a true claim, and fails on a false one of the same kind."""

import pytest

from kernelproof.core import build as b
from kernelproof.core.build import derivative, det, eq, exp, forall, inner, log, norm, pos, total
from kernelproof.core.certificates import verify
from kernelproof.core.claims import Claim
from kernelproof.core.sorts import REAL, Point, Space
from kernelproof.core.terms import symbol
from kernelproof.search.prover import ORACLES, find_proof

n, m, p = b.sizes("n m p")
i, j, k = b.indices("i j k")
x, y, z, s, t, a, c, q, lam = b.reals(r"x y z s t a c q \lambda")
A, B, K, N, P, U, V, S, Om = (b.matrix(name, n, n) for name in "ABKNPUVSO")
X, T, W = b.matrix("X", n, p), b.matrix("T", n, p), b.matrix("W", p, n)
u, v, w, yy = (b.vector(name, n) for name in "uvwy")
beta, d = b.vector("b", p), b.vector("d", p)
In, Ip = b.identity(n), b.identity(p)
xs, ys, ws, al = (b.family(name) for name in "xywa")
vs = b.family("v", beta.sort)
f, g = (symbol(name, Space("H")) for name in "fg")
phi = b.function("phi", Point("X"), result=Space("H"))
points = b.family("z", Point("X"))
kernel = b.function("k", Point("X"), Point("X"))
o, r = (symbol(name, Point("X")) for name in "or")
h, other, plane = b.function("h"), b.function("g"), b.function("G", REAL, REAL)
half = b.rational(1, 2)


def S_(body, index=i):
    return total(index, 1, n, body)


def each(body, index=i):
    return forall(index, 1, n, body)


def slope(at, order, function=other):
    return derivative(function(t), t, order, at)


def crossed(first, second):
    return b.integral(x, a, c, slope(x, first, h) * slope(x, second))


def square_area(outer, inner, body):
    return b.integral(outer, 0, 1, b.integral(inner, 0, 1, body))


def ridge_hat(design):
    return design * (design.T * design + lam * In).inv * design.T


def row(index):
    return b.table(j, k, p, 1, X[index, j])


def energy(function):
    return b.integral(x, a, c, function(x) ** 2)


def sigmoid(value):
    return 1 / (1 + exp(-value))


def d_(knot, last):
    return (pos(x - knot) ** 3 - pos(x - last) ** 3) / (last - knot)


def curvature(knot):
    return derivative(d_(knot, q) - d_(t, q), x, 2)


mean = S_(xs[i]) / n
smoother = N * (N.T * N + lam * Om).inv * N.T
weights = S_(al[i] * ys[i] * vs[i])
fitted = sigmoid(beta.T * vs[i])
likelihood = S_(ys[i] * log(fitted) + (1 - ys[i]) * log(1 - fitted))
M = S + lam * In
orthogonal = [eq(U.T * U, In), eq(V.T * V, In)]
simplex = [each(ws[i] >= 0), eq(S_(ws[i]), 1)]
section = S_(al[i] * phi(points[i]))
M2 = b.blocks([[a, c], [s, t]])
density = exp(-((x - a) ** 2) / (2 * s**2)) / (b.sqrt(2 * b.PI) * s)
huber = b.cases((abs(t) <= c, t**2 / 2), otherwise=c * abs(t) - c**2 / 2)

# name: a true statement, a false one, and the hypotheses of both
CASES = {
    "fractions": (eq(1 / x + 1 / y, (x + y) / (x * y)), eq(1 / x + 1 / y, 1 / (x + y))),
    "roots": (eq(b.sqrt(x**2), abs(x)), eq(b.sqrt(x**2), x)),
    "root of a product": (eq(b.sqrt(x * y) ** 2, x * y), eq(b.sqrt(x * x * y), x * b.sqrt(y))),
    "tanh": (eq(b.tanh(x), 2 * sigmoid(2 * x) - 1), eq(b.tanh(x), 2 * sigmoid(x) - 1)),
    "softplus": (
        eq(log(1 + exp(x)), pos(x) + log(1 + exp(-abs(x)))),
        eq(log(1 + exp(x)), pos(x) + log(1 + exp(abs(x)))),
    ),
    "log odds": (eq(q, sigmoid(x)), eq(q, sigmoid(-x)), eq(log(q / (1 - q)), x)),
    "powers": (
        eq(a ** (x + 1) * c**x, a * (a * c) ** x),
        eq(a**x * c**x, (a + c) ** x),
        a > 0,
        c > 0,
    ),
    "angles": (eq(b.cos(2 * x), 1 - 2 * b.sin(x) ** 2), eq(b.sin(x + b.PI), b.sin(x))),
    "binomial": (
        eq(b.binomial(n + m, n), b.binomial(n + m, m)),
        eq(b.binomial(n + m, n), b.binomial(n + m, n + 1)),
    ),
    "guarded division": (
        eq(x * b.cases((b.ne(x, 0), 1 / x), otherwise=0), b.indicator(b.ne(x, 0))),
        eq(x * b.cases((b.ne(x, 0), 1 / x), otherwise=0), 1),
    ),
    "labels": (eq(y**3, y), eq(y**3, 1), eq(y, 1) | eq(y, -1)),
    "centred squares": (
        eq(S_((xs[i] - mean) ** 2), S_(xs[i] ** 2) - n * mean**2),
        eq(S_((xs[i] - mean) ** 2), S_(xs[i] ** 2) - mean**2),
    ),
    "off the diagonal": (
        eq(S_(xs[i]) ** 2, S_(xs[i] ** 2) + 2 * S_(total(j, i + 1, n, xs[i] * xs[j]))),
        eq(S_(xs[i]) ** 2, S_(total(j, i, n, xs[i] * xs[j]))),
    ),
    "telescope": (
        eq(S_(xs[i + 1] - xs[i]), xs[n + 1] - xs[1]),
        eq(S_(xs[i + 1] - xs[i]), xs[n] - xs[1]),
    ),
    "squares": (eq(S_(i**2), n * (n + 1) * (2 * n + 1) / 6), eq(S_(i), n**2 / 2)),
    "empty range": (eq(total(i, n + 1, n, xs[i]), 0), eq(total(i, m, n, 1), n - m + 1)),
    "delta": (eq(S_(S_(b.delta(i, j) * xs[j], j)), S_(xs[i])), eq(S_(b.delta(i, m)), 1)),
    "likelihood of a sample": (
        eq(log(b.product(i, 1, n, a * exp(-a * xs[i]))), n * log(a) - a * S_(xs[i])),
        eq(log(b.product(i, 1, n, a * exp(-a * xs[i]))), log(a) - a * S_(xs[i])),
        a > 0,
    ),
    "ordered knots": (
        eq(S_(al[i] * pos(x - xs[i]) ** 2), S_(al[i] * xs[i] ** 2)),
        eq(S_(al[i] * pos(x - xs[i]) ** 3), -S_(al[i] * xs[i] ** 3)),
        each(each(b.implies(i <= j, xs[i] <= xs[j]), j)),
        x > xs[n],
        eq(S_(al[i]), 0),
        eq(S_(al[i] * xs[i]), 0),
    ),
    "dual objective": (
        eq(norm(weights) ** 2, S_(S_(al[i] * al[j] * ys[i] * ys[j] * (vs[i].T * vs[j]), j))),
        eq(norm(weights) ** 2, S_(al[i] ** 2 * ys[i] ** 2 * (vs[i].T * vs[i]))),
    ),
    "transposes": (eq((A * B).T, B.T * A.T), eq((A * B).T, A.T * B.T)),
    "reinsch": (
        eq(smoother, (In + lam * N.T.inv * Om * N.inv).inv),
        eq(smoother, (In + lam * N.inv * Om * N.T.inv).inv),
        lam > 0,
    ),
    "svd": (
        eq(smoother, (In + lam * U * S.inv * V.T * Om * V * S.inv * U.T).inv),
        eq(smoother, (In + lam * U * S.inv * V * Om * V.T * S.inv * U.T).inv),
        eq(N, U * S * V.T),
        b.symmetric(S),
        lam > 0,
        *orthogonal,
    ),
    "woodbury": (
        eq((A + X * W).inv, A.inv - A.inv * X * (Ip + W * A.inv * X).inv * W * A.inv),
        eq((A + X * W).inv, A.inv + A.inv * X * (Ip + W * A.inv * X).inv * W * A.inv),
    ),
    "sherman-morrison": (
        eq((A + u * v.T).inv, A.inv - A.inv * u * v.T * A.inv / (1 + v.T * A.inv * u)),
        eq((A + u * v.T).inv, A.inv - A.inv * v * u.T * A.inv / (1 + v.T * A.inv * u)),
    ),
    "push through": (
        eq((a * In + X * W).inv * X, X * (a * Ip + W * X).inv),
        eq((a * In + X * W).inv * X, X * (Ip + W * X).inv),
    ),
    "projection": (eq(X.T * X * (X.T * X).inv, Ip), eq(X * (X.T * X).inv * X.T, In)),
    "linear system": (
        eq(d, (T.T * M.inv * T).inv * T.T * M.inv * yy),
        eq(d, (T.T * T).inv * T.T * yy),
        eq(M * u + T * d, yy),
        eq(T.T * u, 0),
        lam > 0,
    ),
    "traces": (eq(u.T * A * v, b.trace(A * v * u.T)), eq(b.trace(A * B * K), b.trace(B * A * K))),
    "determinants": (eq(det(A.inv * B.T), det(B) / det(A)), eq(det(2 * A), 2 * det(A))),
    "determinant lemma": (
        eq(det(A + u * v.T), det(A) * (1 + v.T * A.inv * u)),
        eq(det(A + u * v.T), det(A) * (1 + u.T * A.inv * v)),
    ),
    "kronecker": (
        eq(u.T * A * B * A.T * v, b.vec(A).T * b.kron(B.T, v * u.T) * b.vec(A)),
        eq(u.T * A * B * A.T * v, b.vec(A).T * b.kron(B, v * u.T) * b.vec(A)),
    ),
    "explicit inverse": (
        eq(M2.inv, b.blocks([[t, -c], [-s, a]]) / (a * t - c * s)),
        eq(M2.inv, b.blocks([[t, -s], [-c, a]]) / (a * t - c * s)),
    ),
    "block product": (
        eq(b.blocks([[A, X]]) * b.blocks([[u], [beta]]), A * u + X * beta),
        eq(b.blocks([[A, B]]) * b.blocks([[u], [v]]), A * v + B * u),
    ),
    "index notation": (
        eq(u.T * K * u, S_(S_(u[i] * u[j] * K[i, j], j))),
        eq(u.T * K * v, S_(S_(u[j] * v[i] * K[i, j], j))),
    ),
    "symmetric entries": (
        eq((K * u)[1], S_(u[i] * K[i, 1])),
        eq((A * u)[1], S_(u[i] * A[i, 1])),
        b.symmetric(K),
    ),
    "degrees of freedom": (
        eq(b.trace((In + lam * P * b.diag(w) * P.inv).inv), S_(1 / (1 + lam * w[i]))),
        eq(b.trace((In + lam * P * b.diag(w) * P.inv).inv), S_(1 / (1 + w[i]))),
        lam > 0,
        b.invertible(In + lam * b.diag(w)),
    ),
    "definite": (b.psd(X.T * K * X + lam * Ip), b.pd(X.T * K * X), b.psd(K), lam > 0),
    "quadratic form": (u.T * K.inv * u >= 0, u.T * K * v >= 0, b.pd(K)),
    "polarisation": (
        eq(4 * inner(f, g), norm(f + g) ** 2 - norm(f - g) ** 2),
        eq(2 * inner(f, g), norm(f + g) ** 2 - norm(f - g) ** 2),
    ),
    "kernel norm": (
        eq(norm(section) ** 2, S_(S_(al[i] * al[j] * kernel(points[i], points[j]), j))),
        eq(norm(section) ** 2, S_(al[i] ** 2 * kernel(points[i], points[i]))),
        b.every(o, b.every(r, eq(inner(phi(o), phi(r)), kernel(o, r)))),
    ),
    "zero norm": (eq(f, g), eq(f, -g), eq(norm(f - g), 0)),
    "sigmoid slope": (
        eq(derivative(sigmoid(x), x), sigmoid(x) * (1 - sigmoid(x))),
        eq(derivative(sigmoid(x), x), sigmoid(x) - (1 - sigmoid(x))),
    ),
    "joint": (
        eq(derivative(pos(x - a) ** 3, x, 2), 6 * pos(x - a)),
        eq(*(b.limit(derivative(pos(x - a) ** 3, x, 3), x, a, side) for side in "+-")),
    ),
    "hidden smoothness": (
        eq(derivative(pos(x) - pos(-x), x), 1),
        eq(derivative(b.cases((eq(x, 0), 0), otherwise=x), x, at=0), 0),
    ),
    "gradient": (
        eq(derivative(u.T * A * u, u), (A + A.T) * u),
        eq(derivative(u.T * A * u, u), 2 * A * u),
    ),
    "log determinant": (
        eq(derivative(log(det(A)), A), A.inv.T),
        eq(derivative(log(det(A)), A), A.inv),
    ),
    "hessian": (
        eq(derivative(likelihood, beta, 2), -S_(fitted * (1 - fitted) * vs[i] * vs[i].T)),
        eq(derivative(likelihood, beta, 2), S_(fitted * (1 - fitted) * vs[i] * vs[i].T)),
    ),
    "gradient by entries": (
        eq(derivative(S_(w[i] * (K * u)[i]), u), K.T * w),
        eq(derivative(S_(w[i] * (K * u)[i]), u), K * w),
    ),
    "k1": (
        eq(
            b.integral(x, 0, 1, pos(s - x) * pos(t - x)),
            b.smaller(s, t) ** 2 * (3 * b.larger(s, t) - b.smaller(s, t)) / 6,
        ),
        eq(b.integral(x, 0, 1, pos(s - x) * pos(t - x)), t * s**2 / 2 - s**3 / 6),
        b.between(0, s, 1),
        b.between(0, t, 1),
    ),
    "penalty": (
        *(
            eq(
                b.integral(x, -b.INFINITY, b.INFINITY, curvature(a) * curvature(c)),
                factor
                * (t - c)
                * (3 * a * c - a * t - 2 * a * q - c**2 - c * t + 2 * t * q)
                / ((q - a) * (q - c)),
            )
            for factor in (6, 3)
        ),
        a <= c,
        c < t,
        t < q,
    ),
    "huber": (
        eq(b.integral(x, 0, t, b.larger(-c, b.smaller(c, x))), huber),
        eq(b.integral(x, 0, t, b.larger(-c, b.smaller(c, x))), t**2 / 2),
        c > 0,
    ),
    "taylor": (
        eq(
            h(t),
            h(0)
            + derivative(h(x), x, at=0) * t
            + b.integral(x, 0, 1, pos(t - x) * derivative(h(x), x, 2)),
        ),
        eq(h(t), h(0) + b.integral(x, 0, 1, pos(t - x) * derivative(h(x), x, 2))),
        b.between(0, t, 1),
    ),
    "gaussian": (
        eq(
            b.integral(x, -b.INFINITY, b.INFINITY, exp(t * x) * density),
            exp(a * t + s**2 * t**2 / 2),
        ),
        eq(b.integral(x, -b.INFINITY, b.INFINITY, x**2 * density), s**2),
        s > 0,
    ),
    "gamma": (
        eq(b.integral(x, 0, b.INFINITY, x ** (a - 1) * exp(-c * x)), b.gamma(a) / c**a),
        eq(b.integral(x, 0, b.INFINITY, x**a * exp(-c * x)), b.gamma(a) / c**a),
        a > 0,
        c > 0,
    ),
    "antiderivative": (
        eq(b.integral(x, 0, 1, 1 / (1 + x)), log(2)),
        eq(b.integral(x, -1, 1, 1 / x**2), -2),
    ),
    "series": (
        eq(total(i, 0, b.INFINITY, x**i / b.factorial(i)), exp(x)),
        eq(total(i, 0, b.INFINITY, x**i), 1 / (1 - x)),
    ),
    "shifted series": (
        eq(
            total(i, 1, b.INFINITY, i * a**i / b.factorial(i)),
            a * total(j, 0, b.INFINITY, a**j / b.factorial(j)),
        ),
        eq(
            total(i, 1, b.INFINITY, a**i / b.factorial(i)),
            total(j, 0, b.INFINITY, a**j / b.factorial(j)),
        ),
        a > 0,
    ),
    "waves": (
        eq(b.integral(x, 0, 1, b.sin(n * b.PI * x) ** 2), half),
        eq(b.integral(x, 0, 1, b.sin(n * b.PI * x) * b.sin(m * b.PI * x)), 0),
    ),
    "equal points": (eq(phi(o), phi(r)), eq(phi(o), phi(points[1])), eq(o, r)),
    "parallelogram": (
        norm(f + g) ** 2 <= 2 * norm(f) ** 2 + 2 * norm(g) ** 2,
        norm(f + g) ** 2 <= norm(f) ** 2 + 2 * norm(g) ** 2,
    ),
    "global minimum": (
        u.T * K * u - 2 * v.T * u >= -(v.T * K.inv * v),
        u.T * K * u - 2 * v.T * u >= -(v.T * K * v),
        b.pd(K),
    ),
    "inverse order": (
        u.T * (K + lam * In).inv * u <= u.T * K.inv * u,
        u.T * (K + lam * In).inv * u >= u.T * K.inv * u,
        b.pd(K),
        lam > 0,
    ),
    "schur": (
        eq(det(b.blocks([[A, X], [W, Ip]])), det(A) * det(Ip - W * A.inv * X)),
        eq(det(b.blocks([[A, X], [W, Ip]])), det(A) * det(Ip + W * A.inv * X)),
    ),
    "entropy": (
        b.between(0, -S_(ws[i] * log(ws[i])), log(n)),
        -S_(ws[i] * log(ws[i])) >= log(n),
        *simplex,
    ),
    "divergence": (
        S_(ws[i] * log(ws[i] / xs[i])) >= 0,
        S_(ws[i] * log(ws[i] / xs[i])) > 0,
        each((ws[i] > 0) & (xs[i] > 0)),
        eq(S_(ws[i]), 1),
        eq(S_(xs[i]), 1),
    ),
    "soft maximum": (
        b.between(b.larger(x, y), log(exp(x) + exp(y)), b.larger(x, y) + log(2)),
        log(exp(x) + exp(y)) <= b.larger(x, y) + half,
    ),
    "symbolic exponents": (
        eq(total(i, 2, n, a**i), a**2 * total(i, 2, n, a ** (i - 2))),
        eq(S_(a**i), a**2 * S_(a ** (i - 1))),
    ),
    "limit of a power": (
        eq(b.limit((1 + x) ** t, t, 0, "+"), 1),
        eq(b.limit(x**t, t, 0, "+"), 1),
        x >= 0,
    ),
    "limit under an integral": (
        eq(b.limit(b.integral(s, 0, 1, t * h(s * t)), t, 0, "+"), 0),
        eq(b.limit(b.integral(s, 0, 1, t / (t**2 + s**2)), t, 0, "+"), 0),
    ),
    "derivative under an integral": (
        eq(derivative(b.integral(s, -b.INFINITY, t, h(s)), t), h(t)),
        eq(derivative(b.integral(s, 0, b.INFINITY, t**3 * exp(-(t**2) * s)), t, at=0), 0),
    ),
    "a tie that a root decides": (
        eq(b.limit(b.indicator(t > t**2), t, 0, "+"), 1),
        eq(b.limit(b.indicator(t > b.sqrt(t)), t, 0, "+"), 1),
    ),
    "ends that close in on a pole": (
        eq(b.limit(b.integral(s, t, 2 * t, 1 / (1 + s)), t, 0, "+"), 0),
        eq(b.limit(b.integral(s, t, 2 * t, 1 / s), t, 0, "+"), 0),
    ),
    "a norm under an integral": (
        eq(derivative(b.integral(s, 0, 1, norm(s * t * u) ** 2), t, 2), 2 * inner(u, u) / 3),
        eq(derivative(b.integral(s, 1000, 1001, norm(t - s)), t, 2), 0),
    ),
    "an integrand that jumps at the end": (
        eq(derivative(b.integral(s, 0, t, 2**s * h(s)), t, at=0), h(0)),
        eq(derivative(b.integral(s, 0, t, y ** (s**2)), t, at=0), 1)
        | eq(derivative(b.integral(s, 0, t, b.floor(s) + b.floor(-s)), t, at=0), 0),
        y >= 0,
    ),
    "a singular matrix under an integral": (
        eq(derivative(b.integral(s, 0, 1, b.trace(s * A + t * In)), t, at=0), n),
        eq(derivative(b.integral(s, 0, 1, det(s * A + t * In)), t, at=0), 0),
        eq(det(A), 0),
    ),
    "a size as an index": (
        eq(derivative(total(m, 1, 1, b.integral(s, 0, 1, abs(m) * t)), t), 1),
        eq(derivative(total(m, -1, -1, b.integral(s, 0, 1, abs(m) * t)), t), -1),
    ),
    "limit with a parameter": (
        eq(b.limit(b.sin(t) / t, t, 0), 1),
        eq(b.limit((x * t + 1) / (x * t + 2), t, b.INFINITY), 1),
    ),
    "binomial mean": (
        eq(total(k, 0, n, k * b.binomial(n, k) * q**k * (1 - q) ** (n - k)), n * q),
        eq(total(k, 0, n, k * b.binomial(n, k) * q**k * (1 - q) ** (n - k)), q),
        b.increasing(0, q, 1),
    ),
    "products": (
        eq(b.product(i, 1, n + 1, c * xs[i]), c ** (n + 1) * b.product(i, 1, n, xs[i]) * xs[n + 1]),
        eq(b.product(i, 1, n, c * xs[i]), c * b.product(i, 1, n, xs[i])),
    ),
    "difference quotient": (
        eq(b.limit(((x + t) ** 2 - x**2) / t, t, 0), 2 * x),
        eq(b.limit(abs(t) / t, t, 0), 1),
    ),
    "limit at infinity": (
        eq(b.limit(a / (a + t), t, b.INFINITY), 0),
        eq(b.limit(t / (a * t + 1), t, b.INFINITY) * a, 1),
    ),
    "operator norm": (
        norm(A * u) <= norm(A, "spectral") * norm(u),
        norm(A * u) >= norm(A, "spectral") * norm(u),
    ),
    "hinge": (pos(1 - x) >= b.indicator(x < 0), pos(1 - x) > b.indicator(x <= 0)),
    "termwise": (S_(abs(xs[i])) >= S_(xs[i]), S_(xs[i] ** 2) >= S_(xs[i])),
    "gibbs": (
        S_(xs[i] * log(xs[i] / ys[i])) >= S_(xs[i] * (1 - ys[i] / xs[i])),
        S_(xs[i] * log(xs[i] / ys[i])) <= S_(xs[i] * (1 - ys[i] / xs[i])),
        each((xs[i] > 0) & (ys[i] > 0)),
    ),
    "jensen": (
        exp(S_(ws[i] * xs[i])) <= S_(ws[i] * exp(xs[i])),
        exp(S_(ws[i] * xs[i])) >= S_(ws[i] * exp(xs[i])),
        *simplex,
    ),
    "triangle": (norm(f + g) <= norm(f) + norm(g), norm(f + g) <= norm(f - g)),
    "norms": (
        (norm(u, "inf") <= norm(u))
        & (norm(u) <= norm(u, "1"))
        & (norm(u, "1") <= b.sqrt(n) * norm(u)),
        norm(u, "1") <= norm(u),
    ),
    "perceptron": (
        norm(w + y * u) <= b.sqrt(z),
        norm(w + y * u) ** 2 <= b.sqrt(z),
        eq(y, 1) | eq(y, -1),
        norm(u) <= 1,
        norm(w) ** 2 <= z - 1,
        y * inner(w, u) <= 0,
    ),
    "slackness": (
        each(b.implies(xs[i] > 1, eq(al[i], 0))),
        each(b.implies(xs[i] >= 1, eq(al[i], 0))),
        each(eq(b.smaller(al[i], ws[i] - 1 + xs[i]), 0)),
        each(eq(b.smaller(1 - al[i], ws[i]), 0)),
    ),
    "by parts": (
        eq(
            crossed(2, 2),
            slope(c, 2, h) * slope(c, 1) - slope(a, 2, h) * slope(a, 1) - crossed(3, 1),
        ),
        eq(
            crossed(2, 2),
            slope(c, 2, h) * slope(c, 1) - slope(a, 2, h) * slope(a, 1) + crossed(3, 1),
        ),
    ),
    "shifted integral": (
        eq(b.integral(x, a, c, h(2 * x + y)), b.integral(t, 2 * a + y, 2 * c + y, h(t)) / 2),
        eq(b.integral(x, a, c, h(2 * x + y)), b.integral(t, 2 * a + y, 2 * c + y, h(t))),
    ),
    "order of integration": (
        eq(square_area(x, y, h(x) * plane(x, y)), square_area(y, x, h(x) * plane(x, y))),
        eq(square_area(x, y, h(x) * plane(x, y)), square_area(y, x, h(y) * plane(x, y))),
    ),
    "poles do not commute": (
        eq(square_area(x, y, plane(x, y)), square_area(y, x, plane(x, y))),
        eq(square_area(x, y, (x - y) / (x + y) ** 3), square_area(y, x, (x - y) / (x + y) ** 3)),
    ),
    "slopes": (log(1 + x) >= x - x**2 / 2, log(1 + x) >= x - x**2 / 3, x >= 0),
    "slopes on one side": (b.implies(x >= 0, b.sin(x) <= x), b.sin(x) <= x),
    "slopes across a pole": (
        b.implies(x >= 1, log(x) >= 1 - 1 / x),
        b.implies(x <= 1, exp(1 / x) >= exp(1)),
        b.ne(x, 0),
    ),
    "Bernoulli": ((1 + x) ** n >= 1 + n * x, (1 + x) ** n >= 1 + (n + 1) * x, x >= -1),
    "recurrence": (
        xs[n] <= q**n * xs[0],
        xs[n + 1] <= q ** (n + 1) * xs[0],
        forall(i, 0, n - 1, xs[i + 1] <= q * xs[i]),
        q > 0,
    ),
    "Box and Cox": (
        eq(b.limit((x**t - 1) / t, t, 0), log(x)),
        eq(b.limit((x**t - 1) / t**2, t, 0), log(x) ** 2 / 2),
        x > 0,
    ),
    "compound interest": (
        eq(b.limit((1 + x / t) ** t, t, b.INFINITY), exp(x)),
        eq(b.limit((1 + x / t) ** t, t, b.INFINITY), 1),
    ),
    "Pascal": (
        eq(b.binomial(n, m) + b.binomial(n, m - 1), b.binomial(n + 1, m)),
        eq(b.binomial(n, m) + b.binomial(n, m - 1), b.binomial(n + 1, m + 1)),
    ),
    "chords": (
        exp(t * x + (1 - t) * y) <= t * exp(x) + (1 - t) * exp(y),
        exp(t * x + (1 - t) * y) >= t * exp(x) + (1 - t) * exp(y),
        b.between(0, t, 1),
    ),
    "definite pairs": (b.trace(A * B) >= 0, b.psd(A * B), b.psd(A), b.psd(B)),
    "dual norms": (
        (u.T * v) ** 2 <= (u.T * A * u) * (v.T * A.inv * v),
        (u.T * v) ** 2 <= (u.T * A * u) * (v.T * A * v),
        b.pd(A),
    ),
    "ridge by its singular values": (
        eq(b.trace(ridge_hat(U * b.diag(u) * V.T)), S_(u[i] ** 2 / (u[i] ** 2 + lam))),
        eq(b.trace(ridge_hat(U * b.diag(u) * V.T)), S_(u[i] / (u[i] ** 2 + lam))),
        eq(U.T * U, In),
        eq(V.T * V, In),
        lam > 0,
    ),
    "determinant by eigenvalues": (
        eq(log(det(U * b.diag(u) * U.T)), S_(log(u[i]))),
        eq(log(det(U * b.diag(u) * U.T)), log(S_(u[i]))),
        eq(U.T * U, In),
        eq(U * U.T, In),
        each(u[i] > 0),
    ),
    "beta integral": (
        eq(
            b.integral(x, 0, 1, x ** (a - 1) * (1 - x) ** (c - 1)),
            b.gamma(a) * b.gamma(c) / b.gamma(a + c),
        ),
        eq(
            b.integral(x, 0, 1, x**a * (1 - x) ** (c - 1)), b.gamma(a) * b.gamma(c) / b.gamma(a + c)
        ),
        a > 0,
        c > 0,
    ),
    "solving for an exponent": (
        eq(x, log((1 - q) / q) / 2),
        eq(x, log((1 - q) / q)),
        eq(q * exp(x) - (1 - q) * exp(-x), 0),
        q > 0,
        q < 1,
    ),
    "solving for a root": (
        b.implies(x > 0, eq(x, b.sqrt(a / c))),
        eq(x, b.sqrt(a / c)),
        eq(c * x**2, a),
        a > 0,
        c > 0,
    ),
    "one matrix under two inverses": (
        eq(S_(row(i) * row(i).T).inv * d, (X.T * X).inv * d),
        eq(S_(row(i) * row(i).T).inv * d, (X.T * X + Ip).inv * d),
    ),
    "square integrals": (
        b.integral(x, a, c, h(x) * other(x)) ** 2 <= energy(h) * energy(other),
        b.integral(x, a, c, h(x) * other(x)) <= energy(h) * energy(other),
    ),
    "definite entries": (A[1, n] ** 2 <= A[1, 1] * A[n, n], A[1, n] <= A[1, 1], b.psd(A)),
    "Cholesky factor": (
        eq(det(A * A.T), b.product(i, 1, n, A[i, i]) ** 2),
        eq(det(A + A.T), b.product(i, 1, n, 2 * A[i, i])),
        each(each(b.implies(i < j, eq(A[i, j], 0)), j)),
    ),
    "series in a product": (
        eq(total(k, 0, b.INFINITY, (u.T * v) ** k / b.factorial(k)), exp(u.T * v)),
        eq(total(k, 0, b.INFINITY, (u.T * v) ** k / b.factorial(k)), exp(u.T * u)),
    ),
    "a range may be empty": (b.implies(m <= n, x > 0), x > 0, forall(i, m, n, x > 0)),
    "sizes are positive": (eq(h(n), 0), eq(h(0), 0), b.every(m, eq(h(m), 0))),
    "entries of the identity": (eq(In[n, n], 1), S_(In[i, 1]) <= 0),
    "what holds of one index": (
        each(b.implies(eq(ys[i], 0), eq(al[i], 0))),
        each(b.implies(eq(ys[i], 0), eq(S_(al[j], j), 0))),
        each(eq(al[i] * (ys[i] - 1), 0)),
    ),
    "what holds in one branch": (
        eq(S_(b.cases((eq(xs[i], 1), al[i] / y - c / y), otherwise=0)), 0),
        eq(S_(b.cases((eq(xs[i], 1), al[1] / y - c / y), otherwise=0)), 0),
        each(eq(al[i] * xs[i], c)),
    ),
    "what holds at one point": (
        b.every(x, b.implies(eq(h(x), 1), eq(other(x), c))),
        b.every(x, b.implies(eq(h(x), 1), eq(other(y), c))),
        b.every(x, eq(h(x) * other(x), c)),
    ),
    "an integer is not a matrix": (
        eq(b.trace(A.T * A), m * n),
        eq(m, 1),
        eq(A.T * A, m * In),
        m <= 5,
    ),
}


OUTSIDE_HELP = {
    "series": "sympy",
    "series in a product": "sympy",
    **dict.fromkeys(("slopes", "Bernoulli", "recurrence", "chords"), "z3"),
    "soft maximum": "z3",
    "perceptron": "z3",
}


@pytest.mark.parametrize("name", CASES)
def test_proves_the_true_claim(name):
    statement, _, *hypotheses = CASES[name]
    claim = Claim(name, statement, hypotheses)
    proof = find_proof(claim)
    assert proof is not None
    assert verify(claim, proof, ORACLES) == OUTSIDE_HELP.get(name, "certificate")


@pytest.mark.parametrize("name", CASES)
def test_does_not_prove_the_false_one(name):
    _, statement, *hypotheses = CASES[name]
    claim = Claim(name, statement, hypotheses)
    assert not claim.fault
    assert find_proof(claim, effort=15_000) is None


def test_sympy_is_not_waited_for():
    """Left alone, it spends minutes on this integral and finds nothing."""
    area = b.integral(x, 0, half, x ** (a - 1) * (1 - x) ** (c - 1))
    assert find_proof(Claim("", eq(area, y), [a > 0, c > 0]), effort=60_000) is None
