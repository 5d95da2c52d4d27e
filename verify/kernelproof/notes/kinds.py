"""Which sort of thing a name stands for: as declared, or else as its use and its font suggest."""

from kernelproof.core.sorts import INT, REAL, SIZE, Sort, Space
from kernelproof.core.terms import ONE, matrix_sort
from kernelproof.notes.names import Name
from kernelproof.notes.reader import Reader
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
    problem = reader.problem
    said, use = problem.setting.about(name), reader.use(name)
    if name.numbered:
        use |= problem.usage.get(name.key, Use.NONE)
    if use & Use.SIZE and not use & Use.TRANSPOSED:
        return ["size"]
    if use & Use.WHOLE and said.sort != "size" and not name.bold:
        return ["integer"]
    if said.sort == "real" and use & Use.TRANSPOSED and not said.traits & {"declared"}:
        return ["real", "vector", "matrix"]
    if said.sort == "vector" and not said.sizes:
        return ["vector", "element", "row"]
    if said.sort:
        return [said.sort]
    around = problem.nearby.get(name.own, Use.NONE)
    if use & Use.NORMED and not use & Use.TRANSPOSED and has_sections(reader):
        return ["element", "vector", "real"]
    arrays = ["matrix", "vector"] if name.capital else ["vector", "matrix"]
    if use & Use.MATRIX:
        return ["matrix"]
    if use & Use.TRANSPOSED:
        return [*arrays, "row"]
    if name.bold:
        return [*arrays, "real"] if name.indices or use & Use.CALLED else arrays
    if use & Use.SCALAR:
        return ["real"]
    if name.capital and around & (Use.TRANSPOSED | Use.MATRIX) and not name.indices:
        return arrays if problem.arrays else [*arrays, "real"]
    if not problem.arrays:
        return ["real"]
    if use & Use.NORMED or around & ARRAY or (name.capital and not around & Use.SIZE):
        return [arrays[0], "real", arrays[1]]
    return ["real", *arrays, *(["element"] if has_sections(reader) else [])]


def has_sections(reader: Reader) -> bool:
    """Whether functions such as k(·, x) are elements of a space here, and not just values."""
    return "sections" in reader.problem.usage
