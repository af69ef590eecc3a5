"""`gridnav.probe`: how far ahead each agent searches."""

from typing import Unpack

from gridnav.evaluation.twins_task import DEFAULT_PAIRS
from gridnav.experiments.agents import line_up
from gridnav.experiments.options import (
    Agents,
    ProbeKeywords,
    read_options,
    split_keywords,
    unused_note,
)
from gridnav.experiments.results import Results
from gridnav.experiments.session import Session
from gridnav.experiments.tasks import check_twins, twins


def probe(agents: Agents = None, **keywords: Unpack[ProbeKeywords]) -> Results:
    """Measure how far ahead each agent searches, as the command `gridnav probe` does.

    Agents play twins: two mazes that need different first moves. In wall twins one wall has moved,
    and in goal twins only the goal. Only an agent that has searched as far as the difference gets
    both moves right. An agent's half depth is the depth at which it gets half of the pairs right.

    | Keyword | Meaning |
    |---|---|
    | `kind` | `wall` (the default), `goal`, or a list of both |
    | `tiers` | The sizes of maze. The default is `hard` |
    | `depths` | By default, the standard depths that fit the size |
    | `climb` | Double the depth, on growing mazes, until the agent fails twice in a row |
    | `max_depth` | Where a climb ends at the latest. The default is 256 |
    | `pairs` | The pairs at each depth. The default is 50 |
    | `forks` | The fewest forks on each corridor that must be read |

    Args:
        agents: As for `gridnav.compare`.
        **keywords: The options in the table above. The others are as for `gridnav.compare`.

    Returns:
        Results whose table has a row for each agent, kind and depth, with `both_right`, `horizon`
            and `half_depth`.

    Raises:
        GridnavError: If a size is too small for a depth, or an agent cannot play the full view
            alone.

    Examples:
        >>> results = gridnav.probe(["astar", "greedy"], depths=[7], pairs=10, quiet=True)
        >>> results.table()["both_right"].tolist()
        [1.0, 0.0]
    """
    call, flags = split_keywords("probe", ProbeKeywords, {"agents": agents, **keywords})
    settings, unused = read_options(ProbeKeywords, call.get("config"), flags)
    check_twins(unused)
    notes = []
    if "episodes" in unused and "pairs" not in settings:  # as in a comparison with twins
        settings["pairs"] = min(DEFAULT_PAIRS, unused.pop("episodes"))
        notes = [
            f"The config sets episodes and not pairs, so each depth has {settings['pairs']} pairs."
        ]
    players, notes = line_up(settings), notes + unused_note("probe", unused)
    return Session("probe", settings, notes, **call).play(players, *twins(settings))
