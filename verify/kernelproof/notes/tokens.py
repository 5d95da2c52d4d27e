"""Text as TeX sees it: commands and single characters, each with its place in the source.

Unicode mathematics is respelt here (`²` as `^{2}`, `ℝ` as `\\mathbb R`), so that everything
downstream meets one spelling.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate, islice
from typing import NamedTuple

from kernelproof.notes import vocabulary

PARAGRAPH = r"\par"
_TOKEN = re.compile(r"(\s+)|\\[A-Za-z]+|\\.|.", re.DOTALL)
_LOOKAHEAD = 16
_FONTS = {"DOUBLE-STRUCK": r"\mathbb", "BOLD": r"\mathbf", "SCRIPT": r"\mathcal"}
_SILENT = {*vocabulary.FONTS, *vocabulary.DROPPED}
_INVISIBLE = dict.fromkeys("\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff", "")
_PASTED = str.maketrans(_INVISIBLE | {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi"})
_SCRIPTS = {"<super>": "^", "<sub>": "_"}


class Token(NamedTuple):
    text: str
    start: int
    end: int
    space: str = ""  # the white space before it: "", a blank or a line break


def tokenize(text: str, start: int, end: int) -> Iterator[Token]:
    space = ""
    for match in _TOKEN.finditer(text, start, end):
        if not match[1]:
            word = match[0]
            yield Token("\\ " if word[1:].isspace() else word, *match.span(), space)
            space = ""
        elif match[1].count("\n") > 1:
            yield Token(PARAGRAPH, *match.span())
        else:
            space = "\n" if "\n" in match[1] else " "


class Stream:
    """Tokens that can be looked at before they are taken, and put back."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self._rest = iter(tokens)
        self.pending: list[Token] = []  # the next token is last
        self.end = 0  # of the last token taken

    def __iter__(self) -> "Stream":
        return self

    def __next__(self) -> Token:
        token = self.pending.pop() if self.pending else next(self._rest)
        self.end = token.end
        return token

    def peek(self) -> str:
        if not self.pending and (token := next(self._rest, None)):
            self.pending.append(token)
        return self.pending[-1].text if self.pending else ""

    def touches(self) -> bool:
        """Whether a token comes next, with no space before it."""
        return bool(self.peek()) and not self.pending[-1].space

    def skip(self, text: str) -> bool:
        return self.peek() == text and bool(next(self))

    def push(self, tokens: list[Token]) -> None:
        self.pending.extend(reversed(tokens))

    def sees(self, pattern: str) -> list[str]:
        """The texts of the next few tokens, with their spaces, if together they fit the pattern."""
        end, ahead = self.end, list(islice(self, _LOOKAHEAD))
        self.push(ahead)
        self.end = end
        texts = [" " * bool(token.space) + token.text for token in ahead]
        match = re.match(pattern, "".join(texts))
        lengths = list(accumulate(map(len, texts)))
        return texts[: lengths.index(match.end()) + 1] if match and match.end() in lengths else []

    def take(self, pattern: str) -> str:
        texts = self.sees(pattern)
        list(islice(self, len(texts)))
        return "".join(texts)

    def until(self, *closers: str) -> list[Token]:
        """The tokens before the next closer outside braces, which is taken too."""
        found: list[Token] = []
        depth = 0
        for token in self:
            if depth <= 0 and token.text in closers:
                break
            depth += (token.text == "{") - (token.text == "}")
            found.append(token)
        return found

    def argument(self) -> list[Token]:
        if self.skip("{"):
            return self.until("}")
        return [next(self)] if self.peek() not in ("", "}") else []

    def option(self) -> list[Token] | None:
        return self.until("]", PARAGRAPH) if self.skip("[") else None

    def environment(self) -> list[Token]:
        r"""The tokens before the `\end` of the environment in hand, which is taken too."""
        tokens, depth = [], 1
        for token in self:
            depth += (token.text == r"\begin") - (token.text == r"\end")
            if not depth:
                self.argument()
                break
            tokens.append(token)
        return tokens

    def name(self) -> str:
        """An argument that is a label, a file or the name of an environment."""
        return "".join(" " * bool(token.space) + token.text for token in self.argument()).strip()


def words(tokens: list[Token]) -> str:
    """What a run of text prints, roughly."""
    stream = Stream(tokens)
    parts = []
    for token in stream:
        parts.append(" " * bool(token.space))
        if token.text in vocabulary.REFERENCES:
            parts.append(f"({stream.name()})")
        elif token.text in vocabulary.SPACES:
            parts.append(" ")
        elif token.text in vocabulary.DROPPED_WITH_ARGUMENT:
            stream.argument()
        elif token.text not in ("{", "}", "$") and token.text not in _SILENT:
            parts.append(token.text.removeprefix("\\"))
    return " ".join("".join(parts).split())


def visible(prose: str) -> str:
    """Without the soft hyphens, empty spaces and ligatures that pasted text brings along."""
    return prose.translate(_PASTED)


def without_unicode(tokens: Iterable[Token]) -> list[Token]:
    found: list[Token] = []
    script = ""  # `⁻¹` is one superscript
    for token in tokens:
        before, script = script, ""
        if token.text.isascii() or len(token.text) > 1:
            found.append(token)
        elif token.text in vocabulary.COMBINING and found:
            found.insert(-1, token._replace(text=vocabulary.COMBINING[token.text]))
        else:
            script, texts = _respell(token.text)
            if script and script == before and not token.space:
                found.pop()
                texts = (*texts, "}")
            elif script:
                texts = (script, "{", *texts, "}")
            found.extend(token._replace(text=text) for text in texts)
    return found


@cache
def _respell(character: str) -> tuple[str, tuple[str, ...]]:
    """Whether a character is raised or lowered, and the tokens that spell it."""
    if character in vocabulary.UNICODE:
        return "", tuple(vocabulary.UNICODE[character].split())
    if unicodedata.category(character) == "Cf":
        return "", ()
    name = unicodedata.name(character, "")
    plain = unicodedata.normalize("NFKC", character)
    if plain != character and len(plain) == 1:
        script = _SCRIPTS.get(unicodedata.decomposition(character).split()[0], "")
        font = [command for word, command in _FONTS.items() if word in name and not script][:1]
        return script, (*font, *((plain,) if plain.isascii() else _respell(plain)[1]))
    if name.startswith("VULGAR FRACTION"):
        top, bottom = plain.split("⁄")
        return "", (r"\frac", "{", *top, "}", "{", *bottom, "}")
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", name):
        letter = greek[2].lower().replace("lamda", "lambda")
        return "", ("\\" + (letter if greek[1] == "SMALL" else letter.title()),)
    return "", (character,)
