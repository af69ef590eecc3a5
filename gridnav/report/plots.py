"""The report's plots: results against depth, maze size, a swept option, and what they took."""

import math
import re
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import TypeVar

import numpy as np

from gridnav.analysis.cell import Cell
from gridnav.analysis.curves import PASS_MARK
from gridnav.analysis.labels import distinction, settings
from gridnav.report import drawing
from gridnav.report.drawing import Looks, Plot, Points, label
from gridnav.report.findings import Findings
from gridnav.report.formatting import metric_title, twins_name
from gridnav.report.half_depth_plots import half_depth_plots, line_name
from gridnav.report.rows import swept
from gridnav.report.short_names import short_names
from gridnav.storage.readers.twins import BOTH_RIGHT

PLOT_FILE = re.compile(
    r"(success-by-size|both-right-by-depth|ladder|sweep|(score|half-depth)-by-[a-z0-9-]+)(-[0-9]+)?"
    r"\.(svg|png|pdf)"
)

_SPENDING = {
    "time": (["seconds"], "seconds spent deciding in an episode"),
    "tokens": (["input_tokens", "output_tokens"], "tokens in an episode, read and written"),
    "cost": (["cost"], "cost of an episode"),
}
_Key = TypeVar("_Key")
_Lines = dict[str, Points]


def plots(findings: Findings, metric: str | None = None) -> list[Plot]:
    """Each plot that the complete results have data for. With a `metric`, every plot shows that."""
    with drawing.style():
        return [
            *_curves(findings, "depth", metric),
            *(half_depth_plots(findings) if metric in (None, "half_depth") else ()),
            *_curves(findings, "size", metric),
            *_by_maze_size(findings, metric or "reached_goal"),
            *_sweeps(findings, metric),
            *_by_spending(findings, metric or "score"),
        ]


def _numbered(name: str, items: Mapping[_Key, _Lines]) -> Iterator[tuple[str, _Key, _Lines]]:
    for number, (key, lines) in enumerate(items.items(), 1):
        yield name + f"-{number}" * (number > 1), key, lines


def _shown(cells: list[Cell], metric: str) -> list[Cell]:
    return [cell for cell in cells if cell.complete and cell.has(metric)]


def _curves(findings: Findings, axis: str, metric: str | None) -> Iterator[Plot]:
    tables: dict[tuple[str, str, str, bool], _Lines] = {}
    for curve in findings.leaderboard.along(axis):
        shown = metric or curve.metric
        if cells := {at: cell for at, cell in curve.cells.items() if _shown([cell], shown)}:
            family = twins_name(curve) if axis == "depth" else curve.name
            key = family, curve.metric, metric_title(curve.first, shown), shown == curve.metric
            points = [(float(at), cell.estimate(shown)) for at, cell in cells.items()]
            tables.setdefault(key, {})[curve.agent] = points
    stem = (
        "ladder"
        if axis == "size"
        else f"{(metric or BOTH_RIGHT).replace(BOTH_RIGHT, 'both-right')}-by-depth"
    )
    for name, (family, _, title, decides), lines in _numbered(stem, tables):
        axes = drawing.lines(lines, looks := Looks(findings.names, lines), share=decides)
        if decides:
            drawing.threshold(axes, PASS_MARK)
        if axis == "size":
            axes.set(xlabel=f"cells a side; {label(family)}", ylabel=title.lower())
            heading = "The ladder of sizes"
        else:
            what = "share of pairs with both right" if decides else title
            axes.set(xlabel=f"depth in tiles ({label(family)})", ylabel=what)
            heading = f"{'Both twins right' if decides else title}, by depth"
        yield drawing.finish(axes, name, heading, looks)


