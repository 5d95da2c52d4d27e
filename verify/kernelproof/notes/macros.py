"""An author's macros: definitions are taken out of the tokens, and calls are replaced.

Definitions are global and take effect in reading order. TeX programming (conditionals, counters,
delimited parameters) is not run: a macro that needs it stays unknown, and its formulas unread.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kernelproof.errors import InputError
from kernelproof.notes import vocabulary
from kernelproof.notes.tokens import Stream, Token, tokenize

MAX_CALL = 20_000  # tokens that one call in the text may produce, with the calls inside it
MAX_DOCUMENT = 1_000_000
RUNAWAY = "a macro that never stops expanding"  # as a token, which no formula can contain

_COMMANDS = {r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand"}
_DEFS = {r"\def", r"\gdef", r"\edef"}
_ENVIRONMENTS = {r"\newenvironment", r"\renewenvironment"}
_DOCUMENT_COMMANDS = {rf"\{verb}DocumentCommand" for verb in ("New", "Renew", "Declare", "Provide")}
_DELIMITERS = {r"\DeclarePairedDelimiter", r"\DeclarePairedDelimiterX"}
_UNSUPPORTED = {r"\newcommandx", r"\renewcommandx", r"\newcolumntype"}
DEFINERS = _COMMANDS | _DEFS | _ENVIRONMENTS | _DOCUMENT_COMMANDS | _DELIMITERS | _UNSUPPORTED
DEFINERS |= {r"\let", r"\DeclareMathOperator"}
_STRUCTURE = {r"\begin", r"\end", r"\[", r"\]", r"\(", r"\)", "$", "&", r"\\", r"\item", r"\input"}
# Style files redefine these for their looks alone.
_KEPT = {*_STRUCTURE, *vocabulary.SIZES, *vocabulary.REFERENCES}
_KEPT |= {r"\section", r"\label", r"\frac", r"\{", r"\}"}
_TAKE_ARGUMENTS = {
    *("^", "_", r"\sqrt"),
    *vocabulary.FRACTIONS,
    *vocabulary.FONTS,
    *vocabulary.ACCENTS,
    *vocabulary.SIZES,
}
_COMMENT = re.compile(r"(\\.)|(?<!\d)%.*")
_PROGRAMMING = ("@", r"\if", r"\csname", r"\expandafter", r"\mathpalette")


class Macro(NamedTuple):
    body: list[Token]
    parameters: int = 0
    default: list[Token] | None = None  # makes the first parameter optional
    paired: bool = False  # takes a star or a size, as the delimiters of mathtools do


class Macros:
    def __init__(self, definitions: str = "") -> None:
        self._known: dict[str, Macro] = {}
        self._spent = 0
        self._authors: set[str] = set()
        self.read(vocabulary.PRELUDE)
        self._authors.clear()
        self.read(definitions)

    def read(self, text: str) -> None:
        """Learn the definitions in a text, and ignore the rest of it."""
        stream = Stream(_tokens(_COMMENT.sub(r"\1", text)))
        for token in stream:
            if token.text in DEFINERS:
                self._define(token.text, stream)

    def expand(self, tokens: Iterable[Token]) -> Iterator[Token]:
        stream = Stream(tokens)
        call, limit = Token("", 0, 0), 0
        made: list[Token] = []  # by the call in hand, held back in case it never ends
        for token in stream:
            if token.start >= call.end:
                yield from made
                made.clear()
            if token.text in DEFINERS:
                self._define(token.text, stream)
                continue
            name = _name(token, stream)
            if name not in self._known:
                plain = token._replace(text=name.rstrip("\0")) if "\0" in name else token
                if token.start < call.end:
                    made.append(plain)
                else:
                    yield plain
                continue
            if token.start >= call.end:
                call, limit = token._replace(text=name), self._spent + MAX_CALL
            body = self._call(token, name, stream)
            call = call._replace(end=max(call.end, stream.end))
            self._spent += len(body) + 1
            if self._spent > MAX_DOCUMENT:
                raise InputError(f"its macros expand to more than {MAX_DOCUMENT:,} tokens")
            if self._spent <= limit:
                stream.push(body)
                continue
            self._known[call.text] = Macro([call._replace(text=RUNAWAY)])
            stream.pending[:] = [later for later in stream.pending if later.start >= call.end]
            made = [call._replace(text=RUNAWAY)]
        yield from made

    def _call(self, token: Token, name: str, stream: Stream) -> list[Token]:
        macro = self._known[name]
        if name != token.text:
            stream.argument()
        if macro.paired and not stream.skip("*"):
            stream.option()
        arguments = []
        if macro.default is not None:
            option = stream.option()
            default = [Token(t.text, token.start, token.end, t.space) for t in macro.default]
            arguments.append(default if option is None else option)
        arguments += [stream.argument() for _ in range(macro.parameters - len(arguments))]
        start, end = token.start, max(token.end, stream.end)
        body: list[Token] = []
        parts = Stream(macro.body)
        for part in parts:
            if part.text == "#" and parts.peek() in list("123456789"[: len(arguments)]):
                body += arguments[int(next(parts).text) - 1]
                if len(body) > MAX_CALL:
                    break
            else:
                body.append(Token(part.text, start, end, part.space))
        if self._stands_alone(body):  # so that `\frac\a\b` takes each whole
            body = [Token("{", start, end), *body, Token("}", start, end)]
        return [body[0]._replace(space=token.space), *body[1:]] if body else []

    def _stands_alone(self, body: list[Token]) -> bool:
        if len(body) < 2 or any(token.text in _STRUCTURE for token in body):
            return False
        last = body[-1].text
        return not (last in _TAKE_ARGUMENTS or self._known.get(last, Macro([])).parameters)

    def _define(self, definer: str, stream: Stream) -> None:
        stream.skip("*")
        name = stream.name()
        if definer in _ENVIRONMENTS:
            opening, closing = _command(stream), Macro(stream.argument())
            if name.rstrip("*") not in vocabulary.DISPLAYS | vocabulary.MATRICES | {"cases"}:
                self._learn(rf"\begin{{{name}}}", opening)
                self._learn(rf"\end{{{name}}}", closing)
            return
        macro: Macro | None
        if definer in _COMMANDS:
            macro = _command(stream)
        elif definer in _DEFS:
            pattern = "".join(token.text for token in stream.until("{"))
            macro = Macro(stream.until("}"), pattern.count("#"))
            if not "#1#2#3#4#5#6#7#8#9".startswith(pattern):
                macro = None
        elif definer == r"\let":
            stream.skip("=")
            other = stream.name()  # the mark keeps a later definition of it from applying
            macro = self._known.get(other, Macro([Token(other + "\0", 0, 0)]))
        elif definer == r"\DeclareMathOperator":
            macro = Macro([*_tokens(r"\operatorname{"), *stream.argument(), *_tokens("}")])
        elif definer in _DOCUMENT_COMMANDS:
            macro = _document_command(stream)
        elif definer in _DELIMITERS:
            count, left, right = _count(stream) or 1, stream.argument(), stream.argument()
            inside = stream.argument() if definer.endswith("X") else _tokens("#1")
            body = [*_tokens(r"\left"), *left, *inside, *_tokens(r"\right"), *right]
            macro = Macro(body, count, paired=True)
        else:
            _command(stream)
            macro = None
        provided = definer.lower().startswith(r"\provide") and name in self._authors
        if name.startswith("\\") and name not in _KEPT and not provided:
            self._learn(name, macro)

    def _learn(self, name: str, macro: Macro | None) -> None:
        """A definition that cannot be followed still ends the one before it."""
        self._known.pop(name, None)
        self._authors.add(name)
        if macro and not any(token.text.startswith(_PROGRAMMING) and token.text != r"\iff"
                             for token in macro.body):  # fmt: skip
            self._known[name] = macro


def _tokens(text: str) -> list[Token]:
    return list(tokenize(text, 0, len(text)))


def _name(token: Token, stream: Stream) -> str:
    """The name under which a call is looked up: for an environment, `\\begin{name}`."""
    if token.text not in (r"\begin", r"\end") or stream.peek() != "{":
        return token.text
    ahead = [next(stream)]
    while stream.peek().isalpha() or stream.peek() == "*":
        ahead.append(next(stream))
    stream.push(ahead)
    return token.text + "".join(part.text for part in ahead) + "}"


def _count(stream: Stream) -> int:
    count = "".join(token.text for token in stream.option() or [])
    return int(count) if count in list("123456789") else 0


def _command(stream: Stream) -> Macro:
    count, default = _count(stream), stream.option()
    return Macro(stream.argument(), count, default)


def _document_command(stream: Stream) -> Macro | None:
    """Only what `\\newcommand` could also say: mandatory arguments, after one optional."""
    kinds, body = Stream(stream.argument()), stream.argument()
    default = kinds.argument() if kinds.skip("O") else None
    rest = [token.text for token in kinds]
    return Macro(body, len(rest) + (default is not None), default) if set(rest) <= {"m"} else None
