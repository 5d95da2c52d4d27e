"""Cut one line of a formula into clauses, at its words, gaps and punctuation."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from kernelproof.notes import vocabulary
from kernelproof.notes.brackets import LAYOUT, OPERANDS, SCRIPTS
from kernelproof.notes.expressions import phrase
from kernelproof.notes.letters import Lexeme

LOOKAHEAD = 500
INFIX = {"ADD", "MUL", "SIGN"}
PUNCTUATION = {"COMMA", "SEMI", "STOP"}
WORDS = {"WORDS", "LINK"}
COMPARISONS = {"=", ":=", "<", "<=", ">", ">=", "!="}


@dataclass(slots=True)
class Clause:
    lead: str = ""
    lexemes: list[Lexeme] = field(default_factory=list)
    remark: str = ""
    conditions: list["Clause"] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    row: int = 0


def cut_line(line: list[Lexeme], labels: list[str]) -> list[Clause]:
    """Cut a line at its words, gaps and punctuation. There is always a first clause."""
    cutter = _Cutter(_with_implications(line)[::-1], labels)
    return [part for clause in cutter.run() for part in _at_commas(clause)]


@dataclass(slots=True)
class _Cutter:
    rest: list[Lexeme]  # the next lexeme is last
    labels: list[str]
    clauses: list[Clause] = field(default_factory=lambda: [Clause()])
    words: list[str] = field(default_factory=list)  # since the last clause
    # What stands between the last clause and what follows. Only a `stop` surely separates them.
    cut: Literal["", "column", "narrow", "wide", "stop"] = ""

    @property
    def current(self) -> list[Lexeme]:
        return self.clauses[-1].lexemes

    def run(self) -> list[Clause]:
        while self.rest:
            lexeme = self.rest.pop()
            after = next((part for part in _ahead(self.rest) if part.type not in LAYOUT), None)
            hungry = bool(self.current) and not self.cut and _wants_more(self.current)
            if lexeme.type in ("GAP", "AMP"):
                if self.current and not hungry and after and (self.cut or after.type not in INFIX):
                    self.space(lexeme)
            elif lexeme.type in PUNCTUATION or (lexeme.text == ":" and self.ends(after)):
                self.punctuation(lexeme, after)
            elif lexeme.type == "GROUP" and _is_aside(lexeme, bool(self.cut), after is None):
                self.aside(lexeme)
            elif _is_link(lexeme, hungry, after, bool(self.cut), not self.current):
                if lexeme.type == "LINK" and self.words and self.current:
                    self.clauses[-1].remark, self.words = " ".join(self.words), []
                self.words.append(phrase(lexeme.text))
                self.cut = "stop"
            else:
                self.mathematics(lexeme)
        if self.current:
            self.clauses[-1].remark = " ".join(self.words) or self.clauses[-1].remark
        else:
            self.clauses[-1].lead = " ".join(self.words)
        return self.clauses

    def space(self, lexeme: Lexeme) -> None:
        if lexeme.type == "AMP":
            self.cut = "stop" if self.cut else "column"
        elif self.cut != "stop":
            self.cut = "wide" if lexeme.text == "wide" else "narrow"

    def ends(self, after: Lexeme | None) -> bool:
        """Whether a colon is punctuation."""
        return not after or not self.current or self.clauses[-1].lead in ("for all", "exists")

    def punctuation(self, lexeme: Lexeme, after: Lexeme | None) -> None:
        """A comma with no gap after it is left to `_at_commas`; such a full stop multiplies."""
        following = after.type if after else ""
        touching = bool(self.rest) and after is self.rest[-1]
        if lexeme.type == "COMMA":
            listing = "DOTS" in (following, *(part.type for part in self.current[-1:]))
            inside = (touching and following not in WORDS) or (listing and bool(after))
        else:
            inside = lexeme.type == "STOP" and touching and following in OPERANDS
        if inside and self.current and not self.cut:
            self.current.append(lexeme)
        else:
            self.cut = "stop"

    def aside(self, group: Lexeme) -> None:
        content = group.parts[0]
        if all(part.type in ("NUMBER", "STOP") for part in content):
            self.labels.append("".join(part.text for part in content))
        else:
            self.cut = "stop"
            self.rest += [replace(group, type="SEMI"), *content[::-1]]

    def mathematics(self, lexeme: Lexeme) -> None:
        """Add to the clause in hand, or start the next."""
        if self.cut and self.current:
            own = _own_clause([*self.rest[-LOOKAHEAD:], lexeme])
            if self.words and lexeme.type in ("ADD", "MUL") and not own:
                self.current.append(unclear(lexeme))
                self.words = []
            elif self.cut == "wide" and not own and has_sign(self.current):
                self.current.append(unclear(lexeme))
            elif (self.cut == "stop" or own) and (self.words or lexeme.type != "SIGN"):
                self.clauses.append(Clause())
        if self.words:
            self.clauses[-1].lead = phrase(" ".join(self.words))
        self.current.append(lexeme)
        self.words, self.cut = [], ""


def has_sign(lexemes: list[Lexeme]) -> bool:
    return any(part.type == "SIGN" for part in lexemes)


def unclear(lexeme: Lexeme) -> Lexeme:
    why = "it is unclear whether this belongs to what stands before it"
    return Lexeme("ERROR", why, lexeme.start, lexeme.end)


def _with_implications(line: list[Lexeme]) -> list[Lexeme]:
    r"""A plain arrow between two relations, or before one, is an implication."""
    signs = [part for part in line if part.type == "SIGN"]
    first = next((part for part in line if part.type not in LAYOUT), None)
    for before, arrow, after in zip([None, *signs], signs, signs[1:], strict=False):
        follows = arrow is first or (before and before.text in COMPARISONS)
        if arrow.text == "to" and follows and after.text in COMPARISONS:
            arrow.type, arrow.text, arrow.parts = "LINK", "implies", []
    return line


def _wants_more(lexemes: list[Lexeme]) -> bool:
    last = next((part for part in _ahead(lexemes) if part.type not in SCRIPTS), lexemes[0])
    return last.type in INFIX | {"BIG", "FUNCTION", "INT", "COMMA"}


def _ahead(rest: list[Lexeme]) -> Iterator[Lexeme]:
    return itertools.islice(reversed(rest), LOOKAHEAD)


def _own_clause(rest: list[Lexeme]) -> bool:
    """Whether a sign or a description comes before the next wide gap, showing a new clause."""
    ends = (part for part in _ahead(rest) if part.type in ("SIGN", *WORDS) or part.text == "wide")
    mark = next(ends, None)
    if mark and mark.type == "WORDS":
        return phrase(mark.text).split(" ")[0] not in vocabulary.CONDITION_WORDS
    return mark is not None and mark.type == "SIGN"


def _is_aside(group: Lexeme, apart: bool, last: bool) -> bool:
    r"""`\quad (3)`, `\quad (x > 0)` or `(\text{by symmetry})`."""
    types = {part.type for part in group.parts[0]}
    if group.text not in ("()", "[]") or not types:
        return False
    if apart:
        named = all(part.style == "roman" for part in group.parts[0])
        return named or bool(types & {"SIGN", *WORDS}) or (last and types <= {"NUMBER", "STOP"})
    first = group.parts[0][0]
    return last and first.type in WORDS and first.text.split(" ")[0] in ("by", "since", "because")


def _is_link(lexeme: Lexeme, hungry: bool, after: Lexeme | None, apart: bool, first: bool) -> bool:
    """Words separate clauses, unless they stand for a value."""
    if lexeme.type == "SYMBOL":  # a lone word, set apart
        ends = not after or after.type in PUNCTUATION | WORDS
        return apart and ends and lexeme.style == "roman" and len(lexeme.text) > 1
    if lexeme.type != "WORDS":
        return lexeme.type == "LINK"
    opens = first and after is not None and after.type not in INFIX | SCRIPTS
    if phrase(lexeme.text).split(" ")[0] in vocabulary.LINKING_WORDS | {
        "subject",
        "such",
        "i.e",
        "since",
    }:
        return True
    return not hungry and (apart or opens or lexeme.text[0] in "([" or (first and not after))


def _at_commas(clause: Clause) -> list[Clause]:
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
    clauses = [Clause(lexemes=group) for group in groups if group] or [Clause()]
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
        if ranges and types[at] == "SYMBOL" and types[at - 1] not in INFIX:
            return [lexemes[:at], lexemes[at:]]
    return [lexemes]
