"""The report's plots: results against depth, maze size, a swept option, and what they took."""

import itertools
import math
import re
from collections.abc import Iterator
from numbers import Real

import numpy as np
from matplotlib.ticker import FuncFormatter, NullLocator

from gridnav.evaluation.horizon import PASS_MARK
from gridnav.evaluation.leaderboard import Cell, distinction, settings
from gridnav.evaluation.sample import Sample
from gridnav.evaluation.twins_task import BOTH_RIGHT, is_twins
from gridnav.report import drawing
from gridnav.report.drawing import Plot, Points
from gridnav.report.findings import Findings, colour
from gridnav.report.formatting import line, metric_title
from gridnav.report.short_names import clipped

PLOT_FILE = re.compile(
    r"((success-by-size|both-right-by-depth|ladder|sweep)(-[0-9]+)?|score-by-(time|tokens|cost))"
    r"\.(svg|png|pdf)"
)

_SPENDING = {
    "time": (["seconds"], "seconds spent deciding in an episode"),
    "tokens": (["input_tokens", "output_tokens"], "tokens in an episode, read and written"),
    "cost": (["cost"], "cost of an episode"),
}


def plots(findings: Findings, *, metric: str | None = None) -> list[Plot]:
    """Each plot that the runs have data for. Incomplete results are left out.

    `metric` replaces success against maze size, and the score against a swept number.
    """
    with drawing.style():
        return [
            *_both_right_by_depth(findings),
            *_ladders(findings),
            *_by_maze_size(findings, metric or "reached_goal"),
            *_sweeps(findings, metric),
            *_score_by_spending(findings),
        ]


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}-{number}" for number in itertools.count(2))


def _both_right_by_depth(findings: Findings) -> Iterator[Plot]:
    tiers: dict[str, dict[str, Points]] = {}
    for profile in findings.profiles:
        complete = [depth for depth, cell in profile.cells.items() if cell.complete]
        if points := [(float(depth), profile.both_right(depth)) for depth in complete]:
            tiers.setdefault(profile.tier, {})[profile.agent] = points
    for name, (tier, lines) in zip(_numbered("both-right-by-depth"), tiers.items(), strict=False):
        axes = drawing.lines(findings, lines)
        drawing.threshold(axes, PASS_MARK)
        axes.set(xlabel=f"depth in tiles ({_label(tier)})", ylabel="share of pairs with both right")
        yield drawing.finish(
            axes,
            name,
            "Both twins right, by depth",
            drawing.keys(findings.names, findings.colours, lines),
        )


def _ladders(findings: Findings) -> Iterator[Plot]:
    ladders: dict[tuple[str, str], dict[str, Points]] = {}
    for climb in findings.climbs:
        complete = [size for size, cell in climb.rungs.items() if cell.complete]
        if points := [(float(size), climb.estimate(size)) for size in complete]:
            ladders.setdefault((climb.ladder, climb.title), {})[climb.agent] = points
    for name, ((ladder, title), lines) in zip(_numbered("ladder"), ladders.items(), strict=False):
        axes = drawing.lines(findings, lines)
        drawing.threshold(axes, PASS_MARK)
        axes.set(xlabel=f"cells a side; {_label(ladder)}", ylabel=title.lower())
        yield drawing.finish(
            axes, name, "The ladder of sizes", drawing.keys(findings.names, findings.colours, lines)
        )


def _by_maze_size(findings: Findings, metric: str) -> Iterator[Plot]:
    """One plot for each set of settings, so that no line joins results of different tasks."""
    families: dict[str, list[Cell]] = {}
    for cell in findings.leaderboard.scored():
        if cell.sample.game.on_grid and cell.sample.has(metric):
            key = settings(cell.task, without=["seed", "maze_sizes", "repeat"])
            families.setdefault(key, []).append(cell)
    if not families:
        return
    title = metric_title(next(iter(families.values()))[0].sample, metric)
    tasks = [cells[0].task | {"mazes": ""} for cells in families.values()]
    for name, cells, task in zip(
        _numbered(f"{title.lower()}-by-size"), families.values(), tasks, strict=False
    ):
        generated = "maze_sizes" in task
        lines: dict[str, Points] = {}
        ticks: dict[float, str] = {}
        for cell in cells:
            for (rows, cols), part in _by_size(cell, generated):
                side = math.sqrt(rows * cols)  # of a square with the same area
                ticks[side] = f"{rows}" if rows == cols else f"{rows}\N{MULTIPLICATION SIGN}{cols}"
                lines.setdefault(cell.agent, []).append((side, part.estimate(metric)))
        axes = drawing.lines(
            findings, lines, ticks=ticks, share=cells[0].sample.bounds(metric) == (0, 1)
        )
        which = [distinction(task, tasks), "" if generated else cells[0].tier]
        unit = "cells a side" if generated else "tiles a side"
        axes.set(xlabel="; ".join(map(_label, filter(None, [unit, *which]))), ylabel=title.lower())
        yield drawing.finish(
            axes,
            name,
            f"{title} against maze size",
            drawing.keys(findings.names, findings.colours, lines),
        )


