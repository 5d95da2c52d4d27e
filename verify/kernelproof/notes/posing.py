"""What is known about the symbols of a step before it is read: how each is used, here and near."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from kernelproof.notes.facts import NOTHING, Setting, arguments
from kernelproof.notes.memory import is_range
from kernelproof.notes.names import free_names, keys_of, name_of
from kernelproof.notes.nodes import is_group
from kernelproof.notes.reader import Problem
from kernelproof.notes.syntax import Kind, Node
from kernelproof.notes.usage import ARRAY, Usage, Use, merged, usage_of

_DIMENSIONS = frozenset("nNdD")


def pose(link: Node, chain: Sequence[Node], setting: Setting, nearby: Usage) -> Problem:
    sides = link.children[::2]
    close = [
        x for x in setting.relations if is_range(x) or len(keys_of(x.tree) & keys_of(link)) > 1
    ]
    facts = [*setting.definitions.values(), *close]
    own = merged(map(usage_of, (link, *(fact.body if fact.head else fact.tree for fact in facts))))
    for key, use in merged(map(usage_of, chain)).items():
        if key in own:
            own[key] |= use & ~Use.UNSQUARED
    for key, use in merged(usage_of(x.tree) for x in setting.relations).items():
        own[key] |= use & (Use.SIZE | Use.WHOLE) if key in own else use & ~ARRAY
    for said in setting.descriptions.values():
        for name in (x for size in (*said.sizes, said.length) for x in free_names(size)):
            own[name.own] |= Use.SIZE
    for part in (x for tree in (link, *(fact.body for fact in facts)) for x in tree.walk()):
        _pass_arrays(own, part, setting)
    _vary_wholes(own, (link, *(fact.body for fact in facts)))
    if any(map(_measures, sides)):
        for key in _DIMENSIONS.intersection(own).difference(setting.definitions):
            number = own[key] & Use.SCALAR or not own[key] & (ARRAY | Use.CALLED)
            if number and not setting.descriptions.get(key, NOTHING).sort:
                own[key] |= Use.SIZE
    elements = any(said.sort == "element" for said in setting.descriptions.values())
    geometric = any(part.text in ("<>", "||") for side in sides for part in side.walk())
    if geometric and (elements or any(use & Use.SECTION for use in own.values())):
        own["sections"] = Use.SEEN
    arrays = (
        any(use & ARRAY for use in own.values())
        or any(
            said.sort in ("vector", "matrix")
            for key, said in setting.descriptions.items()
            if key in own
        )
        or (
            "matrices" in nearby
            and any(
                name.capital and not name.below and name.letter.text not in "NEKT"
                for name in free_names(link)
            )
        )
        or any(name.bold for name in setting.reach(link))
        or any(
            nearby.get(key, Use.NONE) & (Use.TRANSPOSED | Use.MATRIX)
            for key in own
            if "#" not in key
        )
    )
    return Problem(sides, setting, dict(own), nearby, arrays)


def _measures(side: Node) -> bool:
    """Whether it takes a determinant or a trace, beside which n is a size."""
    return any(
        x.text in ("det", "tr") or (is_group(x, "|") and any(y.capital for y in free_names(x)))
        for x in side.walk()
    )


def _pass_arrays(own: Usage, part: Node, setting: Setting) -> None:
    """A name that is passed where a defined function takes a vector is a vector."""
    for head, group in pairwise(part.children if part.kind is Kind.ROW else ()):
        function = name_of(head)
        fact = setting.definitions.get(function.own) if function and is_group(group, "()") else None
        parameters = fact.head.parameters if fact and fact.head else ()
        for pair in zip(parameters, arguments(group) if fact else (), strict=False):
            parameter, argument = map(name_of, pair)
            if parameter and argument and own[parameter.own] & ARRAY:
                own[argument.own] |= Use.NORMED | Use.OPERAND


def _vary_wholes(own: Usage, trees: Iterable[Node]) -> None:
    """Beside ∂/∂θⱼ, the θ of J(θ) or of f_θ is the vector of the θⱼ."""
    names = [name for tree in trees for name in free_names(tree)]
    labels = [x for name in names for label in name.labels for x in free_names(label)]
    for name in names:
        varied = own[name.own] & Use.VARIED and not own[name.own] & ARRAY and not name.bold
        whole = name.whole(1) if varied and len(name.indices) == 1 and not name.numbered else None
        for font in whole.fonts() if whole else ():
            if font in labels or (font in names and not own[font.own] & Use.OPERAND):
                own[font.own] |= Use.VARIED | Use.BARE | Use.OPERAND | Use.NORMED
