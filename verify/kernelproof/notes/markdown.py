"""Markdown in its common dialects: GitHub, Jupyter, MyST, Quarto, MkDocs and kramdown.

As in Jupyter, mathematics is lifted out before the Markdown is parsed, or a row that starts with
`-` would begin a list. So markdown-it runs twice: to find the code, and then on the text with
each formula masked by as many characters, which keeps every offset.
"""

import html
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from kernelproof.notes import vocabulary
from kernelproof.notes.document import Formula, Paragraph, Prose, Source
from kernelproof.notes.formulas import formula, runs_on, without_broken_sides
from kernelproof.notes.macros import DEFINERS, Macros
from kernelproof.notes.tokens import tokenize, visible
from kernelproof.results import Span

_MARK, _FILL = "\ue000", "\ue001"  # private-use characters: where a formula starts, and its rest
_ENVIRONMENTS = "|".join(vocabulary.DISPLAYS | vocabulary.MATRICES | {"cases"})
_OPENER = re.compile(
    rf"""\\begin\{{(?P<environment>(?:{_ENVIRONMENTS})\*?)\}}
    | ^[ \t]*(?P<definition>{"|".join(map(re.escape, DEFINERS))})\b
    | \\\\[(\[] | \\. | <!-- | \{{math\}}` | \$`(?=[^`]*`\$)(?!r\ ) | \{{\$\$\}} | \$\$ | \$
    | `+ | (?<!~)~~(?=[\w$].{{0,500}}\S~~(?!~)) | <(?:pre|code|script|style)\b""",
    re.VERBOSE | re.MULTILINE,
)
_CLOSERS = {"$$": "$$", "$`": "`$", "{math}`": "`", "<!--": "-->", "{$$}": "{/$$}", "~~": "~~"}
_CLOSERS |= {r"\[": r"\]", r"\(": r"\)", r"\\[": r"\\]", r"\\(": r"\\)"}
# Up to the next dollar sign, passing over those inside `\text{...}` or inline R code.
_INLINE = re.compile(
    r"(?:\\(?:text|mbox)\{[^{}\n]*\}|`r [^`\n]*`|\\.|(?!\n\s*\n)[^$\\])++(?=\$)", re.DOTALL
)
_PRICE = re.compile(r"\d[\d,.]*[kKM]?[\s,;/-][^\\=^_]*(?<=[\s(-/])")
_LABEL = re.compile(r"[ \t]*(?:\{#([\w:.-]+)[^}\n]*\}|\(([\w:.-]+)\)(?=[ \t]*$))", re.MULTILINE)
_CONTEXT = re.compile(r"\s*kernelproof:")
_PROSE_DIRECTIVE = re.compile(
    r"\{(prf:\w+|admonition|note|tip|hint|important|warning|caution|attention|seealso|margin"
    r"|sidebar|dropdown|toggle|exercise|solution|proof|theorem|definition|card|tab-\w+|div"
    r"|lemma|proposition|corollary|example|remark|solution-start|exercise-start)[\s,}]"
)
_COLON_MATH = re.compile(r"(?m)^ *:::+ *\{math\}.*\n(?:(?! *:::).*\n)*+ *:::+")
_BLOCK_NAME = re.compile(r"[\s`~:{.#]*(?:prf:)?([a-z]+)")
_DISPLAY_START = re.compile(rf"\s*(?:\$\$|\\begin\{{(?:{_ENVIRONMENTS}))")
# Tildes that are spaces in a formula and no fence, and a tab of MkDocs, whose body is indented.
_TILDES = re.compile(r"(?m)^([ \t]*~)~(?=~(?:.*\\|~* *[&=+]))")
_TAB = re.compile(r'(?m)^( *)===(?= ")')
_MAX_DIRECTIVE_DEPTH = 8
_MAX_DEFINITION = 2000  # characters of a macro that is defined outside any formula


class _Found(NamedTuple):
    """A formula or a comment: its extent with delimiters, and its content."""

    start: int
    end: int
    content: Span
    kind: Literal["inline", "display", "context", "hidden"]
    label: str = ""


