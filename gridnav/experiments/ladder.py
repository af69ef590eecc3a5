"""`gridnav.ladder`: the size of maze at which each agent fails."""

from typing import Unpack

from gridnav.errors import GridnavError
from gridnav.experiments.agents import line_up
from gridnav.experiments.options import (
    Agents,
    LadderKeywords,
    read_options,
    split_keywords,
    unused_note,
)
from gridnav.experiments.results import Results
from gridnav.experiments.session import Session
from gridnav.experiments.tasks import game_of, ladders


def ladder(agents: Agents = None, **keywords: Unpack[LadderKeywords]) -> Results:
    """Find the size of maze at which each agent fails, as the command `gridnav ladder` does.

    Each agent plays mazes of 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96 and 128 cells a side. It stops
    after two sizes in a row with a mean below 0.5, or at a size that it cannot play.

    Args:
        agents: As for `gridnav.compare`.
        **keywords: `generator` (by default `wilson`), `episodes` for each size (20), `max_size`
            (128) and `metric` (`optimal`, or `reached_goal` in the local view). The others are as
            for `gridnav.compare`.

    Returns:
        Results whose table has a row for each agent. `rungs` holds the result at each size, and
            `half_size` is the size at which the metric falls below 0.5.

    Raises:
        GridnavError: If an option is wrong, or an agent cannot play even the smallest size.

    Examples:
        >>> row = gridnav.ladder("astar", episodes=5, max_size=6, quiet=True).rows()[0]
        >>> [(rung["size"], rung["optimal"]) for rung in row["rungs"]]
        [(3, 1.0), (4, 1.0), (6, 1.0)]
    """
    call, flags = split_keywords("ladder", LadderKeywords, {"agents": agents, **keywords})
    settings, unused = read_options(LadderKeywords, call.get("config"), flags, episodes=20)
    if game_of(unused) != "maze" or unused.get("mazes"):
        raise GridnavError("the ladder is made of generated mazes; leave out task and mazes")
    players, notes = line_up(settings), unused_note("ladder", unused)
    return Session("ladder", settings, notes, **call).play(players, [], ladders(settings))
