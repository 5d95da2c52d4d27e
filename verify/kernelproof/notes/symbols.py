"""The value of a name: bound, defined, a constant, an entry of an array, or a free symbol."""

from kernelproof.core import build
from kernelproof.core.sorts import INT, INTEGERS, REAL, SCALARS, Function, Matrix, Sort
from kernelproof.core.terms import ZERO, Term, shape, symbol
from kernelproof.notes import kinds, members, moments
from kernelproof.notes.facts import Fact
from kernelproof.notes.names import Name, free_names, name_of, squared
from kernelproof.notes.nodes import PLACEHOLDER, NotUnderstood, contains, replaced
from kernelproof.notes.reader import Reader
from kernelproof.notes.shapes import Mismatch
from kernelproof.notes.spelling import spell
from kernelproof.notes.syntax import EMPTY, Kind, Node
from kernelproof.notes.usage import ARRAY, Use

EULER = build.named("e", build.exp(1))


def value(reader: Reader, tree: Node) -> Term:
    name = name_of(tree)
    if name is None:
        raise NotUnderstood("it computes with infinity")
    return named_value(reader, name)


def named_value(reader: Reader, name: Name) -> Term:
    if name in reader.bound:
        return reader.bound[name]
    if fact := definition(reader, name):
        found = unfold(reader, fact, name)
        if found.sort in INTEGERS or not reader.use(name) & (Use.WHOLE | Use.SIZE):
            return found
        reader.doubt(f"the definition on line {fact.line} is not used")
    if (usual := _constant(reader, name)) is not None:
        return usual
    if (relative := members.tied(reader, name, named_value)) is not None:
        return relative
    return generic(reader, name)


def definition(reader: Reader, name: Name, suffix: str = "") -> Fact | None:
    for key in (name.own + suffix, name.key + suffix):
        fact = reader.problem.setting.definitions.get(key)
        if fact and fact.head and (fact.general or fact.head.name.indices == name.indices):
            if (
                _integrates(fact.body)
                and not any(contains(x, Kind.INTEGRAL) for x in reader.problem.sides)
                and not fact.head.parameters
            ):
                reader.doubt(f"the definition on line {fact.line} is not used")
                return None
            if reader.choices.get(f"unfold {key}") == "no":
                reader.doubt(f"the definition on line {fact.line} does not fit")
                return None
            if key not in reader.unfolding:
                return fact
            reader.doubt(f"{name.written} is defined in terms of itself", fragile=True)
    return None


def unfold(reader: Reader, fact: Fact, name: Name, args: list[Term] | None = None) -> Term:
    """The body of a definition, printed under its name."""
    assert fact.head is not None
    head, body = fact.head, fact.body
    indices = [reader.integer(index) for index in name.indices]
    values: dict[object, Term | None] = {}
    if fact.general:
        values |= {
            x: v for i, v in zip(head.name.indices, indices, strict=True) if (x := name_of(i))
        }
    if args is not None:
        for parameter, arg in zip(head.parameters or (PLACEHOLDER,), args, strict=True):
            if root := squared(parameter):
                values[root] = (
                    arg.args[0]
                    if arg.op == "pow" and arg.args[1].data == 2
                    else reader.shapes.make("sqrt", arg)
                )
            else:
                values[name_of(parameter) or "dot"] = arg
    elif len(head.parameters) == 1 and reader.use(name) & Use.NORMED and kinds.has_sections(reader):
        body = replaced(body, {head.parameters[0]: PLACEHOLDER})
    if moments.is_constant(reader, name):
        values["outcome"] = None
    reader.used[fact] = None
    if head.key in reader.problem.setting.stale:
        reader.doubt(f"the definition on line {fact.line} may no longer apply")
    reader.unfolding.append(head.key)
    try:
        with reader.binding(values):
            result = reader.term(body)
    except Mismatch:
        reader.choose(f"unfold {head.key}", ["yes", "no"])
        raise
    except NotUnderstood:
        reader.doubt(f"the definition of {name.written} on line {fact.line} is not understood")
        return generic(reader, name, args)
    finally:
        reader.unfolding.pop()
    reader.defined[name] = result
    _conform(reader, name, result)
    return build.named(name.key + _slots(len(indices), args), result, *indices, *(args or ()))


def _conform(reader: Reader, name: Name, result: Term) -> None:
    """A defined name that is used as an array must be defined as one."""
    said = reader.problem.setting.about(name)
    array = said.sort in ("vector", "matrix") or reader.use(name) & Use.MATRIX
    if result.sort in SCALARS and array and not result.free.isdisjoint(_guessed(reader)):
        raise Mismatch(f"{name.written} is defined as a number", result, broadcast=True)
    if said.sort == "matrix" and len(said.sizes) == 2 and isinstance(result.sort, Matrix):
        for size, found in zip(said.sizes, shape(result), strict=True):
            reader.shapes.unify(reader.integer(size), found)


def _guessed(reader: Reader) -> list[Term]:
    return [symbol(key) for key, options in reader.options.items() if "matrix" in options[1:]]


def _slots(taken: int, args: list[Term] | None) -> str:
    return f"({', '.join(f'#{taken + at}' for at in range(1, len(args) + 1))})" if args else ""


