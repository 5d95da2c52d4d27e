"""Sums, products, integrals, limits and derivatives."""

from collections.abc import Callable
from dataclasses import replace

from kernelproof.core import build
from kernelproof.core.sorts import INT, REAL, SCALARS, SIZE, Matrix
from kernelproof.core.terms import ONE, ZERO, Term, shape, substitute, symbol
from kernelproof.notes import kinds, symbols
from kernelproof.notes.facts import arguments
from kernelproof.notes.names import Name, bound_by, free_names, name_of, squared
from kernelproof.notes.nodes import (
    INFINITE,
    NotUnderstood,
    is_group,
    items,
    links,
    offset,
    unwrapped,
)
from kernelproof.notes.reader import Reader
from kernelproof.notes.spelling import spell
from kernelproof.notes.syntax import EMPTY, Kind, Node
from kernelproof.notes.usage import ARRAY, Use

ANY_LENGTH = symbol(r"N_{\infty}", SIZE)
_OPERATORS = {"sum": "sum", "prod": "product", "max": "maximum"}
_ORDERS = ("!=", "<", "<=", ">", ">=")


def _name(tree: Node) -> Name:
    name = name_of(tree)
    if name is None:
        raise NotUnderstood("its variable is not a name")
    return name


def _bound(reader: Reader, tree: Node) -> Term:
    if tree.kind is Kind.NEG and not tree.text and tree.children[0] == INFINITE:
        return -build.INFINITY
    return build.INFINITY if tree == INFINITE else reader.term(tree)


def ranged(reader: Reader, tree: Node, test: Callable[[Reader, Node], Term]) -> Term:
    """A sum or a product, over one variable or several."""
    below, above, body = tree.children
    variables = bound_by(tree) or _summed(reader, body)
    first, last, member_of, tests = EMPTY, above, EMPTY, []
    for part in items(below):
        given = part.children if part.kind is Kind.GIVEN else (part,)
        for left, sign, right in (link for chain in given for link in links(chain)):
            if sign.text == "in":
                member_of = right
            elif (
                sign.text in ("=", ">=")
                and first == EMPTY
                and set(items(left)) <= {*variables}
                and right not in variables
            ):
                first = right
            elif sign.text == "<=" and offset(left)[0] == EMPTY:
                first = left
            elif sign.text == "<=" and last == EMPTY and right not in variables:
                last, first = right, first
            elif sign.text in _ORDERS:
                tests.append(Node(Kind.CHAIN, "", (left, sign, right)))
                if (
                    name_of(right)
                    and reader.use(_name(right)) & Use.WHOLE
                    and _name(right) not in reader.bound
                    and not _free_outside(reader, right)
                ):
                    variables = [*dict.fromkeys([*variables, right])]
            else:
                raise NotUnderstood("the range of a sum is not understood")
    if tests and len(variables) > 1:
        variables = [x for x in variables if _name(x) not in reader.bound] or variables
    low = ONE if first == EMPTY else reader.integer(first)
    frames, values = [], {}
    for variable in variables:
        name = _name(variable)
        with reader.binding(values):
            index = reader.variable(name.written, INT)
        high = _last(reader, tree, variable, last, member_of, first != EMPTY)
        counts = (
            first != EMPTY or last != EMPTY or (member_of == EMPTY and reader.use(name) & Use.WHOLE)
        )
        values[name] = index if counts else _element(reader, name, member_of, index)
        frames.append((index, high, reader.extents.get(index)))
        reader.extents[index] = high
    with reader.binding(values):
        result = reader.term(body)
        for condition in (test(reader, chain) for chain in tests):
            result = (
                build.indicator(condition) * result
                if tree.text == "sum"
                else build.cases((condition, result), otherwise=1)
            )
    for index, high, before in reversed(frames):
        result = reader.shapes.make(_OPERATORS[tree.text], index, result, low, high)
        del reader.extents[index]
        if before is not None:
            reader.extents[index] = before
    return result


