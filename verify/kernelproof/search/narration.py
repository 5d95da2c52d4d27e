"""A proof in words, for the report."""

from kernelproof.core.algebra.context import GENERIC
from kernelproof.core.build import rational
from kernelproof.core.certificates import Proof
from kernelproof.core.sorts import INTEGERS
from kernelproof.core.terms import BINDERS, ONE, Term, fresh, rebuild, substitute, symbol


def narrate(proof: Proof) -> list[tuple[str, Term | None]]:
    """The distinct steps of a proof, in words."""
    lines: dict[tuple[str, Term | None], None] = {}
    pending = [proof]
    while pending:
        step = pending.pop()
        shown = _readable(step.terms[0]) if step.rule in ("have", "cases") else None
        if step.rule in WORDS:
            lines[WORDS[step.rule], shown] = None
        pending += reversed(step.premises)
    closing = (WORDS["evident"], None)
    return sorted(lines, key=lambda line: line == closing)


def _readable(node: Term) -> Term:
    """A normal form as one would write it: plain names for bound variables, and minus signs."""
    for variable in node.args[: BINDERS.get(node.op, 0)]:
        if variable.data.startswith(GENERIC):
            name = symbol("k" if variable.sort in INTEGERS else "t", variable.sort)
            new, count = (
                fresh(name, node.free.union(*(arg.free for arg in node.args))),
                BINDERS[node.op],
            )
            scoped = (substitute(arg, {variable: new}) for arg in node.args[: count + 1])
            node = rebuild(node.op, (*scoped, *node.args[count + 1 :]), node.data)
    args = tuple(map(_readable, node.args))
    match node.op, args:
        case ("add", (only,)):
            return only
        case "trace", (only,) if only.sort is node.sort:
            return only
        case "mul", (left, right) if left.op == "neg":
            return -(right if left.args[0] is ONE else left.args[0] * right)
        case "number", _ if node.data < 0:
            return -rational(-node.data.numerator, node.data.denominator)
    return rebuild(node.op, args, node.data) if args else node


WORDS = {
    "evident": "What remains follows from the normal forms and their signs, in exact arithmetic.",
    "have": "First establish:",
    "cases": "Treat separately the cases in which this holds and fails:",
    "regroup": "Derive further relations by grouping products of the hypotheses in two ways.",
    "entries": "Write the matrices entry by entry.",
    "ranges": "Bring sums and integrals to common ranges.",
    "multiply": "Multiply both sides by an invertible matrix.",
    "termwise": "Compare the two sides term by term.",
    "antiderivative": "Integrate with an antiderivative, which is checked by differentiating it.",
    "slope": "The two sides part from a point where they meet, as their derivatives show.",
    "induction": "Use induction.",
    "linear_substitution": "Change the variable of integration linearly.",
    "fubini": "Exchange the order of integration.",
    "chord": "The exponential is convex, and the logarithm concave.",
    "trace_of_definite": "The product of two positive semidefinite matrices has no negative trace.",
    "cauchy_schwarz_for_forms": "Use the Cauchy–Schwarz inequality for a quadratic form.",
    "z3": "z3 finds that the hypotheses and the negated statement have no real solution.",
    "sympy": "SymPy evaluates an integral, a series or a limit.",
    "exp_tangent": "The exponential lies above its tangents.",
    "log_tangent": "The logarithm lies below its tangents.",
    "cauchy_schwarz": "Use the Cauchy–Schwarz inequality.",
    "cauchy_schwarz_for_sums": "Use the Cauchy–Schwarz inequality for sums.",
    "cauchy_schwarz_for_integrals": "Use the Cauchy–Schwarz inequality for integrals.",
    "definite_entries": "The diagonal of a positive semidefinite matrix bounds its entries.",
    "triangular_determinant": "A triangular determinant is the product of its diagonal.",
    "jensen": "Use Jensen's inequality.",
    "one_sided_inverse": "A one-sided inverse of a square matrix is its inverse.",
    "sylvester": "Use Sylvester's determinant identity.",
    "block_determinant": "Expand the determinant of a block matrix by a Schur complement.",
    "inverse_order": "Inversion reverses the order of positive definite matrices.",
    "binomial_theorem": "Use the binomial theorem.",
    "operator_norm": "A matrix stretches by at most its spectral norm.",
    "full_rank": "An invertible matrix has full rank.",
}
