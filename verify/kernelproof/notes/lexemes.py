"""From TeX's tokens to what a reader sees: symbols, signs, brackets, words, gaps and rows.

Commands take their arguments here. Braces and colours, which print nothing, leave no trace.
Nothing fails: what is not understood becomes an ERROR, so that the rest can still be read.
"""

import re
from decimal import Decimal
from itertools import accumulate, pairwise, takewhile

from kernelproof.notes import vocabulary as v
from kernelproof.notes.letters import Lexeme, Speller, is_digit
from kernelproof.notes.tokens import Token, tokenize, words

MAX_NESTING = 40
TOO_DEEP = f"it is nested more than {MAX_NESTING} deep"
_SIMPLE = {
    **{text: ("SYMBOL", name) for text, name in v.SYMBOLS.items()},
    **{text: ("SIGN", name) for text, name in v.SIGNS.items()},
    **{text: ("LINK", name) for text, name in v.LINKS.items()},
    **{text: ("ADD", name) for text, name in v.ADDITIONS.items()},
    **{text: ("MUL", name) for text, name in v.PRODUCTS.items()},
    **{text: ("MARK", name) for text, name in v.MARKS.items()},
    **{text: ("OPEN", name) for text, name in v.OPENERS.items()},
    **{text: ("CLOSE", name) for text, name in v.CLOSERS.items()},
    **{text: ("BAR", name) for text, name in v.BARS.items()},
    **{f"\\{text}": ("BIG", name) for text, name in v.BIG_OPERATORS.items()},
    **{f"\\{text}": ("FUNCTION", name) for text, name in v.FUNCTION_NAMES.items() if text != "vec"},
    **dict.fromkeys(v.DOTS, ("DOTS", "")),
    **dict.fromkeys(("'", r"\prime"), ("PRIME", "")),
    r"\int": ("INT", ""),
    "!": ("BANG", ""),
    "&": ("AMP", ""),
    ",": ("COMMA", ","),
    ";": ("SEMI", ";"),
    ".": ("STOP", "."),
}
# Undefined macros that everyone reads as bold letters: `\bx`, `\bfX`, `\bbeta`.
_BOLD = re.compile(rf"\\b[fm]??([A-Za-z]|{'|'.join(n[1:] for n in v.SYMBOLS if n[1:].isalpha())})")
_FANCY = re.compile(r"\\(?:(?:cal|mc|c)(?P<cal>[A-Z])|bb(?P<bb>[A-Z]))")
_LENGTH = (
    r" ?\[[-\d. ]*(?:(?<=[\d. ])(?:pt|em|ex|mm|cm|in|mu|px)|\\[a-z]+(?:skip|amount)|\\jot) ?\]"
)
_EQUATION = r" ?(?:\\[a-z]+|[A-Za-z])(?:_\w)? ?="
_CONDITION = re.compile(r"(if|for|when) (?!.*[A-Za-z]{2})[^=<>]+[=<>].+")  # `\text{if x = 0}`
_DEFINING = {"def", "def.", "df", "Delta", "triangle", "defn", "Def"}


def lex(tokens: list[Token]) -> list[Lexeme]:
    return _Lexer(tokens, "", 0).run()


def _is_sum(lexemes: list[Lexeme], *, signs: bool = True) -> bool:
    """Whether a plus or a minus stands outside all brackets. With `signs`, a leading one counts."""
    if not signs and lexemes and lexemes[0].type == "ADD":
        lexemes = lexemes[1:]
    depths = accumulate((part.type == "OPEN") - (part.type == "CLOSE") for part in lexemes)
    return not any(part.type == "BAR" for part in lexemes) and any(
        part.type == "ADD" and not depth for part, depth in zip(lexemes, depths, strict=True)
    )


def _as_differential(lexeme: Lexeme) -> list[Lexeme]:
    """Over `dx`, the letters `df` are no degrees of freedom."""
    if (lexeme.type, lexeme.text) != ("SYMBOL", "df"):
        return [lexeme]
    return [Lexeme("SYMBOL", letter, lexeme.start, lexeme.end) for letter in "df"]


def _is_label_then_transpose(script: list[Lexeme]) -> bool:
    """`x^{(i)^T}` and `w^{*^T}` raise the T too high."""
    if not script or script[-1].type != "SUP" or [p.text for p in script[-1].parts[0]] != ["T"]:
        return False
    label = "".join(part.text for part in script[:-1])
    return bool(re.fullmatch(r"\*|\([^()]+\)|\[[^][]+\]", label))


