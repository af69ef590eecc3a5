"""The report's plots: success against maze size, and score against what an episode took."""

import io
import itertools
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullLocator
from matplotlib.transforms import Bbox

from gridnav.evaluation.sample import Sample
from gridnav.evaluation.standings import Cell, distinction, settings
from gridnav.evaluation.statistics import Estimate
from gridnav.report.findings import Findings
from gridnav.report.wording import line

PLOT_FILE = re.compile(r"(success-by-size(-[0-9]+)?|score-by-(time|tokens|cost))\.(svg|png)")

_INK, _FAINT = "#475467", "#e4e7ec"
_STYLE: dict[str, Any] = {
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9.5,
    "text.parse_math": False,  # a name with dollar signs is not a formula
    "svg.fonttype": "none",
    "svg.hashsalt": "gridnav",
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.edgecolor": "#d0d5dd",
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 11,
    "axes.titlepad": 10,
    "grid.color": _FAINT,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "legend.handlelength": 1,
    "legend.handletextpad": 0.2,
    "legend.columnspacing": 1,
    "ytick.major.size": 0,
    **{f"axes.spines.{side}": False for side in ("top", "right", "left")},
    **dict.fromkeys(("axes.labelcolor", "xtick.color", "ytick.color", "legend.labelcolor"), _INK),
}
_MARKERS = "os^DvPX"
_LEGEND_CHARACTERS = 78
_SPENDING = {
    "time": (["seconds"], "seconds spent deciding in an episode"),
    "tokens": (["input_tokens", "output_tokens"], "tokens in an episode, read and written"),
    "cost": (["cost"], "cost of an episode"),
}


class Plot(NamedTuple):
    """A plot, under the name of its files."""

    name: str
    title: str
    svg: bytes
    png: bytes


