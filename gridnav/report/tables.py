"""The tables, built once. The terminal, Markdown, LaTeX and HTML only render them."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gridnav.analysis.cell import EVERY_TIME, Cell, is_pass_rate
from gridnav.analysis.curves import Curve
from gridnav.analysis.leaderboard import Leaderboard
from gridnav.report import formatting
from gridnav.report.caveats import (
    caveats,
    had_outside_harness,
    last_kinds,
    lost_answers,
    table_notes,
    was_trained_on_test,
)
from gridnav.report.formatting import counted, figure, interval
from gridnav.storage.metrics import known, totals
from gridnav.storage.readers.twins import BOTH_RIGHT


class Value(NamedTuple):
    """What stands in a row and a column. If it shows a mean, `cell` and `metric` say of what."""

    text: str
    cell: Cell | None = None
    metric: str = ""


class Row(NamedTuple):
    """An agent's values, or those of one `seat` of its team. `name` has any mark after it."""

    agent: str
    name: str
    values: list[Value]
    seat: str | None = None


@dataclass(frozen=True)
class Table:
    """A table of plain text, with the caveats of its cells. One of counts shows no `metric`."""

    title: str
    columns: list[str]
    rows: list[Row]
    metric: str = ""
    caveats: list[str] = field(default_factory=list)

    def as_text(self) -> list[list[str]]:
        """The heading, and then each row."""
        names = (f"{row.name}, {row.seat}" if row.seat else row.name for row in self.rows)
        body = (
            [name, *(one.text for one in row.values)]
            for name, row in zip(names, self.rows, strict=True)
        )
        return [["agent", *self.columns], *body]


def all_tables(leaderboard: Leaderboard) -> list[Table]:
    """The scores that were compared, the twins and the ladders, with their counts and spending."""
    compared = leaderboard.compared
    found = [*score_tables(leaderboard, compared), *_score_counts(leaderboard, compared)]
    for curves in _families(leaderboard.curves):
        found += [_curve_table(leaderboard, curves), *_twins_counts(curves)]
    return [table for table in (*found, spending_table(leaderboard)) if table.rows]


def metric_tables(leaderboard: Leaderboard, metric: str) -> list[Table]:
    """The tables that show one metric. There are none if no episode has it."""
    if metric in ("horizon", "half_depth", "half_size"):
        return curve_tables(leaderboard, "size" if metric == "half_size" else "depth")
    if any(cell.has(metric) or metric in cell.reader.metrics for cell in leaderboard.scores()):
        return [_score_table(leaderboard, leaderboard.scores(), metric)]
    return [
        _curve_table(leaderboard, curves, metric)
        for curves in _families(leaderboard.along("depth"))
        if metric == BOTH_RIGHT
        or any(cell.has(metric) for one in curves for cell in one.cells.values())
    ]


def headline_metrics(cells: Sequence[Cell]) -> dict[str, str]:
    """The titles of the metrics that get a table. Tasks with the most standard ones lead."""
    titles: dict[str, str] = {}
    for reader in sorted(
        (cell.reader for cell in cells), key=lambda one: -len(one.standard_metrics)
    ):
        titles |= {name: one.heading for name, one in reader.metrics.items() if name not in titles}
    for cell in (cell for cell in cells if cell.records):
        if rates := list(filter(is_pass_rate, cell.metrics[0])):
            titles |= {rates[-1]: rates[-1], EVERY_TIME: "Every time"}
        titles |= {name: name for name in cell.runs[0].own_metrics}
    return titles


def score_tables(leaderboard: Leaderboard, cells: Sequence[Cell]) -> list[Table]:
    """A table for each headline metric. The first has the horizon too, if there is just one."""
    families = _families(leaderboard.along("depth"))
    horizons = {"Horizon": (families[0], _horizon)} if len(families) == 1 else {}
    return [
        _score_table(leaderboard, cells, metric, {} if place else horizons)
        for place, metric in enumerate(headline_metrics(cells))
    ]


def brief_table(leaderboard: Leaderboard) -> Table:
    """The first headline metric, with the half depth on each kind of twins beside it."""
    families, cells = _families(leaderboard.along("depth")), leaderboard.compared
    kinds = [curves[0].first.task.get("kind", "wall") for curves in families]
    titles = kinds if len(set(kinds)) == len(kinds) else [curves[0].name for curves in families]
    beside = {
        f"Half depth: {title}": (own, _half) for title, own in zip(titles, families, strict=True)
    }
    return _score_table(leaderboard, cells, next(iter(headline_metrics(cells))), beside)


