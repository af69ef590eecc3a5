"""The report's tables as CSV and as Markdown."""

import csv
import functools
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gridnav.analysis.cell import Cell
from gridnav.report import formatting, paper, rows
from gridnav.report.caveats import all_caveats
from gridnav.report.drawing import Plot
from gridnav.report.findings import Findings
from gridnav.report.headline import headline
from gridnav.report.tables import Table
from gridnav.storage.metrics import known
from gridnav.storage.readers.failures import FAILURES

_Row = dict[str, Any]
_OF_A_RUNG = ("rungs", "calls", "tokens", "cost")  # a ladder's totals would be repeated on each


def csv_files(findings: Findings) -> dict[str, str]:
    """The content of each CSV file that has a row."""
    leaderboard = findings.leaderboard
    cells = leaderboard.scores()
    labels = (seats for cell in cells for seats in cell.behaviour.labels)
    found: dict[str, list[_Row]] = {
        "results": [_result(one) for cell in cells for one in (cell, *cell.seats)],
        "differences": list(rows.difference_rows(findings.differences, leaderboard)),
        "episodes": [
            row | {"failure": "; ".join(filter(None, seats))}
            for row, seats in zip(rows.episode_rows(cells), labels, strict=True)
        ],
        "twins": rows.twins_rows(leaderboard),
        "ladder": [
            {key: value for key, value in climb.items() if not key.endswith(_OF_A_RUNG)} | rung
            for climb in rows.ladder_rows(leaderboard)
            for rung in climb["rungs"]
        ],
    }
    return {f"{name}.csv": _csv(own) for name, own in found.items() if own}


def _result(cell: Cell) -> _Row:
    """The row of `--json`, or a seat's part of it, with the behaviour and the failures."""
    row: _Row = {"agent": cell.agent, "seat": cell.seat_name, "tier": cell.tier}
    row |= {"runs": len(cell.runs), "episodes": len(cell.records), "layouts": cell.layouts}
    row |= {"errors": cell.unfinished.total(), "complete": cell.complete}
    figures = rows.result_row(cell) if cell.seat is None else rows.estimates(cell)
    row |= {key: figures[key] for key in figures if key not in (*row, "seats", "column")}
    if not cell.records:
        return row
    for attribute, name in rows.RATES.items() if cell.reader.on_grid else ():
        rate = getattr(cell.behaviour, attribute)
        row[name] = rate.value
        if attribute in rows.WITH_A_CHANCE:
            row[f"{name}_chance"] = rate.chance
    failures = cell.behaviour.failures
    return row | {f"failed_{label.replace(' ', '_')}": failures[label] for label in FAILURES}


def _csv(found: Sequence[_Row]) -> str:
    columns = list(dict.fromkeys(key for row in found for key in row))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_inert, columns))
    writer.writerows([_inert(row.get(column)) for column in columns] for row in found)
    return text.getvalue()


def _inert(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    if isinstance(value, float):
        return known(value)
    return _inert_text(value) if isinstance(value, str) else value


@functools.lru_cache(maxsize=1024)  # a name stands in each of its episodes' rows
def _inert_text(text: str) -> str:
    # Where the list separator is a semicolon, a new field begins after each one.
    return re.sub(r"(^|;)(?=[\s\"]*[=+\-@])", r"\1'", formatting.line(text))


def markdown(findings: Findings, tables: Iterable[Table], plots: Sequence[Plot]) -> str:
    """The finding, the tables, the differences, the failures, the behaviour and the method."""
    leaderboard, escape, short = findings.leaderboard, paper.escape_markdown, findings.short.within
    blocks = ["# Results", escape(" ".join(headline(findings))), "Means with 95% intervals."]

    def section(title: str, table: Sequence[Sequence[str]], *lead: str) -> None:
        if len(table) > 1:
            blocks.extend([f"## {escape(title)}", *lead, paper.as_markdown(table)])

    for table in tables:
        section(table.title, table.as_text())
    blocks += (escape(short(note)) for note in all_caveats(leaderboard))
    blocks += [f"![{escape(plot.title)}](plots/{plot.name}.png)" for plot in plots]
    header = ["tier", "first", "second", "difference", "p", "corrected p", "test", "episodes"]
    tests = [
        [
            *(one.tier, short(one.first), short(one.second)),
            f"{one.effect.mean:+z.2f} {formatting.interval_of_difference(one.effect)}",
            *(*map(formatting.p_value, (one.p, one.corrected_p)), one.test, f"{one.episodes:,}"),
        ]
        for one in findings.differences
    ]
    lead = "The interval and p are each pair's own. The corrected p allows for all the pairs."
    section("Differences in score", [header, *tests], lead)
    cells = (one for tier in leaderboard.tiers for one in findings.on(tier))
    played = [((short(_label(one)), one.tier), one) for one in cells]
    failures = [
        [*key, *(f"{cell.behaviour.failures[label]:,}" for label in FAILURES)]
        for key, cell in played
    ]
    section("Failures", [["agent", "tier", *FAILURES], *failures])
    header = [name.replace("_", " ") for name in rows.RATES.values()]
    rates = [[*key, *_rates(cell)] for key, cell in played if cell.reader.on_grid]
    section("Behaviour", [["agent", "tier", *header], *rates], "Chance rates are in brackets.")
    blocks += ["## Method", escape(paper.method(leaderboard))]
    return "\n\n".join(blocks) + "\n"


def _label(cell: Cell) -> str:
    name = f"{cell.agent}, {cell.seat_name}" if cell.seat_name else cell.agent
    return name + " (incomplete)" * (not cell.complete)


def _rates(cell: Cell) -> Iterator[str]:
    for attribute in rows.RATES:
        rate = getattr(cell.behaviour, attribute)
        chance = f" ({rate.chance:.2f})" if rate.count and attribute in rows.WITH_A_CHANCE else ""
        yield f"{rate.value:.2f}{chance}" if rate.count else "-"
