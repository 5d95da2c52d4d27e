"""What a sentence says about its symbols: "let A be a symmetric n × n matrix", or "x ∈ ℝᵖ"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from kernelproof.notes import lexicon
from kernelproof.notes.facts import DISTRIBUTED, NOTHING, Description, Sort, head_of
from kernelproof.notes.names import name_of
from kernelproof.notes.nodes import (
    items,
    offset,
    unwrapped,
)
from kernelproof.notes.sentences import SLOT, Sentence
from kernelproof.notes.syntax import EMPTY, Kind, Node

_JOINED = re.compile(r"\s*,?\s*(?:and|or)?\s*$")
_IS = re.compile(r"\s*(?:is|are|be)\b")
_SIZE_WORD = re.compile(r"\s*-?\s*(?:dimensional|dim\b|by\b)|-\s*vector|\s*(?:ones|zeros)\b")
_SETS: dict[str, Description] = {
    "R": Description("real"), "Q": Description("real"), "Z": Description("integer"),
    "N": Description("size"), "C": Description(doubt="complex"),
}  # fmt: skip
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
        random = Description(traits=frozenset({"random"}), doubt=DISTRIBUTED)
        return [(name, random) for name, _ in _listed(sides[0])]
    if set(signs) <= set(_ORDERS):
        typed = Description(traits=frozenset({"declared"}))
        named = [x for x in sides if _listed(x) or x.kind is Kind.DOTS]
        if any(x.kind is Kind.DOTS for x in sides):
            named = [Node(Kind.LIST, ",", tuple(named))]
        named = named if signs == ["!="] else named[:1]
        return [(name, said | typed) for side in named for name, said in _listed(side)]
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
    elif (base.text in _SETS and base.style in ("bb", "bold", "roman")) or base.text in (
        "R",
        r"\Re",
    ):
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
    counting = [
        tree.kind is Kind.CHAIN
        and tree.children[0].kind is Kind.SYMBOL
        and Kind.DOTS in {x.kind for x in tree.children[2].children}
        for tree in trees
    ]
    # Sizes become part of the words; what is left are the possible subjects.
    phrases, places = [pieces[0]], []
    for at, words in enumerate(pieces[1:]):
        if counting[at] and not phrases[-1].strip(" ,"):
            phrases[-1] = " " + words.lstrip(" ,")
        elif sized[at]:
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
            if not found and mention.tree.kind is not Kind.CHAIN and _IS.match(after):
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
    copula = lexicon.COPULA.match(after) or (
        re.match(r"\s*(?=an? |the )", after)
        if re.search(r"\b(?:with|and|for)\s*$", before)
        else None
    )
    rest = after[copula.end() :] if copula else after
    rest = lexicon.AFTER_ENDS.split(rest, maxsplit=1)[0]
    rest = re.split(r"(?:,|\b(?:but|and|though))\s+(?=not\b)", rest)[0]
    members = re.match(
        r"\s*of\s+(?!the\b|an?\b)", rest
    )  # "a sequence x₁, …, xₙ of positive numbers"
    rest = rest[members.end() :] if members else rest
    adjective = any(pattern.match(rest.strip()) for pattern, _ in lexicon.TRAITS)
    typed = any("declared" in said.traits for _, said in subjects(subject))
    said = _of_phrase(noun, trees, typed)
    if owned and copula and re.search(r"columns of\s+$", before) and "orthonormal" in rest:
        return Description("matrix", traits=frozenset({"orthonormal columns"}))
    if (copula or adjective) and not owned and not lexicon.NEGATION.search(rest):
        definite = re.match(r"\s*(?:the|its|their)\b", rest) and not typed
        said |= _of_phrase(rest, trees, typed and " of " not in rest + " ")
        plain = said.sort and " of " not in re.sub("(number|vector|matrix) of", "", rest + " ")
        return (
            said
            if said.doubt or not definite or plain
            else replace(said, doubt=_tidied(rest), derived=True)
        )
    nearest = (
        ""
        if re.match(r"\s*(?:and|the|an?)\b", rest) and not copula
        else " ".join(rest.split(",")[0].split()[:6])
    )
    unused = not lexicon.NEGATION.search(rest) and any(
        x.search(nearest) for x, _ in lexicon.TRAITS[:-5]
    )
    if (
        unused
        or lexicon.SWEEPING.search(nearest)
        or (
            (copula or subject.kind is not Kind.CHAIN)
            and lexicon.SPECIAL.search(nearest)
            and not lexicon.NEGATION.search(rest)
        )
    ):
        return replace(said, doubt=_tidied(nearest), derived=False)
    return said


def _of_phrase(phrase: str, trees: list[Node], typed: bool) -> Description:
    main = re.split(r"\b(?<!number )(?:of|with|whose|that|which|on|from|between)\b", phrase)[0]
    main = phrase if not main.strip() else main
    sizes = tuple(size for at in SLOT.findall(phrase) for size in _sizes(trees[int(at)]))[:2]
    sort: Sort = next((sort for pattern, sort in lexicon.SORTS if pattern.search(main)), "")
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
    special = leftover or lexicon.SPECIAL.search(rest)
    derived = not special and not typed and bool(lexicon.DERIVED.search(rest))
    if phrase.strip():
        traits.add("introduced")
    return Description(
        sort,
        sizes,
        frozenset(traits),
        doubt=_tidied(phrase) if special or derived else "",
        derived=derived,
    )


def _tidied(phrase: str) -> str:
    return " ".join(SLOT.sub("…", phrase).split())


def unconsumed(text: str) -> str:
    """`text` without the traits that are stated of a symbol, which become hypotheses."""
    return re.sub(
        r"(?:is|be|an) orthogonal(?: matrix)?(?! to)|orthonormal columns|⟧[^.⟦]{0,30}\bsums? to",
        " ",
        text,
    )


def moments_in(sentence: Sentence) -> Iterator[tuple[Node, str, Node]]:
    """(X, "variance", σ²) for "X has mean μ and variance σ²"."""
    pieces = SLOT.split(sentence.text)[::2]
    owners: list[Node] = []
    for words, mention in zip(pieces, sentence.mentions, strict=False):
        stated = lexicon.MOMENT.search(words)
        if stated and mention.tree.kind is not Kind.LIST and not mention.formula.display:
            value = mention.tree.children[0] if mention.tree.kind is Kind.CHAIN else mention.tree
            yield from ((owner, stated[1], value) for owner in owners)
        elif lexicon.RANDOM.search(sentence.text):
            owners = (
                [mention.tree]
                if subjects(mention.tree) and mention.tree.kind is not Kind.CHAIN
                else []
            )
