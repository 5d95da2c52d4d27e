"""The LaTeX that we print, as short Unicode text for terminals."""

import re
import unicodedata
from collections import deque

from kernelproof.core.latex import latex
from kernelproof.core.terms import Term

TOKEN = re.compile(r"\\(?:begin|end)\{\w+\}|\\(?:left|right)\b\.?|\\[A-Za-z]+|\\.|.", re.DOTALL)
SYMBOLS = {
    "le": "≤", "ge": "≥", "neq": "≠", "in": "∈", "to": "→", "succeq": "⪰", "succ": "≻",
    "implies": "⟹", "iff": "⟺", "neg": "not", "cdot": "·", "times": "×", "odot": "⊙",
    "otimes": "⊗", "sum": "Σ", "prod": "Π", "int": "∫", "infty": "∞", "partial": "∂",
    "nabla": "∇", "top": "T", "ell": "ℓ", "lvert": "|", "rvert": "|", "lVert": "‖", "rVert": "‖",
    "langle": "⟨", "rangle": "⟩", "lfloor": "⌊", "rfloor": "⌋", "dots": "…", "perp": "⊥",
    "sim": "∼", "approx": "≈", "propto": "∝", "oplus": "⊕", "circ": "∘", "cap": "∩", "cup": "∪",
    "mid": "|", "bullet": "•", "|": "‖", "pm": "±", "dagger": "†", "prime": "′", "setminus": "∖",
    "leq": "≤", "geq": "≥", "ne": "≠", "ldots": "…", "cdots": "…", ";": " ", ":": " ", "!": "",
    "star": "*", "ast": "*", "quad": " ", ",": " ", "\\": "; ", "left": "", "left.": "",
    "begin{gathered}": "", "end{gathered}": "",
    "right": "", "begin{pmatrix}": "[", "end{pmatrix}": "]", "begin{cases}": "{", "end{cases}": "}",
}  # fmt: skip
ACCENTS = {
    "hat": "\u0302", "widehat": "\u0302", "tilde": "\u0303", "widetilde": "\u0303",
    "bar": "\u0304", "overline": "\u0304", "dot": "\u0307", "ddot": "\u0308", "check": "\u030c",
    "vec": "\u20d7",
}  # fmt: skip
FONT = re.compile(r"math\w+|text\w*|boldsymbol|bm|operatorname")
SCRIPTS = {
    "^": dict(zip("0123456789+-()inT*", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁱⁿᵀ*", strict=True)),
    "_": dict(zip("0123456789+-=ijklmnpst,", "₀₁₂₃₄₅₆₇₈₉₊₋₌ᵢⱼₖₗₘₙₚₛₜ,", strict=True)),
}


def text(term: Term) -> str:
    return plain(latex(term))


def plain(source: str) -> str:
    tokens = deque(TOKEN.findall(source))
    parts = []
    while tokens:
        parts.append(_next(tokens))
    spaced = re.sub(r"\s+", " ", "".join(parts))
    tight = re.sub(r"(?<=[(\[{⟨⌊]) | (?=[)\]}⟩⌋,;])", "", spaced)
    return unicodedata.normalize("NFC", tight.strip())


def _next(tokens: deque[str]) -> str:
    """Consume one token, with the arguments that it takes."""
    token = tokens.popleft() if tokens else ""
    if token == "{":
        parts = []
        while tokens and tokens[0] != "}":
            parts.append(_next(tokens))
        if tokens:
            tokens.popleft()
        return "".join(parts)
    if token in SCRIPTS:
        script = _argument(tokens).strip()
        small = [SCRIPTS[token].get(character, "") for character in script.replace(" ", "")]
        return "".join(small) if all(small) else token + _grouped(script, r".")
    if token.startswith("\\"):
        return _command(token[1:], tokens)
    return "," if token == "&" else token


def _command(name: str, tokens: deque[str]) -> str:
    if name in ("frac", "tfrac"):
        quotient = f"{_grouped(_argument(tokens))}/{_grouped(_argument(tokens))}"
        return f"({quotient})" if _factor_follows(tokens) else quotient
    if name == "binom":
        return f"C({_argument(tokens)}, {_argument(tokens)})"
    if name == "sqrt":
        return "√" + _grouped(_argument(tokens))
    if name in ACCENTS:
        return _argument(tokens) + ACCENTS[name]
    if FONT.fullmatch(name):
        return _argument(tokens)
    if name in ("lvert", "lVert") and tokens and tokens[0] == " ":
        tokens.popleft()
        ending = "\\r" + name[1:]
        inside = []
        while tokens and tokens[0] != ending:
            inside.append(_next(tokens))
        return SYMBOLS[name] + "".join(inside).strip()
    return SYMBOLS.get(name, _greek(name))


def _argument(tokens: deque[str]) -> str:
    while tokens and tokens[0] == " ":
        tokens.popleft()
    return _next(tokens)


def _factor_follows(tokens: deque[str]) -> bool:
    following = next((token for token in tokens if token != " "), "")
    closing = r"\\(r[a-zV]*|end.*|le|ge|neq|quad|text|succ.*|implies|iff|[\\,}])"
    return bool(re.match(r"[\w(\\]", following)) and not re.fullmatch(closing, following)


def _grouped(part: str, simple: str = r"-?[^ /+-]+|\([^()]*\)[^ /+-]*") -> str:
    return part if re.fullmatch(simple, part.strip()) else f"({part})"


def _greek(name: str) -> str:
    letter = name.removeprefix("var").upper().replace("LAMBDA", "LAMDA")
    try:
        return unicodedata.lookup(
            f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {letter}"
        )
    except KeyError:
        return name
