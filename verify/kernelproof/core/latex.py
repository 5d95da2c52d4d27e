"""Terms in LaTeX, as a mathematician would write them.

Each term is printed together with how tightly it binds, and is bracketed only where its
surroundings bind more tightly.
"""

import re
from collections.abc import Iterator
from enum import IntEnum, auto
from itertools import pairwise

from kernelproof.core.signatures import RELATIONS
from kernelproof.core.sorts import INTEGERS, REAL, SCALARS, Function, Matrix, Point, Sort, Space
from kernelproof.core.terms import ONE, Term, make, shape


class Binds(IntEnum):
    QUANTIFIER = auto()
    IMPLIES = auto()
    OR = auto()
    AND = auto()
    RELATION = auto()
    SUM = auto()
    SIGN = auto()
    TENSOR = auto()
    OPEN = auto()  # reaches as far to the right as a product does, like Σ
    PRODUCT = auto()
    POWER = auto()  # has a superscript, or would look wrong with one
    INDEXED = auto()
    ATOM = auto()


Printed = tuple[str, Binds]

SIGNS = {"eq": "=", "ne": r"\neq", "lt": "<", "le": r"\le", "gt": ">", "ge": r"\ge"}
CALLS = {
    name: "\\" + name
    for name in ("exp", "log", "sin", "cos", "tan", "arctan", "sinh", "cosh", "tanh", "det", "max")
} | {"min": r"\min", "gamma": r"\Gamma", "trace": r"\operatorname{tr}"}
CALLS |= {name: rf"\operatorname{{{name}}}" for name in ("sign", "erf", "rank", "diag", "vec")}
RANGED = {"sum": r"\sum", "product": r"\prod"}
NORMS = {None: "", "1": "_1", "inf": r"_\infty", "spectral": "_2"}
LONGEST_LINE = 200  # characters of LaTeX
TALL = re.compile(r"\\(?:frac|sum|prod|int|begin|binom)")


def latex(term: Term) -> str:
    return _print(term)[0]


def displayed(statement: Term) -> str:
    """Like `latex`, but a long conjunction has a line for each part."""
    if statement.op != "and" or len(latex(statement)) < LONGEST_LINE:
        return latex(statement)
    return (
        r"\begin{gathered} "
        + r" \\ ".join(_chains(statement.args, Binds.QUANTIFIER))
        + r" \end{gathered}"
    )


def definitions(*terms: Term) -> list[Term]:
    """An equation for each name that printing `terms` leaves unexplained, for a "where" clause."""
    uses: dict[str, list[Term]] = {}
    for use in _names(terms, set()):
        uses.setdefault(use.data, []).append(use)
    chosen = []
    for found in uses.values():
        generic = [use for use in found if _is_generic(use)]
        chosen += generic[:1] or found
    return [make("eq", use, use.args[0]) for use in chosen if latex(use) != latex(use.args[0])]


def _names(terms: tuple[Term, ...], seen: set[Term]) -> Iterator[Term]:
    for node in terms:
        if node not in seen:
            seen.add(node)
            if node.op == "named":
                yield node
            yield from _names(node.args, seen)


def _is_generic(use: Term) -> bool:
    shown = use.args[1:]
    return len(set(shown)) == len(shown) and all(arg.op == "symbol" for arg in shown)


def _fenced(left: str, inside: str, right: str) -> str:
    if TALL.search(inside):
        return rf"\left{left} {inside} \right{right}"
    return f"{left} {inside} {right}" if left[-1].isalpha() else f"{left}{inside}{right}"


def _at(level: Binds, term: Term) -> str:
    text, binds = _print(term)
    return text if binds >= level else _fenced("(", text, ")")


def _list(terms: tuple[Term, ...] | list[Term]) -> str:
    return ", ".join(map(latex, terms))


def _script(text: str) -> str:
    return text if len(text) == 1 else f"{{{text}}}"


def _name(text: str) -> Printed:
    """How a name binds shows in what it has outside its brackets."""
    outside, removed = text, 1
    while removed:
        outside, removed = re.subn(r"\{[^{}]*\}|\([^()]*\)|\[[^][]*\]", "", outside)
    if re.search(r"(?<![_^])[-+]", outside):
        return text, Binds.SUM
    if "^" in outside or "'" in outside:
        return text, Binds.POWER
    return text, Binds.INDEXED if "_" in outside else Binds.ATOM


def _subscripted(base: Term, indices: list[Term]) -> Printed:
    parts = [latex(index) for index in indices]
    letters = all(len(part) == 1 and part.isalpha() for part in parts)
    text, binds = _print(base)
    if binds < Binds.ATOM:
        text = _fenced("(", text, ")")
    return f"{text}_{_script(('' if letters else ',').join(parts))}", Binds.INDEXED


