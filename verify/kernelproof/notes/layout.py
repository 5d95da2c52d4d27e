"""The top level of a formula: which statements its rows, gaps, commas and words make.

Rows are first joined where a side runs on. Each line is then cut into clauses, and a clause either
continues a chain, qualifies a statement, or is a statement of its own. Where it is unclear whether
something belongs to a side, the side is left unread: cut short, it could be refuted.
"""

import itertools
import re
from dataclasses import replace

from kernelproof.notes import vocabulary
from kernelproof.notes.brackets import LAYOUT, OPERANDS, SCRIPTS, nest
from kernelproof.notes.clauses import (
    COMPARISONS,
    INFIX,
    LOOKAHEAD,
    PUNCTUATION,
    WORDS,
    Clause,
    cut_line,
    has_sign,
    unclear,
)
from kernelproof.notes.expressions import expression, sign, split
from kernelproof.notes.grammar import join
from kernelproof.notes.letters import Lexeme
from kernelproof.notes.syntax import EMPTY, Kind, Node, Statement

_CONNECTIVES = {"and", "or", "implies", "iff", "where", "with", "subject to"}
_BOUNDS = COMPARISONS - {"=", ":="} | {"in", "notin"}
_TAG = re.compile(r"\d+(\.\d+)*[a-d]?|\*+|dagger|ii|iii|iv")
_PLAIN = {"SYMBOL", "NUMBER", "SIGN", "COMMA", "DOTS", "SUB", "ACCENT", "PRIME", "ADD"}


def statements(lexemes: list[Lexeme]) -> tuple[Statement, ...]:
    found: list[Clause] = []
    chain = None  # the statement that a row starting with a sign continues
    lead = ""  # words on a row of their own
    for row, line in _lines(nest(_unwrapped(lexemes))):
        labels = [part.text for part in line if part.type == "LABEL"]
        clauses = cut_line([part for part in line if part.type != "LABEL"], labels)
        if not clauses[0].lexemes:
            lead = clauses[0].lead
            continue
        clauses[0].lead, lead = clauses[0].lead or lead, ""
        if clauses[-1].remark in _CONNECTIVES:
            lead, clauses[-1].remark = clauses[-1].remark, ""
        mains: list[Clause] = []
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
        alone = all(part.type in WORDS | LAYOUT | PUNCTUATION for part in around)
        layout = lexeme.type == "CASES" or (lexeme.type == "MATRIX" and lexeme.text == "array")
        if layout and alone and has_sign(_first_cell(lexeme)):
            found += lexeme.parts[0]
        else:
            found.append(lexeme)
    return found


def _first_cell(table: Lexeme) -> list[Lexeme]:
    """With what follows its `&`, which in a table of equations is the sign."""
    row = list(itertools.dropwhile(lambda part: part.type in LAYOUT, table.parts[0]))
    cells = split(row, lambda part: part.type in {"AMP", *WORDS})
    starts = [cell[0] for cell in cells[1:3] if cell]
    return row if table.type == "MATRIX" else cells[0] + starts


