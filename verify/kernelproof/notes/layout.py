"""The top level of a formula: which statements its rows, gaps, commas and words make.

Rows are first joined where a side runs on. Each line is then cut into clauses, and a clause either
continues a chain, qualifies a statement, or is a statement of its own. Where it is unclear whether
something belongs to a side, the side is left unread: cut short, it could be refuted.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from kernelproof.notes import vocabulary
from kernelproof.notes.brackets import LAYOUT, OPERANDS, SCRIPTS, nest
from kernelproof.notes.expressions import expression, phrase, sign, split
from kernelproof.notes.grammar import join
from kernelproof.notes.letters import Lexeme
from kernelproof.notes.syntax import EMPTY, Kind, Node, Statement

_LOOKAHEAD = 500
_INFIX = {"ADD", "MUL", "SIGN"}
_PUNCTUATION = {"COMMA", "SEMI", "STOP"}
_WORDS = {"WORDS", "LINK"}
_CONNECTIVES = {"and", "or", "implies", "iff", "where", "with", "subject to"}
_COMPARISONS = {"=", ":=", "<", "<=", ">", ">=", "!="}
_BOUNDS = _COMPARISONS - {"=", ":="} | {"in", "notin"}
_PLAIN = {"SYMBOL", "NUMBER", "SIGN", "COMMA", "DOTS", "SUB", "ACCENT", "PRIME", "ADD"}


@dataclass(slots=True)
class _Clause:
    lead: str = ""
    lexemes: list[Lexeme] = field(default_factory=list)
    remark: str = ""
    conditions: list["_Clause"] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    row: int = 0


def statements(lexemes: list[Lexeme]) -> tuple[Statement, ...]:
    found: list[_Clause] = []
    chain = None  # the statement that a row starting with a sign continues
    lead = ""  # words on a row of their own
    for row, line in _lines(nest(_unwrapped(lexemes))):
        labels = [part.text for part in line if part.type == "LABEL"]
        clauses = _clauses([part for part in line if part.type != "LABEL"], labels)
        if not clauses[0].lexemes:
            lead = clauses[0].lead
            continue
        clauses[0].lead, lead = clauses[0].lead or lead, ""
        if clauses[-1].remark in _CONNECTIVES:
            lead, clauses[-1].remark = clauses[-1].remark, ""
        mains: list[_Clause] = []
        if chain and clauses[0].lexemes[0].type == "SIGN":
            mains.append(_continue(chain, clauses.pop(0)))
        elif found and all(_qualifies(clause, None) for clause in clauses):
            found[-1].conditions += clauses
            continue
        known = len(mains)
        _attach(clauses, mains)
        for main in mains[known:]:
            main.row = row
        for main in mains:
            main.labels += labels
        found += mains[known:]
        aligned = [main for main in mains if any(p.style == "aligned" for p in main.lexemes)]
        chain = mains[0] if known else (aligned or mains[-1:])[0]
    return tuple(map(_statement, found))


def _unwrapped(lexemes: list[Lexeme]) -> list[Lexeme]:
    """An array, or a brace, that only lays out equations."""
    found: list[Lexeme] = []
    for at, lexeme in enumerate(lexemes):
        around = found[-1:] + lexemes[at + 1 : at + 2]
        alone = all(part.type in _WORDS | LAYOUT | _PUNCTUATION for part in around)
        layout = lexeme.type == "CASES" or (lexeme.type == "MATRIX" and lexeme.text == "array")
        if layout and alone and _has_sign(_first_cell(lexeme)):
            found += lexeme.parts[0]
        else:
            found.append(lexeme)
    return found


def _first_cell(table: Lexeme) -> list[Lexeme]:
    """With what follows its `&`, which in a table of equations is the sign."""
    row = list(itertools.dropwhile(lambda part: part.type in LAYOUT, table.parts[0]))
    cells = split(row, lambda part: part.type in {"AMP", *_WORDS})
    starts = [cell[0] for cell in cells[1:3] if cell]
    return row if table.type == "MATRIX" else cells[0] + starts


def _has_sign(lexemes: list[Lexeme]) -> bool:
    return any(part.type == "SIGN" for part in lexemes)


def _unclear(lexeme: Lexeme) -> Lexeme:
    why = "it is unclear whether this belongs to what stands before it"
    return Lexeme("ERROR", why, lexeme.start, lexeme.end)


def _lines(lexemes: list[Lexeme]) -> list[tuple[int, list[Lexeme]]]:
    """The rows, with their numbers, joined where a side runs over from one to the next."""
    lines: list[tuple[int, list[Lexeme]]] = []
    last, signed = None, False
    for number, row in enumerate(split(lexemes, lambda part: part.type == "ROW")):
        for at, part in enumerate(row):
            if part.type == "SIGN" and any(p.type == "AMP" for p in row[max(at - 1, 0) : at + 2]):
                part.style = "aligned"
        seen = [part for part in row if part.type not in LAYOUT]
        if all(part.type in _PUNCTUATION for part in seen):
            if lines:
                lines[-1][1].extend(part for part in row if part.type == "LABEL")
            continue
        first, indented = seen[0], row[0].type in ("AMP", "GAP")
        run_on = [part for part in row if part.type == "LABEL"] + row[row.index(first) :]
        if not last or first.type in _WORDS or last.type in _PUNCTUATION | _WORDS:
            joined = bool(last) and first.type in ("ADD", "MUL") and not _has_sign(seen)
        elif last.type in _INFIX and last.text != ":":
            joined = True
            if (first.type, first.text) == (last.type, last.text):  # repeated after the break
                if first.type == "SIGN":
                    lines[-1][1].remove(last)
                else:
                    run_on.remove(first)
        elif first.type == "SIGN":
            joined = not signed
        elif _has_sign(_clauses(row, [])[0].lexemes):
            runs_on = first.text != "-" or not any(p.style == "aligned" for p in seen)
            joined = first.type in _INFIX and runs_on and (indented or first.text != "-")
        else:
            joined = first.type in _INFIX or signed
            if first.type not in _INFIX and not indented:
                run_on.insert(0, _unclear(first))
        if joined:
            lines[-1][1].extend(run_on)
        else:
            lines.append((number, row))
        last, signed = seen[-1], _has_sign(seen) or (joined and signed)
    return lines


def _clauses(line: list[Lexeme], labels: list[str]) -> list[_Clause]:
    """Cut a line at its words, gaps and punctuation. There is always a first clause."""
    clauses = [_Clause()]
    words: list[str] = []
    cut = None
    rest = _with_implications(line)[::-1]
    while rest:
        lexeme = rest.pop()
        current = clauses[-1].lexemes
        hungry = bool(current) and not cut and _wants_more(current)
        after = next((part for part in _ahead(rest) if part.type not in LAYOUT), None)
        if lexeme.type in ("GAP", "AMP"):
            if current and not hungry and after and (cut or after.type not in _INFIX):
                column = cut and cut.type == lexeme.type == "AMP"  # `&&` opens a new one
                cut = (
                    replace(lexeme, type="STOP")
                    if column or (cut and cut.type == "STOP")
                    else lexeme
                )
        elif lexeme.type == "COMMA" and rest and after is rest[-1] and after.type not in _WORDS:
            if current and not cut:
                current.append(lexeme)
        elif lexeme.type == "STOP" and rest and after is rest[-1] and after.type in OPERANDS:
            current.append(lexeme)
        elif lexeme.type in _PUNCTUATION or (lexeme.text == ":" and _ends_clause(clauses, after)):
            listing = after and "DOTS" in (after.type, current[-1].type if current else "")
            if listing and lexeme.type == "COMMA":
                current.append(lexeme)
            else:
                cut = replace(lexeme, type="STOP")
        elif lexeme.type == "GROUP" and _is_aside(lexeme, bool(cut), after is None):
            content = lexeme.parts[0]
            if all(part.type == "NUMBER" or part.type == "STOP" for part in content):
                labels.append("".join(part.text for part in content))
            else:
                cut = replace(lexeme, type="STOP")
                rest += [cut, *content[::-1]]
        elif _is_link(lexeme, hungry, after, bool(cut), not current):
            if lexeme.type == "LINK" and words and current:
                clauses[-1].remark, words = " ".join(words), []
            words.append(phrase(lexeme.text))
            cut = replace(lexeme, type="STOP")
        else:
            if words and current and lexeme.type in ("ADD", "MUL") and not _own_clause(rest):
                current.append(_unclear(lexeme))
                words = []
            elif (
                cut
                and current
                and cut.type in LAYOUT
                and not _own_clause([*rest[-_LOOKAHEAD:], lexeme])
            ):
                if cut.text == "wide" and _has_sign(current):
                    current.append(_unclear(lexeme))
            elif cut and current and not (lexeme.type == "SIGN" and not words):
                clauses.append(_Clause())
            if words:
                clauses[-1].lead = phrase(" ".join(words))
            clauses[-1].lexemes.append(lexeme)
            words, cut = [], None
    if clauses[-1].lexemes:
        clauses[-1].remark = " ".join(words) or clauses[-1].remark
    else:
        clauses[-1].lead = " ".join(words)
    return [part for clause in clauses for part in _at_commas(clause)]


def _with_implications(line: list[Lexeme]) -> list[Lexeme]:
    r"""A plain arrow between two relations, or before one, is an implication."""
    signs = [part for part in line if part.type == "SIGN"]
    first = next((part for part in line if part.type not in LAYOUT), None)
    for before, arrow, after in zip([None, *signs], signs, signs[1:], strict=False):
        follows = arrow is first or (before and before.text in _COMPARISONS)
        if arrow.text == "to" and follows and after.text in _COMPARISONS:
            arrow.type, arrow.text, arrow.parts = "LINK", "implies", []
    return line


def _wants_more(lexemes: list[Lexeme]) -> bool:
    last = next((part for part in reversed(lexemes) if part.type not in SCRIPTS), lexemes[0])
    return last.type in _INFIX | {"BIG", "FUNCTION", "INT", "COMMA"}


def _ahead(rest: list[Lexeme]) -> Iterator[Lexeme]:
    return itertools.islice(reversed(rest), _LOOKAHEAD)


def _own_clause(rest: list[Lexeme]) -> bool:
    """Whether a sign or a description comes before the next wide gap, showing a new clause."""
    ends = (part for part in _ahead(rest) if part.type in ("SIGN", *_WORDS) or part.text == "wide")
    mark = next(ends, None)
    if mark and mark.type == "WORDS":
        return phrase(mark.text).split(" ")[0] not in vocabulary.CONDITION_WORDS
    return mark is not None and mark.type == "SIGN"


def _ends_clause(clauses: list[_Clause], after: Lexeme | None) -> bool:
    clause = clauses[-1]
    return not after or not clause.lexemes or clause.lead in ("for all", "exists")


def _is_aside(group: Lexeme, apart: bool, last: bool) -> bool:
    r"""`\quad (3)`, `\quad (x > 0)` or `(\text{by symmetry})`."""
    types = {part.type for part in group.parts[0]}
    if group.text not in ("()", "[]") or not types:
        return False
    if apart:
        named = all(part.style == "roman" for part in group.parts[0])
        return named or bool(types & {"SIGN", *_WORDS}) or (last and types <= {"NUMBER", "STOP"})
    first = group.parts[0][0]
    return last and first.type in _WORDS and first.text.split(" ")[0] in ("by", "since", "because")


def _is_link(lexeme: Lexeme, hungry: bool, after: Lexeme | None, apart: bool, first: bool) -> bool:
    """Words separate clauses, unless they stand for a value."""
    if lexeme.type == "SYMBOL":  # a lone word, set apart
        ends = not after or after.type in _PUNCTUATION | _WORDS
        return apart and ends and lexeme.style == "roman" and len(lexeme.text) > 1
    if lexeme.type != "WORDS":
        return lexeme.type == "LINK"
    opens = first and after is not None and after.type not in _INFIX | SCRIPTS
    if phrase(lexeme.text).split(" ")[0] in vocabulary.LINKING_WORDS | {
        "subject",
        "such",
        "i.e",
        "since",
    }:
        return True
    return not hungry and (apart or opens or lexeme.text[0] in "([" or (first and not after))


def _at_commas(clause: _Clause) -> list[_Clause]:
    """Commas between relations separate them; other commas make a list on one side."""
    groups: list[list[Lexeme]] = [[]]
    waiting: list[Lexeme] = []  # items with no sign, each after its comma
    items: list[list[Lexeme]] = [[]]
    for part in clause.lexemes:
        items += [[]] * (part.type == "COMMA")
        items[-1].append(part)
    signed = False
    for item in items:
        signs = [part.text for part in item if part.type == "SIGN"]
        if not signs:
            waiting += item
            continue
        forward = len(waiting) > 1 and waiting[1].type in ("SYMBOL", "ACCENT") and signs[0] != "="
        if not signed or _between(groups[-1], item):
            groups[-1] += waiting + item
        elif forward:
            groups.append(waiting[1:] + item)
        else:
            groups[-1] += waiting
            groups.append(item[1:])
        waiting, signed = [], True
    groups[-1] += waiting
    groups[-1:] = _range_apart(groups[-1])
    clauses = [_Clause(lexemes=group) for group in groups if group] or [_Clause()]
    clauses[0].lead, clauses[-1].remark = clause.lead, clause.remark
    return clauses


def _between(before: list[Lexeme], item: list[Lexeme]) -> bool:
    """`0 < a, b < 1` bounds both."""
    if len(before) != 3 or len(item) != 4:
        return False
    shape = [part.text[0] if part.type == "SIGN" else part.type for part in before + item[1:3]]
    return shape == ["NUMBER", "<", "SYMBOL", "SYMBOL", "<"]


def _range_apart(lexemes: list[Lexeme]) -> list[list[Lexeme]]:
    """`y_i = x_i i = 1, ..., n`, with too little space to show where the range starts."""
    types = [part.type for part in lexemes]
    if types.count("SIGN") > 1:
        at = len(types) - types[::-1].index("SIGN") - 2
        ranges = types[at + 2 : at + 4] == ["NUMBER", "COMMA"] and "DOTS" in types[at:]
        if ranges and types[at] == "SYMBOL" and types[at - 1] not in _INFIX:
            return [lexemes[:at], lexemes[at:]]
    return [lexemes]


def _is_range(lexemes: list[Lexeme]) -> bool:
    sides = split(lexemes, lambda part: part.type == "SIGN")
    if len(sides) != 2 or not all(part.type in ("SYMBOL", "COMMA") for part in sides[0]):
        return False
    types = {part.type for part in sides[1]}
    return types <= _PLAIN and ("COMMA" in types or ("DOTS" in types and "ADD" not in types))


def _is_bound(lexemes: list[Lexeme]) -> bool:
    r"""`x > 0`, `|r| < 1`, `i \ne j` or `x \in S`."""
    signs = [part.text for part in lexemes if part.type == "SIGN"]
    if not signs or not set(signs) <= _BOUNDS:
        return False
    plain = lexemes[: lexemes.index(next(p for p in lexemes if p.type == "SIGN"))]
    return all(p.type in _PLAIN or p.text == "|" for p in (plain if "in" in signs else lexemes))


def _qualifies(clause: _Clause, main: _Clause | None) -> bool:
    if clause.lead:
        return clause.lead.strip("(").split(" ")[0] in vocabulary.CONDITION_WORDS
    if _is_range(clause.lexemes):
        return True
    return bool(main and _has_sign(main.lexemes) and _is_bound(clause.lexemes)) and not (
        main and _is_bound(main.lexemes)
    )


def _attach(clauses: list[_Clause], mains: list[_Clause]) -> None:
    """Sort a line's clauses into statements and their conditions."""
    early: list[_Clause] = []  # conditions that come before their statement
    qualifying = False
    for clause in clauses:
        more = qualifying and clause.lead in ("", "and") and bool(mains)
        more = more and (clause.lead == "and" or _is_bound(clause.lexemes))
        qualifying = more or _qualifies(clause, mains[-1] if mains else None)
        if not mains and qualifying and clause.lead and clause is not clauses[-1]:
            early.append(clause)
        elif mains and qualifying:
            for main in mains[-8:] if clause.lead in ("", "for", "for all") else mains[-1:]:
                main.conditions.append(clause)
        elif mains and not _has_sign(clause.lexemes) and _has_sign(mains[-1].lexemes):
            mains[-1].remark = f"{mains[-1].remark} {clause.lead} … {clause.remark}".strip()
        else:
            clause.conditions += early
            mains.append(clause)
            qualifying = False


