"""The geometry of a small chart, which `chart.svg.jinja` draws."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

# The plot's edges, in a picture of 360 by 240.
LEFT, RIGHT, TOP, BOTTOM = 46, 346, 10, 198


class Dot(NamedTuple):
    x: float
    y: float
    tip: str = ""
    hollow: bool = False


@dataclass(frozen=True)
class Series:
    colour: int
    dots: Sequence[Dot] = ()
    line: Sequence[Dot] = ()
    faint: bool = False
    tip: str = ""


@dataclass(frozen=True)
class Axis:
    """Maps `low` to `high` onto the pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float
    ticks: Sequence[tuple[float, str]]
    log: bool = False

    @classmethod
    def covering(cls, values: Sequence[float], start: float, end: float, log: bool = False) -> "Axis":
        low, high = min(values), max(values)
        if log:
            margin = (high / low) ** 0.05
            low, high = low / margin, high * margin
            powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
            digits = (1, 2, 5) if high / low < 100 else (1,)
            ticks = [digit * 10.0**power for power in powers for digit in digits][:: math.ceil(len(powers) / 7)]
        else:
            margin = 0.05 * (high - low) if high - low > 1e-9 else 0.1 * abs(high) or 1
            low, high = low - margin, high + margin
            unit = 10 ** math.floor(math.log10((high - low) / 6))
            step = next(digit * unit for digit in (1, 2, 5, 10) if (high - low) / (digit * unit) <= 6)
            ticks = [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
        distinct = sorted(set(values))
        if len(distinct) <= 8 and all(isinstance(value, int) and value <= 64 for value in distinct):
            ticks = distinct
        return cls(low, high, start, end, [(tick, _short(tick)) for tick in ticks if low <= tick <= high], log)

    def __call__(self, value: float) -> float:
        scale = math.log if self.log else float
        share = (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))
        return round(self.start + share * (self.end - self.start), 1)


@dataclass(frozen=True)
class Chart:
    """It must have at least one dot or line."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    categories: Sequence[str] = ()
    """The names of x = 0, 1, 2 and so on, if x is not a quantity."""
    log: bool = False

    @cached_property
    def x(self) -> Axis:
        if not self.categories:
            return Axis.covering([dot.x for dot in self._dots()], LEFT, RIGHT, self.log)
        room = max(3, 52 // len(self.categories))
        # The end is kept, since that is where paths and model names differ.
        names = [name if len(name) <= room + 1 else "…" + name[-room:] for name in self.categories]
        return Axis(-0.5, len(names) - 0.5, LEFT, RIGHT, list(enumerate(names)))

    @cached_property
    def y(self) -> Axis:
        return Axis.covering([float(dot.y) for dot in self._dots()], BOTTOM, TOP)

    def _dots(self) -> list[Dot]:
        return [dot for series in self.series for dot in (*series.dots, *series.line)]


def _short(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"