def _by_size(cell: Cell, generated: bool) -> Iterator[tuple[tuple[int, int], Sample]]:
    places: dict[tuple[int, int], list[int]] = {}
    stride = 2 if generated else 1
    for place, record in enumerate(cell.sample.records):
        walls = record.episode["walls"]
        places.setdefault((len(walls) // stride, len(walls[0]) // stride), []).append(place)
    for size, chosen in places.items():
        yield size, cell.sample.select(chosen) if len(places) > 1 else cell.sample


def _sweeps(findings: Findings, metric: str | None) -> Iterator[Plot]:
    """A plot for each swept number, with a line for each tier and each value of the others."""
    swept: dict[tuple[str, str, str], dict[str, Points]] = {}
    for cell in findings.everything.scored():
        sweep = cell.runs[0].header.labels.get("sweep", {"values": {}})
        shown = metric or (BOTH_RIGHT if is_twins(cell.task) else "score")
        for option, value in sweep["values"].items():
            if isinstance(value, Real) and not isinstance(value, bool) and cell.sample.has(shown):
                rest = [f"{key}={one}" for key, one in sweep["values"].items() if key != option]
                lines = swept.setdefault((sweep["agent"], option, shown), {})
                point = float(value), cell.sample.estimate(shown)
                lines.setdefault(" ".join([cell.tier, *rest]), []).append(point)
    for name, ((agent, option, shown), lines) in zip(
        _numbered("sweep"), swept.items(), strict=False
    ):
        colours = {label: colour(rank) for rank, label in enumerate(lines)}
        axes = drawing.lines(findings, lines, colours=colours, share=shown == BOTH_RIGHT)
        axes.set(xlabel=_label(option), ylabel=_label(shown))
        keys = drawing.keys({label: _label(label) for label in lines}, colours, lines)
        yield drawing.finish(axes, name, f"{clipped(line(agent), 24)}, by {_label(option)}", keys)


def _score_by_spending(findings: Findings) -> Iterator[Plot]:
    markers = dict(zip(findings.leaderboard.tiers, itertools.cycle(drawing.MARKERS)))
    for name, (metrics, label) in _SPENDING.items():
        spent = {
            cell: mean
            for cell in findings.leaderboard.scored()
            if (mean := sum(float(cell.sample.values(metric).mean()) for metric in metrics)) > 0
        }
        if not spent:
            continue
        agents = list(dict.fromkeys(cell.agent for cell in spent))
        tiers = [tier for tier in markers if any(cell.tier == tier for cell in spent)]
        axes = drawing.new_axes()
        for cell, mean in spent.items():
            point = mean, cell.sample.estimate("score")
            drawing.mark(axes, [point], findings.colours[cell.agent], markers[cell.tier])
        lows, highs = zip(*(cell.sample.bounds("score") for cell in spent), strict=True)
        margin = 0.04 * (max(highs) - min(lows))
        axes.set_yticks(np.linspace(min(lows), max(highs), 6))
        axes.set(xlabel=label, ylabel="score", ylim=(min(lows) - margin, max(highs) + margin))
        if max(spent.values()) > 30 * min(spent.values()):
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
        else:
            axes.set_xlim(0, 1.1 * max(spent.values()))
            axes.locator_params(axis="x", nbins=5)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        keys = [
            drawing.key(_label(tier), markers[tier], color=drawing.INK, fillstyle="none")
            for tier in tiers
        ]
        title = f"Score against {name}"
        dots = drawing.keys(findings.names, findings.colours, agents, "o")
        yield drawing.finish(axes, f"score-by-{name}", title, dots, keys)


def _label(text: str) -> str:
    return clipped(line(text), 44)
