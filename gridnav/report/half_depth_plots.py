"""How far each agent searches, against what it spends and against the options of a sweep."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from numbers import Real

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullLocator

from gridnav.analysis.curves import Curve
from gridnav.analysis.statistics import Estimate
from gridnav.report import drawing
from gridnav.report.drawing import Plot, Points, label
from gridnav.report.findings import Findings, colour
from gridnav.report.rows import swept

_SPENDING = ("reasoning_tokens", "output_tokens", "cost")


def half_depth_plots(findings: Findings) -> Iterator[Plot]:
    """For each family of twins, a plot against each kind of spending and each swept option."""
    families: dict[str, list[Curve]] = {}
    for curve in findings.leaderboard.along("depth"):
        if curve.half:
            families.setdefault(curve.name, []).append(curve)
    names: Counter[str] = Counter()
    for family, curves in families.items():
        for against, axes, keys in (*_by_spending(findings, curves), *_by_option(curves)):
            keys += _depth_axis(axes, curves)
            axes.set_ylabel(f"half depth in tiles ({label(family, 28)})")
            names[name := "half-depth-by-" + re.sub("[^a-z0-9]+", "-", against.lower())] += 1
            number = f"-{names[name]}" * (names[name] > 1)
            title = f"Half depth against {label(against.replace('_', ' '), 28)}"
            yield drawing.finish(axes, name + number, title, keys)


def _by_spending(
    findings: Findings, curves: Sequence[Curve]
) -> Iterator[tuple[str, Axes, drawing.Keys]]:
    for metric in _SPENDING:
        spent = {}
        for curve in curves:
            half = _on_the_axis(curve).mean
            cell = curve.cells[min(curve.cells, key=lambda depth: abs(math.log(depth / half)))]
            if cell.has(metric) and (mean := float(cell.values(metric).mean())) > 0:
                spent[curve] = mean
        if spent:
            axes = drawing.new_axes()
            for curve, mean in spent.items():
                drawing.mark(
                    axes, [(mean, _on_the_axis(curve))], findings.colours[curve.agent], "o"
                )
                _arrows(axes, mean, curve)
            drawing.scale_for_spending(axes, list(spent.values()))
            axes.set_xlabel(
                f"{metric.replace('_', ' ')} for a maze, at the depth nearest the half depth"
            )
            agents = [curve.agent for curve in spent]
            yield metric, axes, drawing.keys(findings.names, findings.colours, agents, "o")


def _by_option(curves: Sequence[Curve]) -> Iterator[tuple[str, Axes, drawing.Keys]]:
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
        for curve, values in own.items():
            rest = (f"{key}={value}" for key, value in values.items() if key != option)
            name = " ".join([curve.first.header.labels["sweep"]["agent"], *rest])
            lines.setdefault(name, []).append((places[curve], _on_the_axis(curve)))
        colours = {name: colour(rank) for rank, name in enumerate(lines)}
        ticks = {places[curve]: label(str(values[option]), 12) for curve, values in own.items()}
        axes = drawing.lines(lines, colours, ticks=ticks, share=False)
        for curve, place in places.items():
            _arrows(axes, place, curve)
        axes.set_xlabel(label(option))
        yield option, axes, drawing.keys({name: label(name) for name in lines}, colours, lines)


def _on_the_axis(curve: Curve) -> Estimate:
    """The half depth and its interval, cut to the depths that were played."""
    assert curve.half is not None
    return Estimate(*(min(max(one, min(curve.cells)), max(curve.cells)) for one in curve.half))


def _arrows(axes: Axes, x: float, curve: Curve) -> None:
    """Point the way where the half depth lies outside the depths that were played."""
    assert curve.half is not None
    if way := {0: -1, math.inf: 1}.get(curve.half.mean):
        y = _on_the_axis(curve).mean * 1.16**way
        axes.plot([x], [y], "^" if way > 0 else "v", color=drawing.INK, fillstyle="none", ms=4)


def _depth_axis(axes: Axes, curves: Sequence[Curve]) -> drawing.Keys:
    """Mark the depths that were played, and return the key to any arrows."""
    depths = sorted({depth for curve in curves for depth in curve.cells})
    axes.set_yscale("log")
    axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.set(yticks=depths, ylim=(depths[0] / 1.3, depths[-1] * 1.3))
    halves = {curve.half.mean for curve in curves if curve.half}
    arrows = {math.inf: ("^", "over the depths played"), 0: ("v", "under the depths played")}
    return [
        drawing.key(text, marker, color=drawing.INK, fillstyle="none")
        for end, (marker, text) in arrows.items()
        if end in halves
    ]
