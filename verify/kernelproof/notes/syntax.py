r"""What a formula looks like, before anything is known about its symbols.

The tree settles all that the notation settles: brackets, precedence, how far a sum or an integral
reaches, and the many spellings of one thing. It leaves open what only types can settle: whether
`f(x)` is a product, whether `^t` and a prime transpose, and whether `_N` is an index or a name.

Nodes compare and hash without their spans, so a node can serve as the name of a symbol.
`str(node)` gives the form used in the examples below.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum, auto

from kernelproof.results import Span

NOWHERE = Span(0, 0)


class Kind(StrEnum):
    # Leaves.
    EMPTY = auto()  # an absent part: a limit, a body, or a side in a formula that starts with `=`
    NUMBER = auto()  # text: `12`, `0.5`
    # text: a Latin letter, a command (`\beta`, `\ell`, `\infty`) or a word (`RSS`, `Var`).
    # style: "", `bold`, `cal`, `bb`, `frak` or `roman`. `\mathbf{1}` and `\mathbb{1}` are symbols.
    SYMBOL = auto()
    # A sign that stands for no value. text: `T` (only where surely a transpose: `\top`,
    # `\intercal`, `\mathrm{T}`), `*`, `+`, `-`, `dagger`, `perp`, or `.` as in `k(\cdot, x)`.
    MARK = auto()
    DOTS = auto()  # any ellipsis: a term of ADD, a factor, an item of LIST or a side of CHAIN
    WORDS = auto()  # text: a phrase inside a formula, as in `P(\text{it rains})`

    # Decorations. The subscript is always innermost: `x^2_i` is sup(sub(x, i), 2), `x'_j` is
    # prime(sub(x, j)), and `w^{*T}` is sup(sup(w, mark:*), T).
    ACCENT = auto()  # (base); text: `hat`, `bar`, `tilde`, `vec`, `dot`, `ddot`, `check`, ...
    SUB = auto()  # (base, subscript); `x_{ij}` has row(i, j), `x_{i,j}` a LIST, `(x)_+` a MARK
    SUP = auto()  # (base, superscript); `x^{(i)}` has a GROUP, `L^{-\top}` has neg(mark:T)
    PRIME = auto()  # (base); one node for each prime
    FACTORIAL = auto()  # (base)

    # Arithmetic, from the tightest binding to the loosest.
    ROW = auto()  # (two or more factors side by side): products and applications alike
    # (left, right), grouped to the left. text: `cdot`, `times`, `*`, `/`, `otimes`, `odot`, `circ`,
    # `oplus`, `cup`, `cap`, `setminus`, `mod`, and between conditions `and`, `or`.
    # `a/2b` is binary:/(a, row(2, b)), though `1/2 b` may mean half of b.
    BINARY = auto()
    NEG = auto()  # (term); text: "" for a minus, or `pm`, `mp`
    ADD = auto()  # (two or more terms); `a - b` is add(a, neg(b))

    FRACTION = auto()  # (numerator, denominator)
    ROOT = auto()  # (radicand, degree or EMPTY)
    BINOMIAL = auto()  # (n, k)
    # (content or EMPTY). text: `()`, `[]`, `{}`, `(]`, `[)`, `<>`, `|`, `||`, `floor`, `ceil`.
    GROUP = auto()
    MATRIX = auto()  # (one LIST for each row); a determinant is a `|` GROUP around it
    CASES = auto()  # (value, condition, value, condition, ...); `otherwise` is EMPTY

    # (subscript, superscript, body), each of which may be EMPTY. text is one of
    # - `sum`, `prod`, `lim`, `max`, `min`, `sup`, `inf`, `argmax`, `argmin`, `bigcup`, `bigcap`:
    #   the body runs to the next + or - (so `\sum_i a_i + b_i` leaves b_i outside). An optimum
    #   or a limit that opens a side takes all of it, if the later terms use its variable;
    # - a function of FUNCTIONS, `nabla`, or `max` or `min` with no subscript: the body is the GROUP
    #   that follows, or else the factors up to the next operator, as in `\log 2 p(x)`. Scripts
    #   after that GROUP go outside: `\log(x)^2` is sup(operator:log(_, _, group:()(x)), 2).
    OPERATOR = auto()
    INTEGRAL = auto()  # (lower, upper, integrand, variable); EMPTY for what is not written
    # (body, variable, ...), a variable for each order. text: `d` or `partial`. After a bare
    # `\frac{d}{dx}` or `\partial_x` the body runs to the next + or -.
    DERIVATIVE = auto()
    AT = auto()  # (body, subscript, superscript or EMPTY): `F(x) \Big|_a^b`, `f'|_{x=0}`

    # Relations and lists, again from the tightest to the loosest.
    # text: `=`, `!=`, `<`, `<=`, `>`, `>=`, `:=` (also `\triangleq`, `\overset{def}{=}`), `=:`,
    # `equiv`, `approx`, `propto`, `sim`, `in`, `notin`, `subset`, `supset`, `prec`, `preceq`,
    # `succ`, `succeq`, `ll`, `gg`, `perp`, `to`, `mapsto`, `gets`, `:` (as in `f : X \to Y`).
    # Children: WORDS for what is written over the sign or beside its row, such as `!`, `iid`,
    # `(eq:rss)` or `by symmetry`.
    SIGN = auto()
    CHAIN = auto()  # (side, SIGN, side, SIGN, side, ...); `x, y \in S` has a LIST as a side
    LIST = auto()  # (items); text: `,` or `;`, which binds more loosely
    GIVEN = auto()  # (left, right); text: `|` in `P(A|B)` and `\{x : x > 0\}`, `||` in `KL(p\|q)`

    # A side or a statement that could not be read. text: why. Children: WORDS at the place where
    # reading stopped, then the SYMBOLs that it mentions. The CHAIN around it keeps its signs.
    UNREAD = auto()


FUNCTIONS = frozenset(
    "exp log sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan "  # noqa: SIM905
    "det tr diag rank vec sign dim".split()
)


@dataclass(frozen=True, slots=True)
class Node:
    kind: Kind
    text: str = ""
    children: tuple["Node", ...] = ()
    span: Span = field(default=NOWHERE, compare=False)  # in the text of the formula's Source
    style: str = ""
    _hash: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_hash", hash((self.kind, self.text, self.children, self.style)))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Node)
            and self._hash == other._hash
            and (self.kind, self.text, self.style) == (other.kind, other.text, other.style)
            and self.children == other.children
        )

    def __reduce__(self) -> tuple[type["Node"], tuple[object, ...]]:
        """Without the hash, which differs from one process to the next."""
        return Node, (self.kind, self.text, self.children, self.span, self.style)

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, parents first."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.children))

    def __str__(self) -> str:
        if self.kind is Kind.EMPTY:
            return "_"
        if self.kind in (Kind.NUMBER, Kind.SYMBOL, Kind.SIGN):
            head = f"{self.style}:{self.text}" if self.style else self.text
        else:
            head = f"{self.kind}:{self.text}" if self.text else str(self.kind)
        return f"{head}({', '.join(map(str, self.children))})" if self.children else head


EMPTY = Node(Kind.EMPTY)


@dataclass(frozen=True, slots=True)
class Statement:
    r"""One of the things that a formula says. Commas, `\quad`, rows and words separate them.

    Rows that continue a chain or a long side are already joined. A chain that continues another
    formula, or the prose, has EMPTY as its first or last side.
    """

    tree: Node  # a CHAIN, or any other node where there is no relation sign
    # What links it to what went before, in lower case: "", `implies` (also `\therefore`), `iff`,
    # `impliedby`, `for all`, `exists`, or the author's words, such as `and`, `or`, `subject to`.
    lead: str = ""
    # What qualifies it: `\forall i`, `i = 1, \dots, n`, `\text{if } x > 0`, `\text{where } a = 2`,
    # or a plain `x \in S` or `x > 0` after a comma. Each has its own lead.
    conditions: tuple["Statement", ...] = ()
    remark: str = ""  # words after it that lead to nothing, such as `is convex`
    labels: tuple[str, ...] = ()  # from `\label` and `\tag`
    row: int = 0  # of the display, where it starts
