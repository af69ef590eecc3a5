"""`report.html`: one file that needs nothing else and asks for nothing."""

import base64
import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from gridnav.evaluation.differences import Difference
from gridnav.evaluation.failures import FAILURES
from gridnav.evaluation.statistics import Estimate
from gridnav.report import replays, wording
from gridnav.report.findings import Findings
from gridnav.report.plots import Plot

_TEMPLATES = Path(__file__).with_name("templates")
_SCRIPTS = ("dom.js", "board.js", "viewer.js")


def page(findings: Findings, plots: Sequence[Plot], notes: Sequence[str]) -> str:
    """The page's HTML."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for show in (wording.line, wording.figure, wording.interval, wording.p_value, wording.counted):
        environment.filters[show.__name__] = show
    environment.filters |= {"played": wording.played, "base64": _base64, "amount": _amount}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    standings = findings.standings
    runs = [run for agent in standings.agents for one in standings.row(agent) for run in one.runs]
    script = "\n".join((_TEMPLATES / name).read_text("utf-8") for name in _SCRIPTS)
    games = replays.sample_replays(findings)
    return environment.get_template("report.html").render(
        findings=findings,
        standings=standings,
        played_tiers=[tier for tier in standings.tiers if findings.on(tier)],
        scores=wording.headline_scores(standings),
        notes=[*wording.caveats(standings), *notes],
        episodes=sum(len(run.finished) for run in runs),
        pairs=_both_ways(findings.differences),
        plots=plots,
        failures=FAILURES,
        commands=_distinct(run.header.command for run in runs if run.header.command),
        uncommanded=_distinct(run.header.agent for run in runs if not run.header.command),
        tasks=_settings(
            (cell.tier, run.header.task)
            for tier in standings.tiers
            for cell in standings.column(tier)
            for run in cell.runs
        ),
        policies=_settings(
            (run.header.agent, policy) for run in runs for policy in run.header.policies
        ),
        versions=_settings(("", one) for run in runs for one in run.header.versions),
        limits=replays,
        replayed=sum(len(game["plays"]) for game in games),
        data={
            "tiers": [wording.line(tier) for tier in standings.tiers],
            "agents": [[wording.line(name), colour] for name, colour in findings.colours.items()],
            "failures": list(FAILURES),
            "games": games,
        },
        script=script,
        script_digest=_base64(hashlib.sha256(script.encode()).digest()),
    )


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
    named: Iterable[tuple[str, Mapping[str, Any]]],
) -> list[tuple[str, dict[str, str]]]:
    """Each distinct (name, settings), with the values as text."""
    listed = {}
    for name, values in named:
        texts = {
            key: one if isinstance(one, str) else json.dumps(one) for key, one in values.items()
        }
        listed[name, json.dumps(values)] = name, texts
    return list(listed.values())
