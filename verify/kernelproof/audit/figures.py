"""Digits against the size and the hardness of the input, with one line for each solver."""

from collections import defaultdict

from kernelproof.audit.checks import Check
from kernelproof.results import Figure, Panel, Result, Series

_Ladder = list[tuple[float, Result]]


def figures(done: list[tuple[Check, Result]]) -> tuple[Figure, ...]:
    """One figure for each problem. A refusal, crash or time-out leaves no point."""
    ladders: dict[str, dict[str, _Ladder]] = defaultdict(lambda: defaultdict(list))
    for check, result in done:
        if check.rung and result.digits is not None:
            axis, level = check.rung
            ladders[check.kind][axis].append((level, result))
    found = []
    for kind, axes in ladders.items():
        long = [axis for axis, ladder in axes.items() if len(dict(ladder)) > 1]
        panels = tuple(_panel(axis, axes[axis]) for axis in sorted(long, key=lambda a: a != "n"))
        if panels:
            found.append(Figure(f"{kind}: digits against size and hardness", panels))
    return tuple(found)


def _panel(axis: str, ladder: _Ladder) -> Panel:
    lines: dict[str, dict[float, float]] = defaultdict(dict)
    required: dict[float, float] = {}
    for level, result in sorted(ladder, key=lambda rung: rung[0]):
        lines[result.solver][level] = max(result.digits or 0.0, 0.0)
        required[level] = min(required.get(level, 16.0), result.required_digits or 0.0)
    series = [Series(name, tuple(xy), tuple(xy.values()), "marked") for name, xy in lines.items()]
    series.append(Series("required", tuple(required), tuple(required.values()), "dashed"))
    return Panel(tuple(series), x_label=axis, y_label="Correct digits", log_x=True)
