"""Integrals, limits and derivatives."""

from collections.abc import Callable
from dataclasses import replace

from kernelproof.core import build
from kernelproof.core.sorts import INT, REAL, SCALARS, Matrix
from kernelproof.core.terms import ONE, ZERO, Term, shape, substitute, symbol
from kernelproof.notes import functions, kinds, symbols
from kernelproof.notes.facts import arguments
from kernelproof.notes.names import Name, free_names, name_of, squared
from kernelproof.notes.nodes import (
    INFINITE,
    factors,
    is_group,
    offset,
    unwrapped,
)
from kernelproof.notes.opaque import opaque
from kernelproof.notes.reader import Reader
from kernelproof.notes.spelling import spell
from kernelproof.notes.sums import variable_name
from kernelproof.notes.syntax import EMPTY, Kind, Node
from kernelproof.notes.usage import ARRAY, Use

_SUPPORTS = {
    **dict.fromkeys(("gam", "gamma", "invgamma"), ("0", r"\infty")),
    **dict.fromkeys(("bet", "beta"), ("0", "1")),
}


def _end(reader: Reader, tree: Node) -> Term:
    if tree.kind is Kind.NEG and not tree.text and tree.children[0] == INFINITE:
        return -build.INFINITY
    return build.INFINITY if tree == INFINITE else reader.term(tree)


def integral(reader: Reader, tree: Node) -> Term:
    lower, upper, body, variable = tree.children
    name = name_of(variable)
    if (
        name is None
        or (name.indices and not name.numbered)
        or (
            upper == EMPTY
            and kinds.candidates(reader, name)[0] not in ("real", "element")
            and reader.use(name) & ARRAY
        )
    ):
        return opaque(reader, tree)
    if _is_whole_density(tree):
        reader.scope["a named density integrates to one"] = None
        return build.named(spell(tree), ONE)
    if upper != EMPTY:
        ends = [_end(reader, lower), _end(reader, upper)]
    elif lower.style == "bb" and lower.text == "R":
        ends = [-build.INFINITY, build.INFINITY]
    else:
        domain = spell(lower) or r"\mathcal{D}"
        ends = [symbol(rf"\{end} {domain}") for end in ("inf", "sup")]
        reader.assumed[ends[0] <= ends[1]] = None
        reader.scope["an integral without limits is read as one over any interval"] = None
        both = all(
            Kind.INTEGRAL in {part.kind for part in side.walk()}
            for side in reader.problem.sides[:2]
        )
        reader.doubt("an integral has no limits", fragile=not both)
    x = reader.variable(name.written, REAL)
    with reader.binding({name: x}):
        integrand = ONE if body == EMPTY else reader.term(body)
    return reader.shapes.make("integral", x, integrand, *ends)


def _is_whole_density(integral: Node) -> bool:
    """∫₀¹ Beta(x; a, b) dx, and the like."""
    lower, upper, body, variable = integral.children
    head, *rest = factors(body)
    if len(rest) != 1 or not is_group(rest[0], "()") or head.kind is not Kind.SYMBOL:
        return False
    first, *others = arguments(rest[0]) or [EMPTY]
    ends = _SUPPORTS.get(head.text.lower()) if others else None
    whole = ends is not None and (spell(lower), spell(upper).lstrip("+")) in (ends, ("", ""))
    return whole and first == variable and all(variable not in x.walk() for x in others)


def limit(reader: Reader, tree: Node) -> Term:
    below, _, body = tree.children
    if below.kind is not Kind.CHAIN or len(below.children) != 3:
        return opaque(reader, tree)
    variable, _, target = below.children
    side = None
    if target.kind in (Kind.SUP, Kind.SUB) and target.children[1].text in ("+", "-"):
        target, side = target.children[0], target.children[1].text
    name = variable_name(variable)
    if reader.use(name) & (Use.WHOLE | Use.SIZE):
        return opaque(reader, tree)
    x = reader.variable(name.written, REAL)
    with reader.binding({name: x}):
        value = reader.term(body)
    if x not in value.free:
        return opaque(reader, tree)
    return reader.shapes.make("limit", x, value, _end(reader, target), data=side)


def evaluated(reader: Reader, tree: Node) -> Term:
    """F(x)|ₐᵇ and f′|ₓ₌₀."""
    body, lower, upper = tree.children
    if lower.kind is Kind.CHAIN and len(lower.children) == 3:
        name, lower = variable_name(lower.children[0]), lower.children[2]
        upper = upper.children[2] if upper.kind is Kind.CHAIN else upper
    else:
        free = {x for x in free_names(body) if reader.use(x) & Use.VARIED and x not in reader.bound}
        if len(free) != 1 or upper == EMPTY:
            return opaque(reader, tree)
        name = free.pop()

    def at(point: Node) -> Term:
        place = _end(reader, point)
        if INFINITE not in point.walk():
            with reader.binding({name: place}):
                return reader.term(body)
        x = reader.variable(name.written, REAL)
        with reader.binding({name: x}):
            return reader.shapes.make("limit", x, reader.term(body), place)

    return at(lower) if upper == EMPTY else reader.shapes.same("add", at(upper), -at(lower))


def derivative(reader: Reader, tree: Node) -> Term:
    body, *variables = tree.children
    found = _at_estimate(reader, body, variables)
    if found is None:
        found = _differentiated(reader, lambda: reader.term(body), variables)
    if found is None:
        array = any(
            kinds.candidates(reader, x)[0] != "real" for v in variables if (x := name_of(v))
        )
        return opaque(reader, tree, array=array)
    return found


