"""Statements that only describe symbols: x ∈ [0, 1], i = 1, …, n, ξ₁ < … < ξₖ, X ~ N(μ, σ²)."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from kernelproof.notes import lexicon, prose
from kernelproof.notes.conditions import EQUALS
from kernelproof.notes.facts import Description, Fact, Head, Ranges, head_of
from kernelproof.notes.memory import Memory
from kernelproof.notes.names import Name, free_names, keys_of, name_of
from kernelproof.notes.nodes import (
    INFINITE,
    TRANSPOSE,
    contains,
    factors,
    is_group,
    items,
    letter,
    links,
    node,
    number,
    offset,
    ranged,
    relation,
    replaced,
    row,
    shifted,
    unwrapped,
)
from kernelproof.notes.notation import COUNTERS
from kernelproof.notes.sentences import Sentence
from kernelproof.notes.steps import Step
from kernelproof.notes.syntax import EMPTY, Kind, Node

DESCRIBING = ("in", "notin", ":", "to", "mapsto", "sim", "subset", "supset", "gets", "perp")
_I = letter("i")
_MOMENTS = (Node(Kind.SYMBOL, "E", style="bb"), Node(Kind.SYMBOL, "Var", style="roman"))


def declare(memory: Memory, step: Step, tree: Node) -> bool:
    """Take in a statement if it only describes symbols."""
    stated: Iterable[tuple[Node, Ranges]] = ()
    if found := _counted(tree):
        memory.ranges.update({index: last for index, _, last in found})
    elif any(side.kind is Kind.DOTS for side in step.chain):
        stated = _ordered(tree)
    elif (
        step.sign == "in" and step.right.kind is Kind.GROUP and not contains(step.right, Kind.GIVEN)
    ):
        stated = ((relation(subject, "in", step.right), ()) for subject in members(step.left))
    elif step.sign == "sim" and prose.subjects(tree):
        stated = ((link, ()) for link in _moments(tree))
    elif step.sign in ("gets", "perp", "subset", "sim"):
        memory.suspect(step.left, f"is qualified on line {step.line}")
        if step.sign == "gets" and (name := name_of(step.left)):
            memory.forget(name.own, memory.now + 1)
    elif step.sign not in DESCRIBING:
        return False
    for link, ranges in stated:
        memory.assume(replace(memory.fact(link, step.line, step.until(memory.now)), ranges=ranges))
    return True


def qualify(
    memory: Memory, conditions: list[tuple[str, Node]], line: int
) -> tuple[tuple[Fact, ...], Ranges]:
    """Take in what qualifies a statement. Returns its hypotheses, and the ranges of its indices."""
    local: list[Fact] = []
    ranges: Ranges = ()
    for lead, tree in conditions:
        if found := _counted(tree):
            ranges += found
            memory.ranges.update({index: last for index, _, last in found})
            continue
        for subject, description in prose.subjects(tree):
            memory.describe(prose.Said(subject, description), line)
        for left, sign, right in links(tree):
            head = head_of(left) if sign.text in EQUALS else None
            fact = memory.fact(relation(left, sign.text, right), line)
            if head and lead in ("where", "with") and head.key not in keys_of(right):
                memory.define(as_definition(fact, head, ()))
            elif sign.text != "in" or right.kind is Kind.GROUP:
                local.append(replace(fact, general=False))
    return tuple(local), ranges


def as_definition(fact: Fact, head: Head, ranges: Ranges) -> Fact:
    """A definition of yᵢ holds for every i if i varies in its body, and it is no recurrence."""
    names = list(free_names(fact.body))
    varying = {x.letter for name in names for index in name.indices for x in free_names(index)}
    indices = head.name.indices
    if not indices and not head.parameters and (entries := _matrix_of(fact.body, varying)):
        fact = replace(fact, tree=relation(fact.tree.children[0], "=", entries))
    varying |= {index for index, _, _ in ranges}
    if head.parameters or any(
        x.text in ("sum", "prod") and x.children[1] in indices
        for x in fact.body.walk()
        if x.kind is Kind.OPERATOR
    ):
        varying |= {x.letter for x in names}
    recurs = any(x.key == head.name.key for x in names)
    general = len(set(indices)) == len(indices) and set(indices) <= varying and not recurs
    return replace(fact, head=head, general=general or not indices, ranges=ranges)


def _matrix_of(body: Node, indices: set[Node]) -> Node | None:
    """K = (k(xᵢ, xⱼ)) is the matrix with those entries."""
    counters = sorted((x for x in indices if x.text in COUNTERS), key=lambda x: x.text)
    group = body.children[0] if body.kind is Kind.SUB else body
    if not is_group(group, "()", "[]") or len(counters) != 2:
        return None
    inner = ranged("tuple", counters[1], number(1), EMPTY, group.children[0])
    return node(Kind.GROUP, ranged("tuple", counters[0], number(1), EMPTY, inner), text="()")


def _counted(tree: Node) -> Ranges:
    """(i, 1, n) for `i = 1, …, n`, `i ∈ {1, …, n}` and `1 ≤ i ≤ n`."""
    if tree.kind is not Kind.CHAIN:
        return ()
    sides, signs = tree.children[::2], [sign.text for sign in tree.children[1::2]]
    if signs == ["<=", "<="] and sides[0] == number(1) and sides[1].text in COUNTERS:
        return ((sides[1], sides[0], sides[2]),)
    values = items(sides[1].children[0] if is_group(sides[1], "{}") else sides[1])
    dotted = len(values) > 2 and values[-2].kind is Kind.DOTS and offset(values[0])[0] == EMPTY
    if signs in (["="], ["in"]) and dotted:
        return tuple((x, values[0], values[-1]) for x in items(sides[0]) if x.kind is Kind.SYMBOL)
    return ()


def members(tree: Node) -> list[Node]:
    """The items of a list, with x₁, …, xₙ as xᵢ."""
    parts = items(tree)
    if any(part.kind is Kind.DOTS for part in parts):
        return [_general(parts[-1], _I)] if prose.subjects(tree) else []
    return parts


def _general(member: Node, index: Node) -> Node:
    name = name_of(member)
    return replaced(member, {name.indices[-1]: index}) if name and name.indices else member


def _ordered(chain: Node) -> Iterator[tuple[Node, Ranges]]:
    """What x₁ < … < xₙ says of each member."""
    sides, sign = chain.children[::2], chain.children[1].text
    first, last = name_of(sides[0]), name_of(sides[-1])
    if first and last and first.key == last.key and last.indices and sign[0] in "<>":
        low, high = first.indices[-1], last.indices[-1]
        member, following = _general(sides[-1], _I), _general(sides[-1], shifted(_I, 1))
        yield relation(member, sign, following), ((_I, low, shifted(high, -1)),)
        yield relation(member, sign[0] + "=", sides[-1]), ((_I, low, high),)
        yield relation(sides[0], sign[0] + "=", member), ((_I, low, high),)


def _moments(chain: Node) -> Iterator[Node]:
    """The mean and variance that X ~ N(μ, σ²) states."""
    variable, law = chain.children[0], chain.children[2]
    if name_of(variable) and law.kind is Kind.ROW and law.children[0].text in ("N", "Normal"):
        for moment, value in zip(_MOMENTS, items(unwrapped(law.children[-1])), strict=False):
            yield relation(row([moment, node(Kind.GROUP, variable, text="()")]), "=", value)


def shape_from_entries(name: Name, body: Node) -> Description | None:
    """x = (x₁, …, xₙ)ᵀ only says how long x is, and a stack of the xᵢᵀ that they are rows."""
    content = unwrapped(body.children[0] if body.kind is Kind.SUP and not name_of(body) else body)
    if content.text == "tuple" and content.children[0].children[2] == number(1):
        entries, size = [content.children[2]], content.children[1]
    else:
        entries = items(content) if content.kind is Kind.LIST else []
        size = number(len(entries))
    stacked = [x.children[0] if x.children[1:] == (TRANSPOSE,) else x for x in entries]
    points = [x.unindexed() if (x := name_of(unwrapped(entry))) else None for entry in stacked]
    if name.capital and points and all(x and name in x.raised().fonts() for x in points):
        across = body.kind is Kind.SUP and body.children[1].text == "row"
        if across or stacked != entries:
            way = "columns" if across and stacked == entries else "rows"
            return Description("matrix", traits=frozenset({"declared", way}))
    wholes = [member.unindexed() if (member := name_of(entry)) else None for entry in entries]
    if size != INFINITE and wholes and all(whole and name in whole.fonts() for whole in wholes):
        return Description("vector", (size,), frozenset({"declared"}))
    return None


def state_factors(memory: Memory, sentence: Sentence, line: int) -> None:
    """Take in "the SVD X = UDVᵀ", "let UDVᵀ be the SVD of X", or an eigendecomposition."""
    trees = [x.tree for x in sentence.mentions] if lexicon.FACTORED.search(sentence.text) else []
    for at, tree in enumerate(trees):
        parts = factors(tree.children[-1] if tree.kind is Kind.CHAIN else tree)
        if len(parts) != 3 or parts[2].children[1:] != (TRANSPOSE,):
            continue
        left, middle, right = *parts[:2], parts[2].children[0]
        outer = "orthogonal" if left == right else "orthonormal columns"
        for factor, trait in ((left, outer), (middle, "diagonal"), (right, outer)):
            if (name := name_of(factor)) and len(memory.about(name).sizes) < 2:
                said = Description("matrix", traits=frozenset({"declared", trait}))
                memory.descriptions[name.own] = replace(memory.about(name), doubt="") | said
        owner = next((x for x in trees[at + 1 : at + 2] if name_of(x)), None)
        if tree.kind is not Kind.CHAIN and owner and (head := head_of(owner)):
            memory.define(as_definition(memory.fact(relation(owner, "=", tree), line), head, ()))
        return


def state_moments(memory: Memory, sentence: Sentence, line: int) -> None:
    """Take in "X has mean μ and variance σ²"."""
    for owners, word, value in prose.moments_in(sentence):
        for owner in members(owners):
            said = memory.descriptions.get(name.own if (name := name_of(owner)) else "")
            if name is None or said is None:
                continue
            explained = (
                replace(said, doubt="")
                if said.derived
                or (
                    said.doubt.endswith((word, "matrix")) and not lexicon.SPECIAL.search(said.doubt)
                )
                else said
            )
            memory.descriptions[name.own] = explained | Description(traits=frozenset({"random"}))
            moment = row([_MOMENTS["variance" in word], node(Kind.GROUP, owner, text="()")])
            if (head := head_of(value)) and not name.indices:
                memory.define(
                    as_definition(memory.fact(relation(value, "=", moment), line), head, ())
                )
            else:
                memory.assume(memory.fact(relation(moment, "=", value), line))
