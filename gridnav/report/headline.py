"""The report's finding in a few sentences: who searches, how far, and who can't be told apart."""

import math
from collections.abc import Iterator, Sequence

from gridnav.evaluation.horizon import Profile
from gridnav.evaluation.statistics import ALPHA
from gridnav.report import formatting
from gridnav.report.findings import Findings

_GUESSING = 0.25  # the most that an agent can get without search


def headline(findings: Findings) -> list[str]:
    """The sentences with which the report opens."""
    return [*_search(findings), *_ladder(findings), *_scores(findings), *_incomplete(findings)]


def _listed(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def _search(findings: Findings) -> Iterator[str]:
    tiers = list(dict.fromkeys(profile.tier for profile in findings.profiles))
    for tier in tiers:
        groups: dict[tuple[int, str, str], list[str]] = {}
        for profile in findings.profiles:
            if profile.tier == tier and profile.horizon is not None:
                groups.setdefault(_verdict(profile), []).append(findings.names[profile.agent])
        clauses = [
            f"{_listed(names)} {one if len(names) == 1 else several}"
            for (_, one, several), names in sorted(groups.items(), reverse=True)
        ]
        if clauses:
            yield f"On twins of {formatting.line(tier)}, {'; '.join(clauses)}."


def _verdict(profile: Profile) -> tuple[int, str, str]:
    """An order, and what to say of one agent and of several."""
    first = min(profile.cells)
    if profile.both_right(first).low <= _GUESSING:
        if profile.horizon:
            return 0, "has too few pairs to rule out luck", "have too few pairs to rule out luck"
        return -1, f"shows no search at depth {first}", f"show no search at depth {first}"
    if not profile.horizon:
        rest = f"better than guessing at depth {first}, but in under half of the pairs"
        return 0, f"does {rest}", f"do {rest}"
    reach = f"{'at least ' * profile.at_least}{profile.horizon} tiles ahead"
    return 2 * profile.horizon + profile.at_least, f"searches {reach}", f"search {reach}"


def _ladder(findings: Findings) -> Iterator[str]:
    for ladder in dict.fromkeys(climb.ladder for climb in findings.climbs):
        groups: dict[tuple[float, str], list[str]] = {}
        for climb in findings.climbs:
            if climb.ladder == ladder and (half := climb.half_size):
                ends = {
                    0: f"below size {min(climb.rungs)}",
                    math.inf: f"beyond size {max(climb.rungs)}",
                }
                where = ends.get(half.size, f"at size {half.size:.0f}")
                order = round(min(half.size, max(climb.rungs) + 1))
                groups.setdefault((order, where), []).append(findings.names[climb.agent])
        clauses = [
            f"{where} for {_listed(names)}"
            for (_, where), names in sorted(groups.items(), reverse=True)
        ]
        if clauses:
            yield f"On the {formatting.line(ladder)} ladder, results halve {'; '.join(clauses)}."


def _scores(findings: Findings) -> Iterator[str]:
    leaderboard = findings.leaderboard
    agents = list(filter(leaderboard.is_ranked, leaderboard.agents))
    shared = leaderboard.shared_tiers()
    if agents and shared and not findings.climbs:
        tier = shared[-1]
        means = {one: leaderboard.cells[one, tier].sample.values("score").mean() for one in agents}
        best = max(agents, key=lambda agent: round(means[agent], 9))
        tests = {
            one.second if one.first == best else one.first: one
            for one in findings.differences
            if one.tier == tier and best in (one.first, one.second)
        }
        others = [one for one in agents if one != best]
        level = [one for one in others if one not in tests or tests[one].p >= ALPHA]
        # Such as an agent that failed every one of a few episodes, which is no tie.
        unsure = [one for one in others if one not in level and not tests[one].significant]
        start = f"On {formatting.line(tier)}, {findings.names[best]}"
        start += f" scores {formatting.figure(means[best])}"
        if level:
            tied = _listed([findings.names[one] for one in level])
            yield f"{start}, and can't be told apart from {tied}."
        elif others and not unsure:
            yield f"{start}, significantly more than any other agent."
        else:
            yield f"{start}."
        if unsure:
            behind = _listed([findings.names[one] for one in unsure])
            yield f"Its lead over {behind} is significant only before correcting for many tests."
    elif len(agents) > 1 and not shared and not findings.climbs:
        yield "No tier was played by every agent, so none can be called the best."
    if not findings.profiles and any(cell.sample.game.on_grid for cell in leaderboard.played()):
        yield "A score doesn't show whether an agent searches; gridnav probe measures that."


def _incomplete(findings: Findings) -> Iterator[str]:
    everything = findings.everything
    if names := [findings.names[one] for one in everything.agents if not everything.is_ranked(one)]:
        yield f"Episodes are missing for {_listed(names)}, so those results are no scores yet."
