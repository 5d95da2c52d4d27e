"""What a sentence says about its symbols: "let A be a symmetric n × n matrix", or "x ∈ ℝᵖ"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from kernelproof.notes import lexicon
from kernelproof.notes.facts import NOTHING, Description, Sort, head_of
from kernelproof.notes.names import Name, name_of
from kernelproof.notes.sentences import SLOT, Sentence
from kernelproof.notes.syntax import EMPTY, Kind, Node
from kernelproof.notes.nodes import (
    INFINITE,
    TRANSPOSE,
    items,
    letter,
    number,
    offset,
    relation,
    replaced,
    row,
    shifted,
    unwrapped,
)

_JOINED = re.compile(r"\s*,?\s*(?:and|or)?\s*$")
_SIZE_WORD = re.compile(r"\s*-?\s*(?:dimensional|dim\b|by\b)|-\s*vector")
_SETS: dict[str, Description] = {
    "R": Description("real"), "Q": Description("real"), "Z": Description("integer"),
    "N": Description("size"), "C": Description(doubt="complex"),
}  # fmt: skip
_I = letter("i")
_ORDERS = ("<", "<=", ">", ">=", "!=")


@dataclass(frozen=True)
class Said:
    subject: Node  # a name, or an expression that is said to have a trait
    description: Description
    introduces: bool = False  # the name starts a new life here


def subjects(tree: Node) -> list[tuple[Node, Description]]:
    """The names that a formula is about, with what the formula itself says of them."""
    if tree.kind is not Kind.CHAIN:
        return _listed(tree)
    sides, signs = tree.children[::2], [sign.text for sign in tree.children[1::2]]
    if signs[0] == ":" and signs[-1] in ("to", "mapsto"):
        values = of_set(sides[-1]) if signs[-1] == "to" else NOTHING
        said = replace(values, traits=values.traits | {"function"})
        return [(name, said) for name, _ in _listed(sides[0])]
    if signs[-1] == "in":
        return [(name, said | of_set(sides[-1])) for name, said in _listed(sides[0])]
    if signs[0] == "sim":
        random = Description(traits=frozenset({"random"}), doubt="has a given distribution")
        return [(name, random) for name, _ in _listed(sides[0])]
    if set(signs) <= set(_ORDERS):
        typed = Description(traits=frozenset({"declared"}))
        named = [x for x in sides if _listed(x) or x.kind is Kind.DOTS]
        if any(x.kind is Kind.DOTS for x in sides):
            named = [Node(Kind.LIST, ",", tuple(named))]
        return [(name, said | typed) for side in named[:1] for name, said in _listed(side)]
    return [(name, NOTHING) for name, _ in _listed(sides[0])]


def _listed(tree: Node) -> list[tuple[Node, Description]]:
    """The names in `x`, `f(x)`, `(xᵢ, yᵢ)` or `x₁, …, xₙ`."""
    parts = items(unwrapped(tree))
    if len(parts) > 2 and parts[-2].kind is Kind.DOTS:
        members = [name_of(part) for part in (parts[0], parts[-1])]
        if members[0] and members[1] and members[0].key == members[1].key and members[1].indices:
            return [(parts[-1], Description(length=members[1].indices[-1]))]
        return []
    found = []
    for part in parts:
        head = head_of(part)
        if head is None:
            return []
        traits = frozenset({"function"} if head.parameters else ())
        found.append(
            (part.children[0] if part.kind is Kind.ROW else part, Description(traits=traits))
        )
    return found


def of_set(tree: Node) -> Description:
    declared = Description(traits=frozenset({"declared"}))
    base, power = tree.children if tree.kind is Kind.SUP else (tree, EMPTY)
    sign = power if power.text == "+" else base.children[1] if base.kind is Kind.SUB else EMPTY
    base = base.children[0] if base.kind is Kind.SUB else base
    if base.kind is Kind.BINARY and base.text == "setminus":
        return replace(of_set(base.children[0]), doubt="lies in a set with holes")
    if base.kind is Kind.GROUP and base.children[0].kind is not Kind.GIVEN:
        said = Description("real", doubt="" if power == EMPTY else "has restricted entries")
    elif base.text in _SETS and base.style in ("bb", "bold", "roman") or base.text in ("R", r"\Re"):
        said = _SETS.get(base.text, _SETS["R"])
    elif base.text in ("H", "F", "V") and power == EMPTY and (base.style or base.text != "F"):
        return declared | Description("element")
    elif (
        base.text == "S"
        and power != EMPTY
        and base.style in ("bb", "bold")
        and power.kind is Kind.SYMBOL
    ):
        traits = {"symmetric"} if sign == EMPTY else {"psd"} if sign.text == "+" else {"pd"}
        return declared | Description("matrix", (power, power), frozenset(traits))
    elif base.kind is Kind.SYMBOL and base.text in ("X", "Z") and power == EMPTY:
        return declared
    else:
        return Description(doubt="lies in a set that is not understood")
    if power != EMPTY and power.text != "+":
        sizes = _sizes(power)
        said = (
            replace(said, sort=_array(sizes), sizes=sizes)
            if len(sizes) < 3
            else Description(doubt="is a tensor")
        )
    if sign != EMPTY:
        strict = ">" in {part.text for part in sign.walk()} or sign.text == "++"
        said |= Description(traits=frozenset({"positive" if strict else "nonnegative"}))
    return declared | said


def _sizes(tree: Node) -> tuple[Node, ...]:
    tree = unwrapped(tree)
    if tree.kind is Kind.BINARY and tree.text == "times":
        return (*_sizes(tree.children[0]), *_sizes(tree.children[1]))
    return (tree,)


def _array(sizes: tuple[Node, ...]) -> Sort:
    return "vector" if len(sizes) == 1 or offset(sizes[1]) == (EMPTY, 1) else "matrix"


def said_in(sentence: Sentence) -> Iterator[Said]:
    pieces = SLOT.split(sentence.text)[::2]
    trees = [mention.tree for mention in sentence.mentions]
    sized = [
        (
            tree.kind is Kind.BINARY
            and tree.text == "times"
            and "cal" not in {x.style for x in tree.walk()}
        )
        or bool(
            _SIZE_WORD.match(pieces[at + 1])
            or (pieces[at].rstrip(" -").endswith("by") and pieces[at].strip().startswith("-"))
        )
        for at, tree in enumerate(trees)
    ]
    # Sizes become part of the words; what is left are the possible subjects.
    phrases, places = [pieces[0]], []
    for at, words in enumerate(pieces[1:]):
        if sized[at]:
            phrases[-1] += f" ⟦{at}⟧ {words}"
        else:
            places.append(at)
            phrases.append(words)
    start = 0
    while start < len(places):
        end = start + 1
        while (
            end < len(places)
            and _JOINED.match(phrases[end])
            and _alike(trees[places[start]], trees[places[end]])
        ):
            end += 1
        mentions = [sentence.mentions[at] for at in places[start:end]]
        before, after = phrases[start], phrases[end]
        for mention in mentions:
            inline = not mention.formula.display
            words = (
                _from_words(before, after, trees, mention.tree)
                if inline or mention.statement.remark
                else NOTHING
            )
            introduces = (
                bool(lexicon.INTRODUCING.search(" ".join(before.split()[-4:])))
                and not mention.trailing
            )
            found = subjects(mention.tree)
            for subject, own in found:
                yield Said(
                    subject,
                    words | own,
                    introduces and bool(own.sort or words.sort or words.traits),
                )
            if not found and mention.tree.kind is not Kind.CHAIN and words != NOTHING:
                yield Said(mention.tree, words)
        start = end


def _alike(first: Node, other: Node) -> bool:
    """Whether "first and other" can share the words around them."""
    signs = [
        {sign.text for sign in x.children[1::2]} if x.kind is Kind.CHAIN else set()
        for x in (first, other)
    ]
    if signs[0] == signs[1] == {"in"}:
        return len({said.sort for x in (first, other) for _, said in subjects(x)}) == 1
    return signs[0] == signs[1] == set()


def _from_words(before: str, after: str, trees: list[Node], subject: Node) -> Description:
    cut = lexicon.BEFORE_ENDS.match(before)
    noun = before[cut.end() :] if cut else before
    noun = "" if noun.rstrip().endswith(",") or len(noun.split()) > 7 else noun
    owned = bool(re.search(r"\b(?:of|in|on|to|from|by|between)\s+(?:the\s+)?$", before))
    copula = lexicon.COPULA.match(after)
    rest = after[copula.end() :] if copula else after
    rest = lexicon.AFTER_ENDS.split(rest, maxsplit=1)[0]
    adjective = any(pattern.match(rest.strip()) for pattern, _ in lexicon.TRAITS)
    typed = any("declared" in said.traits for _, said in subjects(subject))
    said = _of_phrase(noun, trees, typed)
    if owned and copula and re.search(r"columns of\s+$", before) and "orthonormal" in rest:
        return Description("matrix", traits=frozenset({"orthonormal columns"}))
    if (copula or adjective) and not owned and not lexicon.NEGATION.search(rest):
        definite = re.match(r"\s*(?:the|its|their)\b", rest) and not typed
        said |= _of_phrase(rest, trees, typed and " of " not in rest + " ")
        plain = said.sort and " of " not in re.sub("(number|vector|matrix) of", "", rest + " ")
        return said if said.doubt or not definite or plain else replace(said, doubt=_tidied(rest))
    nearest = " ".join(rest.split(",")[0].split()[:6])
    if lexicon.SWEEPING.search(nearest) or (
        (copula or subject.kind is not Kind.CHAIN)
        and lexicon.SPECIAL.search(nearest)
        and not lexicon.NEGATION.search(rest)
    ):
        return replace(said, doubt=_tidied(nearest))
    return said


def _of_phrase(phrase: str, trees: list[Node], typed: bool) -> Description:
    main = re.split(r"\b(?<!number )(?:of|with|whose|that|which|on|from|between)\b", phrase)[0]
    main = phrase if not main.strip() else main
    sizes = tuple(size for at in SLOT.findall(phrase) for size in _sizes(trees[int(at)]))[:2]
    sort = next((sort for pattern, sort in lexicon.SORTS if pattern.search(main)), "")
    if sizes and (len(sizes) == 2 or sort == "vector"):
        sort = _array(sizes)
    else:
        sizes = ()
    traits: set[str] = {"declared"} if sort else set()
    rest = phrase
    for pattern, meanings in lexicon.TRAITS:
        whole = meanings[0].startswith(("full", "sums", "orthonormal", "unit"))
        if pattern.search(rest) and (whole or pattern.search(main)):
            traits.update(meanings)
            rest = pattern.sub(" ", rest)
    leftover = any(pattern.search(rest) for pattern, _ in lexicon.TRAITS[:-5])
    special = (
        leftover or lexicon.SPECIAL.search(rest) or (not typed and lexicon.DERIVED.search(rest))
    )
    if phrase.strip():
        traits.add("introduced")
    return Description(sort, sizes, frozenset(traits), doubt=_tidied(phrase) if special else "")


def _tidied(phrase: str) -> str:
    return " ".join(SLOT.sub("…", phrase).split())


def unconsumed(text: str) -> str:
    """`text` without the traits that are stated of a symbol, which become hypotheses."""
    return re.sub(
        r"(?:is|be|an) orthogonal(?: matrix)?(?! to)|orthonormal columns|⟧[^.⟦]{0,30}\bsums? to",
        " ",
        text,
    )


def members(tree: Node) -> list[Node]:
    """The items of a list, with x₁, …, xₙ as xᵢ."""
    parts = items(tree)
    if any(part.kind is Kind.DOTS for part in parts):
        return [_general(parts[-1], _I)] if _listed(tree) else []
    return parts


def _general(member: Node, index: Node) -> Node:
    name = name_of(member)
    return replaced(member, {name.indices[-1]: index}) if name and name.indices else member


def ordered_family(chain: Node) -> list[tuple[Node, tuple[tuple[Node, Node, Node], ...]]]:
    """What x₁ < … < xₙ says, as relations with the ranges of their indices."""
    sides, sign = chain.children[::2], chain.children[1].text
    first, last = (name_of(side) for side in (sides[0], sides[-1]))
    if not (first and last and first.key == last.key and last.indices and sign in _ORDERS[:4]):
        return []
    low, high = first.indices[-1], last.indices[-1]
    member, weak = _general(sides[-1], _I), sign[0] + "="
    after = _general(sides[-1], shifted(_I, 1))
    return [
        (relation(member, sign, after), ((_I, low, shifted(high, -1)),)),
        (relation(member, weak, sides[-1]), ((_I, low, high),)),
        (relation(sides[0], weak, member), ((_I, low, high),)),
    ]


def moments_of(chain: Node) -> list[Node]:
    """The mean and variance that `X ~ N(μ, σ²)` states."""
    variable, law = chain.children[0], chain.children[2]
    name = name_of(variable)
    if (
        name is None
        or name.indices
        or law.kind is not Kind.ROW
        or law.children[0].text not in ("N", "Normal")
    ):
        return []
    parameters = items(unwrapped(law.children[-1]))
    moments = (Node(Kind.SYMBOL, "E", style="bb"), Node(Kind.SYMBOL, "Var", style="roman"))
    group = Node(Kind.GROUP, "()", (variable,))
    return [
        relation(row([moment, group]), "=", value)
        for moment, value in zip(moments, parameters, strict=False)
    ]


def shape_from_entries(name: Name, body: Node) -> Description | None:
    """x = (x₁, …, xₙ)ᵀ only says how long x is."""
    content = unwrapped(
        body.children[0] if body.kind is Kind.SUP and body.children[1] == TRANSPOSE else body
    )
    if content.text == "tuple" and offset(content.children[0].children[2]) == (EMPTY, 1):
        entries, size = [content.children[2]], content.children[1]
    else:
        entries = items(content) if content.kind is Kind.LIST else []
        size = number(len(entries))
    wholes = [member.whole(1) if (member := name_of(entry)) else None for entry in entries]
    if size != INFINITE and wholes and all(whole and name in whole.fonts() for whole in wholes):
        return Description("vector", (size,), frozenset({"declared"}))
    return None
