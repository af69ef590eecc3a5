"""How far ahead an agent searches, from its runs on twins of several depths."""

from collections.abc import Iterator
from dataclasses import dataclass

from gridnav.evaluation.leaderboard import Cell, Leaderboard, distinction, settings
from gridnav.evaluation.statistics import Estimate
from gridnav.evaluation.twins_task import BOTH_RIGHT, is_twins
from gridnav.maze.suites import parse_size, tier_name

PASS_MARK = 0.5


@dataclass(frozen=True)
class Profile:
    """One agent on the twins of one size. `cells` holds its result at each depth, in order."""

    agent: str
    tier: str
    cells: dict[int, Cell]

    def both_right(self, depth: int) -> Estimate:
        """The share of pairs with both first moves right."""
        return self.cells[depth].sample.estimate(BOTH_RIGHT)

    @property
    def horizon(self) -> int | None:
        """The greatest depth up to which the agent passes, or 0. None if episodes are missing."""
        passed = 0
        for depth, cell in self.cells.items():
            if not cell.complete:
                return None
            if self.both_right(depth).mean < PASS_MARK:
                break
            passed = depth
        return passed

    @property
    def at_least(self) -> bool:
        """Whether it passed the deepest twins, so that its true horizon may be greater."""
        return self.horizon == max(self.cells)


def profiles(leaderboard: Leaderboard) -> list[Profile]:
    """A profile for each agent and each kind of twins that it played, kind by kind."""
    kinds: dict[str, list[Cell]] = {}
    for agent in leaderboard.agents:
        for cell in leaderboard.row(agent):
            if is_twins(cell.task):
                key = settings(cell.task, without=["seed", "depth", "repeat"])
                kinds.setdefault(key, []).append(cell)
    tasks = [cells[0].task for cells in kinds.values()]
    return [
        profile
        for task, cells in zip(tasks, kinds.values(), strict=True)
        for profile in _by_agent(cells, distinction(task, tasks))
    ]


def _by_agent(cells: list[Cell], differs: str) -> Iterator[Profile]:
    size = tier_name(parse_size(cells[0].task["maze_sizes"]))
    for agent in dict.fromkeys(cell.agent for cell in cells):
        own = {cell.task["depth"]: cell for cell in cells if cell.agent == agent}
        tier = f"{size} ({differs})" if differs else size
        yield Profile(agent, tier, dict(sorted(own.items())))
