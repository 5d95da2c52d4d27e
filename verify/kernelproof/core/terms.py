"""Terms: immutable, typed, and kept exactly as they were written.

Nothing is simplified on construction, so x/x stays x/x. Equal terms are the same object: `==` asks
whether two terms are identical, and `eq` states an equation. Sets of terms have no stable order;
iterate over `ordered(terms)`.

`make` is the only constructor. It never raises on a mismatch of shapes: the term gets the sort
`Fault`, so that an ill-formed claim can still be shown. `signatures.py` lists the operators.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import count
from typing import Any, NoReturn
from weakref import WeakValueDictionary

from kernelproof.core.sorts import INT, REAL, SCALARS, Fault, Function, Matrix, Sort

# The arguments of a binder are its variables, then its body, then terms outside their scope.
BINDERS = {
    "sum": 1, "product": 1, "maximum": 1, "integral": 1, "derivative": 1, "limit": 1,
    "forall": 1, "every": 1, "table": 2,
}  # fmt: skip


class Term:
    __slots__ = ("__weakref__", "args", "data", "free", "key", "op", "size", "sort")

    op: str
    args: tuple[Term, ...]
    data: Any
    sort: Sort
    free: frozenset[Term]  # symbols, with those that give the sizes of matrices
    size: int
    key: tuple[Any, ...]  # a total order that is the same in every process

    def __reduce__(self) -> tuple[Any, ...]:
        if self.op == "symbol":
            return symbol, (self.data, self.sort)
        return rebuild, (self.op, self.args, self.data)

    def __repr__(self) -> str:
        if self.op in ("symbol", "number"):
            return str(self.data)
        label = self.op if self.data is None else f"{self.op}[{self.data}]"
        return f"{label}({', '.join(map(repr, self.args))})"

    def __bool__(self) -> NoReturn:
        raise TypeError("a term has no truth value: write a < b < c as (a < b) & (b < c)")

    def __add__(self, other: Like) -> Term:
        return make("add", *(self.args if self.op == "add" else [self]), other)

    def __radd__(self, other: Like) -> Term:
        return make("add", other, self)

    def __neg__(self) -> Term:
        return make("neg", self)

    def __sub__(self, other: Like) -> Term:
        return self + make("neg", other)

    def __rsub__(self, other: Like) -> Term:
        return make("add", other, -self)

    def __mul__(self, other: Like) -> Term:
        scaling = self.sort in SCALARS or term(other).sort in SCALARS
        return make("mul" if scaling else "matmul", self, other)

    def __rmul__(self, other: Like) -> Term:
        return term(other) * self

    __matmul__ = __mul__

    def __truediv__(self, other: Like) -> Term:
        return make("div", self, other)

    def __rtruediv__(self, other: Like) -> Term:
        return make("div", other, self)

    def __pow__(self, other: Like) -> Term:
        return make("pow", self, other)

    def __rpow__(self, other: Like) -> Term:
        return make("pow", other, self)

    def __abs__(self) -> Term:
        return make("abs", self)

    def __lt__(self, other: Like) -> Term:
        return make("lt", self, other)

    def __le__(self, other: Like) -> Term:
        return make("le", self, other)

    def __gt__(self, other: Like) -> Term:
        return make("gt", self, other)

    def __ge__(self, other: Like) -> Term:
        return make("ge", self, other)

    def __and__(self, other: Term) -> Term:
        return make("and", *(self.args if self.op == "and" else [self]), other)

    def __or__(self, other: Term) -> Term:
        return make("or", *(self.args if self.op == "or" else [self]), other)

    def __invert__(self) -> Term:
        return make("not", self)

    def __call__(self, *args: Like) -> Term:
        return make("apply", self, *args)

    def __getitem__(self, index: Like | tuple[Like, ...]) -> Term:
        """A member of a family, or an entry of a vector or matrix, counted from 1."""
        indices = index if isinstance(index, tuple) else (index,)
        if isinstance(self.sort, Function):
            return self(*indices)
        if len(indices) == 1 and isinstance(self.sort, Matrix) and ONE in shape(self):
            indices = (ONE, *indices) if self.sort.rows is ONE else (*indices, ONE)
        return make("entry", self, *indices)

    __iter__ = None  # or Python would iterate through `__getitem__` for ever

    @property
    def T(self) -> Term:
        return make("transpose", self)

    @property
    def inv(self) -> Term:
        return make("inverse", self)

    @property
    def fault(self) -> str:
        """Why the term is ill-formed, or nothing."""
        return self.sort.message if isinstance(self.sort, Fault) else ""


Like = Term | int | Fraction

_INTERNED: WeakValueDictionary[tuple[Any, ...], Term] = WeakValueDictionary()
_RECENT: deque[Term] = deque(maxlen=1 << 16)  # kept alive, since most are soon built again


def _intern(
    identity: tuple[Any, ...], op: str, args: tuple[Term, ...], data: Any, sort: Sort
) -> Term:
    new = Term()
    new.op, new.args, new.data, new.sort = op, args, data, sort
    new.size = 1 + sum(arg.size for arg in args)
    if op == "symbol":
        new.free = frozenset([new]).union(*(size.free for size in _sizes(sort)))
        new.key = (1, op, data, repr(sort))
    else:
        bound = BINDERS.get(op, 0)
        inside = frozenset[Term]().union(*(arg.free for arg in args[: bound + 1]))
        new.free = inside.difference(args[:bound]).union(*(arg.free for arg in args[bound + 1 :]))
        new.key = (new.size, op, str(data), *(arg.key for arg in args))
    _INTERNED[identity] = new
    _RECENT.append(new)
    return new


def symbol(name: str, sort: Sort = REAL) -> Term:
    r"""`name` is LaTeX, such as `\hat\theta`. Symbols are equal if name and sort are."""
    found = _INTERNED.get((name, sort))
    return _intern((name, sort), "symbol", (), name, sort) if found is None else found


def term(value: Like) -> Term:
    if isinstance(value, Term):
        return value
    if not isinstance(value, int | Fraction):
        raise TypeError(f"{value!r} is not exact: use a term, an integer or a Fraction")
    identity = (value.numerator, value.denominator)
    found = _INTERNED.get(identity)
    if found is None:
        return _intern(identity, "number", (), Fraction(value), INT if identity[1] == 1 else REAL)
    return found


def make(op: str, *args: Like, data: Any = None) -> Term:
    return rebuild(op, tuple(map(term, args)), data)


def rebuild(op: str, args: tuple[Term, ...], data: Any) -> Term:
    if op == "number":
        return term(data)
    found = _INTERNED.get((op, args, data))
    if found is not None:
        return found
    from kernelproof.core.signatures import sort_of  # sorts hold terms, so each needs the other

    return _intern((op, args, data), op, args, data, sort_of(op, args, data))


ZERO, ONE = term(0), term(1)


def ordered(terms: Iterable[Term]) -> list[Term]:
    return sorted(terms, key=lambda t: t.key)


def subterms(root: Term) -> Iterator[Term]:
    """Each distinct subterm once, the inner ones first."""
    seen: set[Term] = set()

    def visit(node: Term) -> Iterator[Term]:
        if node not in seen:
            seen.add(node)
            for arg in node.args:
                yield from visit(arg)
            yield node

    return visit(root)


def fresh(like: Term, avoid: Iterable[Term]) -> Term:
    """`like`, with as many primes as it needs to differ from every symbol in `avoid`."""
    taken = {other.data for other in avoid}
    names = (like.data + "'" * primes for primes in count())
    return symbol(next(name for name in names if name not in taken), like.sort)


def substitute(root: Term, values: Mapping[Term, Term]) -> Term:
    """Replace free symbols all at once, renaming bound ones that would capture a new term."""
    done: dict[Term, Term] = {}

    def visit(node: Term) -> Term:
        if node.free.isdisjoint(values):
            return node
        if node in values:
            return values[node]
        if node not in done:
            done[node] = replace(node)
        return done[node]

    def replace(node: Term) -> Term:
        if node.op == "symbol":
            return symbol(node.data, resized(node.sort))
        bound = BINDERS.get(node.op, 0)
        if not bound:
            return rebuild(node.op, tuple(map(visit, node.args)), node.data)
        variables, body = node.args[:bound], node.args[bound]
        inner = {old: new for old, new in values.items() if old in body.free - set(variables)}
        taken = set(body.free - set(variables)).union(*(new.free for new in inner.values()))
        for variable in variables:
            inner[variable] = fresh(symbol(variable.data, resized(variable.sort)), taken)
            taken.add(inner[variable])
        scoped = (*(inner[v] for v in variables), substitute(body, inner))
        return rebuild(node.op, (*scoped, *map(visit, node.args[bound + 1 :])), node.data)

    def resized(sort: Sort) -> Sort:
        if isinstance(sort, Matrix):
            return matrix_sort(visit(sort.rows), visit(sort.columns))
        if isinstance(sort, Function):
            return Function(tuple(map(resized, sort.parameters)), resized(sort.result))
        return sort

    return visit(root)


def shape(value: Term) -> tuple[Term, Term]:
    return (value.sort.rows, value.sort.columns) if isinstance(value.sort, Matrix) else (ONE, ONE)


def matrix_sort(rows: Like, columns: Like) -> Sort:
    sizes = canonical_size(term(rows)), canonical_size(term(columns))
    return REAL if sizes == (ONE, ONE) else Matrix(*sizes)


def canonical_size(size: Term) -> Term:
    """The expanded form, so that p + 1 and 1 + p are the same size."""
    if not size.args:
        return size
    parts = []
    for factors, times in sorted(_expand(size).items(), key=lambda p: [f.key for f in p[0]])[::-1]:
        if times:
            part, *rest = factors if abs(times) == 1 and factors else (term(abs(times)), *factors)
            for factor in rest:
                part = part * factor
            parts.append(part if times > 0 else -part)
    return make("add", *parts) if len(parts) > 1 else parts[0] if parts else ZERO


def _expand(size: Term) -> dict[tuple[Term, ...], Fraction]:
    pairs: list[tuple[tuple[Term, ...], Fraction]]
    match size.op:
        case "number":
            pairs = [((), size.data)]
        case "neg":
            pairs = [(factors, -times) for factors, times in _expand(size.args[0]).items()]
        case "add":
            pairs = [pair for arg in size.args for pair in _expand(arg).items()]
        case "mul":
            left, right = (_expand(arg).items() for arg in size.args)
            pairs = [(tuple(ordered(a + b)), s * t) for a, s in left for b, t in right]
        case _:
            pairs = [((size,), Fraction(1))]
    total: dict[tuple[Term, ...], Fraction] = {}
    for factors, times in pairs:
        total[factors] = total.get(factors, 0) + times
    return total


def _sizes(sort: Sort) -> list[Term]:
    if isinstance(sort, Function):
        return [size for part in (*sort.parameters, sort.result) for size in _sizes(part)]
    return [sort.rows, sort.columns] if isinstance(sort, Matrix) else []