def _free_outside(reader: Reader, index: Node) -> bool:
    """In `Σ_{j≠i}`, i is fixed if a side of the step uses it outside such a sum."""

    def search(tree: Node) -> bool:
        if tree.kind is Kind.OPERATOR and index in tree.children[0].walk():
            return False
        return tree == index or any(map(search, tree.children))

    return any(map(search, reader.problem.sides))


def _summed(reader: Reader, body: Node) -> list[Node]:
    """The index of a bare Σ."""
    found = {
        x.letter
        for x in free_names(body)
        if reader.use(x) & Use.WHOLE and not reader.use(x) & Use.SIZE and x not in reader.bound
    }
    if len(found) != 1:
        raise NotUnderstood("nothing says what a sum runs over")
    return list(found)


def _last(
    reader: Reader, tree: Node, variable: Node, last: Node, member_of: Node, starts: bool
) -> Term:
    if last == INFINITE or (
        starts
        and last == EMPTY
        and tree.children[0].kind is Kind.CHAIN
        and ">=" in {sign.text for _, sign, _ in links(tree.children[0])}
    ):
        generic = any(x.indices or reader.use(x) & Use.CALLED for x in free_names(tree.children[2]))
        termwise = generic or all(INFINITE in side.walk() for side in reader.problem.sides)
        options = ["finite"] if generic else ["finite", "infinite"] if termwise else ["infinite"]
        if reader.choose(f"series {options}", options, ambiguous=True) == "infinite":
            reader.doubt("a series may not converge")
            return build.INFINITY
        reader.scope["series are read as sums of any finite length"] = None
        return ANY_LENGTH
    if last != EMPTY:
        return reader.integer(last)
    if member_of != EMPTY:
        reader.doubt("a sum runs over a set")
        return symbol(f"|{spell(member_of)}|", SIZE)
    if not reader.use(_name(variable)) & Use.WHOLE:
        return reader.extent(("values", _name(variable).letter.text))
    size = reader.shapes.unknown()
    remembered = reader.problem.setting.ranges.get(variable)
    if (
        remembered is not None
        and remembered != INFINITE
        and not set(free_names(remembered)) & set(reader.bound)
    ):
        reader.guesses.append((size, _as_size(reader, remembered)))
    return size


def _as_size(reader: Reader, tree: Node) -> Term:
    name = name_of(tree)
    if name and not reader.use(name):
        return symbol(name.written, SIZE)
    return reader.term(tree)


def _element(reader: Reader, name: Name, member_of: Node, index: Term) -> Term:
    """The `index`-th of the values that a variable runs through."""
    sort = kinds.sort_of(reader, name, name.own)
    title = spell(member_of) if member_of != EMPTY else rf"\mathcal{{S}}_{{{spell(name.letter)}}}"
    if any(x in reader.bound for x in free_names(member_of)):
        raise NotUnderstood("a sum runs over a set that varies")
    reader.doubt("a sum runs over a set")
    return symbols.applied(reader, title, [index], 1, INT if sort is SIZE else sort)


def table(reader: Reader, tree: Node) -> Term:
    """A vector or a matrix that was written with dots."""
    inner = tree.children[2]
    levels = [tree, inner] if inner.kind is Kind.OPERATOR and inner.text == "tuple" else [tree]
    indices, sizes, values = [], [], {}
    for level in levels:
        variable, _, first = level.children[0].children
        if offset(first)[0] != EMPTY:
            raise NotUnderstood("a tuple starts at a variable place")
        with reader.binding(values):
            indices.append(reader.variable(variable.text, INT))
        skip = offset(first)[1] - 1
        last = level.children[1]
        high = (
            ANY_LENGTH
            if last == INFINITE
            else reader.shapes.unknown()
            if last == EMPTY
            else reader.integer(last)
        )
        sizes.append(high - skip if skip else high)
        values[_name(variable)] = indices[-1] + skip if skip else indices[-1]
        reader.extents[indices[-1]] = sizes[-1]
    with reader.binding(values):
        body = reader.term(levels[-1].children[2])
        column = indices[1] if indices[1:] else reader.variable("c", INT)
    for index in indices:
        del reader.extents[index]
    if body.sort not in SCALARS:
        raise NotUnderstood("it stacks a varying number of arrays")
    return reader.shapes.make(
        "table", indices[0], column, body, sizes[0], sizes[1] if sizes[1:] else ONE
    )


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
        return symbols.opaque(reader, tree)
    if upper != EMPTY:
        ends = [_bound(reader, lower), _bound(reader, upper)]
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


