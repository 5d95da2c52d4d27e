"""Claims, proofs and instances as JSON data.

Terms are listed once each, the inner ones first, and referred to by their place in the list.
Loading rebuilds each through the one constructor, so stored data gets no more trust than a user's.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import msgspec
from flint import fmpq
from msgspec import Struct

from kernelproof.core import arrays
from kernelproof.core.certificates import Proof
from kernelproof.core.claims import Claim
from kernelproof.core.instances import Formula, Instance, Table
from kernelproof.core.sorts import INTEGERS, REAL, Basic, Function, Matrix, Point, Sort, Space
from kernelproof.core.terms import Term, matrix_sort, rebuild, symbol, term
from kernelproof.errors import InputError

VERSION = 1
LARGEST = 10**7  # nodes in a term written out as a tree
DATA_TYPES: dict[str, Any] = {
    "named": str, "blocks": int, "norm": str | None, "limit": str | None,
    "apply": tuple[int, ...] | None,
}  # fmt: skip


class Stored(Struct):
    version: int
    terms: list[Any]  # a number as text, or [operator, places of the arguments, data]
    content: Any


class _Writer:
    def __init__(self) -> None:
        self.places: dict[Term, int] = {}
        self.rows: list[Any] = []

    def term(self, node: Term) -> int:
        if node not in self.places:
            row: Any = [node.op, [self.term(arg) for arg in node.args]]
            if node.op == "number":
                row = str(node.data)
            elif node.op == "symbol":
                row = ["symbol", node.data, self.sort(node.sort)]
            elif node.data is not None:
                row.append(node.data)
            self.places[node] = len(self.rows)
            self.rows.append(row)
        return self.places[node]

    def sort(self, sort: Sort) -> Any:
        match sort:
            case Matrix(rows, columns):
                return ["matrix", self.term(rows), self.term(columns)]
            case Space(name) | Point(name):
                return [type(sort).__name__.lower(), name]
            case Function(parameters, result):
                return ["function", [*map(self.sort, parameters)], self.sort(result)]
        assert isinstance(sort, Basic)
        return sort.name.lower()

    def finish(self, content: Any) -> Any:
        return msgspec.to_builtins(Stored(VERSION, self.rows, content))


class _Reader:
    def __init__(self, stored: Stored) -> None:
        self.content = stored.content
        self.terms: list[Term] = []
        for row in stored.terms:
            self.terms.append(self.build(row))

    def build(self, row: Any) -> Term:
        match row:
            case str():
                return term(Fraction(*map(int, row.split("/"))))
            case ["symbol", str(name), sort]:
                return symbol(name, self.sort(sort))
            case [str(op), list(places), *data] if op not in ("symbol", "number"):
                (checked,) = msgspec.convert(data or [None], tuple[DATA_TYPES.get(op)])  # type: ignore[misc]
                args = tuple(map(self.term, places))
                if sum(arg.size for arg in args) < LARGEST:
                    return rebuild(op, args, checked)
        raise ValueError(f"{row!r:.60} is not a term")

    def term(self, place: Any) -> Term:
        if type(place) is not int or not 0 <= place < len(self.terms):
            raise ValueError(f"there is no term {place!r:.20}")
        return self.terms[place]

    def sort(self, data: Any) -> Sort:
        match data:
            case str():
                return Basic[data.upper()]
            case ["matrix", *sizes] if all(self.term(size).sort in INTEGERS for size in sizes):
                return matrix_sort(*map(self.term, sizes))
            case ["space" | "point" as kind, str(name)]:
                return Space(name) if kind == "space" else Point(name)
            case ["function", list(parameters), result]:
                return Function(tuple(map(self.sort, parameters)), self.sort(result))
        raise ValueError(f"{data!r:.60} is not a sort")


@contextmanager
def _reading(data: Any, what: str) -> Iterator[_Reader]:
    try:
        stored = msgspec.convert(data, Stored)
        if stored.version > VERSION:
            raise ValueError("a newer kernelproof wrote it")
        yield _Reader(stored)
    except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError) as error:
        raise InputError(f"the stored {what} cannot be read: {error}") from error


def dump_claim(claim: Claim) -> Any:
    """Its mathematics; the result that holds it has the rest."""
    writer = _Writer()
    hypotheses, lemmas = ([*map(writer.term, part)] for part in (claim.hypotheses, claim.lemmas))
    return writer.finish([writer.term(claim.statement), hypotheses, lemmas])


def load_claim(data: Any, id: str = "") -> Claim:
    with _reading(data, "claim") as reader:
        statement, *parts = reader.content
        hypotheses, lemmas = (tuple(map(reader.term, part)) for part in parts)
        return Claim(id, reader.term(statement), hypotheses, lemmas)


def dump_proof(proof: Proof) -> Any:
    """The steps are listed as the terms are, so the last one is the whole proof."""
    writer = _Writer()
    places: dict[int, int] = {}
    steps: list[Any] = []

    def place(step: Proof) -> int:
        if id(step) not in places:
            steps.append([step.rule, [*map(writer.term, step.terms)], [*map(place, step.premises)]])
            places[id(step)] = len(steps) - 1
        return places[id(step)]

    place(proof)
    return writer.finish(steps)


def load_proof(data: Any) -> Proof:
    with _reading(data, "certificate") as reader:
        steps: list[Proof] = []
        for rule, terms, premises in msgspec.convert(
            reader.content, list[tuple[str, list[int], list[int]]]
        ):
            earlier = tuple(steps[place] for place in premises)
            steps.append(Proof(rule, tuple(map(reader.term, terms)), earlier))
        return steps[-1]


def dump_instance(instance: Instance) -> Any:
    writer = _Writer()

    def dump(value: Any) -> Any:
        match value:
            case Formula(body, parameters):
                return {"body": writer.term(body), "parameters": [*map(writer.term, parameters)]}
            case Table(entries, degree, horizon):
                rows = [[list(key), dump(entry)] for key, entry in entries.items()]
                return {"entries": rows, "degree": degree, "horizon": horizon}
        return (
            [[*map(str, row)] for row in value.tolist()] if arrays.is_array(value) else str(value)
        )

    return writer.finish([[writer.term(name), dump(value)] for name, value in instance.items()])


def load_instance(data: Any) -> Instance:
    with _reading(data, "counterexample") as reader:
        pairs = ((reader.term(place), value) for place, value in reader.content)
        return {name: _load_value(value, name.sort, reader) for name, value in pairs}


def _load_value(data: Any, sort: Sort, reader: _Reader) -> Any:
    kinds, result = (sort.parameters, sort.result) if isinstance(sort, Function) else ((), sort)
    match data:
        case {"body": body, "parameters": list(places)}:
            formula = Formula(reader.term(body), tuple(map(reader.term, places)))
            found = [part.sort for part in (formula.body, *formula.parameters)]
            if len(places) == len(kinds) and all(map(_fits, found, (result, *kinds))):
                return formula
        case {"entries": rows, "degree": int(degree), "horizon": int() | None as horizon} if kinds:
            pairs = msgspec.convert(rows, list[tuple[tuple[int, ...], str | list[list[str]]]])
            return Table({key: _load_value(x, result, reader) for key, x in pairs}, degree, horizon)
        case [[*first], *_] if not kinds and all(len(row) == len(first) for row in data):
            return arrays.array(len(data), len(first), [fmpq(x) for row in data for x in row])
        case str() if not kinds:
            return fmpq(data)
    raise ValueError(f"{data!r:.60} is not a value of its symbol's sort")


def _fits(sort: Sort, wanted: Sort) -> bool:
    return sort == wanted or (sort in INTEGERS and (wanted is REAL or wanted in INTEGERS))