def plots(findings: Findings) -> list[Plot]:
    """Each plot that the runs have data for."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the SVG takes the reader's fonts
        return [*_success_by_size(findings), *_score_by_spending(findings)]


def _success_by_size(findings: Findings) -> Iterator[Plot]:
    """One plot for each set of settings, so that no line joins results of different tasks."""
    families: dict[str, list[Cell]] = {}
    for cell in findings.standings.played():
        if cell.sample.maze:
            key = settings(cell.task, without=["seed", "maze_sizes"])
            families.setdefault(key, []).append(cell)
    tasks = [cells[0].task | {"mazes": ""} for cells in families.values()]
    for number, (cells, task) in enumerate(zip(families.values(), tasks, strict=True), 1):
        generated = "maze_sizes" in task
        points = {(cell, size): part for cell in cells for size, part in _by_size(cell, generated)}
        sizes = sorted({size for _, size in points}, key=lambda size: (math.prod(size), size))
        agents = list(dict.fromkeys(cell.agent for cell in cells))
        axes = _axes()
        for rank, agent in enumerate(agents):
            shift = (rank - (len(agents) - 1) / 2) * min(0.05, 0.4 / len(agents))
            own = sorted(
                (sizes.index(size) + shift, part.estimate("reached_goal"))
                for (cell, size), part in points.items()
                if cell.agent == agent
            )
            colour = findings.colours[agent]
            axes.plot([x for x, _ in own], [y.mean for _, y in own], color=colour, linewidth=1.5)
            _mark(axes, own, colour, "o")
        ticks = range(0, len(sizes), math.ceil(len(sizes) / 8))
        axes.set_xticks(ticks, ["{}\N{MULTIPLICATION SIGN}{}".format(*sizes[at]) for at in ticks])
        axes.set(xlim=(-0.4, len(sizes) - 0.6), ylim=(-0.04, 1.04), ylabel="success")
        which = [distinction(task, tasks), "" if generated else cells[0].tier]
        unit = "cells" if generated else "tiles"
        axes.set_xlabel("; ".join(map(_short, filter(None, [f"maze size in {unit}", *which]))))
        name = "success-by-size" + (f"-{number}" if number > 1 else "")
        yield _finish(axes, name, "Success against maze size", _agent_keys(findings, agents))


def _by_size(cell: Cell, generated: bool) -> Iterator[tuple[tuple[int, int], Sample]]:
    places: dict[tuple[int, int], list[int]] = {}
    stride = 2 if generated else 1
    for place, record in enumerate(cell.sample.records):
        walls = record.episode["walls"]
        places.setdefault((len(walls) // stride, len(walls[0]) // stride), []).append(place)
    for size, chosen in places.items():
        yield size, cell.sample.select(chosen) if len(places) > 1 else cell.sample


def _score_by_spending(findings: Findings) -> Iterator[Plot]:
    markers = dict(zip(findings.standings.tiers, itertools.cycle(_MARKERS)))
    for name, (metrics, label) in _SPENDING.items():
        spent = {
            cell: mean
            for cell in findings.standings.played()
            if (mean := sum(float(cell.sample.values(metric).mean()) for metric in metrics)) > 0
        }
        if not spent:
            continue
        agents = list(dict.fromkeys(cell.agent for cell in spent))
        tiers = [tier for tier in markers if any(cell.tier == tier for cell in spent)]
        axes = _axes()
        for cell, mean in spent.items():
            point = mean, cell.sample.estimate("score")
            _mark(axes, [point], findings.colours[cell.agent], markers[cell.tier])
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
        keys = [_key(tier, markers[tier], color=_INK, fillstyle="none") for tier in tiers]
        title = f"Score against {name}"
        yield _finish(axes, f"score-by-{name}", title, _agent_keys(findings, agents), keys)


def _short(name: str) -> str:
    text = line(name)
    return text if len(text) <= 44 else f"{text[:18]}\N{HORIZONTAL ELLIPSIS}{text[-25:]}"


def _axes() -> Axes:
    return Figure(figsize=(4.9, 3.1)).add_axes((0.12, 0.15, 0.83, 0.73))


def _mark(axes: Axes, points: Sequence[tuple[float, Estimate]], colour: str, marker: str) -> None:
    xs = [x for x, _ in points]
    means, lows, highs = zip(*(estimate for _, estimate in points), strict=True)
    axes.vlines(xs, lows, highs, color=colour, linewidth=1.2, alpha=0.45)
    axes.plot(xs, means, marker, color=colour, markersize=6.5, mec="white", mew=0.7, zorder=3)


def _key(name: str, marker: str, **style: Any) -> Line2D:
    # A legend drops a label that begins with an underscore, so each begins with a space.
    return Line2D([], [], linestyle="", marker=marker, label=f" {_short(name)}", **style)


def _agent_keys(findings: Findings, agents: Sequence[str]) -> list[Line2D]:
    return [_key(agent, "o", color=findings.colours[agent]) for agent in agents]


def _legend_columns(keys: Sequence[Line2D]) -> int:
    """The most columns in which the keys fit under the axes."""
    lengths = [len(str(key.get_label())) + 4 for key in keys]
    for columns in range(min(4, len(keys)), 1, -1):
        if sum(part.max() for part in np.array_split(lengths, columns)) <= _LEGEND_CHARACTERS:
            return columns
    return 1


def _finish(axes: Axes, name: str, title: str, *legends: Sequence[Line2D]) -> Plot:
    axes.set_title(title)
    figure, top = axes.get_figure(root=True), 0.0
    assert figure is not None
    for keys in legends:
        columns = _legend_columns(keys)
        figure.legend(handles=keys, loc="upper left", bbox_to_anchor=(0.02, top), ncols=columns)
        top -= 0.03 + 0.055 * math.ceil(len(keys) / columns)
    width, height = figure.get_size_inches()
    frame = Bbox.from_extents(0, (top - 0.04) * height, width, height)
    svg, png = io.BytesIO(), io.BytesIO()
    figure.savefig(svg, format="svg", bbox_inches=frame, metadata={"Date": None})
    figure.savefig(png, format="png", bbox_inches=frame, dpi=200)
    return Plot(name, title, svg.getvalue(), png.getvalue())