def _raised(base: Term, exponent: str) -> Printed:
    return f"{_at(Binds.INDEXED, base)}^{_script(exponent)}", Binds.POWER


def _print(term: Term) -> Printed:
    match term.op, term.args:
        case "symbol", _:
            return _name(term.data)
        case "number", _:
            top, below = abs(term.data.numerator), term.data.denominator
            text = str(top) if below == 1 else rf"\frac{{{top}}}{{{below}}}"
            if term.data < 0:
                return "-" + text, Binds.SIGN
            return text, Binds.ATOM if below == 1 else Binds.POWER
        case "pi" | "infinity", _:
            return r"\pi" if term.op == "pi" else r"\infty", Binds.ATOM
        case "named", (_, *shown):
            return _filled(term.data, shown), _name(term.data)[1]
        case "apply", (function, *given):
            return _applied(function, given, term.data)
    printed = _arithmetic(term) or _matrix(term) or _binder(term) or _statement(term)
    name = CALLS.get(term.op, rf"\operatorname{{{term.op}}}")
    return printed or (name + _fenced("(", _list(term.args), ")"), Binds.POWER)


def _filled(template: str, shown: list[Term]) -> str:
    def fill(found: re.Match[str]) -> str:
        if int(found[1]) > len(shown):
            return found[0]
        before, after = template[: found.start()].rstrip(), template[found.end() :].lstrip()
        arg = shown[int(found[1]) - 1]
        if before.endswith(("_", "^")):
            return _script(latex(arg))
        enclosed = before.endswith((*"([{,;|", "langle")) and not after.startswith(("^", "_", "#"))
        text = latex(arg) if enclosed else _at(Binds.INDEXED, arg)
        return " " + text if re.search(r"\\[A-Za-z]+$", template[: found.start()]) else text

    return re.sub(r"#([1-9])", fill, template)


def _applied(function: Term, given: list[Term], orders: tuple[int, ...] | None) -> Printed:
    kinds = function.sort.parameters if isinstance(function.sort, Function) else ()
    count = next((k for k, kind in enumerate(kinds) if kind not in INTEGERS), len(kinds))
    indices, rest = given[:count], given[count:]
    head, binds = _subscripted(function, indices) if indices else _print(function)
    if orders and any(orders):
        if len(rest) == 1:
            head = _fenced("(", head, ")") if binds < Binds.INDEXED else head
            head += "'" * orders[-1] if orders[-1] < 4 else f"^{{({orders[-1]})}}"
        else:
            slots = enumerate(orders[count:], 1)
            head = "".join(rf"\partial_{place} " * order for place, order in slots) + head
    return (head + _fenced("(", _list(rest), ")"), Binds.INDEXED) if rest else (head, binds)


def _arithmetic(term: Term) -> Printed | None:
    match term.op, term.args:
        case "add", (first, *rest):
            parts = (_at(Binds.SIGN, arg) for arg in rest)
            tail = (f" - {part[1:]}" if part[0] == "-" else f" + {part}" for part in parts)
            return _at(Binds.SUM, first) + "".join(tail), Binds.SUM
        case "neg", (a,):
            return "-" + _at(Binds.TENSOR, a), Binds.SIGN
        case "mul" | "matmul", (a, b):
            return _product(a, b)
        case "div", (a, b):
            return rf"\frac{{{latex(a)}}}{{{latex(b)}}}", Binds.POWER
        case "pow", (a, b):
            return _raised(a, str(b.data) if b.op == "number" else latex(b))
        case "sqrt", (a,):
            return rf"\sqrt{{{latex(a)}}}", Binds.POWER
        case "abs", (a,):
            return _fenced(r"\lvert", latex(a), r"\rvert"), Binds.ATOM
        case "floor", (a,):
            return _fenced(r"\lfloor", latex(a), r"\rfloor"), Binds.ATOM
        case "pos", (a,):
            return _fenced("(", latex(a), ")") + "_+", Binds.INDEXED
        case "factorial", (a,):
            return _at(Binds.INDEXED, a) + "!", Binds.POWER
        case "binomial", (a, b):
            return rf"\binom{{{latex(a)}}}{{{latex(b)}}}", Binds.ATOM
        case "indicator", (test,):
            if test.op == "eq" and all(arg.sort in INTEGERS for arg in test.args):
                return rf"\delta_{{{latex(test.args[0])},{latex(test.args[1])}}}", Binds.INDEXED
            return r"\mathbb{1}" + _fenced(r"\{", latex(test), r"\}"), Binds.POWER
        case "cases", (_, _, _):
            rows = []
            while term.op == "cases":
                rows.append(rf"{latex(term.args[1])} & \text{{if }} {latex(term.args[0])}")
                term = term.args[2]
            body = r" \\ ".join([*rows, latex(term) + r" & \text{otherwise}"])
            return rf"\begin{{cases}} {body} \end{{cases}}", Binds.TENSOR
    return None


