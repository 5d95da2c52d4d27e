"""Block matrices and Kronecker products, by what happens when two of their letters meet.

A block matrix is Σ Eᵣ·cell·Eₛᵀ, where Eᵣ is a column of blocks: one identity among zeros.
"""

from kernelproof.core.algebra.context import Context, normalises
from kernelproof.core.algebra.polynomials import Poly, plus
from kernelproof.core.build import blocks, identity, inner, kron, vec, zeros
from kernelproof.core.terms import ONE, Term, make, shape


def injections(sizes: list[Term]) -> list[Term]:
    if len(sizes) == 1:
        return [identity(sizes[0])]
    return [
        blocks(
            [[identity(size) if r == s else zeros(other, size)] for r, other in enumerate(sizes)]
        )
        for s, size in enumerate(sizes)
    ]


def _siblings(injection: Term) -> list[Term]:
    return injections([shape(cell)[0] for cell in injection.args])


@normalises("blocks")
def _blocks(context: Context, node: Term, *cells: Term) -> Poly:
    width = node.data
    rows = injections([shape(cell)[0] for cell in cells[::width]])
    if node in rows:
        return context.atom(node)
    columns = injections([shape(cell)[1] for cell in cells[:width]])
    placed = (rows[k // width] * cell * columns[k % width].T for k, cell in enumerate(cells))
    return plus(*map(context.normal, placed))


def contracted(left: Term, right: Term) -> Term | None:
    """The product of two adjacent letters, if it is simpler; ill-formed if shapes forbid it."""
    flipped = left.args[0] if left.op == "transpose" else ONE
    match left.op, flipped.op, right.op:
        case _, "ones", "ones":
            return shape(right)[0]
        case _, "blocks", "blocks" if flipped in _siblings(right):
            return identity(shape(right)[1]) if flipped is right else zeros(*shape(left * right))
        case "blocks", _, "transpose" if right is left.T and left is _siblings(left)[-1]:
            others = (other * other.T for other in _siblings(left)[:-1])
            return identity(shape(left)[0]) - make("add", *others)
        case _, "vec", "vec":
            return inner(flipped.args[0], right.args[0])
        case "kron", _, "kron":
            pairs = zip(left.args, right.args, strict=True)
            return kron(*(make("matmul", a, b) for a, b in pairs))
        case "kron", _, "vec":
            return vec(left.args[1] * right.args[0] * left.args[0].T)
        case _, "vec", "kron":
            return vec(right.args[1].T * flipped.args[0] * right.args[0]).T
        case "diag", _, "ones":
            return left.args[0]
        case _, "ones", "diag":
            return right.args[0].T
    return None
