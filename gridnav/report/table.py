"""The table of agents by tiers, for the terminal."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from gridnav.evaluation.run import Run
from gridnav.evaluation.sample import Sample
from gridnav.evaluation.standings import Cell, Standings
from gridnav.report import wording

_GAP, _NARROWEST_NAMES = 3, 14


class _Row(NamedTuple):
    name: Text
    cells: list[Text]


def print_table(
    runs: Sequence[Run], console: Console, *, ranked: bool = False, notes: Sequence[str] = ()
) -> None:
    """Each agent's scores on each tier with 95% intervals, then what a reader must know.

    No figure is ever cut or wrapped: a long name gets a line of its own, and tiers that don't fit
    get another table.
    """
    standings = Standings.of(runs).ranked() if ranked else Standings.of(runs)
    for page in _pages(standings, console.width - _NARROWEST_NAMES):
        rows = list(_rows(page))
        widths = _widths(rows)
        room = console.width - sum(widths)
        name_width = max((name.cell_len for name, _ in rows if name.cell_len <= room), default=0)
        for name, cells in rows:
            if name.cell_len > name_width:
                console.print(name, soft_wrap=True)
                name = Text()
            text = Text.assemble(name, " " * (name_width - name.cell_len))
            for width, cell in zip(widths, cells, strict=True):
                text += Text.assemble(" " * (width - cell.cell_len), cell)
            text.rstrip()
            console.print(text, soft_wrap=True)
    layouts = any(cell.layouts for cell in standings.cells.values())
    legend = f"Means with 95% intervals{'; a wall layout counts as one sample' * layouts}."
    console.print(Text(legend, "dim"), soft_wrap=True)
    for note in (*wording.caveats(standings), *map(wording.line, notes)):
        lines = textwrap.wrap(
            note,
            console.width,
            subsequent_indent="  ",
            break_long_words=False,
            break_on_hyphens=False,
        )
        console.print(Text("\n".join(lines), "yellow"), soft_wrap=True)


def _widths(rows: Sequence[_Row]) -> list[int]:
    columns = zip(*(row.cells for row in rows), strict=True)
    return [_GAP + max(cell.cell_len for cell in column) for column in columns]


def _pages(standings: Standings, room: int) -> list[Standings]:
    pages: list[dict[str, int]] = []
    for tier, width in zip(standings.tiers, _widths(list(_rows(standings))), strict=True):
        if not pages or sum(pages[-1].values()) + width > room:
            pages.append({})
        pages[-1][tier] = width
    return [standings.only(list(page)) for page in pages]


def _rows(standings: Standings) -> Iterator[_Row]:
    tiers = [Text(wording.line(tier), "bold") for tier in standings.tiers]
    blank = _Row(Text(), [Text()] * len(tiers))
    table = {
        agent: [standings.cells.get((agent, tier)) for tier in standings.tiers]
        for agent in standings.agents
    }
    for metric, title in wording.headline_scores(standings).items():
        yield _Row(Text(title, "bold"), tiers)
        for agent, cells in table.items():
            scores = [_score(cell.sample if cell else None, metric) for cell in cells]
            yield _Row(Text(wording.line(agent)), scores)
            for seat in dict.fromkeys(seat for cell in cells if cell for seat in cell.seats):
                scores = [_score(cell.seats.get(seat) if cell else None, metric) for cell in cells]
                yield _Row(Text(f"  {wording.line(seat)}"), scores)
        yield blank

    yield _Row(Text("Episodes", "bold"), tiers)
    counts = {agent: tuple(map(_count, cells)) for agent, cells in table.items()}
    usual, times = Counter(counts.values()).most_common(1)[0]
    own = {agent: count for agent, count in counts.items() if times == 1 or count != usual}
    for agent, count in own.items():
        yield _Row(Text(wording.line(agent)), list(map(Text, count)))
    if times > 1:
        yield _Row(Text("all others" if own else "each agent", "italic"), list(map(Text, usual)))
    errors = {
        agent: [sum(cell.unfinished.values()) if cell else 0 for cell in cells]
        for agent, cells in table.items()
    }
    if any(map(any, errors.values())):
        yield blank
        yield _Row(Text("Unfinished", "bold"), tiers)
        for agent, missing in errors.items():
            if any(missing):
                yield _Row(Text(wording.line(agent)), [Text(f"{n:,}", "red") for n in missing])
    yield blank


def _score(sample: Sample | None, metric: str) -> Text:
    if sample is not None and not sample:
        return Text("no result", "red")
    if sample is None or metric not in sample.metrics[0]:
        return Text("-", "dim")
    estimate = sample.estimate(metric)
    return Text.assemble(wording.figure(estimate.mean), " ", (wording.interval(estimate), "dim"))


def _count(cell: Cell | None) -> str:
    if cell is None:
        return "-"
    layouts = f" ({wording.counted(cell.layouts, 'layout')})" if cell.layouts else ""
    return f"{len(cell.sample):,}{layouts}"