def _continue(chain: _Clause, clause: _Clause) -> _Clause:
    """Add a row to a chain. A row's remark explains its own sign."""
    for part in (chain, clause):
        signs = [lexeme for lexeme in part.lexemes[-_LOOKAHEAD:] if lexeme.type == "SIGN"]
        note = part.remark if part is chain else f"{part.lead} {part.remark}".strip()
        if signs and note:
            signs[-1].parts.append(
                [replace(signs[-1], type="WORDS", text=note, style="", parts=[])]
            )
    chain.lexemes += clause.lexemes
    chain.remark = ""
    return chain


def _statement(clause: _Clause) -> Statement:
    conditions = tuple(map(_statement, clause.conditions))
    labels = tuple(dict.fromkeys(clause.labels))
    return Statement(
        _chain(clause.lexemes), clause.lead, conditions, clause.remark, labels, clause.row
    )


def _chain(lexemes: list[Lexeme]) -> Node:
    signs = [sign(part) for part in lexemes if part.type == "SIGN"]
    sides = [expression(side) for side in split(lexemes, lambda part: part.type == "SIGN")]
    children = [sides[0]]
    for at, (relation, side) in enumerate(zip(signs, sides[1:], strict=True)):
        if side is EMPTY and at + 1 < len(signs):
            stop = Node(Kind.WORDS, span=relation.span)
            side = Node(Kind.UNREAD, "two signs meet", (stop,), relation.span)
        children += [relation, side]
    return join(Kind.CHAIN, "", children) if signs else sides[0]
