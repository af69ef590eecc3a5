"""How the report's plots are drawn and saved."""

import contextlib
import io
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullLocator
from matplotlib.transforms import Bbox, ScaledTranslation

from gridnav.analysis.statistics import Estimate
from gridnav.errors import GridnavError
from gridnav.files import write_atomically
from gridnav.report.findings import colour, varied
from gridnav.report.formatting import line
from gridnav.report.short_names import clipped

Points = list[tuple[float, Estimate]]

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
_LEGEND_CHARACTERS = 64
_MOST_MARKERS_A_LINE = 24
_MARKERS = "os^DvPX*"  # each is used filled, and then hollow
_LINES_OF_MANY = 10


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


class Over(Estimate):
    """A value that lies somewhere over its mean. It is drawn with an arrow."""


class Under(Estimate):
    """A value that lies somewhere under its mean. It is drawn with an arrow."""


class Look(NamedTuple):
    """How a line is drawn. Its marker is its own, and tells it apart in grey print too."""

    name: str
    rank: int

    @property
    def paint(self) -> str:
        return colour(self.rank)

    def marker(self) -> dict[str, Any]:
        shape = {"marker": _MARKERS[self.rank % len(_MARKERS)], "color": self.paint, "ls": ""}
        size = 1.4 if shape["marker"] == "*" else 1
        if self.rank < len(_MARKERS):
            return shape | {"ms": 6.5 * size, "mec": "white", "mew": 0.7}
        return shape | {"ms": 5 * size, "mfc": "white", "mew": 1.1}


class Looks(dict[str, Look]):
    """The lines that a plot draws: all that it `has`, or as many as a reader can tell apart.

    `names` holds the text of every line that there may be, in order. While there are looks enough,
    each has the same one in every plot.
    """

    def __init__(self, names: Mapping[str, str], has: Mapping[str, Points]) -> None:
        order = list(names)
        shown = [one for one in order if one in has]
        if len(shown) > 2 * len(_MARKERS):
            means = {one: tuple(round(y.mean, 2) for _, y in has[one]) for one in shown}
            shown = varied(means, _LINES_OF_MANY)
        if len(order) > 2 * len(_MARKERS):
            order = shown
        super().__init__({one: Look(names[one], order.index(one)) for one in shown})
        thinned = f"{len(shown)} of {len(has)} are drawn, chosen for their different results"
        self.note = thinned * (len(shown) < len(has))


def lines(
    named: Mapping[str, Points],
    looks: Looks,
    *,
    ticks: Mapping[float, str] | None = None,
    share: bool = True,
) -> Axes:
    """A line with intervals for each look, on a numeric axis. With `share`, y is from 0 to 1."""
    axes = new_axes()
    xs = sorted({x for name in looks for x, _ in named[name]})
    if xs[0] > 0 and xs[-1] >= 4 * xs[0]:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    figure = axes.get_figure(root=True)
    assert figure is not None
    # Each line is drawn a hair to one side, so that equal results don't hide each other. Results
    # that all have one x stand side by side.
    step = min(0.035, 0.2 / len(looks)) if len(xs) > 1 else min(0.45, 3.8 / len(looks))
    for place, (name, look) in enumerate(looks.items()):
        inches = (place - (len(looks) - 1) / 2) * step
        shifted = axes.transData + ScaledTranslation(inches, 0, figure.dpi_scale_trans)
        own = sorted(named[name])
        ys = [estimate.mean for _, estimate in own]
        axes.plot([x for x, _ in own], ys, color=look.paint, linewidth=1.5, transform=shifted)
        if len(own) > _MOST_MARKERS_A_LINE:
            marked = _spaced(axes, [x for x, _ in own], 1 / _MOST_MARKERS_A_LINE)
            own = [point for point in own if point[0] in marked]
        mark(axes, own, look, transform=shifted)
        axes.update_datalim([(x, y) for x, estimate in named[name] for y in estimate])
    texts = {x: ticks[x] if ticks else f"{x:g}" for x in xs}
    shown = _spaced(axes, xs, 0.015 + 0.025 * max(map(len, texts.values())))
    axes.set_xticks(shown, [texts[x] for x in shown])
    axes.margins(x=0.06)
    if len(xs) == 1:
        axes.set_xlim(xs[0] - 1, xs[0] + 1)
        axes.set_xticks(xs, [f"all at {texts[xs[0]]}" if len(looks) > 1 else texts[xs[0]]])
        axes.tick_params(axis="x", length=0)
    if share:
        axes.set_ylim(-0.04, 1.04)
    return axes


