"""Hyperplanes, margins and the linear support vector classifier."""

from functools import cache

from kernelproof.core.build import (
    all_of,
    between,
    cases,
    define,
    derivative,
    eq,
    family,
    forall,
    hadamard,
    iff,
    indicator,
    indices,
    inner,
    invertible,
    larger,
    matrix,
    named,
    ne,
    norm,
    ones,
    pos,
    reals,
    sizes,
    total,
    vector,
)
from kernelproof.core.terms import Term, matrix_sort, substitute
from kernelproof.theory import derive
from kernelproof.theory.page import MACHINES, Page, Sheet, chain, column

page = Page(MACHINES)

n, p = sizes("n p")
i, j = indices("i j")
beta0, M, lam = reals(r"\beta_0 M \lambda")
beta, x, y, a = vector(r"\beta", p), vector("x", p), vector("y", n), vector("a", n)
X, slack = matrix("X", n, p), vector(r"\varepsilon", n)
row = define("x_{#1}", column(j, p, X[i, j]), i)
f = define("f(#1)", beta0 + beta.T * x, x)
EVERY_SIZE = "Any number of observations in any dimension."


def is_label(value: Term) -> Term:
    return eq(value, 1) | eq(value, -1)


labels = forall(i, 1, n, is_label(y[i]))


def _spelled_out(last: Term) -> Term:
    return eq(beta0 + total(j, 1, p - 1, beta[j] * x[j]) + last * x[p], beta0 + beta.T * x)


@page.claim("erratum.hyperplane", "B54", "The last term has the second coefficient")
def hyperplane_as_printed(sheet: Sheet) -> Term:
    sheet.assume(p >= 2)
    return _spelled_out(beta[2])


@page.claim("erratum.hyperplane.corrected", "B54", "The last term has the last coefficient")
def hyperplane(sheet: Sheet) -> Term:
    sheet.scope = "Any dimension."
    return _spelled_out(beta[p])


def _normal(sheet: Sheet, coordinate: int) -> Term:
    normal, u, v = (vector(name, 2) for name in (r"\beta", "u", "v"))
    sheet.scope = "The text's line in the plane."
    sheet.assume(*(eq(normal[1] * z[1] + normal[2] * z[2] - 6, 0) for z in (u, v)))
    sheet.say("Subtract the equations of two points of the line.")
    difference = normal[1] * (u[1] - v[1]) + normal[2] * (u[coordinate] - v[coordinate])
    return eq(difference, normal.T * (u - v)) & eq(normal.T * (u - v), 0)


@page.claim("erratum.normal-vector", "B62", "β₂ multiplies a difference in the first coordinate")
def normal_as_printed(sheet: Sheet) -> Term:
    return _normal(sheet, 1)


@page.claim("erratum.normal-vector.corrected", "B62", "β is orthogonal to the line")
def normal_vector(sheet: Sheet) -> Term:
    return _normal(sheet, 2)


foot = vector("x_0", p)


def _distance(sheet: Sheet, offset: Term) -> Term:
    sheet.assume(ne(beta, 0), eq(beta.T * foot, -beta0))
    sheet.let("Measure along the unit normal, from a point x₀ of the hyperplane.", f(x))
    return chain(
        (beta / norm(beta)).T * (x - foot),
        (beta.T * x - offset) / norm(beta),
        (beta.T * x + beta0) / norm(beta),
        f(x) / norm(derivative(f(x), x)),
    )


@page.claim("erratum.distance", "B114", "A vector is subtracted from a number")
def distance_as_printed(sheet: Sheet) -> Term:
    return _distance(sheet, beta0.T * x)


@page.claim("erratum.distance.corrected", "B114", "The signed distance to a hyperplane")
def distance(sheet: Sheet) -> Term:
    sheet.scope = "Any dimension."
    return _distance(sheet, beta.T * foot)


@page.claim("erratum.separable", "B155", "Few points need not be separable")
def separable_as_printed(sheet: Sheet) -> Term:
    sheet.say(
        "If one positive mixture of the observations is in both classes, no hyperplane separates "
        "them. By the text, that would need more than p + 1 observations."
    )
    sheet.assume(labels, forall(i, 1, n, a[i] > 0))
    sheet.assume(eq(a.T * y, 0), eq(X.T * hadamard(a, y), 0))
    sheet.assume(forall(i, 1, n, forall(j, 1, i - 1, ne(X[i, 1], X[j, 1]))))
    sheet.say("The last hypothesis keeps the observations distinct.")
    return n > p + 1


@page.claim("erratum.separable.corrected", "B155", "Points in general position are separable")
def separable(sheet: Sheet) -> Term:
    sheet.scope = f"{EVERY_SIZE} Independent rows imply n ≤ p + 1."
    A = matrix("A", n, p + 1)
    sheet.say("A row of A is a one, then an observation. General position: they are independent.")
    sheet.assume(labels, forall(i, 1, n, eq(A[i, 1], 1)), invertible(A * A.T))
    weights = named("w", A.T * (A * A.T).inv * y)
    sheet.let("An intercept and slopes.", weights)
    sheet.lemma("They fit the labels exactly.", eq(A * weights, y))
    return forall(i, 1, n, y[i] * (A * weights)[i] > 0)


