r"""Names: a letter with its hats, primes and labels, and the indices that pick from a family.

`\hat{y}_i`, `\hat{y_j}` and `\hat y_1` have the same key, `\hat{y}_{#1}`. `x_{\text{new}}` has no
index: its label is part of its key.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from kernelproof.notes.nodes import INFINITE, factors, is_group, items, offset
from kernelproof.notes.spelling import spell
from kernelproof.notes.syntax import EMPTY, Kind, Node

# Subscripts that `notation.py` has found to be indices are wrapped in a LIST with this text.
INDICES = "indices"


@dataclass(frozen=True)
class Name:
    letter: Node
    stem: str  # LaTeX, without scripts
    below: tuple[str, ...] = ()
    above: tuple[str, ...] = ()
    indices: tuple[Node, ...] = ()
    labels: tuple[Node, ...] = ()
    tree: Node = field(default=EMPTY, compare=False)

    @cached_property
    def key(self) -> str:
        below = f"_{{{','.join(self.below)}}}" if self.below else ""
        return self.stem + below + (f"^{{{' '.join(self.above)}}}" if self.above else "")

    @cached_property
    def written(self) -> str:
        """The key with the indices filled in."""
        text = self.key
        for place, index in enumerate(self.indices, 1):
            text = text.replace(f"#{place}", spell(index))
        return text

    @cached_property
    def numbered(self) -> bool:
        """β₀ or Σ₁₂, which may be a name of its own and no member of a family."""
        return bool(self.indices) and all(index.kind is Kind.NUMBER for index in self.indices)

    @cached_property
    def own(self) -> str:
        """What statements about this name are filed under."""
        return self.written if self.numbered else self.key

    @cached_property
    def capital(self) -> bool:
        text = self.letter.text
        return (len(text) == 1 or text[0] == "\\") and text.lstrip("\\").removeprefix("var")[
            0
        ].isupper()

    @cached_property
    def bold(self) -> bool:
        return self.letter.style == "bold" or r"\vec{" in self.stem

    @property
    def estimate(self) -> bool:
        return self.stem.startswith(r"\hat")

    @cached_property
    def light(self) -> str:
        """The stem, out of bold."""
        return self.fonts()[self.letter.style == "bold"].stem

    def whole(self, count: int) -> "Name | None":
        """The array of which this is an entry, if its last `count` subscripts are indices."""
        places = [f"#{place + 1}" for place in range(len(self.indices))]
        last = self.below[-count:]
        if len(last) < count or not set(last) <= set(places):
            return None
        kept = [place for place in places if place not in last]
        renumbered = {old: f"#{new}" for new, old in enumerate(kept, 1)}

        def renumber(scripts: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(
                s.replace(p, renumbered[p]) if (p := s.strip("()")) in renumbered else s
                for s in scripts
            )

        indices = tuple(self.indices[places.index(place)] for place in kept)
        return replace(
            self, below=renumber(self.below[:-count]), above=renumber(self.above), indices=indices
        )

    def unindexed(self) -> "Name | None":
        """x, for xᵢ or x⁽ⁱ⁾."""
        if self.above == ("(#1)",) and len(self.indices) == 1:
            return replace(self, above=(), indices=())
        return self.whole(1) if len(self.indices) == 1 else None

    def members(self, count: int) -> list["Name"]:
        """The ways to write an entry with `count` indices, for looking them up by key."""
        places = tuple(f"#{at}" for at in range(1, count + 1))
        lowered = self._with(replace(self.letter, text=self.letter.text.lower()))
        wholes = (*self.fonts(), *(lowered.fonts() if count == 2 else ()))
        return [replace(x, below=(*x.below, *places)) for x in wholes]

    def places(self, count: int) -> list[Node]:
        """The indices that `whole(count)` takes off."""
        return [self.indices[int(place[1:]) - 1] for place in self.below[-count:]]

    def raised(self) -> "Name":
        """Itself in capitals: authors write aᵢⱼ for an entry of A."""
        return self._with(replace(self.letter, text=self.letter.text.title()))

    def _with(self, other: Node) -> "Name":
        old = spell(self.letter)
        stem = (
            spell(other)
            if self.stem == old
            else self.stem.replace(f"{{{old}}}", f"{{{spell(other)}}}", 1)
        )
        return replace(self, letter=other, stem=stem)

    def fonts(self) -> list["Name"]:
        """Itself, and itself in or out of bold: authors write xᵢ for an entry of a bold x."""
        return [
            self,
            self._with(replace(self.letter, style="" if self.letter.style == "bold" else "bold")),
        ]


@lru_cache(maxsize=8192)
def name_of(tree: Node) -> Name | None:
    name = _name_of(tree)
    return name and replace(name, tree=tree)


def _name_of(tree: Node) -> Name | None:
    if tree.kind is Kind.SYMBOL:
        return None if tree == INFINITE else Name(tree, spell(tree))
    if tree.kind not in (Kind.ACCENT, Kind.SUB, Kind.SUP, Kind.PRIME):
        return None
    base = name_of(tree.children[0])
    if base is None:
        return None
    if tree.kind is Kind.ACCENT:
        return replace(base, stem=rf"\{tree.text}{{{base.stem}}}")
    if tree.kind is Kind.PRIME:
        return replace(base, stem=base.stem + "'")
    script = tree.children[1]
    if tree.kind is Kind.SUB:
        for part in script.children if script.text == INDICES else (script,):
            if (part.kind is Kind.LIST and part.text == INDICES) or script.text != INDICES:
                label = part.children[0] if script.text == INDICES else part
                base = replace(
                    base, below=(*base.below, spell(label)), labels=(*base.labels, label)
                )
            else:
                place = f"#{len(base.indices) + 1}"
                base = replace(base, below=(*base.below, place), indices=(*base.indices, part))
        return base
    if script.text == INDICES:
        place = f"(#{len(base.indices) + 1})"
        return replace(base, above=(*base.above, place), indices=(*base.indices, *script.children))
    if _is_label(script):
        return replace(base, above=(*base.above, spell(script)))
    return None


def _is_label(script: Node) -> bool:
    if is_group(script, "()", "[]"):
        return _is_label(script.children[0]) or script.text == "[]"
    if script.kind is Kind.MARK:
        return script.text != "T"
    word = script.kind is Kind.SYMBOL and len(script.text) > 1 and script.text[0] != "\\"
    letters = (
        script.kind is Kind.ROW
        and len(script.children) > 2
        and all(part.kind is Kind.SYMBOL and len(part.text) == 1 for part in script.children)
        and "".join(part.text for part in script.children).lower() in _WORDS
    )
    return word or letters or script.kind is Kind.WORDS


_WORDS = frozenset({"new", "old", "mle", "map", "ols", "ridge", "lasso", "train", "test", "opt"})


def bound_by(tree: Node) -> list[Node]:
    """The variables that a sum, product, integral, limit or maximum binds."""
    if tree.kind is Kind.INTEGRAL:
        return [tree.children[3]] if name_of(tree.children[3]) else []
    if tree.kind is not Kind.OPERATOR or tree.text not in _BINDERS:
        return []
    if selects(tree):
        return [x for x in tree.children[0].children[0].walk() if x.kind is Kind.SYMBOL][-1:]
    found: list[Node] = []
    for part in items(tree.children[0]):
        if part.kind is Kind.GIVEN:
            part = part.children[0]
        sides = part.children[::2] if part.kind is Kind.CHAIN else (part,)
        if part.kind is Kind.CHAIN and part.children[1].text == ":":
            sides = sides[:1]
        elif len(sides) > 2 or offset(sides[0])[0].kind is Kind.EMPTY:
            sides = sides[1:-1] or sides[1:]
        else:
            sides = sides[:1]
        found += [x for side in sides for item in items(side) for x in factors(item) if name_of(x)]
    return list(dict.fromkeys(found))


def selects(tree: Node) -> bool:
    """Whether a sum says only which terms it takes, as with yᵢ = 1 below it."""
    below, above, _ = tree.children
    member = name_of(below.children[0]) if below.kind is Kind.CHAIN and above == EMPTY else None
    indexed = member is not None and len(member.indices) == 1 and not member.numbered
    return tree.text in ("sum", "prod") and indexed and below.children[1].text != "in"


_BINDERS = frozenset({"sum", "prod", "lim", "max", "min", "sup", "inf", "argmax", "argmin"})


def free_names(tree: Node, bound: frozenset[Node] = frozenset()) -> Iterator[Name]:
    """Every name that no operator in `tree` binds, indices included, in reading order."""
    return iter(_free_names(tree, bound))


@lru_cache(maxsize=1 << 15)
def _free_names(tree: Node, bound: frozenset[Node]) -> tuple[Name, ...]:
    name = name_of(tree)
    if name is not None:
        inner = (x for index in name.indices for x in _free_names(index, bound))
        return (*([] if tree in bound else [name]), *inner)
    bound = bound.union(bound_by(tree))
    label = tree.kind is Kind.SUB and is_group(tree.children[0], "||", "<>")
    parts = tree.children[:1] if label else tree.children
    return tuple(x for child in parts for x in _free_names(child, bound))


def renamed(tree: Node, values: Mapping[Name, Node]) -> Node:
    """With whole names replaced: the μ of μ₀ is no μ."""
    if name := name_of(tree):
        return values.get(name, tree)
    return replace(tree, children=tuple(renamed(child, values) for child in tree.children))


@lru_cache(maxsize=8192)
def keys_of(tree: Node) -> frozenset[str]:
    """Where to look for what has been said about the free names in `tree`."""
    return frozenset(key for name in free_names(tree) for key in (name.key, name.own))


def squared(tree: Node) -> Name | None:
    """σ, for σ², which authors use as a variable in its own right."""
    return (
        name_of(tree.children[0])
        if tree.kind is Kind.SUP and tree.children[1].text == "2"
        else None
    )
