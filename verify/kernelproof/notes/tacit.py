"""Assumptions that authors often leave unsaid. A step that holds under one is not blamed."""

from collections.abc import Callable, Iterator

from kernelproof.core import build
from kernelproof.core.sorts import INT, REAL, SCALARS, SIZE, Function, Matrix
from kernelproof.core.terms import ONE, Term, ordered, shape, subterms, symbol
from kernelproof.notes.readings import Reading
from kernelproof.notes.usage import Use

_Property = Callable[[Term], Term]
_I = symbol("i", INT)
_SIGNS: tuple[_Property, ...] = (lambda x: x > 0, lambda x: (x > 0) & (x < 1), lambda x: x > 1)
# What a letter often stands for.
_BY_LETTER: tuple[tuple[str, _Property], ...] = (
    (r"U V Q P O R W E H \Gamma \Phi", lambda a: build.eq(a.T * a, build.identity(shape(a)[1]))),
    ("P H M R Q C", lambda a: build.symmetric(a) & build.eq(a * a, a)),
    ("u v e q w n p", lambda x: build.eq(x.T * x, 1)),
    ("y t z Y X I D x", lambda x: build.eq(x, 0) | build.eq(x, 1)),
    (r"y t s Y \sigma \epsilon \varepsilon", lambda x: build.eq(x, -1) | build.eq(x, 1)),
)
_WEIGHTS = r"p q w y r a c t z W \pi \alpha \lambda \theta \gamma \phi \omega"
_RATES = r"\lambda \tau \gamma \eta \delta \epsilon \alpha \rho C"
_RESIDUALS = r"e r u c \epsilon \varepsilon \alpha"


def assumptions(reading: Reading) -> Iterator[list[Term]]:
    """Sets of extra hypotheses about the symbols that the text leaves loose, the mildest first."""
    return (extra for extra in _candidates(reading) if extra and not any(x.fault for x in extra))


def _candidates(reading: Reading) -> Iterator[list[Term]]:
    statement, problem = reading.claim.statement, reading.reader.problem
    lengths = _lengths(statement)
    members = {}
    for x, name in reading.names.items():
        said = problem.setting.about(name)
        loose = said.doubt or "declared" not in said.traits or said.traits & {"special", "old"}
        if loose and x.sort is not SIZE and (x in lengths or not isinstance(x.sort, Function)):
            members[x] = x(_I) if x in lengths else x

    def stated(have: _Property, x: Term) -> Term:
        return build.forall(_I, 1, lengths[x], have(members[x])) if x in lengths else have(x)

    numbers = [x for x, member in members.items() if member.sort in SCALARS]
    squares = [
        x
        for x, member in members.items()
        if isinstance(member.sort, Matrix) and member.sort.rows is member.sort.columns
        if not problem.nearby.get(reading.names[x].own, Use.NONE) & Use.GRAM
    ]
    yield [stated(build.symmetric, x) for x in squares]
    if reading.computes or not any(
        x.op in ("cases", "max", "min", "pos") for x in subterms(statement)
    ):
        for have in _SIGNS:
            yield [stated(have, x) for x in numbers] + [stated(build.pd, x) for x in squares]
    yield [x > 0 for x in numbers if x not in lengths and x.data in _RATES.split()]
    normed = {x.args[0] for x in subterms(statement) if x.op == "norm"}  # and so not of length one
    for x in list(members)[:8]:
        letter = reading.names[x].letter.text
        for at, (letters, have) in enumerate(_BY_LETTER):
            if (
                letter in letters.split()
                and (x in numbers) == (at > 2)
                and (letter not in (*"xtzsD", r"\sigma") or x in lengths)
                and x not in normed
            ):
                yield [stated(have, x)]
        if x in lengths and x in numbers:
            total = build.total(_I, 1, lengths[x], members[x])
            yield [build.eq(total, 1), stated(_SIGNS[0], x)] * (letter in _WEIGHTS.split())
            yield [build.eq(total, 0)] * (letter in _RESIDUALS.split())
    families = [x for x in lengths if x(_I).sort is REAL]
    complement = any(
        x.op == "add"
        and ONE in x.args
        and any(y.op == "neg" and y.args[0].op == "sum" for y in x.args)
        for x in subterms(statement)
    )
    if complement or (len(families) > 1 and set(families) <= set(members)):
        yield [build.eq(build.total(_I, 1, lengths[x], x(_I)), 1) for x in families]
    yield [x >= 3 for x in ordered(statement.free) if x.sort is SIZE]


def _lengths(statement: Term) -> dict[Term, Term]:
    """How far each family with one index is summed."""
    found: dict[Term, Term] = {}
    for part in subterms(statement):
        if (
            part.op in ("sum", "product")
            and part.args[3].free <= statement.free
            and part.args[3].free
        ):
            for x in ordered(part.args[1].free):
                if isinstance(x.sort, Function) and x.sort.parameters == (INT,):
                    found.setdefault(x, part.args[3])
    return found
