"""The report's tables as CSV and as Markdown."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gridnav.evaluation.games.failures import FAILURES
from gridnav.evaluation.leaderboard import Cell
from gridnav.evaluation.metrics import known, means
from gridnav.evaluation.run import summarise
from gridnav.report import formatting, paper, rows
from gridnav.report.drawing import Plot
from gridnav.report.findings import Entry, Findings
from gridnav.report.headline import headline

_Row = dict[str, Any]
_OF_A_RUNG = ("rungs", "calls", "tokens", "cost")  # a ladder's totals would be repeated on each
_WITH_A_CHANCE = {"memory": "memory", "nearest": "nearest_move", "optimal": "optimal_move"}
_OTHER_RATES = {
    "returns": "backtracking_returns",
    "directness": "backtracking_directness",
    "entries": "dead_end_entries",
    "re_entries": "dead_end_re_entries",
}


def results_csv(findings: Findings) -> str:
    """One row for each agent and tier, and for each seat of a mixed team."""
    scores = formatting.headline_scores(findings.leaderboard)
    return _all_columns([_result(entry, scores) for entry in findings.entries])


def _result(entry: Entry, scores: Iterable[str]) -> _Row:
    cell, sample, behaviour = entry.cell, entry.sample, entry.behaviour
    row: _Row = {"agent": cell.agent, "seat": entry.seat, "tier": cell.tier, "runs": len(cell.runs)}
    row |= {"episodes": len(sample), "layouts": cell.layouts, "errors": cell.unfinished.total()}
    row["complete"] = cell.complete
    if entry.seat is None:
        row |= rows.totals_of(summarise(cell.runs))
    if not sample:
        return row
    row |= rows.estimates(sample, filter(sample.has, scores))
    row |= means(sample.game, sample.metrics)
    for attribute, name in (_WITH_A_CHANCE | _OTHER_RATES).items() if sample.game.on_grid else ():
        rate = getattr(behaviour, attribute)
        row[name] = rate.value
        if attribute in _WITH_A_CHANCE:
            row[f"{name}_chance"] = rate.chance
    failures = behaviour.failures
    return row | {f"failed_{label.replace(' ', '_')}": failures[label] for label in FAILURES}


def differences_csv(findings: Findings) -> str:
    """One row for each pair of agents on each tier."""
    return _csv(rows.DIFFERENCE_COLUMNS, rows.difference_rows(findings.differences))


def episodes_csv(findings: Findings) -> str:
    """One row for each finished episode, with its failure label."""
    entries = [entry for entry in findings.entries if entry.seat is None]
    metrics = {key: None for entry in entries for one in entry.sample.metrics for key in one}
    labels = (seats for entry in entries for seats in entry.behaviour.labels)
    labelled = (
        row | {"failure": "; ".join(filter(None, seats))}
        for row, seats in zip(rows.episode_rows(findings.leaderboard), labels, strict=True)
    )
    first = ["agent", "run", "tier", "episode", "layout", "failure"]
    return _csv([*first, *metrics, "repeat", "complete"], labelled)


def twins_csv(findings: Findings) -> str:
    """One row for each agent, size of maze and depth."""
    return _all_columns(rows.twins_rows(findings.everything))


def ladder_csv(findings: Findings) -> str:
    """One row for each rung of each agent's ladder, with that ladder's half size."""
    found = []
    for climb in rows.ladder_rows(findings.everything):
        of_ladder = {key: value for key, value in climb.items() if not key.endswith(_OF_A_RUNG)}
        found += [of_ladder | rung for rung in climb["rungs"]]
    return _all_columns(found)


def _all_columns(found: Sequence[_Row]) -> str:
    return _csv(list(dict.fromkeys(key for row in found for key in row)), found)


def _csv(columns: Sequence[str], found: Iterable[_Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_inert, columns))
    writer.writerows([_inert(row.get(column)) for column in columns] for row in found)
    return text.getvalue()


def _inert(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    if isinstance(value, float):
        return known(value)
    if not isinstance(value, str):
        return value
    text = formatting.line(value)
    # Where the list separator is a semicolon, a new field begins after each one.
    return re.sub(r"(^|;)(?=[\s\"]*[=+\-@])", r"\1'", text)


def markdown(findings: Findings, plots: Sequence[Plot]) -> str:
    """The finding, the tables, the differences, the failures, the behaviour and the method."""
    leaderboard, escape = findings.leaderboard, paper.escape_markdown
    blocks = ["# Results", escape(" ".join(headline(findings))), "Means with 95% intervals."]

    def section(title: str, table: Sequence[Sequence[str]], *lead: str) -> None:
        if len(table) > 1:
            blocks.extend([f"## {escape(title)}", *lead, paper.as_markdown(table)])

    for title, table in paper.all_tables(findings.everything):
        section(title, table)
    counts = [
        [agent, *(_played(leaderboard.cells.get((agent, tier))) for tier in leaderboard.tiers)]
        for agent in leaderboard.agents
    ]
    section("Episodes", [["agent", *leaderboard.tiers], *counts])
    blocks += map(escape, formatting.caveats(findings.everything))
    blocks += [f"![{escape(plot.title)}](plots/{plot.name}.png)" for plot in plots]
    header = ["tier", "first", "second", "difference", "p", "corrected p", "test", "episodes"]
    tests = [
        [
            *(one.tier, one.first, one.second),
            f"{one.effect.mean:+z.2f} {formatting.interval_of_difference(one.effect)}",
            *(*map(formatting.p_value, (one.p, one.corrected_p)), one.test, f"{one.episodes:,}"),
        ]
        for one in findings.differences
    ]
    lead = "The interval and p are each pair's own. The corrected p allows for all the pairs."
    section("Differences in score", [header, *tests], lead)
    played = [(_label(one), one) for one in findings.entries if one.sample]
    failures = [
        [*key, *(f"{entry.behaviour.failures[label]:,}" for label in FAILURES)]
        for key, entry in played
    ]
    section("Failures", [["agent", "tier", *FAILURES], *failures])
    header = [name.replace("_", " ") for name in (_WITH_A_CHANCE | _OTHER_RATES).values()]
    rates = [[*key, *_rates(entry)] for key, entry in played if entry.sample.game.on_grid]
    section("Behaviour", [["agent", "tier", *header], *rates], "Chance rates are in brackets.")
    blocks += ["## Method", escape(paper.method(findings.everything))]
    return "\n\n".join(blocks) + "\n"


def _played(cell: Cell | None) -> str:
    return "-" if cell is None else formatting.played(cell)


def _label(entry: Entry) -> tuple[str, str]:
    name = f"{entry.cell.agent}, {entry.seat}" if entry.seat else entry.cell.agent
    return name + " (incomplete)" * (not entry.cell.complete), entry.cell.tier


def _rates(entry: Entry) -> Iterator[str]:
    for attribute in _WITH_A_CHANCE | _OTHER_RATES:
        rate = getattr(entry.behaviour, attribute)
        chance = f" ({rate.chance:.2f})" if rate.count and attribute in _WITH_A_CHANCE else ""
        yield f"{rate.value:.2f}{chance}" if rate.count else "-"
