"""Results as plain rows: what `--json` prints, and what the data frames and CSV files hold."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from gridnav.evaluation.differences import Difference
from gridnav.evaluation.half_size import Climb, climbs
from gridnav.evaluation.horizon import Profile, profiles
from gridnav.evaluation.leaderboard import Cell, Leaderboard
from gridnav.evaluation.metrics import known
from gridnav.evaluation.repeats import repeat_of
from gridnav.evaluation.run import summarise
from gridnav.evaluation.sample import Sample
from gridnav.evaluation.twins_task import BOTH_RIGHT

Row = dict[str, Any]
_EFFECT = ("difference", "difference_low", "difference_high")
DIFFERENCE_COLUMNS = (
    *("tier", "first", "second", "test", "episodes", "units"),
    *(*_EFFECT, "p", "corrected_p", "metric"),
)
_TIMES = ("seconds", "latency")  # they say more of the machine than of the mazes


def result_rows(leaderboard: Leaderboard) -> list[Row]:
    """A row for each agent and tier, with the agent's horizon if it played one kind of twins."""
    found = profiles(leaderboard)
    rows = []
    for cell in leaderboard.without_twins().cells.values():
        row = summarise(cell.runs) | _kind(cell) | estimates(cell.sample, row_metrics(cell.sample))
        if len({run.header.agent for run in cell.runs}) > 1:
            row["agent"] = cell.agent  # a group's
        row |= cell.runs[0].header.labels.get("sweep", {}).get("values", {}) | row
        for seat, about in enumerate(row.get("seats", ())):
            sample = Sample.of(cell.runs, seat=seat)
            about |= {"complete": cell.complete} | estimates(sample, row_metrics(sample))
        if len(own := [one for one in found if one.agent == cell.agent]) == 1:
            row |= _horizon(own[0])
        rows.append(row)
    return rows


def row_metrics(sample: Sample) -> list[str]:
    """The metrics that get an interval. With no episode, those are the headline scores."""
    if not sample:
        return list(sample.game.metrics)
    return list({name: 0 for one in sample.metrics for name in one if name not in _TIMES})


def estimates(sample: Sample, metrics: Iterable[str]) -> Row:
    """Each metric's mean, `_low` and `_high`. What is unknown is None."""
    row: Row = {}
    for metric in metrics:
        values: list[float | None] = [None] * 3
        if sample.has(metric) or not sample:
            values = list(map(known, sample.estimate(metric)))
            if sample.missing and not sample.is_bounded(metric):
                values[1:] = None, None  # the missing episodes could take it anywhere
        row |= zip((metric, f"{metric}_low", f"{metric}_high"), values, strict=True)
    return row


def _kind(cell: Cell) -> Row:
    row = {"generator": cell.task["generator"]} if "generator" in cell.task else {}
    repeats = len({repeat_of(run.header.task) for run in cell.runs})
    return row | ({"repeats": repeats} if repeats > 1 else {})


def _horizon(profile: Profile) -> Row:
    return {"horizon": profile.horizon, "horizon_at_least": profile.at_least}


def totals_of(summary: Row) -> Row:
    """What a summary says was spent in all, and whether the agent was trained on `test`."""
    return {key: summary[key] for key in summary if key.startswith(("total_", "trained_on_test"))}


def _spending(summary: Row) -> Row:
    means = ("input_tokens", "output_tokens", "cost", "error")
    return {key: summary[key] for key in means if key in summary} | totals_of(summary)


def twins_rows(leaderboard: Leaderboard) -> list[Row]:
    """A row for each agent, size of maze and depth."""
    return [
        {
            "agent": profile.agent,
            "tier": profile.tier.partition(" (")[0],
            **_kind(cell),
            "depth": depth,
            "pairs": len(cell.sample) // 2,
            "complete": cell.complete,
            **estimates(cell.sample, [BOTH_RIGHT]),
            "one_right": float(cell.sample.values("score").mean()) if cell.sample else None,
            "unusable": unusable_answers(cell.sample),
            **_horizon(profile),
            **_spending(summarise(cell.runs)),
        }
        for profile in profiles(leaderboard)
        for depth, cell in profile.cells.items()
    ]


def unusable_answers(sample: Sample) -> int:
    """In how many twins the agent named no move."""
    return sum(record.seats[0].choices[0] is None for record in sample.records)


def ladder_rows(leaderboard: Leaderboard) -> list[Row]:
    """A row for each agent and ladder, with its rungs."""
    return list(map(_ladder_row, climbs(leaderboard)))


def _ladder_row(climb: Climb) -> Row:
    cells, half = list(climb.rungs.values()), climb.half_size
    row: Row = {"agent": climb.agent, **_kind(cells[0]), "metric": climb.metric}
    row |= {"complete": climb.complete, "half_size": None, "beyond": None}
    row |= {"half_size_low": None, "half_size_high": None}
    if half:
        ends = min(climb.rungs), max(climb.rungs)
        row["half_size"] = min(max(half.size, ends[0]), ends[1])
        row["beyond"] = {0: "below", math.inf: "above"}.get(half.size)
        row["half_size_low"] = min(half.low, ends[1]) or None
        row["half_size_high"] = None if half.high == math.inf else max(half.high, ends[0])
    row["rungs"] = [
        {"size": size, "episodes": len(cell.sample), "complete": cell.complete}
        | estimates(cell.sample, [climb.metric])
        for size, cell in climb.rungs.items()
    ]
    return row | _spending(summarise([run for cell in cells for run in cell.runs]))


def episode_rows(leaderboard: Leaderboard) -> Iterator[Row]:
    """A row for each finished episode. Generated mazes with the same walls share a `layout`."""
    layouts: dict[str, int] = {}
    for agent in leaderboard.agents:
        for cell in leaderboard.row(agent):
            runs = {id(record): run for run in cell.runs for record in run.finished}
            generated, complete = cell.layouts, cell.complete
            for record, metrics in zip(cell.sample.records, cell.sample.metrics, strict=True):
                header = runs[id(record)].header
                walls = "/".join(record.episode["walls"]) if generated else None
                yield {
                    "agent": agent,
                    "run": header.agent,
                    "tier": cell.tier,
                    "episode": record.index,
                    "repeat": repeat_of(header.task),
                    "layout": walls and layouts.setdefault(walls, len(layouts)),
                    "complete": complete,
                } | metrics


def difference_rows(found: Iterable[Difference]) -> Iterator[Row]:
    """A row for each pair of agents on each tier."""
    for one in found:
        values = vars(one) | dict(zip(_EFFECT, one.effect, strict=True))
        yield {column: values[column] for column in DIFFERENCE_COLUMNS}
