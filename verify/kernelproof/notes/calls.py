"""Whether a name before a bracket is applied to it or multiplies it."""

from collections.abc import Sequence
from dataclasses import replace

from kernelproof.core import build
from kernelproof.core.terms import Term
from kernelproof.notes import calculus, functions, moments, symbols
from kernelproof.notes.conditions import condition
from kernelproof.notes.facts import PROBABILITIES, arguments, signature
from kernelproof.notes.names import Name, name_of
from kernelproof.notes.nodes import contains, is_group, offset, peel, unwrapped
from kernelproof.notes.opaque import opaque, probability
from kernelproof.notes.reader import Reader
from kernelproof.notes.syntax import EMPTY, Kind, Node
from kernelproof.notes.usage import Use

CALL = "call"  # the text of a ROW of a function and its arguments
_USUAL_FUNCTIONS = frozenset({"f", "g", "F", r"\phi", r"\varphi", r"\psi", r"\Gamma", r"\ell"})
_INDICATORS = frozenset({"I", "1", "Ind", r"\chi", r"\delta"})


def grouped(reader: Reader, parts: Sequence[Node]) -> list[Node]:
    """The factors of a row, with each function joined to its arguments."""
    found: list[Node] = []
    for part in parts:
        group, rewrap = peel(part)
        if found and is_group(group):
            head, power = found[-1], EMPTY
            if head.kind is Kind.SUP and not name_of(head) and offset(head.children[1])[1] > 0:
                head, power = head.children
            if (name := name_of(head)) and _applies(reader, name, group):
                if _squares_inside(reader, name, part):
                    group, rewrap = Node(Kind.GROUP, "[]", (part,)), peel(EMPTY)[1]
                whole = Node(Kind.ROW, CALL, (head, group))
                found[-1] = rewrap(whole if power == EMPTY else Node(Kind.SUP, "", (whole, power)))
                continue
            if (
                head.kind is Kind.NUMBER
                and head.text == "1"
                and group.children[0].kind is Kind.CHAIN
            ):
                found.pop()
            elif (is_group(head, "()") and head.children[0].text == "circ") or (
                head.kind is Kind.SUP
                and offset(head.children[1]) == (EMPTY, -1)
                and (name := name_of(head.children[0]))
                and name.letter.text in _USUAL_FUNCTIONS | {r"\Phi"}
                and not reader.problem.arrays
            ):
                found[-1] = rewrap(Node(Kind.ROW, CALL, (head, group)))
                continue
        found.append(part)
    return found


def _base(name: Name) -> tuple[Name, int]:
    """f and 2, for f″."""
    stem = name.stem.rstrip("'")
    return replace(name, stem=stem), len(name.stem) - len(stem)


def _applies(reader: Reader, name: Name, group: Node) -> bool:
    problem, content = reader.problem, group.children[0]
    if name in reader.bound:
        return False
    if content.kind in (Kind.LIST, Kind.GIVEN, Kind.CHAIN, Kind.WORDS, Kind.MARK):
        return content.kind is not Kind.LIST or group.text != "{}"
    word = len(name.letter.text) > 1 and not name.letter.text.startswith("\\")
    fact = symbols.definition(reader, name, signature(name, group)) or symbols.definition(
        reader, _base(name)[0]
    )
    if fact and fact.head and fact.head.parameters:
        return group.text == "()" or not reader.use(name) & Use.BARE
    said = problem.setting.about(_base(name)[0])
    use, around = reader.use(name), problem.nearby.get(name.own, Use.NONE)
    if moments.moment_of(name, group):
        return word or name.letter.style != "" or not (use & Use.BARE or said.sort)
    if word or "function" in said.traits or name.letter.style == "bb":
        return True
    if group.text != "()":
        return (
            name.letter.text in PROBABILITIES and content.kind is Kind.SYMBOL and not use & Use.BARE
        )
    if (
        use & Use.SECTION
        or (said.sort == "element" and use & Use.CALLED)
        or (fact and contains(fact.body, Kind.MARK) and use & Use.CALLED)
    ):
        return True
    if said.sort or fact or (use & Use.BARE and not use & Use.CALLED):
        return False
    if use & Use.CALLED and (not use & Use.BARE or name_of(content)):
        return True
    usual = name.letter.text in _USUAL_FUNCTIONS and not around & Use.BARE
    likely = usual or use & Use.CALLED or (around & Use.CALLED and not around & Use.BARE)
    if likely and use & Use.BARE and content.kind is Kind.ADD:
        likely = False
    options = ["function", "factor"] if likely else ["factor", "function"]
    return (
        reader.choose(f"call {name.own}", options, ambiguous=bool(likely or not around & Use.BARE))
        == "function"
    )


def call(reader: Reader, head: Node, group: Node) -> Term:
    name, content = name_of(head), group.children[0]
    whole = Node(Kind.ROW, "", (head, group))
    if name is None:
        return opaque(reader, whole)
    if name.letter.text in _INDICATORS and content.kind is Kind.CHAIN:
        return build.indicator(condition(reader, unwrapped(group)))
    if moments.moment_of(name, group) and not symbols.definition(reader, name):
        found = moments.moment(reader, name, group)
        return opaque(reader, whole) if found is None else found
    if (
        contains(content, Kind.WORDS, Kind.CHAIN, Kind.DOTS)
        and not any(part.kind in (Kind.OPERATOR, Kind.CASES) for part in content.walk())
    ) or (content.text in ("||", "tuple") and content.kind is not Kind.GROUP):
        return (
            probability(reader, name, group)
            if name.letter.text in PROBABILITIES
            else opaque(reader, whole)
        )
    base, order = _base(name)
    if (
        name.above == ("(#1)",)
        and name.numbered
        and symbols.definition(reader, Name(name.letter, name.stem))
    ):
        base, order = Name(name.letter, name.stem), int(name.indices[0].text)
    if 0 < order < 10 and len(arguments(group)) == 1 and not symbols.definition(reader, name):
        found = calculus.of_call(reader, base, group, order)
        if found is not None:
            return found
    return functions.call(reader, name, group)


def _squares_inside(reader: Reader, name: Name, part: Node) -> bool:
    """E(X − μ)² is the mean of a square, and E(X)² the square of a mean."""
    group = peel(part)[0]
    if part.kind is not Kind.SUP or part.children[1].kind is not Kind.NUMBER:
        return False
    if moments.moment_of(name, group) != "mean" or group.children[0].kind is not Kind.ADD:
        return False
    return reader.choose(f"power {part}", ["inside", "outside"], ambiguous=True) == "inside"
