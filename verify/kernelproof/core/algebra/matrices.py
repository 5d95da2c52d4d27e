"""Matrices of any size as words in letters, and scalars such as xᵀAx as traces of words.

A transpose, an inverse and a sum of matrices are letters of their own. Elements of an
inner-product space are words of one letter.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from operator import mul

from kernelproof.core.algebra import entries, rules
from kernelproof.core.algebra.blocks import contracted
from kernelproof.core.algebra.context import Context, normalises, remembered
from kernelproof.core.algebra.polynomials import (
    Monomial,
    Poly,
    Word,
    as_term,
    combine,
    constant,
    leading,
    lone,
    merge,
    quotient,
    rank,
    single,
    word_term,
)
from kernelproof.core.algebra.scalars import root
from kernelproof.core.algebra.signs import NONZERO, known
from kernelproof.core.build import (
    det,
    diag,
    identity,
    indices,
    inner,
    kron,
    maximum,
    ones,
    total,
    trace,
    vec,
)
from kernelproof.core.sorts import SCALARS, Matrix, Space
from kernelproof.core.terms import ONE, Term, fresh, make, ordered, shape

(_INDEX,) = indices("k")


def linear(context: Context, operand: Term, image: Callable[[Word], Poly]) -> Poly:
    """Extend a map on words to a matrix."""
    return combine(
        (coefficient, context.times(single(Monomial(monomial.factors)), image(monomial.word)))
        for monomial, coefficient in context.normal(operand).items()
    )


def spelled(word: Word, like: Term) -> Term:
    return as_term(single(Monomial(word=word)), like)


@normalises("identity")
def _identity(context: Context, node: Term, size: Term) -> Poly:
    return constant(1)


@normalises("zeros")
def _zeros(context: Context, node: Term, *sizes: Term) -> Poly:
    return {}


@normalises("ones")
def _ones(context: Context, node: Term, *sizes: Term) -> Poly:
    rows, columns = shape(node)
    if columns is not ONE:
        return context.normal(ones(rows, 1) * ones(columns, 1).T)
    return constant(1) if rows is ONE else context.atom(ones(rows, 1))


@normalises("transpose")
def _transpose(context: Context, node: Term, operand: Term) -> Poly:
    def image(word: Word) -> Poly:
        return context.times(*(_transposed(context, letter) for letter in reversed(word)))

    return linear(context, operand, image)


def _transposed(context: Context, letter: Term) -> Poly:
    match letter.op, letter.args:
        case "transpose", (original,):
            return context.normal(original)
        case "inverse", (square,):
            return context.normal(square.T.inv)
        case "diag", _:
            return context.normal(letter)
        case "kron", (left, right):
            return context.normal(kron(left.T, right.T))
        case "sum", (index, body, lo, hi):
            return context.normal(total(index, lo, hi, body.T))
    return context.atom(letter.T)


def _square_letters(context: Context, square: Term) -> tuple[Term, list[Term]]:
    """The matrix as a scalar times a product of square matrices, each as simple as can be."""
    poly = context.normal(square)
    word = leading(poly).word
    if all(monomial.word == word for monomial in poly):
        scalar = as_term({Monomial(m.factors): c for m, c in poly.items()})
        ends = [k + 1 for k, letter in enumerate(word) if shape(letter)[1] is shape(square)[1]]
        return scalar, [word_term(word[a:b]) for a, b in pairwise([0, *ends])]
    for first, last in _invertible_ends(context, poly, shape(square)):
        rest = reduce(mul, (*(end.inv for end in first), square, *(end.inv for end in last)))
        if _intricacy(context.normal(rest)) < _intricacy(poly):
            scalar, letters = _square_letters(context, context.canonical(rest))
            return scalar, [*first, *letters, *last]
    top = leading(poly)
    units = [f for f in top.factors if known(context, context.normal(f[0]), NONZERO)]
    scalar = as_term({Monomial(frozenset(units)): poly[top]})
    return scalar, [context.canonical(square / scalar)]


def _invertible_ends(
    context: Context, poly: Poly, size: tuple[Term, Term]
) -> Iterator[tuple[Word, Word]]:
    def invertible(end: Word) -> bool:
        return (
            bool(end)
            and shape(end[0]) == size
            and known(context, context.normal(det(*end)), NONZERO)
        )

    for monomial in sorted(poly, key=rank):
        first, last = (
            end if invertible(end) else () for end in (monomial.word[:1], monomial.word[-1:])
        )
        yield from dict.fromkeys(
            ends for ends in ((first, last), (first, ()), ((), last)) if any(ends)
        )


def _intricacy(poly: Poly) -> tuple[int, int]:
    letters = [letter for monomial in poly for letter in monomial.word]
    return sum(letter.op == "inverse" for letter in letters), len(letters)


@normalises("inverse")
def _inverse(context: Context, node: Term, square: Term) -> Poly:
    def of_letter(letter: Term) -> Poly:
        if letter.op == "inverse" and known(context, context.normal(det(*letter.args)), NONZERO):
            return context.normal(letter.args[0])
        if letter.op == "kron" and not any(part.inv.fault for part in letter.args):
            return context.normal(kron(*(part.inv for part in letter.args)))
        return context.atom(letter.inv)

    if square.sort in SCALARS or not context.normal(square):
        return context.normal(1 / square if square.sort in SCALARS else square)
    scalar, letters = _square_letters(context, square)
    return context.times(context.normal(1 / scalar), *map(of_letter, reversed(letters)))


@normalises("det")
def _det(context: Context, node: Term, square: Term) -> Poly:
    def of_letter(letter: Term) -> Poly:
        if letter.op == "inverse":
            return context.normal(1 / det(*letter.args))
        if letter.op == "kron" and not any(det(part).fault for part in letter.args):
            left, right = letter.args
            return context.normal(det(left) ** shape(right)[0] * det(right) ** shape(left)[0])
        if "entries" in context.modes and (expansion := entries.det(context, letter)) is not None:
            return context.normal(expansion)
        return context.atom(det(ordered([letter, context.canonical(letter.T)])[0]))

    if square.sort in SCALARS or not context.normal(square):
        return context.normal(square)
    if "entries" in context.modes and (expansion := entries.det(context, square)) is not None:
        return context.normal(expansion)
    scalar, letters = _square_letters(context, square)
    return context.times(context.normal(scalar ** shape(square)[0]), *map(of_letter, letters))


@normalises("trace")
def _trace(context: Context, node: Term, square: Term) -> Poly:
    return linear(context, square, lambda word: _traced(context, word, shape(square)[0]))


@remembered
def _traced(context: Context, word: Word, size: Term) -> Poly:
    """A trace is the same for every rotation of the word and of its transpose."""
    if not word:
        return context.normal(size)
    joints = [k for k, letter in enumerate(word) if shape(letter)[0] is ONE]
    if joints and joints != [0]:
        return context.normal(word_term(word[joints[0] :] + word[: joints[0]]))
    variants = _variants(context, word)
    for variant in variants:
        result = next(rewrites(context, Monomial(word=variant)), None)
        if result is not None and all(_precedes(context, m.word, variants[0]) for m in result):
            size = shape(variant[0])[0]
            return combine(
                (c, context.times(single(Monomial(m.factors)), _traced(context, m.word, size)))
                for m, c in result.items()
            )
    word = variants[0]
    for place, letter in enumerate(word):
        if letter.op == "sum":
            index, body = context.opened(letter, word_term(word).free)
            inside = trace(word_term((*word[:place], body, *word[place + 1 :])))
            return context.normal(total(index, *letter.args[2:], inside))
    if len(word) == 1 and word[0].op == "kron" and not trace(word[0].args[0]).fault:
        return context.normal(trace(word[0].args[0]) * trace(word[0].args[1]))
    if "entries" in context.modes:
        index = context.generic(_INDEX.sort, (ONE, shape(word[0])[0]), word_term(word).free)
        body = entries.of_word(context, word, *[ONE if joints else index] * 2)
        return context.normal(body if joints else total(index, 1, shape(word[0])[0], body))
    return context.atom(trace(word_term(word)))


@remembered
def _variants(context: Context, word: Word) -> list[Word]:
    mirror = [lone(_transposed(context, letter)) for letter in reversed(word)]
    words = [word, tuple(letter for letter in mirror if letter is not None)][: 2 - (None in mirror)]
    if not any(shape(letter)[0] is ONE for letter in word):
        words = [w[k:] + w[:k] for w in words for k in range(len(w))]
    return sorted(words, key=lambda w: rank(Monomial(word=w)))


def _precedes(context: Context, word: Word, other: Word) -> bool:
    """Rotating and rewriting could otherwise go round for ever."""
    if len(word) < len(other):
        return True
    return rank(Monomial(word=_variants(context, word)[0])) < rank(Monomial(word=other))


def rewrites(context: Context, monomial: Monomial) -> Iterator[Poly]:
    """What one rule turns a word into, not yet in normal form."""
    word = monomial.word

    def spliced(rest: Monomial, start: int, end: int, middle: Poly) -> Poly:
        before, after = Monomial(rest.factors, word[:start]), Monomial(word=word[end:])
        return {merge(merge(before, m), after): c for m, c in middle.items()}

    for left, right in rules.matching(context, monomial):
        rest, size = quotient(monomial, left), len(left.word)
        for start in range(len(word) - size + 1) if size and rest is not None else ():
            if rest is not None and word[start : start + size] == left.word:
                yield spliced(rest, start, start + size, context.normal(right))
    for start, pair in enumerate(pairwise(word)):
        if (joined := contracted(*pair)) is not None and not joined.fault:
            yield spliced(monomial, start, start + 2, context.normal(joined))


def simplify_word(context: Context, monomial: Monomial) -> Poly | None:
    """Apply a rule, or else take out a stretch such as xᵀAy, which is a number."""
    word = monomial.word
    if not word:
        return None
    if (result := next(rewrites(context, monomial), None)) is not None:
        return combine((c, context.settled(m)) for m, c in result.items())
    start = None
    for place, letter in enumerate(word):
        if isinstance(letter.sort, Matrix) and letter.sort.rows is ONE:
            start = place
        if start is not None and shape(letter)[1] is ONE:
            rest = Monomial(monomial.factors, word[:start] + word[place + 1 :])
            return context.times(_traced(context, word[start : place + 1], ONE), single(rest))
    return None


@normalises("inner")
def _inner(context: Context, node: Term, left: Term, right: Term) -> Poly:
    def of_letters(*letters: Term) -> Poly:
        for this, other in (letters, letters[::-1]):
            if this.op == "sum":
                index, body = context.opened(this, other.free)
                return context.normal(total(index, *this.args[2:], inner(body, other)))
        return context.atom(inner(*ordered(letters)))

    if not isinstance(left.sort, Space):
        return context.normal(trace(left.T * right))
    return linear(context, left, lambda u: linear(context, right, lambda v: of_letters(*u, *v)))


@normalises("norm")
def _norm(context: Context, node: Term, operand: Term) -> Poly:
    if operand.sort in SCALARS:
        return context.normal(abs(operand))
    rows, columns = shape(operand)
    if node.data is None or (node.data == "spectral" and ONE in (rows, columns)):
        poly = context.normal(operand)
        square = inner(operand, operand)
        if len(poly) == 1 and poly != single(Monomial(word=leading(poly).word)):
            scalar = as_term({Monomial(m.factors): c for m, c in poly.items()})
            unit = make("norm", spelled(leading(poly).word, operand))
            return context.normal(abs(scalar) * unit)
        return root(context, context.normal(square), Fraction(1, 2))
    if node.data == "spectral":
        return context.opaque(node)
    index = fresh(_INDEX, operand.free)
    collect = total if node.data == "1" else maximum
    return context.normal(
        collect(index, 1, rows if columns is ONE else columns, abs(operand[index]))
    )


@normalises("diag", "vec")
def _reshaped(context: Context, node: Term, operand: Term) -> Poly:
    def image(word: Word) -> Poly:
        part = spelled(word, operand)
        if node.op == "diag" and part.op == "ones":
            return constant(1)
        return context.atom(diag(part) if node.op == "diag" else vec(part))

    if operand.sort in SCALARS or (node.op == "vec" and shape(operand)[1] is ONE):
        return context.normal(operand)
    return linear(context, operand, image)


@normalises("kron", "hadamard")
def _bilinear(context: Context, node: Term, left: Term, right: Term) -> Poly:
    def image(first: Word, second: Word) -> Poly:
        parts = [spelled(first, left), spelled(second, right)]
        if node.op == "kron" and not first and not second:
            return context.normal(identity(shape(node)[0]))
        return context.atom(make(node.op, *(parts if node.op == "kron" else ordered(parts))))

    if left.sort in SCALARS or right.sort in SCALARS:
        return context.normal(left * right)
    return linear(context, left, lambda u: linear(context, right, lambda v: image(u, v)))
