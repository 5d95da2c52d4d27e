"""From a step and its setting to a typed claim, by searching over the reader's choices."""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count, permutations

from kernelproof.core.claims import Claim
from kernelproof.core.sorts import INT, REAL, SCALARS, SIZE, Function, Matrix
from kernelproof.core.terms import ONE, Term, ordered, shape, substitute, subterms, symbol
from kernelproof.notes import hypotheses
from kernelproof.notes.conditions import condition
from kernelproof.notes.facts import DISTRIBUTED, Fact, Setting
from kernelproof.notes.memory import is_range
from kernelproof.notes.moments import OUTCOME
from kernelproof.notes.names import Name, keys_of, name_of
from kernelproof.notes.nodes import NotUnderstood
from kernelproof.notes.operations import RULES
from kernelproof.notes.reader import Problem, Reader
from kernelproof.notes.shapes import Mismatch
from kernelproof.notes.sums import ANY_LENGTH
from kernelproof.notes.syntax import Node
from kernelproof.notes.usage import Use

_ATTEMPTS = 24
Ties = tuple[tuple[Fact, Term], ...]


@dataclass(frozen=True)
class Reading:
    claim: Claim  # with only what is said of each symbol by itself
    relations: Ties  # what ties symbols to one another
    names: Mapping[Term, Name]
    reader: Reader
    doubts: tuple[str, ...]  # about the reading
    unknowns: tuple[str, ...]  # things said about its symbols that the claim leaves out
    undeclared: tuple[str, ...]

    @property
    def kin(self) -> bool:
        """Whether two of its symbols may be one thing."""
        return any(_kin(self.names))

    @property
    def full(self) -> Claim:
        extra = [term for _, term in self.relations]
        return replace(self.claim, hypotheses=(*self.claim.hypotheses, *extra))

    @property
    def sides(self) -> tuple[set[Term], set[Term]]:
        args = self.claim.statement.args
        return quantities(args[0]), quantities(args[-1])

    @property
    def balanced(self) -> bool:
        return self.sides[0] == self.sides[1]

    @property
    def computes(self) -> bool:
        """Whether it works out a derivative, an integral or a limit."""
        return any(
            x.op in ("derivative", "integral", "limit") for x in subterms(self.claim.statement)
        )

    @property
    def closed(self) -> bool:
        """Whether the claim holds all that the text says, and the text introduces every symbol."""
        return not (self.doubts or self.unknowns or self.undeclared)


class Unfit(Exception):
    """No reading fits together."""

    def __init__(self, mismatch: Mismatch, reader: Reader, exhausted: bool) -> None:
        super().__init__(str(mismatch))
        self.mismatch, self.reader, self.exhausted = mismatch, reader, exhausted


def read(
    link: Node, problem: Problem, fixed: Mapping[str, str] | None = None, attempts: int = _ATTEMPTS
) -> Reading:
    """The likeliest reading that fits together. Raises Unfit or NotUnderstood."""
    ticket = count()
    queue = [(0.0, 0, next(ticket), dict(fixed or {}))]
    tried: set[frozenset[tuple[str, str]]] = set()
    first: tuple[Mismatch, Reader] | None = None
    while queue and len(tried) < attempts:
        _, changes, _, choices = heapq.heappop(queue)
        if frozenset(choices.items()) in tried:
            continue
        tried.add(frozenset(choices.items()))
        reader = Reader(problem, RULES, choices)
        try:
            return _assemble(reader, condition(reader, link))
        except NotUnderstood:
            if first is None:
                raise
        except Mismatch as mismatch:
            first = first or (mismatch, reader)
            for key, rank, option in _alternatives(reader, mismatch):
                priority = changes + 1 + rank / 2
                heapq.heappush(
                    queue,
                    (
                        priority - reader.visited * 2,
                        changes + 1,
                        next(ticket),
                        {**choices, key: option},
                    ),
                )
    assert first is not None
    raise Unfit(*first, exhausted=not queue)


def _alternatives(reader: Reader, mismatch: Mismatch) -> Iterator[tuple[str, float, str]]:
    """Other choices that bear on the terms that did not fit, with how unlikely each is."""
    culprits = sorted(mismatch.culprits, key=lambda x: (x.sort not in SCALARS, x.size))
    blamed = [
        reader.names[x.data]
        for culprit in culprits
        for x in ordered(culprit.free)
        if x.data in reader.names
    ]
    keys = [k for name in blamed for base in (name.own, name.key) for k in (base, base + "()")]
    keys += [key for key in reader.options if " " in key or key in ("layout", "random")]
    for place, key in enumerate(dict.fromkeys(keys)):
        if key in reader.options and key not in reader.choices:
            for rank, option in enumerate(reader.options[key][1:]):
                yield key, rank + place / 20 + 4 * key.startswith("unfold"), option


