"""What the page, the plots and the exports share: the ranking, the tests, and each agent's look."""

import colorsys
from dataclasses import dataclass
from functools import cached_property

from gridnav.analysis.cell import Cell
from gridnav.analysis.differences import Difference, differences
from gridnav.analysis.leaderboard import Leaderboard
from gridnav.report.short_names import short_names
from gridnav.report.tables import agent_name

MOST_AGENTS_IN_PAIRS = 32  # with more on a tier, a report tests each only against the best
_PALETTE = (
    *("#2f6fde", "#e8710a", "#12956f", "#b83ba8", "#0fa3c4"),
    *("#8a6a3b", "#7257d6", "#8c9a12", "#667085", "#d1343f"),
)


@dataclass(frozen=True)
class Findings:
    """A ranked leaderboard, with each agent's colour and short name."""

    leaderboard: Leaderboard
    colours: dict[str, str]
    names: dict[str, str]

    @classmethod
    def of(cls, leaderboard: Leaderboard) -> "Findings":
        ranked = leaderboard.ranked()
        names = {
            agent: short + agent_name(ranked, agent).removeprefix(agent)
            for agent, short in short_names(ranked.agents).items()
        }
        return cls(ranked, {agent: colour(rank) for rank, agent in enumerate(names)}, names)

    @cached_property
    def differences(self) -> list[Difference]:
        cells = [cell for tier in self.leaderboard.tiers for cell in self.leaderboard.column(tier)]
        return differences(cells, most_agents=MOST_AGENTS_IN_PAIRS)

    def on(self, tier: str) -> list[Cell]:
        """A tier's cells with a finished episode, each followed by the seats of a mixed team."""
        cells = self.leaderboard.column(tier)
        return [one for cell in cells if cell.records for one in (cell, *cell.seats)]


def colour(rank: int) -> str:
    """A colour that stands out from those of the other ranks."""
    if rank < len(_PALETTE):
        return _PALETTE[rank]
    parts = colorsys.hls_to_rgb(0.382 * rank % 1, 0.3 + 0.1 * (rank % 3), 0.55)
    return "#" + bytes(round(255 * part) for part in parts).hex()
