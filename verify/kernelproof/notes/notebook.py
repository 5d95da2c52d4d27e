"""A Jupyter notebook's Markdown cells, with the line of the .ipynb file on which each line stands.

A JSON parser does not tell where a value stood. So each string of the file is first replaced by
its number in a table of strings, whose places are known.
"""

import json
import re

import msgspec

from kernelproof.errors import InputError
from kernelproof.notes.document import Source
from kernelproof.results import Span

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"(\s*:)?')


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str] = []


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def cells(file: str, raw: str) -> tuple[Source, list[Span]]:
    """The text of the Markdown cells, and where each cell lies in it."""
    try:
        msgspec.json.decode(raw, type=_Notebook)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{file} is not a Jupyter notebook of format 4: {error}") from error
    strings: list[tuple[str, int]] = []
    at, line = 0, 1

    def number(match: re.Match[str]) -> str:
        nonlocal at, line
        if match[1]:  # a key
            return match[0]
        at, line = match.start(), line + raw.count("\n", at, match.start())
        strings.append((match[0], line))
        return f'"{len(strings) - 1}"'

    parts: list[str] = []
    starts, numbers, spans = [0], [1], []
    size = 0
    for cell in msgspec.json.decode(_STRING.sub(number, raw), type=_Notebook).cells:
        if json.loads(strings[int(cell.cell_type)][0]) != "markdown":
            continue
        start = size
        for index in [cell.source] if isinstance(cell.source, str) else cell.source:
            literal, line = strings[int(index)]
            parts.append(json.loads(literal).replace("\r\n", "\n").replace("\r", "\n"))
            starts.append(size)
            numbers.append(line)
            size += len(parts[-1])
        spans.append(Span(start, size))
        parts.append("\n\n")
        size += 2
    return Source(file, "".join(parts), tuple(starts), tuple(numbers)), spans
