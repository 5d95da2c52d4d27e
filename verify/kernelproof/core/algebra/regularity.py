"""What the theorems of calculus ask of a term. In doubt, each answer rules the theorem out."""

from kernelproof.core.algebra.signs import finite
from kernelproof.core.claims import conditions
from kernelproof.core.terms import Term, subterms

KINKED = {"abs", "pos", "sign", "indicator", "cases", "max", "min", "norm", "floor", "rank"}


def singular(body: Term, x: Term) -> bool:
    """Whether the body might have a pole in x, in plain sight or inside a limit or an integral."""
    return _restricts(body, x) or (x in body.free and any(map(_improper, subterms(body))))


def _restricts(body: Term, x: Term) -> bool:
    return any(x in condition.free for condition in conditions(body))


def _improper(node: Term) -> bool:
    match node.op, node.args:
        case "integral", (x, body, _, _) if _restricts(body, x):
            return True
        case "integral" | "sum" | "product" | "maximum", (_, _, *ends):
            return not all(map(finite, ends))
    return node.op == "limit"


def rough(body: Term, t: Term, x: Term) -> bool:
    """Whether an integrand in t might have a kink or a jump, or a slope in x that divides."""
    return bool(bases(body, t)) or any(
        node.op in KINKED
        or (t in node.free and _improper(node))
        or (node.op in ("det", "product") and x in node.free)
        for node in subterms(body)
    )


def bases(body: Term, x: Term) -> list[Term]:
    """Of the powers whose exponent varies with x. They must not be zero, since 0ˣ jumps."""
    return [node.args[0] for node in subterms(body) if node.op == "pow" and x in node.args[1].free]