class _Lexer(Speller):
    def __init__(self, tokens: list[Token], style: str, depth: int) -> None:
        super().__init__(tokens, style)
        self.depth = depth
        self.lefts: list[int | None] = []  # for each open `\left.`, where its content starts

    def run(self) -> list[Lexeme]:
        for token in self.stream:
            if token.text in (r"\over", r"\choose"):
                parts = [self.found, self.inner(list(self.stream))]
                start = self.found[0].start if self.found else token.start
                kind = "FRACTION" if token.text == r"\over" else "BINOMIAL"
                return [Lexeme(kind, "", start, self.stream.end, "", parts)]
            self.read(token)
        return self.found

    def inner(self, tokens: list[Token], style: str = "") -> list[Lexeme]:
        if self.depth >= MAX_NESTING:
            return [Lexeme("ERROR", TOO_DEEP, self.start, self.stream.end)]
        return _Lexer(tokens, style or self.style, self.depth + 1).run()

    def unit(self) -> list[Token]:
        """An argument. Without braces it is one token, and what that token itself applies to."""
        stream = self.stream
        if stream.peek() == "{":
            return stream.argument()
        tokens = []
        while stream.peek() in v.FONTS or stream.peek() in v.ACCENTS:
            tokens.append(next(stream))
        count = 1
        if stream.peek() in v.FRACTIONS or stream.peek() == r"\sqrt":
            count += stream.peek() in v.FRACTIONS
            tokens.append(next(stream))
        if not tokens:
            return stream.argument()
        for _ in range(count):
            argument = stream.argument()
            edge = Token("{", tokens[0].start, stream.end)
            tokens += [edge, *argument, edge._replace(text="}")]
        return tokens

    def argument(self) -> list[Lexeme]:
        return self.inner(self.unit())

    def read(self, token: Token) -> None:
        text, stream = token.text, self.stream
        self.start = token.start
        if text.isascii() and text.isalpha():
            self.letters(token)
        elif is_digit(text) or (text == "." and stream.touches() and is_digit(stream.peek())):
            self.number(text)
            if self.last("NUMBER") and stream.peek() in ("e", "E", "{", r"\,"):
                self.rest_of_number(self.found[-1])
        elif text in _SIMPLE:
            self.simple(token)
        elif text in ("^", "_", r"\_"):
            self.script("SUP" if text == "^" else "SUB")
        elif text == "{":
            written = token.end == token.start + 1
            operand = written and stream.peek() not in v.DROPPED_WITH_ARGUMENT
            content = self.inner(stream.until("}"))
            self.braces(self.operand(content) if operand else content, written)
        elif text in v.SPACES:
            values = [part.type for part in self.found[-2:]] == ["SIGN", "NUMBER"]
            self.gap(text)
            if values and text != r"\," and self.last("NUMBER") and stream.sees(_EQUATION):
                self.add("ERROR", "another equation may start here")  # `x = 1 \; y = 2`
        elif text in v.SIZES:
            self.sized(text)
        elif text in v.FONTS:
            stream.skip("*")
            self.font(v.FONTS[text], self.unit())
        elif text in v.FONT_SWITCHES:
            self.font(v.FONT_SWITCHES[text], list(stream))
        elif text in v.ACCENTS:
            self.add("ACCENT", v.ACCENTS[text], self.argument())
        elif text in v.FRACTIONS or text in v.BINOMIALS:
            kind = "FRACTION" if text in v.FRACTIONS else "BINOMIAL"
            top, bottom = self.argument(), self.argument()
            if top and bottom and bottom[0].text == "d":
                top[:1] = _as_differential(top[0])
            self.add(kind, "", top, bottom)
        elif text in v.ROW_BREAKS:
            self.row()
        elif text in v.DROPPED_WITH_ARGUMENT:
            stream.option()
            stream.argument()
        elif text not in v.DROPPED:
            self.command(text)

    def rest_of_number(self, number: Lexeme) -> None:
        """`1.5e-3`, `0{,}5` or `10{,}000`. `2e-1` may be twice e, and `3{,}142` may be π."""
        stream, whole = self.stream, "." not in number.text
        if (not whole or number.text == "1") and (power := stream.take(r"[eE][-+]?\d\d?(?!\d)")):
            number.text = f"{Decimal(number.text + power):f}"
        elif whole and (groups := stream.take(r"(?:(?:\{,\}|\\,)\d{3})*(?:\{,\}|\\,)000(?!\d)")):
            number.text += re.sub(r"\D", "", groups)
        elif whole and (decimals := stream.take(r"\{,\}\d+")[3:]):
            if len(decimals) == 3 and number.text != "0":
                number.type, number.text = "ERROR", "this comma may mark decimals or thousands"
            else:
                number.text += "." + decimals
        number.end = stream.end

    def operand(self, content: list[Lexeme]) -> list[Lexeme]:
        r"""The braces of `\sum_i{a_i + b_i}` and `\exp{-x}` are meant as brackets."""
        before = next((p for p in reversed(self.found) if p.type not in ("SUB", "SUP")), None)
        if not before or before.type not in ("BIG", "FUNCTION") or not _is_sum(content):
            return content
        if before.type == "FUNCTION" and _is_sum(content, signs=False):
            self.add("ERROR", "the function is of a sum that has no brackets")
        start, end = self.start, self.stream.end
        return [Lexeme("OPEN", "(", start, start), *content, Lexeme("CLOSE", ")", end, end)]

    def derivative(self, d: str) -> None:
        r"""`\pdv[2]{f}{x}`, `\pdv{f}{x}{y}` or `\dv{x}`, of the physics package."""
        stream = self.stream
        stream.skip("*")
        order = stream.option() or []
        parts = [self.argument()]
        while len(parts) < 3 - (d == "d") and self.has_argument():
            parts.append(self.argument())
        top = parts.pop(0) if len(parts) > 1 else []
        order = order or list(tokenize("2" * (len(parts) - 1), 0, 1))
        places = [token._replace(start=self.start, end=stream.end) for token in order]
        sign = [Lexeme("SYMBOL", d, self.start, stream.end, "roman" * (d == "d"))]
        power = [Lexeme("SUP", "", self.start, stream.end, "", [self.inner(places)])] * bool(order)
        bottom = [lexeme for part in parts for lexeme in sign + part] + power * (len(parts) == 1)
        self.add("FRACTION", "", sign + power + top, bottom)

    def command(self, text: str) -> None:
        stream = self.stream
        if text == r"\sqrt":
            degree = self.inner(stream.option() or [])
            if stream.peek() == "(":  # `√(1 + x)`, or a slip
                self.add("ERROR", "the root has no braces to show how far it reaches")
            else:
                self.add("ROOT", "", self.argument(), degree)
        elif text == r"\begin":
            self.environment()
        elif text in (r"\label", r"\tag"):
            stream.skip("*")
            self.add("LABEL", stream.name())
        elif text in (r"\eqno", r"\leqno"):
            self.add("LABEL", words(list(stream)).strip("()"))
        elif text in (r"\dv", r"\pdv"):
            self.derivative("d" if text == r"\dv" else r"\partial")
        elif text in (r"\overset", r"\stackrel", r"\underset"):
            self.stacked("SUB" if text == r"\underset" else "SUP")
        elif text in (r"\underbrace", r"\overbrace", r"\underbracket"):
            content = self.argument()
            if stream.skip("_" if "under" in text else "^"):
                self.unit()
            factor = stream.peek().isalnum() or stream.peek() in (*v.SYMBOLS, r"\cdot", "(")
            if factor and _is_sum(content, signs=False):
                self.add("ERROR", "the product is of a sum that has no brackets")
            self.braces(content)
        elif text == r"\substack":
            for part in self.argument():
                part.type = "COMMA" if part.type == "ROW" else part.type
                self.found.append(part)
        elif text in v.REFERENCES:
            self.add("WORDS", f"({stream.name()})")
        elif text in (r"\intertext", r"\shortintertext"):
            stream.argument()
            self.add("ROW")
        elif text == r"\not" and v.SIGNS.get(stream.peek()) in v.NEGATED:
            self.add("SIGN", v.NEGATED[v.SIGNS[next(stream).text]])
        elif (bold := _BOLD.fullmatch(text)) and not self.has_argument():
            name = bold[1] if len(bold[1]) == 1 else v.SYMBOLS[f"\\{bold[1]}"]
            self.add("SYMBOL", name, style="bold")
        elif (fancy := _FANCY.fullmatch(text)) and not self.has_argument():
            self.add("SYMBOL", text[-1], style=str(fancy.lastgroup))
        elif text == "}":
            self.add("ERROR", "this brace closes nothing")
        else:
            self.add("ERROR", f"it contains {text}" if " " in text else f"{text} is not known")

    def has_argument(self) -> bool:
        """Whether a brace comes next that the author wrote, and no macro put there."""
        stream = self.stream
        return stream.peek() == "{" and stream.pending[-1].end == stream.pending[-1].start + 1

    def simple(self, token: Token) -> None:
        text, stream = token.text, self.stream
        pair = text + stream.peek() if stream.touches() else ""
        if pair == ".." or (text == "." and self.last("DOTS") and not token.space):
            while stream.skip("."):
                pass
            text = r"\dots"
        elif pair == "<-" and token.space and stream.take(r"-(?= )"):
            text = r"\gets"
        elif pair == "<=" and stream.take("=>"):
            text = r"\iff"
        elif text == stream.peek() == r"\cdot" and stream.take(r"(?: ?\\cdot\b){2,}"):
            text = r"\dots"
        elif text == ":" and stream.peek() == "&" and stream.take(" ?&(?= ?=)"):
            self.add("AMP")
        elif pair == "(\\#" and (label := stream.take(r"\\#eq:")):  # bookdown
            self.add("LABEL", label[2:] + words(stream.until(")")))
            return
        elif pair in _SIMPLE and (pair != "!=" or token.space):  # `n!=1` is a factorial
            text += next(stream).text
        elif text == "/" and stream.peek() == "d" and self.found:
            self.found[-1:] = _as_differential(self.found[-1])
        type, name = _SIMPLE[text]
        if type == "SIGN" and self.last("SIGN") and self.found[-1].text + name in (":=", "=:"):
            self.start = self.found[-1].start
            name = self.found.pop().text + name
        if self.last(type, name) and name in ("perp", "") and type in ("SIGN", "DOTS"):
            self.found[-1].end = stream.end
        elif text == r"\xrightarrow":
            stream.option()
            self.add(type, name, self.note(stream.argument()))
        elif type == "BIG":
            self.name(name, "")
        elif type == "BAR":
            self.add(type, name, style={"l": "left", "r": "right"}.get(text[1:2], ""))
        else:
            styled = type == "SYMBOL" and self.style != "roman"
            self.add(type, name, style=self.style if styled else "")

    def font(self, font: str, tokens: list[Token]) -> None:
        phrase = words(tokens)
        plain = all(t.text.isalnum() or t.text in v.SPACES or t.text in "{}." for t in tokens)
        if font == "text" and any(token.text == "$" for token in tokens):
            edges = [-1, *(at for at, token in enumerate(tokens) if token.text == "$"), len(tokens)]
            for count, (left, right) in enumerate(pairwise(edges)):
                part = tokens[left + 1 : right]
                if count % 2:
                    self.found += self.inner(part)
                elif text := words(part).strip("()"):
                    self.add("WORDS", text)
        elif font == "text" and phrase[:1] == "(" and phrase[1:] and ")" not in phrase:
            self.add("GAP", "wide")
            self.add("OPEN", "(", style="aside")  # `\text{(since } x > 0 \text{)}`
            self.add("WORDS", phrase[1:].strip())
        elif font == "text" and phrase[-1:] == ")" and "(" not in phrase and self.in_aside():
            if phrase[:-1]:
                self.add("WORDS", phrase[:-1].strip())
            self.add("CLOSE", ")")
        elif font == "text" and re.fullmatch(r"\d+(\.\d+)?", phrase):
            self.splice(self.inner(tokens))
        elif font == "text" and (condition := _CONDITION.fullmatch(phrase)):
            self.add("WORDS", condition[1])
            self.found += self.inner(tokens[len(condition[1]) :])
        elif font == "cal" and len(phrase) > 1 and phrase.isalpha() and phrase.isupper():
            self.add("SYMBOL", phrase, style=font)
        elif font == "text" and phrase in _SIMPLE:
            self.add(*_SIMPLE[phrase])
        elif font == "text" or (font == "roman" and plain and not phrase[:1].isdigit()):
            self.phrase(phrase, bool(tokens) and bool(tokens[0].space))
        else:
            self.splice(self.inner(tokens, "bold" if self.style == "bold" else font))

    def in_aside(self) -> bool:
        row = takewhile(lambda part: part.type != "ROW", reversed(self.found))
        return any(part.style == "aside" for part in row)

    def splice(self, content: list[Lexeme]) -> None:
        """Add what stood in braces, so that a span over it holds the braces too."""
        if content and content[0].type not in ("SIGN", "ERROR") and content[-1].type != "SIGN":
            content[0].start = min(content[0].start, self.start)
            content[-1].end = max(content[-1].end, self.stream.end)
        self.found += content

    def script(self, type: str) -> None:
        braced = self.stream.peek() == "{"
        exponential, tokens = self.last("SYMBOL", "e"), self.unit()
        if type == "SUP" and tokens and tokens[-1].text in v.TRANSPOSES:
            tokens[-1] = tokens[-1]._replace(text=r"\top")
        digits = all(is_digit(token.text) for token in tokens)  # `\mathbf{x_1}` has no bold one
        content = self.inner(tokens, "roman" if digits else "")
        if self.last("SIGN", "=", "sim", "to", "approx", "propto"):
            self.found[-1].parts.append(self.note(tokens))  # `\sim_{iid}`
        elif content and all(part.type == "PRIME" for part in content):
            self.found += content
        elif type == "SUP" and _is_label_then_transpose(content):
            self.add(type, "", content[:-1])
            self.add(type, "", *content[-1].parts)
        elif content:
            self.add(type, "", content)
        if not braced and self.stream.touches():
            pair = words(tokens) + self.stream.peek()
            if re.fullmatch(r"[-\d]\d|ij", pair) or (exponential and pair[0] == "-"):
                self.add("ERROR", "only the first character is in the script: braces are missing")

    def braces(self, content: list[Lexeme], written: bool = True) -> None:
        """Braces print nothing, so `{a+b}^2` shows one thing and may mean another."""
        if self.stream.peek() == "^" and _is_sum(content):
            self.add("ERROR", "the power is of a sum that has no brackets")
        if written:
            self.splice(content)
        else:  # they came from a macro
            self.found += content

    def sized(self, size: str) -> None:
        stream = self.stream
        side = "left" if size.endswith("left") else "right" if size.endswith("right") else ""
        opened = self.lefts.pop() if side == "right" and self.lefts else None
        if side == "left":
            self.lefts.append(len(self.found) if stream.peek() == "." else None)
        if stream.skip("."):
            braced = side == "right" and len(self.found) > 1 and self.found[-2].text == "{"
            if braced and (self.last("MATRIX") or self.last("LINES")):
                rows = self.found.pop().parts[0]
                self.start = self.found.pop().start
                self.add("CASES", "", rows)
        elif stream.peek() in ("<", ">"):
            text = next(stream).text
            self.add("OPEN" if text == "<" else "CLOSE", text)
        elif stream.peek() in v.BARS:
            bar = v.BARS[next(stream).text]
            if opened is not None and self.found[opened:] and stream.peek() in ("_", "^"):
                self.evaluated(opened)
            else:
                self.add("BAR", bar, style=side)
        elif stream.peek() in v.OPENERS:
            self.add("OPEN", v.OPENERS[next(stream).text])

    def evaluated(self, opened: int) -> None:
        r"""`\left. F \right|_a^b`, whose body is all that stands between the two."""
        body, self.found = self.found[opened:], self.found[:opened]
        limits: dict[str, list[Lexeme]] = {}
        while self.stream.peek() in {"_", "^"} - limits.keys():
            script = next(self.stream).text
            limits[script] = self.argument()
        self.start = body[0].start
        self.add("EVALUATED", "", body, limits.get("_", []), limits.get("^", []))

    def row(self) -> None:
        stream = self.stream
        stream.skip("*")
        if stream.peek() == "[":
            stream.take(_LENGTH)
        self.add("ROW")

    def note(self, tokens: list[Token]) -> list[Lexeme]:
        return [Lexeme("WORDS", words(tokens), self.start, self.stream.end)]

    def stacked(self, script: str) -> None:
        above, base = self.unit(), self.argument()
        if len(base) == 1 and base[0].type in ("SIGN", "LINK"):
            defines = base[0].text == "=" and words(above) in _DEFINING
            self.add(base[0].type, ":=" if defines else base[0].text, self.note(above))
        elif base and (base[0].type in ("BIG", "INT") or base[0].text in ("E", "arg")):
            self.found += base
            self.add(script, "", self.inner(above))
        elif script == "SUB" or not words(above):
            self.braces(base)
        else:
            self.add("ERROR", "one symbol is set over another")

    def environment(self) -> None:
        stream = self.stream
        written = stream.name()
        name = written.rstrip("*")
        if name in v.DISPLAYS or name != written:
            stream.take(r" ?\[[tbclr]\]")
        if name in v.WITH_COLUMNS:
            stream.option()
            stream.argument()
        content = self.inner(stream.environment())
        if name in v.MATRICES:
            self.add("MATRIX", name, content)
        elif name in ("cases", "dcases"):
            self.add("CASES", "", content)
        elif name in v.DISPLAYS and self.last("OPEN", "{"):
            self.add("LINES", "", content)
        elif name in v.DISPLAYS or name in ("subequations", "subarray"):
            self.found += content
        else:
            self.add("ERROR", f"the environment {name} is not known")