def others(link: Node, reading: Reading) -> Iterator[Reading]:
    """The readings that differ in one choice which shapes do not settle."""
    reader = reading.reader
    for key in reader.ambiguous[:4]:
        for option in reader.options[key][1:] if key not in reader.choices else ():
            try:
                yield read(link, reader.problem, {**reader.choices, key: option})
            except (Unfit, NotUnderstood):
                continue


def shallow(link: Node, reading: Reading) -> Reading | None:
    """The same step with defined names as plain symbols of the same sorts."""
    reader = reading.reader
    choices = dict(reader.choices)
    for name, value in reader.defined.items():
        kind = "real" if value.sort in SCALARS else "element"
        if isinstance(value.sort, Matrix):
            kind = (
                "vector"
                if shape(value)[1] is ONE
                else "row"
                if shape(value)[0] is ONE
                else "matrix"
            )
        if not reader.use(name) & (Use.SIZE | Use.WHOLE):
            choices |= dict.fromkeys((name.own, name.key, name.key + "()"), kind)
    setting = reader.problem.setting
    called = {x.head.name.own for x in setting.definitions.values() if x.head and x.head.parameters}
    choices |= {f"call {key}": "function" for key in called}
    plain = replace(setting, definitions={}, relations=tuple(filter(is_range, setting.relations)))
    try:
        return read(link, replace(reader.problem, setting=plain), choices)
    except (Unfit, NotUnderstood):
        return None


def _assemble(reader: Reader, statement: Term) -> Reading:
    doubts, blanks, fragile = dict(reader.doubts), dict(reader.blanks), reader.fragile
    stated = {x.data for x in statement.free}
    ranges, relations, unknowns = hypotheses.gather(reader, statement)
    reader.doubts, reader.fragile = doubts, fragile
    if _calls(statement.args[0]) != _calls(statement.args[-1]):
        reader.doubts |= blanks
    numbers_last = sorted(
        reader.guesses, key=lambda x: 1 / (1 + x[1].data) if x[1].op == "number" else 0
    )
    for unknown, size in numbers_last:
        if reader.shapes.now(unknown) in reader.shapes.unknowns:
            reader.shapes.unify(unknown, size)
    _guess_dimension(reader, statement)
    ranges += hypotheses.index_ranges(reader, statement, bool(relations))
    terms = [reader.shapes.now(x) for x in (statement, *ranges, *(term for _, term in relations))]
    statement, *given = _with_named_sizes(reader, terms)
    if statement.fault:
        raise Mismatch(statement.fault, statement)
    ties = tuple(
        (fact, term)
        for (fact, _), term in zip(relations, given[len(ranges) :], strict=True)
        if not term.fault
    )
    ties = _pruned(ties, statement, reader.problem.setting.premises)
    roots = (reader.shapes.now(x) for x in reader.assumed if x.op == "eq")
    needed = statement.free.union(*(x.free for x in (*(tie for _, tie in ties), *roots)))
    kept = [
        x
        for x in dict.fromkeys(given[: len(ranges)])
        if not x.fault
        and x.free
        and {y for y in x.free if y.sort is not SIZE} <= needed
        and x.free & needed
    ]
    names = {
        x: reader.names[x.data]
        for x in ordered(statement.free)
        if x.data in reader.names and x.data in stated
    }
    setting = reader.problem.setting
    unknowns += setting.doubts
    undeclared = []
    random = any(x.data == OUTCOME for x in subterms(statement)) or bool(reader.blanks)
    for term, name in names.items():
        said = setting.about(name)
        tied = not isinstance(term.sort, Function) and any(
            x.sort not in SCALARS for x in names if x is not term
        )
        if said.doubt == DISTRIBUTED and not random:
            undeclared.append(name.written)
        elif said.doubt and (tied or not said.derived):
            unknowns.append(f"{name.written} is described in words ({said.doubt})")
        elif said.doubt or term.data.startswith("{"):
            undeclared.append(name.written)
        elif any(name.own in keys_of(fact.tree) for fact, _ in ties):
            continue
        elif "function" in said.traits and not isinstance(term.sort, Function):
            unknowns.append(f"{name.written} is a function")
        elif (
            not said.traits - {"old", "far"}
            and not reader.use(name) & (Use.SIZE | Use.WHOLE | Use.VARIED)
            and not _is_parameter(setting, name)
        ):
            undeclared.append(name.written)
    _doubt_series(reader, statement)
    tests = (x.args[0] for x in subterms(statement) if x.op == "indicator")
    if any(x.op in ("eq", "ne") and _calls(x) for x in tests):
        reader.doubt("a function in it may take only a few values", fragile=True)
    unknowns += _kin(names)
    if capitals := [
        x.data
        for x, name in names.items()
        if name.capital
        and x.sort is REAL
        and name.written in undeclared
        and name.letter.text in "ABCDMPQRSUVW"
    ]:
        reader.scope[f"{', '.join(capitals)} read as real"] = None
    claim = Claim("step", statement, tuple(kept), scope="; ".join(reader.scope))
    return Reading(
        claim, ties, names, reader, tuple(reader.doubts), tuple(unknowns), tuple(undeclared)
    )