def _product(a: Term, b: Term) -> Printed:
    left, binds = _print(a)
    signed = left[0] == "-" and (a.op == "number" or (binds is Binds.SIGN and _is_closed(a)))
    if not signed:
        left = _at(Binds.PRODUCT, a)
    right, reach = _print(b)
    # A scalar such as xᵀy keeps its brackets beside a matrix, or the shapes would seem to clash.
    if b.op == "matmul" and b.sort in SCALARS and a.sort not in SCALARS:
        reach = Binds.SUM
    if a.op == "matmul" and a.sort in SCALARS and b.sort not in SCALARS:
        left = _fenced("(", latex(a), ")")
    if reach < Binds.OPEN:
        right, reach = _fenced("(", right, ")"), Binds.ATOM
    dotted = right[0].isdigit() or (left[-1].isdigit() and re.match(r"\\frac\{\d+\}", right))
    text = f"{left} \\cdot {right}" if dotted else f"{left} {right}"
    return text, Binds.SIGN if signed else min(reach, Binds.PRODUCT)


def _is_closed(signed: Term) -> bool:
    """Whether a factor may follow this negative term without being swallowed by it."""
    last = signed.args[-1]
    return _print(last)[1] >= Binds.PRODUCT


def _matrix(term: Term) -> Printed | None:
    match term.op, term.args:
        case "transpose", (a,):
            if a.op == "inverse":
                return _raised(a.args[0], r"-\top")
            return _at(Binds.INDEXED, a) + r"^\top", Binds.POWER
        case "inverse", (a,):
            return _raised(a, "-1")
        case "hadamard" | "kron", (a, b):
            sign = r"\odot" if term.op == "hadamard" else r"\otimes"
            return f"{_at(Binds.POWER, a)} {sign} {_at(Binds.POWER, b)}", Binds.TENSOR
        case "entry", (a, i, j):
            rows, columns = shape(a)
            return _subscripted(
                a, [i] if columns is j is ONE else [j] if rows is i is ONE else [i, j]
            )
        case "identity", (n,):
            return f"I_{_script(latex(n))}", Binds.INDEXED
        case "zeros", _:
            return r"\mathbf{0}", Binds.ATOM
        case "ones", (n, m):
            size = latex(n) if m is ONE else rf"{latex(n)} \times {latex(m)}"
            return rf"\mathbf{{1}}_{_script(size)}", Binds.INDEXED
        case "blocks", cells if term.data:
            lines = (cells[k : k + term.data] for k in range(0, len(cells), term.data))
            body = r" \\ ".join(" & ".join(map(latex, line)) for line in lines)
            return rf"\begin{{pmatrix}} {body} \end{{pmatrix}}", Binds.ATOM
        case "inner", (_, _):
            return _fenced(r"\langle", _list(term.args), r"\rangle"), Binds.ATOM
        case "norm", (a,):
            frobenius = term.data is None and ONE not in shape(a)
            kind = "_F" if frobenius else NORMS.get(term.data, "")
            return _fenced(r"\lVert", latex(a), r"\rVert") + kind, Binds.INDEXED
    return None


def _binder(term: Term) -> Printed | None:
    match term.op, term.args:
        case "sum" | "product", (i, body, lo, hi):
            head = f"{RANGED[term.op]}_{{{latex(i)}={latex(lo)}}}^{_script(latex(hi))}"
        case "maximum", (i, body, lo, hi):
            head = rf"\max_{{{_range(i, lo, hi)}}}"
        case "limit", (x, body, at):
            target = f"{_at(Binds.INDEXED, at)}^{term.data}" if term.data else latex(at)
            head = rf"\lim_{{{latex(x)} \to {latex(at) if 'infty' in target else target}}}"
        case "integral", (x, body, lo, hi):
            limits = f"_{_script(latex(lo))}^{_script(latex(hi))}"
            return rf"\int{limits} {_at(Binds.OPEN, body)} \, d{latex(x)}", Binds.OPEN
        case "derivative", (_, _, _):
            return _derivative(term)
        case "table", (i, j, body, rows, columns):
            ranges = [_range(k, ONE, size) for k, size in ((i, rows), (j, columns))]
            if columns is ONE and j not in body.free:
                ranges.pop()
            return _fenced("[", latex(body), "]") + "_{" + r",\, ".join(ranges) + "}", Binds.INDEXED
        case _:
            return None
    return f"{head} {_at(Binds.OPEN, body)}", Binds.OPEN