def paragraphs(source: Source, macros: Macros, within: Span) -> list[Paragraph]:
    return _Reader(source, macros, within).read()


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt().enable("table").use(front_matter_plugin).use(admon_plugin)


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def _as_ticks(colons: re.Match[str]) -> str:
    return "`" * len(colons[0])


def _opening(line: str) -> str:
    """In place of the line that opens a block: `Theorem.` or `Proof.` if it is one, or nothing."""
    name = _BLOCK_NAME.match(line)
    word = f"{vocabulary.STATEMENTS[name[1]]}." if name and name[1] in vocabulary.STATEMENTS else ""
    word = line[: len(line) - len(line.lstrip())] + word
    return word.ljust(len(line)) if len(word) <= len(line) else _blank(line)


class _Reader:
    def __init__(self, source: Source, macros: Macros, within: Span) -> None:
        self.source, self.macros, self.offset = source, macros, within.start
        self.text = re.sub(rf"[^\S\n\t]|[{_MARK}{_FILL}]", " ", source.quote(within))
        self.text = _COLON_MATH.sub(lambda m: re.sub(":::+", _as_ticks, m[0]), self.text)
        self.text = _TAB.sub(r"\1!!!", _TILDES.sub(r"\1 ", self.text))
        self.missing: set[str] = set()  # closers that do not occur in the rest of the text

    def read(self) -> list[Paragraph]:
        fences, code = self.code()
        found = self.joined(sorted([*fences, *self.scan(code)], key=lambda item: item.start))
        masked, at = [], 0
        for item in found:
            mask = _MARK.ljust(item.end - item.start, _FILL)
            masked += [self.text[at : item.start], mask]
            at = item.end
        text = "".join(masked) + self.text[at:]
        starts = _line_starts(text)
        places = [item.start for item in found]
        result: list[Paragraph] = []
        tokens = _parser().parse(text)
        for at, token in enumerate(tokens):
            if token.type in ("inline", "html_block", "tr_open", "code_block") and token.map:
                opener = tokens[at - 1]
                if opener.type in ("td_open", "th_open", "admonition_title_open"):
                    continue
                start, end = starts[token.map[0]], starts[token.map[1]]
                items = found[bisect_right(places, start - 1) : bisect_right(places, end - 1)]
                if token.type == "code_block" and not items:
                    continue
                prose = _plain(token).split(_MARK)
                if not token.children or len(prose) != len(items) + 1:  # a table, HTML or a link
                    prose = _without_tags(text[start:end]).split(_MARK)
                level = int(opener.tag[1]) if opener.type == "heading_open" else 0
                listed = at > 1 and tokens[at - 2].type == "list_item_open"
                result += self.paragraph(prose, items, Span(start, end), level, listed)
        return result

    def code(self) -> tuple[list[_Found], list[Span]]:
        """Blank the fenced code, open the directives that hold prose, and find the `math` fences
        and the indented code."""
        for _ in range(_MAX_DIRECTIVE_DEPTH):
            lines, starts = self.text.split("\n"), _line_starts(self.text)
            fences, code, again = [], [], False
            for token in _parser().parse(self.text):
                if token.type not in ("fence", "code_block", "front_matter") or not token.map:
                    continue
                if token.type == "code_block" and _DISPLAY_START.match(token.content):
                    continue  # no program starts so
                first, last = token.map[0], min(token.map[1], len(lines))
                body = first + 1
                while body < last and re.match(r"\s*:[\w-]+:", lines[body]):
                    body += 1
                blanked: range | list[int] = range(first, last)
                closing = last - (last - 1 > first and token.markup in lines[last - 1])
                info = token.info.strip()
                if info in ("math", "{=latex}", "{=tex}") or info.startswith("{math}"):
                    label = re.search(r":label:\s*(\S+)", token.content)
                    content = Span(starts[body], max(starts[body], starts[closing] - 1))
                    start = starts[first] + lines[first].index(token.markup)
                    end = starts[last - 1] + len(lines[last - 1])
                    fences.append(_Found(start, end, content, "display", label[1] if label else ""))
                    blanked = []
                elif _PROSE_DIRECTIVE.match(info):
                    blanked, again = [*range(first + 1, body), *range(closing, last)], True
                    lines[first] = _opening(lines[first])
                elif token.type == "front_matter":  # `header-includes` may define macros
                    self.macros.read(token.content)
                if token.type == "code_block" or (fences and fences[-1].start >= starts[first]):
                    code.append(Span(starts[first], starts[last]))
                    continue
                for line in blanked:
                    lines[line] = _blank(lines[line])
            self.text = re.sub(r"(?m)^ *:::.*", lambda line: _opening(line[0]), "\n".join(lines))
            if not again:
                break
        return fences, code

    def scan(self, code: list[Span]) -> Iterator[_Found]:
        text, at = self.text, 0
        starts = [span.start for span in code]
        fences = [span.start for span in code if text[span.start : span.end].lstrip()[:1] in "`~"]
        while match := _OPENER.search(text, at):
            at = match.end()
            block = bisect_right(starts, match.start()) - 1
            if block >= 0 and match.start() < code[block].end:
                at = code[block].end
                continue
            item = self.delimited(match)
            if item and bisect_right(fences, item.end - 1) == bisect_right(fences, item.start):
                at = item.end
                yield item

    def joined(self, items: list[_Found]) -> list[_Found]:
        """Make one display of those between which a side runs on."""
        found, breaks = items[:1], []
        for before, item in pairwise(items):
            touching = before.kind == item.kind == "display"
            touching = touching and not self.text[before.end : item.start].strip()
            if touching and runs_on(
                *(list(tokenize(self.text, *_pair(x.content))) for x in (before, item))
            ):
                content = Span(found[-1].content.start, item.content.end)
                found[-1] = found[-1]._replace(end=item.end, content=content)
                breaks.append((before.content.end, item.content.start))
            else:
                found.append(item)
        text = list(self.text) if breaks else []
        for start, end in breaks:
            text[start:end] = "\\\\".ljust(end - start)
        self.text = "".join(text) or self.text
        return found

    def find(self, closer: str, start: int) -> int:
        at = -1 if closer in self.missing else self.text.find(closer, start)
        if at < 0:
            self.missing.add(closer)
        return at

    def delimited(self, match: re.Match[str]) -> _Found | None:
        text, opener, (start, inside) = self.text, match[0], match.span()
        if match["definition"]:
            lines = text[start : start + _MAX_DEFINITION].split("\n")
            depths = accumulate(line.count("{") - line.count("}") for line in lines)
            count = next((at for at, depth in enumerate(depths, 1) if depth <= 0), 1)
            end = start + len("\n".join(lines[:count]))
            return _Found(start, end, Span(start, end), "inline")
        if opener == "$":
            body = _INLINE.match(text, inside)
            if not body or _PRICE.fullmatch(body[0]) or not body[0].strip():
                return None
            return _Found(start, body.end() + 1, Span(*body.span()), "inline")
        if match["environment"]:
            closer = rf"\end{{{match['environment']}}}"
        elif opener[0] == "`" or (opener[0] == "<" and opener != "<!--"):
            closer = opener if opener[0] == "`" else f"</{opener[1:]}>"
        else:
            closer = _CLOSERS.get(opener, "")
        if not closer or (stop := self.find(closer, inside)) < 0:
            return None
        end, content = stop + len(closer), Span(inside, stop)
        if match["environment"]:
            return _Found(start, end, Span(start, end), "display")
        if opener == "<!--" and (context := _CONTEXT.match(text, inside)):
            return _Found(start, end, Span(context.end(), stop), "context")
        if opener[0] in "`<~":
            unclosed = opener[0] == "`" and "\n\n" in text[inside:stop]
            return None if unclosed else _Found(start, end, content, "hidden")
        if opener == "$$" and re.search(
            r"\n\s*\n[^\n\\=$]*[a-z]{3} [a-z]{2,} [a-z]", text[inside:stop]
        ):
            return None  # it was never closed, and the prose has resumed
        inline = "$$" not in opener and "[" not in opener
        before, after = text[max(start - 2, 0) : start], text[end : end + 2]
        in_a_line = "\n" not in before + text[inside:stop] + after and bool(before and after)
        if inline or (in_a_line and not text[inside:stop].rstrip().endswith((".", ","))):
            return _Found(start, end, content, "inline")
        if label := _LABEL.match(text, end):
            return _Found(start, label.end(), content, "display", label[1] or label[2])
        return _Found(start, end, content, "display")

    def paragraph(
        self, prose: list[str], items: list[_Found], span: Span, level: int, listed: bool
    ) -> list[Paragraph]:
        result: list[Paragraph] = []
        pieces: list[Prose | Formula] = []

        def flush() -> None:
            if any(isinstance(piece, Formula) or piece.text.strip() for piece in pieces):
                kind: Literal["heading", "item", "text"]
                kind = "heading" if level else "item" if listed else "text"
                result.append(Paragraph(self.source, without_broken_sides(pieces), kind, level))
            pieces.clear()

        at = span.start
        for words, item in zip(prose, [*items, None], strict=False):
            end = item.start if item else span.end
            # A derivation may be set as lines of `= $...$`, with the sign outside.
            sign = re.search(r"(?:^|\n) *= *$", words) if item and item.kind == "inline" else None
            if item and sign and (place := self.text.rfind("=", at, end)) >= 0:
                words, end = words[: sign.start()], place
            if words := re.sub(r"(?:\\(?:eq)?ref\{|@ref\()([^{}()]*)[})]", r"(\1)", words):
                pieces.append(Prose(visible(words), self.placed(at, end)))
            if not item:
                break
            at = item.end
            if item.kind == "context":
                flush()
                inner = paragraphs(self.source, self.macros, self.placed(*_pair(item.content)))
                result += [Paragraph(self.source, part.pieces, "context") for part in inner]
            elif item.kind != "hidden":
                read = self.formula(item, end if end < item.start else None)
                pieces += [read] if read.statements else []
        flush()
        return result

    def formula(self, item: _Found, sign: int | None) -> Formula:
        start, end = _pair(item.content)
        latex = self.text[start:end]
        line = self.text.rfind("\n", max(item.start - 20, 0), item.start)
        if self.text[line + 1 : line + 9].lstrip().startswith(">") and "\n" in latex:
            latex = re.sub(r"(?m)(?<=\n)[ >]*>", lambda match: _blank(match[0]), latex)
        if _ESCAPED.search(latex) and not re.search(r"(?<!\\)\\[A-Za-z]", latex):
            latex = re.sub(r"(\\\\){1,2}", lambda m: m[0][len(m[0]) // 2 :].rjust(len(m[0])), latex)
        latex = _MATH_NOISE.sub(_clean, latex)
        if sign is not None:
            latex, start = "=".ljust(start - sign) + latex, sign
        shift = self.offset + start
        tokens = (
            token._replace(start=token.start + shift, end=token.end + shift)
            for token in tokenize(latex, 0, len(latex))
        )
        span = self.placed(start, end)
        return formula(self.macros.expand(tokens), span, item.kind == "display", item.label)

    def placed(self, start: int, end: int) -> Span:
        return Span(self.offset + start, self.offset + end)


# Comments, HTML entities, and the backslashes that protect TeX from Markdown.
_ESCAPED = re.compile(r"\\\\[A-Za-z]{3}")
_MATH_NOISE = re.compile(r"&(?:lt|gt|amp);|\\\\[{}]|\\.|(?<!\d)%.*")


def _clean(match: re.Match[str]) -> str:
    text = match[0]
    if text in (r"\[", r"\]"):
        return " " + text[1]
    if text[0] == "\\":
        return " " + text[1:] if len(text) == 3 and "\\\\}" in match.string else text
    return ("" if text[0] == "%" else html.unescape(text)).ljust(len(text))


def _pair(span: Span) -> tuple[int, int]:
    return span.start, span.end


def _line_starts(text: str) -> list[int]:
    return [0, *(match.end() for match in re.finditer("\n", text)), len(text), len(text)]


def _plain(token: Token) -> str:
    parts = [
        "\n" if child.type.endswith("break") else child.content if child.type == "text" else ""
        for child in token.children or []
    ]
    return "".join(parts).replace(_FILL, "")


def _without_tags(text: str) -> str:
    return html.unescape(re.sub(rf"</?\w[^<>{_MARK}]*>|[{_FILL}*|]", "", text))