def _guess_dimension(reader: Reader, statement: Term) -> None:
    """In |cA| = cⁿ|A| or tr I = n, a size that nothing else explains is that of the matrix."""
    shapes = reader.shapes
    statement = shapes.now(statement)
    measured = {
        shape(x.args[0] if x.op == "det" else x)[0]
        for x in subterms(statement)
        if x.op in ("det", "identity", "ones")
    }
    parts = list(subterms(statement))
    explained = {size for x in parts if isinstance(x.sort, Matrix) for size in shape(x)}
    explained |= {x.args[3] for x in parts if x.op in ("sum", "product")}
    letters = {x for x in statement.free if x.sort is SIZE} - explained - {*shapes.unknowns}
    if len(letters) == len(unknown := measured.intersection(shapes.unknowns)) == 1:
        shapes.unify(*unknown, *letters)


def _is_parameter(setting: Setting, name: Name) -> bool:
    heads = (fact.head for fact in setting.definitions.values() if fact.head)
    return any(name == name_of(parameter) for head in heads for parameter in head.parameters)


def _with_named_sizes(reader: Reader, terms: list[Term]) -> list[Term]:
    """Give the sizes that stayed unknown letters that nothing else uses."""
    free = frozenset[Term]().union(*(term.free for term in terms))
    taken = {x.data for x in free} | set(reader.problem.usage)
    letters = (x for x in ("n", "m", "d", *(f"n_{{{k}}}" for k in range(1, 400))) if x not in taken)
    sizes = {x: symbol(next(letters), SIZE) for x in reader.shapes.unknowns if x in free}
    return [substitute(term, sizes) for term in terms]


def quantities(value: Term) -> set[Term]:
    """The free symbols, other than sizes and indices."""
    return {x for x in value.free if x.sort not in (SIZE, INT)}


def _doubt_series(reader: Reader, statement: Term) -> None:
    """Partial sums tell against a step only if both sides are series that start together."""
    sums = [
        x
        for x in subterms(statement)
        if x.op in ("sum", "product") and ANY_LENGTH in x.args[3].free
    ]
    if sums:
        alike = (
            all(ANY_LENGTH in side.free for side in statement.args)
            and len({x.args[2] for x in sums}) == 1
        )
        stepped = any(
            x.op in ("factorial", "pow") and x.args[-1].free & {s.args[0] for s in sums}
            for x in subterms(statement)
        )
        reader.doubt(
            "a series is not a finite sum",
            fragile=not alike
            or (stepped and any(isinstance(x.sort, Function) for x in statement.free)),
        )


def _calls(side: Term) -> set[str]:
    """The values of unknown functions that a side uses, whatever its indices are called."""
    found = set()
    for part in subterms(side):
        if part.op == "symbol" and part.data.startswith("{"):
            found.add(part.data)
        elif part.op == "apply" and any(x.sort is not INT for x in part.args[1:]):
            found.add(repr(substitute(part, {x: ONE for x in part.free if x.sort is INT})))
    return found


def _pruned(ties: Ties, statement: Term, premises: tuple[Fact, ...]) -> Ties:
    """Without the equations that only fix a symbol which occurs nowhere else."""
    while True:
        uses = Counter(
            x for part in (statement, *(tie for _, tie in ties)) for x in quantities(part)
        )
        kept = tuple(
            x for x in ties if x[0] in premises or not _fixes_stranger(x[1], statement, uses)
        )
        if len(kept) == len(ties):
            return kept
        ties = kept


def _fixes_stranger(tie: Term, statement: Term, uses: Counter[Term]) -> bool:
    while tie.op == "forall":
        tie = tie.args[1]
    if not quantities(tie):  # it is about indices or sizes, as j ≠ k is
        return tie.free.isdisjoint(statement.free)
    strangers = [x for x in quantities(tie) if uses[x] == 1]
    return len(strangers) == len(quantities(tie)) or (
        tie.op == "eq" and any(x.sort in SCALARS or isinstance(x.sort, Function) for x in strangers)
    )


def _kin(names: Mapping[Term, Name]) -> Iterator[str]:
    """Symbols that share a letter may be one thing: in two fonts, or an array and its parts."""
    for (a, one), (b, other) in permutations(names.items(), 2):
        if (
            one.letter.text.lower() != other.letter.text.lower()
            or one.stem.count("\\") - one.bold != other.stem.count("\\") - other.bold
        ):
            continue
        fonts = one.letter.text == other.letter.text and one.letter.style != other.letter.style
        member = b.sort.result if isinstance(b.sort, Function) else b.sort
        part = isinstance(a.sort, Matrix) and not one.indices and other.indices and member != a.sort
        if (fonts and one.below == other.below) or (part and isinstance(b.sort, Function)):
            yield f"{other.written} may be tied to {one.written}"
