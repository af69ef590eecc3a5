"""Results as tables for the terminal."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from gridnav.evaluation.half_size import climbs
from gridnav.evaluation.horizon import Profile, profiles
from gridnav.evaluation.leaderboard import Cell, Leaderboard
from gridnav.evaluation.run import Run
from gridnav.evaluation.sample import Sample
from gridnav.evaluation.twins_task import BOTH_RIGHT
from gridnav.report import formatting, paper
from gridnav.report.rows import unusable_answers

_GAP, _NARROWEST_NAMES = 2, 12


class _Row(NamedTuple):
    """A line of a table. A row with no cells is an empty line."""

    name: Text
    cells: list[Text]


_BLANK = _Row(Text(), [])


def print_table(
    runs: Sequence[Run],
    console: Console,
    *,
    ranked: bool = False,
    notes: Sequence[str] = (),
    rungs_as_tiers: bool = True,
) -> None:
    """Scores, twins, ladders and spending, with 95% intervals, then what a reader must know.

    No figure is ever cut or wrapped: a long name gets a line of its own, and columns that don't
    fit get another table.
    """
    leaderboard = Leaderboard.of(runs).ranked() if ranked else Leaderboard.of(runs)
    scores, twins, ladders = leaderboard.without_twins(), profiles(leaderboard), climbs(leaderboard)
    legend = ["Means with 95% intervals."]
    if scores.cells and rungs_as_tiers:
        rows = list(_scores(scores, twins))
        first = rows.index(_BLANK) + 1 if twins else 0  # the block with the horizon is wider
        _print(rows[:first], console)
        _print(rows[first:], console)
        if any(cell.layouts for cell in scores.cells.values()):
            legend = ["Means with 95% intervals; a wall layout counts as one sample."]
    for tier in dict.fromkeys(profile.tier for profile in twins):
        _print(list(_twins([one for one in twins if one.tier == tier])), console)
    for table in (*paper.ladder_tables(leaderboard), paper.spending_table(leaderboard)):
        _print(_plain(table), console)
    legend += [formatting.HORIZON] * bool(twins) + [formatting.HALF_SIZE] * bool(ladders)
    for text in legend:
        _wrap(text, "dim", console)
    for note in (*formatting.caveats(leaderboard), *map(formatting.line, notes)):
        _wrap(note, "yellow", console)


def _wrap(text: str, style: str, console: Console) -> None:
    lines = textwrap.wrap(
        text, console.width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    console.print(Text("\n".join(lines), style), soft_wrap=True)


def _print(rows: Sequence[_Row], console: Console) -> None:
    """Print the rows, on as many pages as their columns need."""
    count = max((len(row.cells) for row in rows), default=0)
    widths = [
        _GAP + max(row.cells[column].cell_len for row in rows if column < len(row.cells))
        for column in range(count)
    ]
    pages: list[list[int]] = []
    for column, width in enumerate(widths):
        used = sum(widths[one] for one in pages[-1]) if pages else 0
        if not pages or used + width > console.width - _NARROWEST_NAMES:
            pages.append([])
        pages[-1].append(column)
    for page in pages:
        shown = [row for row in rows if row is _BLANK or len(row.cells) > page[0]]
        room = console.width - sum(widths[column] for column in page)
        name_width = max((name.cell_len for name, _ in shown if name.cell_len <= room), default=0)
        for (name, cells), before in zip(shown, [_BLANK, *shown], strict=False):
            if name.cell_len > name_width:
                console.print(name, soft_wrap=True)
                name = Text()
            text = Text.assemble(name, " " * (name_width - name.cell_len))
            for column, cell in zip(page, cells[page[0] :], strict=False):
                text += Text.assemble(" " * (widths[column] - cell.cell_len), cell)
            text.rstrip()
            if cells or before is not _BLANK:
                console.print(text, soft_wrap=True)


def _heading(title: str, columns: Iterable[str]) -> _Row:
    return _Row(
        Text(formatting.line(title), "bold"), [Text(formatting.line(c), "bold") for c in columns]
    )


def _name(cells: Iterable[Cell]) -> Text:
    return Text(formatting.agent_name(list(cells)))


def _scores(leaderboard: Leaderboard, twins: Sequence[Profile]) -> Iterator[_Row]:
    tiers, names = (
        leaderboard.tiers,
        {one: _name(leaderboard.row(one)) for one in leaderboard.agents},
    )
    table = {agent: [leaderboard.cells.get((agent, tier)) for tier in tiers] for agent in names}
    one_kind = len({profile.tier for profile in twins}) == 1
    horizons = {profile.agent: formatting.horizon(profile) for profile in twins if one_kind}
    for metric, title in formatting.headline_scores(leaderboard).items():
        yield _heading(title, [*tiers, *["Horizon"] * bool(horizons)])
        for agent, cells in table.items():
            scores = [_score(cell.sample if cell else None, metric) for cell in cells]
            yield _Row(names[agent], scores + [Text(horizons.get(agent, "-"))] * bool(horizons))
            for seat in dict.fromkeys(seat for cell in cells if cell for seat in cell.seats):
                scores = [_score(cell.seats.get(seat) if cell else None, metric) for cell in cells]
                yield _Row(Text(f"  {formatting.line(seat)}"), scores)
        yield _BLANK
        horizons = {}  # only beside the first score

    yield _heading("Episodes", tiers)
    yield from _folded({agent: tuple(map(_count, cells)) for agent, cells in table.items()})
    missing = {
        agent: [cell.unfinished.total() if cell else 0 for cell in cells]
        for agent, cells in table.items()
    }
    yield from _counts("Unfinished", tiers, missing)
    yield _BLANK


def _folded(counts: dict[str, tuple[str, ...]]) -> Iterator[_Row]:
    """A row for each agent, but one row for all those with the commonest counts."""
    usual, times = Counter(counts.values()).most_common(1)[0]
    own = {agent: count for agent, count in counts.items() if times == 1 or count != usual}
    for agent, count in own.items():
        yield _Row(Text(formatting.line(agent)), list(map(Text, count)))
    if times > 1:
        yield _Row(Text("all others" if own else "each agent", "italic"), list(map(Text, usual)))


def _counts(title: str, columns: Sequence[str], counts: dict[str, list[int]]) -> Iterator[_Row]:
    """A block for the agents that have any, and nothing if none has."""
    if any(map(any, counts.values())):
        yield _BLANK
        yield _heading(title, columns)
        for agent, own in counts.items():
            if any(own):
                yield _Row(Text(formatting.line(agent)), [Text(f"{n:,}", "red") for n in own])


def _twins(twins: Sequence[Profile]) -> Iterator[_Row]:
    depths = sorted({depth for profile in twins for depth in profile.cells})
    columns = [f"depth {depth}" for depth in depths]
    table = {one.agent: [one.cells.get(depth) for depth in depths] for one in twins}
    yield _heading(f"Both right: {twins[0].tier}", [*columns, "Horizon"])
    for one in twins:
        scores = [_score(cell.sample if cell else None, BOTH_RIGHT) for cell in table[one.agent]]
        yield _Row(_name(one.cells.values()), [*scores, Text(formatting.horizon(one))])
    yield _BLANK
    yield _heading("Pairs", columns)
    yield from _folded(
        {
            agent: tuple(f"{len(cell.sample) // 2:,}" if cell else "-" for cell in cells)
            for agent, cells in table.items()
        }
    )
    unusable = {
        agent: [unusable_answers(cell.sample) if cell else 0 for cell in cells]
        for agent, cells in table.items()
    }
    yield from _counts("No usable move", columns, unusable)
    yield _BLANK


def _plain(table: paper.Table) -> list[_Row]:
    (_, *columns), *body = table.rows
    rows = [_Row(Text(formatting.line(name)), list(map(Text, cells))) for name, *cells in body]
    return [_heading(table.title, columns), *rows, _BLANK] if rows else []


def _score(sample: Sample | None, metric: str) -> Text:
    text = formatting.score(sample, metric)
    if sample is not None and sample.missing:
        return Text(text, "red")
    mean, space, interval = text.partition(" ")
    return Text.assemble(mean, space, (interval, "dim"))


def _count(cell: Cell | None) -> str:
    if cell is None:
        return "-"
    layouts = f" ({formatting.counted(cell.layouts, 'layout')})" if cell.layouts else ""
    return f"{len(cell.sample):,}{layouts}"
