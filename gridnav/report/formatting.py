"""How figures read, and what they mean, in the terminal, the page and the exports alike."""

import math
from collections.abc import Sequence

from gridnav.analysis.cell import Cell
from gridnav.analysis.curves import Curve
from gridnav.analysis.statistics import Estimate
from gridnav.terminal import printable

_EXPLANATIONS = {
    "wall": "Wall twins are two mazes that differ by one wall, some depth from the start, and need "
    "different first moves. They show how far an agent looks from the start, and need no goal.",
    "goal": "Goal twins are one maze with two goals, each some depth from the start, that need "
    "different first moves. They show over what distance an agent connects the two. A search that "
    "stops short of the goal can still hint at the move.",
    "depth": "An agent that guesses gets both right in at most 0.25 of the pairs. The horizon is "
    "the greatest depth, in tiles, up to which an agent gets 0.5 or more, and + means at least. "
    "The half depth is where it falls through 0.5. An agent that was trained on mazes can learn "
    "shallow twins as patterns, so only deep twins on large mazes show that it searches.",
    "size": "The half size is the number of cells a side at which an agent falls through 0.5. "
    "An agent stops climbing after two sizes in a row below 0.5.",
}


def explanations(curves: Sequence[Curve]) -> list[str]:
    """What the figures of these curves mean."""
    kinds = {one.first.task.get("kind", "wall") for one in curves if one.axis == "depth"}
    return [
        text for key, text in _EXPLANATIONS.items() if key in kinds | {one.axis for one in curves}
    ]


def twins_name(curve: Curve) -> str:
    """A family of twins with its kind, which the curve's own name leaves out for wall twins."""
    return curve.name if "kind" in curve.first.task else f"wall twins of {curve.name}"


def line(text: str) -> str:
    """A name or a message as one line with no control character."""
    return text if text.isprintable() else printable(text).replace("\n", "\\n")


def counted(count: int, noun: str) -> str:
    """A count and its noun, as in `1 pair` and `2 pairs`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def metric_title(cell: Cell, metric: str) -> str:
    """A metric's heading, or its name if the task doesn't report it."""
    reported = cell.reader.metrics.get(metric)
    return reported.heading if reported else metric


def figure(mean: float) -> str:
    """Two decimals, or more where two would pass it off as perfect or as nothing."""
    digits, rounded = 2, round(mean, 2)
    if rounded == 0 or (rounded in (1, 1.5) and mean < rounded):
        while round(mean, digits) == rounded and abs(mean - rounded) > 1e-6:
            digits += 1
    return f"{mean:z.{digits}f}"


def interval(estimate: Estimate) -> str:
    """A confidence interval in brackets, with two decimals."""
    return f"[{estimate.low:z.2f}, {estimate.high:z.2f}]"


def interval_of_difference(effect: Estimate) -> str:
    """With enough decimals to show on which side of 0 each end lies."""

    def end(value: float) -> str:
        digits = next((n for n in range(2, 7) if round(value, n)), 2)
        return f"{value:z.{digits}f}"

    return f"[{end(effect.low)}, {end(effect.high)}]"


def tally(count: float | None) -> str:
    """A whole number with commas, or `unknown`."""
    return "unknown" if count is None else f"{count:,.0f}"


def money(cost: float | None) -> str:
    """A cost to the cent, or to two digits if it is less than ten cents."""
    if cost is None:
        return "unknown"
    return f"{cost:,.{max(2, 1 - math.floor(math.log10(cost))) if cost > 0 else 0}f}"


def p_value(p: float) -> str:
    """Three decimals, which never round a significant p-value up to 0.050."""
    return "< 0.001" if p < 0.001 else f"{min(p, 0.049) if p < 0.05 else p:.3f}"


def played(cell: Cell) -> str:
    """How many episodes and layouts, or pairs of twins, a cell rests on."""
    if cell.reader.experiment == "probe":
        return counted(cell.unit_count, "pair")
    episodes = counted(len(cell.records), "episode")
    return f"{episodes}, {counted(cell.layouts, 'layout')}" if cell.layouts else episodes
