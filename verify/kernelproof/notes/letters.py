"""Runs of single characters, and what they spell: a number, a product, a name, words or a gap."""

import re
from dataclasses import dataclass, field

from kernelproof.notes import vocabulary as v
from kernelproof.notes.tokens import Stream, Token

_WORD = re.compile(r"[A-Za-z][a-z]{3,}(?:[A-Z][a-z]+)*")
_ENDS_IN_FUNCTION = re.compile(r"([A-Za-z])(log|exp|ln|sin|cos)|([a-z]{1,2})(Var|Cov)")


@dataclass(slots=True)
class Lexeme:
    type: str
    text: str
    start: int
    end: int
    style: str = ""  # a symbol's font, or which way a bar faces
    parts: list[list["Lexeme"]] = field(default_factory=list)  # arguments, or a group's content


class Speller:
    """Takes tokens from `stream`, and adds the lexemes that they make to `found`."""

    def __init__(self, tokens: list[Token], style: str) -> None:
        self.stream, self.style = Stream(tokens), style
        self.found: list[Lexeme] = []
        self.start = 0  # of the lexeme being read

    def add(self, type: str, text: str = "", *parts: list[Lexeme], style: str = "") -> None:
        end = max(self.start, self.stream.end)
        self.found.append(Lexeme(type, text, self.start, end, style, list(parts)))

    def last(self, type: str, *texts: str) -> bool:
        found = self.found
        return bool(found) and found[-1].type == type and (not texts or found[-1].text in texts)

    def number(self, text: str) -> None:
        stream = self.stream
        while stream.touches() and (is_digit(stream.peek()) or stream.peek() == "."):
            token = next(stream)
            if token.text == "." and (
                "." in text or not (stream.touches() and is_digit(stream.peek()))
            ):
                stream.push([token])
                stream.end = token.start
                break
            text += token.text
        if self.last("NUMBER") or (self.last("COMMA") and re.fullmatch(r"0\d+", text)):
            self.add("ERROR", "these digits may belong to the number before them")
        elif self.style in ("bold", "bb") and text in ("0", "1"):
            self.add("SYMBOL", text, style=self.style)
        else:
            self.add("NUMBER", "0" + text if text[0] == "." else text)

    def letters(self, first: Token) -> None:
        """A run of letters is a product, unless it spells a name."""
        run = [first]
        while (
            self.stream.touches() and self.stream.peek().isascii() and self.stream.peek().isalpha()
        ):
            run.append(next(self.stream))
        word = "".join(token.text for token in run)
        if ending := _ENDS_IN_FUNCTION.fullmatch(word):
            count = len(ending[1] or ending[3])
            self.symbols(run[:count])
            self.start, word = run[count].start, word[count:]
        known = word in v.NAMES or word in v.FUNCTION_NAMES or word in v.BIG_OPERATORS
        if word in v.LINKING_WORDS and (len(word) > 2 or word in ("if", "or")):
            self.add("WORDS", word)
        elif known or _WORD.fullmatch(word):
            self.name(word, "roman")
        else:
            self.symbols(run)

    def symbols(self, run: list[Token]) -> None:
        self.found += [Lexeme("SYMBOL", t.text, t.start, t.end, self.style) for t in run]

    def name(self, word: str, style: str) -> None:
        if word in ("max", "min") and self.last("SYMBOL", "arg"):
            self.start, word = self.found.pop().start, "arg" + word
        if word in v.BIG_OPERATORS:
            self.add("BIG", v.BIG_OPERATORS[word])
        elif word in v.FUNCTION_NAMES:
            self.add("FUNCTION", v.FUNCTION_NAMES[word])
        elif re.fullmatch("d[r-z]", word):
            self.add("SYMBOL", "d", style="roman")
            self.add("SYMBOL", word[1])
        else:
            self.add("SYMBOL", word, style="" if word == "e" else style)

    def phrase(self, phrase: str, spaced: bool) -> None:
        phrase = re.sub(r"^arg (max|min)$", r"arg\1", phrase)
        applied = self.stream.peek() in ("(", "[", r"\left", "_", "^")
        if not phrase:
            self.gap(r"\;")
        elif (
            phrase.lower() in v.LINKING_WORDS
            or not re.fullmatch(r"[^\W\d][\w-]*|const\.", phrase)
            or (spaced and not applied and len(phrase) > 1 and phrase not in v.FUNCTION_NAMES)
        ):
            self.add("WORDS", phrase)
        else:
            self.name(phrase.rstrip("."), "bold" if self.style == "bold" else "roman")

    def gap(self, text: str) -> None:
        """Spaces separate things once they add up to half a quad."""
        width = 0
        while True:
            width += v.SPACES[text]
            if text == r"\hspace":
                self.stream.skip("*")
                self.stream.argument()
            elif text in (r"\hskip", r"\kern"):
                while self.stream.peek() in list("-.0123456789"):
                    next(self.stream)
                self.stream.argument()  # the two letters of the unit
                self.stream.argument()
            if self.stream.peek() not in v.SPACES:
                break
            text = next(self.stream).text
        if width >= 10:
            self.add("GAP", "wide" if width >= 18 else "")


def is_digit(text: str) -> bool:
    return len(text) == 1 and "0" <= text <= "9"
