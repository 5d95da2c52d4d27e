"""Linear algebra on terms whose sizes are not all known yet.

A size that the text does not give is an unknown. Each operation unifies the sizes that must agree,
so every symbol ends up with the most general shape that its uses allow.
"""

from collections.abc import Sequence

from kernelproof.core import build
from kernelproof.core.sorts import INTEGERS, SCALARS, SIZE, Matrix, Space
from kernelproof.core.terms import ONE, ZERO, Term, canonical_size, make, shape, substitute, symbol


class Mismatch(Exception):
    """The terms do not fit together as they were read."""

    def __init__(self, message: str, *culprits: Term, broadcast: bool = False) -> None:
        super().__init__(message)
        self.culprits = culprits
        self.broadcast = broadcast  # array libraries would accept it


class Shapes:
    def __init__(self) -> None:
        self.unknowns: list[Term] = []
        self._solved: dict[Term, Term] = {}

    def unknown(self) -> Term:
        self.unknowns.append(symbol(f"?{len(self.unknowns)}", SIZE))
        return self.unknowns[-1]

    def now(self, value: Term) -> Term:
        """`value`, with all that has been learnt about sizes."""
        return substitute(value, self._solved) if self._solved else value

    def unify(self, a: Term, b: Term) -> bool:
        a, b = (canonical_size(self.now(size)) for size in (a, b))
        if a is b:
            return True
        for unknown, size in ((b, a), (a, b)):
            if unknown in self.unknowns and size is not ONE and unknown not in size.free:
                self._solved = {u: substitute(v, {unknown: size}) for u, v in self._solved.items()}
                self._solved[unknown] = size
                return True
        return False

    def make(self, op: str, *args: Term, data: object = None) -> Term:
        value = make(op, *map(self.now, args), data=data)
        if value.fault:
            spread = op in ("add", "eq", "lt", "le", "gt", "ge", "div", "mul") or len(args) == 1
            raise Mismatch(value.fault, *args, broadcast=spread and _broadcasts(op, args))
        return value

    def alike(self, terms: Sequence[Term]) -> list[Term]:
        """Terms that must have one sort. Beside a matrix, 0 is zero and 1 the identity."""
        model = next((t for t in terms if t.sort not in SCALARS), None)
        if model is None:
            return list(terms)
        fitted = []
        for value in terms:
            if value is ZERO:
                value = build.zero_like(model)
            elif value is ONE and isinstance(model.sort, Matrix) and self.unify(*shape(model)):
                value = build.identity(shape(model)[0])
            elif isinstance(value.sort, Matrix) and isinstance(model.sort, Matrix):
                for ours, theirs in zip(shape(model), shape(value), strict=True):
                    self.unify(ours, theirs)
            fitted.append(value)
        return [self.now(value) for value in fitted]

    def same(self, op: str, *terms: Term) -> Term:
        return self.make(op, *self.alike(terms))

    def square(self, op: str, value: Term) -> Term:
        if value.op == "blocks" and len(value.args) == value.data**2:
            for cell in value.args[:: value.data + 1]:
                self.unify(*shape(cell))
        self.unify(*shape(value))
        return self.make(op, value)

    def times(self, a: Term, b: Term) -> Term:
        if a.sort in SCALARS or b.sort in SCALARS or isinstance(a.sort, Space):
            return self.make("mul", a, b)
        self.unify(shape(a)[1], shape(b)[0])
        return self.make("matmul", a, b)

    def product(self, factors: Sequence[Term]) -> Term:
        """From the left, except that in `A xᵀy` the number xᵀy is formed first."""
        total, *rest = factors
        while rest:
            factor = rest.pop(0)
            if (
                isinstance(total.sort, Matrix | Space)
                and _is_row(factor)
                and (shape(total)[1] is not ONE or isinstance(total.sort, Space))
            ):
                while rest and _is_row(factor):
                    factor = self.times(factor, rest.pop(0))
            total = self.times(total, factor)
        return total

    def power(self, base: Term, exponent: Term) -> Term:
        if exponent.op == "neg" and exponent.args[0] is ONE and base.sort not in SCALARS:
            return self.square("inverse", base)
        if base.op == "sqrt" and base.args[0].op == "symbol" and exponent.data == 2:
            return base.args[0]  # σ², where it is a variable in its own right
        if isinstance(base.sort, Matrix):
            self.unify(*shape(base))
            if exponent.op == "neg" and exponent.args[0].sort in INTEGERS:
                return self.make("pow", self.make("inverse", base), exponent.args[0])
        return self.make("pow", base, exponent)

    def blocks(self, cells: list[Term], width: int) -> Term:
        arrays = [(place, cell) for place, cell in enumerate(cells) if cell.sort not in SCALARS]
        heights = {place // width: shape(cell)[0] for place, cell in arrays}
        widths = {place % width: shape(cell)[1] for place, cell in arrays}
        for place, cell in enumerate(cells):
            rows, columns = heights.get(place // width, ONE), widths.get(place % width, ONE)
            if cell is ZERO and (rows, columns) != (ONE, ONE):
                cells[place] = build.zeros(rows, columns)
            self.unify(rows, shape(cell)[0])
            self.unify(columns, shape(cell)[1])
        return self.make("blocks", *cells, data=width)


def _is_row(value: Term) -> bool:
    return isinstance(value.sort, Matrix) and value.sort.rows is ONE


def _broadcasts(op: str, args: tuple[Term, ...]) -> bool:
    """Entry by entry, or with a number or a vector repeated."""
    if op in ("trace", "det", "inverse"):
        return False
    return (op != "add" and op != "eq") or any(ONE in shape(arg) for arg in args)
