"""An author's habits, and formulas rewritten so that the habits no longer matter.

Whether `x^t` and `A'` are transposes, and which letters are indices, is settled from the whole
document. After `tidy`, transposes are marks, indices are marked as such and dots are gone.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

from kernelproof.notes import ellipses
from kernelproof.notes.names import INDICES, bound_by, free_names, name_of
from kernelproof.notes.nodes import (
    TRANSPOSE,
    Malformed,
    NotUnderstood,
    factors,
    is_group,
    items,
    letter,
    node,
    offset,
    peel,
    rewrite,
    row,
    unwrapped,
)
from kernelproof.notes.syntax import EMPTY, Kind, Node

COUNTERS = frozenset({"i", "j", "k", "l", r"\ell"})
_USUAL_INDICES = COUNTERS | {"m", "n", "t"}
MALFORMED, VAGUE = "malformed", "vague"  # the styles of the UNREAD nodes that `tidy` makes
_BIG_T, _SMALL_T = letter("T"), letter("t")


@dataclass(frozen=True)
class Habits:
    indices: frozenset[str] = _USUAL_INDICES
    prime_transposes: bool = False
    t_transposes: bool = False
    e_expects: bool = False  # a plain E is an expectation, with brackets or without


def habits(trees: Iterable[Node], prose: str) -> Habits:
    indices = set(_USUAL_INDICES)
    primes = small_t = others = means = 0
    for tree in trees:
        bare_t = _uses(tree, _SMALL_T)
        for part in tree.walk():
            indices.update(_counters(part))
            if part.kind is Kind.SUP and part.children[1] in (TRANSPOSE, _BIG_T):
                others += 1
            for left, right in pairwise(part.children if part.kind is Kind.ROW else ()):
                if _is_plain_e(left):
                    means += is_group(peel(right)[0])
                elif left.kind is Kind.PRIME:
                    primes += _looks_transposed(left.children[0], right)
                elif left.kind is Kind.SUP and left.children[1] == _SMALL_T and not bare_t:
                    small_t += _looks_transposed(left.children[0], right)
    said = re.search(r"primes?\b[^.]{0,40}transpos|transpos[^.]{0,40}\bprime", prose)
    return Habits(frozenset(indices), bool(said) or primes > others / 4, small_t > 0, means > 1)


def _is_plain_e(part: Node) -> bool:
    return (part.children[0] if part.kind is Kind.SUB else part) == letter("E")


def _counters(part: Node) -> list[str]:
    """The letters that `part` counts with, or counts up to."""
    found: list[Node] = []
    if part.kind is Kind.OPERATOR and part.text in ("sum", "prod"):
        subscripts = {x for s in part.walk() if s.kind is Kind.SUB for x in s.children[1].walk()}
        found = [x for x in bound_by(part) if x in subscripts] + [offset(part.children[1])[0]]
    elif any(child.kind is Kind.DOTS for child in part.children) and part.children:
        last = part.children[-1]
        found = [
            last,
            *(x for s in last.walk() if s.kind is Kind.SUB for x in s.children[1].walk()),
        ]
    return [x.text for x in found if x.kind is Kind.SYMBOL and not x.style]


def _looks_transposed(base: Node, following: Node) -> bool:
    if is_group(base):
        return True
    left, right = peel(base)[0], peel(following)[0]
    one, other = name_of(left), name_of(right)
    if one is None or left == letter("e"):
        return False
    if other is None:
        return one.bold and is_group(right)
    return one.bold or left == right or other.capital or right.text in (r"\beta", r"\theta")


def _uses(tree: Node, symbol: Node) -> bool:
    """Whether `symbol` occurs other than as a whole superscript."""
    parts = list(tree.walk())
    raised = sum(part.kind is Kind.SUP and part.children[1] == symbol for part in parts)
    return parts.count(symbol) > raised


def tidy(tree: Node, habit: Habits) -> Node:
    marks = {_BIG_T} | ({_SMALL_T} if habit.t_transposes and not _uses(tree, _SMALL_T) else set())

    powers = {
        x.children[0]
        for x in tree.walk()
        if x.kind is Kind.SUP and x.children[1] != _BIG_T and _SMALL_T in x.children[1].walk()
    }
    powers = powers if _uses(tree, _BIG_T) else set()  # γᵀ, after a sum of γᵗ up to T
    integrates = any(part.kind is Kind.INTEGRAL or part.text == r"\infty" for part in tree.walk())

    def first(part: Node) -> Node:
        if integrates and part.kind is Kind.SUP and part.children[0].kind is Kind.SUB:
            (body, lower), upper = part.children[0].children, part.children[1]
            if is_group(body, "[]") and Kind.MARK not in (lower.kind, upper.kind):
                return Node(Kind.AT, "", (body, lower, upper), part.span)
        if part.kind is Kind.SUP and part.children[0] in powers:
            return part
        try:
            return ellipses.expand(_transposed(part, marks, habit))
        except (Malformed, NotUnderstood) as trouble:
            style = MALFORMED if isinstance(trouble, Malformed) else VAGUE
            return Node(Kind.UNREAD, str(trouble), (part,), part.span, style)

    expanded = rewrite(rewrite(rewrite(tree, _digits), first), _averaged)
    counters = {
        x.text for part in expanded.walk() for x in bound_by(part) if part.text in _COUNTING
    }
    scripted = {
        x.text for part in expanded.walk() if part.kind is Kind.SUB for x in part.children[1].walk()
    }
    indices = habit.indices | (counters & scripted)
    return rewrite(
        expanded, lambda part: _reach(_gradient(_joined(_indexed(part, indices), habit)))
    )


_AVERAGE = "average"
_COUNTING = ("sum", "prod", "tuple")


def _averaged(part: Node) -> Node:
    """⟨X⟩ is an expectation, and so is ⟨X⟩ₚ."""
    if part.kind is Kind.SUB and part.children[0].style == _AVERAGE:
        mean, content = part.children[0].children[0].children
        return _average(replace(part, children=(mean, part.children[1])), content)
    if is_group(part, "<>") and part.children[0].kind not in (Kind.LIST, Kind.GIVEN):
        return _average(Node(Kind.SYMBOL, "E", style="bb"), replace(part, text="[]"))
    return part


def _average(mean: Node, content: Node) -> Node:
    return Node(Kind.GROUP, "()", (row([mean, content]),), content.span, _AVERAGE)


def _digits(part: Node) -> Node:
    """a₁₂ has two indices."""
    if part.kind is Kind.SUB and part.children[1].kind is Kind.NUMBER:
        base, script = part.children
        if len(script.text) == 2 and script.text.isdigit():
            pair = (Node(Kind.NUMBER, digit) for digit in script.text)
            return replace(part, children=(base, node(Kind.ROW, *pair)))
    return part


def _transposed(part: Node, marks: set[Node], habit: Habits) -> Node:
    if part.kind is Kind.PRIME and habit.prime_transposes:
        base = part.children[0]
        if base.text not in COUNTERS | {"f", "g"} and base.kind is not Kind.PRIME:
            return Node(Kind.SUP, "", (base, TRANSPOSE), part.span)
    if part.kind is not Kind.SUP or part.children[0] == letter("e"):
        return part
    base, script = part.children
    if script in marks and base.kind is not Kind.NUMBER:
        return replace(part, children=(base, TRANSPOSE))
    if script.kind is Kind.NEG and script.children[0] in marks | {TRANSPOSE}:
        inverse = node(Kind.SUP, base, node(Kind.NEG, Node(Kind.NUMBER, "1")))
        return replace(part, children=(inverse, TRANSPOSE))
    if script.kind is Kind.ROW and script.children[-1] in marks | {TRANSPOSE}:
        inner = node(Kind.SUP, base, row(script.children[:-1]))
        if is_group(inner.children[1], "()") or name_of(inner):
            return replace(part, children=(_indexed(inner, habit.indices), TRANSPOSE))
    return part


def _is_index(tree: Node, indices: frozenset[str]) -> bool:
    if tree.kind is Kind.SYMBOL:
        return tree.text in indices and not tree.style
    if tree.kind is Kind.NUMBER:
        return tree.text.isdigit()
    if tree.kind is Kind.SUB:  # j₁
        return _is_index(tree.children[0], indices)
    arithmetic = tree.kind in (Kind.ADD, Kind.NEG, Kind.PRIME) or is_group(tree, "()")
    return arithmetic and all(_is_index(child, indices) for child in tree.children)


def _indexed(part: Node, indices: frozenset[str]) -> Node:
    if part.kind not in (Kind.SUB, Kind.SUP) or part.children[1].text == INDICES:
        return part
    base, script = part.children
    if is_group(base, "||", "<>") or script.kind is Kind.MARK:
        return part
    if part.kind is Kind.SUP:
        content = script.children[0] if is_group(script, "()") else EMPTY
        counter = offset(content)[0]
        simple = content.kind is not Kind.ADD or counter.text in COUNTERS | {"t", "m", "r", "s"}
        counts = _is_index(content, indices | {"r", "s", "b", "L"}) and content.kind is not Kind.NEG
        if counts and simple and name_of(base) and base != letter("e"):
            return replace(part, children=(base, node(Kind.LIST, content, text=INDICES)))
        return part
    pieces = [piece for item in items(script) for piece in factors(item)]
    if is_group(script, "()") or not any(_is_index(piece, indices) for piece in pieces):
        return part
    spelt = script.kind is Kind.ROW and len(pieces) > 2  # a word, such as `train`
    if spelt and not all(_is_index(piece, indices) for piece in pieces):
        return part
    marked = (
        unwrapped(p) if _is_index(p, indices) else node(Kind.LIST, p, text=INDICES) for p in pieces
    )
    return replace(part, children=(base, node(Kind.LIST, *marked, text=INDICES)))


def _gradient(part: Node) -> Node:
    """In ∇f(x)ᵀh, the operator takes f(x) and nothing more."""
    if part.kind is Kind.ROW and any(child.kind is Kind.ROW for child in part.children):
        return replace(part, children=tuple(x for child in part.children for x in factors(child)))
    if part.kind is not Kind.OPERATOR or part.text != "nabla":
        return part
    variable, order, body = part.children
    function, *rest = factors(body)
    if rest and name_of(function) and is_group(peel(rest[0])[0], "()"):
        group, rewrap = peel(rest[0])
        if variable != EMPTY and rest[0].children[1:] != (TRANSPOSE,):
            return part
        operand, rest = row([function, group]), rest[1:]
    elif variable == EMPTY and name_of(peel(function)[0]):
        operand, rewrap = (function, peel(EMPTY)[1]) if name_of(function) else peel(function)
    else:
        return part
    gradient = replace(part, children=(variable, order, operand))
    return row(
        [
            rewrap(node(Kind.GROUP, gradient, text="()")) if rewrap(EMPTY) != EMPTY else gradient,
            *rest,
        ]
    )


def _joined(part: Node, habit: Habits) -> Node:
    """Δx is one name, and the superscripts of K¹(s, t) and Σ¹² are labels."""
    if part.kind is Kind.SUP and part.children[1].text in ("11", "12", "21", "22"):
        name = name_of(part.children[0])
        return _labelled(part) if name and name.capital else part
    if part.kind is not Kind.ROW:
        return part
    found: list[Node] = []
    for factor in _bracketed(part.children, habit):
        last, (base, rewrap) = found[-1] if found else EMPTY, peel(factor)
        if last == letter(r"\Delta") and name_of(base):
            found[-1] = rewrap(Node(Kind.ACCENT, "Delta", (base,), factor.span))
            continue
        if last.kind is Kind.SUP and last.children[1].text in ("0", "1") and is_group(base, "()"):
            found[-1] = _labelled(last) if name_of(last.children[0]) else last
        found.append(factor)
    return row(found) if len(found) == 1 else replace(part, children=tuple(found))


def _labelled(power: Node) -> Node:
    return replace(power, children=(power.children[0], Node(Kind.MARK, power.children[1].text)))


def _reach(part: Node) -> Node:
    """In Σᵢ aᵢ + bᵢ the sum takes both terms, since i means nothing outside it."""
    for place, first in enumerate(part.children[:-1] if part.kind is Kind.ADD else ()):
        if (
            first.kind is Kind.OPERATOR
            and first.text not in ("prod", "lim")
            and (own := set(bound_by(first)))
        ):
            rest = part.children[place + 1 :]
            inside = [
                at
                for at, x in enumerate(rest, 1)
                if own & {y.letter for y in free_names(x)} or first.text.startswith("arg")
            ]
            if inside:
                body = node(Kind.ADD, first.children[2], *rest[: inside[-1]])
                whole = replace(
                    first, children=(*first.children[:2], node(Kind.GROUP, body, text="()"))
                )
                terms = (*part.children[:place], whole, *rest[inside[-1] :])
                return terms[0] if len(terms) == 1 else replace(part, children=terms)
    return part


def _bracketed(parts: tuple[Node, ...], habit: Habits) -> tuple[Node, ...]:
    """𝔼 XY is 𝔼[XY]: with no bracket, an expectation reaches to the next one."""
    marks = [
        at
        for at, x in enumerate(parts)
        if (peel(x)[0].text == "E" and peel(x)[0].style in ("bb", "roman"))
        or (habit.e_expects and _is_plain_e(x))
    ]
    for at, end in reversed([*zip(marks, [*marks[1:], len(parts)], strict=False)]):
        if at + 1 < end and not is_group(peel(parts[at + 1])[0]):
            parts = (
                *parts[: at + 1],
                node(Kind.GROUP, row(parts[at + 1 : end]), text="[]"),
                *parts[end:],
            )
    return parts
