"""What the page, the plots and the exports share: the ranking, the tests, and each agent's look."""

import colorsys
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from gridnav.analysis.cell import Cell
from gridnav.analysis.differences import Difference, differences
from gridnav.analysis.leaderboard import Leaderboard
from gridnav.report.short_names import ShortNames
from gridnav.report.tables import agent_name

_Item = TypeVar("_Item")
MOST_AGENTS_IN_PAIRS = 32  # with more on a tier, a report tests each only against the best
# None is green, which is the colour of the goal and of the optimal path.
_PALETTE = (
    *("#2f6fde", "#e8710a", "#b83ba8", "#0fa3c4", "#8a6a3b"),
    *("#7257d6", "#c9a000", "#667085", "#d1343f", "#1d3f7a"),
)


@dataclass(frozen=True)
class Findings:
    """A ranked leaderboard, with each agent's colour, and its short name with any mark after it."""

    leaderboard: Leaderboard
    colours: dict[str, str]
    names: dict[str, str]
    short: ShortNames

    @classmethod
    def of(cls, leaderboard: Leaderboard) -> "Findings":
        ranked, short = leaderboard.ranked(), ShortNames(leaderboard)
        names = {
            agent: short[agent] + agent_name(ranked, agent).removeprefix(agent)
            for agent in ranked.agents
        }
        return cls(ranked, {agent: colour(rank) for rank, agent in enumerate(names)}, names, short)

    @cached_property
    def differences(self) -> list[Difference]:
        cells = [cell for tier in self.leaderboard.tiers for cell in self.leaderboard.column(tier)]
        return differences(cells, most_agents=MOST_AGENTS_IN_PAIRS)

    @cached_property
    def tiers(self) -> list[str]:
        """The tiers with a finished episode. The last is the one that the report shows first.

        That is the largest tier that several agents were compared on, or else the size of a ladder
        at which the agents differ most.
        """
        compared = Counter(cell.tier for cell in self.leaderboard.compared if cell.records)
        rungs: dict[str, list[float]] = {}
        for curve in self.leaderboard.along("size"):
            for cell in (cell for cell in curve.cells.values() if cell.records):
                rungs.setdefault(cell.tier, []).append(cell.values(curve.metric).mean())

        def interest(tier: str) -> tuple[bool, float]:
            if compared[tier] > 1 or tier not in rungs:
                return compared[tier] > 1, 0
            return False, round(float(np.var(rungs[tier])) * len(rungs[tier]), 9)

        return sorted(filter(self.on, self.leaderboard.tiers), key=interest)

    def on(self, tier: str) -> list[Cell]:
        """A tier's cells with a finished episode, each followed by the seats of a mixed team."""
        cells = self.leaderboard.column(tier)
        return [one for cell in cells if cell.records for one in (cell, *cell.seats)]


def evenly(items: Sequence[_Item], count: int) -> list[_Item]:
    """At most `count` of the items, at even steps from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int)
    return [items[place] for place in places]


def varied(results: Mapping[_Item, Hashable], count: int) -> list[_Item]:
    """At most `count` of the items, in order. One with an earlier one's result is chosen last."""
    firsts: dict[Hashable, _Item] = {}
    for item, result in results.items():
        firsts.setdefault(result, item)
    kept = evenly(list(firsts.values()), count)
    kept += evenly([item for item in results if item not in kept], count - len(kept))
    return [item for item in results if item in kept]


def colour(rank: int) -> str:
    """A colour that stands out from those of the other ranks."""
    if rank < len(_PALETTE):
        return _PALETTE[rank]
    hue = 0.52 + 0.62 * (0.382 * rank % 1)  # from cyan, through red, to yellow
    parts = colorsys.hls_to_rgb(hue % 1, 0.35 + 0.13 * (rank % 3), 0.55)
    return "#" + bytes(round(255 * part) for part in parts).hex()