def _constant(reader: Reader, name: Name) -> Term | None:
    """The letters and digits that mean something unless the text says otherwise."""
    letter, said = name.letter, reader.problem.setting.about(name)
    if name.stem != spell(letter) or name.above:
        return None
    plain = not name.below and not said.sort and not name.bold
    if letter.text == r"\pi" and plain and not reader.use(name) & (ARRAY | Use.VARIED):
        return build.PI
    if letter.text == "e" and plain and not reader.use(name) & (Use.TRANSPOSED | Use.VARIED):
        raised = any(
            x.kind is Kind.SUP and x.children[0] == letter and x.children[1].text != "2"
            for side in reader.problem.sides
            for x in side.walk()
        )
        options = ["constant", "name"][
            :: 1 if raised or reader.unfolding or not reader.problem.arrays else -1
        ]
        if reader.choose("constant e", options, ambiguous=not raised) == "constant":
            return EULER
    if letter.text == r"\delta" and len(name.indices) == len(name.below) == 2:
        return build.delta(*map(reader.integer, name.indices))
    if letter.text == "0":
        return ZERO
    identity = letter.text in ("I", "Id") and (reader.problem.arrays or name.bold)
    if (identity and said.sort in ("", "matrix")) or letter.text == "1":
        sizes = name.indices or name.labels
        size = reader.term(sizes[0]) if len(sizes) == 1 and name_of(sizes[0]) else None
        if len(sizes) == 1 and sizes[0].kind is Kind.NUMBER:
            size = reader.integer(sizes[0])
        if size is None or size.sort not in INTEGERS:
            size = reader.shapes.unknown()
            if not identity:  # where shapes leave it open, all vectors of ones are equally long
                reader.guesses.append((size, reader.extents.setdefault("ones", size)))
        if identity or reader.choose("bold one", ["ones", "identity"]) == "identity":
            return build.identity(size)
        return build.ones(size, 1)
    return None


def generic(reader: Reader, name: Name, args: list[Term] | None = None) -> Term:
    """A symbol, a member of a family, or the value of an arbitrary function."""
    problem = reader.problem
    if name.numbered and name.key not in problem.usage:
        key, indices = name.own, []
    else:
        key, indices = name.key, [reader.integer(index) for index in name.indices]
    sort = kinds.sort_of(reader, name, key + ("()" if args else ""))
    for slot, index in enumerate(indices):
        if (key, slot) not in reader.extents and len(indices) == 1:
            length = problem.setting.about(name).length
            if length != EMPTY:
                reader.extents[key, slot] = reader.integer(length)
        members.runs_over(reader, index, reader.extent((key, slot)))
    labels = [x for label in name.labels for x in free_names(label)]
    counters = [x for x in labels if reader.use(x) & Use.WHOLE and not x.indices]  # as in y₍ᵢ₎
    indices += [reader.integer(x.tree) for x in counters]
    labels = [x for x in labels if x not in counters and varies(reader, x)]
    hidden = [named_value(reader, label) for label in labels]
    if (outcome := moments.outcome(reader, name, sort, args)) is not None:
        hidden.append(outcome)
    given = [*indices, *(args or ()), *hidden]
    title = _title(name, key, args, hidden)
    if not given and name.letter.text == r"\sigma" and _only_squared(reader, name, sort):
        reader.names[title + "^{2}"] = name
        return build.sqrt(symbol(title + "^{2}"))
    reader.names[title] = name
    result = applied(reader, title, given, len(indices), sort)
    if given and (hidden or (indices and (args or title != name.stem))):
        result = build.named(key + _slots(len(indices), args), result, *indices, *(args or ()))
    if key in reader.shifts:
        places, step = reader.shifts[key]
        same = (
            build.all_of(*map(build.eq, indices, places))
            if indices[1:]
            else build.eq(indices[0], places[0])
        )
        result = result + build.indicator(same) * step
    return result


def _only_squared(reader: Reader, name: Name, sort: Sort) -> bool:
    """Then σ² is the variable, and an equation can be solved for it with no root."""
    return sort is REAL and bool(reader.use(name)) and not reader.use(name) & Use.UNSQUARED


def _title(name: Name, key: str, args: list[Term] | None, hidden: list[Term]) -> str:
    """The name of the symbol: `x` for the family `x_{#1}`."""
    if key == name.stem + "_{" + ",".join(f"#{at + 1}" for at in range(len(name.indices))) + "}":
        return name.stem
    return "".join(
        part[1:] and r"\cdot " + part[1:] if at else part for at, part in enumerate(key.split("#"))
    )


def varies(reader: Reader, name: Name) -> bool:
    return name in reader.bound or bool(reader.use(name) & Use.VARIED)


def applied(reader: Reader, title: str, given: list[Term], indices: int, result: Sort) -> Term:
    if not given:
        return reader.shapes.now(symbol(title, result))
    wanted = [
        INT if at < indices or x.data == moments.OUTCOME else REAL if x.sort in SCALARS else x.sort
        for at, x in enumerate(given)
    ]
    sort = reader.sorts.setdefault(
        f"{title}/{indices}/{len(given)}/{result in SCALARS}", Function(tuple(wanted), result)
    )
    assert isinstance(sort, Function)
    for parameter, arg in zip(sort.parameters, given, strict=True):
        if isinstance(parameter, Matrix):
            reader.shapes.unify(parameter.rows, shape(arg)[0])
            reader.shapes.unify(parameter.columns, shape(arg)[1])
    return reader.shapes.make("apply", symbol(title, sort), *given)


def dot(reader: Reader, tree: Node) -> Term:
    """The dot of f(·), as an arbitrary point."""
    if tree != PLACEHOLDER:
        raise NotUnderstood("it uses a sign as if it were a value")
    if "dot" in reader.bound:
        return reader.bound["dot"]
    name = Name(tree, r"\cdot ")
    return symbol(name.key, kinds.sort_of(reader, name, name.key))


def _integrates(body: Node) -> bool:
    """Integrals without limits are slow to evaluate, and say nothing to a step that has none."""
    return any(x.kind is Kind.INTEGRAL and x.children[1] == EMPTY for x in body.walk())
