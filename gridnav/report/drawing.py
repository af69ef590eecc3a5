"""How the report's plots are drawn and saved."""

import contextlib
import io
import math
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullLocator
from matplotlib.transforms import Bbox, ScaledTranslation

from gridnav.analysis.statistics import Estimate
from gridnav.errors import GridnavError
from gridnav.files import write_atomically
from gridnav.report.formatting import line
from gridnav.report.short_names import clipped

Points = list[tuple[float, Estimate]]
Keys = list[Line2D]

INK, _FAINT = "#475467", "#e4e7ec"
_STYLE: dict[str, Any] = {
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9.5,
    "text.parse_math": False,  # a name with dollar signs is not a formula
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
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
    **dict.fromkeys(("axes.labelcolor", "xtick.color", "ytick.color", "legend.labelcolor"), INK),
}
_LEGEND_CHARACTERS = 78
_MOST_TICKS = 12
MARKERS = "os^DvPX"


class Plot(NamedTuple):
    """A plot, under the name of its files."""

    name: str
    title: str
    svg: bytes
    png: bytes
    pdf: bytes

    def save(self, path: str | Path) -> None:
        """Write the plot to a file whose name ends in `.pdf`, `.svg` or `.png`."""
        ending = Path(path).suffix.lower()
        if ending not in (".pdf", ".svg", ".png"):
            raise GridnavError(f"a plot's file ends in .pdf, .svg or .png, and {path} doesn't")
        write_atomically(Path(path), getattr(self, ending[1:]))

    def _repr_svg_(self) -> str:
        return self.svg.decode()

    def __repr__(self) -> str:
        return f"<Plot: {self.title}>"


@contextlib.contextmanager
def style() -> Iterator[None]:
    """The report's look, whatever the user's own Matplotlib settings."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the SVG takes the reader's fonts
        yield


def new_axes() -> Axes:
    """The axes of a new figure, at the size that all the report's plots have."""
    return Figure(figsize=(4.9, 3.1)).add_axes((0.12, 0.15, 0.83, 0.73))


def lines(
    named: Mapping[str, Points],
    colours: Mapping[str, str],
    *,
    ticks: Mapping[float, str] | None = None,
    share: bool = True,
) -> Axes:
    """A line with intervals for each name, on a numeric axis. With `share`, y is from 0 to 1."""
    axes = new_axes()
    xs = sorted({x for points in named.values() for x, _ in points})
    if xs[0] > 0 and xs[-1] >= 4 * xs[0]:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    figure = axes.get_figure(root=True)
    assert figure is not None
    for rank, (name, points) in enumerate(named.items()):
        # Each line is drawn a hair to one side, so that equal results don't hide each other.
        inches = (rank - (len(named) - 1) / 2) * min(0.035, 0.2 / len(named))
        shifted = axes.transData + ScaledTranslation(inches, 0, figure.dpi_scale_trans)
        own, paint = sorted(points), colours[name]
        ys = [estimate.mean for _, estimate in own]
        axes.plot([x for x, _ in own], ys, color=paint, linewidth=1.5, transform=shifted)
        mark(axes, own, paint, _marker(colours, name), transform=shifted)
        axes.update_datalim([(x, y) for x, estimate in own for y in estimate])
    shown = xs[:: math.ceil(len(xs) / _MOST_TICKS)]
    axes.set_xticks(shown, [ticks[x] if ticks else f"{x:g}" for x in shown])
    axes.margins(x=0.06)
    if share:
        axes.set_ylim(-0.04, 1.04)
    return axes


def _marker(colours: Mapping[str, str], name: str) -> str:
    """A line's own shape, which tells it apart in grey print too."""
    return MARKERS[list(colours).index(name) % len(MARKERS)]


def label(text: str, longest: int = 44) -> str:
    """A user's text, short enough for an axis or a legend."""
    return clipped(line(text), longest)


def scale_for_spending(axes: Axes, amounts: Sequence[float]) -> None:
    """Fit the x axis to amounts above 0, on a log scale if they differ widely."""
    if max(amounts) > 30 * min(amounts):
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.set_xlim(0, 1.1 * max(amounts))
        axes.locator_params(axis="x", nbins=5)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))


def threshold(axes: Axes, level: float) -> None:
    """Draw a dashed line across the axes at `level`."""
    axes.axhline(level, color=INK, linewidth=0.8, linestyle=(0, (4, 3)), zorder=1)


def mark(axes: Axes, points: Points, paint: str, marker: str, **style: Any) -> None:
    """Each point's mean, with a bar for its interval."""
    xs = [x for x, _ in points]
    means, lows, highs = zip(*(estimate for _, estimate in points), strict=True)
    axes.vlines(xs, lows, highs, color=paint, linewidth=1.2, alpha=0.45, **style)
    axes.plot(xs, means, marker, color=paint, ms=6.5, mec="white", mew=0.7, zorder=3, **style)


def key(name: str, marker: str, **style: Any) -> Line2D:
    """One entry of a legend."""
    # A legend drops a label that begins with an underscore, so each begins with a space.
    return Line2D([], [], linestyle="", marker=marker, label=f" {name}", **style)


def keys(
    names: Mapping[str, str], colours: Mapping[str, str], shown: Iterable[str], marker: str = ""
) -> list[Line2D]:
    """A legend's entry for each line that is shown, in its colour, and its shape or `marker`."""
    return [key(names[one], marker or _marker(colours, one), color=colours[one]) for one in shown]


def _legend_columns(keys: Sequence[Line2D]) -> int:
    """The most columns in which the keys fit under the axes."""
    lengths = [len(str(key.get_label())) + 4 for key in keys]
    for columns in range(min(4, len(keys)), 1, -1):
        if sum(part.max() for part in np.array_split(lengths, columns)) <= _LEGEND_CHARACTERS:
            return columns
    return 1


def finish(axes: Axes, name: str, title: str, *legends: Sequence[Line2D]) -> Plot:
    """Add the title and the legends, and render the figure as SVG, PNG and PDF."""
    axes.set_title(title)
    figure, top = axes.get_figure(root=True), 0.0
    assert figure is not None
    for keys in legends:
        columns = _legend_columns(keys)
        figure.legend(handles=keys, loc="upper left", bbox_to_anchor=(0.02, top), ncols=columns)
        top -= 0.03 + 0.055 * math.ceil(len(keys) / columns)
    width, height = figure.get_size_inches()
    frame = Bbox.from_extents(0, (top - 0.04) * height, width, height)
    svg, png, pdf = io.BytesIO(), io.BytesIO(), io.BytesIO()
    figure.savefig(svg, format="svg", bbox_inches=frame, metadata={"Date": None})
    figure.savefig(png, format="png", bbox_inches=frame, dpi=200)
    figure.savefig(pdf, format="pdf", bbox_inches=frame, metadata={"CreationDate": None})
    return Plot(name, title, svg.getvalue(), png.getvalue(), pdf.getvalue())