@page.claim("margin.rescaling", "B295", "Maximising the margin is minimising ‖b‖")
def rescaling(sheet: Sheet) -> Term:
    sheet.scope = "Any dimension, and a generic observation."
    label, own, wider = reals(r"y \varepsilon M'")
    rival, any_b = vector(r"\beta'", p), vector("w", p)
    sheet.assume(eq(norm(beta), 1), M > 0, eq(norm(rival), 1), wider > 0, ne(any_b, 0))
    b0, b, rival_b = named("b_0", beta0 / M), named("b", beta / M), named("b'", rival / wider)
    sheet.let("Divide a hyperplane, and a rival to it, by their margins.", b0, b, rival_b)
    sheet.lemma("The margin becomes a length.", eq(norm(b), 1 / M), eq(norm(rival_b), 1 / wider))
    sheet.say("No slopes w are lost: they come from the unit vector w/‖w‖ and the margin 1/‖w‖.")
    return all_of(
        iff(label * (beta0 + beta.T * x) >= M * (1 - own), label * (b0 + b.T * x) >= 1 - own),
        iff(wider < M, norm(b) < norm(rival_b)),
        eq(norm(any_b / norm(any_b)), 1),
    )


# The score of observation i, from a hyperplane or from any other classifier.
margin = y[i] * family("f")[i]


@page.claim("budget.slack", "B190", "The slack tells on which side an observation lies")
def slack_sides(sheet: Sheet) -> Term:
    sheet.scope = "An observation with the margin z, and the least slack that it allows."
    (z,) = reals("z")
    least = named(r"\varepsilon", pos(1 - z / M))
    sheet.assume(M > 0)
    sheet.let("A larger slack is feasible too, and tells nothing.", least)
    return all_of(z >= M * (1 - least), iff(least > 0, z < M), iff(least > 1, z < 0))


@page.claim("budget.misclassified", "B191", "The budget bounds the number of errors")
def misclassified(sheet: Sheet) -> Term:
    sheet.scope = "Every n, and any scores fᵢ. A point on the hyperplane counts as an error."
    (C,) = reals("C")
    sheet.assume(M > 0, forall(i, 1, n, (margin >= M * (1 - slack[i])) & (slack[i] >= 0)))
    sheet.assume(total(i, 1, n, slack[i]) <= C)
    errors = total(i, 1, n, indicator(margin <= 0))
    sheet.lemma(
        "Each error uses up a whole unit of slack.",
        forall(i, 1, n, indicator(margin <= 0) <= slack[i]),
        errors <= total(i, 1, n, slack[i]),
    )
    return errors <= C


@page.claim("svm.primal-weights", "A1061, B275", "The slopes are a combination of the observations")
def primal_weights(sheet: Sheet) -> Term:
    sheet.scope = f"{EVERY_SIZE} Slack adds terms that are free of β."
    signed = hadamard(a, y)
    lagrangian = named("L", norm(beta) ** 2 / 2 - total(i, 1, n, a[i] * (y[i] * f(row(i)) - 1)))
    sheet.let("The Lagrangian, with a multiplier aᵢ for each margin.", lagrangian, f(x))
    free = total(i, 1, n, a[i] * (y[i] * beta0 - 1))
    compact = norm(beta) ** 2 / 2 - signed.T * X * beta
    sheet.lemma("Stack the observations as the rows of X.", eq(lagrangian, compact - free))
    solved = derive.root(derivative(compact, beta), beta)
    weights = total(i, 1, n, a[i] * y[i] * row(i))
    sheet.lemma(
        "SymPy solves for a vanishing gradient.",
        eq(derivative(lagrangian, beta), beta - solved),
        eq(solved, weights),
    )
    by_products = total(i, 1, n, a[i] * y[i] * inner(x, row(i)))
    stationary = eq(derivative(lagrangian, beta), 0)
    return iff(stationary, eq(beta, weights)) & eq(weights.T * x, by_products)


# The smallest classifier: a positive point u and a negative point v on the line.
u, v = reals("u v")


@cache
def _pair_weight() -> Term:
    (weight,) = reals("a")
    dual = 2 * weight - (weight * (u - v)) ** 2 / 2
    return named("a(#1, #2)", derive.solution([derivative(dual, weight)], weight)[0], u, v)


def _pair(sheet: Sheet) -> Term:
    sheet.scope = "The widest margin between a positive point u and a negative point v on a line."
    sheet.assume(ne(u, v))
    sheet.let("SymPy maximises the dual: the coefficients are a and −a.", _pair_weight())
    return _pair_weight()


