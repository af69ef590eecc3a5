"""The report's tables as CSV and as Markdown."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gridnav.evaluation.failures import FAILURES
from gridnav.evaluation.metrics import means
from gridnav.report import wording
from gridnav.report.findings import Entry, Findings
from gridnav.report.plots import Plot

_Row = dict[str, Any]
_WITH_A_CHANCE = {"memory": "memory", "nearest": "nearest_move", "optimal": "optimal_move"}
_OTHER_RATES = {
    "returns": "backtracking_returns",
    "directness": "backtracking_directness",
    "entries": "dead_end_entries",
    "re_entries": "dead_end_re_entries",
}


def results_csv(findings: Findings) -> str:
    """One row for each agent and tier, and for each seat of a mixed team."""
    scores = wording.headline_scores(findings.standings)
    rows = [_result(entry, scores) for entry in findings.entries]
    return _csv(list(dict.fromkeys(key for row in rows for key in row)), rows)


def _result(entry: Entry, scores: Iterable[str]) -> _Row:
    cell, sample, behaviour = entry.cell, entry.sample, entry.behaviour
    row: _Row = {"agent": cell.agent, "seat": entry.seat, "tier": cell.tier, "runs": len(cell.runs)}
    row |= {"episodes": len(sample), "layouts": cell.layouts, "errors": cell.unfinished.total()}
    if not sample:
        return row
    for metric in scores:
        if metric in sample.metrics[0]:
            names = metric, f"{metric}_low", f"{metric}_high"
            row |= zip(names, sample.estimate(metric), strict=True)
    row |= means(cell.task, sample.metrics)
    for attribute, name in (_WITH_A_CHANCE | _OTHER_RATES).items() if sample.maze else ():
        rate = getattr(behaviour, attribute)
        row[name] = rate.value
        if attribute in _WITH_A_CHANCE:
            row[f"{name}_chance"] = rate.chance
    failures = behaviour.failures
    return row | {f"failed_{label.replace(' ', '_')}": failures[label] for label in FAILURES}


def differences_csv(findings: Findings) -> str:
    """One row for each pair of agents on each tier."""
    columns = ["tier", "first", "second", "test", "episodes", "units"]
    effect = ["difference", "difference_low", "difference_high"]
    rows = (vars(one) | dict(zip(effect, one.effect, strict=True)) for one in findings.differences)
    return _csv([*columns, *effect, "p", "corrected_p"], rows)


def episodes_csv(findings: Findings) -> str:
    """One row for each finished episode. Generated mazes with the same walls share a `layout`."""
    entries = [entry for entry in findings.entries if entry.seat is None]
    metrics = {key: None for entry in entries for one in entry.sample.metrics for key in one}

    def rows() -> Iterator[_Row]:
        layouts: dict[str, int] = {}
        for entry in entries:
            cell, sample, generated = entry.cell, entry.sample, entry.cell.layouts
            for place, record in enumerate(sample.records):
                walls = "/".join(record.episode["walls"]) if generated else None
                yield sample.metrics[place] | {
                    "agent": cell.agent,
                    "run": cell.runs[sample.sources[place]].header.agent,
                    "tier": cell.tier,
                    "episode": record.index,
                    "layout": walls and layouts.setdefault(walls, len(layouts)),
                    "failure": "; ".join(filter(None, entry.behaviour.labels[place])),
                }

    return _csv(["agent", "run", "tier", "episode", "layout", "failure", *metrics], rows())


def _csv(columns: Sequence[str], rows: Iterable[_Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_inert, columns))
    writer.writerows([_inert(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def _inert(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    if not isinstance(value, str):
        return value
    text = wording.line(value)
    # Where the list separator is a semicolon, a new field begins after each one.
    return re.sub(r"(^|;)(?=[\s\"]*[=+\-@])", r"\1'", text)


def markdown(findings: Findings, plots: Sequence[Plot]) -> str:
    """The scores, the differences, the failures and the behaviour, to paste into a document."""
    standings = findings.standings
    blocks = ["# Results", "Means with 95% intervals."]
    for metric, title in (*wording.headline_scores(standings).items(), (None, "Episodes")):
        rows = []
        for (agent, seat), entries in findings.rows().items():
            cells = [_summary(entries.get(tier), metric) for tier in standings.tiers]
            rows.append([f"{agent}, {seat}" if seat else agent, *cells])
        blocks += [f"## {title}", _table(["agent", *standings.tiers], rows)]
    blocks += map(_escape, wording.caveats(standings))
    blocks += [f"![{plot.title}](plots/{plot.name}.png)" for plot in plots]

    if findings.differences:
        header = ["tier", "first", "second", "difference", "corrected p", "test", "episodes"]
        rows = [
            [
                *(one.tier, one.first, one.second),
                f"{one.effect.mean:+z.2f} {wording.interval(one.effect)}",
                *(wording.p_value(one.corrected_p), one.test, f"{one.episodes:,}"),
            ]
            for one in findings.differences
        ]
        blocks += ["## Differences in score", _table(header, rows)]
    played = {
        (f"{one.cell.agent}, {one.seat}" if one.seat else one.cell.agent, one.cell.tier): one
        for one in findings.entries
        if one.sample
    }
    rows = [
        [*key, *(f"{entry.behaviour.failures[label]:,}" for label in FAILURES)]
        for key, entry in played.items()
    ]
    blocks += ["## Failures", _table(["agent", "tier", *FAILURES], rows)]
    if rows := [[*key, *_rates(entry)] for key, entry in played.items() if entry.sample.maze]:
        header = [name.replace("_", " ") for name in (_WITH_A_CHANCE | _OTHER_RATES).values()]
        blocks += ["## Behaviour", "Chance rates are in brackets."]
        blocks.append(_table(["agent", "tier", *header], rows))
    return "\n\n".join(blocks) + "\n"


def _summary(entry: Entry | None, metric: str | None) -> str:
    if entry is None:
        return "-"
    if not entry.sample:
        return "no result"
    if metric is None:
        return wording.played(entry.cell)
    if metric not in entry.sample.metrics[0]:
        return "-"
    estimate = entry.sample.estimate(metric)
    return f"{wording.figure(estimate.mean)} {wording.interval(estimate)}"


def _rates(entry: Entry) -> Iterator[str]:
    for attribute in _WITH_A_CHANCE | _OTHER_RATES:
        rate = getattr(entry.behaviour, attribute)
        chance = f" ({rate.chance:.2f})" if rate.count and attribute in _WITH_A_CHANCE else ""
        yield f"{rate.value:.2f}{chance}" if rate.count else "-"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [map(_escape, header), ["---"] * len(header), *(map(_escape, row) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _escape(text: str) -> str:
    """Text that no Markdown reader takes for markup. A bracket is a link only before another."""
    markup = r"[\\`*_|~$&]|<(?! )|(?<=\])[(\[:]|^[#>]|^[-+](?= )"
    return re.sub(markup, r"\\\g<0>", wording.line(text))
