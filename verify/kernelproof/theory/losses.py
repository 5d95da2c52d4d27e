"""Losses for classification, as functions of the margin z = yf."""

from kernelproof.core.build import (
    all_of,
    between,
    derivative,
    eq,
    exp,
    implies,
    indicator,
    invertible,
    log,
    named,
    ne,
    pos,
    reals,
    symmetric,
    total,
)
from kernelproof.core.terms import Term, substitute
from kernelproof.theory import derive
from kernelproof.theory.kkt import K, alpha, bare, i, j, lam, n, penalty, y
from kernelproof.theory.margins import is_label
from kernelproof.theory.page import MACHINES, Page, Sheet, column

page = Page(MACHINES)

z, label, f = reals("z y f")
hinge, exponential, deviance = pos(1 - z), exp(-z), log(1 + exp(-z))


@page.claim("loss.deviance", "B432–435", "The binomial deviance depends only on the margin")
def binomial_deviance(sheet: Sheet) -> Term:
    sheet.assume(is_label(label))
    negative = indicator(eq(label, -1)) * log(1 / (1 + exp(f)))
    positive = indicator(eq(label, 1)) * log(exp(f) / (1 + exp(f)))
    return eq(-(negative + positive), substitute(deviance, {z: label * f}))


@page.claim("loss.surrogates", "B455", "Three losses are convex bounds on the error")
def surrogates(sheet: Sheet) -> Term:
    sheet.scope = "Every margin. The logistic loss bounds the error only when taken to base 2."
    other, share = reals("w t")
    sheet.assume(between(0, share, 1))
    smooth = exponential, deviance / log(2)
    for loss in smooth:
        bend = derivative(loss, z, 2)
        sheet.lemma("SymPy differentiates twice.", eq(bend, derive.value(bend, "factor")))
    sheet.say("The hinge has a corner, so its convexity is stated by chords.")
    chord = share * hinge + (1 - share) * substitute(hinge, {z: other})
    return all_of(
        *(indicator(z < 0) <= loss for loss in (hinge, *smooth)),
        substitute(hinge, {z: share * z + (1 - share) * other}) <= chord,
        *(derivative(loss, z, 2) > 0 for loss in smooth),
    )


@page.claim("logistic.dense", "B449", "No coefficient of kernel logistic regression is zero")
def dense(sheet: Sheet) -> Term:
    sheet.scope = "Every n and a generic index j, for invertible K."
    sheet.say("Suppose that a coefficient is zero. Then α is not stationary, so not the solution.")
    sheet.assume(lam > 0, symmetric(K), invertible(K), between(1, j, n), is_label(y[j]))
    sheet.assume(eq(alpha[j], 0))
    objective = named("J", total(i, 1, n, substitute(deviance, {z: bare})) + penalty)
    slope = substitute(derive.value(derivative(deviance, z), "factor"), {z: bare})
    pull = named("g", column(i, n, y[i] * slope))
    sheet.let("The criterion.", objective)
    sheet.let("SymPy differentiates the loss, whose slope is never zero.", pull)
    gradient = derivative(objective, alpha)
    sheet.lemma("K is a factor of the gradient.", eq(gradient, K * (pull + 2 * lam * alpha)))
    sheet.lemma("The other factor is not zero.", ne((pull + 2 * lam * alpha)[j], 0))
    sheet.lemma("K is invertible.", implies(eq(gradient, 0), eq(pull + 2 * lam * alpha, 0)))
    return ne(gradient, 0)
