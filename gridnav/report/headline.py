"""The report's finding. Each sentence follows from the cells and tests that it is about."""

from collections.abc import Callable, Iterator, Sequence

from gridnav.analysis.curves import Curve
from gridnav.analysis.differences import best_of
from gridnav.analysis.statistics import ALPHA
from gridnav.report import formatting
from gridnav.report.caveats import lost_answers
from gridnav.report.findings import Findings
from gridnav.report.tables import half_text

_GUESSING = 0.25  # the most that an agent can get without search
_MOST_NAMES = 8


def headline(findings: Findings) -> list[str]:
    """The sentences with which the report opens."""
    return [*_search(findings), *_ladders(findings), *_scores(findings), *_incomplete(findings)]


def _listed(findings: Findings, agents: Sequence[str]) -> str:
    names = [findings.names[agent] for agent in agents]
    if len(names) > _MOST_NAMES + 1:
        names[_MOST_NAMES:] = [f"{len(names) - _MOST_NAMES} others"]
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def _clauses(
    findings: Findings, axis: str, verdict: Callable[[Curve], tuple[float, str] | None]
) -> Iterator[tuple[Curve, str]]:
    """For each table, one of its curves, and each verdict with the agents that it is true of."""
    tables: dict[object, tuple[Curve, dict[tuple[float, str], list[str]]]] = {}
    for curve in findings.leaderboard.along(axis):
        if said := verdict(curve):
            tables.setdefault(curve.table, (curve, {}))[1].setdefault(said, []).append(curve.agent)
    for curve, groups in tables.values():
        best_first = sorted(groups.items(), reverse=True)
        yield (
            curve,
            "; ".join(f"{text} for {_listed(findings, who)}" for (_, text), who in best_first),
        )


def _search(findings: Findings) -> Iterator[str]:
    for curve, clauses in _clauses(findings, "depth", _reach):
        yield f"On {formatting.line(formatting.twins_name(curve))}, the horizon is {clauses}."


def _reach(curve: Curve) -> tuple[float, str] | None:
    if (horizon := curve.horizon) is None:
        return None
    first, doubt = min(curve.cells), " (many answers held no move)" * bool(lost_answers(curve))
    if not horizon:
        return 0, f"under {first}{doubt}"
    if curve.estimate(first).low <= _GUESSING:
        return 0.5, "unsure, with too few pairs to rule out luck,"
    failed = [depth for depth in curve.cells if depth > horizon]
    limit = f", and under {failed[0]}," if failed else ""
    return horizon + 0.5 * (not failed), f"at least {horizon}{limit}{doubt}"


def _ladders(findings: Findings) -> Iterator[str]:
    for curve, clauses in _clauses(findings, "size", _half_size):
        title = curve.first.reader.metrics[curve.metric].heading
        ladder = formatting.line(curve.name)
        yield f"On the {ladder} ladder, the size at which {title} falls through 0.5 is {clauses}."


def _half_size(curve: Curve) -> tuple[float, str] | None:
    if curve.half is None:
        return None
    return min(curve.half.mean, max(curve.cells) + 1), half_text(curve)


def _scores(findings: Findings) -> Iterator[str]:
    leaderboard = findings.leaderboard
    agents = list(dict.fromkeys(cell.agent for cell in leaderboard.compared))
    shared = [
        tier
        for tier in leaderboard.tiers
        if agents and sum(cell.tier == tier for cell in leaderboard.compared) == len(agents)
    ]
    if shared:
        yield from _best_on(findings, shared[-1])
    elif len(agents) > 1:
        yield "No tier was played by every agent, so none can be called the best."
    played = (cell for cell in leaderboard.compared if cell.records)
    if not leaderboard.along("depth") and any(cell.reader.on_grid for cell in played):
        yield "A score doesn't show whether an agent searches; gridnav probe measures that."


def _best_on(findings: Findings, tier: str) -> Iterator[str]:
    column = findings.leaderboard.column(tier)
    if not (complete := [cell for cell in column if cell.complete]):
        return
    best = best_of(complete)
    tests = {
        one.second if one.first == best.agent else one.first: one
        for one in findings.differences
        if one.tier == tier and best.agent in (one.first, one.second)
    }
    # On the episodes that both played, the other agent may even be ahead.
    leads = {
        other: one.effect.mean * (1 if one.second == other else -1) > 0
        for other, one in tests.items()
    }
    level = [other for other, one in tests.items() if one.p >= ALPHA]
    ahead = [other for other in tests if other not in level and not leads[other]]
    unsure = [
        other for other in tests if other not in level + ahead and not tests[other].significant
    ]
    start = f"On {formatting.line(tier)}, {findings.names[best.agent]}"
    start += f" scores {formatting.figure(best.values('score').mean())}"
    if level:
        yield f"{start}, and can't be told apart from {_listed(findings, level)}."
    elif tests and not unsure and not ahead:
        which = "" if complete == column else " with a complete result"
        yield f"{start}, significantly more than any other agent{which}."
    else:
        yield f"{start}."
    if unsure:
        behind = _listed(findings, unsure)
        yield f"Its lead over {behind} is significant only before correcting for many tests."
    if ahead:
        yield f"On the episodes that both played, it scores less than {_listed(findings, ahead)}."


def _incomplete(findings: Findings) -> Iterator[str]:
    if agents := findings.leaderboard.unfinished_agents():
        names = _listed(findings, agents)
        yield f"Episodes are missing for {names}, so those results are no scores yet."