def _by_maze_size(findings: Findings, metric: str) -> Iterator[Plot]:
    """One plot for each set of settings, so that no line joins results of different tasks."""
    families: dict[str, _Lines] = {}
    firsts: dict[str, Cell] = {}
    ticks: dict[float, str] = {}
    for cell in _shown(findings.leaderboard.scores(), metric):
        if cell.reader.on_grid:
            firsts.setdefault(key := settings(cell.task, without=["maze_sizes"]), cell)
            for (rows, cols), part in _by_size(cell):
                side = math.sqrt(rows * cols)  # of a square with the same area
                ticks[side] = f"{rows}" if rows == cols else f"{rows}\N{MULTIPLICATION SIGN}{cols}"
                points = families.setdefault(key, {}).setdefault(cell.agent, [])
                points.append((side, part.estimate(metric)))
    if not families:
        return
    title = metric_title(next(iter(firsts.values())), metric)
    tasks = {key: cell.task | {"mazes": ""} for key, cell in firsts.items()}
    for name, key, lines in _numbered(f"{title.lower()}-by-size", families):
        first, generated = firsts[key], "maze_sizes" in tasks[key]
        looks = Looks(findings.names, lines)
        axes = drawing.lines(lines, looks, ticks=ticks, share=first.bounds(metric) == (0, 1))
        which = [distinction(tasks[key], tasks.values()), "" if generated else first.tier]
        unit = "cells a side" if generated else "tiles a side"
        axes.set(xlabel="; ".join(map(label, filter(None, [unit, *which]))), ylabel=title.lower())
        yield drawing.finish(axes, name, f"{title} against maze size", looks)


def _by_size(cell: Cell) -> Iterator[tuple[tuple[int, int], Cell]]:
    places: dict[tuple[int, int], list[int]] = {}
    stride = 2 if "maze_sizes" in cell.task else 1
    for place, record in enumerate(cell.records):
        walls = record.episode["walls"]
        places.setdefault((len(walls) // stride, len(walls[0]) // stride), []).append(place)
    for size, chosen in places.items():
        yield size, cell.select(chosen) if len(places) > 1 else cell


def _sweeps(findings: Findings, metric: str | None) -> Iterator[Plot]:
    """A plot for each swept number, with a line for each tier and each value of the others."""
    sweeps: dict[tuple[str, str, str], _Lines] = {}
    leaderboard = findings.leaderboard
    for cells, shown in (
        (leaderboard.scores(), metric or "score"),
        (leaderboard.twins(), metric or BOTH_RIGHT),
    ):
        for cell in _shown(cells, shown):
            for option, value in swept(cell).items():
                if isinstance(value, Real) and not isinstance(value, bool):
                    lines = sweeps.setdefault(
                        (cell.header.labels["sweep"]["agent"], option, shown), {}
                    )
                    point = float(value), cell.estimate(shown)
                    lines.setdefault(line_name(cell.tier, cell, option), []).append(point)
    short = short_names(agent for agent, _, _ in sweeps)
    for name, (agent, option, shown), lines in _numbered("sweep", sweeps):
        looks = Looks({text: text for text in lines}, lines)
        axes = drawing.lines(lines, looks, share=shown == BOTH_RIGHT)
        axes.set(xlabel=f"the agent's {label(option)}", ylabel=label(shown.replace("_", " ")))
        yield drawing.finish(axes, name, f"{short[agent]}, by {label(option, 20)}", looks)


def _by_spending(findings: Findings, metric: str) -> Iterator[Plot]:
    """For each kind of spending, a plot of one tier: the page's first, if it has any."""
    for name, (parts, explained) in _SPENDING.items():
        tiers: dict[str, dict[Cell, float]] = {}
        for cell in _shown(findings.leaderboard.scores(), metric):
            if (mean := sum(float(cell.values(part).mean()) for part in parts)) > 0:
                tiers.setdefault(cell.tier, {})[cell] = mean
        if not tiers:
            continue
        tier = max(tiers, key=findings.tiers.index)
        points = {cell.agent: [(mean, cell.estimate(metric))] for cell, mean in tiers[tier].items()}
        looks = Looks(findings.names, points)
        spent = {cell: mean for cell, mean in tiers[tier].items() if cell.agent in looks}
        axes, title = drawing.new_axes(), metric_title(next(iter(spent)), metric)
        for agent, look in looks.items():
            drawing.mark(axes, points[agent], look)
        lows, highs = zip(*(cell.bounds(metric) for cell in spent), strict=True)
        margin = 0.04 * (max(highs) - min(lows) or 1)
        axes.set_yticks(np.linspace(min(lows), max(highs), 6))
        axes.set(
            xlabel=f"{explained}, on {label(tier, 32)}",
            ylabel=title.lower(),
            ylim=(min(lows) - margin, max(highs) + margin),
        )
        drawing.scale_for_spending(axes, list(spent.values()))
        yield drawing.finish(axes, f"{metric}-by-{name}", f"{title} against {name}", looks)
