"""Results as plain rows: what `--json` prints, and what the data frames and CSV files hold."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gridnav.analysis.cell import Cell
from gridnav.analysis.curves import Curve
from gridnav.analysis.differences import Difference
from gridnav.analysis.leaderboard import Leaderboard
from gridnav.report.caveats import caveats, last_kinds
from gridnav.report.tables import unusable
from gridnav.storage.metrics import TOKENS, known
from gridnav.storage.readers.base import COLUMNS
from gridnav.storage.run import summarise

Row = dict[str, Any]
_EFFECT = ("difference", "difference_low", "difference_high")
DIFFERENCE_COLUMNS = (
    *("tier", "first", "second", "test", "episodes", "units"),
    *(*_EFFECT, "p", "corrected_p", "metric", "caveats"),
)
WITH_A_CHANCE = {"memory": "memory", "nearest": "nearest_move", "optimal": "optimal_move"}
RATES = WITH_A_CHANCE | {  # the columns of a Behaviour's rates
    "returns": "backtracking_returns",
    "directness": "backtracking_directness",
    "entries": "dead_end_entries",
    "re_entries": "dead_end_re_entries",
}
OTHER_COLUMNS = (*COLUMNS, "size", *RATES.values())
_TIMES = ("seconds", "latency")  # they say more of the machine than of the mazes
_SPENDING = ("calls", *TOKENS, "cost", "error", "trained_on_test")


def result_rows(leaderboard: Leaderboard) -> list[Row]:
    """A row for each agent and tier, with how far the agent searches if it played twins."""
    twins: dict[str, list[Curve]] = {}
    for curve in leaderboard.along("depth"):
        twins.setdefault(curve.agent, []).append(curve)
    return [result_row(cell, twins.get(cell.agent, ())) for cell in leaderboard.cells.values()]


def result_row(cell: Cell, twins: Sequence[Curve] = ()) -> Row:
    """A cell's means and intervals, and those of each seat of its team."""
    row: Row = summarise(cell.runs) | {"agent": cell.agent} | _about(cell) | estimates(cell)
    for seat, about in enumerate(row.get("seats", ())):
        about |= {"complete": cell.complete} | estimates(cell.of_seat(seat))
    # Of several curves of a kind, a comparison's own is the one with fixed depths.
    kinds = [[curve for curve in twins if _kind(curve) == kind] for kind in ("wall", "goal")]
    kinds = [[one for one in own if one.stop is None] or own for own in kinds]
    beside = [own[0] for own in kinds if len(own) == 1]
    for curve in beside:
        row |= _horizon(curve) if _kind(curve) == "wall" else {}
        row |= _half(curve, f"{_kind(curve)}_half_depth")
    return _finished(row | {"column": cell.tier}, [cell], beside)


def estimates(cell: Cell, metrics: Iterable[str] | None = None) -> Row:
    """Each metric's mean, `_low` and `_high`. What is unknown is None."""
    if metrics is None:
        measured = {name: 0 for one in cell.metrics for name in one if name not in _TIMES}
        metrics = measured or cell.reader.metrics
    row: Row = {}
    for metric in metrics:
        values: list[float | None] = [None] * 3
        if cell.has(metric) or not cell.records:
            values = list(map(known, cell.estimate(metric)))
            if cell.missing and not cell.is_bounded(metric):
                values[1:] = None, None  # the missing episodes could take it anywhere
        row |= zip((metric, f"{metric}_low", f"{metric}_high"), values, strict=True)
    return row


def twins_rows(leaderboard: Leaderboard) -> list[Row]:
    """A row for each agent, family of twins and depth."""
    return [
        _finished(
            {
                "agent": curve.agent,
                "tier": cell.header.tier.partition(" ")[0],
                **_about(cell),
                "kind": _kind(curve),
                "forks": cell.task.get("forks", 0),
                "depth": depth,
                "pairs": cell.unit_count,
                "complete": cell.complete,
                **estimates(cell, [curve.metric, *cell.runs[0].own_metrics]),
                "one_right": float(cell.values("score").mean()) if cell.records else None,
                "unusable": unusable(cell),
                "cut_off": last_kinds(cell)["cut_off"],
                "second_tries": sum(len(one.seats[0].kinds) > 1 for one in cell.records),
                **_horizon(curve),
                **_half(curve, "half_depth"),
                **_stop(curve),
                **_spending([cell]),
            },
            [cell],
            [curve],
        )
        for curve in leaderboard.along("depth")
        for depth, cell in curve.cells.items()
    ]


