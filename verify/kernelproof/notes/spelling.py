"""Syntax trees back to LaTeX, for the names of symbols and of quantities that stay opaque."""

import re
from collections.abc import Mapping

from kernelproof.notes.syntax import EMPTY, Kind, Node

_FONTS = {"bold": "boldsymbol", "cal": "mathcal", "bb": "mathbb", "frak": "mathfrak"}
_FENCES = {
    "{}": (r"\{", r"\}"), "<>": (r"\langle ", r"\rangle "), "|": ("|", "|"), "||": (r"\|", r"\|"),
    "floor": (r"\lfloor ", r"\rfloor "), "ceil": (r"\lceil ", r"\rceil "),
}  # fmt: skip
_SIGNS = {
    "!=": r"\ne ", "<=": r"\le ", ">=": r"\ge ", "T": r"\top ", ".": r"\cdot ", "|": r"\,|\,",
    "||": r"\|", "and": r"\land ", "or": r"\lor ", "mod": r"\bmod ",
}  # fmt: skip
_COMMANDS = ("sum", "prod", "lim", "max", "min", "sup", "inf", "nabla", "exp", "log", "det")


def spell(tree: Node, holes: Mapping[Node, str] | None = None) -> str:
    """`holes` gives the text to print for some subtrees."""
    if holes and tree in holes:
        return holes[tree]
    text, parts = tree.text, [spell(child, holes) for child in tree.children]
    match tree.kind:
        case Kind.EMPTY | Kind.NUMBER:
            return text
        case Kind.SYMBOL:
            if text.startswith("\\") or len(text) == 1:
                return rf"\{_FONTS[tree.style]}{{{text}}}" if tree.style in _FONTS else text
            return rf"\mathrm{{{_words(text)}}}"
        case Kind.WORDS | Kind.UNREAD:
            return rf"\text{{{_words(text)}}}"
        case Kind.MARK | Kind.SIGN:
            return _sign(text)
        case Kind.DOTS:
            return r"\dots "
        case Kind.ACCENT:
            return rf"\{text}{{{parts[0]}}}"
        case Kind.SUB | Kind.SUP:
            base = f"{{{parts[0]}}}" if tree.children[0].kind is tree.kind else parts[0]
            return base + _script("_" if tree.kind is Kind.SUB else "^", parts[1])
        case Kind.PRIME | Kind.FACTORIAL:
            return parts[0] + ("'" if tree.kind is Kind.PRIME else "!")
        case Kind.BINARY | Kind.GIVEN | Kind.LIST:
            return _sign(text if text not in ("", "indices") else ",").join(parts)
        case Kind.NEG:
            return _sign(text or "-") + parts[0]
        case Kind.ADD:
            return "+".join(parts).replace("+-", "-")
        case Kind.FRACTION | Kind.BINOMIAL:
            command = "frac" if tree.kind is Kind.FRACTION else "binom"
            return rf"\{command}{{{parts[0]}}}{{{parts[1]}}}"
        case Kind.ROOT:
            return rf"\sqrt{f'[{parts[1]}]' if parts[1] else ''}{{{parts[0]}}}"
        case Kind.GROUP:
            left, right = _FENCES.get(text) or (text[0], text[1])
            return left + parts[0] + right
        case Kind.MATRIX:
            rows = ("&".join(spell(cell, holes) for cell in row.children) for row in tree.children)
            return r"\begin{pmatrix}" + r"\\ ".join(rows) + r"\end{pmatrix}"
        case Kind.CASES:
            pairs = map("&".join, zip(parts[::2], parts[1::2], strict=True))
            return r"\begin{cases}" + r"\\ ".join(pairs) + r"\end{cases}"
        case Kind.OPERATOR:
            head = f"\\{text}" if text in _COMMANDS else rf"\operatorname{{{text}}}"
            return f"{head}{_limits(*parts[:2])} {parts[2]}"
        case Kind.INTEGRAL:
            measure = rf"\,d{parts[3]}" if tree.children[3] != EMPTY else ""
            return rf"\int{_limits(*parts[:2])} {parts[2]}{measure}"
        case Kind.DERIVATIVE:
            d = r"\partial " if text == "partial" else "d"
            order = _script("^", str(len(parts) - 1)) if len(parts) > 2 else ""
            return rf"\frac{{{d}{order}{parts[0]}}}{{{' '.join(d + x for x in parts[1:])}}}"
        case Kind.AT:
            return rf"\left.{parts[0]}\right|{_limits(*parts[1:])}"
    return " ".join(parts)


def _words(text: str) -> str:
    return re.sub(r"[^\w .,'-]|_", " ", text)


def _sign(text: str) -> str:
    return _SIGNS.get(text) or (f"\\{text} " if text.isalpha() else text)


def _script(mark: str, text: str) -> str:
    return f"{mark}{{{text}}}" if text else ""


def _limits(lower: str, upper: str) -> str:
    return _script("_", lower) + _script("^", upper)
