"""Which sort of thing a name stands for: as declared, or else as its use and its font suggest."""

from kernelproof.core.sorts import INT, REAL, SIZE, Sort, Space
from kernelproof.core.terms import ONE, matrix_sort
from kernelproof.notes.names import Name, name_of
from kernelproof.notes.reader import Reader
from kernelproof.notes.syntax import Kind, Node
from kernelproof.notes.usage import ARRAY, Use

SPACE = Space(r"\mathcal{H}")
_NUMBERS: dict[str, Sort] = {"real": REAL, "integer": INT, "size": SIZE}


def sort_of(reader: Reader, name: Name, key: str) -> Sort:
    """The sort of `name`, or of its values. Names with the same `key` share it."""
    if key not in reader.sorts:
        said = reader.problem.setting.about(name)
        kind = reader.choose(key, candidates(reader, name))
        if kind in _NUMBERS or kind == "element":
            reader.sorts[key] = _NUMBERS.get(kind, SPACE)
        else:
            sizes = [reader.integer(size) for size in said.sizes] if kind == said.sort else []
            rows = sizes[0] if sizes else reader.shapes.unknown()
            columns = ONE if kind != "matrix" else sizes[-1] if sizes else reader.shapes.unknown()
            reader.sorts[key] = matrix_sort(*(rows, columns)[:: -1 if kind == "row" else 1])
    return reader.sorts[key]


def candidates(reader: Reader, name: Name) -> list[str]:
    """The plausible kinds, the likeliest first."""
    said, use = reader.problem.setting.about(name), reader.use(name)
    if name.numbered:
        use |= reader.problem.usage.get(name.key, Use.NONE)
    if use & Use.SIZE and not use & Use.TRANSPOSED:
        return ["size"]
    if use & Use.WHOLE and said.sort != "size" and not name.bold:
        return ["integer"]
    if "row" in said.traits and said.sort in ("", "vector"):
        return ["row"]
    counts = reader.problem.nearby.get(name.own, Use.NONE) & Use.SIZE and name.light == name.key
    if counts and not said.sort and not use & (ARRAY | Use.VARIED | Use.CALLED):
        return ["size", "real"]
    if not said.sort or ("far" in said.traits and said.sort == "matrix" and not name.capital):
        return _by_use(reader, name, use)
    if "old" in said.traits:
        guessed = _by_use(reader, name, use)
        return list(
            dict.fromkeys(
                [said.sort, *guessed] if said.sort in guessed and use & Use.OPERAND else guessed
            )
        )
    if said.sort == "vector" and not said.sizes:
        return ["vector", "element", "row"]
    return [said.sort, "real"] if said.sort == "element" else [said.sort]


def _by_use(reader: Reader, name: Name, use: Use) -> list[str]:
    problem = reader.problem
    around = problem.nearby.get(name.own, Use.NONE)
    arrays = ["matrix", "vector"] if name.capital else ["vector", "matrix"]
    spaces = ["element"] if has_sections(reader) else []
    if use & Use.MATRIX:
        return ["matrix"]
    if use & Use.TRANSPOSED:
        return [*arrays, "row"]
    if use & (Use.NORMED | Use.SECTION) and spaces:
        return ["element", "real", "vector"]
    if not use & Use.OPERAND:
        return _of_point(reader, name)
    if name.bold:
        return [*arrays, "real", *spaces] if name.indices or use & Use.CALLED else arrays
    if use & Use.SCALAR:
        return ["real"]
    if name.capital and around & (Use.TRANSPOSED | Use.MATRIX) and not name.indices:
        return arrays if problem.arrays else [*arrays, "real"]
    if not problem.arrays:
        return ["real"]
    if (
        use & Use.NORMED
        or (around & ARRAY and not use & Use.CALLED)
        or (name.capital and not around & Use.SIZE)
    ):
        return [arrays[0], "real", arrays[1], *spaces]
    return ["real", *arrays, *spaces]


def _of_point(reader: Reader, name: Name) -> list[str]:
    """A name that is only passed to functions is whatever those functions take."""
    setting = reader.problem.setting
    heads = (fact.head for fact in setting.definitions.values() if fact.head)
    parameters = [x for head in heads for x in map(name_of, head.parameters) if x]
    kin = [
        x
        for x in setting.reach(Node(Kind.LIST, "", reader.problem.sides))
        if x.letter.text == name.letter.text
    ]
    arrayed = any(
        reader.use(x) & ARRAY or (x.bold and reader.use(x) & Use.OPERAND)
        for x in (*parameters, *kin)
    )
    return ["vector", "real", "matrix"] if arrayed else ["real", "vector", "matrix"]


def has_sections(reader: Reader) -> bool:
    """Whether functions such as k(·, x) are elements of a space here, and not just values."""
    return "sections" in reader.problem.usage
