"""The facts that bear on a step, as statements about the symbols of its reading."""

from dataclasses import replace

from kernelproof.core import build
from kernelproof.core.sorts import INT, SCALARS, Function, Matrix
from kernelproof.core.terms import ONE, Term, subterms
from kernelproof.notes import symbols
from kernelproof.notes.conditions import TRAITS, condition, trait
from kernelproof.notes.facts import Fact
from kernelproof.notes.memory import is_range, subjects
from kernelproof.notes.moments import found_in
from kernelproof.notes.names import Name, free_names, name_of
from kernelproof.notes.nodes import NotUnderstood, letter
from kernelproof.notes.reader import Reader
from kernelproof.notes.shapes import Mismatch
from kernelproof.notes.sums import ANY_LENGTH
from kernelproof.notes.usage import Use

_TOTALS = {"sums to one": 1, "sums to zero": 0}
# What a letter is by custom, when the text does not declare it.
_CUSTOMS = {r"\sigma": "positive", r"\Sigma": "symmetric"}


def gather(
    reader: Reader, statement: Term
) -> tuple[list[Term], list[tuple[Fact, Term]], list[str]]:
    """What is said of single symbols, what ties several, and what could not be stated."""
    ranges: list[Term] = []
    relations: list[tuple[Fact, Term]] = []
    unknowns: list[str] = []
    involved = {x.own for x in (*reader.names.values(), *reader.defined)}
    operators = {x.op for x in subterms(statement)}
    for fact in reader.problem.setting.relations:
        bears = subjects(fact) <= involved or len(subjects(fact) & involved) > 1
        if (
            any(found_in(fact.tree))
            and not any(any(found_in(x)) for x in reader.problem.sides)
            and not any(any(found_in(x.body)) for x in reader.used)
        ):
            continue
        try:
            stated = _stated(reader, fact)
            parts = list(subterms(stated))
            if (
                any(x.op == "infinity" or x is ANY_LENGTH for x in parts)
                and not is_range(fact)
                and ANY_LENGTH not in statement.free
            ):
                raise NotUnderstood("no instance would meet it")
            if (
                any(x.op in ("integral", "derivative") and x.op not in operators for x in parts)
                and not is_range(fact)
                and any(map(_is_function, parts))
            ):
                raise NotUnderstood("no instance would meet it")
        except (Mismatch, NotUnderstood) as trouble:
            if isinstance(trouble, Mismatch) and fact in reader.problem.setting.premises:
                raise  # other sorts may fit
            unknowns += [f"what line {fact.line} says could not be used"] * bears
            continue
        if bears and any(map(_is_function, parts)):
            unknowns.append(f"line {fact.line} may hold for other arguments too")
        if is_range(fact):
            ranges.append(stated)
        else:
            relations.append((fact, stated))
    for name in dict.fromkeys([*reader.names.values(), *reader.defined]):
        try:
            ranges += _traits(reader, name, unknowns)
        except (Mismatch, NotUnderstood):
            unknowns.append(f"what is said of {name.written} could not be used")
    return [*reader.assumed, *ranges], relations, unknowns


def _is_function(part: Term) -> bool:
    return isinstance(part.sort, Function) and set(part.sort.parameters) != {INT}


def _stated(reader: Reader, fact: Fact) -> Term:
    limits = {index: (first, last) for index, first, last in fact.ranges}
    indices = [
        x
        for name in free_names(fact.tree)
        for index in name.indices
        for x in free_names(index)
        if x in set(free_names(fact.tree)) and fact.general and not reader.use(x) & Use.SIZE
    ]
    frames: list[tuple[Term, Term, Term]] = []
    values: dict[object, Term | None] = {}
    for name in dict.fromkeys(indices):
        index = reader.variable(name.written, INT)
        first, last = limits.get(name.letter, (None, None))
        high = reader.shapes.unknown() if last is None else reader.integer(last)
        frames.append((index, ONE if first is None else reader.integer(first), high))
        values[name] = index
    with reader.binding(values, {index: high for index, _, high in frames}):
        stated = condition(reader, fact.tree)
    for index, low, high in reversed(frames):
        stated = reader.shapes.make("forall", index, stated, low, high)
    return stated


def _traits(reader: Reader, name: Name, unknowns: list[str]) -> list[Term]:
    said = reader.problem.setting.about(name)
    traits = said.traits & (TRAITS | _TOTALS.keys())
    custom = (
        _CUSTOMS.get(name.letter.text)
        if name not in reader.defined and len(set(name.indices)) < 2
        else None
    )
    if "function" in said.traits or reader.use(name) & Use.CALLED:
        return []
    if not traits and (
        not custom
        or said.sort == "real"
        or len(name.below) > 1
        or len(name.labels and name.labels[0].children) > 1
    ):
        return []
    family = len(name.indices) == 1 and not (name.numbered and name.key not in reader.problem.usage)
    index = reader.variable("i", INT)
    member = replace(name, indices=(letter("i"),)) if family else name
    with reader.binding({name_of(letter("i")): index} if family else {}):
        value = symbols.named_value(reader, member)
    length = reader.extent((name.key, 0)) if family else ONE
    found = []
    for word in sorted(traits) or [custom or ""]:
        if word in _TOTALS and family and value.sort in SCALARS:
            found.append(build.eq(build.total(index, 1, length, value), _TOTALS[word]))
        elif (stated := trait(reader, word, value)) is not None:
            found += [build.forall(index, 1, length, stated) if family else stated] * bool(
                stated.args
            )
        elif traits and not (word == "square" and not isinstance(value.sort, Matrix)):
            unknowns.append(f"{name.written} is said to be {word}")
    return found


def index_ranges(reader: Reader, statement: Term, shifted: bool) -> list[Term]:
    """A free index lies in the range of the families and arrays that it picks from.

    With `shifted`, so does the t − 1 of xₜ₋₁: else a fact about every xₜ would miss it.
    """
    found = []
    for owner, extent in reader.extents.items():
        if isinstance(owner, Term) and owner.free <= statement.free:
            found += [build.between(1, owner, extent)] * (shifted or owner.op == "symbol")
    return found
