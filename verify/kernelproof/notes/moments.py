"""Expectations, variances and covariances, as averages over a finite sample space.

A random variable is a family indexed by N equally likely outcomes, for any N. Such distributions
come as close as one likes to any other, so an identity between moments that holds for all of them
holds whenever the moments exist.
"""

from collections.abc import Iterator
from functools import lru_cache

from kernelproof.core import build
from kernelproof.core.sorts import INT, SCALARS, SIZE, Sort
from kernelproof.core.terms import Term, subterms, symbol
from kernelproof.notes.facts import head_of
from kernelproof.notes.names import Name, free_names, name_of
from kernelproof.notes.nodes import is_group, items, peel
from kernelproof.notes.reader import Reader
from kernelproof.notes.syntax import EMPTY, Kind, Node
from kernelproof.notes.usage import Use

OUTCOME = r"\omega"
_MOMENTS = {"e": "mean", "ex": "mean", "var": "var", "v": "var", "cov": "cov"}
NOISE = r"\epsilon"


def moment_of(name: Name | None, group: Node) -> str:
    """Which moment `name` takes of `group`, if any."""
    if name is None or not is_group(group) or name.stem.startswith((r"\hat", r"\bar", r"\tilde")):
        return ""
    letter = name.letter
    if letter.text in ("e", "v") or (
        letter.text == "V" and letter.style != "bb" and group.text != "[]"
    ):
        return ""
    return _MOMENTS.get(letter.text.lower(), "")


def found_in(tree: Node) -> Iterator[tuple[Name, Node]]:
    for part in tree.walk():
        pairs = zip(part.children, part.children[1:], strict=False) if part.kind is Kind.ROW else ()
        for head, following in pairs:
            name, group = name_of(head) or name_of(peel(head)[0]), peel(following)[0]
            if name and moment_of(name, group):
                yield name, group


def measure(name: Name, group: Node) -> tuple[tuple[str, ...], Node]:
    """What tells one distribution from another: a subscript, and a condition."""
    content = group.children[0]
    return name.below, content.children[1] if content.kind is Kind.GIVEN else EMPTY


@lru_cache(maxsize=256)
def _census(sides: tuple[Node, ...]) -> tuple[frozenset[str], frozenset[str]]:
    """The names that occur outside every moment, and those that are a moment's whole argument."""
    groups = [group for side in sides for _, group in found_in(side)]
    alone = set()
    for group in groups:
        content = group.children[0]
        content = content.children[0] if content.kind is Kind.GIVEN else content
        alone |= {head.name.own for item in items(content) if (head := head_of(item))}
    outside: set[str] = set()
    pending = list(sides)
    while pending:
        part = pending.pop()
        if name := name_of(part):
            outside.add(name.own)
        elif part not in groups:
            pending += part.children
        elif part.children[0].kind is Kind.GIVEN:
            pending.append(part.children[0].children[1])
    return frozenset(outside), frozenset(alone)


def is_constant(reader: Reader, name: Name) -> bool:
    if "outcome" not in reader.bound:
        return False
    outside, alone = _census(reader.problem.sides)
    traits = reader.problem.setting.about(name).traits
    if "constant" in traits:
        return True
    conditioned = any(
        name.own in {x.own for x in free_names(measure(*pair)[1])}
        for side in reader.problem.sides
        for pair in found_in(side)
    )
    random = name.own in alone or "random" in traits or name.estimate
    return conditioned or (name.own in outside and not random)


def outcome(reader: Reader, name: Name, sort: Sort, args: list[Term] | None) -> Term | None:
    """The outcome that `name` depends on here, if it is random."""
    if "outcome" not in reader.bound or sort in (INT, SIZE) or is_constant(reader, name):
        return None
    if args:  # a fitted function is random, even at a fixed point
        fitted = name.estimate or name.own in _census(reader.problem.sides)[1]
        fixed = all(reader.bound["outcome"] not in x.free for x in args)
        return reader.bound["outcome"] if name.estimate or (fitted and fixed) else None
    surely = (
        "random" in reader.problem.setting.about(name).traits
        or name.own in _census(reader.problem.sides)[1]
        or name.letter.text in (NOISE, "y")
        or reader.problem.nearby.get(name.own, Use.NONE) & Use.AVERAGED
        or name.estimate
        or (name.capital and sort in SCALARS)
    )
    if surely or reader.choose("random", ["all", "few"], ambiguous=True) == "all":
        return reader.bound["outcome"]
    reader.scope[f"{name.written} is read as a constant"] = None
    return None


def moment(reader: Reader, name: Name, group: Node) -> Term | None:
    """None if the moment must stay opaque."""
    own = measure(name, group)
    measures = [measure(*pair) for side in reader.problem.sides for pair in found_in(side)]
    subscripts = {below for below, _ in (*measures, own) if below}
    if len(subscripts) == 1:  # written once, it goes without saying elsewhere
        own, measures = ((), own[1]), [((), given) for _, given in measures]
    if min(measures, key=str, default=own) != own or name.indices:
        return None
    content = group.children[0]
    parts = items(content.children[0] if content.kind is Kind.GIVEN else content)
    kind = moment_of(name, group)
    if len(parts) not in ((1, 2) if kind == "cov" else (1,)):
        return None
    index, count = symbol(OUTCOME, INT), symbol(r"N_{\Omega}", SIZE)
    with reader.binding({"outcome": index}):
        values = [reader.shapes.now(reader.term(part)) for part in parts]
    if all(index not in x.free for x in values) and not all(
        "constant" in reader.problem.setting.about(x).traits or not x.capital
        for part in parts
        for x in free_names(part)
    ):
        return None

    def mean(value: Term) -> Term:
        return build.total(index, 1, count, value) / count

    if kind == "mean":
        result, template = mean(values[0]), r"\mathbb{E}\left[#1\right]"
    else:
        left, right = (x - mean(x) for x in (values[0], values[-1]))
        result = mean(reader.shapes.times(left, right if right.sort in SCALARS else right.T))
        template = (
            rf"\operatorname{{{kind.title()}}}\left({', '.join(['#1', '#2'][: len(values)])}\right)"
        )
    reader.doubt("its random variables may have properties that are stated elsewhere") if not all(
        "random" in reader.problem.setting.about(reader.names[x.data]).traits
        for value in values
        for part in subterms(value)
        if part.op == "apply" and index in part.args and (x := part.args[0]).data in reader.names
    ) else None
    reader.scope["moments are taken over any finite set of equally likely outcomes"] = None
    return build.named(template, result, *values)
