"""Products and maxima over a range. A product of positive terms is the exponential of a sum."""

from kernelproof.core.algebra.context import Context, normalises
from kernelproof.core.algebra.polynomials import UNIT, Poly, as_term, constant
from kernelproof.core.algebra.quotients import factors
from kernelproof.core.algebra.scalars import power
from kernelproof.core.algebra.signs import AT_LEAST_0, POSITIVE, finite, known
from kernelproof.core.algebra.sums import members, opaque_binder
from kernelproof.core.build import exp, log, pos, product, total
from kernelproof.core.terms import Term, make, substitute


@normalises("maximum")
def _maximum(context: Context, node: Term, i: Term, body: Term, lo: Term, hi: Term) -> Poly:
    if few := members(context, lo, hi):
        return context.normal(make("max", *(substitute(body, {i: member}) for member in few)))
    return opaque_binder(context, node)


@normalises("product")
def _product(context: Context, node: Term, i: Term, body: Term, lo: Term, hi: Term) -> Poly:
    if not (finite(lo) and finite(hi)):
        return opaque_binder(context, node)
    if (few := members(context, lo, hi)) is not None:
        return context.times(*(context.normal(substitute(body, {i: member})) for member in few))
    index, inside = context.opened(node)
    if known(context, context.normal(inside), POSITIVE):
        return context.normal(exp(total(index, lo, hi, log(inside))))
    if context.normal(hi).get(UNIT, 0) == 1 and known(context, context.normal(hi - lo), AT_LEAST_0):
        return context.normal(product(i, lo, hi - 1, body) * substitute(body, {i: hi}))

    def of_factor(factor: Poly) -> Poly:
        part = as_term(factor)
        if index not in part.free:
            return context.normal(part ** pos(hi - lo + 1))
        whole = product(index, lo, hi, part)
        return (
            context.normal(whole)
            if known(context, factor, POSITIVE)
            else opaque_binder(context, whole)
        )

    content, found = factors(context, context.normal(inside))
    parts = (power(context, of_factor(factor), times) for factor, times in found)
    return context.times(of_factor(constant(content)), *parts)
