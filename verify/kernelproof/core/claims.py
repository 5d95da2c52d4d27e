"""A claim, and the conditions under which it means anything.

A claim says: for all values of its free symbols that meet the hypotheses and the side conditions,
the statement holds.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from kernelproof.core.build import between, every, forall, implies, invertible, ne
from kernelproof.core.sorts import BOOL, INDEX, INTEGERS, SCALARS, SIZE
from kernelproof.core.terms import ONE, ZERO, Term, make, ordered, shape, substitute, term
from kernelproof.results import Step


@dataclass(frozen=True)
class Claim:
    id: str
    statement: Term
    hypotheses: Sequence[Term] = ()
    lemmas: Sequence[Term] = ()  # stepping stones: each is proved, then used; never assumed
    title: str = ""
    group: str = ""
    source: str = ""
    scope: str = ""
    derivation: Sequence[Step] = ()
    erratum: bool = False  # stated as printed, and known to be wrong

    def __post_init__(self) -> None:
        if isinstance(self.hypotheses, Term) or isinstance(self.lemmas, Term):
            raise TypeError("hypotheses and lemmas are lists of statements: write [lam > 0]")
        for part in (self.statement, *self.hypotheses, *self.lemmas):
            if not isinstance(part, Term):
                advice = "write eq(a, b) for a == b" if isinstance(part, bool) else "build a term"
                raise TypeError(f"{part!r} is not a statement: {advice}")

    @property
    def fault(self) -> str:
        """Why the claim is ill-formed, or nothing."""
        for part in (self.statement, *self.hypotheses):
            if part.sort is not BOOL:
                return part.fault or "a claim and its hypotheses must be statements, not values"
        unbound = self.statement.free.difference(*(given.free for given in self.hypotheses))
        loose = [index for index in ordered(unbound) if index.sort is INDEX]
        return f"the index {loose[0]} is not bound by any sum or range" if loose else ""

    @property
    def side_conditions(self) -> list[Term]:
        """What divisions, inverses, logarithms, roots and matrices need, the inner ones first.

        Derivatives, limits, integrals and series must also exist, which no term can state.
        """
        parts = (*self.hypotheses, self.statement)
        return list(dict.fromkeys(c for part in parts for c in conditions(part)))


def conditions(node: Term) -> tuple[Term, ...]:
    """What must hold for `node` to have a value."""
    return _gathered(node, _unobvious_conditions)


def size_conditions(node: Term) -> tuple[Term, ...]:
    """What must hold for each matrix in `node` to have a row and a column."""
    return _gathered(node, _own_sizes)


@lru_cache(maxsize=1 << 15)
def _gathered(node: Term, own: Callable[[Term], Iterator[Term]]) -> tuple[Term, ...]:
    inside = _inherited(node, lambda part: _gathered(part, own))
    return tuple(dict.fromkeys((*inside, *own(node))))


def _inherited(node: Term, of: Callable[[Term], tuple[Term, ...]]) -> Iterator[Term]:
    """The conditions `of` the arguments, under the guards and ranges that `node` puts them in."""
    match node.op, node.args:
        case "named", (body, *_):
            yield from of(body)
        case (("cases" | "implies"), (test, *branches)):
            yield from of(test)
            for guard, branch in zip((test, ~test), branches, strict=False):
                yield from (implies(guard, c) for c in of(branch))
        case (("sum" | "product" | "maximum" | "forall"), (i, body, lo, hi)):
            yield from (*of(lo), *of(hi))
            yield from (forall(i, lo, hi, c) if i in c.free else c for c in of(body))
        case "table", (i, j, body, rows, columns):
            yield from (forall(i, 1, rows, forall(j, 1, columns, c)) for c in of(body))
        case "every", (x, body):
            yield from (every(x, c) if x in c.free else c for c in of(body))
        case (("integral" | "limit" | "derivative"), (x, body, *outer)):
            for bound in outer:
                yield from of(bound)
            for c in of(body):
                if x not in c.free:
                    yield c
                elif node.op == "derivative":
                    yield substitute(c, {x: outer[0]})
        case _:
            for arg in node.args:
                yield from of(arg)


def _own_sizes(node: Term) -> Iterator[Term]:
    if node.op in ("symbol", "apply", "identity", "zeros", "ones", "table"):
        yield from (size >= 1 for size in shape(node) if size.free or not _plainly_positive(size))


def _plainly_positive(size: Term) -> bool:
    if size.op in ("add", "mul"):
        return all(map(_plainly_positive, size.args))
    return size.sort is SIZE or (size.op == "number" and size.data > 0)


def _unobvious_conditions(node: Term) -> Iterator[Term]:
    yield from (c for c in _own_sizes(node) if not _plainly_positive(c.args[0]))
    yield from (c for c in _own_conditions(node) if c.free or not _plainly_true(c))


def _own_conditions(node: Term) -> Iterator[Term]:
    match node.op, node.args:
        case "div", (_, below):
            yield ne(below, 0)
        case "inverse", (square,):
            yield ne(square, 0) if square.sort in SCALARS else invertible(square)
        case "log" | "gamma", (value,):
            yield value > 0
        case "sqrt" | "factorial" | "binomial", _:
            yield from (value >= 0 for value in node.args)
        case "tan", (angle,):
            yield ne(make("cos", angle), 0)
        case "pow", (base, exponent):
            yield from _power_conditions(base, exponent)
        case "maximum", (_, _, lo, hi):
            yield lo <= hi
        case "entry", (array, *places):
            for place, size in zip(places, shape(array), strict=True):
                if place is not ONE and place is not size:
                    yield between(1, place, size)


def _power_conditions(base: Term, exponent: Term) -> Iterator[Term]:
    if exponent.op == "neg" and exponent.args[0].op == "number":
        exponent = term(-exponent.args[0].data)
    if exponent.op != "number":
        yield implies(exponent < 0, ne(base, 0))
        if exponent.sort not in INTEGERS:
            yield base >= 0
    elif exponent.sort not in INTEGERS:
        yield base >= 0 if exponent.data > 0 else base > 0
    elif exponent.data < 0:
        yield ne(base, 0) if base.sort in SCALARS else invertible(base)


def _plainly_true(condition: Term) -> bool:
    """Keeps 2 ≠ 0 out of reports."""
    return condition.op in ("ne", "gt", "ge") and (
        condition.args[0].op == "number"
        and condition.args[0].data > 0
        and condition.args[1] is ZERO
    )
