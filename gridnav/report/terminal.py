"""Tables for the terminal."""

import math
import textwrap
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from gridnav.analysis.leaderboard import Leaderboard
from gridnav.report import formatting
from gridnav.report.caveats import all_caveats
from gridnav.report.formatting import line
from gridnav.report.tables import Table, Value, all_tables, brief_table

_GAP, _ROOM_FOR_NAMES = 2, 20
_THE_REST = "To see every table and a report, run it again with --no-brief --out DIR."


def print_tables(leaderboard: Leaderboard, console: Console, *, brief: bool = False) -> None:
    """Print the tables, what their figures mean, and then what a reader must know."""
    for table in [brief_table(leaderboard)] if brief else all_tables(leaderboard):
        _print(table, console)
    has_layouts = any(cell.layouts for cell in leaderboard.compared)
    means = f"Brackets give 95% intervals{'; a wall layout counts as one sample' * has_layouts}."
    for text in [_THE_REST] if brief else [means, *formatting.explanations(leaderboard.curves)]:
        _wrap(text, "dim", console)
    # Where an agent had failed already, the size that it can't play changes no figure of the brief.
    fallen = (one for one in leaderboard.curves if one.half and one.half.high < math.inf)
    needless = {line(f"{one.agent} {one.stop}") for one in fallen if brief}
    for note in all_caveats(leaderboard):
        if note not in needless:
            _wrap(note, "yellow", console)


def _wrap(text: str, style: str, console: Console) -> None:
    lines = textwrap.wrap(
        text, console.width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    console.print(Text("\n".join(lines), style), soft_wrap=True)


def _print(table: Table, console: Console) -> None:
    """No figure is cut: a long name gets its own line, and further columns a new page."""
    heading = [Text(line(text), "bold") for text in (table.title, *table.columns)]
    names = (f"  {row.seat}" if row.seat else row.name for row in table.rows)
    body = (
        [Text(line(name)), *map(_styled, row.values)]
        for name, row in zip(names, table.rows, strict=True)
    )
    rows = [heading, *body]
    widths = [_GAP + max(text.cell_len for text in column) for column in zip(*rows, strict=True)]
    longest_name = max((row[0].cell_len for row in rows[1:]), default=0)
    for page in _pages(widths, console.width - min(longest_name, _ROOM_FOR_NAMES)):
        room = console.width - sum(widths[column] for column in page)
        name_width = max((row[0].cell_len for row in rows if row[0].cell_len <= room), default=0)
        lines = []
        for row in rows:
            lines.append(row[0].copy())
            if row[0].cell_len > name_width:
                lines.append(Text())
            lines[-1].pad_right(name_width - lines[-1].cell_len)
            for column in page:
                lines[-1] += Text.assemble(
                    " " * (widths[column] - row[column].cell_len), row[column]
                )
            lines[-1].rstrip()
        console.print(Text("\n").join([*lines, Text()]), soft_wrap=True)


def _pages(widths: Sequence[int], room: int) -> list[list[int]]:
    """The numbers of the columns on each page. Column 0, of the names, is on all."""
    pages: list[list[int]] = []
    for column in range(1, len(widths)):
        if not pages or sum(widths[one] for one in (*pages[-1], column)) > room:
            pages.append([])
        pages[-1].append(column)
    return pages


def _styled(value: Value) -> Text:
    if value.cell and not value.cell.complete:
        return Text(value.text, "red")
    mean, bracket, interval = value.text.partition(" [")
    return Text.assemble(mean, (bracket + interval, "dim"))
