"""From the lexemes of one side of a relation to its tree.

Arguments and groups are read first, from the inside out. What is left at each level is a flat run
of terminals for the grammar.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from kernelproof.notes import grammar, vocabulary
from kernelproof.notes.brackets import LAYOUT, SCRIPTS, nest
from kernelproof.notes.grammar import Unreadable
from kernelproof.notes.letters import Lexeme
from kernelproof.notes.lexemes import MAX_NESTING, TOO_DEEP
from kernelproof.notes.syntax import EMPTY, Kind, Node
from kernelproof.results import Span

MAX_HEIGHT = 100  # of a tree, so that it can be walked recursively
_LEAVES = {"SYMBOL", "NUMBER", "MARK", "DOTS", "WORDS", "EMPTY"}
_OPERATORS = {"BIG": Kind.OPERATOR, "FUNCTION": Kind.OPERATOR, "INT": Kind.INTEGRAL}
_POSTFIX = {"PRIME": Kind.PRIME, "BANG": Kind.FACTORIAL}
_SEPARATORS = {"COMMA", "SEMI", "MID"}
_DIFFERENTIALS = {"d": "d", r"\partial": "partial", r"\delta": "partial"}
_MEASURES = {"F", "G", "P", "Q", "p", r"\mu", r"\nu", r"\Phi"}
_MATRIX_BARS = {"vmatrix": "|", "Vmatrix": "||"}

Terminal = tuple[str, Node]


def expression(lexemes: list[Lexeme]) -> Node:
    """The tree of a run whose brackets are paired, or an UNREAD node."""
    try:
        tree = _level(lexemes, 0)
        _inspect(tree)
    except Unreadable as error:
        stop = Node(Kind.WORDS, span=error.span)
        return Node(Kind.UNREAD, error.why, (stop, *_symbols(lexemes)), span(*lexemes))
    return tree


def sign(lexeme: Lexeme) -> Node:
    notes = tuple(_leaf(note) for part in lexeme.parts for note in part)
    return Node(Kind.SIGN, lexeme.text, notes, span(lexeme))


def span(*lexemes: Lexeme) -> Span:
    return Span(min(part.start for part in lexemes), max(part.end for part in lexemes))


def split(lexemes: list[Lexeme], at: Callable[[Lexeme], bool]) -> list[list[Lexeme]]:
    runs: list[list[Lexeme]] = [[]]
    for lexeme in lexemes:
        if at(lexeme):
            runs.append([])
        else:
            runs[-1].append(lexeme)
    return runs


def phrase(text: str) -> str:
    """Words that link or qualify, in their one spelling."""
    text = text.lower().strip(" ,.:;")
    return vocabulary.SAME_WORDS.get(text, text)


def _symbols(lexemes: list[Lexeme]) -> Iterator[Node]:
    rest = lexemes[::-1]
    while rest:
        lexeme = rest.pop()
        if lexeme.type == "SYMBOL":
            yield _leaf(lexeme)
        rest += [inner for part in reversed(lexeme.parts) for inner in reversed(part)]


def _inspect(tree: Node) -> None:
    level = [tree]
    for _ in range(MAX_HEIGHT):
        for node in level:
            if node.text == r"\partial":
                raise Unreadable("this is not part of a derivative", node.span)
        if not (level := [child for node in level for child in node.children]):
            return
    raise Unreadable(f"its tree is more than {MAX_HEIGHT} deep", tree.span)


def _leaf(lexeme: Lexeme) -> Node:
    return Node(Kind[lexeme.type], lexeme.text, (), span(lexeme), lexeme.style)


def _argument(lexemes: list[Lexeme], depth: int) -> Node:
    return _level(nest(lexemes), depth + 1)


def _level(lexemes: list[Lexeme], depth: int, script: bool = False) -> Node:
    lexemes = [lexeme for lexeme in lexemes if lexeme.type not in LAYOUT]
    if lexemes and lexemes[-1].type == "COMMA":
        lexemes.pop()
    if not lexemes:
        return EMPTY
    if depth > MAX_NESTING:
        raise Unreadable(TOO_DEEP, span(*lexemes))
    terminals: list[Terminal] = []
    for at, lexeme in enumerate(lexemes):
        before = lexemes[at - 1].type if at else "COMMA"
        after = lexemes[at + 1] if at + 1 < len(lexemes) else replace(lexeme, type="COMMA")
        edges = _SEPARATORS | {"ADD"} if lexeme.text == "cdot" else _SEPARATORS
        if mark := _mark(lexeme, before in edges, after.type in edges, script):
            terminals.append(("ATOM", Node(Kind.MARK, mark, (), span(lexeme))))
            continue
        if lexeme.type == "SIGN" and before in _SEPARATORS and script:
            terminals.append(("ATOM", EMPTY))  # `x_{<t}`
        terminals += _terminals(lexeme, after, depth)
    bodiless = next((name for name, _ in reversed(terminals) if name != "SCRIPT"), "")
    if bodiless in ("BIG", "FUNCTION", "INT") or (bodiless == "SIGN" and script):
        terminals.append(("ATOM", EMPTY))
    return grammar.parse(_integrals(terminals)) if terminals else EMPTY


def _mark(lexeme: Lexeme, first: bool, last: bool, script: bool) -> str:
    r"""An operator with nothing to operate on is a mark: `k(\cdot, x)`, `x_{\cdot j}`, `(x)_+`."""
    alone = first and last
    if lexeme.type == "STOP" or lexeme.text in ("cdot", ":"):
        edge = script and (first or last) and lexeme.text != ":"
        return "." if alone or edge else ""
    if script and lexeme.type in ("MUL", "ADD", "SIGN") and lexeme.text in ("*", "+", "-", "perp"):
        return lexeme.text if last or (first and lexeme.text == "*") else ""
    return ""


def _terminals(lexeme: Lexeme, after: Lexeme, depth: int) -> list[Terminal]:
    type, text, where = lexeme.type, lexeme.text, span(lexeme)
    limits = after.parts[0] if after.type == "SUB" else []
    if type == "ERROR":
        raise Unreadable(text, where)
    if type == "SYMBOL" and limits and text == r"\partial":
        return [("BIG", Node(Kind.DERIVATIVE, "partial", (), where))]
    if text in (r"\Sigma", r"\Pi") and any(part.text == "=" for part in limits):
        return [("BIG", Node(Kind.OPERATOR, "sum" if text == r"\Sigma" else "prod", (), where))]
    if type == "MUL" and limits and text in ("cup", "cap"):
        return [("BIG", Node(Kind.OPERATOR, f"big{text}", (), where))]
    if type == "LINK" or (type == "WORDS" and phrase(text) in ("and", "or")):
        return [("LOGIC", Node(Kind.WORDS, phrase(text), (), where))]
    if type in _LEAVES:
        return [("ATOM", _leaf(lexeme))]
    if type in _OPERATORS:
        pairwise = text in ("max", "min") and after.type == "GROUP"
        return [("FUNCTION" if pairwise else type, Node(_OPERATORS[type], text, (), where))]
    if type in _POSTFIX:
        return [("SCRIPT", Node(_POSTFIX[type], "", (), where))]
    if type in SCRIPTS:
        return [("SCRIPT", script) for script in _scripts(lexeme, depth)]
    if type == "SIGN":
        return [("SIGN", sign(lexeme))]
    if type == "GROUP":
        node = _group(lexeme, depth)
        return [("GROUP" if node.text in ("()", "[]", "{}") else "ATOM", node)]
    if type == "FRACTION" and (derivative := _derivative(lexeme, depth)):
        return [derivative]
    if type in ("FRACTION", "BINOMIAL", "ROOT", "ACCENT"):
        parts = tuple(_argument(part, depth) for part in lexeme.parts)
        if EMPTY in (parts[:1] if type == "ROOT" else parts):
            raise Unreadable("an argument is missing", where)
        return [("ATOM", Node(Kind[type], text, parts, where))]
    if type == "EVALUATED":
        parts = tuple(_argument(part, depth) for part in lexeme.parts)
        return [("ATOM", Node(Kind.AT, "", parts, where))]
    if type in ("MATRIX", "CASES"):
        return [("ATOM", (_matrix if type == "MATRIX" else _cases)(lexeme, depth))]
    if type == "STOP":
        type, text = "MUL", "cdot"
    return [(type, Node(Kind.MARK, text, (), where))]


def _scripts(lexeme: Lexeme, depth: int) -> list[Node]:
    """A superscript such as `*T` or `(i)T` is two."""
    content = [part for part in nest(lexeme.parts[0]) if part.type not in LAYOUT]
    if len(content) == 1 and content[0].type in ("BIG", "FUNCTION"):  # `\lambda_{\max}`
        content = [replace(content[0], type="SYMBOL", style="roman")]
    if any(part.type == "SIGN" and part.text != ":" for part in content):
        ranged = any(
            a.text == "=" and b.text == ":" for a, b in zip(content, content[2:], strict=False)
        )
        content = content if ranged else _such_that(content)  # `i = 1:n` against `i : y_i = k`
    parts = [content]
    if lexeme.type == "SUP" and content:
        last = content[-1]
        if last.type == "SYMBOL" and last.text == "T" and last.style == "roman":
            last = content[-1] = replace(last, type="MARK", style="")
        if len(content) == 2:
            first = content[0]
            label = first.type == "GROUP" and last.text in ("T", "*")
            if label or first.text == "*" or first.type == "PRIME":
                parts = [[first], [last]]
    return [
        Node(Kind.PRIME, "", (), span(lexeme))
        if [inner.type for inner in part] == ["PRIME"]
        else Node(Kind[lexeme.type], "", (_level(part, depth + 1, script=True),), span(lexeme))
        for part in parts
        if part
    ]


def _such_that(content: list[Lexeme]) -> list[Lexeme]:
    """The first colon of `{x : x > 0}` stands for a bar."""
    at = next(
        (at for at, part in enumerate(content) if part.text in (":", "|") and part.type != "GROUP"),
        None,
    )
    if at is None or content[at].type != "SIGN":
        return content
    return [*content[:at], replace(content[at], type="MID", text="|"), *content[at + 1 :]]


def _group(lexeme: Lexeme, depth: int) -> Node:
    content = _such_that(lexeme.parts[0]) if lexeme.text == "{}" else lexeme.parts[0]
    inner = _level(content, depth + 1)
    if inner.kind is Kind.MATRIX and lexeme.text in ("()", "[]"):
        return replace(inner, span=span(lexeme))
    return Node(Kind.GROUP, lexeme.text, (inner,), span(lexeme))


def _rows(lexeme: Lexeme) -> list[list[Lexeme]]:
    rows = split(lexeme.parts[0], lambda part: part.type == "ROW")
    return [row for row in rows if any(part.type not in LAYOUT for part in row)]


def _matrix(lexeme: Lexeme, depth: int) -> Node:
    rows = []
    for row in _rows(lexeme):
        cells = [_argument(cell, depth) for cell in split(row, lambda part: part.type == "AMP")]
        rows.append(Node(Kind.LIST, ",", tuple(cells), span(*row)))
    matrix = Node(Kind.MATRIX, "", tuple(rows), span(lexeme))
    if lexeme.text in _MATRIX_BARS:
        return Node(Kind.GROUP, _MATRIX_BARS[lexeme.text], (matrix,), matrix.span)
    return matrix


def _cases(lexeme: Lexeme, depth: int) -> Node:
    def filler(part: Lexeme) -> bool:
        linking = part.type == "WORDS" and phrase(part.text) in ("if", "for", "when", "otherwise")
        return linking or part.type in ("AMP", "GAP", "COMMA", "SEMI", "STOP") or part.text == ":"

    def trim(run: list[Lexeme]) -> list[Lexeme]:
        kept = [at for at, part in enumerate(run) if not filler(part)]
        return run[kept[0] : kept[-1] + 1] if kept else []

    children = []
    for row in map(nest, _rows(lexeme)):
        start = next((at for at, part in enumerate(row) if not filler(part)), 0)
        cut = next((at for at in range(start, len(row)) if filler(row[at])), None)
        if cut is None or any(part.type == "SIGN" for part in row[:cut]):
            raise Unreadable("this case has no value and condition", span(*row))
        children += [_level(trim(run), depth + 1) for run in (row[:cut], row[cut:])]
    return Node(Kind.CASES, "", tuple(children), span(lexeme))


def _derivative(fraction: Lexeme, depth: int) -> Terminal | None:
    top, bottom = (nest([p for p in part if p.type not in LAYOUT]) for part in fraction.parts)
    if not top or len(bottom) < 2 or top[0].type != "SYMBOL":
        return None
    letter = top[0].text
    if letter not in _DIFFERENTIALS or bottom[0].text not in (letter, r"\partial"):
        return None
    surely = letter == r"\partial" or top[0].style == "roman"
    if not surely and (bottom[1].type not in ("SYMBOL", "ACCENT") or _is(top[1:], "SUB", "ADD")):
        return None
    order, body = _order(top[1:], depth)
    runs = split(bottom[1:], lambda part: part.type == "SYMBOL" and part.text == bottom[0].text)
    variables: list[Node] = []
    for run in runs:
        count, run = _order(run, depth)
        variable = _level(run, depth + 1)
        if order > len(runs) and count == 1 and variable.kind is Kind.SUP:
            variable, count = variable.children[0], _count(variable.children[1])
        variables += [variable] * count
    if len(variables) != order or EMPTY in variables:
        raise Unreadable("the orders of this derivative do not agree", span(fraction))
    head = Node(Kind.DERIVATIVE, _DIFFERENTIALS[letter], tuple(variables), span(fraction))
    if not body:
        return "BIG", head
    return "ATOM", replace(head, children=(_level(body, depth + 1), *variables))


def _is(lexemes: list[Lexeme], *types: str) -> bool:
    return bool(lexemes) and lexemes[0].type in types


def _order(lexemes: list[Lexeme], depth: int) -> tuple[int, list[Lexeme]]:
    if _is(lexemes, "SUP"):
        return _count(_argument(lexemes[0].parts[0], depth)), lexemes[1:]
    return 1, lexemes


def _count(node: Node) -> int:
    if node.kind is not Kind.NUMBER or node.text not in list("123456789"):
        raise Unreadable("the order of a derivative must be a digit", node.span)
    return int(node.text)


def _integrals(terminals: list[Terminal]) -> list[Terminal]:
    """Give each integral sign its `dx`. One that has none reaches as far as a sum would."""
    found = [("BIG", node) if name == "INT" else (name, node) for name, node in terminals]
    waiting: list[int] = []
    for at, (name, node) in enumerate(terminals):
        if name == "INT":
            waiting.append(at)
        elif name in ("SIGN", "COMMA"):
            waiting.clear()
        elif waiting and node.kind is Kind.SYMBOL and node.text == "d":
            (_, variable), (after, _), *_ = terminals[at + 1 : at + 3] + [("", EMPTY)] * 2
            measure = variable.text in _MEASURES and after == "GROUP"
            if variable.kind in (Kind.SYMBOL, Kind.ACCENT) and not measure:
                start = waiting.pop()
                if any(name != "SCRIPT" for name, _ in terminals[start + 1 : at]):
                    found[start], found[at] = terminals[start], ("D", node)
    names = [name for name, _ in found]
    return [one for at, one in enumerate(found) if names[at : at + 2] != ["MUL", "D"]]
