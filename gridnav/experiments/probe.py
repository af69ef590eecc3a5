"""`gridnav.probe`: how far ahead each agent searches."""

from typing import Unpack

from gridnav.experiments.config_loading import check_fit, line_up, read_comparison
from gridnav.experiments.keywords import Agents, ProbeKeywords, split_keywords
from gridnav.experiments.results import Results
from gridnav.experiments.session import Session


def probe(agents: Agents = None, **keywords: Unpack[ProbeKeywords]) -> Results:
    """Measure how far ahead each agent searches, as the command `gridnav probe` does.

    Agents play twins: two mazes that differ by one moved wall and need different first moves. Only
    an agent that has searched as far as that wall gets both moves right. An agent's horizon is the
    greatest depth up to which it gets at least half of the pairs right. Each maze takes one
    decision.

    Args:
        agents: As for `gridnav.compare`.
        **keywords: `tiers` (by default `hard`), `depths` (those of 3, 7, 15, 31 and 63 that fit the
            size) and `pairs` (50). The others are as for `gridnav.compare`.

    Returns:
        Results whose table has a row for each agent and depth, with `both_right` and `horizon`.

    Raises:
        GridnavError: If a size is too small for a depth, or an agent cannot play the full view
            alone.

    Examples:
        >>> results = gridnav.probe(["astar", "greedy"], depths=[7], pairs=10, quiet=True)
        >>> results.table()["both_right"].tolist()
        [1.0, 0.0]
    """
    config, settings, options = split_keywords("probe", agents, keywords, ProbeKeywords)
    entrants, comparison = line_up(read_comparison(config, settings, defaults={}))
    tasks = comparison.twins()
    with Session(comparison, entrants, **options) as session:
        for entrant in entrants:
            check_fit(entrant, tasks, session.budget)
        session.open(tasks)
        for entrant in entrants:
            with session.turn_of(entrant):
                session.play(entrant, tasks)
        return session.results("probe")
