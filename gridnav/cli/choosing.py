"""From a config and flags to the agents and tasks, for `compare`, `watch` and `play`."""

from collections.abc import Sequence
from typing import Any

from gridnav.config import read_config
from gridnav.errors import GridnavError
from gridnav.evaluation.budget import Budget
from gridnav.evaluation.comparison import Comparison, Entrant
from gridnav.evaluation.evaluate import seat
from gridnav.evaluation.task import Task


def read_comparison(
    config: str | None, flags: dict[str, Any], *, defaults: dict[str, Any]
) -> Comparison:
    """Flags over the config over the defaults. Flags that were left out are None or empty."""
    given = {name: value for name, value in flags.items() if value not in (None, ())}
    values = dict(defaults)
    for layer, source in ((read_config(config) if config else {}, config or ""), (given, "")):
        if "tiers" in layer or "mazes" in layer:
            values |= {"tiers": (), "mazes": ()}
        values |= layer
        comparison = Comparison.parse(values, source=source)
    return comparison


def line_up(comparison: Comparison) -> tuple[list[Entrant], Comparison]:
    """The entrants, and the comparison with a seat for each member of their teams."""
    if not comparison.agents:
        raise GridnavError('the config names no agent; add agents = ["bfs"], or pass --agent')
    entrants = [Entrant.parse(entry) for entry in comparison.agents]
    seats = max(len(entrant.policies) for entrant in entrants)
    if comparison.num_agents is None and seats > 1:
        comparison = comparison.model_copy(update={"num_agents": seats})
    return entrants, comparison


def check_fit(entrant: Entrant, tasks: Sequence[Task], budget: Budget) -> None:
    """Raise unless the entrant can play every task, within the budget's caps."""
    for task in tasks:
        try:
            for policy in seat(entrant.policies, task):
                budget.check(policy)
        except GridnavError as error:
            raise GridnavError(f"{entrant.name} can't play {task.tier}: {error}") from None