def _range(i: Term, lo: Term, hi: Term) -> str:
    if hi.op == "infinity":
        return rf"{latex(i)} \ge {latex(lo)}"
    return rf"{latex(lo)} \le {latex(i)} \le {latex(hi)}"


def _derivative(term: Term) -> Printed:
    x, body, at = term.args
    order = 1
    while body.op == "derivative" and body.args[0] is body.args[2] is x:
        body, order = body.args[1], order + 1
    power = f"^{_script(str(order))}" if order > 1 else ""
    if x.sort is REAL:
        d = r"\partial " if any(s.sort is REAL for s in body.free - {x}) else "d"
        below = _at(Binds.INDEXED, x) + power if power else latex(x)
        head = rf"\frac{{{d.strip()}{power}}}{{{d}{below}}}"
    elif body.sort in SCALARS:
        head = rf"\nabla_{_script(latex(x))}{power}"
    else:
        head = " ".join([rf"\frac{{\partial}}{{\partial {latex(x)}}}"] * order)
    text = f"{head} {_at(Binds.OPEN, body)}"
    if at is x:
        return text, Binds.OPEN
    return rf"\left. {text} \right|_{{{latex(x)} = {latex(at)}}}", Binds.POWER


def _statement(term: Term) -> Printed | None:
    match term.op, term.args:
        case op, (a, b) if op in RELATIONS:
            return f"{_at(Binds.SUM, a)} {SIGNS[op]} {_at(Binds.SUM, b)}", Binds.RELATION
        case "psd" | "pd", (a,):
            sign = r"\succeq" if term.op == "psd" else r"\succ"
            return f"{_at(Binds.SUM, a)} {sign} 0", Binds.RELATION
        case "and" | "or", ():
            return r"\text{true}" if term.op == "and" else r"\text{false}", Binds.ATOM
        case "and" | "or", (only,):
            return _print(only)
        case "and", parts:
            chains = _chains(parts, Binds.RELATION)
            return r" \text{ and } ".join(chains), Binds.AND if chains[1:] else Binds.RELATION
        case "or", parts:
            if all(p.op == "eq" and p.args[0] is parts[0].args[0] for p in parts):
                members = _fenced(r"\{", _list([p.args[1] for p in parts]), r"\}")
                return rf"{latex(parts[0].args[0])} \in {members}", Binds.RELATION
            return r" \text{ or } ".join(_at(Binds.RELATION, p) for p in parts), Binds.OR
        case "not", (a,):
            return r"\neg " + _at(Binds.ATOM, a), Binds.RELATION
        case "implies" | "iff", (a, b):
            return f"{_at(Binds.OR, a)} \\{term.op} {_at(Binds.OR, b)}", Binds.IMPLIES
        case "forall" | "every", _:
            ranges = []
            while term.op in ("forall", "every"):
                x, term, *bounds = term.args
                ranges.append(_range(x, *bounds) if bounds else rf"{latex(x)} \in {_set(x.sort)}")
            scope = r",\ ".join(ranges)
            return rf"{latex(term)} \quad \text{{for all }} {scope}", Binds.QUANTIFIER
    return None


def _chains(parts: tuple[Term, ...], level: Binds) -> list[str]:
    """Relations that share a side are chained, as in 0 ≤ x < 1."""
    chains = [_at(level, parts[0])]
    for before, part in pairwise(parts):
        aligned = any(
            {before.op, part.op} <= way for way in ({"lt", "le", "eq"}, {"gt", "ge", "eq"})
        )
        if aligned and before.args[1] is part.args[0]:
            chains[-1] += f" {SIGNS[part.op]} {_at(Binds.SUM, part.args[1])}"
        else:
            chains.append(_at(level, part))
    return chains


def _set(sort: Sort) -> str:
    if isinstance(sort, Space | Point):
        return sort.name
    if isinstance(sort, Matrix):
        sizes = (sort.rows,) if sort.columns is ONE else (sort.rows, sort.columns)
        return r"\mathbb{R}^{" + r" \times ".join(_at(Binds.PRODUCT, n) for n in sizes) + "}"
    if isinstance(sort, Function):
        return r"\text{functions}"
    return r"\mathbb{Z}" if sort in INTEGERS else r"\mathbb{R}"
