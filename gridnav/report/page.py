"""`report.html`: one file that needs nothing else and asks for nothing."""

import base64
import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from gridnav.evaluation.differences import Difference
from gridnav.evaluation.games.failures import FAILURES
from gridnav.evaluation.horizon import Profile
from gridnav.evaluation.statistics import Estimate
from gridnav.report import formatting, paper, replay_sample
from gridnav.report.drawing import Plot
from gridnav.report.failed_twins import failed_pairs
from gridnav.report.findings import Findings
from gridnav.report.headline import headline
from gridnav.report.rows import unusable_answers
from gridnav.report.short_names import clipped

_TEMPLATES = Path(__file__).with_name("templates")
_SCRIPTS = ("dom.js", "board.js", "viewer.js")


def page(
    findings: Findings, plots: Sequence[Plot], notes: Sequence[str], files: Sequence[str]
) -> str:
    """The page's HTML. `files` are those beside it, to which it links."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for show in (
        *(
            formatting.line,
            formatting.figure,
            formatting.interval,
            formatting.p_value,
            formatting.counted,
        ),
        *(formatting.horizon, formatting.interval_of_difference, clipped, unusable_answers),
    ):
        environment.filters[show.__name__] = show
    environment.filters |= {"played": formatting.played, "base64": _base64, "amount": _amount}
    environment.filters["by_horizon"] = _by_horizon
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    leaderboard, everything = findings.leaderboard, findings.everything
    runs = [run for agent in everything.agents for one in everything.row(agent) for run in one.runs]
    script = "\n".join((_TEMPLATES / name).read_text("utf-8") for name in _SCRIPTS)
    games = replay_sample.sample_replays(findings)
    return environment.get_template("report.html").render(
        title=_title(findings),
        headline=headline(findings),
        explanations=formatting,
        failed_pairs=list(failed_pairs(_by_horizon(findings.profiles))),
        ladder_tables=list(paper.ladder_tables(everything)),
        spending=paper.spending_table(everything),
        method=paper.method(everything),
        files=files,
        findings=findings,
        leaderboard=leaderboard,
        played_tiers=[tier for tier in leaderboard.tiers if findings.on(tier)],
        scores=formatting.headline_scores(leaderboard),
        legend=formatting.metric_legend(leaderboard),
        episode_nouns=_distinct(game.episode_noun for game in formatting.games(leaderboard)),
        notes=[*formatting.caveats(everything), *notes],
        episodes=sum(len(run.finished) for run in runs),
        pairs=_both_ways(findings.differences),
        plots=plots,
        failures=FAILURES,
        commands=_distinct(run.header.command for run in runs if run.header.command),
        uncommanded=_distinct(run.header.agent for run in runs if not run.header.command),
        tasks=_settings(
            (cell.tier, findings.names[cell.agent], run.header.task)
            for tier in everything.tiers
            for cell in everything.column(tier)
            for run in cell.runs
        ),
        policies=_settings(
            (run.header.agent, "", policy) for run in runs for policy in run.header.policies
        ),
        versions=_settings(
            ("", findings.names[cell.agent], one)
            for cell in everything.cells.values()
            for run in cell.runs
            for one in run.header.versions
        ),
        limits=replay_sample,
        replayed=sum(len(game["plays"]) for game in games),
        data={
            "tiers": [formatting.line(tier) for tier in leaderboard.tiers],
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

    rungs = {cell.tier for climb in findings.climbs for cell in climb.rungs.values()}
    tiers = [tier for tier in findings.leaderboard.tiers if tier not in rungs]
    tiers += [f"twins of {one.tier}" for one in findings.profiles]
    tiers += [f"the {one.ladder} ladder" for one in findings.climbs]
    tiers = [clipped(formatting.line(tier)) for tier in _distinct(tiers)]
    return f"{some(list(findings.names.values()))} on {some(tiers)}"


def _by_horizon(profiles: Iterable[Profile]) -> list[Profile]:
    return sorted(profiles, key=lambda one: 1 if one.horizon is None else -one.horizon)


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
