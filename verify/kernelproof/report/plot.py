"""A `Panel` as inline SVG. Colours are left to the style sheet, so that plots follow dark mode."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from markupsafe import Markup

from kernelproof.report.text import one_line
from kernelproof.results import Panel, Series

WIDTH, HEIGHT = 360, 250
LEFT, RIGHT, TOP, BOTTOM = 50, 10, 8, 38
COLOURS = 8
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Axis:
    """Maps `low..high`, which are exponents on a logarithmic axis, to `start..end` pixels."""

    low: float
    high: float
    start: float
    end: float
    log: bool

    @staticmethod
    def around(values: list[float], start: float, end: float, log: bool) -> "Axis":
        low, high = min(values, default=0.0), max(values, default=1.0)
        flat = math.isclose(low, high, rel_tol=1e-9, abs_tol=1e-300)
        margin = (abs(high) / 10 or 1) if flat else high / 25 - low / 25
        return Axis(low - margin, high + margin, start, end, log)

    def pixel(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self) -> Iterator[tuple[float, str]]:
        """At most seven, at a step of 1, 2 or 5 times a power of ten."""
        if self.log and 0.7 < self.high - self.low <= 2 and abs(self.low) < 100:
            for exponent in range(math.floor(self.low), math.ceil(self.high)):
                for digit in (1, 2, 5):
                    if self.low <= (value := exponent + math.log10(digit)) <= self.high:
                        yield self.pixel(value), f"{digit * 10.0**exponent:g}"
            return
        rough = (self.high - self.low) / 6
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(m * power for m in (1, 2, 5, 10) if m * power >= rough)
        if self.log and self.high - self.low > 2:
            step = max(step, 1)
        for k in range(math.ceil(self.low / step), math.floor(self.high / step) + 1):
            value = k * step
            if not self.log:
                label = f"{value:g}".replace("-", "−")
            elif step >= 1:
                label = "10" + str(round(value)).translate(SUPERSCRIPTS)
            else:
                label = f"{10**value:.4g}"
            yield self.pixel(value), label


def drawable(panel: Panel, series: Series) -> list[tuple[float, float]]:
    """A series' points in the axes' units, less those that the axes cannot hold."""

    def scaled(value: float, log: bool) -> float:
        return (math.log10(value) if value > 0 else math.nan) if log else value

    points = zip(series.x, series.y, strict=True)
    pairs = ((scaled(x, panel.log_x), scaled(y, panel.log_y)) for x, y in points)
    return [(x, y) for x, y in pairs if abs(x) < 1e300 and abs(y) < 1e300]


def marks(style: str, pixels: list[tuple[float, float]]) -> str:
    """A dot is a stroke of no length with a round cap, which keeps a large scatter small."""
    line = " ".join(f"{x:g},{y:g}" for x, y in pixels)
    if style in ("line", "dashed"):
        return f'<polyline class="{style}" points="{line}"/>'
    if style == "rings":
        return "".join(f'<circle class="rings" cx="{x:g}" cy="{y:g}" r="5"/>' for x, y in pixels)
    dots = f'<path class="points" d="{"".join(f"M{x:g} {y:g}h0" for x, y in pixels)}"/>'
    return marks("line", pixels) + dots if style == "marked" else dots


def draw(panel: Panel, colours: dict[str, int]) -> Markup:
    """`colours` numbers the labels of the whole figure, so that its panels share one legend."""
    data = [drawable(panel, series) for series in panel.series]
    across = Axis.around([x for part in data for x, _ in part], LEFT, WIDTH - RIGHT, panel.log_x)
    up = Axis.around([y for part in data for _, y in part], HEIGHT - BOTTOM, TOP, panel.log_y)

    parts = []
    for x, label in across.ticks():
        parts.append(f'<path class="grid" d="M{x} {TOP}V{up.start}"/>')
        parts.append(f'<text x="{x}" y="{up.start + 15}">{label}</text>')
    for y, label in up.ticks():
        parts.append(f'<path class="grid" d="M{LEFT} {y}H{across.end}"/>')
        parts.append(f'<text class="end" x="{LEFT - 5}" y="{y + 4:.1f}">{label}</text>')
    for series, points in zip(panel.series, data, strict=True):
        pixels = [(across.pixel(x), up.pixel(y)) for x, y in points]
        parts.append(f'<g class="{colour(series, colours)}">{marks(series.style, pixels)}</g>')

    return Markup(
        '<svg class="plot" viewBox="0 0 {width} {height}" role="img" aria-label="{name}">{parts}'
        '<text x="{middle}" y="{foot}">{x}</text>'
        '<text transform="translate(11 {level}) rotate(-90)">{y}</text></svg>'
    ).format(
        width=WIDTH,
        height=HEIGHT,
        name=one_line(panel.title or f"{panel.y_label} against {panel.x_label}"),
        parts=Markup("".join(parts)),
        middle=(across.start + across.end) / 2,
        level=(up.start + up.end) / 2,
        foot=HEIGHT - 5,
        x=one_line(panel.x_label),
        y=one_line(panel.y_label),
    )


def numbered(labels: Iterable[str]) -> dict[str, int]:
    return {label: number for number, label in enumerate(labels)}


def colour(series: Series, colours: dict[str, int]) -> str:
    """A series with no label is a grey background to the others."""
    return f"c{colours[series.label] % COLOURS}" if series.label else "grey"


def key(series: Series, colours: dict[str, int]) -> Markup:
    """A sample of the series for the legend."""
    pixels = [(12.0, 7.0)] if series.style in ("points", "rings") else [(3.0, 7.0), (21.0, 7.0)]
    sample = f'<g class="{colour(series, colours)}">{marks(series.style, pixels)}</g>'
    return Markup(f'<svg class="key" viewBox="0 0 24 14" aria-hidden="true">{sample}</svg>')