@page.claim("erratum.product-count", "B283", "Products of distinct observations do not suffice")
def product_count_as_printed(sheet: Sheet) -> Term:
    weight, (s, t) = _pair(sheet), reals("u' v'")
    sheet.assume(ne(s, t), eq(u * v, s * t))
    sheet.say("If the one product uv sufficed, any pair with that product would have the same a.")
    return eq(weight, substitute(weight, {u: s, v: t}))


@page.claim("erratum.product-count.corrected", "B283", "With the squares, n(n + 1)/2 products do")
def product_count(sheet: Sheet) -> Term:
    sheet.scope = EVERY_SIZE
    points = family("x", matrix_sort(p, 1))
    sheet.say("The dual sees the data only through ‖β‖², which needs the products with i ≥ j.")
    lower = cases((i >= j, inner(points[i], points[j])), otherwise=inner(points[j], points[i]))
    squared = norm(total(i, 1, n, a[i] * points[i])) ** 2
    return all_of(
        eq(squared, total(i, 1, n, total(j, 1, n, a[i] * a[j] * lower))),
        eq(total(i, 1, n, total(j, 1, i, 1)), n * (n + 1) / 2),
    )


@page.claim("erratum.support-set", "B289", "A support vector's coefficient may be negative")
def support_set_as_printed(sheet: Sheet) -> Term:
    weight, (at,) = _pair(sheet), reals("x")
    kept = indicator(weight > 0) * weight * at * u + indicator(-weight > 0) * -weight * at * v
    sheet.say("Keeping only the positive coefficients drops the whole negative class.")
    return eq(weight * at * u + -weight * at * v, kept)


@page.claim("erratum.support-set.corrected", "B289", "The support set has the nonzero coefficients")
def support_set(sheet: Sheet) -> Term:
    sheet.scope = EVERY_SIZE
    sheet.assume(labels, forall(i, 1, n, a[i] >= 0))
    alpha = named(r"\hat\alpha_{#1}", a[i] * y[i], i)
    sheet.let("It is the multiplier that is positive; the coefficient has the label's sign.", alpha)
    own = alpha * inner(x, row(i))
    same_fit = eq(total(i, 1, n, own), total(i, 1, n, indicator(ne(alpha, 0)) * own))
    return same_fit & forall(i, 1, n, iff(ne(alpha, 0), a[i] > 0))


@page.claim("margin.hinge-zero", "A1031", "A margin constraint holds when its hinge is zero")
def hinge_zero(sheet: Sheet) -> Term:
    sheet.scope = "Every n, and any scores fᵢ."
    return forall(i, 1, n, iff(margin >= 1, eq(larger(0, 1 - margin), 0)))


@page.claim("erratum.hard-margin", "A1035", "Hinge loss plus ‖β‖² is not the hard margin")
def hard_margin_as_printed(sheet: Sheet) -> Term:
    sheet.scope = "A positive point u and a negative point −u on a line."
    (slope,) = reals(r"\beta")
    sheet.assume(u > 0)
    objective = define("J(#1)", 2 * pos(1 - slope * u) + slope**2, slope)
    sheet.let(
        "By symmetry the intercept is zero, and the hard margin has β = 1/u.", objective(slope)
    )
    sheet.say("That would have to minimise J. For u = ½ it is 2, while J is least at ½.")
    return objective(1 / u) <= objective(slope)


@page.claim("erratum.hard-margin.corrected", "A1035", "It is, with a small enough λ before ‖β‖²")
def hard_margin(sheet: Sheet) -> Term:
    sheet.scope = f"{EVERY_SIZE} Small enough is λaᵢ ≤ 1 for every multiplier."
    (best0,), Z = reals(r"\hat\beta_0"), matrix("Z", n, p)
    best, lack = named(r"\hat\beta", Z.T * a / 2), named("u", ones(n, 1) - beta0 * y - Z * beta)
    of_best = named(r"\hat u", substitute(lack.args[0], {beta0: best0, beta: best}))
    sheet.let("Row i of Z is yᵢxᵢ, so this is what each margin lacks of one.", lack, of_best)
    sheet.let("The hard margin's solution, by its Kuhn-Tucker conditions with multipliers a.", best)
    sheet.assume(eq(a.T * y, 0), eq(a.T * of_best, 0), forall(i, 1, n, of_best[i] <= 0))
    sheet.assume(lam > 0, forall(i, 1, n, between(0, lam * a[i], 1)))
    loss, no_loss = (total(i, 1, n, pos(each[i])) for each in (lack, of_best))
    weighted = total(i, 1, n, lam * a[i] * lack[i])
    sheet.lemma("A hinge is at least any fraction of its argument.", loss >= weighted)
    sheet.lemma("The hard margin has no loss.", no_loss <= 0)
    square = lam * norm(beta - best) ** 2
    lagrangian = weighted + lam * norm(beta) ** 2
    sheet.lemma("Complete the square.", eq(lagrangian, lam * norm(best) ** 2 + square), square >= 0)
    return no_loss + lam * norm(best) ** 2 <= loss + lam * norm(beta) ** 2
