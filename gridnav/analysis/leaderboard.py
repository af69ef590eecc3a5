"""Runs, arranged as their experiments planned them: cells of agents by tiers, and curves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gridnav.analysis.arrangement import arrange, curves_of
from gridnav.analysis.cell import Cell
from gridnav.analysis.curves import Curve
from gridnav.maze.suites import parse_size
from gridnav.storage.run import Run


@dataclass
class Leaderboard:
    """The rows in order, the cells of scores by (agent, tier), and the curves.

    `cells` has those that a comparison planned, which `compared` lists, and the rungs of ladders.
    `runs` holds all that each row's agent played, and `notes` are the experiments' own.
    """

    agents: list[str]
    tiers: list[str]
    cells: dict[tuple[str, str], Cell]
    compared: list[Cell]
    curves: list[Curve]
    runs: dict[str, list[Run]]
    notes: Sequence[str] = ()

    @classmethod
    def of(
        cls, runs: Sequence[Run], *, grouped: bool = True, notes: Sequence[str] = ()
    ) -> "Leaderboard":
        """Arrange runs in the order given. Unless `grouped`, each training seed has its own row."""
        found, played = arrange(runs, grouped=grouped)
        compared = [cell for place, cell in found.items() if place.role.kind == "compare"]
        curves = curves_of(found)
        cells = {(cell.agent, cell.tier): cell for cell in compared}
        for cell in (cell for one in curves if one.axis == "size" for cell in one.cells.values()):
            cells.setdefault((cell.agent, cell.tier), cell)
        tiers = list(dict.fromkeys(tier for _, tier in cells))
        return cls(list(played), tiers, cells, compared, curves, played, notes)

    def row(self, agent: str) -> list[Cell]:
        return [self.cells[agent, tier] for tier in self.tiers if (agent, tier) in self.cells]

    def column(self, tier: str) -> list[Cell]:
        return [self.cells[agent, tier] for agent in self.agents if (agent, tier) in self.cells]

    def scores(self) -> list[Cell]:
        """The cells of scores, row by row."""
        return [cell for agent in self.agents for cell in self.row(agent)]

    def along(self, axis: str) -> list[Curve]:
        """The curves along `depth`, which are of twins, or along `size`, which are ladders."""
        return [curve for curve in self.curves if curve.axis == axis]

    def twins(self) -> list[Cell]:
        """The cells of twins, each once."""
        cells = (cell for curve in self.along("depth") for cell in curve.cells.values())
        return list({(cell.agent, cell.tier): cell for cell in cells}.values())

    def every_cell(self) -> list[Cell]:
        """The cells of scores and of twins, row by row."""
        order = {agent: place for place, agent in enumerate(self.agents)}
        return sorted([*self.scores(), *self.twins()], key=lambda cell: order[cell.agent])

    def unfinished_agents(self) -> list[str]:
        """The agents that lack a result in some episode that was planned for them."""
        lacking = {cell.agent for cell in self.cells.values() if not cell.complete}
        lacking |= {curve.agent for curve in self.curves if not curve.complete}
        return [agent for agent in self.agents if agent in lacking]

    def ranked(self) -> "Leaderboard":
        """The same, with the smallest mazes first, and the best agent first.

        Two agents are compared by their mean score on the tiers that both played, and the order is
        by wins less losses. An agent with episodes missing has no rank, and comes last.
        """
        unranked = set(self.unfinished_agents())
        means: dict[str, dict[str, float]] = {one: {} for one in self.agents if one not in unranked}
        for cell in self.scores() or self.twins():
            if cell.agent in means:
                means[cell.agent][cell.tier] = float(cell.values("score").mean())

        def standing(agent: str) -> tuple[float, str]:
            if agent not in means:
                return math.inf, agent
            own = means[agent]
            leads = (
                round(math.fsum(own[tier] - other[tier] for tier in own if tier in other), 9)
                for other in means.values()
            )
            return sum(int(lead < 0) - int(lead > 0) for lead in leads), agent

        def size(tier: str) -> tuple[float, str]:
            sizes = self.column(tier)[0].task.get("maze_sizes")
            return math.prod(parse_size(sizes.split(",")[0])) if sizes else math.inf, tier

        agents, tables = sorted(self.agents, key=standing), [one.table for one in self.curves]
        curves = sorted(self.curves, key=lambda c: (tables.index(c.table), agents.index(c.agent)))
        return replace(self, agents=agents, tiers=sorted(self.tiers, key=size), curves=curves)
