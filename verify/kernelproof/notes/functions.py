"""The values of functions: defined, arbitrary, or elements of a reproducing kernel space."""

from kernelproof.core import build
from kernelproof.core.sorts import SCALARS
from kernelproof.core.terms import Term, shape
from kernelproof.notes import kinds
from kernelproof.notes.facts import arguments, signature
from kernelproof.notes.names import Name, name_of
from kernelproof.notes.nodes import PLACEHOLDER
from kernelproof.notes.opaque import probability
from kernelproof.notes.reader import Reader
from kernelproof.notes.symbols import applied, definition, generic, named_value, unfold
from kernelproof.notes.syntax import Kind, Node
from kernelproof.notes.usage import Use


def call(reader: Reader, name: Name, group: Node, args: list[Term] | None = None) -> Term:
    """`name` applied to the arguments in `group`, or to `args` in their place."""
    trees = arguments(group)
    if PLACEHOLDER in trees and "dot" not in reader.bound and kinds.has_sections(reader):
        rest = [reader.term(tree) for tree in trees if tree != PLACEHOLDER]
        return _feature(reader, name, rest) if rest else named_value(reader, name)
    suffix = signature(name, group)
    fact = definition(reader, name, suffix)
    if suffix and not fact:
        return probability(reader, name, group)
    args = args or [reader.term(tree) for tree in trees]
    section = reader.use(name) & Use.SECTION and kinds.has_sections(reader)
    if fact and fact.head and len(args) == (len(fact.head.parameters) or 1):
        pointwise = fact.head.parameters or PLACEHOLDER in fact.body.walk()
        if pointwise and not (section and len(args) == 2):
            return unfold(reader, fact, name, args)
    if fact:
        reader.doubt(f"the definition of {name.written} on line {fact.line} is not used")
    if name.key == r"\Gamma" and len(args) == 1:
        return reader.shapes.make("gamma", *args)
    if name.letter.text == "erf" and len(args) == 1:
        return reader.shapes.make("erf", *args)
    if name.letter.text in ("N", "Normal") and len(args) == 3 and not name.below:
        return _normal_density(reader, *args)
    if name.letter.text in ("sigmoid", "sigm", "expit", "logistic") and len(args) == 1:
        return build.named(
            name.written + "(#1)", 1 / (1 + reader.shapes.make("exp", -args[0])), *args
        )
    said = reader.problem.setting.about(name)
    if len(args) == 2 and (
        section or {"kernel", "psd"} <= said.traits or {"kernel", "pd"} <= said.traits
    ):
        inner = reader.shapes.make("inner", *(_feature(reader, name, [x]) for x in args))
        return build.named(name.written + "(#1, #2)", inner, *args)
    if (
        len(args) == 1
        and (kernel := _kernel(reader))
        and reader.use(name) & (Use.BARE | Use.SECTION)
    ):
        function = named_value(reader, name)
        if function.sort == kinds.SPACE:
            inner = build.inner(function, _feature(reader, kernel, args))
            return build.named("#1(#2)", inner, function, *args)
    if "function" not in said.traits:
        reader.blanks[f"nothing defines the function {name.written}"] = None
    return generic(reader, name, args)


def _kernel(reader: Reader) -> Name | None:
    """The kernel whose sections the step uses, if there is just one."""
    found = {
        name
        for side in reader.problem.sides
        for part in side.walk()
        for head, group in zip(part.children, part.children[1:], strict=False)
        if part.kind is Kind.ROW and group.kind is Kind.GROUP and (name := name_of(head))
        if PLACEHOLDER in arguments(group) and len(arguments(group)) == 2
    }
    return found.pop() if len(found) == 1 and kinds.has_sections(reader) else None


def _feature(reader: Reader, kernel: Name, args: list[Term]) -> Term:
    reader.scope[f"{kernel.written} is read as the reproducing kernel of the space"] = None
    title = rf"\Phi_{{{kernel.written}}}"
    if any(other.startswith(r"\Phi_") and other != title for other in reader.names):
        reader.doubt("it has more than one kernel", fragile=True)
    reader.names[title] = kernel
    section = applied(reader, title, args, 0, kinds.SPACE)
    return build.named(kernel.written + r"(\cdot, #1)", section, *args)


def _normal_density(reader: Reader, x: Term, mean: Term, variance: Term) -> Term:
    """N(x; μ, Σ). Some authors give the standard deviation or the precision instead."""
    if not any(letter in str(x.data) for x in variance.free for letter in ("igma", "V")) or (
        variance.op == "sqrt" or variance.data == r"\sigma"
    ):
        reader.doubt("the normal density may have other parameters", fragile=True)
    reader.scope["N(x; μ, Σ) is read as the normal density"] = None
    shapes = reader.shapes
    gap = shapes.same("add", x, -mean)
    if gap.sort in SCALARS:
        spread, distance = shapes.make("sqrt", 2 * build.PI * variance), gap**2 / variance
    else:
        distance = shapes.product([gap.T, shapes.square("inverse", variance), gap])
        spread = build.sqrt(
            (2 * build.PI) ** shape(shapes.now(gap))[0] * shapes.square("det", variance)
        )
    density = shapes.make("exp", -distance / 2) / spread
    return shapes.make("named", density, x, mean, variance, data=r"\mathcal{N}(#1; #2, #3)")
