"""Pair the brackets, and tell what each vertical bar is: an absolute value, a norm, the bar of a
conditional (MID), or an evaluation (AT).

A bracket with no partner spoils the sides between it and the edge of its step, and no others.
"""

from dataclasses import replace

from kernelproof.notes.letters import Lexeme
from kernelproof.notes.lexemes import MAX_NESTING, TOO_DEEP

LAYOUT = frozenset({"ROW", "AMP", "GAP", "LABEL"})
SCRIPTS = frozenset({"SUB", "SUP", "PRIME", "BANG"})
OPERANDS = frozenset(
    {"SYMBOL", "NUMBER", "DOTS", "GROUP", "ACCENT", "FRACTION", "BINOMIAL", "ROOT", "MATRIX"}
    | {"CASES", "EVALUATED", "MARK", "ERROR"}
)
_PAIRS = {"()", "[]", "{}", "<>"}


def nest(lexemes: list[Lexeme]) -> list[Lexeme]:
    """One level of a formula, with each pair of brackets made a GROUP."""
    if not any(lexeme.type in ("OPEN", "CLOSE", "BAR", "SIGN") for lexeme in lexemes):
        return lexemes
    found: list[Lexeme] = []
    for step in _steps(lexemes):
        found += _nest_step(step)
    return _bars(_angles(found))


def _steps(lexemes: list[Lexeme]) -> list[list[Lexeme]]:
    """No bracket reaches across a sign that is aligned, or that starts a row."""
    steps: list[list[Lexeme]] = [[]]
    for before, lexeme in zip([None, *lexemes], lexemes, strict=False):
        if before and before.type in ("AMP", "ROW") and lexeme.type == "SIGN":
            steps += [[lexeme], []]
        elif before and before.type == "SIGN" and lexeme.type == "AMP":
            steps += [[steps[-1].pop()] if steps[-1] else [], [lexeme]]
        else:
            steps[-1].append(lexeme)
    return steps


def _nest_step(lexemes: list[Lexeme]) -> list[Lexeme]:
    found: list[Lexeme] = []
    opened: list[int] = []
    row = 0  # where the sides start that a stray closing bracket would spoil
    for lexeme in lexemes:
        if lexeme.type == "OPEN":
            opened.append(len(found))
        if lexeme.type != "CLOSE":
            found.append(lexeme)
            row = len(found) if lexeme.type == "ROW" and not opened else row
        elif opened:
            at = opened.pop()
            found[at:] = [_group(found[at], found[at + 1 :], lexeme)]
        else:
            error = replace(lexeme, type="ERROR", text="this bracket closes nothing")
            found[row:] = [*_spoil(found[row:], error), error]
            row = len(found)
    if opened:
        error = replace(found[opened[0]], type="ERROR", text="this bracket is never closed")
        rest = [part for part in found[opened[0] :] if part.type != "OPEN"]
        found[opened[0] :] = [error, *_spoil(rest, error)]
    return found


def _spoil(lexemes: list[Lexeme], error: Lexeme) -> list[Lexeme]:
    found = []
    for lexeme in lexemes:
        splits = lexeme.type in ("SIGN", "COMMA")
        found += [error, lexeme, error] if splits else [lexeme]
    return found


def _group(left: Lexeme, content: list[Lexeme], right: Lexeme) -> Lexeme:
    pair = left.text if left.text == right.text else left.text + right.text
    interval = pair in ("(]", "[)") and sum(part.type == "COMMA" for part in content) == 1
    if not (pair in _PAIRS or left.text == right.text or interval):
        return Lexeme("ERROR", "the brackets do not match", left.start, right.end, "", [content])
    if pair == "|" and len(content) == 1 and (content[0].type, content[0].text) == ("GROUP", "|"):
        pair, content = "||", content[0].parts[0]
    if left.type == "OPEN":
        content = _bars(_angles(content))
    return Lexeme("GROUP", pair, left.start, right.end, "", [content])


def _angles(lexemes: list[Lexeme]) -> list[Lexeme]:
    """`<x, y>` is an inner product where a side of `<` or `>` would otherwise be missing."""
    found: list[Lexeme] = []
    at, commas = None, 0
    for index, lexeme in enumerate(lexemes):
        commas += lexeme.type == "COMMA"
        if lexeme.type == "SIGN":
            if lexeme.text == ">" and at is not None and commas == 1:
                after = lexemes[index + 1].type if index + 1 < len(lexemes) else ""
                if not _follows_operand(found, at) or after not in OPERANDS | {"ADD", "BAR"}:
                    found[at:] = [_group(replace(found[at], type="OPEN"), found[at + 1 :], lexeme)]
                    at = None
                    continue
            at, commas = len(found) if lexeme.text == "<" else None, 0
        found.append(lexeme)
    return found


def _follows_operand(found: list[Lexeme], at: int) -> bool:
    """Whether a value ends just before a place. The limits of a sum are no value."""
    while at and found[at - 1].type in SCRIPTS | LAYOUT:
        at -= 1
    if at and found[at - 1].text == "cdot":  # the placeholder in `\|\cdot\|`
        return at > 1 and found[at - 2].type == "BAR"
    return bool(at) and found[at - 1].type in OPERANDS


def _bars(lexemes: list[Lexeme]) -> list[Lexeme]:
    """Of the ways to read the bars, the first that leaves none over, or else the usual one."""
    if not any(lexeme.type == "BAR" for lexeme in lexemes):
        return lexemes
    readings = []
    for doubled, facing in ((True, True), (True, False), (False, False)):
        readings.append(_pair_bars(lexemes, doubled, facing))
        if not any(lexeme.type in ("MID", "ERROR") for lexeme in readings[-1]):
            return readings[-1]
    return readings[1]


def _pair_bars(lexemes: list[Lexeme], doubled: bool, facing: bool) -> list[Lexeme]:
    found: list[Lexeme] = []
    opened: list[int] = []
    rest = lexemes[::-1]
    while rest:
        bar = rest.pop()
        if bar.type != "BAR":
            if bar.type == "SIGN":  # which no absolute value contains
                opened.clear()
            found.append(bar)
            continue
        after_value = _follows_operand(found, len(found))
        closes = found[opened[-1]].text if opened and after_value else ""
        twin = rest and rest[-1].type == "BAR" and bar.text == rest[-1].text == "|"
        if doubled and twin and closes != "|":
            bar = replace(bar, text="||", end=rest.pop().end)
        if bar.text == closes and not (facing and bar.style == "left"):
            at = opened.pop()
            found[at:] = [_group(found[at], _unpaired(found[at + 1 :]), bar)]
        elif after_value and bar.text == "|" and rest and rest[-1].type in ("SUB", "SUP"):
            found.append(replace(bar, type="AT"))
        elif len(opened) >= MAX_NESTING:
            return [replace(bar, type="ERROR", text=TOO_DEEP)]
        else:
            opened.append(len(found))
            found.append(bar)
    return _unpaired(found)


def _unpaired(lexemes: list[Lexeme]) -> list[Lexeme]:
    return [replace(part, type="MID") if part.type == "BAR" else part for part in lexemes]
