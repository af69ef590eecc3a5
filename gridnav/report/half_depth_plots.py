"""How far each agent searches, against what it spends and against the options of a sweep."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from numbers import Real

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullLocator

from gridnav.analysis.cell import Cell
from gridnav.analysis.curves import Curve
from gridnav.analysis.statistics import Estimate
from gridnav.report import drawing
from gridnav.report.drawing import Looks, Plot, Points, label
from gridnav.report.findings import Findings
from gridnav.report.formatting import line, twins_name
from gridnav.report.rows import swept
from gridnav.report.short_names import short_names

_SPENDING = ("reasoning_tokens", "output_tokens", "cost")
_ARROWS = "An arrow: the half depth lies over, or under, the depths played"
_LONGEST_VALUE = 24


def half_depth_plots(findings: Findings) -> Iterator[Plot]:
    """For each family of twins, a plot against each kind of spending and each swept option."""
    families: dict[str, list[Curve]] = {}
    for curve in findings.leaderboard.along("depth"):
        if curve.half:
            families.setdefault(twins_name(curve), []).append(curve)
    names: Counter[str] = Counter()
    for family, curves in families.items():
        has_arrows = any(type(_on_the_axis(curve)) is not Estimate for curve in curves)
        for against, axes, looks in (*_by_spending(findings, curves), *_by_option(curves)):
            _depth_axis(axes, curves)
            axes.set_ylabel(f"half depth in tiles\n{label(family)}")
            names[name := "half-depth-by-" + re.sub("[^a-z0-9]+", "-", against.lower())] += 1
            number = f"-{names[name]}" * (names[name] > 1)
            title = f"Half depth against {label(against.replace('_', ' '), 28)}"
            yield drawing.finish(axes, name + number, title, looks, _ARROWS * has_arrows)


def _by_spending(findings: Findings, curves: Sequence[Curve]) -> Iterator[tuple[str, Axes, Looks]]:
    for metric in _SPENDING:
        spent: dict[str, Points] = {}
        for curve in curves:
            half = _on_the_axis(curve).mean
            cell = curve.cells[min(curve.cells, key=lambda depth: abs(math.log(depth / half)))]
            if cell.has(metric) and (mean := float(cell.values(metric).mean())) > 0:
                spent[curve.agent] = [(mean, _on_the_axis(curve))]
        if spent:
            axes, looks = drawing.new_axes(), Looks(findings.names, spent)
            for agent, look in looks.items():
                drawing.mark(axes, spent[agent], look)
            drawing.scale_for_spending(axes, [spent[agent][0][0] for agent in looks])
            axes.set_xlabel(
                f"{metric.replace('_', ' ')} for a maze, at the depth nearest the half depth"
            )
            yield metric, axes, looks


def _by_option(curves: Sequence[Curve]) -> Iterator[tuple[str, Axes, Looks]]:
    sweeps = {curve: swept(curve.first) for curve in curves}
    for option in dict.fromkeys(option for values in sweeps.values() for option in values):
        own = {curve: values for curve, values in sweeps.items() if option in values}
        is_numeric = all(
            isinstance(one[option], Real) and not isinstance(one[option], bool)
            for one in own.values()
        )
        # Words stand in the order in which the sweep lists them.
        places = {
            curve: float(
                values[option]
                if is_numeric
                else curve.first.header.labels["sweep"].get("places", {}).get(option, at)
            )
            for at, (curve, values) in enumerate(own.items())
        }
        lines: dict[str, Points] = {}
        for curve in own:
            name = line_name(curve.first.header.labels["sweep"]["agent"], curve.first, option)
            lines.setdefault(name, []).append((places[curve], _on_the_axis(curve)))
        looks = Looks(short_names(lines), lines)
        axes = drawing.lines(lines, looks, share=False)
        if not is_numeric:
            ticks = {places[curve]: _spelled(curve.first, option) for curve in own}
            axes.set_xticks(list(ticks), list(ticks.values()))
            if len(ticks) * max(map(len, ticks.values())) > 50:
                axes.tick_params(axis="x", labelrotation=90)
        axes.set_xlabel(f"the agent's {label(option)}")
        yield option, axes, looks


def line_name(start: str, cell: Cell, option: str) -> str:
    """The name of a line along one option of a sweep, which ends with the values of the others."""
    return " ".join(
        [start, *(f"{key}={_spelled(cell, key)}" for key in swept(cell) if key != option)]
    )


def _spelled(cell: Cell, option: str) -> str:
    """A swept value. A long one, or a URL, is shown by its number in the sweep's list."""
    value = swept(cell)[option]
    text = line(value if isinstance(value, str) else json.dumps(value))
    place = cell.header.labels["sweep"].get("places", {}).get(option)
    return (
        text
        if place is None or (len(text) <= _LONGEST_VALUE and "://" not in text)
        else f"#{place + 1}"
    )


def _on_the_axis(curve: Curve) -> Estimate:
    """The half depth and its interval, cut to the depths that were played."""
    assert curve.half is not None
    kind = {0: drawing.Under, math.inf: drawing.Over}.get(curve.half.mean, Estimate)
    return kind(*(min(max(one, min(curve.cells)), max(curve.cells)) for one in curve.half))


def _depth_axis(axes: Axes, curves: Sequence[Curve]) -> None:
    """Mark the depths that were played."""
    depths = sorted({depth for curve in curves for depth in curve.cells})
    axes.set_yscale("log")
    axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.set(yticks=depths, ylim=(depths[0] / 1.3, depths[-1] * 1.3))
