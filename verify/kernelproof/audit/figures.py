"""Digits against the size and the hardness of the input, with one line for each solver."""

from collections import defaultdict

from kernelproof.audit.checks import Check
from kernelproof.results import Figure, Panel, Result, Series


def figures(done: list[tuple[Check, Result]]) -> tuple[Figure, ...]:
    """One figure for each problem. A refusal, crash or time-out leaves no point."""
    points: dict[str, dict[str, dict[str, list[tuple[float, float]]]]] = defaultdict(
        lambda: defaultdict(lambda: defaultdict(list))
    )
    for check, result in done:
        if check.rung and result.digits is not None:
            axis, level = check.rung
            points[check.kind][axis][result.solver].append((level, max(result.digits, 0.0)))
    found = []
    for kind, axes in points.items():
        panels = tuple(
            Panel(_series(axes[axis]), x_label=axis, y_label="Correct digits", log_x=True)
            for axis in sorted(axes, key=lambda axis: axis != "n")
            if any(len(line) > 1 for line in axes[axis].values())
        )
        if panels:
            found.append(Figure(f"{kind}: digits against size and hardness", panels))
    return tuple(found)


def _series(lines: dict[str, list[tuple[float, float]]]) -> tuple[Series, ...]:
    return tuple(
        Series(solver, tuple(x for x, _ in line), tuple(y for _, y in line), style="marked")
        for solver, line in lines.items()
    )
