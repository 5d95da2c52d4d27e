"""The Lark parser for one level of a formula, and the node that each rule of its grammar builds."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedToken

from kernelproof.notes.syntax import EMPTY, NOWHERE, Kind, Node
from kernelproof.results import Span

_OBJECTIVES = {"min", "max", "inf", "sup", "argmin", "argmax", "lim"}


class Unreadable(Exception):
    def __init__(self, why: str, span: Span) -> None:
        self.why, self.span = why, span


def parse(terminals: Sequence[tuple[str, Node]]) -> Node:
    """Each terminal is its name in the grammar, and the node that it contributes."""
    if len(terminals) == 1 and terminals[0][0] in ("ATOM", "GROUP"):
        return terminals[0][1]
    parser = _parser().parse_interactive()
    try:
        for name, node in terminals:
            token = Token(name, "")
            token.value = node
            parser.feed_token(token)
        tree: Node = parser.feed_token(Token("$END", ""))
    except UnexpectedToken as error:
        ended = error.token.type == "$END"
        why = "something is missing after this" if ended else "this cannot stand here"
        raise Unreadable(why, node.span) from None
    return tree


def join(kind: Kind, text: str, children: Sequence[Node], *others: Node) -> Node:
    """A node that spans its children, and the other parts that it was written with."""
    spans = [part.span for part in (*children, *others) if part.span != NOWHERE] or [NOWHERE]
    span = Span(min(span.start for span in spans), max(span.end for span in spans))
    return Node(kind, text, tuple(children), span)


def row(factors: Sequence[Node]) -> Node:
    return factors[0] if len(factors) == 1 else join(Kind.ROW, "", factors)


@cache
def _parser() -> Lark:
    return Lark.open("grammar.lark", rel_to=__file__, parser="lalr", transformer=_Builder())


def _limits(scripts: list[Node]) -> list[Node]:
    """The subscript and the superscript of an operator."""
    found = {script.kind: script.children for script in scripts}
    if len(found) < len(scripts) or not found.keys() <= {Kind.SUB, Kind.SUP}:
        raise Unreadable("an operator cannot carry this", scripts[-1].span)
    return [found.get(kind, (EMPTY,))[0] for kind in (Kind.SUB, Kind.SUP)]


def _differential(node: Node) -> tuple[str, Node] | None:
    r"""`\partial f` or `df`, as the two sides of a slash."""
    if node.kind is Kind.ROW and node.children[0].text in ("d", r"\partial"):
        return node.children[0].text.lstrip("\\"), row(node.children[1:])
    return None


def _is_objective(first: Node, later: list[Node]) -> bool:
    r"""Whether a side such as `\min_w f(w) + g(w)` is one minimum, or one limit."""
    if first.kind is not Kind.OPERATOR or first.text not in _OBJECTIVES:
        return False
    parts = {part for term in later for part in term.walk()}
    if any(part.kind is Kind.OPERATOR and part.text in _OBJECTIVES for part in parts):
        return False
    bound = first.children[0]
    bound = bound.children[0] if bound.kind is Kind.CHAIN else bound
    return first.text.startswith("arg") or not parts.isdisjoint(
        part for part in bound.walk() if part.kind is Kind.SYMBOL
    )


def _has_own_factor(body: Node, point: Node) -> bool:
    r"""In `(x - a) \frac{df}{dx} |_{x=a}`, the first factor is hardly meant to be evaluated."""
    while body.kind is Kind.NEG:
        body = body.children[0]
    if body.kind not in (Kind.ROW, Kind.BINARY) or point.kind is not Kind.CHAIN:
        return False
    *factors, last = body.children
    return any(
        part.kind is Kind.DERIVATIVE or part.text == "nabla" for part in last.walk()
    ) and any(point.children[0] in factor.walk() for factor in factors)


class _Builder(Transformer[Token, Node]):
    def scripts(self, tokens: list[Token]) -> list[Node]:
        return [token.value for token in tokens]

    def scripted(self, parts: list[Any]) -> Node:
        base, scripts = _nodes(parts)
        for script in sorted(scripts, key=lambda script: script.kind is not Kind.SUB):
            base = join(script.kind, "", (base, *script.children), script)
        return base  # type: ignore[no-any-return]

    def operator(self, parts: list[Any]) -> Node:
        head, scripts, body = _nodes(parts)
        lower, upper = _limits(scripts)
        if head.kind is Kind.DERIVATIVE:
            if upper is not EMPTY or bool(head.children) != (lower is EMPTY):
                raise Unreadable("a derivative cannot carry this", scripts[-1].span)
            return join(head.kind, head.text, (body, *(head.children or [lower])), head)
        later = body.children[1:] if head.text == "log" and body.kind is Kind.ROW else ()
        if any(x.kind is Kind.SUP and x.children[0].text == "e" for x in later):
            raise Unreadable(
                "it is unclear whether the logarithm covers the exponential", body.span
            )
        variable = [EMPTY] if head.kind is Kind.INTEGRAL else []
        return join(head.kind, head.text, (lower, upper, body, *variable), head, *scripts)

    def integral(self, parts: list[Any]) -> Node:
        head, scripts, body, _, variable = _nodes(parts)
        return join(Kind.INTEGRAL, "", (*_limits(scripts), body, variable), head)

    def row(self, factors: list[Node]) -> Node:
        return row(factors)

    def binary(self, parts: list[Any]) -> Node:
        left, sign, right = _nodes(parts)
        top, bottom = _differential(left), _differential(right)
        simple = bottom and bottom[1].kind not in (Kind.ROW, Kind.GROUP)
        if sign.text == "/" and top and bottom and simple and top[0] == bottom[0]:
            return join(Kind.DERIVATIVE, top[0], (top[1], bottom[1]), left)
        return join(Kind.BINARY, sign.text, (left, right))

    def signed(self, parts: list[Any]) -> Node:
        sign, term = _nodes(parts)
        if sign.text == "+":
            return term  # type: ignore[no-any-return]
        return join(Kind.NEG, sign.text.strip("-"), (term,), sign)

    def at(self, parts: list[Any]) -> Node:
        body, bar, scripts, *after = _nodes(parts)
        point, upper = _limits(scripts)
        if upper is EMPTY and _has_own_factor(body, point):
            raise Unreadable("it is unclear how far back this bar reaches", bar.span)
        return row([join(Kind.AT, "", (body, point, upper), *scripts), *after])

    def sum(self, parts: list[Any]) -> Node:
        later = [self.signed(parts[at : at + 2]) for at in range(1, len(parts), 2)]
        first: Node = parts[0]
        if not _is_objective(first, later):
            return join(Kind.ADD, "", (first, *later))
        *limits, body = first.children
        return join(first.kind, first.text, (*limits, join(Kind.ADD, "", (body, *later))), first)

    def chain(self, parts: list[Any]) -> Node:
        return join(Kind.CHAIN, "", _nodes(parts))

    def listing(self, parts: list[Any]) -> Node:
        if len(parts) == 1:
            return parts[0]  # type: ignore[no-any-return]
        return join(Kind.LIST, parts[1].value.text, parts[::2])

    def given(self, parts: list[Any]) -> Node:
        left, bar, right = _nodes(parts)
        return join(Kind.GIVEN, bar.text, (left, right))


def _nodes(parts: list[Any]) -> list[Any]:
    return [part.value if isinstance(part, Token) else part for part in parts]
