"""Entries of matrices, in index notation: (AB)ᵢⱼ = Σₖ AᵢₖBₖⱼ."""

from kernelproof.core.algebra.context import Context, normalises, remembered
from kernelproof.core.algebra.polynomials import (
    Monomial,
    Poly,
    Word,
    as_term,
    combine,
    single,
    value,
    word_term,
)
from kernelproof.core.algebra.signs import AT_LEAST_0, NONZERO, known
from kernelproof.core.build import delta, integral, product, table, total
from kernelproof.core.sorts import INT, SCALARS
from kernelproof.core.terms import ONE, Term, make, shape, substitute, term

LARGEST_EXPANDED = 5


@normalises("entry")
def _entry(context: Context, node: Term, array: Term, i: Term, j: Term) -> Poly:
    i, j = context.canonical(i), context.canonical(j)
    if not (_fits(context, i, shape(array)[0]) and _fits(context, j, shape(array)[1])):
        return context.opaque(node)
    if array.sort in SCALARS:
        return context.normal(array)

    def of(word: Word) -> Poly:
        if len(word) == 1:
            return _of_letter(context, word[0], i, j)
        return context.normal(of_word(context, word, i, j))

    return combine(
        (coefficient, context.times(single(Monomial(monomial.factors)), of(monomial.word)))
        for monomial, coefficient in context.normal(array).items()
    )


@remembered
def _fits(context: Context, index: Term, size: Term) -> bool:
    if index in (ONE, size) or context.ranges.get(index) == (ONE, size):
        return True
    return all(known(context, context.normal(gap), AT_LEAST_0) for gap in (index - 1, size - index))


def of_word(context: Context, word: Word, i: Term, j: Term) -> Term:
    if len(word) < 2:
        return word[0][i, j] if word else delta(i, j)
    size = shape(word[0])[1]
    k = context.generic(INT, (ONE, size), word_term(word).free | i.free | j.free)
    return total(k, 1, size, word[0][i, k] * of_word(context, word[1:], k, j))


def written(context: Context, word: Word, i: Term, j: Term) -> Term:
    """An entry of a word in terms of its letters, whatever rule may rewrite the word itself."""
    formula = _formula(context, word[0], i, j) if len(word) == 1 else None
    return of_word(context, word, i, j) if formula is None else formula


def _of_letter(context: Context, letter: Term, i: Term, j: Term) -> Poly:
    formula = _formula(context, letter, i, j)
    return context.atom(letter[i, j]) if formula is None else context.normal(formula)


def _formula(context: Context, letter: Term, i: Term, j: Term) -> Term | None:
    match letter.op, letter.args:
        case "transpose", (original,):
            return original[j, i]
        case "ones", _:
            return ONE
        case "diag", (vector,):
            return delta(i, j) * vector[i, 1]
        case "hadamard", (left, right):
            return left[i, j] * right[i, j]
        case "table", (row, column, body, *_):
            return substitute(body, {row: i, column: j})
        case "sum", (_, _, lo, hi):
            index, body = context.opened(letter, i.free | j.free)
            return total(index, lo, hi, body[i, j])
        case "integral", (x, body, lo, hi):
            renamed = context.generic(x.sort, (), letter.free | i.free | j.free)
            return integral(renamed, lo, hi, substitute(body, {x: renamed})[i, j])
        case "blocks", cells:
            place = next(k for k, cell in enumerate(cells) if cell.op == "identity")
            return delta(i, make("add", j, *(shape(cell)[0] for cell in cells[:place])))
        case "inverse", (square,) if "entries" in context.modes:
            return _of_inverse(context, square, i, j)
    return None


def _of_inverse(context: Context, square: Term, i: Term, j: Term) -> Term | None:
    if (diagonal := _diagonal(context, square)) is not None:
        index, body = diagonal
        if known(context, context.normal(body), NONZERO):
            return delta(i, j) / substitute(body, {index: i})
    size = _small(context, square)
    if size and i.op == j.op == "number":
        places = range(1, size + 1)
        rows, columns = (tuple(k for k in places if k != gone.data) for gone in (j, i))
        minor = as_term(_minor(context, square, rows, columns))
        return (-minor if (i.data + j.data) % 2 else minor) / make("det", square)
    if size:
        corners = [(term(a), term(b)) for a in range(1, size + 1) for b in range(1, size + 1)]
        return make("add", *(delta(i, a) * delta(j, b) * square.inv[a, b] for a, b in corners))
    return None


def det(context: Context, square: Term) -> Term | None:
    """The determinant of a small or a diagonal matrix."""
    if size := _small(context, square):
        places = tuple(range(1, size + 1))
        return as_term(_minor(context, square, places, places))
    if (diagonal := _diagonal(context, square)) is not None:
        return product(diagonal[0], 1, shape(square)[0], diagonal[1])
    return None


def _small(context: Context, square: Term) -> int:
    size = value(context.normal(shape(square)[0]))
    return int(size) if size and size <= LARGEST_EXPANDED else 0


@remembered
def _minor(context: Context, square: Term, rows: tuple[int, ...], columns: tuple[int, ...]) -> Poly:
    if not rows:
        return context.normal(ONE)
    parts = []
    for place, column in enumerate(columns):
        if first := context.normal(square[rows[0], column]):
            rest = _minor(context, square, rows[1:], columns[:place] + columns[place + 1 :])
            parts.append(((-1) ** place, context.times(first, rest)))
    return combine(parts)


@remembered
def _diagonal(context: Context, square: Term) -> tuple[Term, Term] | None:
    """An index and the diagonal entry at it, if all other entries are zero."""
    words = (monomial.word for monomial in context.normal(square))
    if any(len(word) > 1 and any(letter.op != "diag" for letter in word) for word in words):
        return None
    ends = (ONE, shape(square)[0])
    i = context.generic(INT, ends, square.free)
    j = context.generic(INT, ends, square.free | {i})
    off = context.normal((1 - delta(i, j)) * square[i, j])
    return None if off else (i, context.canonical(square[i, i]))


@normalises("table")
def _table(context: Context, node: Term, i: Term, j: Term, body: Term, *sizes: Term) -> Poly:
    rows, columns = shape(node)
    row = context.generic(INT, (ONE, rows), node.free)
    column = context.generic(INT, (ONE, columns), node.free | {row})
    places = {i: ONE if rows is ONE else row, j: ONE if columns is ONE else column}
    cell = substitute(body, places)
    if node.sort in SCALARS or not context.normal(cell):
        return context.normal(cell)
    return context.atom(table(row, column, rows, columns, context.canonical(cell)))