def curve_tables(leaderboard: Leaderboard, axis: str) -> list[Table]:
    """A table for each family of twins, or for each ladder."""
    return [_curve_table(leaderboard, curves) for curves in _families(leaderboard.along(axis))]


def spending_table(leaderboard: Leaderboard) -> Table:
    """Each agent's calls, tokens and cost in all, if it called a model."""
    rows = []
    for agent in leaderboard.agents:
        if total := totals([run.spent for run in leaderboard.runs[agent]]):
            counts = (known(total[name]) for name in ("calls", "input_tokens", "output_tokens"))
            texts = [*map(formatting.tally, counts), formatting.money(known(total["cost"]))]
            rows.append(Row(agent, agent, list(map(Value, texts))))
    return Table("Spent in all", ["calls", "tokens in", "tokens out", "cost"], rows)


def agent_name(leaderboard: Leaderboard, agent: str) -> str:
    """The agent's name, marked if it was trained on the test split or had an outside harness."""
    runs = leaderboard.runs[agent]
    agent += " (trained on test)" * was_trained_on_test(runs)
    return agent + " (outside harness)" * had_outside_harness(runs)


def half_text(curve: Curve) -> str:
    """The half depth or half size with its interval, or on which side of the curve it lies."""
    if curve.half is None:
        return "incomplete"
    first, last = min(curve.cells), max(curve.cells)
    middle, low, high = (
        {0: f"<{first}", math.inf: f">{last}"}.get(value, f"{value:.1f}") for value in curve.half
    )
    middle = middle.replace("<", "under ").replace(">", "over ")
    return middle if low == high else f"{middle} [{low}, {high}]"


def _families(curves: Sequence[Curve]) -> list[list[Curve]]:
    found: dict[object, list[Curve]] = {}
    for curve in curves:
        found.setdefault(curve.table, []).append(curve)
    return list(found.values())


def _grid(
    leaderboard: Leaderboard, cells: Sequence[Cell]
) -> tuple[list[str], dict[str, list[Cell | None]]]:
    """The cells' tiers, and each agent's cell on each, in the leaderboard's order."""
    places = {(cell.agent, cell.tier): cell for cell in cells}
    agents, played = ({place[side] for place in places} for side in (0, 1))
    tiers = [tier for tier in leaderboard.tiers if tier in played]
    rows = (agent for agent in leaderboard.agents if agent in agents)
    return tiers, {agent: [places.get((agent, tier)) for tier in tiers] for agent in rows}


def _score_table(
    leaderboard: Leaderboard,
    cells: Sequence[Cell],
    metric: str,
    beside: Mapping[str, tuple[list[Curve], Callable[[Curve], Value]]] = {},
) -> Table:
    tiers, grid = _grid(leaderboard, cells)
    rows = []
    for agent, own in grid.items():
        name = agent_name(leaderboard, agent)
        extra = [
            next((show(one) for one in curves if one.agent == agent), Value("-"))
            for curves, show in beside.values()
        ]
        rows.append(Row(agent, name, [*(_mean(cell, metric) for cell in own), *extra]))
        seats = [{one.seat_name: one for one in cell.seats} if cell else {} for cell in own]
        for seat in dict.fromkeys(seat for one in seats for seat in one):
            values = [_mean(one.get(seat), metric) for one in seats]
            rows.append(Row(agent, name, values + [Value("")] * len(extra), seat))
    curves = [curve for family, _ in beside.values() for curve in family]
    title = headline_metrics(cells).get(metric, metric)
    return Table(
        title, [*tiers, *beside], rows, metric, caveats(cells, curves, table_notes(leaderboard))
    )


