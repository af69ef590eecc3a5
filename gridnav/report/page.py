"""`report.html`: one file that needs nothing else and asks for nothing."""

import base64
import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from gridnav.analysis.cell import Cell
from gridnav.analysis.differences import Difference
from gridnav.analysis.leaderboard import Leaderboard
from gridnav.analysis.statistics import Estimate
from gridnav.report import formatting, paper, replay_sample, tables
from gridnav.report.caveats import all_caveats
from gridnav.report.drawing import Plot
from gridnav.report.failed_twins import failed_pairs
from gridnav.report.findings import MOST_AGENTS_IN_PAIRS, Findings, evenly
from gridnav.report.headline import headline
from gridnav.report.short_names import clipped
from gridnav.storage.plans import Plan
from gridnav.storage.readers.failures import FAILURES

_TEMPLATES = Path(__file__).with_name("templates")
_SCRIPTS = ("dom.js", "trace.js", "board.js", "transcript.js", "card.js", "viewer.js")


def page(
    findings: Findings, plans: Sequence[Plan], plots: Sequence[Plot], files: Sequence[str]
) -> str:
    """The page's HTML. `files` are those beside it, to which it links."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for name in (
        "line",
        "figure",
        "interval",
        "interval_of_difference",
        "p_value",
        "counted",
        "played",
        "twins_name",
    ):
        environment.filters[name] = getattr(formatting, name)
    environment.filters |= {"short": findings.short.within, "base64": _base64, "amount": _amount}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    leaderboard = findings.leaderboard
    scores, twins = leaderboard.scores(), leaderboard.along("depth")
    runs = {run: agent for agent in leaderboard.agents for run in leaderboard.runs[agent]}
    score_tables = tables.score_tables(leaderboard, scores)
    script = "\n".join((_TEMPLATES / name).read_text("utf-8") for name in _SCRIPTS)
    games = replay_sample.sample_replays(findings)
    return environment.get_template("report.html").render(
        title=_title(findings),
        headline=headline(findings),
        explanations={
            axis: formatting.explanations(leaderboard.along(axis)) for axis in ("depth", "size")
        },
        failed_pairs=list(failed_pairs(evenly(twins, 2 * MOST_AGENTS_IN_PAIRS))),
        twins_tables=tables.curve_tables(leaderboard, "depth"),
        ladder_tables=tables.curve_tables(leaderboard, "size"),
        score_tables=score_tables,
        first_metric=_first_metric(leaderboard, score_tables),
        spending=tables.spending_table(leaderboard),
        method=paper.method(leaderboard),
        files=files,
        findings=findings,
        leaderboard=leaderboard,
        played_tiers=[tier for tier in leaderboard.tiers if tier in findings.tiers],
        most_agents=MOST_AGENTS_IN_PAIRS,
        legend=_legend(scores),
        episode_nouns=_distinct(cell.reader.episode_noun for cell in scores),
        notes=all_caveats(leaderboard),
        episodes=sum(len(run.finished) for run in runs),
        pairs=_both_ways(findings.differences),
        plots=plots,
        failures=FAILURES,
        commands=_distinct(run.header.command for run in runs if run.header.command),
        uncommanded=_distinct(run.header.agent for run in runs if not run.header.command),
        experiments=_settings((plan.kind, "", plan.options) for plan in plans if plan.options),
        configs=_distinct(plan.config for plan in plans if plan.config),
        tasks=_settings(
            (cell.tier, findings.names[cell.agent], run.header.task)
            for cell in (
                *(one for tier in leaderboard.tiers for one in leaderboard.column(tier)),
                *leaderboard.twins(),
            )
            for run in cell.runs
        ),
        policies=_settings(
            (findings.short[run.header.agent], "", policy)
            for run in runs
            for policy in run.header.policies
        ),
        versions=_settings(
            ("", findings.names[agent], one)
            for run, agent in runs.items()
            for one in run.header.versions
        ),
        limits=replay_sample,
        replayed=sum(len(game["plays"]) for game in games),
        data={
            "tiers": [formatting.line(tier) for tier in leaderboard.tiers],
            "firstTier": findings.tiers and leaderboard.tiers.index(findings.tiers[-1]),
            "agents": [[findings.names[one], findings.colours[one]] for one in leaderboard.agents],
            "failures": list(FAILURES),
            "games": games,
        },
        script=script,
        script_digest=_base64(hashlib.sha256(script.encode()).digest()),
    )


def _title(findings: Findings) -> str:
    """Who played what, so that one open report can be told from another."""

    def some(names: Sequence[str]) -> str:
        return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")

    leaderboard = findings.leaderboard
    tiers = [
        tier for tier in leaderboard.tiers if any(one.tier == tier for one in leaderboard.compared)
    ]
    tiers += map(formatting.twins_name, leaderboard.along("depth"))
    tiers += [f"the {one.name} ladder" for one in leaderboard.along("size")]
    tiers = [clipped(formatting.line(tier), 60) for tier in _distinct(tiers)]
    return f"{some(list(findings.names.values()))} on {some(tiers)}"


def _first_metric(leaderboard: Leaderboard, score_tables: Sequence[tables.Table]) -> str:
    """The metric of the table that is shown first: a ladder's own, which its finding is about."""
    if ladders := not leaderboard.compared and leaderboard.along("size"):
        return ladders[0].metric
    return score_tables[0].metric if score_tables else ""


def _legend(cells: Iterable[Cell]) -> list[str]:
    """The sentences that explain the metrics of the tables."""
    sentences = (
        sentence
        for reader in (cell.reader for cell in cells)
        for sentence in (reader.legend, *(one.description for one in reader.metrics.values()))
    )
    return [formatting.line(sentence) for sentence in _distinct(sentences) if sentence]


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))


def _both_ways(
    differences: Iterable[Difference],
) -> dict[tuple[str, str, str], tuple[Difference, Estimate]]:
    """By (tier, row, column): the difference, and its effect as the row sees it."""
    pairs = {}
    for one in differences:
        mean, low, high = one.effect
        pairs[one.tier, one.first, one.second] = one, one.effect
        pairs[one.tier, one.second, one.first] = one, Estimate(-mean, -high, -low)
    return pairs


def _settings(
    named: Iterable[tuple[str, str, Mapping[str, Any]]],
) -> list[tuple[str, dict[str, None], dict[str, str]]]:
    """Each distinct name and settings, with whose they are. The values become text."""
    listed: dict[tuple[str, str], tuple[str, dict[str, None], dict[str, str]]] = {}
    for name, owner, values in named:
        texts = {
            key: one if isinstance(one, str) else json.dumps(one) for key, one in values.items()
        }
        listed.setdefault((name, json.dumps(values)), (name, {}, texts))[1][owner] = None
    return list(listed.values())
