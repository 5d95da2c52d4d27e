"""What a reader has in mind at a point in the text, and which of it bears on a step."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from kernelproof.notes.conditions import TRAITS
from kernelproof.notes.facts import (
    NOTHING,
    RECENT,
    Description,
    Fact,
    Head,
    Setting,
    called_keys,
    head_of,
)
from kernelproof.notes.moments import NOISE, found_in
from kernelproof.notes.names import Name, free_names, keys_of, name_of
from kernelproof.notes.nodes import factors, relation
from kernelproof.notes.prose import Said
from kernelproof.notes.syntax import EMPTY, Kind, Node
from kernelproof.notes.usage import ARRAY, Use, usage_of

RECALL = 30  # sentences after which an assumption may or may not still be in force
_PER_NAME = 8
_PER_STEP = 14


class Memory:
    def __init__(self) -> None:
        self.now = 0
        self.section = 0
        self.turn = 0  # the last sentence that moved on to another case
        self.descriptions: dict[str, Description] = {}
        self.definitions: dict[str, Fact] = {}
        self.later: dict[str, Fact] = {}  # the last form that a chain gave to a defined name
        self.objectives: deque[Fact] = deque(maxlen=4)  # what may be minimised next
        self.independent: set[str] = set()  # the random variables that were last said to be so
        self.independent_until = 0
        self.ranges: dict[Node, Node] = {}
        self._described: dict[str, int] = {}
        self._doubted: dict[str, int] = {}
        self._relations: dict[str, deque[Fact]] = defaultdict(lambda: deque(maxlen=_PER_NAME))
        self._dropped: set[Fact] = set()

    def fact(self, tree: Node, line: int, until: int | None = None) -> Fact:
        return Fact(tree, line, self.now, self.section, until)

    def describe(self, said: Said, line: int) -> None:
        name, new = name_of(said.subject), said.description
        if name is None:
            for trait in sorted(new.traits & TRAITS):
                self.assume(self.fact(relation(said.subject, "is", Node(Kind.WORDS, trait)), line))
            if new.doubt and len(keys_of(said.subject)) < 6:
                self.suspect(said.subject, new.doubt)
            return
        if new.sort == "matrix" and not name.numbered:  # "the matrix Kᵢⱼ = k(xᵢ, xⱼ)"
            name = name.whole(2) or name
        old = self.descriptions.get(name.own, NOTHING)
        earlier = self._described.get(name.own, -RECALL) < self.now - 1
        changed = new.sort and old.sort and new.sort != old.sort and "declared" in new.traits
        if earlier and (said.introduces or changed):
            old = NOTHING
            self.forget(name.own, self.now - 1)
        self.descriptions[name.own] = old | new
        if new.doubt:
            self._doubted[name.own] = self.now
        if new.sort or said.introduces:
            self._described[name.own] = self.now
        for size in (*new.sizes, new.length):
            if (count := name_of(size)) and count.own not in self.descriptions:
                self.descriptions[count.own] = Description("size", traits=frozenset({"declared"}))

    def about(self, name: Name) -> Description:
        return self.descriptions.get(name.own, NOTHING)

    def suspect(self, tree: Node, doubt: str) -> None:
        """Something that we cannot use has been said about the names in `tree`."""
        for name in free_names(tree):
            if not usage_of(tree).get(name.own, Use.NONE) & (Use.WHOLE | Use.SIZE):
                old = self.descriptions.get(name.own, NOTHING)
                self.descriptions[name.own] = replace(old, doubt=doubt, derived=False)
                self._doubted[name.own] = self.now

    def forget(self, key: str, before: int) -> None:
        if key in self.definitions and self.definitions[key].born < before:
            del self.definitions[key]
        self._dropped.update(fact for fact in self._relations[key] if fact.born < before)

    def retract(self, fact: Fact) -> None:
        self._dropped.add(fact)
        if fact.head and self.definitions.get(fact.head.key) is fact:
            del self.definitions[fact.head.key]

    def define(self, fact: Fact) -> None:
        assert fact.head is not None
        if fact.head.key in self.definitions:
            self.forget(fact.head.key, self.now)
        self.definitions[fact.head.key] = fact
        self.later.pop(fact.head.key, None)

    def aim_at(self, tree: Node, line: int) -> None:
        """A displayed expression, or the last side of a definition, may be minimised next."""
        left, body = (
            (tree.children[0], tree.children[-1]) if tree.kind is Kind.CHAIN else (EMPTY, tree)
        )
        while body.kind is Kind.OPERATOR and body.text in ("min", "max", "argmin", "argmax"):
            body = body.children[2]
        if left == EMPTY or head_of(left) or left.text == "log":
            self.objectives.append(self.fact(relation(left, "=", body), line))

    def renew(self, fact: Fact) -> None:
        if fact.head and fact.until is None:
            self.definitions[fact.head.key] = replace(fact, born=self.now, section=self.section)

    def _recalled(self, key: str) -> Description:
        """A description, less certain as the text moves on."""
        said = self.descriptions[key]
        if self.now - self._doubted.get(key, self.now) > 2 * RECALL:
            said = replace(said, doubt="", traits=said.traits | {"old"})
        if self.now - self._described.get(key, self.now) > 2 * RECENT:
            said = replace(said, traits=said.traits | {"far"})
        if self.now - self._described.get(key, self.now) > RECALL:
            said = replace(said, traits=said.traits | {"old"})
        return said

    def assume(self, fact: Fact) -> None:
        names = subjects(fact)
        for key in names:
            for old in self._relations[key]:
                if (
                    len(names) == 1
                    and fact.tree.children[1].text != "is"
                    and subjects(old) == names
                    and old.born < self.now - 1
                    and fact.until is None
                ):
                    self._dropped.add(old)  # a new range for one name replaces the old
            self._relations[key].append(fact)

    def is_live(self, fact: Fact) -> bool:
        return fact not in self._dropped and (fact.until is None or self.now <= fact.until)

    def is_stale(self, fact: Fact) -> bool:
        return fact.section != self.section or self.now - fact.born > RECALL

    def definition(self, key: str) -> Fact | None:
        fact = self.definitions.get(key)
        return fact if fact and self.is_live(fact) else None

    def related(self, name: Name) -> list[Fact]:
        return [fact for fact in self._relations.get(name.own, ()) if self.is_live(fact)]

    def _held(self, tree: Node) -> Iterator[str]:
        """A function that is differentiated in one of its parameters is free in all of them."""
        for part in tree.walk():
            nabla = part.kind is Kind.OPERATOR and part.text == "nabla"
            if part.kind is Kind.DERIVATIVE or nabla:
                body, variable = part.children[2::-2] if nabla else part.children[:2]
                function = name_of(factors(body)[0])
                fact = self.definition(function.own) if function else None
                names = map(name_of, fact.head.parameters if fact and fact.head else ())
                stems = {x.light for x in names if x}
                if (name := name_of(variable)) and name.light in stems:
                    yield from stems

    def setting(
        self, trees: list[Node], local: tuple[Fact, ...] = (), latest: bool = False
    ) -> Setting:
        """The facts about the names in `trees`, and about the names that those facts lead to.

        With `latest`, a name is defined by the last form that it reached, and not the first.
        """
        definitions: dict[str, Fact] = {}
        relations = dict.fromkeys(local)
        doubts: list[str] = []
        keys: set[str] = set()

        held = {x for tree in trees for x in self._held(tree)}

        def is_idle(fact: Fact, head: Head) -> bool:
            shadowed = not head.parameters and head.name.light in held
            return shadowed or _is_idle_model(fact, trees)

        def follow(tree: Node, hidden: frozenset[str] = frozenset()) -> None:
            pending = [(tree, hidden)]
            while pending:
                tree, hidden = pending.pop()
                for key in sorted(_keys_with_wholes(tree) - hidden - keys):
                    keys.add(key)
                    fact = self.definition(key)
                    if fact and fact.head and not is_idle(fact, fact.head):
                        bound = frozenset[str]().union(*map(keys_of, fact.head.parameters))
                        definitions[key] = self.later.get(key, fact) if latest else fact
                        pending.append((definitions[key].body, bound))

        for tree in (*trees, *(fact.tree for fact in local)):
            follow(tree)
        for _ in range(2):
            near = {x for key in keys for x in self._relations.get(key, ()) if self.is_live(x)}
            for fact in sorted(
                near - relations.keys(), key=lambda x: (-x.born, -x.line, str(x.tree))
            ):
                foreign = len(subjects(fact) - keys)
                if (self.is_stale(fact) and not is_range(fact)) or len(relations) >= _PER_STEP:
                    doubts += [f"line {fact.line} may still apply"] * (not foreign)
                elif foreign <= (2 if self.now - fact.born <= RECENT else 0):
                    relations[fact] = None
            for fact in relations:
                follow(fact.tree)
        lapsed = [
            x
            for key in keys
            for x in (*self._relations.get(key, ()), self.definitions.get(key))
            if x and x.until is not None and 0 < self.now - x.until <= 3
        ]
        doubts += sorted({f"line {x.line} may still apply" for x in lapsed if subjects(x) <= keys})
        stale = frozenset(key for key, fact in definitions.items() if self.is_stale(fact))
        described = {key: self._recalled(key) for key in keys if key in self.descriptions}
        for said in list(described.values()):
            for key in frozenset().union(*map(keys_of, (*said.sizes, said.length))):
                described.setdefault(key, Description("size", traits=frozenset({"declared"})))
        return Setting(
            described, definitions, tuple(relations), self.ranges, tuple(doubts), stale, self.now
        )


@lru_cache(maxsize=4096)
def subjects(fact: Fact) -> frozenset[str]:
    usage = usage_of(fact.tree)
    names = [x.own for x in free_names(fact.tree) if usage.get(x.own, Use.NONE) & Use.SEEN]
    return frozenset([x for x in names if not usage[x] & (Use.SIZE | Use.WHOLE)] or names)


@lru_cache(maxsize=4096)
def is_range(fact: Fact) -> bool:
    """Whether it only bounds one name."""
    left, sign, right = fact.tree.children
    lone = any(
        name_of(a) and (not keys_of(b) or b == EMPTY) for a, b in ((left, right), (right, left))
    )
    return lone and sign.text != "="


@lru_cache(maxsize=4096)
def _keys_with_wholes(tree: Node) -> frozenset[str]:
    wholes = {
        array.own
        for name in free_names(tree)
        for count in (1, 2)
        if (whole := name.whole(count))
        for font in whole.fonts()
        for array in (font, font.raised() if count == 2 else font)
    }
    entries = {
        member.key
        for name in free_names(tree)
        for count in ((1, 2) if not name.indices and _is_array(name, tree) else ())
        for member in name.members(count)
    }
    return keys_of(tree) | called_keys(tree) | wholes | entries


def _is_array(name: Name, tree: Node) -> bool:
    return name.bold or name.capital or bool(usage_of(tree).get(name.own, Use.NONE) & ARRAY)


def _is_idle_model(fact: Fact, trees: list[Node]) -> bool:
    """y = Xβ + ε says nothing about y to a step that has neither the noise nor a moment."""
    terms = fact.body.children if fact.body.kind is Kind.ADD else ()
    noise = [x for x in map(name_of, terms) if x and x.letter.text == NOISE]
    return bool(noise) and not any(
        any(found_in(tree)) or any(x.letter.text == NOISE for x in free_names(tree))
        for tree in trees
    )