def ladder_rows(leaderboard: Leaderboard) -> list[Row]:
    """A row for each agent and ladder, with its rungs."""
    rows = []
    for curve in leaderboard.along("size"):
        cells, half = list(curve.cells.values()), _half(curve, "half_size")
        half["beyond"] = half.pop("half_size_beyond")
        row = {"agent": curve.agent, **_about(curve.first), "metric": curve.metric}
        row |= {"complete": curve.complete, **half, **_stop(curve)}
        row["rungs"] = [
            {"size": size, "episodes": len(cell.records), "complete": cell.complete}
            | estimates(cell, [curve.metric, *cell.runs[0].own_metrics])
            for size, cell in curve.cells.items()
        ]
        rows.append(_finished(row | _spending(cells), cells, [curve]))
    return rows


def _about(cell: Cell) -> Row:
    row = {"generator": cell.task["generator"]} if "generator" in cell.task else {}
    return row | ({"repeats": cell.repeats} if cell.repeats > 1 else {})


def _kind(curve: Curve) -> str:
    return str(curve.first.task.get("kind", "wall"))


def _horizon(curve: Curve) -> Row:
    return {"horizon": curve.horizon, "horizon_at_least": curve.at_least}


def _half(curve: Curve, name: str) -> Row:
    """A half outside the places played is the nearest of them. Such an end is None."""
    values: Sequence[Any] = [None] * 4
    if half := curve.half:
        first, last = min(curve.cells), max(curve.cells)
        values = (
            min(max(half.mean, first), last),
            min(half.low, last) or None,
            None if half.high == math.inf else max(half.high, first),
            {0: "below", math.inf: "above"}.get(half.mean),
        )
    return dict(zip((name + end for end in ("", "_low", "_high", "_beyond")), values, strict=True))


def _stop(curve: Curve) -> Row:
    return {"column": curve.name} | ({} if curve.stop is None else {"stopped": curve.stop or None})


def _spending(cells: Iterable[Cell]) -> Row:
    summary = summarise([run for cell in cells for run in cell.runs])
    return {key: summary[key] for key in summary if key in _SPENDING or key.startswith("total_")}


def _finished(row: Row, cells: Sequence[Cell], curves: Sequence[Curve]) -> Row:
    """The row, with the values that its agent was swept over, and its caveats."""
    for option, value in swept(cells[0]).items():
        row[f"agent_{option}" if option in row else option] = value
    return row | {"caveats": " ".join(caveats(cells, curves))}


def swept(cell: Cell) -> dict[str, Any]:
    """The values of a sweep that all of a cell's runs share."""
    first, *others = (run.header.labels.get("sweep", {}).get("values", {}) for run in cell.runs)
    return {key: first[key] for key in first if all(one.get(key) == first[key] for one in others)}


def episode_rows(cells: Iterable[Cell]) -> Iterator[Row]:
    """A row for each finished episode. Generated mazes with the same walls share a `layout`."""
    layouts: dict[str, int] = {}
    for cell in cells:
        headers = {id(record): run.header for run in cell.runs for record in run.finished}
        for record, metrics in zip(cell.records, cell.metrics, strict=True):
            walls = "/".join(record.episode["walls"]) if cell.reader.has_layouts else None
            row = {
                "agent": cell.agent,
                "run": headers[id(record)].agent,
                "tier": cell.tier,
                "episode": record.index,
                "repeat": headers[id(record)].repeat,
                "layout": walls and layouts.setdefault(walls, len(layouts)),
                "complete": cell.complete,
            }
            if earlier := [
                one for one in headers[id(record)].earlier if record.index in one.episodes
            ]:
                row["earlier"] = "; ".join(f"{one.kind} {one.value}" for one in earlier)
            yield row | metrics


def difference_rows(found: Iterable[Difference], leaderboard: Leaderboard) -> Iterator[Row]:
    """A row for each pair of agents on each tier, with the caveats of both."""
    notes = {(one.agent, one.tier): caveats([one]) for one in leaderboard.every_cell()}
    notes |= {
        (one.agent, one.name): caveats([], [one], _only_a_bound(one)) for one in leaderboard.curves
    }
    for one in found:
        values = vars(one) | dict(zip(_EFFECT, one.effect, strict=True))
        values["caveats"] = " ".join(notes[one.first, one.tier] + notes[one.second, one.tier])
        yield {column: values[column] for column in DIFFERENCE_COLUMNS}


def _only_a_bound(curve: Curve) -> Iterator[str]:
    if curve.half and curve.half.mean in (0, math.inf):
        yield (
            f"The half {curve.axis} of {curve.agent} lies outside the {curve.axis}s played, so the "
            "true difference may be larger."
        )