def limit(reader: Reader, tree: Node) -> Term:
    below, _, body = tree.children
    if below.kind is not Kind.CHAIN or len(below.children) != 3:
        return symbols.opaque(reader, tree)
    variable, _, target = below.children
    side = None
    if target.kind in (Kind.SUP, Kind.SUB) and target.children[1].text in ("+", "-"):
        target, side = target.children[0], target.children[1].text
    name = _name(variable)
    if reader.use(name) & (Use.WHOLE | Use.SIZE):
        return symbols.opaque(reader, tree)
    x = reader.variable(name.written, REAL)
    with reader.binding({name: x}):
        value = reader.term(body)
    if x not in value.free:
        return symbols.opaque(reader, tree)
    return reader.shapes.make("limit", x, value, _bound(reader, target), data=side)


def evaluated(reader: Reader, tree: Node) -> Term:
    """F(x)|ₐᵇ and f′|ₓ₌₀."""
    body, lower, upper = tree.children
    if lower.kind is Kind.CHAIN and len(lower.children) == 3:
        name, lower = _name(lower.children[0]), lower.children[2]
        upper = upper.children[2] if upper.kind is Kind.CHAIN else upper
    else:
        free = {x for x in free_names(body) if reader.use(x) & Use.VARIED and x not in reader.bound}
        if len(free) != 1 or upper == EMPTY:
            return symbols.opaque(reader, tree)
        name = free.pop()

    def at(point: Node) -> Term:
        place = _bound(reader, point)
        if INFINITE not in point.walk():
            with reader.binding({name: place}):
                return reader.term(body)
        x = reader.variable(name.written, REAL)
        with reader.binding({name: x}):
            return reader.shapes.make("limit", x, reader.term(body), place)

    return at(lower) if upper == EMPTY else reader.shapes.same("add", at(upper), -at(lower))


def derivative(reader: Reader, tree: Node) -> Term:
    body, *variables = tree.children
    found = _differentiated(reader, lambda: reader.term(body), variables)
    if found is None:
        array = any(
            kinds.candidates(reader, x)[0] != "real" for v in variables if (x := name_of(v))
        )
        return symbols.opaque(reader, tree, array=array)
    return found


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
            whole = next(
                w
                for count in (2, 1)
                if (one := name.whole(count))
                for w in one.fonts()
                if reader.use(w) or w in reader.bound
            )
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
        return symbols.opaque(reader, tree, array=True)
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
    return symbols.opaque(reader, tree, array=True) if found is None else found


def of_call(reader: Reader, name: Name, group: Node, order: int, place: int = 0) -> Term | None:
    """f′(a), or ∇f(a): the derivative in one argument, at the arguments given."""
    args = [reader.shapes.now(reader.term(tree)) for tree in arguments(group)]
    if place >= len(args):
        return None
    at = args[place]
    with reader.binding(dict(enumerate(args))):
        x = reader.variable("u", REAL if at.sort in SCALARS else at.sort)
    args[place] = x
    value = reader.shapes.now(symbols.call(reader, name, group, args))
    x, at = reader.shapes.now(x), reader.shapes.now(at)
    for _ in range(order):
        value = reader.shapes.make("derivative", x, value, x)
    shown = replace(name, stem=name.stem + "'" * order) if x.sort is REAL else name
    prefix = "" if x.sort is REAL else r"\nabla^{2} " if order == 2 else r"\nabla "
    value = substitute(value, {x: at})
    return build.named(prefix + shown.written + "(#1)", value, at) if len(args) == 1 else value
