"""Notes as a sequence of sentences, each with its formulas and the words around them.

A sentence runs across displays and the blank lines around them. In its text, the n-th statement
appears as ⟦n⟧.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from kernelproof.notes import lexicon
from kernelproof.notes.document import Formula, Paragraph, Source
from kernelproof.notes.lexicon import Cue
from kernelproof.notes.names import keys_of, name_of
from kernelproof.notes.notation import Habits, tidy
from kernelproof.notes.syntax import EMPTY, Kind, Node, Statement

SLOT = re.compile(r"⟦(\d+)⟧")
_STOP = re.compile(r"(?<!\b\w\.\w)(?<!\beq)(?<!\bEq)(?<!\bcf)(?<!\bresp)(?<!\bvs)[.?!](?:\s+|$)")
_CONTINUES = re.compile(r"\W*(?:where|here|with|in which)\b", re.IGNORECASE)
_MAX_STATEMENTS = 60  # in a sentence; a list of formulas with no full stop is cut


@dataclass(eq=False)
class Mention:
    """A statement where it stands."""

    statement: Statement
    tree: Node  # tidied
    formula: Formula
    source: Source
    cue: Cue = Cue.NONE
    solving: bool = False  # the words before it speak of imposing or solving an equation
    adjoins: bool = False  # no words stand between it and the formula before
    by_chance: bool = False  # it holds "with probability" so much
    trailing: bool = False  # it qualifies an earlier formula of its sentence


@dataclass(eq=False)
class Sentence:
    section: int
    context: bool = False  # from a comment or a context file
    fresh: bool = False  # opens a list item
    text: str = ""
    mentions: list[Mention] = field(default_factory=list)


def sentences(paragraphs: Iterable[Paragraph], habit: Habits) -> list[Sentence]:
    found: list[Sentence] = []
    section, closed = 0, True

    def current(paragraph: Paragraph, joins: bool) -> Sentence:
        context = paragraph.kind == "context"
        if (
            not found
            or not joins
            or found[-1].context != context
            or len(found[-1].mentions) > _MAX_STATEMENTS
        ):
            found.append(Sentence(section, context, paragraph.kind == "item" and starts))
        return found[-1]

    for paragraph in paragraphs:
        section += paragraph.kind == "heading"
        starts = True
        for piece in paragraph.pieces:
            if isinstance(piece, Formula):
                after_words = bool(found) and not found[-1].text.rstrip(" .,").endswith("⟧")
                joins = (after_words or not closed) if piece.display else not (closed or starts)
                sentence = current(paragraph, joins and not (starts and paragraph.kind != "text"))
                _add(sentence, piece, paragraph.source, habit)
                closed, starts = piece.closing == ".", False
                continue
            for words, stops in _split(piece.text):
                if not words.strip():
                    closed |= stops
                    continue
                opening = words.lstrip()[0]
                carries_on = not closed and not (
                    starts and (opening.isupper() or paragraph.kind != "text")
                )
                joins = carries_on or bool(
                    _CONTINUES.match(words)
                    and found
                    and found[-1].mentions
                    and paragraph.kind == "text"
                    and not words.lstrip().startswith("With")
                )
                sentence = current(paragraph, joins)
                sentence.text += " " * starts + re.sub(r"[\s⟦⟧]+", " ", words.lower()) + "." * stops
                closed, starts = stops, False
        closed |= paragraph.kind in ("heading", "context")
    for sentence in found:
        _find_cues(sentence)
    return found


def _split(text: str) -> Iterator[tuple[str, bool]]:
    *whole, rest = _STOP.split(text)
    yield from ((part, True) for part in whole)
    yield rest, False


def _add(sentence: Sentence, formula: Formula, source: Source, habit: Habits) -> None:
    for place, statement in enumerate(formula.statements):
        lead = statement.lead or ("," if place else "")
        sentence.text += f"{' ' + lead if lead else ''} ⟦{len(sentence.mentions)}⟧"
        sentence.text += f" {statement.remark.lower()} " if statement.remark else ""
        sentence.mentions.append(Mention(statement, tidy(statement.tree, habit), formula, source))
    sentence.text += formula.closing


def cue_of(words: str) -> Cue:
    """The last cue decides, except that a mere "for" or "with" does not undo a claim."""
    last = {
        cue: max(match.end() for match in matches)
        for cue, pattern in lexicon.CUES.items()
        if (matches := list(pattern.finditer(words)))
    }
    aside = last.get(Cue.ASIDE)
    if aside is not None and len(last) > 1 and len(words[aside:].split()) > 3:
        del last[Cue.ASIDE]
    return max(last, key=lambda cue: (last[cue], cue.value), default=Cue.NONE)


def _find_cues(sentence: Sentence) -> None:
    """A formula takes the cue of the words before it, or shares that of the formula before."""
    pieces = SLOT.split(sentence.text)[::2]
    cue, trailing, after_main, after_display, clause = Cue.NONE, False, False, False, ""
    for words, mention in zip(pieces, sentence.mentions, strict=False):
        display, length = mention.formula.display, len(words.strip(" ,").split())
        own = lexicon.LEADS.get(mention.statement.lead) or cue_of(words)
        side = cue in (Cue.CASE, Cue.ASIDE)
        if own is not Cue.NONE:
            qualifies = own is Cue.ASIDE and not re.search(r"\b(such|so) that|satisfies", words)
            qualifies &= not display or length < 2 or bool(re.search(r"\bw?here\b", words))
            cue, trailing = own, after_main and (qualifies or (own is Cue.CASE and length < 4))
        elif (
            (length > 2 and (after_display or (side and ("," in words or display))))
            or "." in words
            or (
                display
                and not after_display
                and (":" in words or (side and "," in words and not trailing))
            )
        ):
            cue, trailing = Cue.NONE, False
        clause = words if after_display and length > 1 else f"{clause}⟦0⟧{words}"
        mention.cue, mention.trailing = Cue.ASSUME if sentence.context else cue, trailing
        mention.adjoins = not length
        mention.solving = bool(lexicon.SOLVING.search(clause))
        after_display = display
        after_main |= display or (cue in (Cue.CLAIM, Cue.NONE) and mention.tree.kind is Kind.CHAIN)
    for mention, words in zip(sentence.mentions, pieces[1:], strict=False):
        mention.by_chance = bool(lexicon.BY_CHANCE.match(words))
    for premise, conclusion in pairwise(sentence.mentions):  # 0 < α < C ⇒ m = 1
        implied = conclusion.statement.lead == "implies" and premise.statement.lead != "implies"
        sides = premise.tree.children[::2] if premise.tree.kind is Kind.CHAIN else (EMPTY,)
        if implied and all(name_of(side) or side.kind is Kind.NUMBER for side in sides):
            premise.cue = Cue.CASE
            conclusion.cue = conclusion.cue if len(keys_of(conclusion.tree)) > 2 else Cue.CASE


def in_order(sentence: Sentence) -> list[Mention]:
    """With each "where ..." before the formula that it explains."""
    ordered: list[Mention] = []
    anchor, last = 0, None
    for mention in sentence.mentions:
        if mention.trailing:
            ordered.insert(anchor, mention)
            anchor += 1
            continue
        if mention.formula is not last and (
            mention.formula.display or mention.tree.kind is Kind.CHAIN
        ):
            anchor, last = len(ordered), mention.formula
        ordered.append(mention)
    return ordered