def _curve_table(leaderboard: Leaderboard, curves: Sequence[Curve], metric: str = "") -> Table:
    first, places = curves[0], sorted({at for curve in curves for at in curve.cells})
    metric, rows = metric or first.metric, []
    if first.axis == "size":
        title = f"{first.first.reader.metrics[metric].heading} by size: {first.name}"
        columns = ["half size", *map(str, places)]
    else:
        has_kinds = any("kind" in one.first.task for one in leaderboard.along("depth"))
        name = formatting.twins_name(first) if has_kinds else first.name
        title = f"{'Both right' if metric == BOTH_RIGHT else metric}: {name}"
        columns = ["Horizon", "Half depth", *(f"depth {at}" for at in places)]
    for curve in curves:
        means = [_mean(curve.cells.get(at), metric) for at in places]
        if first.axis == "size":  # a dozen intervals would not fit
            values = [
                _half(curve),
                *(one._replace(text=one.text.partition(" [")[0].strip("-")) for one in means),
            ]
        else:
            values = [_horizon(curve), Value(half_text(curve)), *means]
        rows.append(Row(curve.agent, agent_name(leaderboard, curve.agent), values))
    return Table(title, columns, rows, metric, caveats([], curves, leaderboard.notes))


def _mean(cell: Cell | None, metric: str) -> Value:
    """A mean with its interval. With episodes missing the mean would mislead, and is not shown."""
    if cell is not None and not cell.records:
        return Value("no result", cell, metric)
    if cell is None or not cell.has(metric):
        return Value("-")
    estimate = cell.estimate(metric)
    if cell.complete:
        return Value(f"{figure(estimate.mean)} {interval(estimate)}", cell, metric)
    bounds = interval(estimate) if cell.is_bounded(metric) else ""
    return Value(f"incomplete {bounds}".strip(), cell, metric)


def _with_lost_answers(text: str, curve: Curve) -> Value:
    lost = lost_answers(curve)
    return Value(f"{text} ({lost[0]:.0%} no move)" if lost else text)


def _horizon(curve: Curve) -> Value:
    text = "incomplete" if curve.horizon is None else f"{curve.horizon}{'+' * curve.at_least}"
    return _with_lost_answers(text, curve)


def _half(curve: Curve) -> Value:
    return _with_lost_answers(half_text(curve), curve)


def _score_counts(leaderboard: Leaderboard, cells: Sequence[Cell]) -> Iterator[Table]:
    def episodes(cell: Cell) -> str:
        layouts = f" ({counted(cell.layouts, 'layout')})" if cell.layouts else ""
        return f"{len(cell.records):,}{layouts}"

    tiers, grid = _grid(leaderboard, cells)
    yield _folded(_counts("Episodes", tiers, grid, episodes))
    yield _counts("Unfinished", tiers, grid, lambda cell: f"{cell.unfinished.total():,}", skip="0")


def _twins_counts(curves: Sequence[Curve]) -> Iterator[Table]:
    if curves[0].axis == "depth":
        depths = sorted({depth for curve in curves for depth in curve.cells})
        columns = [f"depth {depth}" for depth in depths]
        grid = {one.agent: [one.cells.get(depth) for depth in depths] for one in curves}
        yield _folded(_counts("Pairs", columns, grid, lambda cell: f"{cell.unit_count:,}"))
        yield _counts("No usable move", columns, grid, lambda cell: f"{unusable(cell):,}", skip="0")
        yield _counts(
            "Cut off", columns, grid, lambda cell: f"{last_kinds(cell)['cut_off']:,}", skip="0"
        )


def unusable(cell: Cell) -> int:
    """In how many twins the agent named no move, although it was not cut off."""
    kinds = last_kinds(cell)
    return kinds.total() - kinds["choice"] - kinds["cut_off"]


def _counts(
    title: str,
    columns: list[str],
    grid: Mapping[str, Sequence[Cell | None]],
    count: Callable[[Cell], str],
    *,
    skip: str = "",
) -> Table:
    """A count for each cell. An agent whose every count is `skip` has no row."""
    rows = [
        Row(agent, agent, [Value(count(cell) if cell else "-") for cell in cells])
        for agent, cells in grid.items()
    ]
    return Table(
        title, columns, [row for row in rows if {one.text for one in row.values} - {skip, "-"}]
    )


def _folded(table: Table) -> Table:
    """One row for all the agents with the commonest counts."""
    commonest = Counter(tuple(row.values) for row in table.rows).most_common(1)
    if not commonest or commonest[0][1] == 1:
        return table
    usual = list(commonest[0][0])
    own = [row for row in table.rows if row.values != usual]
    return Table(
        table.title, table.columns, [*own, Row("", "all others" if own else "each agent", usual)]
    )