def _at_estimate(reader: Reader, body: Node, variables: list[Node]) -> Term | None:
    """∂f(β̂)/∂β is the derivative of f in its parameter β, at β̂."""
    function = name_of(body.children[0]) if body.kind is Kind.ROW else None
    fact = symbols.definition(reader, function) if function and len(body.children) == 2 else None
    parameters = fact.head.parameters if fact and fact.head else ()
    if not function or len(set(variables)) > 1 or variables[0] not in parameters:
        return None
    if not is_group(body.children[1], "()") or variables[0] in body.walk():
        return None
    place = parameters.index(variables[0])
    return of_call(reader, function, body.children[1], len(variables), place)


def _differentiated(
    reader: Reader, body: Callable[[], Term | None], variables: list[Node]
) -> Term | None:
    """None if the body does not show how it depends on a variable."""
    if not variables:
        return body()
    variable, *rest = variables
    if root := squared(variable):
        square = reader.variable("v", REAL)
        point = reader.term(variable)
        with reader.binding({root: build.sqrt(square)}):
            inner = _differentiated(reader, body, rest)
        if inner is None or square not in inner.free:
            return None
        return reader.shapes.make("derivative", square, inner, point)
    turned = variable.kind is Kind.SUP and variable.children[1].text == "T"
    name = name_of(variable.children[0] if turned else variable)
    if name is None:
        return None
    at = reader.shapes.now(symbols.named_value(reader, name))
    member = name.indices and at.op != "symbol" and not symbols.definition(reader, name)
    x = reader.variable("h" if member else name.written, REAL if at.sort in SCALARS else at.sort)
    reader.names.setdefault(x.data, name)
    shifts, values = reader.shifts, {name: x}
    if member:  # move one member of the family, wherever it occurs
        values, x = {}, symbol(rf"h_{{{len(reader.bound) + len(shifts)}}}", x.sort)
        if (
            len(
                {
                    x
                    for side in reader.problem.sides
                    for x in free_names(side)
                    if reader.use(x) & Use.WHOLE and not reader.use(x) & Use.SIZE
                }
            )
            > 1
        ):
            reader.doubt(
                "different indices may be meant to differ",
                fragile=not any(
                    x.letter.text == r"\delta"
                    for side in reader.problem.sides
                    for x in free_names(side)
                ),
            )
        if at.op == "entry":
            wholes = [x for count in (2, 1) if (one := name.whole(count)) for x in one.fonts()]
            whole = next((x for x in wholes if reader.use(x) or x in reader.bound), wholes[0])
            i, j = symbol("a", INT), symbol("b", INT)
            unit = build.table(
                i, j, *shape(at.args[0]), build.delta(i, at.args[1]) * build.delta(j, at.args[2])
            )
            values = {whole: at.args[0] + x * unit}
        else:
            reader.shifts = {**shifts, name.key: ([*map(reader.integer, name.indices)], x)}
        at = build.zero_like(x)
    try:
        with reader.binding(dict(values.items())):
            value = _differentiated(reader, body, rest)
    finally:
        reader.shifts = shifts
    x = reader.shapes.now(x)
    if value is None or x not in (value := reader.shapes.now(value)).free:
        return None
    result = reader.shapes.make("derivative", x, value, at)
    if isinstance(x.sort, Matrix) and x.sort.columns is ONE and not rest:
        jacobian = isinstance(value.sort, Matrix)
        if isinstance(value.sort, Matrix) and value.sort.rows is ONE:
            return result
        if (
            reader.choose("layout", ["usual", "turned"], ambiguous=jacobian) == "turned"
            and len(variables) == 1
            and reader.bound.get("hessian") is None
        ):
            return result.T
    return result


def gradient(reader: Reader, tree: Node) -> Term:
    variable, order, body = tree.children
    times = 1 if order == EMPTY else offset(order)[1]
    if not 1 <= times <= 2:
        return opaque(reader, tree, array=True)
    body = unwrapped(body)
    found: Term | None = None
    function = (
        name_of(body.children[0])
        if body.kind is Kind.ROW and len(body.children) == 2 and is_group(body.children[1], "()")
        else None
    )
    fact = symbols.definition(reader, name) if (name := function or name_of(body)) else None
    parameters = fact.head.parameters if fact and fact.head else ()
    if function and (variable == EMPTY or variable in parameters):
        trees = arguments(body.children[1])
        if variable != EMPTY or len(trees) == 1:
            place = parameters.index(variable) if variable != EMPTY else 0
            found = of_call(reader, function, body.children[1], times, place)
    elif variable != EMPTY or len(parameters) == 1:
        with reader.binding({"hessian": ZERO if times == 2 else None}):
            variables = [variable if variable != EMPTY else parameters[0]] * times
            found = _differentiated(reader, lambda: reader.term(body), variables)
    return opaque(reader, tree, array=True) if found is None else found


def of_call(reader: Reader, name: Name, group: Node, order: int, place: int = 0) -> Term | None:
    """f′(a), or ∇f(a): the derivative in one argument, at the arguments given."""
    args = [reader.shapes.now(reader.term(tree)) for tree in arguments(group)]
    if place >= len(args):
        return None
    at = args[place]
    with reader.binding(dict(enumerate(args))):
        x = reader.variable("u", REAL if at.sort in SCALARS else at.sort)
    args[place] = x
    value = reader.shapes.now(functions.call(reader, name, group, args))
    x, at = reader.shapes.now(x), reader.shapes.now(at)
    for _ in range(order):
        value = reader.shapes.make("derivative", x, value, x)
    shown = replace(name, stem=name.stem + "'" * order) if x.sort is REAL else name
    prefix = "" if x.sort is REAL else r"\nabla^{2} " if order == 2 else r"\nabla "
    value = substitute(value, {x: at})
    return build.named(prefix + shown.written + "(#1)", value, at) if len(args) == 1 else value