def _spaced(axes: Axes, xs: Sequence[float], gap: float) -> list[float]:
    """Those of the sorted values that lie at least this share of the x axis apart."""
    places = axes.xaxis.get_transform().transform(xs).ravel()
    kept = [0]
    for at, place in enumerate(places[1:], 1):
        if place - places[kept[-1]] >= gap * (places[-1] - places[0]):
            kept.append(at)
    return [xs[at] for at in kept]


def label(text: str, longest: int = 44) -> str:
    """A user's text, short enough for an axis."""
    return clipped(line(text), longest)


def scale_for_spending(axes: Axes, amounts: Sequence[float]) -> None:
    """Fit the x axis to amounts above 0, on a log scale if they differ widely."""
    if max(amounts) > 30 * min(amounts):
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.set_xlim(0, 1.1 * max(amounts))
        axes.locator_params(axis="x", nbins=5)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,.9f}".rstrip("0").rstrip(".")))


def threshold(axes: Axes, level: float) -> None:
    """Draw a dashed line across the axes at `level`."""
    axes.axhline(level, color=INK, linewidth=0.8, linestyle=(0, (4, 3)), zorder=1)


def mark(axes: Axes, points: Points, look: Look, **style: Any) -> None:
    """Each point's mean, with a bar for its interval."""
    xs = [x for x, _ in points]
    means, lows, highs = zip(*(estimate for _, estimate in points), strict=True)
    axes.vlines(xs, lows, highs, color=look.paint, linewidth=1.2, alpha=0.45, **style)
    axes.plot(xs, means, zorder=3, clip_on=False, **look.marker(), **style)
    for x, estimate in points:
        if isinstance(estimate, Over | Under):
            text, points_up = (
                ("\N{UPWARDS ARROW}", 10)
                if isinstance(estimate, Over)
                else ("\N{DOWNWARDS ARROW}", -11)
            )
            where = {"xycoords": style.get("transform", "data"), "textcoords": "offset points"}
            axes.annotate(
                text,
                (x, estimate.mean),
                (0, points_up),
                color=look.paint,
                ha="center",
                va="center",
                **where,
            )


def _key(look: Look) -> Line2D:
    # A legend drops a label that begins with an underscore, so each begins with a space.
    rows = textwrap.wrap(line(look.name), _LEGEND_CHARACTERS)
    return Line2D([], [], label=" " + "\n ".join(rows), **look.marker())


def _legend(figure: Figure, looks: Looks, notes: Iterable[str]) -> Legend:
    """The legend under the axes, in as many columns as fit."""
    for columns in range(min(4, len(looks)), 0, -1):
        legend = figure.legend(
            handles=list(map(_key, looks.values())),
            title="\n".join(filter(None, [*notes, looks.note])) or None,
            loc="upper left",
            bbox_to_anchor=(0.02, 0),
            ncols=columns,
            alignment="left",
        )
        legend.get_title().set(color=INK, size=8.5, style="italic")
        if columns == 1 or legend.get_window_extent().x1 <= figure.bbox.x1:
            break
        legend.remove()
    return legend


def finish(axes: Axes, name: str, title: str, looks: Looks, *notes: str) -> Plot:
    """Add the title and the legend, and render the figure as SVG, PNG and PDF."""
    axes.set_title(textwrap.fill(title, 50))
    figure = axes.get_figure(root=True)
    assert figure is not None
    parts = [_legend(figure, looks, notes).get_window_extent(), axes.get_tightbbox(), figure.bbox]
    whole = Bbox.union([part for part in parts if part])
    frame = whole.transformed(figure.dpi_scale_trans.inverted()).padded(0.04)
    svg, png, pdf = io.BytesIO(), io.BytesIO(), io.BytesIO()
    figure.savefig(svg, format="svg", bbox_inches=frame, metadata={"Date": None})
    figure.savefig(png, format="png", bbox_inches=frame, dpi=200)
    figure.savefig(pdf, format="pdf", bbox_inches=frame, metadata={"CreationDate": None})
    return Plot(name, title, svg.getvalue(), png.getvalue(), pdf.getvalue())