def _lines(lexemes: list[Lexeme]) -> list[tuple[int, list[Lexeme]]]:
    """The rows, with their numbers, joined where a side runs over from one to the next."""
    lines: list[tuple[int, list[Lexeme]]] = []
    last, signed = None, False
    for number, row in enumerate(split(lexemes, lambda part: part.type == "ROW")):
        _tag(row)
        for at, part in enumerate(row):
            if part.type == "SIGN" and any(p.type == "AMP" for p in row[max(at - 1, 0) : at + 2]):
                part.style = "aligned"
        seen = [part for part in row if part.type not in LAYOUT]
        if all(part.type in PUNCTUATION for part in seen):
            if lines:
                lines[-1][1].extend(part for part in row if part.type == "LABEL")
            continue
        first, indented = seen[0], row[0].type in ("AMP", "GAP")
        run_on = [part for part in row if part.type == "LABEL"] + row[row.index(first) :]
        if not last or first.type in WORDS or last.type in PUNCTUATION | WORDS:
            joined = bool(last) and first.type in ("ADD", "MUL") and not has_sign(seen)
        elif last.type in INFIX and last.text != ":":
            joined = True
            if (first.type, first.text) == (last.type, last.text):  # repeated after the break
                if first.type == "SIGN":
                    lines[-1][1].remove(last)
                else:
                    run_on.remove(first)
        elif first.type == "SIGN":
            joined = not signed
        elif has_sign(cut_line(row, [])[0].lexemes):
            runs_on = first.text != "-" or not any(p.style == "aligned" for p in seen)
            joined = first.type in INFIX and runs_on and (indented or first.text != "-")
        else:
            joined = first.type in INFIX or signed
            if first.type not in INFIX and not indented:
                run_on.insert(0, unclear(first))
        if joined:
            lines[-1][1].extend(run_on)
        else:
            lines.append((number, row))
        last, signed = seen[-1], has_sign(seen) or (joined and signed)
    return lines


def _tag(row: list[Lexeme]) -> None:
    r"""Make a label of a number typed by hand: `\quad (2a)`, `\dots\dots (*)` or `--- (1)`."""
    if len(row) < 3 or (row[-1].type, row[-1].text) != ("GROUP", "()"):
        return
    tag = "".join(part.text if not part.parts else "?" for part in row[-1].parts[0])
    before = len(row) - 1
    while before > 1 and (row[before - 1].type in ("GAP", "DOTS") or row[before - 1].text == "-"):
        before -= 1
    leader = [part.type for part in row[before:-1]]
    if not _TAG.fullmatch(tag) or row[before - 1].type not in OPERANDS | SCRIPTS | PUNCTUATION:
        return
    if leader.count("ADD") > 1 or (
        leader and "ADD" not in leader and not _counts_down(row, leader)
    ):
        row[before:] = [replace(row[-1], type="LABEL", text=tag, parts=[])]
    elif not leader and tag.isdigit() and row[-1].start - row[-2].end > 1:  # or a factor
        row.insert(-1, unclear(row[-1]))


def _counts_down(row: list[Lexeme], leader: list[str]) -> bool:
    r"""Whether the dots are those of `n(n-1) \cdots (1)`."""
    return leader == ["DOTS"] and row[-3].type == "GROUP"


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


def _qualifies(clause: Clause, main: Clause | None) -> bool:
    if clause.lead:
        return clause.lead.strip("(").split(" ")[0] in vocabulary.CONDITION_WORDS
    if _is_range(clause.lexemes):
        return True
    return bool(main and has_sign(main.lexemes) and _is_bound(clause.lexemes)) and not (
        main and _is_bound(main.lexemes)
    )


def _attach(clauses: list[Clause], mains: list[Clause]) -> None:
    """Sort a line's clauses into statements and their conditions."""
    early: list[Clause] = []  # conditions that come before their statement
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
        elif mains and not has_sign(clause.lexemes) and has_sign(mains[-1].lexemes):
            mains[-1].remark = f"{mains[-1].remark} {clause.lead} … {clause.remark}".strip()
        else:
            clause.conditions += early
            mains.append(clause)
            qualifying = False


def _continue(chain: Clause, clause: Clause) -> Clause:
    """Add a row to a chain. A row's remark explains its own sign."""
    for part in (chain, clause):
        signs = [lexeme for lexeme in part.lexemes[-LOOKAHEAD:] if lexeme.type == "SIGN"]
        note = part.remark if part is chain else f"{part.lead} {part.remark}".strip()
        if signs and note:
            signs[-1].parts.append(
                [replace(signs[-1], type="WORDS", text=note, style="", parts=[])]
            )
    chain.lexemes += clause.lexemes
    chain.remark = ""
    return chain


def _statement(clause: Clause) -> Statement:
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
